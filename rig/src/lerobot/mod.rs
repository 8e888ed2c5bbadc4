//! Importing the calibration that LeRobot keeps for an SO-101.

mod motor;
mod poses;
mod ranges;
#[cfg(test)]
mod tests;

use serde_json::Value;

use super::{COUNT_RAD, Protocol, Rig, RigError, Servo};
use motor::{COUNTS_PER_TURN, GRIPPER, KEY, Motor, turns_freely};

/// Two calibrations of one joint agree far better than this, unless its horn has been refitted.
const SAME_ZERO_RAD: f64 = 0.25;

impl Rig {
    /// Takes each joint's servo from the text of a LeRobot calibration file, and the jaws' from its gripper.
    /// A rig that has been calibrated keeps its zeros. A file that is refused changes nothing.
    pub fn import_lerobot(&mut self, json: &str) -> Result<(), RigError> {
        if self.arm.protocol != Protocol::Feetech {
            return Err(RigError::key(KEY, "only an arm with `protocol = \"feetech\"` takes one. Remove the key."));
        }
        let file: Value = serde_json::from_str(json).map_err(not_a_calibration)?;
        if !file.is_object() {
            return Err(not_a_calibration("it names no motors"));
        }
        let mut rig = self.clone();
        let is_calibrated = rig.measured.is_some();
        let joints = rig.arm.joints.iter_mut().map(|joint| (joint.name.as_str(), &mut joint.servo));
        let jaws = rig.jaws.as_mut().filter(|jaws| jaws.bus.is_none());
        for (name, servo) in joints.chain(jaws.map(|jaws| (GRIPPER, &mut jaws.servo))) {
            let mut motor =
                if file.get("motor_names").is_some() { poses::motor(&file, name) } else { ranges::motor(&file, name) }?;
            if is_calibrated {
                motor.zero_counts = calibrated_zero(name, servo, &motor)?;
            }
            let Motor { id, zero_counts, homing_offset, limits_counts } = motor;
            let (limits_counts, turns_freely) = (Some(limits_counts), turns_freely(name));
            *servo = Servo { id, zero_counts, homing_offset, limits_counts, turns_freely, ..*servo };
        }
        rig.arm.calibration = None;
        rig.check()?;
        *self = rig;
        Ok(())
    }

    /// Whether nothing has told where a Feetech arm's joints have their zeros.
    pub fn lacks_lerobot(&self) -> bool {
        let is_told = |servo: Servo| servo.homing_offset.is_some() || servo.limits_counts.is_some();
        self.has_unknown_roll() && !self.arm.joints.iter().all(|joint| is_told(joint.servo))
    }

    /// Whether the tool may be rolled any way from what its servo's zero says, so that the arm must not leave its rest.
    pub fn has_unknown_roll(&self) -> bool {
        self.arm.protocol == Protocol::Feetech && self.measured.is_none()
    }
}

/// The zero against which `[measured]` was found, as the servo now counts.
fn calibrated_zero(name: &str, servo: &Servo, motor: &Motor) -> Result<i32, RigError> {
    let [least, most] = motor.limits_counts;
    let zero_counts = match (servo.limits_counts, servo.homing_offset, motor.homing_offset) {
        // A calibrated file that holds no zeros of its own was measured against the middle of each range.
        (None, _, Some(_)) => Some((least + most + 1) / 2),
        (Some(_), Some(then), Some(now)) => {
            Some((servo.zero_counts + i32::from(then) - i32::from(now)).rem_euclid(COUNTS_PER_TURN))
        }
        (Some(_), None, None) => Some(servo.zero_counts),
        _ => None,
    };
    let agrees =
        |zero: &i32| turns_freely(name) || f64::from(zero.abs_diff(motor.zero_counts)) * COUNT_RAD < SAME_ZERO_RAD;
    zero_counts.filter(agrees).ok_or_else(|| {
        let problem = format!(
            "`{name}` is not as it was when this rig was calibrated: the file is another arm's, or the joint has been rebuilt. \
             Name the right file, or delete `[measured]` and run `jenga calibrate`."
        );
        RigError::key(KEY, problem)
    })
}

fn not_a_calibration(cause: impl std::fmt::Display) -> RigError {
    let folder = "~/.cache/huggingface/lerobot/calibration/robots/so_follower";
    RigError::key(KEY, format!("this is no LeRobot calibration ({cause}). Give a file from {folder}."))
}
