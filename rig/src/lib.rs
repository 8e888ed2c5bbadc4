//! The rig file: all that the player is told about its hardware. `docs/rig.md` explains each key.

mod bus;
mod check;
mod check_buses;
mod description;
mod edit;
mod error;
mod file;
mod force;
mod health;
mod lerobot;
mod link;
pub mod markers;
mod measured;
mod play;
mod rest;
mod sections;
mod servo;
mod wiring;
mod workspace;

pub use bus::{Ar4Section, Bus, BusSection, Homing, PortSpec, Protocol};
pub use description::Rig;
pub use error::RigError;
pub use force::*;
pub use health::{Check, Health};
pub use link::{Link, TICK};
pub use measured::MeasuredSection;
pub use play::*;
pub use sections::*;
pub use servo::{COUNT_RAD, Role, Servo};
pub use workspace::{BASEBOARD_Z_M, outside_workspace_m};
