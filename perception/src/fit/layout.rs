//! Which slots hold a block: the layout that best joins the ledger's evidence with what towers can be.

use tower::{SLOTS_PER_LAYER, Slot};

use super::ledger::{Ledger, layers_set};
use super::model::{SlotSet, bit, pattern};

/// The cost of what cannot stand, in the ledger's log odds.
const IMPOSSIBLE: f64 = 60.0;
/// Of a layer that rests on one side block alone.
const UNBALANCED: f64 = 15.0;
/// Of each gap under the top layer, since most slots are filled.
const GAP: f64 = 1.0;
/// Of a gap just under the top layer, which the rules forbid.
const AGAINST_RULES: f64 = 2.0;
const MOST_SWEEPS: usize = 6;

/// What is believed about the layout before looking.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Expectation {
    /// Whether the model's lowest layers may lie under the table.
    pub open_below: bool,
    /// A layout, and the cost of each slot that differs from it.
    pub layout: Option<(SlotSet, f64)>,
    /// A number of blocks, and the cost of having any other.
    pub count: Option<(usize, f64)>,
}

impl Expectation {
    fn cost(&self, filled: SlotSet) -> f64 {
        let mut cost = 0.0;
        if let Some((expected, per_slot)) = self.layout {
            cost += per_slot * f64::from((filled ^ expected).count_ones());
        }
        if let Some((count, otherwise)) = self.count {
            cost += otherwise * f64::from(filled.count_ones() as usize != count);
        }
        let Some(top) = filled.checked_ilog2().map(|highest| highest as usize / SLOTS_PER_LAYER) else { return cost };
        let bottom = if self.open_below { filled.trailing_zeros() as usize / SLOTS_PER_LAYER } else { 0 };
        for layer in bottom..top {
            let blocks = pattern(filled, layer);
            let per_gap = if layer + 1 == top { AGAINST_RULES } else { GAP };
            cost += match blocks {
                0b000 => IMPOSSIBLE,
                0b001 | 0b100 => UNBALANCED,
                _ if self.layout.is_some() => 0.0,
                _ => per_gap * f64::from(3 - blocks.count_ones()),
            };
        }
        cost
    }
}

pub(crate) struct Judge<'a> {
    pub ledger: &'a Ledger,
    pub expectation: Expectation,
}

impl Judge<'_> {
    pub fn score(&self, filled: SlotSet) -> f64 {
        self.ledger.score(filled) - self.expectation.cost(filled)
    }

    /// Climbs from `filled` to a layout that no change of two neighbouring layers, and no cut, improves.
    pub fn best(&self, mut filled: SlotSet) -> SlotSet {
        // A known count would hold the climb at the first layout that has it.
        let uncounted = Judge { expectation: Expectation { count: None, ..self.expectation }, ..*self };
        for _ in 0..MOST_SWEEPS {
            let before = filled;
            for layer in 0..self.ledger.layers.saturating_sub(1) {
                filled = uncounted.best_of_pair(filled, layer);
            }
            filled = uncounted.best_cut(filled);
            if filled == before {
                break;
            }
        }
        self.recounted(filled)
    }

    fn best_of_pair(&self, filled: SlotSet, lower: usize) -> SlotSet {
        let free = layers_set(lower..lower + 2);
        let evidence = self.ledger.varying(filled, free);
        let mut best = (filled, evidence(filled) - self.expectation.cost(filled));
        let most_cost = self.expectation.cost(filled) + IMPOSSIBLE / 2.0;
        for patterns in 0..64 {
            let other = filled & !free | patterns << (lower * SLOTS_PER_LAYER);
            let cost = self.expectation.cost(other);
            if cost < most_cost {
                let score = evidence(other) - cost;
                if score > best.1 {
                    best = (other, score);
                }
            }
        }
        best.0
    }

    fn best_cut(&self, filled: SlotSet) -> SlotSet {
        let layers = self.ledger.layers;
        let lowered = (1..layers).map(|top| filled & layers_set(0..top));
        let raised = (1..layers).filter(|_| self.expectation.open_below).map(|foot| filled & layers_set(foot..layers));
        let scored = lowered
            .chain(raised)
            .filter(|&other| other != filled)
            .chain([filled])
            .map(|other| (other, self.score(other)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(filled, |best| best.0)
    }

    /// Changes the least certain slots where that gives the expected count and is worth it.
    fn recounted(&self, filled: SlotSet) -> SlotSet {
        let Some((count, _)) = self.expectation.count else { return filled };
        let surplus = filled.count_ones() as isize - count as isize;
        if surplus.abs() > 3 {
            return filled;
        }
        let uncounted = Judge { expectation: Expectation { count: None, ..self.expectation }, ..*self };
        let mut changed = filled;
        for _ in 0..surplus.abs() {
            let slots = (0..self.ledger.layers * SLOTS_PER_LAYER).map(|index| 1 << index);
            let helpful = slots.filter(|slot| (changed & slot != 0) == (surplus > 0));
            let losses = helpful.map(|slot| (slot, uncounted.loss(changed, slot)));
            changed ^= losses.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |least| least.0);
        }
        if self.score(changed) > self.score(filled) { changed } else { filled }
    }

    /// How much worse the layout is with these slots the other way.
    fn loss(&self, filled: SlotSet, slots: SlotSet) -> f64 {
        let evidence = self.ledger.varying(filled, slots);
        let score = |filled| evidence(filled) - self.expectation.cost(filled);
        score(filled) - score(filled ^ slots)
    }

    /// How much worse the best layout of its layer is that has this slot the other way.
    pub fn margin(&self, filled: SlotSet, slot: Slot) -> f64 {
        let changes = (1..8).map(|change: SlotSet| change << (slot.layer * SLOTS_PER_LAYER));
        changes
            .filter(|change| change & bit(slot) != 0)
            .map(|change| self.loss(filled, change))
            .fold(f64::MAX, f64::min)
    }
}
