//! Gripping the end that sticks out. `draw` gets it out of the tower.

use arm::ToolEnd;
use tower::PlacedBlock;

use super::draw::{draw_out, put_back};
use super::faces::far_face_m;
use super::grasp::{GRIP_DEPTH_M, GRIP_TIME, gripping_gap_m};
use super::line_up::radial_angle_rad;
use super::look::{align, look, look_twice, see_tool};
use crate::event::Activity;
use crate::robot::{ApproachAxis, Belief, Grasp, Grip, Motion, NEAR_PACE, Robot, Step, Tilt};

/// Between the pads and the other blocks.
const FACE_CLEARANCE_M: f64 = 0.003;
/// The floating jaws forgive 2 mm.
const AIM_TOLERANCE_M: f64 = 0.0007;
/// A block that is nearer than this to where it was has slipped from the jaws.
const SLIPPED_WITHIN_M: f64 = 0.045;
/// The jaws stand this much farther back while the camera measures the block's end, so as not to hide it.
const OUT_OF_THE_WAY_M: f64 = 0.02;
/// The probe knows how far it pushed to within this, so a look that says otherwise is mistaken.
const PUSH_KNOWN_WITHIN_M: f64 = 0.004;
/// Turns the pushed block's far end to the arm and takes it. None if it could not be got out.
pub async fn pull_out(robot: &mut Robot, pushed: ApproachAxis) -> Step<Option<Grasp>> {
    let axis = pushed.reversed();
    if robot.belief.grasp.is_none() {
        robot.belief.grasp = take_end(robot, &axis).await?;
    }
    if let Some(grasp) = robot.belief.grasp {
        if draw_out(robot, &grasp).await? {
            robot.belief.grasp = Some(Grasp { is_out: true, ..grasp });
            robot.motion.jaws_tilt = Tilt::LEVEL;
            robot.belief.touched.retain(|slot| *slot != axis.slot);
            robot.belief.to_restore.retain(|noted| noted.slot != axis.slot);
            look(robot).await?;
            robot.belief.tower_mut().take(axis.slot);
            return Ok(robot.belief.grasp);
        }
        put_back(robot, &grasp).await?;
    }
    robot.motion.jaws_tilt = Tilt::LEVEL;
    robot.cx.doing(Activity::Leaving(axis.slot));
    robot.belief.postpone(axis.slot);
    Ok(None)
}

/// None if too little of the block sticks out.
async fn take_end(robot: &mut Robot, axis: &ApproachAxis) -> Step<Option<Grasp>> {
    robot.cx.begin(Activity::TurningToJaws(axis.slot)).await?;
    robot.motion.open_jaws();
    face_jaws_to(&mut robot.motion, &robot.belief, axis, OUT_OF_THE_WAY_M).await?;
    let Some(block) = look_at_end(robot, axis).await? else { return Ok(None) };
    let axis = axis.through(&block.pose);
    robot.motion.tilt_jaws(Tilt::of(&block.pose, &axis), &axis);
    Ok(grip(robot, &axis).await?.map(|grip| Grasp { axis, block, grip, is_out: false }))
}

async fn face_jaws_to(motion: &mut Motion, belief: &Belief, axis: &ApproachAxis, back_m: f64) -> Step {
    motion.back_clear().await?;
    let table_rad = radial_angle_rad(motion, belief, axis);
    let standoff_m = belief.posed_at(axis, table_rad).at_x(motion.clear_x_m(ToolEnd::Jaws) - back_m, 0.0);
    motion.travel(ToolEnd::Jaws, standoff_m, Some(table_rad)).await
}

async fn look_at_end(robot: &mut Robot, axis: &ApproachAxis) -> Step<Option<PlacedBlock>> {
    let Some(felt) = robot.belief.tower().block(axis.slot).copied() else { return Ok(None) };
    robot.belief.touched.push(axis.slot);
    look(robot).await?;
    let agrees = |seen: &PlacedBlock| felt.pose.inv_mul(&seen.pose).translation.x.abs() < PUSH_KNOWN_WITHIN_M;
    let block = robot.belief.tower().block(axis.slot).copied().filter(agrees).unwrap_or(felt);
    robot.belief.tower_mut().put(block);
    Ok(Some(block))
}

/// None if too little of the block sticks out.
async fn grip(robot: &mut Robot, axis: &ApproachAxis) -> Step<Option<Grip>> {
    let tower = robot.belief.tower();
    let half_length_m = tower.size.length_m / 2.0;
    let sticks_out_m = half_length_m - far_face_m(&tower, &axis.reversed());
    let depth_m = GRIP_DEPTH_M.min(sticks_out_m - FACE_CLEARANCE_M - robot.motion.tool().overhang_m(ToolEnd::Jaws));
    if depth_m < GRIP_DEPTH_M / 2.0 {
        return Ok(None);
    }
    robot.cx.begin(Activity::Gripping(axis.slot)).await?;
    see_tool(&robot.motion, &robot.eyes).await?;
    face_jaws_to(&mut robot.motion, &robot.belief, axis, 0.0).await?;
    let run = robot.belief.posed(axis);
    let grip_m = run.at(depth_m - half_length_m, 0.0);
    robot.motion.stroke(grip_m, NEAR_PACE).await?;
    align(&robot.motion, &robot.eyes, grip_m, AIM_TOLERANCE_M).await?;
    robot.motion.set_jaws(gripping_gap_m(&robot.motion.tool(), tower.size.width_m));
    robot.motion.finish().await?;
    robot.cx.wait(GRIP_TIME).await?;
    let pads_m = run.local_m(&robot.motion.tip());
    Ok(Some(Grip { ahead_m: -pads_m.x, above_m: -pads_m.z }))
}

/// Whether a block that never reached the top is still where it was gripped, in which case it is believed so.
/// This is not asked sooner, since a look can mistake an empty slot, and jaws opened on that would drop the block.
pub async fn has_slipped(robot: &mut Robot, block: &PlacedBlock) -> Step<bool> {
    robot.belief.tower_mut().put(*block);
    robot.belief.touched.push(block.slot);
    let is_sure = look_twice(robot).await?.is_some_and(|doubtful| !doubtful.contains(&block.slot));
    let is_near = |seen: &PlacedBlock| block.pose.inv_mul(&seen.pose).translation.vector.norm() < SLIPPED_WITHIN_M;
    let slipped = is_sure && robot.belief.tower().block(block.slot).is_some_and(is_near);
    if slipped {
        robot.cx.doing(Activity::Slipped(block.slot));
    } else {
        robot.belief.tower_mut().take(block.slot);
    }
    Ok(slipped)
}
