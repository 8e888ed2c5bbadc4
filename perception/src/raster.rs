//! A colour picture in memory, sampled between its pixels.

use nalgebra::{Point2, Vector4};
use opencv::core::{self, CV_8UC3, Mat, Size};
use opencv::imgproc;
use opencv::prelude::*;

/// Blue, green and red from 0 to 255. The fourth lane is zero, and lets the compiler use vector instructions.
pub(crate) type Colour = Vector4<f32>;

pub(crate) struct Raster {
    width: usize,
    height: usize,
    pixels: Vec<[u8; 4]>,
}

impl Raster {
    /// Copies a continuous 8-bit BGR matrix.
    pub fn from_bgr(bgr: &Mat) -> opencv::Result<Self> {
        if bgr.typ() != CV_8UC3 || bgr.cols() < 2 || bgr.rows() < 2 {
            return Err(opencv::Error::new(core::StsBadArg, "not a colour picture"));
        }
        let pixels = bgr.data_bytes()?.as_chunks().0.iter().map(|&[blue, green, red]| [blue, green, red, 0]).collect();
        Ok(Self { width: bgr.cols() as usize, height: bgr.rows() as usize, pixels })
    }

    pub fn contains(&self, pixel: &Point2<f64>) -> bool {
        (0.0..=(self.width - 1) as f64).contains(&pixel.x) && (0.0..=(self.height - 1) as f64).contains(&pixel.y)
    }

    /// The colour at a place, with the border repeated outward.
    #[inline]
    pub fn sample(&self, x: f32, y: f32) -> Colour {
        let (x, y) = (x.max(0.0), y.max(0.0));
        let (column, row) = ((x as u32 as usize).min(self.width - 2), (y as u32 as usize).min(self.height - 2));
        let (right, down) = ((x - column as f32).min(1.0), (y - row as f32).min(1.0));
        let at = row * self.width + column;
        let between = |at: usize| {
            let [left, next] = [self.pixels[at], self.pixels[at + 1]].map(|pixel| Colour::from(pixel.map(f32::from)));
            left + (next - left) * right
        };
        let (upper, lower) = (between(at), between(at + self.width));
        upper + (lower - upper) * down
    }
}

/// A copy turned clockwise by quarter turns.
pub(crate) fn turned(picture: &Mat, turns: usize) -> opencv::Result<Mat> {
    let way = match turns % 4 {
        0 => return picture.try_clone(),
        1 => core::ROTATE_90_CLOCKWISE,
        2 => core::ROTATE_180,
        _ => core::ROTATE_90_COUNTERCLOCKWISE,
    };
    let mut turned = Mat::default();
    core::rotate(picture, &mut turned, way)?;
    Ok(turned)
}

/// A copy whose sides are `scale` times as long.
pub(crate) fn scaled(picture: &Mat, scale: f64) -> opencv::Result<Mat> {
    let side = |side: i32| ((f64::from(side) * scale).round() as i32).max(2);
    let method = if scale < 1.0 { imgproc::INTER_AREA } else { imgproc::INTER_CUBIC };
    let mut scaled = Mat::default();
    imgproc::resize(picture, &mut scaled, Size::new(side(picture.cols()), side(picture.rows())), 0.0, 0.0, method)?;
    Ok(scaled)
}
