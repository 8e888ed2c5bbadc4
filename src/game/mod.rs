//! Joins the player to a world: the simulator on virtual time, or real devices on the clock.

mod log;
mod operator;
pub mod page;
pub mod priority;
pub mod real;
pub mod simulated;
pub mod timing;
pub mod twin;
mod wire;
pub mod worker;

pub use log::Log;
pub use operator::{Lines, OperatorInterface, Relay};
