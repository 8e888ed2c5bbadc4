//! Device drivers. They take bytes and the time and give bytes: none has a port or a clock of its own.

mod ar4;
mod driver;
mod dynamixel;
mod feetech;
mod load_cell;
mod servo;

pub use driver::{Driver, driver_for};
pub use dynamixel::ServoBus;
pub use load_cell::*;
pub use servo::{BusState, ServoReading, ServoSpec};
