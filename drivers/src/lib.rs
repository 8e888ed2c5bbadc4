//! Device drivers, which take bytes and the time and give bytes. Only `ports` and `setup` open anything.

mod ar4;
mod driver;
mod dynamixel;
mod feetech;
mod load_cell;
pub mod ports;
mod servo;
pub mod setup;

pub use driver::{Driver, driver_for};
pub use dynamixel::ServoBus;
pub use load_cell::*;
pub use servo::{BusState, ServoReading, ServoSpec};
