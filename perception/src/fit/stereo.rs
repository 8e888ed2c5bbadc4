//! How deep a block's end lies, from its grain seen from two sides.
//!
//! An outline lies inside a block's corners by however much they are rounded, which is not known. The grain lies
//! on the very face, so opposite ends give the block's length, and with it the camera's distance, free of that.

use nalgebra::{Point2, Point3, Vector2, Vector3};
use tower::Slot;

use super::model::Model;
use super::prior::Prior;
use super::shot::Shot;
use super::skyline::Normal;
use super::slopes::{Frames, rigid_slopes};
use super::templates::{end_views, scenes};
use super::unknowns::Unknowns;

/// Blocks differ in length, and their ends are not sawn quite square.
const END_SD_M: f64 = 0.00015;
/// Rings repeat, so a match this many standard deviations off may be the wrong ring.
const MISMATCH_SD: f64 = 2.5;
const FEWEST_PAIRS: usize = 10;

/// One spot of grain in two pictures.
pub(super) struct Pair {
    slot: Slot,
    /// The middle of the end, in the block's frame.
    end_m: Point3<f64>,
    pictures: [usize; 2],
    /// Where the spot is in each.
    pixels: [Point2<f64>; 2],
    sd_m: f64,
}

/// Whether the pictures show enough ends from two sides to tell the blocks' length without their outlines.
pub(crate) fn gives_scale(model: &Model, shots: &[Shot]) -> bool {
    measure(model, shots).len() >= FEWEST_PAIRS
}

pub(super) fn measure(model: &Model, shots: &[Shot]) -> Vec<Pair> {
    let (scenes, half_m, mut pairs) = (scenes(model, shots), model.size.half_extents_m(), Vec::new());
    for slot in model.filled_slots() {
        let end_views = end_views(&scenes, slot);
        for (index, one) in end_views.iter().enumerate().filter(|(_, one)| one.grain.is_whole()) {
            let others = end_views[index + 1..].iter().filter(|other| other.complements(one));
            pairs.extend(others.filter_map(|other| {
                let (disparity, sd) = one.grain.disparity(&other.grain)?;
                let end_m = Point3::new(if one.end == 0 { -half_m.x } else { half_m.x }, 0.0, 0.0);
                let pixel = |picture: usize, share: f64| {
                    let aside_m = Vector3::y() * share * disparity * half_m.y * end_m.x.signum();
                    scenes[picture].project(&(model.block_pose(slot) * (end_m + aside_m)))
                };
                let pixels = [pixel(one.picture, -0.5)?, pixel(other.picture, 0.5)?];
                let sd_m = (sd * half_m.y).hypot(END_SD_M);
                Some(Pair { slot, end_m, pictures: [one.picture, other.picture], pixels, sd_m })
            }));
        }
    }
    pairs
}

impl Pair {
    /// Asks that both pictures put the spot equally far across the end.
    pub fn add_to(&self, normal: &mut Normal, unknowns: &Unknowns, model: &Model, prior: &Prior) -> Option<()> {
        let (mut row, mut error_m) = (Vec::new(), 0.0);
        for ((picture, pixel), sign) in self.pictures.into_iter().zip(self.pixels).zip([-1.0, 1.0]) {
            let frames = Frames::of(model, picture, self.slot);
            let camera_from_block = frames.camera_from_platter * frames.platter_from_block;
            let project =
                |up_m: f64| model.camera.intrinsics.project(&(camera_from_block * (self.end_m + Vector3::z() * up_m)));
            let (middle, first) = (project(0.0)?, row.len());
            let up = (project(0.001)? - middle).normalize();
            let across = Vector2::new(-up.y, up.x);
            let m_per_px = sign / rigid_slopes(&mut row, unknowns, model, prior, &frames, &self.end_m, across).y;
            row[first..].iter_mut().for_each(|(_, slope)| *slope *= m_per_px);
            error_m += (pixel - middle).dot(&across) * m_per_px;
        }
        normal.add(&row, error_m, 1.0 / (self.sd_m.powi(2) + (error_m / MISMATCH_SD).powi(2)));
        Some(())
    }
}
