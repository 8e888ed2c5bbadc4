//! A spot of colour on the tower's side, and the faces that it may show.

use tower::Slot;

use super::model::{SlotSet, bit};
use super::palette::Tone;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Surface {
    Outer,
    /// A wall or ceiling within the tower.
    Recessed,
    /// The top of a block, which the light reaches more easily.
    Level,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Face {
    pub slot: SlotSet,
    pub axis: usize,
    pub surface: Surface,
}

pub(super) struct Spot {
    pub slot: Slot,
    /// The axis of its block to which its face is normal.
    pub axis: usize,
    pub tone: Tone,
    /// Along its line of sight, nearest first.
    pub faces: Vec<Face>,
}

impl Spot {
    pub fn shows(&self, filled: SlotSet) -> Option<Face> {
        self.faces.iter().find(|face| filled & face.slot != 0).copied()
    }

    pub fn shows_own_face(&self, filled: SlotSet) -> bool {
        self.shows(filled).is_some_and(|face| face.slot == bit(self.slot) && face.surface == Surface::Outer)
    }

    /// Which of the two sides of the tower that face the camera it lies on.
    pub fn side(&self) -> usize {
        (self.axis + self.slot.layer) % 2
    }
}

/// Spots come in columns of two.
pub(super) fn neighbours(spots: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..spots).step_by(2).map(|spot| [spot, spot + 1]).chain((2..spots).map(|spot| [spot - 2, spot]))
}

pub(super) fn difference(spots: &[Spot], [one, other]: [usize; 2]) -> f32 {
    (spots[one].tone - spots[other].tone).component_mul(&Tone::new(1.0, 2.5, 2.5)).norm()
}
