//! Emulated devices. They answer the bytes that the real ones do, on a clock that they are given.

mod dynamixel;
mod open_scale;
#[cfg(test)]
mod tests;
mod wire;

pub use dynamixel::{Drive, DynamixelBus, ServoSetup, Shaft};
pub use open_scale::OpenScale;
pub use wire::LinkQuality;
