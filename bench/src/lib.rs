//! Scoring, baselines and the oracle.

pub mod games;
pub mod sight;
pub mod towers;
