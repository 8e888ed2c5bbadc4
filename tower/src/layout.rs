//! Which slots hold a block.

use std::fmt;

use serde::{Deserialize, Serialize};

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

    /// The same place, as it is numbered from the tower's other side.
    pub fn half_turned(self) -> Self {
        Self { index: (SLOTS_PER_LAYER - 1).saturating_sub(self.index), ..self }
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

/// A block that has only slid into the next slot of its layer has neither emptied a slot nor filled one.
pub struct Changes {
    pub emptied: Vec<Slot>,
    pub filled: Vec<Slot>,
    pub slid: Vec<Move>,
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

    /// Whether the layer still has its centre or both its sides once this block is gone.
    pub fn stands_without(&self, slot: Slot) -> bool {
        let stays = |index| index != slot.index && self.has(Slot::new(slot.layer, index));
        stays(1) || (stays(0) && stays(2))
    }

    /// How another layout differs from this one.
    pub fn changes_to(&self, after: &Self) -> Changes {
        let mut filled: Vec<_> = after.slots().filter(|&slot| !self.has(slot)).collect();
        let (mut emptied, mut slid) = (Vec::new(), Vec::new());
        for from in self.slots().filter(|&slot| !after.has(slot)) {
            match filled.iter().position(|to| to.layer == from.layer && to.index.abs_diff(from.index) == 1) {
                Some(beside) => slid.push(Move { from, to: filled.remove(beside) }),
                None => emptied.push(from),
            }
        }
        Changes { emptied, filled, slid }
    }

    /// Each layer as `#.#`, bottom first.
    pub fn rows(&self) -> Vec<String> {
        let draw =
            |layer: &[bool; SLOTS_PER_LAYER]| layer.iter().map(|&filled| if filled { '#' } else { '.' }).collect();
        self.layers.iter().map(draw).collect()
    }
}

pub(crate) fn slots_of(layer: usize) -> impl Iterator<Item = Slot> {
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
