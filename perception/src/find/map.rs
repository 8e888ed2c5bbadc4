//! What the network says of each small square of a picture: where its ray meets the outside of a tower whose layers are full.

use std::f64::consts::TAU;

use nalgebra::{Point2, Vector2, Vector3};
use opencv::core::{self, Mat, Rect, Size};
use opencv::imgproc;
use opencv::prelude::*;

use super::network::{self, CELL_PX, STRIDE_PX};

/// What the network's logarithms are measured from.
const USUAL_LENGTH_PX: f64 = 64.0;
const USUAL_THICKNESS: f64 = 0.2;
const OUTPUTS: usize = 13;
/// The outputs whose sign a mirror changes.
const SIDEWAYS: [usize; 3] = [4, 10, 12];

/// Each layer shows its blocks' ends on two faces, and a block's side on the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Face {
    Ends,
    Side,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    /// In the picture.
    pub pixel: Point2<f64>,
    /// That it lies on each kind of [`Face`].
    pub chances: [f64; 2],
    /// From -1 at the face's left to 1 at its right.
    pub across: f64,
    /// The cosine and sine of how far up its layer it is, as a turn. Shorter where the network is less sure.
    pub phase: Vector2<f64>,
    /// The log odds that the slot behind it holds a block.
    pub filled: f64,
    /// How long a block would be here, in the picture's pixels, and how thick as a share of that.
    pub length_px: f64,
    pub thickness: f64,
    /// The way to the camera: out of the face, right and up.
    pub sight: Vector3<f64>,
    /// Which way the tower rises in the picture.
    pub up: Vector2<f64>,
}

pub(super) struct FaceMap {
    pub cells: Vec<Cell>,
    pub width: usize,
    /// A cell's sides in the picture.
    pub cell_px: Vector2<f64>,
}

impl Cell {
    fn new(pixel: Point2<f64>, px_per_px: f64, outputs: [f64; OUTPUTS]) -> Self {
        let [none, ends, side, top, across, cos, sin, filled, length, thickness, right, rise, lean] = outputs;
        let odds = [ends, side, none, top].map(|logit| (logit - none.max(ends).max(side).max(top)).exp());
        let rest = |squares: f64| (1.0 - squares).max(0.01).sqrt();
        Self {
            pixel,
            chances: [odds[0], odds[1]].map(|one| one / odds.iter().sum::<f64>()),
            across,
            phase: Vector2::new(cos, sin).cap_magnitude(1.0),
            filled,
            length_px: USUAL_LENGTH_PX * length.exp() * px_per_px,
            thickness: USUAL_THICKNESS * thickness.exp(),
            sight: Vector3::new(rest(right * right + rise * rise), right, rise).normalize(),
            up: Vector2::new(lean, -rest(lean * lean)).normalize(),
        }
    }

    pub fn face(&self) -> Face {
        if self.chances[0] > self.chances[1] { Face::Ends } else { Face::Side }
    }

    /// From 0 at the bottom of its layer to 1 at the top.
    pub fn rise(&self) -> f64 {
        (self.phase.y.atan2(self.phase.x) / TAU).rem_euclid(1.0)
    }

    /// From 0 to 1.
    pub fn confidence(&self) -> f64 {
        (self.chances[0] - self.chances[1]).abs() * self.phase.norm()
    }

    /// From -1 to 1: how well it bears out being at this height of such a face.
    pub fn agreement(&self, face: Face, rise: f64) -> f64 {
        let (sin, cos) = (TAU * rise).sin_cos();
        self.chances[face as usize] * self.phase.dot(&Vector2::new(cos, sin))
    }
}

impl FaceMap {
    /// Of a part of the picture at about this scale. `is_mirrored` has the network look at its mirror image.
    pub fn of(bgr: &Mat, part: Rect, scale: f64, is_mirrored: bool) -> opencv::Result<Self> {
        let side = |side: i32| ((f64::from(side) * scale / STRIDE_PX as f64).round() as usize).max(2) * STRIDE_PX;
        let (width_px, height_px, mut small) = (side(part.width), side(part.height), Mat::default());
        let method = if scale < 1.0 { imgproc::INTER_AREA } else { imgproc::INTER_CUBIC };
        imgproc::resize(&bgr.roi(part)?, &mut small, Size::new(width_px as i32, height_px as i32), 0.0, 0.0, method)?;
        if is_mirrored {
            core::flip(&small.try_clone()?, &mut small, 1)?;
        }
        let answers = network::run(small.data_bytes()?.as_chunks().0, width_px);
        let px_per_px =
            Vector2::new(f64::from(part.width) / width_px as f64, f64::from(part.height) / height_px as f64);
        let (width, cell_px) = (answers.width, px_per_px * CELL_PX as f64);
        let cell = |at: usize| {
            let (column, row) = (at % width, at / width);
            let from = if is_mirrored { row * width + width - 1 - column } else { at };
            let sign = |output| if is_mirrored && SIDEWAYS.contains(&output) { -1.0 } else { 1.0 };
            let within_px = Vector2::new(column, row).map(|at| at as f64 + 0.5).component_mul(&cell_px);
            let pixel = Point2::new(part.x, part.y).map(|at| f64::from(at) - 0.5) + within_px;
            Cell::new(
                pixel,
                px_per_px.mean(),
                std::array::from_fn(|output| sign(output) * f64::from(answers.values[(output, from)])),
            )
        };
        Ok(Self { cells: (0..answers.values.ncols()).map(cell).collect(), width, cell_px })
    }

    /// The four cells around a pixel, each with its share. None where it lies outside the map.
    pub fn around(&self, pixel: &Point2<f64>) -> Option<[(&Cell, f64); 4]> {
        let (place, last) = (
            (pixel - self.cells[0].pixel).component_div(&self.cell_px),
            [self.width, self.cells.len() / self.width].map(|cells| cells as f64 - 1.0),
        );
        let [x, y] = [0, 1].map(|axis| place[axis].clamp(0.0, last[axis] - 1e-6));
        ((place - Vector2::new(x, y)).amax() < 0.6).then(|| {
            [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, down]| {
                let share = (1.0 - (x.fract() - right as f64).abs()) * (1.0 - (y.fract() - down as f64).abs());
                (&self.cells[(y as usize + down) * self.width + x as usize + right], share)
            })
        })
    }
}
