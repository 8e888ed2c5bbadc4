//! Tilting the jaws by a degree or so, to match a block that does not lie level.
//!
//! The jaws hold a block stiffly, so half a degree between them and its layer pries it against the blocks above.

use std::ops::Add;

use nalgebra::{UnitQuaternion, Vector3};
use tower::Pose;

use super::ApproachAxis;

/// A layer that seems to tilt more has been misread, or is about to fall.
const STEEPEST_RAD: f64 = 0.026;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tilt {
    /// Raises the left side, as the arm sees it.
    pub roll_rad: f64,
    /// Raises the end that is farther from the arm.
    pub pitch_rad: f64,
}

impl Tilt {
    pub const LEVEL: Self = Self { roll_rad: 0.0, pitch_rad: 0.0 };

    /// Of a block in its axis.
    pub fn of(block: &Pose, axis: &ApproachAxis) -> Self {
        let up = axis.pose.inverse_transform_vector(&(block * Vector3::z()));
        let [pitch_rad, roll_rad] = [up.x, up.y].map(|lean| (-lean).clamp(-STEEPEST_RAD, STEEPEST_RAD));
        Self { roll_rad, pitch_rad }
    }

    /// About a level tip's own axes.
    pub fn rotation(self) -> UnitQuaternion<f64> {
        UnitQuaternion::new(Vector3::new(self.roll_rad, -self.pitch_rad, 0.0))
    }
}

impl Add for Tilt {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { roll_rad: self.roll_rad + other.roll_rad, pitch_rad: self.pitch_rad + other.pitch_rad }
    }
}

#[cfg(test)]
mod tests {
    use arm::ToolEnd;
    use tower::Slot;

    use super::*;
    use crate::robot::Robot;
    use crate::skills::line_up::radial_angle_rad;

    #[test]
    fn tilted_jaws_lie_as_the_block_does_from_either_end() {
        let Robot { mut motion, belief, .. } = Robot::with_tower("wx250s", 8).0;
        let slot = Slot::new(5, 2);
        let block = belief.tower().block(slot).unwrap().pose * Pose::rotation(Vector3::new(0.015, -0.008, 0.0));
        for axis in [ApproachAxis::new(slot, &block), ApproachAxis::new(slot, &block).reversed()] {
            motion.tilt_jaws(Tilt::of(&block, &axis), &axis);
            let run = belief.posed_at(&axis, radial_angle_rad(&motion, &belief, &axis));
            let joints = motion.solve(ToolEnd::Jaws, &motion.rig.park_rad(), &run.at(-0.03, 0.0)).unwrap();
            let jaws = motion.tip_at(&joints, ToolEnd::Jaws);
            let block_up = run.table_from_axis * axis.pose.inverse() * block * Vector3::z();
            assert!((jaws * Vector3::z()).angle(&block_up) < 0.0005);
            assert!((jaws.translation.vector - run.at(-0.03, 0.0)).norm() < 0.0001);
        }
    }

    #[test]
    fn the_jaws_follow_neither_a_steep_block_nor_one_beyond_reach() {
        let steep = Pose::rotation(Vector3::x() * 0.3);
        let axis = ApproachAxis::new(Slot::new(0, 1), &steep);
        assert_eq!(Tilt::of(&steep, &axis).roll_rad, STEEPEST_RAD);

        let (mut motion, high) = (Robot::with_tower("wx250s", 2).0.motion, Pose::translation(0.0, 0.0, 0.9) * steep);
        let axis = ApproachAxis::new(axis.slot, &high);
        motion.tilt_jaws(Tilt::of(&high, &axis), &axis);
        assert_eq!(motion.jaws_tilt, Tilt::LEVEL);
    }
}
