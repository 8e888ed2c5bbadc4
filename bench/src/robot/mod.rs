//! The whole robot in the simulator, through frames and serial bytes.

pub mod calibration;
pub mod faults;
pub mod games;
