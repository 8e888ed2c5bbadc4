//! The text protocols of an Annin AR4: the ROS firmware of its Teensy, and its gripper board.
//!
//! Commands end in LF and replies in CRLF. There is no checksum, so replies are parsed strictly.

mod arm;
pub mod gripper;
mod line;
#[cfg(test)]
mod tests;

pub use arm::{
    ACCELERATION_DEG_S2, Command, Degrees, Fork, JOINTS, Model, Reply, SPEED_DEG_S, SWITCH_NOT_REACHED, VERSION,
};
pub use line::Lines;
