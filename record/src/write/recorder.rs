//! The game's end of a log, and the thread that writes it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use controller::event::{Input, Output};
use mcap::McapError;
use perception::{Camera, Frame};
use serde_json::Value;
use tower::Cuboid;

use super::file::LogFile;
use super::queue::{Backlog, Event, Queue};
use super::sink::Sink;
use super::views::{self, Views};
use crate::Header;

/// Leaves the disk over half of the one second that a power cut may lose.
const SYNC_PERIOD: Duration = Duration::from_millis(400);
/// The writer looks for events this often, which spares the game the cost of waking it for each.
const IDLE_FOR: Duration = Duration::from_millis(20);

/// Records one game. No method but [`Recorder::finish`] waits, and none fails: trouble is a warning.
pub struct Recorder {
    path: PathBuf,
    pub(super) queue: Queue,
    writer: Option<JoinHandle<()>>,
}

impl Recorder {
    pub fn start(log: LogFile, header: Header, camera: Camera) -> Self {
        let (events, queued) = mpsc::channel();
        let queue = Queue { events, backlog: Arc::default() };
        let (path, backlog) = (log.path.clone(), queue.backlog.clone());
        let writer = thread::spawn(move || {
            let written =
                open(&log, &header, &camera).and_then(|sink| write_all(sink, Views::new(&header), &queued, &backlog));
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

fn open(log: &LogFile, header: &Header, camera: &Camera) -> Result<Sink, McapError> {
    let mut sink = Sink::open(log, header, camera.intrinsics)?;
    views::camera(&mut sink, camera)?;
    sink.sync()?;
    log.sync_name();
    Ok(sink)
}

fn write_all(mut sink: Sink, mut views: Views, queued: &Receiver<Event>, backlog: &Backlog) -> Result<(), McapError> {
    let mut sync_due = Instant::now() + SYNC_PERIOD;
    loop {
        match queued.try_recv() {
            Ok(Event::Close) | Err(TryRecvError::Disconnected) => return sink.close(),
            Err(TryRecvError::Empty) if backlog.overflowed.load(Ordering::Relaxed) => return sink.close(),
            Err(TryRecvError::Empty) => thread::sleep(IDLE_FOR),
            Ok(event) => {
                backlog.bytes.fetch_sub(event.size_bytes(), Ordering::Relaxed);
                match event {
                    Event::Tick { now, inputs, outputs } => {
                        sink.tick(now, &inputs, &outputs)?;
                        views.tick(&mut sink, &inputs, &outputs)?;
                    }
                    Event::Truth { now, blocks } => views.truth(&mut sink, now, blocks)?,
                    Event::LastSeconds { taken, frame } => sink.last_seconds(taken, &frame)?,
                    Event::Trace { source, text } => sink.trace(source, text)?,
                    Event::Result(result) => sink.result(&result)?,
                    Event::Close => {}
                }
            }
        }
        if Instant::now() >= sync_due {
            sink.sync()?;
            if let Err(full) = sink.check_room() {
                return sink.close().and(Err(full.into()));
            }
            // Counted from the end of the wait, or a slow disk would be synced after every event.
            sync_due = Instant::now() + SYNC_PERIOD;
        }
    }
}
