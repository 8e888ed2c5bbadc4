//! A tower in rapier, and the fast load solver.

mod block;
pub mod statics;

pub use block::{Block, Variation, draw_set};
