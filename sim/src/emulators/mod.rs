//! Emulated devices. They answer the bytes that the real ones do, on a clock that they are given.

mod ar4;
mod board;
mod dynamixel;
mod feetech;
mod force;
mod motors;
mod ports;
#[cfg(test)]
mod tests;
mod trouble;
mod wire;

pub use ar4::{Ar4Board, Ar4Setup, GripperBoard, Sketch};
pub use board::Board;
pub use dynamixel::{Drive, DynamixelBus, ServoSetup};
pub use feetech::FeetechBus;
pub use force::*;
pub use motors::{Gain, Motors, Pull, Shaft};
pub(crate) use ports::{Mounted, ServoPorts};
pub use trouble::{ForceTrouble, ServoTrouble};
pub use wire::LinkQuality;
