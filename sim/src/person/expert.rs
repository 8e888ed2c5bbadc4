//! A good player, who taps every block, remembers how each felt, and counts the moves that are left.
//!
//! They know nothing of the robot's planner, and no more of the tower than their finger has told them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tower::{Layout, Rules, SLOTS_PER_LAYER, Slot};

use super::sight::View;

/// While a loose block is known. Every block has then been tapped long before the end.
const TAPS_A_TURN: u32 = 10;
/// In its own weights, a block is loose below the first of these forces, and is pushed no harder than the second.
const LOOSE_WEIGHTS: f64 = 0.8;
pub(super) const HARDEST_WEIGHTS: f64 = 5.0;
/// With more moves left than this, they take the easiest.
const COUNTED_MOVES: usize = 8;
/// With fewer blocks above it, a loaded block drags them off.
const LEAST_ABOVE: usize = 5;

/// How well the simulated people play.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opponent {
    #[default]
    Ordinary,
    Expert,
}

impl FromStr for Opponent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_named = |opponent: &Self| opponent.to_string().eq_ignore_ascii_case(text.trim());
        [Self::Ordinary, Self::Expert].into_iter().find(is_named).ok_or("choose ordinary or expert")
    }
}

impl fmt::Display for Opponent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Self::Expert { "expert" } else { "ordinary" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Intent {
    Tap,
    /// They push it back if others come with it.
    Ease,
    Force,
}

/// How a block felt, with its layer as it was then.
#[derive(Clone, Copy)]
struct Memory {
    /// Infinite if it did not slide.
    weights: f64,
    layer: [bool; SLOTS_PER_LAYER],
    /// Counted in their own turns.
    turn: u32,
}

pub(super) struct Expert {
    players: usize,
    felt: BTreeMap<Slot, Memory>,
    turn: u32,
}

impl Expert {
    pub fn new(players: usize) -> Self {
        Self { players, felt: BTreeMap::new(), turn: 0 }
    }

    pub fn begin_turn(&mut self) {
        self.turn += 1;
    }

    pub fn note(&mut self, view: &View, block: usize, weights: f64) {
        if let Some(&(_, slot)) = view.slots.iter().find(|&&(other, _)| other == block) {
            self.felt.insert(slot, Memory { weights, layer: view.layout.layers()[slot.layer], turn: self.turn });
        }
    }

    /// The block to touch next, unless the rules allow none.
    pub fn choose(&self, view: &View, rules: Rules, wrong: &[usize], taps: u32) -> Option<(usize, Intent)> {
        let layout = &view.layout;
        let is_allowed = |slot: &Slot| view.block_in(*slot).is_some_and(|block| !wrong.contains(&block));
        let takes: Vec<_> = rules.viable_takes(layout).filter(is_allowed).collect();
        let memory = |slot: Slot| self.felt.get(&slot).filter(|old| old.layer == layout.layers()[slot.layer]);
        let weights = |slot: Slot| memory(slot).map_or(f64::INFINITY, |old| old.weights);
        let above = |slot: Slot| layout.slots().filter(|other| other.layer > slot.layer).count();
        let is_safe =
            |slot: Slot| weights(slot) < if above(slot) < LEAST_ABOVE { LOOSE_WEIGHTS } else { HARDEST_WEIGHTS };
        let safe: Vec<_> = takes.iter().copied().filter(|&slot| is_safe(slot)).collect();

        let may_tap = taps < TAPS_A_TURN || safe.iter().all(|&slot| weights(slot) > LOOSE_WEIGHTS);
        let unknown = takes.iter().rev().find(|&&slot| memory(slot).is_none()).filter(|_| may_tap);
        // The load has moved since they were tapped.
        let is_stale = |slot: &&Slot| memory(**slot).is_some_and(|old| old.turn < self.turn);
        let stale = takes.iter().rev().find(is_stale).filter(|_| safe.is_empty());
        let counted = |slot: Slot| !self.leaves_others_last(layout, rules, &safe, slot);
        let best = safe.iter().min_by(|&&a, &&b| counted(a).cmp(&counted(b)).then(weights(a).total_cmp(&weights(b))));
        let gamble = || {
            let appeal = |slot: &&Slot| {
                (weights(**slot).is_finite(), !slot.is_centre(), above(**slot) >= LEAST_ABOVE, slot.layer)
            };
            takes.iter().max_by_key(appeal).copied().or_else(|| rules.legal_takes(layout).find(is_allowed))
        };
        let (slot, intent) = match (unknown.or(stale), best) {
            (Some(&slot), _) => (slot, Intent::Tap),
            (None, Some(&slot)) => (slot, Intent::Ease),
            (None, None) => (gamble()?, Intent::Force),
        };
        Some((view.block_in(slot)?, intent))
    }

    /// Whether, once this block is taken, the safe moves would run out on someone else's turn.
    fn leaves_others_last(&self, layout: &Layout, rules: Rules, safe: &[Slot], taken: Slot) -> bool {
        let has = |layer, index| safe.contains(&Slot::new(layer, index));
        let in_layer = |layer: usize| match (layer == taken.layer, has(layer, 1)) {
            (true, centre_is_safe) => usize::from(!taken.is_centre() && !centre_is_safe && has(layer, 2 - taken.index)),
            (false, true) => 1,
            (false, false) => usize::from(has(layer, 0)) + usize::from(has(layer, 2)),
        };
        let mut left: usize = (0..layout.height()).map(in_layer).sum();
        if left > COUNTED_MOVES {
            return true;
        }
        // Each layer that is finished uncovers another, with about one move in it.
        let (mut placed, mut moves) = (SLOTS_PER_LAYER - layout.legal_places().len(), 0);
        loop {
            placed += 1;
            left += usize::from(rules.restack && placed.is_multiple_of(SLOTS_PER_LAYER));
            let Some(fewer) = left.checked_sub(1) else { return !(moves + 1_usize).is_multiple_of(self.players) };
            (left, moves) = (fewer, moves + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_tap_everything_and_then_take_the_block_that_leaves_the_other_player_without_one() {
        let layout: Layout = Layout::full(4).slots().collect();
        let view = View { slots: layout.slots().enumerate().collect(), layout, first_poses: vec![] };
        let take = |loose: &[usize]| {
            let (mut expert, mut taps) = (Expert::new(2), 0);
            loop {
                match expert.choose(&view, Rules::PRINTED, &[], taps).unwrap() {
                    (block, Intent::Tap) => {
                        expert.note(&view, block, if loose.contains(&block) { 0.3 } else { f64::INFINITY })
                    }
                    chosen => return (taps, chosen),
                }
                taps += 1;
            }
        };
        assert_eq!(take(&[4]), (9, (4, Intent::Ease)));
        assert_eq!(take(&[]).1.1, Intent::Force);
        let expert = Expert::new(2);
        let wins = |safe: &[Slot]| expert.leaves_others_last(&view.layout, Rules::PRINTED, safe, safe[0]);
        assert!(wins(&[Slot::new(1, 1)]) && !wins(&[Slot::new(1, 1), Slot::new(0, 1)]));
    }
}
