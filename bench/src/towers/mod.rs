//! The simulated tower beside real ones.
