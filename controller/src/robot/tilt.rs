//! Tilting the jaws by a degree or so, to match a block that does not lie level.
//!
//! The jaws hold a block stiffly, so half a degree between them and its layer pries it against the blocks above.

use std::ops::Add;

use nalgebra::{UnitQuaternion, Vector3};
use tower::Pose;

use super::Robot;
use super::lane::Lane;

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

    /// Of a block in its lane.
    pub fn of(block: &Pose, lane: &Lane) -> Self {
        let up = lane.pose.inverse_transform_vector(&(block * Vector3::z()));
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

impl Robot {
    /// Sets the tilt that the jaws take on their next move, unless that would put the lane out of their reach.
    pub(super) fn tilt_jaws(&mut self, tilt: Tilt, lane: &Lane) {
        let before = std::mem::replace(&mut self.jaws_tilt, tilt);
        if !self.jaws_reach(lane.pose.translation.z) {
            self.jaws_tilt = before;
        }
    }
}

#[cfg(test)]
mod tests {
    use arm::{Tool, ToolEnd};
    use tower::Slot;

    use super::super::lane::tests::robot_with_tower;
    use super::*;

    #[test]
    fn tilted_jaws_lie_as_the_block_does_from_either_end() {
        let mut robot = robot_with_tower(8);
        let slot = Slot::new(5, 2);
        let block = robot.tower().block(slot).unwrap().pose * Pose::rotation(Vector3::new(0.015, -0.008, 0.0));
        for lane in [Lane::new(slot, &block), Lane::new(slot, &block).reversed()] {
            robot.tilt_jaws(Tilt::of(&block, &lane), &lane);
            let run = robot.run_at(&lane, robot.radial_angle_rad(&lane));
            let joints = robot.solve(ToolEnd::Jaws, &robot.rig.park_rad(), &run.at(-0.03, 0.0)).unwrap();
            let jaws = robot.body().model.table_from_tool(&joints) * Tool::DRAWN.tool_from_tip(ToolEnd::Jaws);
            let block_up = run.table_from_lane * lane.pose.inverse() * block * Vector3::z();
            assert!((jaws * Vector3::z()).angle(&block_up) < 0.0005);
            assert!((jaws.translation.vector - run.at(-0.03, 0.0)).norm() < 0.0001);
        }
    }

    #[test]
    fn the_jaws_follow_neither_a_steep_block_nor_one_beyond_reach() {
        let steep = Pose::rotation(Vector3::x() * 0.3);
        let lane = Lane::new(Slot::new(0, 1), &steep);
        assert_eq!(Tilt::of(&steep, &lane).roll_rad, STEEPEST_RAD);

        let (mut robot, high) = (robot_with_tower(2), Pose::translation(0.0, 0.0, 0.9) * steep);
        let lane = Lane::new(lane.slot, &high);
        robot.tilt_jaws(Tilt::of(&high, &lane), &lane);
        assert_eq!(robot.jaws_tilt, Tilt::LEVEL);
    }
}
