//! Logs: one MCAP file for each game, and what can be made of one. `docs/formats.md` describes the file.

mod believed;
mod export;
mod forces;
mod format;
mod learner;
mod narrate;
mod read;
mod replay;
mod report;
mod share;
pub mod tasks;
#[cfg(test)]
mod tests;
pub mod twin;
mod until;
mod video;
mod write;

pub use believed::{BelievedError, Stood, how_it_stood, tower_before_move};
pub use export::export;
pub use forces::{Forces, ForcesError, Push, judge_forces};
pub use format::{FORMAT_VERSION, Header, Received, Tick};
pub use learner::Learner;
pub use narrate::{Narrator, instruction};
pub use read::{Entry, Extent, LogError, Reader};
pub use replay::{Difference, Replay, ReplayError, Replayed, Setting};
pub use report::{report, video_report, video_report_destination};
pub use share::{ShareError, Shared, share};
pub use until::Until;
pub use video::{SeenMove, VideoError, WatchedVideo, watch_video};
pub use write::{CreateError, LastSeconds, LogFile, Recorder, TraceTap};
