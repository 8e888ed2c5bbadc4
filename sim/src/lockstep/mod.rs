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

pub use calibrated::{calibrate, calibrated_world, calibrated_world_in};
pub use dry_run::{DryRun, Onlooker, Work, is_truth_due};
pub use owner::{Performed, perform};
