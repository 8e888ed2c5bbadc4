//! Where on top to put a block.

use physics::statics::Stack;
use tower::{Layout, Move, Slot, Tower};

use crate::belief::{Belief, after};
use crate::prediction::Prediction;
use crate::{Level, Settings, Skill, risk};

/// Loose blocks are thin ones: this is the thickness, in standard deviations, of a typical block to come.
const USUAL_THICKNESS_SCORE: f64 = -0.5;
/// A layer whose centre is its thickest block yields both its sides: moves gained for each standard deviation.
const MOVES_PER_THICKNESS_SCORE: f64 = 0.3;
/// What a fall costs, in moves.
const FALL_MOVES: f64 = 50.0;
/// For each block that a place frees, and each width of a block by which it widens the narrowest margin.
const FREEING_MOVES: f64 = 0.5;
const STEADYING_MOVES: f64 = 3.0;
/// A loaded side block next to a centre block comes out if it bears less than about this share.
const FREED_SHARE: [f64; 2] = [0.42, 0.05];
/// The share of last side blocks that are loaded, when nothing else is known of them.
const USUALLY_LOADED: f64 = 0.7;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub slot: Slot,
    /// The chance that the tower cannot stand once the move is made.
    pub p_topple: f64,
    worth: f64,
}

/// The best place for a block, by balance, by the layer that it will make, and by the load that it shifts.
pub(crate) fn best(belief: &Belief, from: Slot, predictions: &[Prediction], settings: &Settings) -> Option<Place> {
    let tower = belief.tower();
    if !settings.rules.restack {
        return Some(aside(tower, from));
    }
    let open = open_slots(&tower.layout(), settings);
    let thickness_moves = MOVES_PER_THICKNESS_SCORE * (belief.thickness_score(from) - USUAL_THICKNESS_SCORE);
    // In company, a freed block is the next player's to enjoy.
    let (freeing, steadying) = match (settings.players > 1, settings.level) {
        (false, _) if settings.skill == Skill::Pressing => (FREEING_MOVES, 0.0),
        _ if !settings.is_precise() => (0.0, STEADYING_MOVES),
        (false, _) | (true, Level::Easy) => (FREEING_MOVES, 0.0),
        (true, _) => (0.0, STEADYING_MOVES),
    };
    let place = |&to: &Slot| {
        let moved = after(tower, Move { from, to });
        let stack = Stack::new(&moved);
        // The new block alone on top is as safe as the hand makes it.
        let margin_widths = stack.margins_m().take(to.layer).fold(tower.size.length_m, f64::min) / tower.size.width_m;
        let p_topple = risk::p_topple(margin_widths);
        let freed = freed(&moved.layout(), &stack, from, predictions, tower.size.width_m);
        let thickness = if to.is_centre() && open.len() > 1 { thickness_moves } else { 0.0 };
        Place {
            slot: to,
            p_topple,
            worth: thickness + freeing * freed + steadying * margin_widths - FALL_MOVES * p_topple,
        }
    };
    open.iter().map(place).max_by(|a, b| a.worth.total_cmp(&b.worth))
}

/// A block that is laid aside has its own slot for a place.
fn aside(tower: &Tower, from: Slot) -> Place {
    let mut left = tower.clone();
    left.take(from);
    let margin_m = Stack::new(&left).margins_m().fold(tower.size.length_m, f64::min);
    Place { slot: from, p_topple: risk::p_topple(margin_m / tower.size.width_m), worth: 0.0 }
}

/// The free slots that this hand can fill.
pub(crate) fn open_slots(layout: &Layout, settings: &Settings) -> Vec<Slot> {
    let mut slots = layout.legal_places();
    let centre_is_due = settings.centre_first || (!settings.is_precise() && slots.len() == 2);
    if centre_is_due && slots.iter().any(Slot::is_centre) {
        slots.retain(Slot::is_centre);
    }
    slots
}

/// How many last side blocks of their layers are expected to bear little enough to come out.
fn freed(layout: &Layout, stack: &Stack, taken: Slot, predictions: &[Prediction], width_m: f64) -> f64 {
    let freed = |prediction: &Prediction| {
        let Slot { layer, index } = prediction.slot;
        let is_last_side = index != 1 && layout.has(prediction.slot) && !layout.has(Slot::new(layer, 2 - index));
        let section = stack.section(layer).filter(|_| is_last_side && layout.stands_without(prediction.slot))?;
        // The load rests on this block's inner edge and on the centre block's far one.
        let share = 1.5 - section.offsets_m[index].abs() / width_m;
        let loaded = if layer == taken.layer { USUALLY_LOADED } else { 1.0 - prediction.p_loose() };
        Some(loaded * (1.0 - risk::step(share, FREED_SHARE[0], FREED_SHARE[1])))
    };
    predictions.iter().filter_map(freed).sum()
}
