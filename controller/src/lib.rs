//! The player: turns, skills, motion, the guard and device drivers.

pub mod drivers;
pub mod event;
pub mod ports;
