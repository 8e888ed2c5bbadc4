//! A simulated person, who plays by sight and a noisy sense of touch.
//!
//! They think, reach in, tap blocks until one feels loose, pull it, put it on top and withdraw.
//! Blocks move only by the forces of a hand, and nothing here reads a true load.
//! A real person can take over the choices, and leave the same hand to carry them out: see [`Wish`].

mod body;
mod ears;
mod expert;
mod guided;
mod habits;
mod moment;
mod sight;
mod state;
#[cfg(test)]
mod tests;
mod turn;

pub(crate) use ears::Facts;
pub use expert::Opponent;
pub use guided::{Felt, Offer, Stage, Wish};
pub(crate) use state::Person;

pub use crate::scoring::TrueMove;
