//! What the camera tells the referee.

use std::time::Duration;

use tower::{Layout, Slot};

use crate::reading::differences;

/// More looks at a tower that does not change add nothing.
const MOST_LOOKS_WEIGHED: usize = 30;

#[derive(Clone, Debug, PartialEq)]
pub enum Seen {
    Tower(Layout),
    Collapsed,
    Hidden,
}

#[derive(Clone, Debug)]
pub struct Look {
    pub seen: Seen,
    /// Slots that might be either way.
    pub doubtful: Vec<Slot>,
    pub block_on_table: bool,
    pub with_hand: bool,
    /// When the picture of the tower last moved.
    pub stirred_at: Duration,
    /// From four sides, and not from one.
    pub all_round: bool,
}

/// A run of looks that agree.
pub struct Observation {
    pub look: Look,
    pub since: Duration,
    /// How many looks there have been, and each slot once for every look that doubted it.
    looks: usize,
    doubts: Vec<Slot>,
    pub foul_called_at: Option<Duration>,
    /// A person has said to wait.
    pub is_excused: bool,
}

impl Observation {
    pub fn new(look: Look, since: Duration) -> Self {
        Self { doubts: look.doubtful.clone(), look, since, looks: 1, foul_called_at: None, is_excused: false }
    }

    /// Four views outweigh any number of single ones.
    pub fn add(&mut self, look: Look) {
        if look.all_round {
            (self.looks, self.doubts) = (1, look.doubtful.clone());
        } else if !self.look.all_round && self.looks < MOST_LOOKS_WEIGHED {
            self.looks += 1;
            self.doubts.extend(&look.doubtful);
        }
        self.look = Look { all_round: look.all_round || self.look.all_round, ..look };
    }

    pub fn layout(&self) -> Option<&Layout> {
        if let Seen::Tower(layout) = &self.look.seen { Some(layout) } else { None }
    }

    /// The layout from four views, if nothing has stirred since, or if `glimpsed` only misses gaps that are new since `ruled`.
    pub fn outweighing(&self, glimpsed: &Layout, ruled: &Layout, has_stirred: bool) -> Option<&Layout> {
        let is_missed_gap = |slot| glimpsed.has(slot) && ruled.has(slot);
        let outweighs = |seen: &&Layout| !has_stirred || differences(seen, glimpsed).all(is_missed_gap);
        self.layout().filter(|_| self.look.all_round).filter(outweighs)
    }

    pub fn doubted_share(&self, slot: Slot) -> f64 {
        self.doubts.iter().filter(|&&doubted| doubted == slot).count() as f64 / self.looks as f64
    }

    /// Takes a person's word for the tower.
    pub fn overrule(&mut self, layout: &Layout) {
        self.look.seen = Seen::Tower(layout.clone());
    }
}
