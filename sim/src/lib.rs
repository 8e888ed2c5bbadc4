//! The simulated rig: tower, arm, camera, devices and a person.

pub mod devices;
pub mod person;
pub mod render;
pub mod serve;
