//! One captured frame, decoded no further than its regions need.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use opencv::core::{self, Mat, Rect, Size, Vector};
use opencv::prelude::*;
use opencv::{imgcodecs, imgproc};

use super::error::Problem;
use crate::{Frame, Region};

const MAX_MEGAPIXELS: u64 = 100;
/// High, since the camera has compressed the picture once already.
const JPEG_QUALITY: i32 = 92;
const JPEG_END: [u8; 2] = [0xFF, 0xD9];
/// Some cameras pad a frame after its end mark.
const MAX_PADDING_BYTES: usize = 1024;
/// A JPEG decodes much faster straight to a half, a quarter or an eighth of its size.
const REDUCTIONS: [(u32, i32); 3] = [
    (8, imgcodecs::IMREAD_REDUCED_COLOR_8),
    (4, imgcodecs::IMREAD_REDUCED_COLOR_4),
    (2, imgcodecs::IMREAD_REDUCED_COLOR_2),
];
const UNREDUCED: (u32, i32) = (1, imgcodecs::IMREAD_COLOR);

pub(super) fn within_size_limit([width, height]: [u32; 2]) -> Result<(), Problem> {
    let too_large = u64::from(width) * u64::from(height) > MAX_MEGAPIXELS * 1_000_000;
    if too_large { Err(Problem::TooLarge(MAX_MEGAPIXELS)) } else { Ok(()) }
}

pub(super) struct Picture {
    pub size_px: [u32; 2],
    jpeg: Option<Arc<[u8]>>,
    /// By the factor by which they are reduced.
    pixels: BTreeMap<u32, Mat>,
}

impl Picture {
    pub fn of_pixels(pixels: Mat) -> Self {
        Self { size_px: [pixels.cols() as u32, pixels.rows() as u32], jpeg: None, pixels: [(1, pixels)].into() }
    }

    pub fn of_jpeg(jpeg: &[u8]) -> Result<Self, Problem> {
        let whole = jpeg.windows(2).rev().take(MAX_PADDING_BYTES).any(|bytes| bytes == JPEG_END);
        let size = imagesize::blob_size(jpeg).ok().filter(|size| whole && size.width > 0 && size.height > 0);
        let size_px = size.map(|size| [size.width as u32, size.height as u32]).ok_or(Problem::Damaged)?;
        within_size_limit(size_px)?;
        Ok(Self { size_px, jpeg: Some(jpeg.into()), pixels: BTreeMap::new() })
    }

    pub fn rotated(mut self, rotation: Option<i32>) -> Result<Self, Problem> {
        let Some(rotation) = rotation else { return Ok(self) };
        let mut turned = Mat::default();
        core::rotate(self.decoded(UNREDUCED)?, &mut turned, rotation)?;
        Ok(Self::of_pixels(turned))
    }

    pub fn whole(&self) -> Region {
        Region { x_px: 0, y_px: 0, width_px: self.size_px[0], height_px: self.size_px[1], shrink: 1 }
    }

    pub fn cut(&mut self, region: Region) -> Result<Frame, Problem> {
        let region = self.fitted(region);
        if let Some(jpeg) = self.jpeg.clone().filter(|_| region == self.whole()) {
            return Ok(Frame { region, jpeg });
        }
        let aligned = |factor| [region.x_px, region.y_px, region.shrink].iter().all(|px| px.is_multiple_of(factor));
        let reduction = REDUCTIONS.into_iter().find(|&(factor, _)| self.jpeg.is_some() && aligned(factor));
        let reduction = reduction.unwrap_or(UNREDUCED);
        let [x, y, width, height, shrink] =
            [region.x_px, region.y_px, region.width_px, region.height_px, region.shrink]
                .map(|px| (px / reduction.0) as i32);
        let crop = self.decoded(reduction)?.roi(Rect::new(x, y, width, height))?;
        let mut shrunk = Mat::default();
        imgproc::resize(&crop, &mut shrunk, Size::new(width / shrink, height / shrink), 0.0, 0.0, imgproc::INTER_AREA)?;
        let mut jpeg = Vector::new();
        let settings = Vector::from_slice(&[imgcodecs::IMWRITE_JPEG_QUALITY, JPEG_QUALITY]);
        imgcodecs::imencode(".jpg", &shrunk, &mut jpeg, &settings)?;
        Ok(Frame { region, jpeg: jpeg.as_slice().into() })
    }

    fn decoded(&mut self, (factor, flags): (u32, i32)) -> Result<&Mat, Problem> {
        match self.pixels.entry(factor) {
            Entry::Occupied(decoded) => Ok(decoded.into_mut()),
            Entry::Vacant(slot) => {
                let jpeg = self.jpeg.as_deref().unwrap_or_default();
                let pixels = imgcodecs::imdecode(&jpeg, flags | imgcodecs::IMREAD_IGNORE_ORIENTATION);
                Ok(slot.insert(pixels.ok().filter(|pixels| !pixels.empty()).ok_or(Problem::Damaged)?))
            }
        }
    }

    fn fitted(&self, region: Region) -> Region {
        let [picture_width, picture_height] = self.size_px;
        let shrink = region.shrink.min(picture_width).min(picture_height).max(1);
        let fit = |start: u32, length: u32, whole: u32| {
            let start = start.min(whole.saturating_sub(shrink));
            (start, (length.min(whole - start) / shrink).max(1) * shrink)
        };
        let (x_px, width_px) = fit(region.x_px, region.width_px, picture_width);
        let (y_px, height_px) = fit(region.y_px, region.height_px, picture_height);
        Region { x_px, y_px, width_px, height_px, shrink }
    }
}
