//! Scoring, baselines and the oracle.
