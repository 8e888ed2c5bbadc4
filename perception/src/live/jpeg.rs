//! Frames to and from pixels.

use std::sync::Arc;

use opencv::core::{Mat, Vector};
use opencv::imgcodecs;
use opencv::prelude::*;

/// Compresses rows of blue, green and red bytes as a webcam does. `None` if they do not make whole rows.
pub fn encode_jpeg(bgr: &[u8], width_px: usize, quality: u8) -> Option<Arc<[u8]>> {
    let rows = i32::try_from(bgr.len().checked_div(3 * width_px)?).ok()?;
    let flat = Mat::from_slice(bgr).ok()?;
    let picture = flat.reshape(3, rows).ok()?;
    let settings = Vector::from_slice(&[imgcodecs::IMWRITE_JPEG_QUALITY, i32::from(quality)]);
    let mut jpeg = Vector::new();
    imgcodecs::imencode(".jpg", &picture, &mut jpeg, &settings).ok()?.then(|| jpeg.as_slice().into())
}
