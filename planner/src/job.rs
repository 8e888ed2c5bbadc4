//! What the player tells and asks the planner, and what it is told.

use serde::{Deserialize, Serialize};
use tower::{Colour, Identities, Move, Slot, Tower, TurnOrder};

/// Everything learned since the last question, and the question: what next?
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Oldest first.
    pub news: Vec<News>,
    /// The tower as last seen.
    pub tower: Tower,
    /// Blocks that the arm cannot work on now.
    pub out_of_reach: Vec<Slot>,
    /// In a game that says which blocks may be taken.
    pub matching: Option<Matching>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matching {
    pub order: TurnOrder,
    pub blocks: Identities,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum News {
    Probed(Probed),
    /// By any player.
    Moved(Move),
    /// Any player took this block and did not put it back.
    LaidAside(Slot),
    /// A person has put the tower right, or it was found changed. The job's tower is then taken as it is,
    /// with no moves inferred. What is known of the blocks that are still in their slots is kept.
    Corrected,
}

/// What one push showed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probed {
    pub slot: Slot,
    pub verdict: Verdict,
    /// The sliding force of a block that moved; otherwise the most that it withstood.
    pub force_n: f64,
    pub layers_above_moved_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It slid within the attempt's limits.
    Loose,
    Stuck,
}

/// One moment of a push.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PushSample {
    /// Game time. Early logs have none.
    pub time_s: Option<f64>,
    /// How far the spring's base has advanced, from any start before contact. It moves in steps of up to 0.6 mm.
    pub advance_m: f64,
    pub force_n: f64,
    /// The latest that the camera said.
    pub layers_above_moved_m: f64,
}

/// A block to push, and to take if it proves loose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub take: Slot,
    /// The same as `take` if the rules have the block laid aside: see [`Self::destination`].
    pub place: Slot,
    /// The force at which this block should slide.
    pub expected_force_n: f64,
    /// The force at which to give up.
    pub force_limit_n: f64,
    /// How far the layers above may move before giving up.
    pub shift_limit_m: f64,
}

impl Attempt {
    /// Whether the block is to come out whatever else moves, since the other choice is to lose.
    pub fn is_forced(&self, size: tower::BlockSize) -> bool {
        self.shift_limit_m >= size.length_m
    }

    /// Where the block goes on top, or none if it is laid aside.
    pub fn destination(&self) -> Option<Slot> {
        (self.place != self.take).then_some(self.place)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub slot: Slot,
    /// The chance that it bears no load to speak of.
    pub p_loose: f64,
    /// The chance that the tower falls if it is taken now, loose or not.
    pub p_collapse: f64,
}

impl Candidate {
    /// Whether it would be bold to take it.
    pub fn seems_stuck(&self) -> bool {
        self.p_loose < crate::experience::BOLD_BELOW_P_LOOSE
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// None when no move is safe.
    pub attempt: Option<Attempt>,
    /// Best first.
    pub candidates: Vec<Candidate>,
    /// One line for people.
    pub reason: String,
    /// The colour to name, if the attempt's block is a Wild.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names: Option<Colour>,
}
