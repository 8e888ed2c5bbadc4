//! The referee of games with people. [`Judge`] makes the rulings, and `watch` gives it eyes and a voice.

mod belief;
mod judge;
mod pulse;
mod question;
mod reading;
mod watch;

pub(super) use belief::flaw_in_new;
pub(super) use judge::{Judge, Verdict};
pub(super) use pulse::Pulse;
pub(super) use reading::Play;
pub(super) use watch::Referee;
