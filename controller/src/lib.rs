//! The player: turns, skills, motion, the guard and device drivers.

pub mod event;
