//! The page and its server. `docs/page.md` is the manual.
//!
//! Reports are folded into a board, which each open page asks for many times a second. Nothing is pushed, so a slow
//! page gets fewer views and costs the robot nothing.

mod board;
mod live;
mod orders;
mod photo;
mod replay;
pub mod seat;
mod server;
mod story;
#[cfg(test)]
mod tests;
mod view;

pub use live::Live;
pub use replay::{Recording, RecordingError};
pub use server::{Doors, Server, lan_address};
pub use story::{Ending, Scoreboard, Setting};
