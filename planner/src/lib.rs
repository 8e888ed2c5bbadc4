//! Which block to probe, which to take, and where to put it.

mod job;

pub use job::*;
