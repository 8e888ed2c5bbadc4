//! A tower of rigid bodies, and the fast load solver.

mod block;
mod hand;
pub mod rigid;
pub mod statics;
mod world;

pub use block::{Block, Variation, draw_set};
pub use hand::{End, Hand, Push};
pub use rigid::STEP_S;
pub use world::{Platter, PlatterMotion, Sloppiness, TowerWorld};
