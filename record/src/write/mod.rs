//! Recording. The caller only queues what happened; another thread encodes it and waits for the disk.

mod file;
mod last_seconds;
mod queue;
mod recorder;
mod schemas;
mod sink;
mod trace;
mod views;

pub use file::{CreateError, LogFile};
pub use last_seconds::LastSeconds;
pub use recorder::Recorder;
pub(crate) use sink::Sink;
pub use trace::TraceTap;
