//! Tells a reaching arm by its shape. People stand upright and their arms hang, so what is long, lies nearer level
//! than upright, and ends at the tower is reaching for it, however thin it looks from far behind.

use nalgebra::{Matrix2, Vector2};

use super::mask::Mask;
use super::zones::Zones;

// Sizes are as they would be at the tower's distance.
const THINNEST_M: f64 = 0.01;
const SHORTEST_M: f64 = 0.05;
/// Changes that run farther than this straight down the picture belong to a body.
const TALLEST_M: f64 = 0.085;
/// Of its length to its thickness.
const LEAST_SLENDERNESS: f64 = 1.7;
const STEEPEST_RAD: f64 = 0.85;
/// It is at least this share of all that changed above the desk in its columns, or else a strip of something taller.
const LEAST_SHARE: f64 = 0.5;

/// The pieces of `changes` that have the shape of a reaching arm. `upright` holds all changes above the desk.
pub fn reaches(zones: &Zones, changes: &Mask, upright: &Mask) -> Vec<Vec<usize>> {
    let radius = zones.px(THINNEST_M / 2.0);
    let slim = changes
        .clone()
        .with(&zones.ground, |changed, ground| changed & !ground)
        .dilate(1)
        .erode(1 + radius)
        .dilate(radius);
    let mut pieces = level_pieces(zones, slim);
    pieces.retain(|piece| is_level_rod(zones, piece) && is_free_standing(piece, upright));
    pieces
}

/// The pieces beside the tower that are left of some changes without what belongs to a body.
pub fn level_pieces(zones: &Zones, changes: Mask) -> Vec<Vec<usize>> {
    let mut pieces = changes.without_runs_down(zones.px(TALLEST_M)).pieces();
    pieces.retain(|piece| zones.beside.count_in(piece) > 0);
    pieces
}

fn is_level_rod(zones: &Zones, piece: &[usize]) -> bool {
    let width = zones.tower.width;
    let places = || piece.iter().map(|pixel| Vector2::new(pixel % width, pixel / width).cast::<f64>());
    let middle = places().sum::<Vector2<f64>>() / piece.len() as f64;
    let spread =
        places().map(|at| (at - middle) * (at - middle).transpose()).sum::<Matrix2<f64>>() / piece.len() as f64;
    let (stretch, skew) = (spread.m11 - spread.m22, 2.0 * spread.m12);
    // A bar's variance is a twelfth of its side's square.
    let [length_px, thickness_px] =
        [1.0, -1.0].map(|sign| (6.0 * (spread.trace() + sign * stretch.hypot(skew))).sqrt());
    length_px > (SHORTEST_M * zones.px_per_m).max(LEAST_SLENDERNESS * thickness_px)
        && skew.atan2(stretch).abs() / 2.0 < STEEPEST_RAD
}

pub fn is_free_standing(piece: &[usize], upright: &Mask) -> bool {
    let columns = piece.iter().map(|pixel| pixel % upright.width);
    let columns = columns.clone().min().unwrap_or(0)..=columns.max().unwrap_or(0);
    let changed = upright.bits.chunks_exact(upright.width).flat_map(|row| &row[columns.clone()]).filter(|&&bit| bit);
    piece.len() as f64 > LEAST_SHARE * changed.count() as f64
}
