//! What waits to be written, within a limit of memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::time::Duration;

use controller::event::{Input, Output};
use perception::Frame;
use serde_json::Value;
use tower::Cuboid;
use tracing::Metadata;

/// Minutes of play. A disk this far behind has stalled, and waiting for it would use up the memory.
const MAX_BACKLOG_BYTES: usize = 256 << 20;
/// What a queued event is taken to hold besides its pictures.
const EVENT_BYTES: usize = 4096;

pub(super) enum Event {
    Tick { now: Duration, inputs: Vec<Input>, outputs: Vec<Output> },
    Truth { now: Duration, blocks: Vec<Cuboid> },
    LastSeconds { taken: Duration, frame: Frame },
    Trace { source: &'static Metadata<'static>, text: String },
    Result(Value),
    Close,
}

impl Event {
    pub fn size_bytes(&self) -> usize {
        let picture_bytes = |input: &Input| if let Input::Frame { frame, .. } = input { frame.jpeg.len() } else { 0 };
        EVENT_BYTES
            + match self {
                Self::Tick { inputs, .. } => inputs.iter().map(picture_bytes).sum(),
                Self::LastSeconds { frame, .. } => frame.jpeg.len(),
                _ => 0,
            }
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    pub bytes: AtomicUsize,
    /// Once set nothing more is queued, since a log with a hole in it could not be replayed.
    pub overflowed: AtomicBool,
}

#[derive(Clone)]
pub(super) struct Queue {
    pub events: Sender<Event>,
    pub backlog: Arc<Backlog>,
}

impl Queue {
    pub fn push(&self, event: Event) {
        if self.backlog.overflowed.load(Ordering::Relaxed) {
            return;
        }
        if self.backlog.bytes.fetch_add(event.size_bytes(), Ordering::Relaxed) > MAX_BACKLOG_BYTES {
            self.backlog.overflowed.store(true, Ordering::Relaxed);
        }
        // A writer that has given up has already said why.
        let _ = self.events.send(event);
    }
}
