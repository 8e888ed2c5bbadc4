//! An open source, read a frame at a time.

use std::thread;
use std::time::{Duration, Instant};

use opencv::core::{Mat, Vector};
use opencv::prelude::*;
use opencv::videoio::{self as io, VideoCapture};

use super::error::Problem;
use super::picture::{Picture, within_size_limit};
use super::source::{Place, Source};
use super::webcam;

const OPEN_TIMEOUT_MS: i32 = 4000;
const READ_TIMEOUT_MS: i32 = 2000;
/// Makes FFmpeg hand over packets as they came, undecoded.
const RAW_FORMAT: f64 = -1.0;
const JPEG_CODECS: [[u8; 4]; 2] = [*b"MJPG", *b"mjpe"];
/// A grab that takes this long had to wait for its frame, so the queue was empty.
const WAITED: Duration = Duration::from_millis(2);
/// A frame that may have been queued for longer than this is dropped.
const MAX_QUEUED: Duration = Duration::from_millis(50);
/// A source that never makes us wait must still be heard.
const MAX_DROPPED_FRAMES: u32 = 300;
/// A stream may be joined in the middle of a frame.
const TRIES_FOR_FIRST_PICTURE: u32 = 5;
/// For a file that states no believable rate.
const USUAL_RATE_HZ: f64 = 30.0;

pub(super) struct Feed {
    video: VideoCapture,
    source: Source,
    calibrated_px: Option<[u32; 2]>,
    /// `retrieve` gives a JPEG's bytes, not pixels.
    raw_jpeg: bool,
    /// When the queue was last seen empty; for a file, when its last frame was due.
    caught_up: Option<Instant>,
}

impl Feed {
    /// Leaves the first sound frame grabbed, having checked its size.
    pub fn open(source: &Source, calibrated_px: Option<[u32; 2]>) -> Result<Self, Problem> {
        let timeouts =
            [io::CAP_PROP_OPEN_TIMEOUT_MSEC, OPEN_TIMEOUT_MS, io::CAP_PROP_READ_TIMEOUT_MSEC, READ_TIMEOUT_MS];
        let with_ffmpeg = |name: &std::ffi::OsStr, otherwise| {
            let video = VideoCapture::from_file_with_params(name, io::CAP_FFMPEG, &Vector::from_slice(&timeouts));
            video.ok().filter(|video| video.is_opened().unwrap_or(false)).ok_or(otherwise)
        };
        let mut source = source.clone();
        let mut video = match &source.place {
            Place::Webcam(path) => {
                let (video, focus) =
                    webcam::open(path, calibrated_px.map(|size_px| source.turned(size_px)), source.focus)?;
                source.focus = focus;
                video
            }
            Place::Stream(url) => with_ffmpeg(url.as_ref(), Problem::NoStream)?,
            Place::File(path) => with_ffmpeg(path.as_ref(), Problem::NotVideo)?,
        };
        within_size_limit([video.get(io::CAP_PROP_FRAME_WIDTH)? as u32, video.get(io::CAP_PROP_FRAME_HEIGHT)? as u32])?;
        // FFmpeg decodes every frame that it grabs, wanted or not.
        let raw_jpeg = matches!(source.place, Place::Stream(_))
            && JPEG_CODECS.contains(&(video.get(io::CAP_PROP_FOURCC)? as u32).to_le_bytes())
            && video.set(io::CAP_PROP_FORMAT, RAW_FORMAT)?;
        let mut feed = Self { video, source: source.clone(), calibrated_px, raw_jpeg, caught_up: None };
        for _ in 0..TRIES_FOR_FIRST_PICTURE {
            feed.grab().map_err(|problem| if source.is_live() { problem } else { Problem::NotVideo })?;
            match feed.picture() {
                Err(Problem::Damaged) => {}
                picture => return picture.map(|_| feed),
            }
        }
        Err(Problem::Damaged)
    }

    /// With the focus that was found, if it named none.
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn frame_period(&self) -> Duration {
        let stated_hz = self.video.get(io::CAP_PROP_FPS).ok().filter(|rate_hz| (0.5..=1000.0).contains(rate_hz));
        Duration::from_secs_f64(1.0 / stated_hz.unwrap_or(USUAL_RATE_HZ))
    }

    /// Moves on to the next frame.
    pub fn grab(&mut self) -> Result<(), Problem> {
        let grabbed = self.video.grab()?;
        grabbed.then_some(()).ok_or(if self.source.is_live() { Problem::NoPictures } else { Problem::Ended })
    }

    /// Waits for a frame that has only just come.
    pub fn grab_fresh(&mut self) -> Result<(), Problem> {
        if !self.source.is_live() {
            let due = self.caught_up.map_or_else(Instant::now, |last| last + self.frame_period());
            self.caught_up = Some(due);
            thread::sleep(due.saturating_duration_since(Instant::now()));
            return self.grab();
        }
        for _ in 0..MAX_DROPPED_FRAMES {
            let asked = Instant::now();
            self.grab()?;
            if asked.elapsed() >= WAITED {
                self.caught_up = Some(Instant::now());
            }
            if self.caught_up.is_some_and(|caught_up| caught_up.elapsed() <= MAX_QUEUED) {
                break;
            }
        }
        Ok(())
    }

    /// The frame last grabbed.
    pub fn picture(&mut self) -> Result<Picture, Problem> {
        let mut data = Mat::default();
        if !self.video.retrieve_def(&mut data).unwrap_or(false) || data.empty() {
            return Err(Problem::Damaged);
        }
        let picture = if self.raw_jpeg { Picture::of_jpeg(data.data_bytes()?)? } else { Picture::of_pixels(data) };
        let picture = picture.rotated(self.source.rotation)?;
        match self.calibrated_px {
            Some(calibrated) if calibrated != picture.size_px => {
                Err(Problem::WrongSize { found: picture.size_px, calibrated })
            }
            _ => Ok(picture),
        }
    }
}
