//! The two boards of an AR4.

mod arm;
mod gripper;
mod homing;
mod line;
mod stepper;

pub use arm::{Ar4Board, Ar4Setup, Sketch};
pub use gripper::GripperBoard;
