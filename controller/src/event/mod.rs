//! The one ordered stream through which the player meets the world.
//!
//! Each tick the player is given the time and the [`Input`]s that have arrived, and returns
//! [`Output`]s. It has no other clock, port or thread, so equal inputs give equal outputs.

mod activity;
mod diagnosis;
mod fault;
mod game;
mod question;
mod stream;
mod worded;

pub use activity::Activity;
pub use diagnosis::{Diagnosis, Suspect};
pub(crate) use fault::Halt;
pub use fault::{Fault, Refusal};
pub use game::{Devices, Game, Outcome};
pub use question::{Choice, Flaw, Question};
pub use referee::Resumed;
pub use stream::{Command, Input, Output, Report, State, Ticket};
pub use worded::Worded;
