//! The words that every crate shares: blocks, slots, poses and the rules.
//!
//! Lengths are metres and angles radians. The *table* frame stands still, with z up along the
//! turntable's axis and z = 0 under the bottom layer. The *platter* frame is the table frame turned
//! with the turntable. A block's x is its length, its y its width and its z its thickness.

mod bank;
mod block;
mod demand;
pub mod files;
mod game;
pub mod geometry;
mod identity;
mod layout;
mod order;
mod rules;
mod standing;
mod summary;
mod variant;
pub mod vectorised;

pub use bank::{BadStake, Bank, Bet, Stake};
pub use block::{BlockSet, BlockSize};
pub use demand::Demand;
pub use game::{GameEnd, Seat};
pub use geometry::{Cuboid, Pose};
pub use identity::{Colour, Identities, Identity, Mark};
pub use layout::{Changes, Layout, Move, SLOTS_PER_LAYER, Slot};
pub use order::TurnOrder;
pub use rules::{IllegalMove, Rules, STAND_FOR, next_player};
pub use standing::{PlacedBlock, Tower};
pub use summary::Summary;
pub use variant::Variant;

/// Standard gravity.
pub const GRAVITY_M_S2: f64 = 9.806_65;
