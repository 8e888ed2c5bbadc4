//! Vision during a game. [`Vision`] answers [`Job`]s in order; the same jobs always give the same answers.

mod job;

pub use job::*;
