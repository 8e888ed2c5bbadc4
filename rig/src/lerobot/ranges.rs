//! LeRobot's file since June 2025: each motor's swept range, and the offset that it was given.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::motor::{COUNTS_PER_TURN, Motor, refusal, turns_freely, whole_number};
use crate::RigError;

/// Of the first four joints, swept from stop to stop.
const BENDING_SPAN_COUNTS: RangeInclusive<i32> = 2000..=3000;
/// The elbow's stops are not even about the URDF's zero, which lies 6.2° past their middle. The maker's own limits
/// gave 5°, the meshes give 6.9°, and a fit to a real arm 7.4°.
const ELBOW_ZERO_PAST_MIDDLE_COUNTS: i32 = 70;

pub(super) fn motor(file: &Value, name: &str) -> Result<Motor, RigError> {
    // A LeKiwi's file lists its wheels too.
    let entry = file.get(name).or_else(|| file.get(format!("arm_{name}")));
    let entry = entry.ok_or_else(|| refusal(name, "is not in the file"))?;
    let number = |key| whole_number(name, key, &entry[key]);
    let (least, most, offset) = (number("range_min")?, number("range_max")?, number("homing_offset")?);
    let is_possible = least >= 0 && most < COUNTS_PER_TURN && offset.abs() <= 2047 && number("drive_mode")? == 0;
    let (Ok(id), true) = (u8::try_from(number("id")?), is_possible) else {
        return Err(refusal(name, "has an id, a range, an offset or a drive mode that no SO-101 has"));
    };
    let span = if turns_freely(name) { 0..=COUNTS_PER_TURN - 1 } else { BENDING_SPAN_COUNTS };
    if !span.contains(&(most - least)) {
        let (found, (low, high)) = (most - least, span.into_inner());
        let cause = "it was not moved from stop to stop, or its encoder's seam lies inside its travel";
        return Err(refusal(name, format!("spans {found} counts, not {low} to {high}: {cause}")));
    }
    let zero_counts = (least + most + 1) / 2 + if name == "elbow_flex" { ELBOW_ZERO_PAST_MIDDLE_COUNTS } else { 0 };
    Ok(Motor { id, zero_counts, homing_offset: Some(offset as i16), limits_counts: [least, most] })
}
