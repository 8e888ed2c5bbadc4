//! Finds a block that lies far along its slot, where small steps from the expected place would never reach it.

use tower::{SLOTS_PER_LAYER, Slot};

use super::layout::Expectation;
use super::likelihoods::{Support, layers_set};
use super::model::{Model, SlotSet, bit, ordinal};
use super::piece::{Piece, twins};
use super::refill::{ROUGH_TOLERANCE_M, refill};
use super::scene::Scene;
use super::shot::Shot;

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
const COST_PER_M: f64 = 80.0;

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
    let around = around(model, slot);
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

fn around(model: &Model, slot: Slot) -> SlotSet {
    layers_set(slot.layer.saturating_sub(NEIGHBOURS)..model.layers.len().min(slot.layer + NEIGHBOURS + 1))
}

/// Slides those of `slots` whose ends are not where the model has them, and returns those that moved.
pub(crate) fn slide_strays(model: &mut Model, shots: &[Shot], slots: SlotSet) -> Vec<Slot> {
    let filled = model.filled();
    let mut ends = vec![0.0; model.layers.len() * SLOTS_PER_LAYER];
    for picture in 0..shots.len() {
        let scene = Scene::new(model, shots, picture);
        for piece in scene.pieces(filled & slots, filled, 0).iter().filter(|piece| piece.axis != 0) {
            ends[ordinal(piece.slot)] += scene.shot.evidence(piece, TOLERANCE_M)[0];
        }
    }
    let mut strays: Vec<_> = model.filled_slots().filter(|&slot| ends[ordinal(slot)] < 0.0).collect();
    strays.sort_by(|&a, &b| ends[ordinal(a)].total_cmp(&ends[ordinal(b)]));
    strays.truncate(MOST_STRAYS);
    strays.retain(|&slot| {
        // A block pushed far in looks much like a gap, and gaps are far commoner.
        let around = around(model, slot);
        let with = evidence(model, shots, around, |_| true);
        model.block_mut(slot).present = false;
        let without = evidence(model, shots, around, |_| true);
        model.block_mut(slot).present = true;
        let before = model.clone();
        if !slide(model, shots, slot, REACH_M, STRAY_COST + (without - with).max(0.0)) {
            return false;
        }
        // Edges alone are too easily matched somewhere, so the colours and the rest of the layer must agree.
        let best = |model: &Model| refill(&mut model.clone(), shots, Expectation::default(), 0, ROUGH_TOLERANCE_M);
        let is_better = best(model) > best(&before);
        if !is_better {
            *model = before;
        }
        is_better
    });
    strays
}

/// The evidence for the chosen edges of the blocks among `slots`.
pub(crate) fn evidence(model: &Model, shots: &[Shot], slots: SlotSet, chosen: impl Fn(&Piece) -> bool) -> f64 {
    support_of(model, shots, slots, chosen).evidence
}

/// How well the pictures bear out all of a model's edges.
pub(crate) fn support(model: &Model, shots: &[Shot]) -> Support {
    support_of(model, shots, SlotSet::MAX, |_| true)
}

fn support_of(model: &Model, shots: &[Shot], slots: SlotSet, chosen: impl Fn(&Piece) -> bool) -> Support {
    let filled = model.filled();
    let mut support = Support::default();
    for picture in 0..shots.len() {
        let scene = Scene::new(model, shots, picture);
        let mut pieces = scene.pieces(filled & slots, filled, 0);
        pieces.retain(&chosen);
        for (piece, twins) in pieces.iter().zip(twins(&pieces)) {
            let share = 1.0 / (1.0 + twins.iter().map(|twin| twin.overlap).sum::<f64>());
            support.pieces += share;
            support.evidence += share * scene.shot.evidence(piece, TOLERANCE_M)[usize::from(twins.is_empty())];
        }
    }
    support
}
