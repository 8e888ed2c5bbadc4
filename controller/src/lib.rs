//! The player: control, safety, skills, routines and the game.

mod body;
mod control;
pub mod event;
mod heat;
mod lookout;
mod mailbox;
mod motion;
mod player;
mod robot;
pub mod routine;
mod safety;
mod sight;
mod touch;

pub use player::Player;
