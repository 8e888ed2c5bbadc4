//! Which block to probe, which to take, and where to put it.
//!
//! The [`Planner`] keeps a belief about what cannot be seen, turns it into a prediction for every block,
//! and chooses among the attempts that these allow. A [`PushJudge`] then reads the push as it happens.

mod advice;
mod belief;
mod choice;
mod experience;
mod job;
mod judge;
mod matching;
mod placement;
mod planner;
mod prediction;
mod rehearsal;
pub mod risk;
mod settings;
mod strategy;
mod style;
#[cfg(test)]
mod tests;
mod tower_file;

pub use advice::{Advice, CannotStand, advise};
pub use experience::{Experience, Tally};
pub use job::*;
pub use judge::{PushJudge, RECORDED_SAMPLES, RecordedSample, judge_recorded};
pub use planner::Planner;
pub use settings::{Level, NoSafeMove, Settings, Skill};
pub use tower_file::{Drawing, DrawingError};
