//! Finds a block that lies far along its slot, where small steps from the expected place would never reach it.

use tower::{SLOTS_PER_LAYER, Slot};

use super::ledger::layers_set;
use super::model::{Model, SlotSet, bit};
use super::outline::{Piece, Scene, twins};
use super::{EVIDENCE_REACH_M, Shot, tolerance_px};

/// How far along its slot a block is sought.
pub(crate) const REACH_M: f64 = 0.036;
/// The evidence needed to move a block that nobody is known to have touched.
const STRAY_COST: f64 = 5.0;
/// Towers have few blocks sticking out, and each search takes milliseconds.
const MOST_STRAYS: usize = 4;
const STEP_M: f64 = 0.0015;
const TOLERANCE_M: f64 = 0.0008;
/// Places that look best by the block's own edges, and are then judged with all that they hide and bare.
const SHORTLIST: usize = 4;
/// A block hides parts of layers up to this many above and below it.
const NEIGHBOURS: usize = 2;
/// The cost of each metre moved, so that of places that look alike the nearest wins.
const COST_PER_M: f64 = 40.0;

/// Moves a block up to `reach_m` along its length if that gains more than `cost`, and says whether it did.
pub(crate) fn slide(model: &mut Model, shots: &[Shot], slot: Slot, reach_m: f64, cost: f64) -> bool {
    let start_m = model.block(slot).along_m;
    let steps = (reach_m / STEP_M).round() as i32;
    let mut own = Vec::new();
    let mut alone = model.neighbourhood(slot.layer, NEIGHBOURS);
    let local = Slot::new(slot.layer - alone.1, slot.index);
    for step in -steps..=steps {
        let shift_m = f64::from(step) * STEP_M;
        alone.0.block_mut(local).along_m = start_m + shift_m;
        own.push((shift_m, evidence(&alone.0, shots, bit(local), |piece| piece.axis != 0)));
    }
    let mut summits: Vec<_> =
        own.windows(3).filter(|run| run[1].1 > run[0].1 && run[1].1 >= run[2].1).map(|run| run[1]).collect();
    summits.sort_by(|a, b| b.1.total_cmp(&a.1));
    let around = layers_set(slot.layer.saturating_sub(NEIGHBOURS)..model.layers.len().min(slot.layer + NEIGHBOURS + 1));
    let mut best = (0.0, evidence(model, shots, around, |_| true) + cost);
    for &(shift_m, _) in summits.iter().take(SHORTLIST).filter(|summit| summit.0 != 0.0) {
        model.block_mut(slot).along_m = start_m + shift_m;
        let score = evidence(model, shots, around, |_| true) - COST_PER_M * shift_m.abs();
        if score > best.1 {
            best = (shift_m, score);
        }
    }
    model.block_mut(slot).along_m = start_m + best.0;
    best.0 != 0.0
}

/// Slides those of `slots` whose ends are not where the model has them, and returns those that moved.
pub(crate) fn slide_strays(model: &mut Model, shots: &[Shot], slots: SlotSet) -> Vec<Slot> {
    let filled = model.filled();
    let mut ends = vec![0.0; model.layers.len() * SLOTS_PER_LAYER];
    let at = |slot: Slot| slot.layer * SLOTS_PER_LAYER + slot.index;
    for picture in 0..shots.len() {
        let scene = Scene::new(model, shots, picture);
        for piece in scene.pieces(filled & slots, filled, 0).iter().filter(|piece| piece.axis != 0) {
            let profile = scene.shot.profile(piece, EVIDENCE_REACH_M * piece.px_per_m);
            ends[at(piece.slot)] += profile.evidence(0.0, tolerance_px(TOLERANCE_M, piece));
        }
    }
    let mut strays: Vec<_> = model.filled_slots().filter(|&slot| ends[at(slot)] < 0.0).collect();
    strays.sort_by(|&a, &b| ends[at(a)].total_cmp(&ends[at(b)]));
    strays.truncate(MOST_STRAYS);
    strays.retain(|&slot| slide(model, shots, slot, REACH_M, STRAY_COST));
    strays
}

/// The evidence for the chosen edges of the blocks among `slots`.
pub(crate) fn evidence(model: &Model, shots: &[Shot], slots: SlotSet, chosen: impl Fn(&Piece) -> bool) -> f64 {
    let filled = model.filled();
    let mut total = 0.0;
    for picture in 0..shots.len() {
        let scene = Scene::new(model, shots, picture);
        let mut pieces = scene.pieces(filled & slots, filled, 0);
        pieces.retain(&chosen);
        for (piece, twins) in pieces.iter().zip(twins(&pieces)) {
            let profile = scene.shot.profile(piece, EVIDENCE_REACH_M * piece.px_per_m);
            let sharers = 1.0 + twins.iter().map(|twin| twin.overlap).sum::<f64>();
            total += profile.evidence(0.0, tolerance_px(TOLERANCE_M, piece)) / sharers;
        }
    }
    total
}
