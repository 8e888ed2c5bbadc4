//! The moves in a video of a game, filmed with any camera.

mod decoder;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use perception::capture::{CaptureError, VideoFile};
use perception::input::Picture;
use perception::live::decode_grey;
use perception::see::{Known, SeeError, see};
use perception::{Frame, Intrinsics};
use tower::Layout;

pub use decoder::SeenMove;
use decoder::{MoveDecoder, Reading};

/// Frames this far apart are compared. A hand takes longer than this to come and go.
const GLANCE_PERIOD: Duration = Duration::from_millis(400);
/// The tower is looked for this often when the picture never comes to rest, as from a camera in the hand.
const RESTLESS_PERIOD: Duration = Duration::from_secs(2);
/// A still picture that shows some other tower is read again for this long, to see whether that lasts.
const DOUBT_LASTS: Duration = Duration::from_secs(5);
/// Cells along a thumbnail's longer side. A block's end fills several if the tower fills a third of the picture.
const THUMBNAIL_CELLS: usize = 160;
/// Grey levels by which a cell must change: well over the noise that is left in its average.
const CHANGED_LEVELS: u8 = 12;
const CHANGED_CELLS: usize = 4;
/// No misreading that lasts takes this many layers off a tower.
const FALLEN_LAYERS: usize = 3;
const SPARE_PICTURES: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum VideoError {
    #[error(transparent)]
    File(#[from] CaptureError),
    #[error("no frame of the video showed a tower. In the last one tried, {0}")]
    NoTower(String),
}

pub struct WatchedVideo {
    pub moves: Vec<SeenMove>,
    /// As last seen.
    pub layout: Layout,
    pub length: Duration,
    /// From when the tower could no longer be found, if it stayed so to the end: it fell, or left the picture.
    pub lost_at: Option<Duration>,
    /// When it was lost for good, or gave way to a much lower one.
    pub fell_at: Option<Duration>,
    /// The frames in which the tower was seen to have grown, and the first in which it had fallen.
    pub pictures: Vec<(Duration, Arc<[u8]>)>,
    /// Why the video could not be read to its end.
    pub trouble: Option<CaptureError>,
}

/// `on_progress` is told how far the video has been watched, and the moves seen so far.
pub fn watch_video(
    path: &Path,
    intrinsics: Option<Intrinsics>,
    until: Option<Duration>,
    mut on_progress: impl FnMut(Duration, &[SeenMove]),
) -> Result<WatchedVideo, VideoError> {
    let video = VideoFile::open(path, intrinsics.as_ref())?;
    let times = (0..).map({
        let period = video.frame_period();
        move |index| period * index
    });
    let mut frames = times.zip(video).take_while(|(time, _)| until.is_none_or(|until| *time <= until)).peekable();
    let mut watcher = Watcher { known: Known { intrinsics, table_from_camera: None }, ..Watcher::default() };
    let (mut length, mut next_glance, mut trouble) = (Duration::ZERO, Duration::ZERO, None);
    while let Some((time, frame)) = frames.next() {
        let Ok(frame) = frame.map_err(|error| trouble = Some(error)) else { break };
        let is_last = frames.peek().is_none();
        if time >= next_glance || is_last {
            next_glance = time + GLANCE_PERIOD;
            watcher.glance(time, &frame, is_last);
            on_progress(time, &watcher.decoder.moves());
        }
        length = time;
    }
    let Watcher { decoder, lost_at, last_failure, fell_at, mut pictures, .. } = watcher;
    let (moves, fell_at) = (decoder.moves(), fell_at.or(lost_at));
    pictures.retain(|(time, _)| Some(*time) == fell_at || moves.iter().any(|made| made.time == *time));
    match (decoder.layout(), trouble) {
        (Some(layout), trouble) => Ok(WatchedVideo { moves, layout, length, lost_at, fell_at, pictures, trouble }),
        (None, Some(error)) => Err(error.into()),
        (None, None) => Err(VideoError::NoTower(last_failure.unwrap_or_else(|| SeeError::NoTower.to_string()))),
    }
}

/// Finding the tower is slow, so it is only done when the picture has changed and come to rest.
#[derive(Default)]
struct Watcher {
    known: Known,
    decoder: MoveDecoder,
    previous: Thumbnail,
    looked_at: Option<(Duration, Thumbnail)>,
    lost_at: Option<Duration>,
    last_failure: Option<String>,
    fell_at: Option<Duration>,
    /// The latest that may show a move or the fall, since only later frames tell which do.
    pictures: Vec<(Duration, Arc<[u8]>)>,
}

impl Watcher {
    fn glance(&mut self, time: Duration, frame: &Frame, is_last: bool) {
        let thumbnail = Thumbnail::of(frame);
        let at_rest = !thumbnail.differs_from(&self.previous);
        let worth_a_look = self.looked_at.as_ref().is_none_or(|(then, seen)| {
            let is_news = thumbnail.differs_from(seen)
                || (self.decoder.wants_another_look() && self.lost_at.is_some_and(|since| time < since + DOUBT_LASTS));
            is_news && (at_rest || is_last || time >= *then + RESTLESS_PERIOD)
        });
        if worth_a_look {
            let found = self.read(time, frame).map_err(|cause| self.last_failure = Some(cause));
            let before = self.decoder.layout();
            let is_news = found.as_ref().map_or(self.lost_at.is_none(), |reading| {
                before.as_ref().is_some_and(|before| reading.adds_to(before))
            });
            let recognised = found.is_ok_and(|reading| self.decoder.enter(time, reading, at_rest || is_last));
            if is_news || (!recognised && self.lost_at.is_none()) {
                self.keep(time, frame);
            }
            let heights = [before, self.decoder.layout()].map(|layout| layout.map_or(0, |layout| layout.height()));
            if heights[1] + FALLEN_LAYERS <= heights[0] && !self.decoder.moves().is_empty() {
                self.fell_at = self.fell_at.or(self.lost_at).or(Some(time));
            }
            self.lost_at = if recognised { None } else { self.lost_at.or(Some(time)) };
            self.looked_at = Some((time, thumbnail.clone()));
        }
        self.previous = thumbnail;
    }

    fn keep(&mut self, time: Duration, frame: &Frame) {
        let moves = self.decoder.moves();
        let is_spare =
            |(time, _): &(Duration, _)| Some(*time) != self.fell_at && moves.iter().all(|made| made.time != *time);
        if self.pictures.iter().filter(|picture| is_spare(picture)).count() >= SPARE_PICTURES
            && let Some(oldest) = self.pictures.iter().position(is_spare)
        {
            self.pictures.remove(oldest);
        }
        self.pictures.push((time, frame.jpeg.clone()));
    }

    fn read(&self, time: Duration, frame: &Frame) -> Result<Reading, String> {
        let picture = Picture::decode(&frame.jpeg, Path::new("a frame")).map_err(|error| error.to_string())?;
        let seen = see(&picture, &self.known).map_err(|error| error.to_string())?;
        tracing::debug!("{:.1} s: {}", time.as_secs_f64(), seen.layers.join(" "));
        Ok(Reading::new(&seen.layers, seen.camera.table_from_camera.translation.vector.xy()))
    }
}

#[derive(Clone, Default)]
struct Thumbnail(Vec<u8>);

impl Thumbnail {
    fn of(frame: &Frame) -> Self {
        let (width, height) = (frame.region.width_px as usize, frame.region.height_px as usize);
        let (grey, side) = (decode_grey(frame).unwrap_or_default(), width.max(height).div_ceil(THUMBNAIL_CELLS).max(1));
        let cells = grey.chunks_exact(width.max(1) * side).flat_map(|band| {
            (0..width / side).map(move |cell| {
                let pixels = band.chunks_exact(width).flat_map(|row| &row[cell * side..][..side]);
                (pixels.map(|&level| usize::from(level)).sum::<usize>() / (side * side)) as u8
            })
        });
        Self(cells.collect())
    }

    fn differs_from(&self, other: &Self) -> bool {
        let changed = self.0.iter().zip(&other.0).filter(|(new, old)| new.abs_diff(**old) > CHANGED_LEVELS);
        self.0.len() != other.0.len() || changed.count() >= CHANGED_CELLS
    }
}
