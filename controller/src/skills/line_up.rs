//! Turning the table so that the arm can run along a block's axis.

use nalgebra::Vector3;
use std::f64::consts::FRAC_PI_4;
use tower::geometry::{wrap, yaw_rad};

use crate::robot::{ApproachAxis, Belief, Motion};

/// The table angle at which an axis points straight away from the arm's waist, so that a
/// stroke along it needs only joints that gravity holds against their backlash.
pub fn radial_angle_rad(motion: &Motion, belief: &Belief, axis: &ApproachAxis) -> f64 {
    let waist_m = motion.estimator().waist_m().xy();
    let left_of_axis_m = -axis.local_m(&Vector3::zeros()).y;
    let heading_rad = (-waist_m.y).atan2(-waist_m.x) + (left_of_axis_m / waist_m.norm()).clamp(-1.0, 1.0).asin();
    angle_for_heading(motion, belief, axis, heading_rad)
}

/// The table angle at which an axis is pushed: the radial one, or for a finger that of its left rod.
pub fn pushing_angle_rad(motion: &Motion, belief: &Belief, axis: &ApproachAxis) -> f64 {
    match motion.tool().finger {
        Some(_) => angle_for_heading(motion, belief, axis, FRAC_PI_4),
        None => radial_angle_rad(motion, belief, axis),
    }
}

/// The table angle that gives an axis this heading, or the nearest within the table's travel.
pub fn angle_for_heading(motion: &Motion, belief: &Belief, axis: &ApproachAxis, heading_rad: f64) -> f64 {
    let travel_rad = motion.rig.table_travel_rad();
    wrap(heading_rad - yaw_rad(&axis.pose) - belief.table_error_rad).clamp(-travel_rad, travel_rad)
}

/// Whichever end of the axis needs less turning, or with no turntable is nearer to the arm.
pub fn nearer_end(motion: &Motion, belief: &Belief, axis: ApproachAxis) -> ApproachAxis {
    let turn_rad = |axis: &ApproachAxis| match motion.can_turn_table() {
        true => (pushing_angle_rad(motion, belief, axis) - motion.table_rad()).abs(),
        false => yaw_rad(&axis.pose).abs(),
    };
    if turn_rad(&axis) <= turn_rad(&axis.reversed()) { axis } else { axis.reversed() }
}

#[cfg(test)]
mod tests {
    use arm::{Tool, ToolEnd};
    use tower::geometry::table_from_platter;
    use tower::{Cuboid, Pose};

    use super::*;
    use crate::robot::Robot;

    #[test]
    fn a_lined_up_axis_passes_through_the_waist() {
        let Robot { motion, belief, .. } = Robot::with_tower("wx250s", 2).0;
        for block in belief.tower().blocks {
            let axis = ApproachAxis::new(block.slot, &block.pose);
            for axis in [axis, axis.reversed()] {
                let posed = belief.posed_at(&axis, radial_angle_rad(&motion, &belief, &axis));
                let seen_from_block_m = posed.local_m(&motion.estimator().waist_m().into());
                assert!(seen_from_block_m.y.abs() < 1e-9 && seen_from_block_m.x < -0.4, "{}", block.slot);
            }
        }
    }

    /// The layout's promise, for the deepest push, the grip and the end of the pull at every block.
    #[test]
    fn at_every_height_the_arm_reaches_clears_the_rest_and_shows_its_markers() {
        let Robot { motion, belief, eyes, .. } = Robot::with_tower("wx250s", 33).0;
        let (tower, camera) = (belief.tower(), eyes.camera);
        let eye_m = camera.table_from_camera.translation.vector.into();
        let in_picture = |point| {
            camera.project(&point).is_some_and(|px| (0.0..720.0).contains(&px.x) && (0.0..1280.0).contains(&px.y))
        };
        let pedestal = Cuboid::between([-0.06, -0.06, rig::BASEBOARD_Z_M], [0.06, 0.06, 0.0]);
        for block in &tower.blocks {
            let axis = ApproachAxis::new(block.slot, &block.pose);
            let table_rad = radial_angle_rad(&motion, &belief, &axis);
            let others = tower.blocks.iter().filter(|other| other.slot != block.slot);
            let others: Vec<_> =
                others.map(|other| tower.cuboid(other).moved(&table_from_platter(table_rad))).collect();
            assert!(others.iter().flat_map(Cuboid::corners).all(in_picture));
            for (end, along_m) in [(ToolEnd::Probe, -0.0115), (ToolEnd::Jaws, -0.0505), (ToolEnd::Jaws, -0.135)] {
                let park_rad = motion.rig.park_rad();
                let joints = motion.solve(end, &park_rad, &belief.posed_at(&axis, table_rad).at(along_m, 0.0)).unwrap();
                let (boxes, tool) = (motion.boxes(&joints), motion.estimator().table_from_tool(&joints));
                for part in &boxes {
                    assert!(others.iter().all(|other| part.gap_m(other) > 0.005), "{end:?} at {}", block.slot);
                    assert!(part.gap_m(&pedestal) > 0.002, "{end:?} at {}", block.slot);
                }
                let shows = |(_, marker): &(u32, Pose)| {
                    let half_m = Tool::DRAWN.marker_side_m / 2.0;
                    let square =
                        Cuboid::between([-half_m, -half_m, 0.001], [half_m, half_m, 0.001]).moved(&(tool * marker));
                    let unhidden = |corner| !boxes.iter().chain(&others).any(|part| part.blocks_line(&eye_m, &corner));
                    square.corners().into_iter().all(|corner| in_picture(corner) && unhidden(corner))
                };
                assert!(Tool::DRAWN.markers().filter(shows).count() >= 2, "{end:?} at {}", block.slot);
            }
        }
    }
}
