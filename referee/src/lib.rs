//! The referee of games with people. It has no sensor and no clock: sightings go in, and rulings come out.

mod question;
mod reading;
mod referee;
mod ruling;
mod tasks;
mod terms;
mod words;

pub use question::{Choice, Question};
pub use reading::Play;
pub use referee::{Look, Referee, Seen};
pub use ruling::{Call, GameResult, Loss, Ruling, Status};
pub use tasks::{Task, TaskFor};
pub use terms::{Resumed, Terms};
