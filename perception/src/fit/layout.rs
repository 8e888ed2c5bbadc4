//! Which slots hold a block: the layout that best joins the pictures' evidence with what towers can be.

use tower::{SLOTS_PER_LAYER, Slot};

use super::likelihoods::{SlotLikelihoods, layers_set};
use super::model::{SlotSet, bit, pattern};

/// The cost of what cannot stand, in log odds.
const IMPOSSIBLE: f64 = 60.0;
/// Of a layer that rests on one side block alone.
const UNBALANCED: f64 = 15.0;
/// Of each gap just under the top layer, which the rules forbid.
const AGAINST_RULES: f64 = 6.0;
/// Of a top layer with both sides and no centre, which is rarer than a full one.
const SPLIT_TOP: f64 = 1.5;
/// Of an unfinished top layer on a tower with no gap that its blocks could have come from.
const UNPLAYED_TOP: f64 = 3.0;
/// Gaps are expected as often as the tower has them, as if this many gaps and blocks had been seen already.
const GAPS_BEFORE: f64 = 1.0;
const BLOCKS_BEFORE: f64 = 3.0;
/// Gaps come in runs, so each is less of a surprise than that would make it.
const GAP_WEIGHT: f64 = 0.75;
const MOST_SWEEPS: usize = 6;
const RUNNERS_UP: usize = 3;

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
    fn cost(&self, filled: SlotSet, in_view: SlotSet) -> f64 {
        let mut cost = 0.0;
        if let Some((expected, per_slot)) = self.layout {
            cost += per_slot * f64::from((filled ^ expected).count_ones());
        }
        if let Some((count, otherwise)) = self.count {
            cost += otherwise * f64::from(filled.count_ones() as usize != count);
        }
        let Some(top) = filled.checked_ilog2().map(|highest| highest as usize / SLOTS_PER_LAYER) else { return cost };
        let bottom = if self.open_below { filled.trailing_zeros() as usize / SLOTS_PER_LAYER } else { 0 };
        let mut gaps = 0;
        for layer in bottom..top {
            let blocks = pattern(filled, layer);
            gaps += 3 - blocks.count_ones();
            cost += match blocks {
                0b000 => IMPOSSIBLE,
                0b001 | 0b100 => UNBALANCED,
                _ if layer + 1 == top => AGAINST_RULES * f64::from(3 - blocks.count_ones()),
                _ => 0.0,
            };
        }
        if self.layout.is_none() {
            cost += SPLIT_TOP * f64::from(pattern(filled, top) == 0b101);
            cost += UNPLAYED_TOP * f64::from(gaps == 0 && pattern(filled, top) != 0b111);
            let slots = f64::from((layers_set(bottom..top) & in_view).count_ones());
            let odds = |gap: f64| ((slots - gap + BLOCKS_BEFORE) / (gap + GAPS_BEFORE)).max(1.0);
            cost += GAP_WEIGHT * (0..gaps).map(|gap| odds(f64::from(gap))).product::<f64>().ln();
        }
        cost
    }
}

pub(crate) struct LayoutSearch<'a> {
    pub likelihoods: &'a SlotLikelihoods,
    pub expectation: Expectation,
}

impl LayoutSearch<'_> {
    fn cost(&self, filled: SlotSet) -> f64 {
        self.expectation.cost(filled, self.likelihoods.facing)
    }

    pub fn score(&self, filled: SlotSet) -> f64 {
        self.likelihoods.score(filled) - self.cost(filled)
    }

    /// Climbs from `filled` to a layout that no change of two neighbouring layers, and no cut, improves.
    pub fn best(&self, mut filled: SlotSet) -> SlotSet {
        // A known count would hold the climb at the first layout that has it.
        let uncounted = self.uncounted();
        let mut unsettled = SlotSet::MAX;
        for _ in 0..MOST_SWEEPS {
            let before = filled;
            for layer in 0..self.likelihoods.layers.saturating_sub(1) {
                if unsettled & layers_set(layer.saturating_sub(2)..self.likelihoods.layers.min(layer + 4)) != 0 {
                    filled = uncounted.best_of_pair(filled, layer);
                }
            }
            filled = uncounted.best_cut(filled);
            unsettled = filled ^ before;
            if unsettled == 0 {
                break;
            }
        }
        self.recounted(filled)
    }

    fn best_of_pair(&self, filled: SlotSet, lower: usize) -> SlotSet {
        let free = layers_set(lower..lower + 2);
        let evidence = self.likelihoods.varying(filled, free);
        let mut best = (filled, evidence(filled) - self.cost(filled));
        let most_cost = self.cost(filled) + IMPOSSIBLE / 2.0;
        let with =
            |patterns: SlotSet, among: SlotSet| filled & !among | (patterns << (lower * SLOTS_PER_LAYER)) & among;
        // Each layer's patterns are ranked with the other layer as it is, and only the best few are tried together.
        let [low, high] = [0, 1].map(|upper| {
            let among = layers_set(lower + upper..lower + upper + 1);
            let changed = (0..8).map(|pattern| with(pattern * 0b001_001, among));
            let mut ranked: Vec<_> = changed.map(|other| (other, evidence(other))).collect();
            for &(other, evidence) in &ranked {
                if evidence - self.cost(other) > best.1 {
                    best = (other, evidence - self.cost(other));
                }
            }
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            ranked.into_iter().take(RUNNERS_UP).map(|(other, _)| other & among).collect::<Vec<_>>()
        });
        for other in low.iter().flat_map(|low| high.iter().map(move |high| filled & !free | low | high)) {
            let cost = self.cost(other);
            let is_tried = [lower, lower + 1].iter().any(|&layer| pattern(other, layer) == pattern(filled, layer));
            if !is_tried && cost < most_cost && evidence(other) - cost > best.1 {
                best = (other, evidence(other) - cost);
            }
        }
        best.0
    }

    fn best_cut(&self, filled: SlotSet) -> SlotSet {
        let layers = self.likelihoods.layers;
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
        let uncounted = self.uncounted();
        let mut changed = filled;
        for _ in 0..surplus.abs() {
            let slots = (0..self.likelihoods.layers * SLOTS_PER_LAYER).map(|index| 1 << index);
            let helpful = slots.filter(|slot| (changed & slot != 0) == (surplus > 0));
            let losses = helpful.map(|slot| (slot, uncounted.loss(changed, slot)));
            changed ^= losses.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |least| least.0);
        }
        if self.score(changed) > self.score(filled) { changed } else { filled }
    }

    /// How much worse the layout is with these slots the other way.
    fn loss(&self, filled: SlotSet, slots: SlotSet) -> f64 {
        let evidence = self.likelihoods.varying(filled, slots);
        let score = |filled| evidence(filled) - self.cost(filled);
        score(filled) - score(filled ^ slots)
    }

    /// For every slot, how much worse the best layout is that has it the other way.
    pub fn margins(&self, filled: SlotSet) -> Vec<f64> {
        let uncounted = self.uncounted();
        let slots = (0..self.likelihoods.layers * SLOTS_PER_LAYER)
            .map(|at| Slot::new(at / SLOTS_PER_LAYER, at % SLOTS_PER_LAYER));
        let alone: Vec<_> = slots.map(|slot| (filled & bit(slot) != 0, uncounted.margin(filled, slot))).collect();
        // The count vouches for a slot only as far as no other slot could make up for it.
        let miscount =
            self.expectation.count.filter(|count| count.0 == filled.count_ones() as usize).map_or(0.0, |count| count.1);
        let cheapest =
            |present: bool| alone.iter().filter(|slot| slot.0 == present).map(|slot| slot.1).fold(miscount, f64::min);
        let made_up = if miscount > 0.0 { [cheapest(true), cheapest(false)] } else { [0.0; 2] };
        alone.iter().map(|&(present, margin)| margin + made_up[usize::from(present)]).collect()
    }

    fn uncounted(&self) -> Self {
        Self { expectation: Expectation { count: None, ..self.expectation }, ..*self }
    }

    /// The same for one slot, changing only its own layer.
    fn margin(&self, filled: SlotSet, slot: Slot) -> f64 {
        let changes = (1..8).map(|change: SlotSet| change << (slot.layer * SLOTS_PER_LAYER));
        changes
            .filter(|change| change & bit(slot) != 0)
            .map(|change| self.loss(filled, change))
            .fold(f64::MAX, f64::min)
    }
}
