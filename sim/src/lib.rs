//! The simulated rig: tower, arm, camera, devices and a person.

pub mod devices;
mod errors;
mod lens;
mod mechanics;
pub mod person;
mod referee;
pub mod render;
pub mod serve;
mod world;

pub use errors::Errors;
pub use referee::Score;
pub use world::{Setup, World};
