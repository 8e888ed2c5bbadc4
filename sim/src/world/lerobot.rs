//! An SO-101 as LeRobot and its owner left it: where its zeros really are, which its file does not say.

use rig::{COUNT_RAD, Rig};

use super::setup::Setup;
use crate::Errors;
use crate::errors::{Dice, Source};

/// A calibration of the kind that LeRobot writes, for an owner who brings none.
pub const EXAMPLE_LEROBOT: &str = include_str!("lerobot.json");

const ELBOW: usize = 2;
/// The elbow's angle in the middle of its stops.
const ELBOW_MIDDLE_DEG: f64 = -6.0;
/// The roll's zero is wherever its owner held it, and the tool's mount fits its horn in more than one way.
const MOST_ROLL_DEG: f64 = 90.0;

/// Changes only servos whose settings came from LeRobot.
pub(super) fn place_zeros(rig: &mut Rig, Setup { seed, .. }: &Setup) {
    let (mut dice, roll) = (Dice::new(*seed, Errors::Typical, Source::Zeros), rig.arm.joints.len() - 1);
    let counts = |angle_deg: f64| angle_deg.to_radians() / COUNT_RAD;
    for (index, joint) in rig.arm.joints.iter_mut().enumerate() {
        // An older file holds no range.
        let (Some([least, most]), Some(_)) = (joint.servo.limits_counts, joint.servo.homing_offset) else { continue };
        let middle_deg = match index {
            ELBOW => ELBOW_MIDDLE_DEG,
            _ if index == roll => dice.between(-MOST_ROLL_DEG, MOST_ROLL_DEG),
            _ => 0.0,
        };
        joint.servo.zero_counts = (f64::from(least + most) / 2.0 - counts(middle_deg)).round() as i32;
    }
    // The jaws' drum went on wherever the gripper had been left.
    let Some(jaws) = &mut rig.jaws else { return };
    if let (Some([least, most]), Some(_)) = (jaws.servo.limits_counts, jaws.servo.homing_offset) {
        jaws.servo.zero_counts = dice.between(least.into(), f64::from(most + 1)) as i32;
    }
}
