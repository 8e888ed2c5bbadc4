//! Frames to and from pixels.

use std::sync::Arc;

use opencv::core::{Mat, Vector};
use opencv::imgcodecs;
use opencv::prelude::*;

use crate::Frame;

/// No webcam's frame has more pixels.
const MOST_PIXELS: usize = 40_000_000;

/// Compresses rows of blue, green and red bytes as a webcam does. `None` if they do not make whole rows.
pub fn encode_jpeg(bgr: &[u8], width_px: usize, quality: u8) -> Option<Arc<[u8]>> {
    let rows = i32::try_from(bgr.len().checked_div(3 * width_px)?).ok()?;
    let flat = Mat::from_slice(bgr).ok()?;
    let picture = flat.reshape(3, rows).ok()?;
    let settings = Vector::from_slice(&[imgcodecs::IMWRITE_JPEG_QUALITY, i32::from(quality)]);
    let mut jpeg = Vector::new();
    imgcodecs::imencode(".jpg", &picture, &mut jpeg, &settings).ok()?.then(|| jpeg.as_slice().into())
}

pub fn decode_grey(frame: &Frame) -> Result<Vec<u8>, String> {
    decode(frame, imgcodecs::IMREAD_GRAYSCALE)
}

pub fn decode_bgr(frame: &Frame) -> Result<Vec<u8>, String> {
    decode(frame, imgcodecs::IMREAD_COLOR)
}

/// The pixels are exactly as many as the frame's region says.
fn decode(frame: &Frame, mode: i32) -> Result<Vec<u8>, String> {
    let damaged =
        || "a camera frame is damaged; check the camera's cable, or plug it into a port of its own".to_owned();
    let region = frame.region;
    let [width, height] = [region.width_px, region.height_px].map(|px| px.checked_div(region.shrink).unwrap_or(0));
    let size = imagesize::blob_size(&frame.jpeg).map_err(|_| damaged())?;
    if (size.width, size.height) != (width as usize, height as usize) || size.width * size.height > MOST_PIXELS {
        return Err(format!(
            "a camera frame has {} x {} pixels where {width} x {height} were asked for; \
             check that the camera runs at the size in the rig file",
            size.width, size.height
        ));
    }
    let jpeg = Vector::<u8>::from_slice(&frame.jpeg);
    let picture = imgcodecs::imdecode(&jpeg, mode | imgcodecs::IMREAD_IGNORE_ORIENTATION).map_err(|_| damaged())?;
    if picture.empty() || (picture.cols() as usize, picture.rows() as usize) != (size.width, size.height) {
        return Err(damaged());
    }
    picture.data_bytes().map(Vec::from).map_err(|_| damaged())
}
