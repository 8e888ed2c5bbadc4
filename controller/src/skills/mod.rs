//! The steps of a move, as `async` functions of the parts of the robot that they use. `turn` puts them in order.

pub mod count;
mod draw;
pub mod ending;
mod faces;
pub mod grasp;
pub mod identify;
mod lift;
pub mod line_up;
pub mod look;
pub mod park;
mod place;
mod probe;
mod pull;
pub mod push;
pub mod recover;
mod room;
mod stuck;
mod tidy;
pub mod turn;
