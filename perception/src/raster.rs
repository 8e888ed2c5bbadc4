//! A colour picture in memory, sampled between its pixels.

use nalgebra::{Point2, Vector4};
use opencv::core::{CV_8UC3, Mat};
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
            return Err(opencv::Error::new(opencv::core::StsBadArg, "not a colour picture"));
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
