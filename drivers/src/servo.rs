//! What the player knows of servos, whichever protocol they speak.

use std::time::Duration;

use crate::BusFault;

/// A joint's servo, as the rig file describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServoSpec {
    pub name: String,
    pub id: u8,
    pub model: u16,
    /// A second servo of the same model that faces this one on its joint and shadows its id.
    pub twin_id: Option<u8>,
    /// `None` keeps the gain that the servo has.
    pub p_gain: Option<u16>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BusState {
    /// The servos are being found and checked. The readings mean nothing yet.
    Starting,
    /// Checked, with the torque as it was found or released.
    Ready,
    /// The torque is on and goals are obeyed.
    Holding,
    /// It latches; servos that were holding keep their last goals.
    Failed(BusFault),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ServoReading {
    pub position_counts: i32,
    /// When the position arrived, which is a tick or more after it was measured.
    pub at: Duration,
    /// Of the hotter servo, where there are twins.
    pub temperature_c: f64,
    /// Where the servo would switch its torque off; 0 if it has no thermometer.
    pub temperature_limit_c: f64,
    pub voltage_v: f64,
    /// The lowest and highest goals that the servo accepts.
    pub limits_counts: [i32; 2],
    /// The servo is set to count clockwise.
    pub reversed: bool,
}
