//! A game from start to end: the robot plays its turns, and referees the others.

mod clock;
mod play;
mod refereeing;
mod tower_checks;

pub use play::play;
