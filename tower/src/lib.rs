//! The words that every crate shares: blocks, slots, poses and the rules.
//!
//! Lengths are metres and angles radians. The *table* frame stands still, with z up along the
//! turntable's axis and z = 0 under the bottom layer. The *platter* frame is the table frame turned
//! with the turntable. A block's x is its length, its y its width and its z its thickness.

mod block;
pub mod files;
mod game;
pub mod geometry;
mod layout;
mod rules;
mod standing;
mod summary;
pub mod vectorised;

pub use block::{BlockSet, BlockSize};
pub use game::{GameEnd, Seat};
pub use geometry::{Cuboid, Pose};
pub use layout::{Layout, Move, SLOTS_PER_LAYER, Slot};
pub use rules::{IllegalMove, Rules, STAND_FOR, next_player, player_in_turn};
pub use standing::{PlacedBlock, Tower};
pub use summary::Summary;

/// Standard gravity.
pub const GRAVITY_M_S2: f64 = 9.806_65;
