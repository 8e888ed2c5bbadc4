//! What both kinds of LeRobot file share.

use serde_json::Value;

use crate::RigError;

pub(super) const KEY: &str = "arm.calibration";
pub(super) const GRIPPER: &str = "gripper";
const ROLL: &str = "wrist_roll";
pub(super) const COUNTS_PER_TURN: i32 = 4096;

/// What a file of either kind tells of one servo.
pub(super) struct Motor {
    pub id: u8,
    pub zero_counts: i32,
    /// `None` where the file does not say what the servo holds.
    pub homing_offset: Option<i16>,
    pub limits_counts: [i32; 2],
}

/// The tool takes the place of the parts that gave these two their stops.
pub(super) fn turns_freely(name: &str) -> bool {
    [ROLL, GRIPPER].contains(&name)
}

pub(super) fn refusal(name: &str, problem: impl std::fmt::Display) -> RigError {
    let remedy = "Run `lerobot-calibrate` again, starting with every joint in the middle of its travel";
    RigError::key(KEY, format!("`{name}` {problem}. {remedy}."))
}

/// Scripts that pass a file through NumPy write 2047 as 2047.0.
pub(super) fn whole_number(name: &str, key: &str, value: &Value) -> Result<i32, RigError> {
    let whole = value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e6);
    whole.map(|number| number as i32).ok_or_else(|| refusal(name, format!("has no whole number as its `{key}`")))
}
