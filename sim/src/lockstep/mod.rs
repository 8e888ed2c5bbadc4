//! The player and the simulated rig on one virtual clock, for `--sim`, the benchmarks and the tests.

pub mod audit;
mod calibrated;
mod dry_run;
#[cfg(test)]
mod game_tests;
mod owner;
#[cfg(test)]
mod routine_tests;
#[cfg(test)]
mod setup_tests;

pub use calibrated::{calibrate, calibrated_world};
pub use dry_run::{DryRun, Onlooker};
pub use owner::{Performed, perform};
