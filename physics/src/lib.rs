//! A tower in rapier, and the fast load solver.

mod block;
mod convert;
mod hand;
pub mod statics;
mod world;

pub use rapier3d_f64 as rapier;

pub use block::{Block, Variation, draw_set};
pub use convert::{from_rapier_pose, from_rapier_vector, to_rapier_pose, to_rapier_vector};
pub use hand::{End, Hand, Push};
pub use world::{Platter, PlatterMotion, STEP_S, Sloppiness, TowerWorld};
