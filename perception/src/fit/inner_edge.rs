//! Straight edges inside the place of a block's end. A real end has only grain there, while a gap shows
//! the edges of its floor and walls, or of the background. This needs no knowledge of where those lie.

use nalgebra::{Point3, Vector3};
use tower::Slot;

use super::profile::{Profile, Strip};
use super::scene::Scene;

/// The part of the end that is searched, as shares of its half width and half thickness.
const SEARCHED: [f64; 2] = [0.72, 0.55];
/// The share of gaps that show no more edge than an end does.
const PLAIN_GAPS: f64 = 0.45;
/// The spread of the logarithm of an end's edge strength, and the width of the range in which a gap's may lie.
const END_SD: f64 = 0.4;
const GAP_RANGE: f64 = 2.5;
/// The share of ends with a crack, a mark or the edge of a shadow on them.
const MARKED_ENDS: f64 = 0.04;

/// The strength of the strongest edge that crosses the whole of the end at `outward`, level or upright.
pub(super) fn strength(scene: &Scene, slot: Slot, outward: f64) -> Option<f32> {
    let half_m = scene.model.size.half_extents_m();
    let pixel = |across: f64, up: f64| {
        let point_m =
            Point3::from(Vector3::new(outward, across * SEARCHED[0], up * SEARCHED[1]).component_mul(&half_m));
        scene.clear_pixel(&scene.block_from_platter(slot).inverse_transform_point(&point_m))
    };
    let [left, right, low, high] = [pixel(-1.0, 0.0)?, pixel(1.0, 0.0)?, pixel(0.0, -1.0)?, pixel(0.0, 1.0)?];
    let (across, up) = ((right - left) / 2.0, (high - low) / 2.0);
    let strongest = [(across, up), (up, across)].map(|(along, sweep)| {
        // Only the two ends of each line are read, so that a knot or a stamp in the middle is no edge.
        let strip = Strip { middle: left + across, half: along, skipped: 0.6, step: sweep.normalize() };
        Profile::along(&scene.shot.raster, &strip, sweep.norm().floor() - 1.0, 0.0).strongest()
    });
    Some(strongest[0].max(strongest[1]))
}

/// The log odds that an edge of this strength is an end's rather than a gap's, given an ordinary end's and the faintest edge that counts.
pub(super) fn evidence(strength: f32, usual: f32, faint: f32) -> f64 {
    let excess = f64::from(strength / usual.max(0.6 * faint).max(1e-4)).max(1.0).ln();
    let end = (-0.5 * (excess / END_SD).powi(2)).exp() / (2.5 * END_SD);
    let edged = (excess / (2.0 * END_SD)).min(1.0) / GAP_RANGE;
    (((1.0 - MARKED_ENDS) * end + MARKED_ENDS * edged) / (PLAIN_GAPS * end + (1.0 - PLAIN_GAPS) * edged)).ln()
}
