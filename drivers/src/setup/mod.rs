//! `jenga setup` and `jenga restore`: finding the devices, and changing what servos remember. Nothing here moves anything.

mod ar4_stop;
mod backup;
mod client;
mod describe;
mod discover;
mod prepare;
mod round_trip;
mod wires;

pub use ar4_stop::prove_ar4_stop;
pub use backup::Backup;
pub use describe::{LeRobotFile, SetupOptions, describe, find_arm};
pub use discover::{Device, identify, stray_servos};
pub use prepare::{number_lone_servo, prepare_servos};
pub use round_trip::time_round_trips;
pub use wires::{SerialWires, Wires};

/// Says what went wrong and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);

type Result<T = ()> = std::result::Result<T, SetupError>;
