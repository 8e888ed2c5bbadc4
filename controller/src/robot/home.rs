//! A checked way from any pose to the park pose.

use arm::{Joints, MAX_AXES, ToolEnd};
use nalgebra::{Matrix6, Vector3, Vector6};

use super::{Motion, NEAR_PACE, Step};
use crate::control::trajectory::{Pace, Segment};
use crate::event::{Activity, Fault};

/// The arm may be anywhere, with a person's hands on it.
const SHARE_OF_PACE: f64 = 0.25;
const BACK_OUT_PACE: Pace = Pace { speed: 0.15, acceleration: 0.3 };
/// Paths are checked at points this far apart, which is 8 mm at the tool.
const CHECK_STEP_RAD: f64 = 0.02;
/// A path that starts too near something may come this much nearer on its way out.
const WAY_OUT_M: f64 = 0.001;
const ESCAPE_STEP_M: f64 = 0.003;
const MAX_ESCAPE_STEPS: usize = 120;
/// Weighs a turn of the tool as the distance that it moves a point this far away, and keeps steps finite at full stretch.
const TURN_LEVER_M: f64 = 0.1;
const DAMPING_M: f64 = 0.02;
/// How much farther back than just clear, and how much higher, the tool may go before its joints swing it home.
/// The later ones are for a block in the jaws, which needs room to be turned down.
const DETOURS_M: [[f64; 2]; 5] = [[0.0, 0.0], [0.02, 0.0], [0.02, 0.06], [0.045, 0.0], [0.045, 0.06]];
/// Calibration presses the probe on the platter's edge, within this of the axis. It is lifted this far before it goes sideways.
const ON_PLATTER_M: f64 = 0.075;
const LIFT_M: f64 = 0.03;
/// Of the probe's direction, the upward part below which it points down.
const POINTS_DOWN: f64 = -0.9;

/// Takes the arm to its park pose with this end forward.
pub async fn go_home(motion: &mut Motion, end: ToolEnd) -> Step {
    motion.cx.doing(Activity::GoingHome);
    lift_off_platter(motion).await?;
    for leg in way_home(motion, end).ok_or(Fault::NoWayHome)? {
        motion.follow(leg);
    }
    motion.end = end;
    motion.finish().await
}

async fn lift_off_platter(motion: &mut Motion) -> Step {
    let probe = motion.tip_at(&motion.joints_rad(), ToolEnd::Probe);
    let (tip_m, points_down) = (probe.translation.vector, (probe * Vector3::x()).z < POINTS_DOWN);
    if !points_down || tip_m.xy().norm() > ON_PLATTER_M || tip_m.z > LIFT_M {
        return Ok(());
    }
    motion.end = ToolEnd::Jaws;
    motion.stroke(motion.planned_tip().translation.vector + Vector3::z() * LIFT_M, NEAR_PACE).await
}

/// Straight back out of the tower, then one group of joints, then the rest.
fn way_home(motion: &Motion, end: ToolEnd) -> Option<Vec<Segment<MAX_AXES>>> {
    let escape = escape_from_tower(motion)?;
    DETOURS_M.into_iter().find_map(|[back_m, up_m]| {
        let mut back = escape.clone();
        slide(motion, &mut back, toward_waist(motion)?, |steps, _| steps as f64 * ESCAPE_STEP_M >= back_m)?;
        let mut up = vec![back[back.len() - 1]];
        slide(motion, &mut up, Vector3::z(), |steps, _| steps as f64 * ESCAPE_STEP_M >= up_m)?;
        way_home_after(motion, [back, up], end)
    })
}

fn way_home_after(motion: &Motion, [back, up]: [Vec<Joints>; 2], end: ToolEnd) -> Option<Vec<Segment<MAX_AXES>>> {
    let mut home_rad = motion.rig.park_rad();
    let joints = motion.rig.arm.joints.len();
    if end != ToolEnd::Probe {
        home_rad[joints - 1] += motion.tool().roll_rad(end) - motion.tool().roll_rad(ToolEnd::Probe);
    }
    let start_rad = up[up.len() - 1];
    let mut groups: Vec<u32> = (0..1 << joints).collect();
    groups.sort_by_key(|group| group.count_ones());
    let via = |group: u32| {
        Joints::from_fn(|joint, _| if group >> joint & 1 == 1 { home_rad[joint] } else { start_rad[joint] })
    };
    let via_rad =
        groups.into_iter().map(via).find(|via_rad| only_gets_clearer(motion, &[start_rad, *via_rad, home_rad]))?;

    let Pace { speed, acceleration } = motion.joint_pace();
    let pace = Pace { speed: speed * SHARE_OF_PACE, acceleration: acceleration.min(speed) };
    let legs =
        [(back, BACK_OUT_PACE), (up, BACK_OUT_PACE), (vec![start_rad, via_rad], pace), (vec![via_rad, home_rad], pace)];
    let moving = legs.into_iter().filter(|(points, _)| points.first() != points.last());
    Some(moving.map(|(points, pace)| Segment::through(points, pace)).collect())
}

/// The points by which the tool backs along its rod or toward the waist, without turning, until it is clear of the tower.
fn escape_from_tower(motion: &Motion) -> Option<Vec<Joints>> {
    let (crowding_m, mut points) = (motion.crowding_tower(), vec![motion.joints_rad()]);
    slide(motion, &mut points, motion.along_rod().map(|way| -way).or_else(|| toward_waist(motion))?, |_, joints_rad| {
        crowding_m(joints_rad) == 0.0
    })
    .map(|()| points)
}

fn toward_waist(motion: &Motion) -> Option<Vector3<f64>> {
    let tool_m = motion.estimator().table_from_tool(&motion.joints_rad()).translation.vector;
    Some((motion.estimator().waist_m() - tool_m).xy().try_normalize(0.0)?.push(0.0))
}

/// Adds points that carry the tool in one direction, without turning, until it `has_arrived` after so many steps.
fn slide(
    motion: &Motion,
    points: &mut Vec<Joints>,
    direction: Vector3<f64>,
    has_arrived: impl Fn(usize, &Joints) -> bool,
) -> Option<()> {
    let (arm, first) = (motion.estimator().nominal.clone(), points.len() - 1);
    let start = motion.estimator().table_from_tool(&points[first]);
    while let Some(&joints_rad) = points.last().filter(|joints_rad| !has_arrived(points.len() - 1 - first, joints_rad))
    {
        let (poses, tool) = (arm.link_poses(&joints_rad), motion.estimator().table_from_tool(&joints_rad));
        let tool_m = tool.translation.vector;
        let shift = start.translation.vector + direction * ESCAPE_STEP_M * (points.len() - first) as f64 - tool_m;
        let turn = (start.rotation / tool.rotation).scaled_axis() * TURN_LEVER_M;
        let mut jacobian = poses.jacobian(&tool_m);
        jacobian.fixed_rows_mut::<3>(3).scale_mut(TURN_LEVER_M);
        let normal = jacobian * jacobian.transpose() + Matrix6::identity() * DAMPING_M.powi(2);
        let step_rad = jacobian.transpose()
            * normal.cholesky()?.solve(&Vector6::from_iterator(shift.iter().chain(&turn).copied()));
        let keep_in = |joint: usize, angle_rad: f64| {
            let [low, high] = arm.axes.get(joint).map_or([0.0; 2], |axis| axis.limits_rad);
            angle_rad.clamp(low.min(joints_rad[joint]), high.max(joints_rad[joint]))
        };
        let next_rad = (joints_rad + step_rad).map_with_location(|joint, _, angle_rad| keep_in(joint, angle_rad));
        if points.len() > MAX_ESCAPE_STEPS
            || motion.crowding_rig_m(&next_rad) > motion.crowding_rig_m(&points[0]) + WAY_OUT_M
        {
            return None;
        }
        points.push(next_rad);
    }
    Some(())
}

/// Whether straight joint moves through these points stay clear of the tower and never near anything else again.
fn only_gets_clearer(motion: &Motion, corners_rad: &[Joints]) -> bool {
    let crowding_tower_m = motion.crowding_tower();
    let mut points = corners_rad.windows(2).flat_map(|leg| {
        let steps = ((leg[1] - leg[0]).amax() / CHECK_STEP_RAD).ceil().max(1.0);
        (0..=steps as usize).map(move |step| leg[0].lerp(&leg[1], step as f64 / steps))
    });
    let mut least_m = f64::INFINITY;
    points.all(|joints_rad| {
        let crowding_m = motion.crowding_rig_m(&joints_rad);
        least_m = least_m.min(crowding_m);
        crowding_m <= least_m + least_m.min(WAY_OUT_M) && crowding_tower_m(&joints_rad) == 0.0
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::robot::{Grip, Robot};

    #[test]
    fn there_is_a_way_home_from_inside_the_tower_from_a_fall_and_from_behind() {
        let (Robot { motion, .. }, control) = Robot::with_tower("wx250s", 18);
        let park_rad = motion.rig.park_rad();
        let in_tower_rad = motion.solve(ToolEnd::Probe, &park_rad, &Vector3::new(-0.012, 0.0, 0.1)).unwrap();
        let fallen_rad = park_rad + Joints::new(0.1, 0.9, 0.1, 0.0, 0.7, -1.0);
        let behind_rad = Joints::new(2.5, -0.3, -0.2, 1.0, -0.5, -2.0);
        for start_rad in [in_tower_rad, fallen_rad, behind_rad] {
            control.borrow_mut().arm.at = start_rad;
            let legs = way_home(&motion, ToolEnd::Probe).unwrap();
            assert_eq!((legs[0].points[0], legs[legs.len() - 1].end()), (start_rad, park_rad));
        }
        control.borrow_mut().arm.at = in_tower_rad;
        for joints_rad in escape_from_tower(&motion).unwrap() {
            let tip_m = motion.tip_at(&joints_rad, ToolEnd::Probe).translation;
            assert!(tip_m.y.abs() < 0.001 && (tip_m.z - 0.1).abs() < 0.002, "{tip_m}");
        }
    }

    #[test]
    fn every_arm_has_a_way_home_with_a_block_in_its_jaws_from_every_layer() {
        for (preset, layers) in [("wx250s", 30), ("so101", 18), ("ar4", 30)] {
            let (Robot { motion, .. }, control) = Robot::with_tower(preset, layers);
            let held = Grip { ahead_m: 0.0295, above_m: 0.0 }.held(&motion.tool(), motion.rig.blocks().size);
            motion.set_held(Some(held));
            for (layer, x_m) in (0..layers).flat_map(|layer| [(layer, -0.05), (layer, -0.13)]) {
                let jaws_m = Vector3::new(x_m, 0.0, 0.0075 + 0.015 * layer as f64);
                let joints_rad = motion.solve(ToolEnd::Jaws, &motion.rig.park_rad(), &jaws_m).unwrap();
                control.borrow_mut().arm.at = joints_rad;
                assert!(way_home(&motion, ToolEnd::Probe).is_some(), "{preset} at {jaws_m:?}");
            }
        }
    }

    #[test]
    fn an_arm_that_reaches_round_the_tower_is_never_swung_through_it() {
        let (Robot { motion, .. }, control) = Robot::with_tower("wx250s", 18);
        let beside_rad = Joints::new(0.5, 0.6, -0.3, 0.0, 0.0, 1.57);
        let across_rad = Joints::new(-0.5, 0.6, -0.3, 0.0, 0.0, 1.57);
        assert!(!only_gets_clearer(&motion, &[beside_rad, across_rad]));
        control.borrow_mut().arm.at = beside_rad;
        assert!(way_home(&motion, ToolEnd::Probe).unwrap().len() > 1);
    }
}
