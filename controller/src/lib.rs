//! The player: turns, skills, motion, the guard and device drivers.

mod arm_model;
mod body;
mod braking;
pub mod calibration;
pub mod drivers;
pub mod event;
mod guard;
mod heat;
mod lookout;
mod mailbox;
mod motion;
mod player;
pub mod ports;
pub mod rig;
mod robot;
pub mod routine;
mod servos;
pub mod setup;
mod sight;
mod touch;

pub use player::Player;
pub use rig::{Rig, RigError};
