//! Lays the tower's two near faces flat, layer by layer, so that each slot is always in the same place.
//!
//! Each face is mirrored as needed to have the corner nearest the camera on its right.

use nalgebra::{Point2, Point3, Vector2, Vector3};
use tower::{BlockSize, Pose, SLOTS_PER_LAYER};

use crate::Camera;
use crate::raster::{Colour, Raster};

/// The cells of one layer on one face, which are about 1.9 mm square.
pub const ROWS: usize = 8;
pub const COLUMNS: usize = 56;
/// A face's reach to the left and right, in half lengths. Blocks that stick out appear farther left.
const SPAN: [f64; 2] = [-1.5, 1.28];
/// The columns that lie on the tower, whose mean colour all others are measured against.
const ON_TOWER: std::ops::Range<usize> = 12..49;
/// That mean is taken over this many layers above and below.
const MEAN_LAYERS: usize = 3;
/// Added to every colour as a share of the mean, and in grey levels, so that noise in the dark stays small.
const BLACK_SHARE: f32 = 0.2;
const BLACK_LEVEL: f32 = 4.0;
/// These bring the spread of brightness and of hue to about 1.
const BRIGHTNESS_GAIN: f32 = 3.5;
const HUE_GAIN: f32 = 5.0;
/// A face seen at a smaller sine than this is left blank.
const GLANCING: f64 = 0.08;
/// Cells are taken as hidden or clear in squares of this side.
const TILE: usize = 4;
/// Samples in a cell lie at most about this far apart, and are at most this many to a side.
const SAMPLE_PX: f64 = 2.0;
const MOST_SAMPLES: f64 = 4.0;

/// Brightness, two coordinates of hue, and 1. All are 0 where the cell is hidden.
pub type Cell = [f32; 4];

/// One layer on one face.
#[derive(Clone)]
pub struct Band {
    /// Bottom row first.
    pub cells: [[Cell; COLUMNS]; ROWS],
    /// 1 for the face of the blocks' ends and -1 for that of a side; then the way to the camera: right, out and up.
    pub view: [f32; 4],
}

pub struct Unfolded {
    /// For each layer, the face of its ends and the face of its side.
    pub layers: Vec<[Band; 2]>,
    /// For each layer, the signs of its x and y axes toward the near corner.
    pub nearward: Vec<Vector2<f64>>,
}

impl Unfolded {
    /// Each layer's pose has x along its blocks. `is_clear` says whether nothing else hides a point.
    pub fn new(
        raster: &Raster,
        camera: &Camera,
        size: &BlockSize,
        poses: &[Pose],
        is_clear: impl Fn(&Point3<f64>) -> bool,
    ) -> Self {
        let eye_m = Point3::from(camera.table_from_camera.translation.vector);
        let signs = |way: Vector3<f64>| way.xy().map(f64::signum);
        // One corner serves all layers, or a tower seen face-on would be mirrored in some and not in others.
        let corner = poses
            .get(poses.len() / 2)
            .map_or_else(Vector3::x, |pose| pose * signs(pose.inverse_transform_point(&eye_m).coords).push(0.0));
        let nearward: Vec<_> = poses.iter().map(|pose| signs(pose.inverse_transform_vector(&corner))).collect();
        let bands = |(pose, nearward): (&Pose, &Vector2<f64>)| {
            let ways = [0, 1].map(|axis| pose * Vector3::ith(axis, nearward[axis]));
            [0, 1].map(|axis| {
                let (out, right, up) = (ways[axis], ways[1 - axis], pose * Vector3::z());
                let middle_m = Point3::from(pose.translation.vector) + out * size.length_m / 2.0;
                let sight = (eye_m - middle_m).normalize();
                let view = [1.0 - 2.0 * axis as f64, sight.dot(&right), sight.dot(&out), sight.dot(&up)];
                let mut band = Band { cells: [[[0.0; 4]; COLUMNS]; ROWS], view: view.map(|part| part as f32) };
                let point_m = |column: usize, row: usize| {
                    let across = SPAN[0] + (SPAN[1] - SPAN[0]) * column as f64 / COLUMNS as f64;
                    let rise = row as f64 / ROWS as f64 - 0.5;
                    middle_m + right * across * size.length_m / 2.0 + up * rise * size.thickness_m
                };
                if sight.dot(&out) > GLANCING {
                    band.sample(raster, camera, point_m, &is_clear);
                }
                band
            })
        };
        let mut layers: Vec<_> = poses.iter().zip(&nearward).map(bands).collect();
        level(&mut layers);
        Self { layers, nearward }
    }

    /// A slot's place in its layer, counted toward the camera. The same count turns it back.
    pub fn rank(&self, layer: usize, index: usize) -> usize {
        if self.nearward[layer].y > 0.0 { index } else { SLOTS_PER_LAYER - 1 - index }
    }
}

impl Band {
    /// The share of the tower's width that is not hidden.
    pub fn clear_share(&self) -> f32 {
        self.total()[3] / (ROWS * ON_TOWER.len()) as f32
    }

    fn total(&self) -> Colour {
        self.cells.iter().flat_map(|row| &row[ON_TOWER]).map(|&cell| Colour::from(cell)).sum()
    }

    /// Fills the cells with the picture's blue, green and red. `point_m` gives each one's lower left corner.
    fn sample(
        &mut self,
        raster: &Raster,
        camera: &Camera,
        point_m: impl Fn(usize, usize) -> Point3<f64>,
        is_clear: impl Fn(&Point3<f64>) -> bool,
    ) {
        let tiles = (0..ROWS).step_by(TILE).flat_map(|row| (0..COLUMNS).step_by(TILE).map(move |column| (column, row)));
        for (left, low) in tiles {
            let pixel = |right: usize, up: usize| camera.project(&point_m(left + right, low + up));
            let half = TILE / 2;
            let [Some(middle), Some(right), Some(up)] = [pixel(half, half), pixel(TILE, half), pixel(half, TILE)]
            else {
                continue;
            };
            if !raster.contains(&middle) || !is_clear(&point_m(left + half, low + half)) {
                continue;
            }
            let steps = [right, up].map(|to| (to - middle) / half as f64);
            for (column, row) in (0..TILE * TILE).map(|at| (at % TILE, at / TILE)) {
                let corner = middle + steps[0] * (column as f64 - half as f64) + steps[1] * (row as f64 - half as f64);
                self.cells[low + row][left + column] = mean_colour(raster, corner, steps).xyz().push(1.0).into();
            }
        }
    }
}

fn mean_colour(raster: &Raster, corner: Point2<f64>, sides: [Vector2<f64>; 2]) -> Colour {
    let counts = sides.map(|side| ((side.norm() / SAMPLE_PX).ceil().min(MOST_SAMPLES) as usize).max(1));
    let mut total = Colour::zeros();
    for at in 0..counts[0] * counts[1] {
        let [right, up] = [(at % counts[0], 0), (at / counts[0], 1)]
            .map(|(step, axis)| sides[axis] * ((step as f64 + 0.5) / counts[axis] as f64));
        let pixel = corner + right + up;
        total += raster.sample(pixel.x as f32, pixel.y as f32);
    }
    total / (counts[0] * counts[1]) as f32
}

/// Turns colours into logarithms against the tower's own, so that neither the wood nor the exposure matters.
fn level(layers: &mut [[Band; 2]]) {
    let totals: Vec<Colour> = layers.iter().map(|bands| bands.iter().map(Band::total).sum()).collect();
    for (layer, bands) in layers.iter_mut().enumerate() {
        let total: Colour = totals.iter().take(layer + MEAN_LAYERS + 1).skip(layer.saturating_sub(MEAN_LAYERS)).sum();
        let mean = total.xyz() / total.w.max(1.0);
        let black = BLACK_SHARE * mean.mean() + BLACK_LEVEL;
        for cell in bands.iter_mut().flat_map(|band| band.cells.as_flattened_mut()).filter(|cell| cell[3] > 0.0) {
            let [blue, green, red] = [0, 1, 2].map(|channel| ((cell[channel] + black) / (mean[channel] + black)).ln());
            let hue = [red - blue, green - (red + blue) / 2.0].map(|hue| HUE_GAIN * hue);
            *cell = [BRIGHTNESS_GAIN * (blue + 2.0 * green + red) / 4.0, hue[0], hue[1], 1.0];
        }
    }
}
