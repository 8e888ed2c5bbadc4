//! The player. `control` and `safety` run in every tick; `robot` owns motion, sight, touch and the belief about the
//! tower; `skills` use those, and `game` and `routines` put skills in order.

mod control;
pub mod event;
mod game;
mod player;
mod robot;
pub mod routine;
mod routines;
mod safety;
mod skills;

pub use player::Player;
