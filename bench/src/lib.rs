//! Scoring, baselines and the oracle.

pub mod games;
pub mod referee;
pub mod robot;
mod runner;
mod seeds;
pub mod sight;
pub mod speed;
pub mod stats;
pub mod towers;

pub use runner::{RunError, Runner, cpu_timed};
pub use seeds::{Seeds, SeedsError};
