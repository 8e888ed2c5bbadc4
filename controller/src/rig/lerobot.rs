//! Importing the calibration that LeRobot keeps for an SO-101.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;

use super::{Protocol, Rig, RigError, Servo};

const KEY: &str = "arm.calibration";
const GRIPPER: &str = "gripper";
/// Of the first four joints, swept from stop to stop.
const BENDING_SPAN_COUNTS: RangeInclusive<i32> = 2000..=3000;
/// The roll turns all the way round, and must make at least the tool's half turn.
const ROLL_SPAN_COUNTS: RangeInclusive<i32> = 2200..=4095;
/// The jaws' travel is 750 counts.
const GRIPPER_SPAN_COUNTS: RangeInclusive<i32> = 800..=4095;

#[derive(Clone, Copy, Deserialize)]
struct Motor {
    id: u8,
    drive_mode: u8,
    homing_offset: i16,
    range_min: u16,
    range_max: u16,
}

impl Rig {
    /// Takes each joint's id and zero from the text of a LeRobot calibration file, and the jaws' from its gripper.
    /// A file that is refused changes nothing.
    pub fn import_lerobot(&mut self, json: &str) -> Result<(), RigError> {
        if self.arm.protocol != Protocol::Feetech {
            return Err(RigError::key(KEY, "only an arm with `protocol = \"feetech\"` takes one. Remove the key."));
        }
        let motors: BTreeMap<String, Motor> = serde_json::from_str(json).map_err(|error| {
            let folder = "~/.cache/huggingface/lerobot/calibration/robots/so_follower";
            RigError::key(KEY, format!("this is no LeRobot calibration ({error}). Give a file from {folder}."))
        })?;
        let mut rig = self.clone();
        let roll = rig.arm.joints.len().saturating_sub(1);
        for (index, joint) in rig.arm.joints.iter_mut().enumerate() {
            let span = if index == roll { ROLL_SPAN_COUNTS } else { BENDING_SPAN_COUNTS };
            calibrate(&mut joint.servo, &joint.name, &motors, span)?;
        }
        if rig.jaws.bus.is_none() {
            calibrate(&mut rig.jaws.servo, GRIPPER, &motors, GRIPPER_SPAN_COUNTS)?;
        }
        rig.arm.calibration = None;
        rig.check()?;
        *self = rig;
        Ok(())
    }
}

/// The homing offset is already in the servo, so it is kept only to be checked against it.
fn calibrate(
    servo: &mut Servo,
    name: &str,
    motors: &BTreeMap<String, Motor>,
    span: RangeInclusive<i32>,
) -> Result<(), RigError> {
    let refuse = |problem: String| {
        let remedy = "Run `lerobot-calibrate` again, starting with every joint in the middle of its travel";
        Err(RigError::key(KEY, format!("`{name}` {problem}. {remedy}.")))
    };
    let Some(motor) = motors.get(name) else { return refuse("is not in the file".into()) };
    let (least, most) = (i32::from(motor.range_min), i32::from(motor.range_max));
    if most > 4095 || motor.homing_offset.unsigned_abs() > 2047 || motor.drive_mode != 0 {
        return refuse("has a range, an offset or a drive mode that no SO-101 has".into());
    }
    if !span.contains(&(most - least)) {
        let (low, high) = span.into_inner();
        return refuse(format!(
            "spans {} counts, not {low} to {high}: it was not moved from stop to stop, or its encoder's seam lies \
             inside its travel",
            most - least
        ));
    }
    (servo.id, servo.zero_counts, servo.homing_offset) = (motor.id, (least + most + 1) / 2, Some(motor.homing_offset));
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn calibration() -> Value {
        let motor = |id, least, most| json!({"id": id, "drive_mode": 0, "homing_offset": -100 * id, "range_min": least, "range_max": most});
        json!({
            "shoulder_pan": motor(1, 700, 3300), "shoulder_lift": motor(2, 900, 3260), "elbow_flex": motor(3, 880, 3080),
            "wrist_flex": motor(4, 900, 3200), "wrist_roll": motor(5, 0, 4095), "gripper": motor(6, 2000, 3400),
        })
    }

    #[test]
    fn a_named_file_sets_the_zeros_and_leaves_the_rig_self_contained() {
        let folder = tempfile::tempdir().unwrap();
        let text = include_str!("../../presets/so101.toml").replace("# calibration =", "calibration =");
        std::fs::write(folder.path().join("rig.toml"), &text).unwrap();
        std::fs::write(folder.path().join("my_follower.json"), calibration().to_string()).unwrap();
        let rig = Rig::load(&folder.path().join("rig.toml")).unwrap();
        let zeros: Vec<_> = rig.servos().map(|(_, servo)| servo.zero_counts).collect();
        assert_eq!(zeros, [2000, 2080, 1980, 2050, 2048, 2700, 2048]);
        assert_eq!(rig.arm.joints[1].servo.homing_offset, Some(-200));
        assert_eq!(Rig::from_toml(&rig.to_toml()).unwrap(), rig);
        assert!(Rig::from_toml(&text).unwrap_err().to_string().contains(KEY));
    }

    #[test]
    fn a_bad_file_is_refused_by_joint_and_changes_nothing() {
        let cases = [
            ("shoulder_pan", "range_max", 760, "`shoulder_pan` spans 60"),
            ("elbow_flex", "range_max", 4090, "seam"),
            ("wrist_flex", "range_min", 3300, "`wrist_flex` spans -100"),
            ("wrist_roll", "homing_offset", 2500, "`wrist_roll` has"),
            ("gripper", "id", 7, "id 7 is used twice"),
            ("gripper", "range_min", -1, "no LeRobot calibration"),
        ];
        let mut rig = Rig::preset("so101").unwrap();
        for (joint, key, value, expected) in cases {
            let mut file = calibration();
            file[joint][key] = value.into();
            let message = rig.import_lerobot(&file.to_string()).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
        assert!(rig.import_lerobot("{}").unwrap_err().to_string().contains("`shoulder_pan` is not in"));
        assert_eq!(rig, Rig::preset("so101").unwrap());
    }

    #[test]
    fn owners_own_files_are_judged_rightly() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/lerobot");
        let import =
            |name| std::fs::read_to_string(folder.join(name)).map(|json| Rig::preset("so101")?.import_lerobot(&json));
        let Ok(good) = import("follower_a.json") else { return eprintln!("skipped: no calibrations in ../shared") };
        good.unwrap();
        assert!(import("follower_bad_pan_range.json").unwrap().unwrap_err().to_string().contains("shoulder_pan"));
    }
}
