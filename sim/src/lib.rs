//! The simulated rig: tower, arm, camera, devices and a person.

pub mod emulators;
mod errors;
mod faults;
mod lens;
pub mod lockstep;
pub mod person;
mod plant;
pub mod render;
mod scoring;
pub mod serve;
mod world;

pub use errors::{Errors, Part};
pub use faults::{Fault, FaultKind};
pub use person::Opponent;
pub use plant::Engine;
pub use scoring::Score;
pub use world::{EXAMPLE_LEROBOT, Mistake, Setup, World};
