//! Setting up a V4L2 webcam.

use std::path::Path;
use std::time::Instant;

use opencv::core::{self, Mat, Rect};
use opencv::imgproc;
use opencv::prelude::*;
use opencv::videoio::{self as io, VideoCapture};

use super::controls::{self, Control, View};
use super::error::Problem;

const FRAME_RATE_HZ: f64 = 30.0;
const MJPG: u32 = u32::from_le_bytes(*b"MJPG");
/// Frames that may have waited in the driver's queue, and so say nothing of the rate.
const QUEUED_FRAMES: u32 = 4;

/// Also returns its focus, unless its lens is fixed.
pub(super) fn open(
    path: &Path,
    size_px: Option<[u32; 2]>,
    focus: Option<i32>,
) -> Result<(VideoCapture, Option<i32>), Problem> {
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
    let locked = controls::lock(&mut video, focus)?;
    locked.warnings.iter().for_each(|warning| tracing::warn!("the camera {}: {warning}", path.display()));
    Ok((video, locked.focus))
}

fn property(control: Control) -> i32 {
    match control {
        Control::ExposureMode => io::CAP_PROP_AUTO_EXPOSURE,
        Control::Exposure => io::CAP_PROP_EXPOSURE,
        Control::Gain => io::CAP_PROP_GAIN,
        Control::AutoWhiteBalance => io::CAP_PROP_AUTO_WB,
        Control::WhiteBalance => io::CAP_PROP_WB_TEMPERATURE,
        Control::Autofocus => io::CAP_PROP_AUTOFOCUS,
        Control::Focus => io::CAP_PROP_FOCUS,
    }
}

impl controls::Controls for VideoCapture {
    fn set(&mut self, control: Control, value: i32) -> bool {
        VideoCaptureTrait::set(self, property(control), value.into()).unwrap_or(false)
    }

    /// OpenCV gives -1 for a control that the camera lacks.
    fn get(&mut self, control: Control) -> Option<i32> {
        VideoCaptureTraitConst::get(self, property(control))
            .ok()
            .filter(|&value| value >= 0.0)
            .map(|value| value as i32)
    }

    fn view_after(&mut self, frames: u32) -> Result<View, Problem> {
        let mut since = Instant::now();
        for frame in 1..=frames {
            if !self.grab()? {
                return Err(Problem::NoPictures);
            }
            if frame == QUEUED_FRAMES {
                since = Instant::now();
            }
        }
        let rate_hz = f64::from(frames.saturating_sub(QUEUED_FRAMES)) / since.elapsed().as_secs_f64();
        let mut pixels = Mat::default();
        if !self.retrieve_def(&mut pixels)? {
            return Err(Problem::Damaged);
        }
        Ok(View { brightness: core::mean_def(&pixels)?.iter().sum(), sharpness: sharpness(&pixels)?, rate_hz })
    }
}

/// The strength of the edges in the middle third each way, where the tower stands.
fn sharpness(pixels: &Mat) -> opencv::Result<f64> {
    let (width, height) = (pixels.cols() / 3, pixels.rows() / 3);
    let mut edges = Mat::default();
    let middle = pixels.roi(Rect::new(width, height, width, height))?;
    // A wide kernel, so that the sensor's noise counts for little.
    imgproc::laplacian(&middle, &mut edges, core::CV_32F, 5, 1.0, 0.0, core::BORDER_DEFAULT)?;
    core::norm_def(&edges)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blurred_picture_is_less_sharp() {
        let mut pixels = Mat::new_rows_cols_with_default(90, 120, core::CV_8UC3, core::Scalar::all(40.0)).unwrap();
        imgproc::rectangle_def(&mut pixels, Rect::new(50, 35, 20, 15), core::Scalar::all(200.0)).unwrap();
        let mut blurred = Mat::default();
        imgproc::blur_def(&pixels, &mut blurred, core::Size::new(3, 3)).unwrap();
        assert!(sharpness(&pixels).unwrap() > 1.2 * sharpness(&blurred).unwrap());
    }
}
