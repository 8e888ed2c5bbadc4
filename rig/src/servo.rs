//! A servo: what it does, and how its counts become angles.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

/// One step of a bus servo's encoder.
pub const COUNT_RAD: f64 = TAU / 4096.0;

/// What a servo does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Counted from the base outward.
    Joint(usize),
    Jaws,
    Turntable,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Servo {
    pub id: u8,
    pub twin_id: Option<u8>,
    /// 0 on a port whose servos have no model number.
    #[serde(default)]
    pub model: u16,
    pub p_gain: Option<u16>,
    #[serde(default = "encoder_counts")]
    pub counts_per_turn: u32,
    #[serde(default = "mid_travel_counts")]
    pub zero_counts: i32,
    #[serde(default)]
    pub reversed: bool,
    /// What the servo's own drive mode must say. Only checked: counts are as the servo reports them.
    #[serde(default)]
    pub clockwise: bool,
    /// What a Feetech servo's own offset must be. Only checked.
    pub homing_offset: Option<i16>,
    /// The limits that a Feetech servo holds. Paths stay inside them, unless it turns freely.
    pub limits_counts: Option<[i32; 2]>,
    /// A Feetech servo that has no stops and bears no weight, so that the driver may move its seam and limits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub turns_freely: bool,
    #[serde(default = "one_count")]
    pub dead_band_counts: u8,
}

fn encoder_counts() -> u32 {
    4096
}

fn mid_travel_counts() -> i32 {
    2048
}

fn one_count() -> u8 {
    1
}

impl Servo {
    pub fn counts(&self, angle_rad: f64) -> f64 {
        f64::from(self.zero_counts) + angle_rad / self.count_rad()
    }

    pub fn angle_rad(&self, counts: f64) -> f64 {
        (counts - f64::from(self.zero_counts)) * self.count_rad()
    }

    fn count_rad(&self) -> f64 {
        (if self.reversed { -TAU } else { TAU }) / f64::from(self.counts_per_turn)
    }
}
