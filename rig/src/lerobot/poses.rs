//! LeRobot's older file, with one list for each field: what the servos read with the arm held straight out, and then
//! with each joint turned a quarter.
//!
//! Its `homing_offset` and `drive_mode` were applied in software. They say nothing of what a servo holds or of which
//! way it counts, so each zero comes from `start_pos`, which is the servo's own reading.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::motor::{COUNTS_PER_TURN, GRIPPER, Motor, refusal, turns_freely, whole_number};
use crate::RigError;

const QUARTER_COUNTS: i32 = COUNTS_PER_TURN / 4;
/// Both poses were held by hand.
const QUARTER_SLACK_COUNTS: i32 = 250;
/// A zero outside these has the encoder's seam within a quarter turn.
const ZERO_COUNTS: RangeInclusive<i32> = 1100..=3000;

pub(super) fn motor(file: &Value, name: &str) -> Result<Motor, RigError> {
    let names = file["motor_names"].as_array().map_or(&[][..], Vec::as_slice);
    let index = names.iter().position(|listed| listed == name).ok_or_else(|| refusal(name, "is not in the file"))?;
    let number = |key| whole_number(name, key, &file[key][index]);
    if name == GRIPPER && file["calib_mode"][index] != "LINEAR" {
        return Err(refusal(name, "is not `LINEAR`, so this is the file of a Koch or some other arm"));
    }
    let (straight_counts, is_inverted) = (number("start_pos")?, number("drive_mode")? != 0);
    // The URDF's angle in the straight pose, and the way that the joint then turns.
    let (angle_counts, must_invert) = match name {
        "shoulder_lift" => (QUARTER_COUNTS, true),
        "elbow_flex" => (-QUARTER_COUNTS, false),
        _ => (0, is_inverted),
    };
    let zero_counts = (straight_counts - angle_counts).rem_euclid(COUNTS_PER_TURN);
    if !turns_freely(name) {
        // The offset makes the second pose read a quarter turn, so the first should read nothing.
        let straight_reading = number("homing_offset")? + if is_inverted { -straight_counts } else { straight_counts };
        if is_inverted != must_invert || straight_reading.abs() > QUARTER_SLACK_COUNTS {
            return Err(refusal(name, "did not make an SO-101's quarter turn between the file's two poses"));
        }
        if !ZERO_COUNTS.contains(&zero_counts) {
            return Err(refusal(name, "has its encoder's seam inside its travel"));
        }
    }
    let id = u8::try_from(index + 1).map_err(|_| refusal(name, "comes after more motors than a bus has"))?;
    Ok(Motor { id, zero_counts, homing_offset: None, limits_counts: [0, COUNTS_PER_TURN - 1] })
}
