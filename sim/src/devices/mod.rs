//! Emulated devices. They answer the bytes that the real ones do, on a clock that they are given.

mod dynamixel;
mod force;
#[cfg(test)]
mod tests;
mod trouble;
mod wire;

pub use dynamixel::{Drive, DynamixelBus, ServoSetup, Shaft};
pub use force::*;
pub use trouble::{ForceTrouble, ServoTrouble};
pub use wire::LinkQuality;
