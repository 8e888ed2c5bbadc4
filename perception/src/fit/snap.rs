//! Tries each slot's block a few millimetres every way, so that a crooked block is not taken for a gap.

use nalgebra::{Vector2, Vector3};
use tower::SLOTS_PER_LAYER;

use super::model::{Block, Model, SlotSet, ordinal};
use super::scene::Scene;
use super::shot::{Shot, tolerance_px};

const STEP_M: f64 = 0.001;
/// Steps to either side, along the block and across it.
const REACH: [i32; 2] = [9, 4];
const PLACES: usize = ((2 * REACH[0] + 1) * (2 * REACH[1] + 1)) as usize;
const TOLERANCE_M: f64 = 0.0007;
/// The worth of an upright piece that lies on an edge, and of a level one, which mostly lies on a seam wherever it is.
const UPRIGHT: f64 = 2.5;
const LEVEL: f64 = 1.0;
/// How far blocks usually lie out of place, along and across.
const USUAL_M: [f64; 2] = [0.0015, 0.0009];

/// Blocks are probed along their length, so large shifts that way are commoner.
const ALONG_TAIL: f64 = 0.7;

/// The log odds against a block lying as far out of place as this one.
pub(super) fn crookedness(block: &Block) -> f64 {
    (block.along_m / USUAL_M[0]).powi(2).ln_1p() * ALONG_TAIL + (block.across_m / USUAL_M[1]).powi(2).ln_1p()
}

/// Moves the blocks of `slots`, present or not, to where those of their edges fit best that no block in `solid` hides.
pub(crate) fn snap(model: &mut Model, shots: &[Shot], slots: SlotSet, solid: SlotSet) {
    let along = -REACH[0]..=REACH[0];
    let places = along.flat_map(|along| (-REACH[1]..=REACH[1]).map(move |across| Vector2::new(along, across)));
    let places: Vec<_> = places.map(|steps| steps.cast::<f64>() * STEP_M).collect();
    let mut worths = vec![None; model.layers.len() * SLOTS_PER_LAYER];
    for picture in 0..shots.len() {
        let scene = Scene::new(model, shots, picture);
        for piece in scene.pieces(slots, solid, 0) {
            let moved_px = |axis: usize| {
                let point_m = piece.point_m(model) + Vector3::ith(axis, STEP_M);
                let pixel = scene.project(&scene.block_from_platter(piece.slot).inverse_transform_point(&point_m));
                pixel.map_or(0.0, |pixel| (pixel - piece.pixel).dot(&piece.normal()) / STEP_M)
            };
            let px_per_m = Vector2::new(moved_px(0), moved_px(1));
            let width_px = 2.0 * tolerance_px(TOLERANCE_M, &piece);
            let profile = scene.shot.profile(&piece, px_per_m.abs().dot(&places[PLACES - 1]) + width_px);
            let weight = if piece.axis == 2 { UPRIGHT } else { LEVEL };
            let worths = worths[ordinal(piece.slot)].get_or_insert([0.0; PLACES]);
            for (worth, place) in worths.iter_mut().zip(&places) {
                let offset_px = px_per_m.dot(place);
                let fits = profile
                    .peaks
                    .iter()
                    .map(|peak| peak.belief * (1.0 - ((peak.offset_px - offset_px) / width_px).powi(2)));
                *worth += weight * fits.fold(0.0, f64::max);
            }
        }
    }
    for slot in model.slots() {
        let Some(worths) = &worths[ordinal(slot)] else { continue };
        let block = model.block_mut(slot);
        let moved = |place: &Vector2<f64>| Block {
            along_m: block.along_m + place.x,
            across_m: block.across_m + place.y,
            ..*block
        };
        let scored = places.iter().zip(worths).map(|(place, worth)| (worth - crookedness(&moved(place)), moved(place)));
        *block = scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(*block, |best| best.1);
    }
}
