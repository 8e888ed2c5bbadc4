//! Vision during a game. [`Vision`] answers [`Job`]s in order; the same jobs always give the same answers.

mod job;
mod jpeg;
mod marker;

pub use job::*;
pub use jpeg::encode_jpeg;
pub use marker::{MARKER_CELLS, marker_cells};
