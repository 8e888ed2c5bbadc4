//! Joins the player to a world: the simulator on virtual time, or real devices on the clock.

mod desk;
pub mod page;
pub mod real;
pub mod simulated;
mod wire;
mod worker;

/// How a game went. On a real rig it is all the player's own opinion.
pub use bench::robot::Played as Summary;
pub use desk::{Desk, Relay};
