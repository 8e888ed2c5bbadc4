//! A colour picture in memory, sampled between its pixels.

use nalgebra::{Point2, Vector2, Vector4};
use opencv::core::{self, CV_8UC3, Mat, Size};
use opencv::imgproc;
use opencv::prelude::*;

/// Blue, green and red from 0 to 255. The fourth lane is zero, and lets the compiler use vector instructions.
pub type Colour = Vector4<f32>;

/// Three channels lie this many bits apart in one word, so that one multiplication weighs them all.
const LANE_BITS: u32 = 21;
/// Places are rounded to this many binary places of a pixel.
const FRACTION_BITS: u32 = 5;
const ONE: u64 = 1 << FRACTION_BITS;

/// Up to eight samples, summed but not yet unpacked.
#[derive(Clone, Copy, Default)]
pub struct Sum(u64);

impl Sum {
    pub fn mean(self, samples: usize) -> Colour {
        let lane = |lane: u32| (self.0 >> (lane * LANE_BITS) & ((1 << LANE_BITS) - 1)) as i32 as f32;
        Colour::new(lane(0), lane(1), lane(2), 0.0) * (1.0 / (samples as f32 * (ONE * ONE) as f32))
    }
}

pub struct Raster {
    width: usize,
    height: usize,
    pixels: Vec<u64>,
}

impl Raster {
    /// Copies a continuous 8-bit BGR matrix.
    pub fn from_bgr(bgr: &Mat) -> opencv::Result<Self> {
        if bgr.typ() != CV_8UC3 || bgr.cols() < 2 || bgr.rows() < 2 {
            return Err(opencv::Error::new(core::StsBadArg, "not a colour picture"));
        }
        let pack = |&[blue, green, red]: &[u8; 3]| {
            u64::from(blue) | u64::from(green) << LANE_BITS | u64::from(red) << (2 * LANE_BITS)
        };
        let pixels = bgr.data_bytes()?.as_chunks().0.iter().map(pack).collect();
        Ok(Self { width: bgr.cols() as usize, height: bgr.rows() as usize, pixels })
    }

    pub fn contains(&self, pixel: &Point2<f64>) -> bool {
        (0.0..=(self.width - 1) as f64).contains(&pixel.x) && (0.0..=(self.height - 1) as f64).contains(&pixel.y)
    }

    pub fn sample(&self, x: f32, y: f32) -> Colour {
        let mut sum = [Sum::default()];
        self.add_line(Point2::new(x, y).cast(), Vector2::zeros(), &mut sum);
        sum[0].mean(1)
    }

    /// Adds the colours at even steps along a line, with the border repeated outward.
    #[inline]
    pub fn add_line(&self, start: Point2<f64>, step: Vector2<f64>, sums: &mut [Sum]) {
        const STEP_BITS: u32 = 16;
        let fixed = |value: f64| i64::from((value * f64::from(1 << STEP_BITS)) as i32);
        let rounding = 1 << (STEP_BITS - FRACTION_BITS - 1);
        let (mut x, mut y, step_x, step_y) =
            (fixed(start.x) + rounding, fixed(start.y) + rounding, fixed(step.x), fixed(step.y));
        let last = sums.len() as i64 - 1;
        let is_inside = |at: i64, step: i64, side: usize| {
            [at, at + step * last].iter().all(|at| (0..(side as i64 - 1) << STEP_BITS).contains(at))
        };
        let is_inside = is_inside(x, step_x, self.width) && is_inside(y, step_y, self.height);
        let within = |at: i64, side: usize| {
            let at = at >> (STEP_BITS - FRACTION_BITS);
            if is_inside { at as u64 } else { (at.max(0) as u64).min((side as u64 - 1) * ONE - 1) }
        };
        for sum in sums {
            let (column, row) = (within(x, self.width), within(y, self.height));
            let (right, down) = (column % ONE, row % ONE);
            let square = &self.pixels[(row / ONE) as usize * self.width + (column / ONE) as usize..][..self.width + 2];
            let between = |at: usize| square[at] * (ONE - right) + square[at + 1] * right;
            sum.0 += between(0) * (ONE - down) + between(self.width) * down;
            (x, y) = (x + step_x, y + step_y);
        }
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

/// A morphological opening, which leaves straight edges and dark seams where they are.
pub fn without_pale_strokes(bgr: &Mat, stroke_px: f64) -> opencv::Result<Mat> {
    let (side, mut opened) = (2 * (stroke_px / 2.0).clamp(1.0, 15.0) as i32 + 1, Mat::default());
    let square = imgproc::get_structuring_element_def(imgproc::MORPH_RECT, Size::new(side, side))?;
    imgproc::morphology_ex_def(bgr, &mut opened, imgproc::MORPH_OPEN, &square).map(|()| opened)
}
