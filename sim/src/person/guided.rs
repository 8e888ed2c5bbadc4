//! A real person makes the choices, and the simulated hand carries them out.

use tower::{Pose, Slot};

/// A block is named by its place in [`Offer::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    Tap(usize),
    Take(usize),
    Place(Slot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It is not a person's turn, or the table is not yet still.
    Watching,
    Choosing,
    /// The hand is carrying out a wish.
    Busy,
    /// This block is out, and waits for its place.
    Holding(usize),
}

/// What the last tap felt.
#[derive(Clone, Debug, PartialEq)]
pub struct Felt {
    pub block: usize,
    /// One for each tick.
    pub forces_n: Vec<f64>,
    pub travel_m: f64,
    pub others_moved_m: f64,
    /// Whether it went the whole way lightly and alone. None while the tap lasts.
    pub loose: Option<bool>,
}

/// Poses are in the platter frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub stage: Stage,
    /// Each block's slot, and where it is now.
    pub blocks: Vec<(Slot, Pose)>,
    /// The blocks that may be tapped or taken now.
    pub takes: Vec<usize>,
    /// Where the block in hand may go.
    pub places: Vec<(Slot, Pose)>,
    pub felt: Option<Felt>,
}

#[derive(Default)]
pub(super) struct Guide {
    pub wish: Option<Wish>,
    pub holding: bool,
    pub felt: Option<Felt>,
}

impl Guide {
    pub fn has_wish(&self) -> bool {
        self.wish.is_some()
    }

    pub fn wants_to_take(&self) -> bool {
        matches!(self.wish, Some(Wish::Take(_)))
    }

    pub fn wished_block(&self) -> Option<usize> {
        match self.wish? {
            Wish::Tap(block) | Wish::Take(block) => Some(block),
            Wish::Place(_) => None,
        }
    }

    pub fn wished_slot(&self) -> Option<Slot> {
        match self.wish? {
            Wish::Place(slot) => Some(slot),
            Wish::Tap(_) | Wish::Take(_) => None,
        }
    }

    /// Asked each tick once the block is out: true until its place has been chosen.
    pub fn keeps_holding(&mut self) -> bool {
        self.holding = self.wished_slot().is_none();
        self.holding
    }

    pub fn forget_wish(&mut self) {
        (self.wish, self.holding) = (None, false);
    }
}
