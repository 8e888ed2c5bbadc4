//! What either kind of board tells.

use std::time::Duration;

use super::fault::LoadCellFault;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ForceReading {
    /// From the board's own zero, which is arbitrary and drifts: tare it.
    pub force_n: f64,
    /// When its line or frame arrived.
    pub at: Duration,
}

/// What one line or frame tells.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Report {
    pub measured: Option<Measurement>,
    pub stop: Option<bool>,
    pub problem: Option<LoadCellFault>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Measurement {
    pub reading: ForceReading,
    /// The number as the board gave it.
    pub units: f64,
    /// What its last digit is worth.
    pub step_n: f64,
    /// The line or frame before it gave the very same number.
    pub repeated: bool,
}
