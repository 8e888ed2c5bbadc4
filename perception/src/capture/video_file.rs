//! A video file, read from its first frame to its last.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::{CaptureError, Problem};
use super::feed::Feed;
use super::source::{Place, Source};
use crate::{Frame, Intrinsics};

/// Gives every frame whole, as fast as they are asked for.
pub struct VideoFile {
    path: PathBuf,
    feed: Feed,
    /// Opening leaves the first frame grabbed.
    grabbed: bool,
}

impl VideoFile {
    /// With a calibration, a video of another size is refused.
    pub fn open(path: &Path, intrinsics: Option<&Intrinsics>) -> Result<Self, CaptureError> {
        let size_px = intrinsics.map(|intrinsics| [intrinsics.width_px, intrinsics.height_px]);
        let feed = Place::of_path(path).and_then(|place| match place {
            Place::File(_) => Feed::open(&Source { place, rotation: None, focus: None }, size_px),
            Place::Webcam(_) | Place::Stream(_) => Err(Problem::NotVideo),
        });
        let feed = feed.map_err(|problem| CaptureError::new(path.display(), problem))?;
        Ok(Self { path: path.into(), feed, grabbed: true })
    }

    pub fn frame_period(&self) -> Duration {
        self.feed.frame_period()
    }
}

impl Iterator for VideoFile {
    type Item = Result<Frame, CaptureError>;

    fn next(&mut self) -> Option<Self::Item> {
        if !std::mem::take(&mut self.grabbed) {
            self.feed.grab().ok()?;
        }
        let frame = self.feed.picture().and_then(|mut picture| picture.cut(picture.whole()));
        Some(frame.map_err(|problem| CaptureError::new(self.path.display(), problem)))
    }
}
