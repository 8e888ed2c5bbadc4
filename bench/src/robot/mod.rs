//! The whole robot in the simulator, through frames and serial bytes.

mod dry_run;
pub mod faults;
pub mod games;

pub use dry_run::{DryRun, Onlooker, Played};
