//! Recording. The caller only queues what happened; another thread encodes it and waits for the disk.

mod file;
mod last_seconds;
mod schemas;
mod sink;
mod trace;
mod views;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use controller::event::{Input, Output};
use mcap::McapError;
use perception::{Camera, Frame};
use serde_json::Value;
use tower::Cuboid;

use crate::Header;
pub use file::{CreateError, LogFile};
pub use last_seconds::LastSeconds;
use sink::Sink;
pub use trace::TraceTap;
use views::Views;

/// Leaves the disk over half of the one second that a power cut may lose.
const SYNC_PERIOD: Duration = Duration::from_millis(400);
/// Minutes of play. A disk this far behind has stalled, and waiting for it would use up the memory.
const MAX_BACKLOG_BYTES: usize = 256 << 20;
/// What a queued event is taken to hold besides its pictures.
const EVENT_BYTES: usize = 4096;

enum Event {
    Tick { now: Duration, inputs: Vec<Input>, outputs: Vec<Output> },
    Truth { now: Duration, blocks: Vec<Cuboid> },
    LastSeconds { taken: Duration, frame: Frame },
    Trace(trace::Line),
    Result(Value),
    Close,
}

impl Event {
    fn size_bytes(&self) -> usize {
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
struct Backlog {
    bytes: AtomicUsize,
    /// Once set nothing more is queued, since a log with a hole in it could not be replayed.
    overflowed: AtomicBool,
}

#[derive(Clone)]
struct Queue {
    events: Sender<Event>,
    backlog: Arc<Backlog>,
}

impl Queue {
    fn push(&self, event: Event) {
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

/// Records one game. No method but [`Recorder::finish`] waits, and none fails: trouble is a warning.
pub struct Recorder {
    path: PathBuf,
    queue: Queue,
    writer: Option<JoinHandle<()>>,
}

impl Recorder {
    pub fn start(log: LogFile, header: Header, camera: Camera) -> Self {
        let (events, queued) = mpsc::channel();
        let queue = Queue { events, backlog: Arc::default() };
        let (path, backlog) = (log.path.clone(), queue.backlog.clone());
        let writer = thread::spawn(move || {
            let written = Sink::open(&log, &header, &camera)
                .and_then(|sink| write_all(sink, Views::new(&header), &queued, &backlog));
            let cause = match written {
                Err(McapError::Io(cause)) => cause.to_string(),
                Err(cause) => cause.to_string(),
                Ok(()) if backlog.overflowed.load(Ordering::Relaxed) => "the disk cannot keep up".into(),
                Ok(()) => return,
            };
            tracing::warn!(
                "recording to {} has stopped: {cause}. The game goes on, and what was written can be replayed. \
                 Make room on the disk, or give --log a file on another one.",
                log.path.display()
            );
        });
        Self { path, queue, writer: Some(writer) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn tick(&self, now: Duration, inputs: Vec<Input>, outputs: Vec<Output>) {
        self.queue.push(Event::Tick { now, inputs, outputs });
    }

    /// Where the simulator's blocks really are, in the table frame.
    pub fn truth(&self, now: Duration, blocks: Vec<Cuboid>) {
        self.queue.push(Event::Truth { now, blocks });
    }

    /// A whole frame from before a fall or fault, which the player did not ask for.
    pub fn last_seconds(&self, taken: Duration, frame: Frame) {
        self.queue.push(Event::LastSeconds { taken, frame });
    }

    /// Stores the game's result, and waits until the file is whole and on the disk.
    pub fn finish(self, result: Value) {
        self.queue.push(Event::Result(result));
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _ = self.queue.events.send(Event::Close);
        if let Some(writer) = self.writer.take() {
            let _ = writer.join();
        }
    }
}

fn write_all(mut sink: Sink, mut views: Views, queued: &Receiver<Event>, backlog: &Backlog) -> Result<(), McapError> {
    let mut sync_due = Instant::now() + SYNC_PERIOD;
    loop {
        match queued.recv_timeout(sync_due.saturating_duration_since(Instant::now())) {
            Ok(Event::Close) | Err(RecvTimeoutError::Disconnected) => return sink.close(),
            Err(RecvTimeoutError::Timeout) if backlog.overflowed.load(Ordering::Relaxed) => return sink.close(),
            Err(RecvTimeoutError::Timeout) => {}
            Ok(event) => {
                backlog.bytes.fetch_sub(event.size_bytes(), Ordering::Relaxed);
                match event {
                    Event::Tick { now, inputs, outputs } => {
                        sink.tick(now, &inputs, &outputs)?;
                        views.tick(&mut sink, &inputs, &outputs)?;
                    }
                    Event::Truth { now, blocks } => views.truth(&mut sink, now, blocks)?,
                    Event::LastSeconds { taken, frame } => sink.last_seconds(taken, &frame)?,
                    Event::Trace(line) => line.write(&mut sink)?,
                    Event::Result(result) => sink.result(&result)?,
                    Event::Close => {}
                }
            }
        }
        if Instant::now() >= sync_due {
            sink.sync()?;
            // Counted from the end of the wait, or a slow disk would be synced after every event.
            sync_due = Instant::now() + SYNC_PERIOD;
        }
    }
}
