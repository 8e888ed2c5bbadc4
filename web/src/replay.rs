//! A recorded game, to scrub through. A log can only be read from its start, so one pass copies ten moments a second
//! to a nameless file, and memory holds only where each of them lies.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use controller::event::{Command, Game};
use perception::{Frame, Region};
use record::{Entry, Header, LogError, Received, Tick};
use rig::{Rig, RigError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::board::{Board, Happening};
use crate::orders::{Order, Refusal};
use crate::server::{Doors, Server};
use crate::story::{Ending, Event, Setting};
use crate::view::{Role, Shot, Source, View, Wanted};

const MOMENT_S: f64 = 0.1;
/// A day of play, which takes 20 MB to index.
const MOST_MOMENTS: usize = 864_000;
const MOST_MARKS: usize = 1000;
/// On disk, where /tmp is often memory.
const SPOOL_FOLDER: &str = "/var/tmp";

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("the log's rig file cannot be used: {0}")]
    Rig(#[from] RigError),
    #[error("cannot serve the page: {0}. Check that the loopback network is up.")]
    Serve(io::Error),
    #[error("cannot write the page's copy of the log: {0}. Set TMPDIR to a folder with as much room as the log takes.")]
    Spool(#[from] io::Error),
    #[error("the log is over a day long, and the page shows only the first day of it.")]
    TooLong,
    #[error(transparent)]
    Log(#[from] LogError),
}

/// Where something lies in the spool.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Span {
    start: u64,
    length: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct StoredShot {
    id: u64,
    region: Region,
    table_angle_rad: f64,
    jpeg: Span,
}

#[derive(Default, Serialize, Deserialize)]
struct Moment {
    story_id: u64,
    story: Span,
    now: Value,
    shots: Vec<StoredShot>,
}

#[derive(Default, Serialize)]
struct Timeline {
    #[serde(skip)]
    moments: Vec<(f64, Span)>,
    length_s: f64,
    marks: Vec<Event>,
    /// Whether the log has been read as far as it can be.
    read: bool,
    trouble: Option<String>,
}

struct Spool {
    file: File,
    timeline: Mutex<Timeline>,
}

/// Serves a log while [`Self::read`] is still reading it.
pub struct Recording {
    spool: Arc<Spool>,
    board: Board,
    spooled_bytes: u64,
    last: Moment,
}

impl Recording {
    pub fn serve(header: &Header, doors: Doors) -> Result<(Self, Server), RecordingError> {
        let game = Game::deserialize(&header.game).unwrap_or_default();
        let board = Board::new(Setting::new(&Rig::from_toml(&header.rig)?, &game, !header.simulation.is_null()));
        let folder = std::env::var_os("TMPDIR").map_or(SPOOL_FOLDER.into(), PathBuf::from);
        let file = tempfile::tempfile_in(folder).or_else(|_| tempfile::tempfile())?;
        let spool = Arc::new(Spool { file, timeline: Mutex::default() });
        let mut recording = Self { spool: spool.clone(), board, spooled_bytes: 0, last: Moment::default() };
        recording.keep_moment(0.0)?;
        Ok((recording, Server::open(spool, doors).map_err(RecordingError::Serve)?))
    }

    /// Whatever came before an error stays on show, and the page says why there is no more.
    pub fn read(mut self, log: impl Iterator<Item = Result<Entry, LogError>>) -> Result<(), RecordingError> {
        let mut time_s = 0.0;
        let read = self.read_entries(log, &mut time_s);
        let read = read.and(self.keep_moment(time_s));
        let mut timeline = self.spool.timeline();
        (timeline.read, timeline.trouble) = (true, read.as_ref().err().map(ToString::to_string));
        read
    }

    fn read_entries(
        &mut self,
        log: impl Iterator<Item = Result<Entry, LogError>>,
        time_s: &mut f64,
    ) -> Result<(), RecordingError> {
        let mut due_s = MOMENT_S;
        for entry in log {
            match entry? {
                Entry::Tick(tick) => {
                    *time_s = tick.time().as_secs_f64();
                    // A jump to a mark must show it, even if it is over within a moment.
                    if self.take_in(*time_s, tick) || *time_s >= due_s {
                        self.keep_moment(*time_s)?;
                        due_s = *time_s + MOMENT_S * 0.99;
                    }
                }
                Entry::Result(result) => {
                    if let (Some(end), Some(loser)) = (parsed(&result["end"]), parsed(&result["loser"])) {
                        self.board.change_story().end(Ending { end, loser });
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// True if the tick earned a mark on the timeline.
    fn take_in(&mut self, time_s: f64, tick: Tick) -> bool {
        let reports: Vec<_> = tick.known_reports().map(Happening::Report).collect();
        let given = tick.inputs.into_iter().filter_map(|input| match input {
            Received::Frame { region, jpeg, .. } => Some(Happening::Frame(Frame { region, jpeg })),
            Received::Command(Command::Hold) => Some(Happening::Hold),
            Received::Vision { answer, .. } => Some(Happening::Sighted {
                table_from_camera: parsed(&answer.get("Tower")?["table_from_camera"])?,
                table_angle_rad: parsed(&answer["Tower"]["table_angle_rad"])?,
            }),
            _ => None,
        });
        let happenings = given.chain(reports);
        let marks: Vec<_> = happenings.filter_map(|happening| self.board.take_in(time_s, happening).cloned()).collect();
        let (marked, kept) = (!marks.is_empty(), &mut self.spool.timeline().marks);
        kept.extend(marks.into_iter().take(MOST_MARKS - kept.len()));
        marked
    }

    fn keep_moment(&mut self, time_s: f64) -> Result<(), RecordingError> {
        if self.spool.timeline().moments.len() >= MOST_MOMENTS {
            return Err(RecordingError::TooLong);
        }
        let Self { spool, board, spooled_bytes, last } = self;
        let mut append = |bytes: &[u8]| {
            (&spool.file).write_all(bytes)?;
            let start = std::mem::replace(spooled_bytes, *spooled_bytes + bytes.len() as u64);
            io::Result::Ok(Span { start, length: bytes.len() })
        };
        if last.story_id != board.story_id() {
            (last.story_id, last.story) = (board.story_id(), append(json!(board.told()).to_string().as_bytes())?);
        }
        let stored = |&Shot { id, region, table_angle_rad, ref jpeg }: &Shot| {
            let earlier = last.shots.iter().find(|stored| stored.id == id);
            let jpeg = earlier.map_or_else(|| append(jpeg), |stored| Ok(stored.jpeg))?;
            Ok(StoredShot { id, region, table_angle_rad, jpeg })
        };
        last.shots = board.shots().map(stored).collect::<io::Result<_>>()?;
        last.now = json!(board.now());
        let span = append(json!(last).to_string().as_bytes())?;
        let mut timeline = spool.timeline();
        timeline.moments.push((time_s, span));
        timeline.length_s = time_s;
        Ok(())
    }
}

fn parsed<T: DeserializeOwned>(value: &Value) -> Option<T> {
    T::deserialize(value).ok()
}

impl Spool {
    fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.timeline.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn bytes(&self, Span { start, length }: Span) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, start).map(|()| bytes)
    }
}

impl Source for Spool {
    fn view(&self, wanted: &Wanted, _: Role) -> io::Result<View> {
        let (span, timeline) = {
            let timeline = self.timeline();
            let next = timeline.moments.partition_point(|&(time_s, _)| time_s <= wanted.at_s);
            (timeline.moments[next.saturating_sub(1)].1, json!(*timeline))
        };
        let Moment { story_id, story, now, shots } = serde_json::from_slice(&self.bytes(span)?)?;
        let story = if wanted.story == story_id { Value::Null } else { serde_json::from_slice(&self.bytes(story)?)? };
        let sent = |StoredShot { id, region, table_angle_rad, jpeg }| {
            let jpeg = if wanted.lacks_shot(id) { self.bytes(jpeg)? } else { Vec::new() };
            Ok(Shot { id, region, table_angle_rad, jpeg: jpeg.into() }.sent(wanted))
        };
        let shots = shots.into_iter().map(sent).collect::<io::Result<_>>()?;
        Ok(View { story_id, story, now, shots, timeline, ..View::default() })
    }

    fn stop(&self) -> Result<(), Refusal> {
        Err(Refusal::Replay)
    }

    fn order(&self, _: Order) -> Result<(), Refusal> {
        Err(Refusal::Replay)
    }
}
