//! The simulated rig: tower, arm, camera, devices and a person.

pub mod devices;
mod errors;
mod faults;
mod lens;
mod mechanics;
pub mod person;
mod referee;
pub mod render;
pub mod serve;
mod world;

pub use errors::Errors;
pub use faults::{Fault, FaultKind};
pub use referee::Score;
pub use world::{EXAMPLE_LEROBOT, Mistake, Setup, World};
