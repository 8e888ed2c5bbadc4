//! Setting up a V4L2 webcam.

use std::path::Path;

use opencv::core::{self, Mat};
use opencv::prelude::*;
use opencv::videoio::{self as io, VideoCapture};

use super::error::Problem;

const FRAME_RATE_HZ: f64 = 30.0;
const MJPG: u32 = u32::from_le_bytes(*b"MJPG");
/// V4L2's values for the exposure's mode.
const EXPOSURE_MANUAL: f64 = 1.0;
const EXPOSURE_AUTOMATIC: f64 = 3.0;
/// Frames that the exposure takes to find the light, and a new setting to show.
const ADAPTING_FRAMES: u32 = 20;
const SETTLING_FRAMES: u32 = 5;
/// Many cameras do not report the exposure that they chose, so that locking it changes the picture by more than this.
const MAX_BRIGHTNESS_CHANGE: f64 = 0.25;

pub(super) fn open(path: &Path, size_px: Option<[u32; 2]>) -> Result<VideoCapture, Problem> {
    let mut video = VideoCapture::from_file(path, io::CAP_V4L2)?;
    if !video.is_opened()? {
        return Err(Problem::NotWebcam);
    }
    // In this order: the sizes on offer depend on the format, and the rates on the size.
    video.set(io::CAP_PROP_FOURCC, MJPG.into())?;
    if let Some([width, height]) = size_px {
        video.set(io::CAP_PROP_FRAME_WIDTH, width.into())?;
        video.set(io::CAP_PROP_FRAME_HEIGHT, height.into())?;
    }
    video.set(io::CAP_PROP_FPS, FRAME_RATE_HZ)?;
    let (format, rate_hz) = (video.get(io::CAP_PROP_FOURCC)?, video.get(io::CAP_PROP_FPS)?);
    if rate_hz < FRAME_RATE_HZ - 1.0 {
        let cause = if format == f64::from(MJPG) { "at this size" } else { "since it does not offer MJPG" };
        tracing::warn!("{} gives only {rate_hz} frames a second {cause}, so the robot will be slow.", path.display());
    }
    // Focusing changes the focal length. A lens that is fixed refuses this, which is as good.
    video.set(io::CAP_PROP_AUTOFOCUS, 0.0)?;
    if !lock_exposure(&mut video)? {
        tracing::warn!("the exposure of {} cannot be locked. Keep the light steady.", path.display());
    }
    Ok(video)
}

fn lock_exposure(video: &mut VideoCapture) -> Result<bool, Problem> {
    // The camera remembers the last run's lock.
    video.set(io::CAP_PROP_AUTO_EXPOSURE, EXPOSURE_AUTOMATIC)?;
    let adapted = brightness_after(video, ADAPTING_FRAMES)?;
    let exposure = video.get(io::CAP_PROP_EXPOSURE)?;
    let locked = video.set(io::CAP_PROP_AUTO_EXPOSURE, EXPOSURE_MANUAL)?
        && video.set(io::CAP_PROP_EXPOSURE, exposure)?
        && (brightness_after(video, SETTLING_FRAMES)? - adapted).abs() <= MAX_BRIGHTNESS_CHANGE * adapted;
    if !locked {
        video.set(io::CAP_PROP_AUTO_EXPOSURE, EXPOSURE_AUTOMATIC)?;
    }
    Ok(locked)
}

fn brightness_after(video: &mut VideoCapture, frames: u32) -> Result<f64, Problem> {
    for _ in 0..frames {
        if !video.grab()? {
            return Err(Problem::NoPictures);
        }
    }
    let mut pixels = Mat::default();
    video.retrieve_def(&mut pixels)?;
    Ok(core::mean_def(&pixels)?.iter().sum())
}
