//! Joins the player to a world: the simulator on virtual time, or real devices on the clock.

mod operator;
pub mod page;
pub mod real;
pub mod simulated;
mod wire;
mod worker;

pub use operator::{OperatorInterface, Relay};
