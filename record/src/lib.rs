//! Logs: one MCAP file for each game, and what can be made of one. `docs/formats.md` describes the file.

mod format;
mod narrate;
mod read;
mod write;

pub use format::{FORMAT_VERSION, Header, Received, Tick};
pub use narrate::Narrator;
pub use read::{Entry, LogError, Reader};
pub use write::{CreateError, LastSeconds, LogFile, Recorder, TraceTap};
