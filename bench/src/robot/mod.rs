//! The whole robot in the simulator, through frames and serial bytes.

pub mod audit;
mod calibrated;
pub mod calibration;
mod dry_run;
pub mod faults;
pub mod games;
pub mod owner;
#[cfg(test)]
mod routine_tests;
#[cfg(test)]
mod setup_tests;

pub use calibrated::calibrated_world;
pub use dry_run::{DryRun, Onlooker, Played};
