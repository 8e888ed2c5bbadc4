//! Which slots hold a block, and the moves that the printed rules allow.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Rules;

pub const SLOTS_PER_LAYER: usize = 3;

/// A place in the tower. Both numbers count from 0; `index` grows along the y axis of the layer's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub layer: usize,
    #[serde(rename = "slot")]
    pub index: usize,
}

impl Slot {
    pub const fn new(layer: usize, index: usize) -> Self {
        Self { layer, index }
    }

    pub fn is_centre(&self) -> bool {
        self.index == 1
    }

    /// -1, 0 or 1: how many slots it lies from the centre of its layer.
    pub fn side(&self) -> f64 {
        self.index as f64 - 1.0
    }
}

impl fmt::Display for Slot {
    /// Names the slot as [`Layout`] draws it, with layers counted from 1.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = ["left", "centre", "right"].get(self.index).unwrap_or(&"outside");
        write!(out, "layer {} {side}", self.layer + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    pub from: Slot,
    pub to: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IllegalMove {
    #[error("there is no block at {0}")]
    NoBlock(Slot),
    #[error("{0} is in a protected layer at the top of the tower")]
    Protected(Slot),
    #[error("{0} is not a free slot of the layer being built")]
    NotOnTop(Slot),
    #[error("{0} begins a new layer before the one below it is complete")]
    LayerBegunEarly(Slot),
    #[error("a block was put at {0}, but in this game taken blocks are laid aside")]
    PutBack(Slot),
    #[error("the block from {0} was not put on top")]
    NotPutBack(Slot),
}

/// The filled slots of every layer, bottom first. The top layer is never empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    layers: Vec<[bool; SLOTS_PER_LAYER]>,
}

impl Layout {
    /// A newly built tower.
    pub fn full(layers: usize) -> Self {
        Self { layers: vec![[true; SLOTS_PER_LAYER]; layers] }
    }

    pub fn layers(&self) -> &[[bool; SLOTS_PER_LAYER]] {
        &self.layers
    }

    pub fn height(&self) -> usize {
        self.layers.len()
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.layers.get(slot.layer).and_then(|layer| layer.get(slot.index)) == Some(&true)
    }

    /// The filled slots, bottom first.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + '_ {
        (0..self.height()).flat_map(slots_of).filter(|&slot| self.has(slot))
    }

    /// Fills or empties a slot, whatever the rules say.
    pub fn set(&mut self, slot: Slot, filled: bool) {
        if slot.layer >= self.height() {
            self.layers.resize(slot.layer + 1, [false; SLOTS_PER_LAYER]);
        }
        if let Some(place) = self.layers[slot.layer].get_mut(slot.index) {
            *place = filled;
        }
        while self.layers.pop_if(|top| !top.contains(&true)).is_some() {}
    }

    /// The lowest layer from which nothing may be taken: the highest complete one.
    pub fn first_protected_layer(&self) -> usize {
        let top_is_complete = self.layers.last().is_some_and(|top| !top.contains(&false));
        self.height().saturating_sub(if top_is_complete { 1 } else { 2 })
    }

    /// Blocks that the rules let a player take, wise or not.
    pub fn legal_takes(&self) -> impl Iterator<Item = Slot> + '_ {
        let protected = self.first_protected_layer();
        self.slots().take_while(move |slot| slot.layer < protected)
    }

    /// Whether the layer still has its centre or both its sides once this block is gone.
    pub fn stands_without(&self, slot: Slot) -> bool {
        let stays = |index| index != slot.index && self.has(Slot::new(slot.layer, index));
        stays(1) || (stays(0) && stays(2))
    }

    /// Where a taken block may go: the top layer is finished before the next is begun.
    pub fn legal_places(&self) -> Vec<Slot> {
        let layer = if self.layers.is_empty() { 0 } else { self.first_protected_layer() + 1 };
        slots_of(layer).filter(|&slot| !self.has(slot)).collect()
    }

    /// Makes a move if the printed rules allow it.
    pub fn play(&mut self, made: Move) -> Result<(), IllegalMove> {
        Rules::default().play(self, made)
    }

    /// Each layer as `#.#`, bottom first.
    pub fn rows(&self) -> Vec<String> {
        let draw =
            |layer: &[bool; SLOTS_PER_LAYER]| layer.iter().map(|&filled| if filled { '#' } else { '.' }).collect();
        self.layers.iter().map(draw).collect()
    }
}

fn slots_of(layer: usize) -> impl Iterator<Item = Slot> {
    (0..SLOTS_PER_LAYER).map(move |index| Slot::new(layer, index))
}

impl FromIterator<Slot> for Layout {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        let mut layout = Self::default();
        for slot in slots {
            layout.set(slot, true);
        }
        layout
    }
}

impl fmt::Display for Layout {
    /// One layer a line, top first.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows().iter().rev().try_for_each(|row| writeln!(out, "{row}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_highest_complete_layer_is_protected_until_the_next_is_complete() {
        let mut layout = Layout::full(18);
        assert_eq!(layout.legal_takes().count(), 51);
        let guarded = Slot::new(17, 1);
        for index in 0..3 {
            let to = Slot::new(18, index);
            assert_eq!(layout.play(Move { from: guarded, to }), Err(IllegalMove::Protected(guarded)));
            layout.play(Move { from: Slot::new(index, 1), to }).unwrap();
        }
        assert_eq!(layout.play(Move { from: guarded, to: Slot::new(19, 0) }), Ok(()));
    }

    #[test]
    fn a_layer_is_finished_before_the_next_is_begun() {
        let mut layout = Layout::full(3);
        layout.play(Move { from: Slot::new(0, 0), to: Slot::new(3, 1) }).unwrap();
        let to = Slot::new(4, 1);
        assert_eq!(layout.play(Move { from: Slot::new(1, 0), to }), Err(IllegalMove::LayerBegunEarly(to)));
        assert_eq!(layout.to_string(), ".#.\n###\n###\n.##\n");
        assert!(layout.stands_without(Slot::new(0, 2)));
        assert!(!layout.stands_without(Slot::new(0, 1)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn legal_play_keeps_every_block_and_a_complete_layer(picks in prop::collection::vec(0..1000_usize, 0..60)) {
            let mut layout = Layout::full(18);
            for pick in picks {
                let takes: Vec<_> = layout.legal_takes().filter(|&slot| layout.stands_without(slot)).collect();
                let places = layout.legal_places();
                prop_assume!(!takes.is_empty());
                layout.play(Move { from: takes[pick % takes.len()], to: places[pick % places.len()] }).unwrap();
                prop_assert_eq!(layout.slots().count(), 54);
                prop_assert_eq!(layout.layers()[layout.first_protected_layer()], [true; 3]);
            }
        }
    }
}
