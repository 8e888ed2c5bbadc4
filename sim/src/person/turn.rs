//! How far a person has got with a turn.

use physics::End;
use tower::{Pose, Slot};

use super::body::Reach;
use super::sight::View;
use crate::plant::Hand;

pub(super) struct Turn {
    pub view: View,
    pub doing: Doing,
    /// Where they mean to put the block, unless a guide says otherwise.
    pub place: Option<Slot>,
    pub tapped: Vec<usize>,
    pub taps: u32,
    pub tries: u32,
    /// A block in the robot's jaws, which they are to take instead of choosing one.
    pub offered: Option<usize>,
    /// The same, for a block that the robot has pushed out.
    pub to_lift: Option<usize>,
}

pub(super) enum Doing {
    /// Out of sight at first, later with the hand in the air.
    Thinking {
        seconds: f64,
    },
    Reaching {
        reach: Reach,
        then: Option<Errand>,
    },
    Touching {
        hand: Box<Hand>,
        end: End,
        touch: Touch,
    },
    Leaving {
        reach: Reach,
    },
}

/// What a hand is on its way to do.
pub(super) struct Errand {
    pub block: usize,
    pub end: End,
    /// Where to shift a top block that is in the way. Otherwise the block is to be tapped.
    pub shift_to: Option<Pose>,
    /// An expert knows what they mean to do with it.
    pub intent: Option<super::expert::Intent>,
}

pub(super) enum Touch {
    MakingRoom,
    /// They stop at this force, or when they see other blocks move this far from where they were.
    Tapping {
        limit_n: f64,
        tolerance_m: f64,
        before: Vec<Pose>,
    },
    /// An expert's tap, with the most force that it has taken. The block is then pushed back.
    Gauging {
        before: Vec<Pose>,
        peak_n: f64,
    },
    /// A guide's tap, which only measures.
    Feeling {
        before: Vec<Pose>,
    },
    /// They push the block back if they see another one come with it.
    Easing {
        before: Vec<Pose>,
    },
    PushingBack,
    Pulling,
    CarryingAway,
    Placing {
        pose: Pose,
    },
}
