//! The simulated rig: tower, arm, camera, devices and a person.
