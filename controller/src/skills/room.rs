//! Making room in a top layer whose sides were laid first. The shut jaws go in between them and open, from each end in turn.
//! The jaws float, so they centre themselves, and the gap owes nothing to the camera.

use arm::ToolEnd;
use tower::{Slot, Tower};

use super::faces::far_face_m;
use super::line_up::{nearer_end, radial_angle_rad};
use super::look::{align, look_twice};
use crate::event::Activity;
use crate::robot::{ApproachAxis, Belief, Eyes, Motion, NEAR_PACE, Robot, Step};

/// A block comes down this well between two others: the camera's error and the arm's, to both sides together.
const PLAY_M: f64 = 0.004;
/// Of the pads' middles. The fingers are 30 mm long.
const DEPTH_M: f64 = 0.024;
/// Above the blocks' middles, to clear the layer below.
const RAISED_M: f64 = 0.002;
/// Shut, the jaws have 6 mm to spare on each side.
const AIM_TOLERANCE_M: f64 = 0.001;

/// The jaws must be empty.
pub async fn make_room_on_top(robot: &mut Robot) -> Step {
    let Some(axis) = narrow_gap(&robot.belief.tower()) else { return Ok(()) };
    if !robot.motion.reaches(
        ToolEnd::Jaws,
        DEPTH_M - robot.motion.rig.blocks.length_m / 2.0,
        axis.pose.translation.z + RAISED_M,
    ) {
        return Ok(());
    }
    robot.cx.begin(Activity::MakingRoom(axis.slot)).await?;
    let axis = nearer_end(&robot.motion, &robot.belief, axis);
    robot.motion.is_spreading = true;
    for axis in [axis, axis.reversed()] {
        spread(&mut robot.motion, &robot.eyes, &robot.belief, &axis).await?;
    }
    robot.motion.is_spreading = false;
    robot.motion.open_jaws();
    robot.belief.touched.extend([0, 2].map(|index| Slot::new(axis.slot.layer, index)));
    look_twice(robot).await.map(drop)
}

async fn spread(motion: &mut Motion, eyes: &Eyes, belief: &Belief, axis: &ApproachAxis) -> Step {
    let (tower, table_rad) = (belief.tower(), radial_angle_rad(motion, belief, axis));
    let run = belief.posed_at(axis, table_rad);
    let standoff_m = run.at_x(motion.clear_x_m(ToolEnd::Jaws), RAISED_M);
    motion.shut_jaws();
    motion.travel(ToolEnd::Jaws, standoff_m, Some(table_rad)).await?;
    align(motion, eyes, standoff_m, AIM_TOLERANCE_M).await?;
    motion.stroke(run.at(DEPTH_M - far_face_m(&tower, &axis.reversed()), RAISED_M), NEAR_PACE).await?;
    let pads_m = 4.0 * motion.tool().jaws.pad_half_extents_m.y;
    for gap_m in [tower.size.width_m + PLAY_M - pads_m, motion.tool().jaws.shut_m] {
        motion.set_jaws(gap_m);
        motion.settle().await?;
    }
    motion.back_clear().await
}

/// The axis of the top layer's centre, if only that is free and a block would not safely go down into it.
fn narrow_gap(tower: &Tower) -> Option<ApproachAxis> {
    let [slot] = tower.layout().legal_places()[..] else { return None };
    let axis = ApproachAxis::new(slot, &tower.layer_pose(slot.layer).filter(|_| slot.is_centre())?);
    let clearance_m = |side| {
        let corners = tower.cuboid(side).corners();
        corners.iter().map(|corner| axis.local_m(&corner.coords).y.abs()).fold(f64::INFINITY, f64::min)
    };
    (tower.layer(slot.layer).map(clearance_m).sum::<f64>() < tower.size.width_m + PLAY_M).then_some(axis)
}

#[cfg(test)]
mod tests {
    use tower::{BlockSize, Layout, Pose};

    use super::*;

    fn topped(indices: &[usize], outward_m: f64) -> Option<Slot> {
        let layout: Layout = Layout::full(4).slots().chain(indices.iter().map(|&index| Slot::new(4, index))).collect();
        let mut tower = Tower::ideal(BlockSize::CLASSIC, &layout, &Pose::identity());
        for block in tower.blocks.iter_mut().filter(|block| block.slot.layer == 4) {
            block.pose *= Pose::translation(0.0, outward_m * block.slot.side(), 0.0);
        }
        narrow_gap(&tower).map(|axis| axis.slot)
    }

    #[test]
    fn room_is_made_only_between_two_sides_that_lie_close() {
        assert_eq!(topped(&[0, 2], 0.001), Some(Slot::new(4, 1)));
        assert_eq!([topped(&[0, 2], 0.003), topped(&[0, 1], 0.0), topped(&[0], 0.0), topped(&[], 0.0)], [None; 4]);
    }
}
