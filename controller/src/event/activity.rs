//! What the player says that it is doing.

use std::fmt;

use tower::Slot;

#[derive(Clone, Debug, PartialEq)]
pub enum Activity {
    CheckingDevices,
    WaitingForHand,
    GoingHome,
    Parking,
    Surveying,
    LookingFromOneSide,
    CheckingCollapse,
    Counting,
    ReadingBlocks,
    MakingRoom(Slot),
    Probing(Slot),
    JudgingByForce { cause: String },
    FeltNothing(Slot),
    TurningToJaws(Slot),
    Gripping(Slot),
    Pulling(Slot),
    EasingOut(Slot),
    PuttingBack(Slot),
    Leaving(Slot),
    Slipped(Slot),
    Placing(Slot),
    Nudging,
    AwaitingLift(Slot),
    PushingBack { slot: Slot, by_m: f64 },
    InspectingMove,
    TurningTable,
    HavingNoTable,
    WaitingForMove,
    IgnoringCorrection,
    Refereeing(referee::Status),
}

impl fmt::Display for Activity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CheckingDevices => write!(out, "checking the devices, and that no hand is near"),
            Self::WaitingForHand => write!(out, "keeping still while a hand is near"),
            Self::GoingHome => write!(out, "finding a way back to its park pose"),
            Self::Parking => write!(out, "parking"),
            Self::Surveying => write!(out, "looking at the tower from four sides"),
            Self::LookingFromOneSide => write!(out, "looking at the tower"),
            Self::CheckingCollapse => write!(out, "looking again to see whether the tower stands"),
            Self::ReadingBlocks => write!(out, "reading the blocks' colours and marks"),
            Self::Counting => write!(out, "turning the table to count the blocks"),
            Self::MakingRoom(slot) => write!(out, "making room for {slot}"),
            Self::Probing(slot) => write!(out, "probing {slot}"),
            Self::JudgingByForce { cause } => write!(out, "judging by force alone: {cause}"),
            Self::FeltNothing(slot) => write!(out, "felt nothing at {slot}"),
            Self::TurningToJaws(slot) => write!(out, "turning {slot} to the jaws"),
            Self::Gripping(slot) => write!(out, "gripping {slot}"),
            Self::Pulling(slot) => write!(out, "pulling {slot}"),
            Self::EasingOut(slot) => write!(out, "easing {slot} out from under the blocks that it drags"),
            Self::PuttingBack(slot) => write!(out, "putting {slot} back, since it drags the blocks above"),
            Self::Leaving(slot) => write!(out, "leaving {slot}, which could not be taken safely"),
            Self::Slipped(slot) => write!(out, "{slot} slipped from the jaws"),
            Self::Placing(slot) => write!(out, "setting it on {slot}"),
            Self::AwaitingLift(slot) => write!(out, "waiting for a person to lift {slot}"),
            Self::Nudging => write!(out, "nudging it home"),
            Self::PushingBack { slot, by_m } => write!(out, "pushing {slot} back by {:.0} mm", by_m * 1e3),
            Self::InspectingMove => write!(out, "looking the tower over"),
            Self::TurningTable => write!(out, "turning the table"),
            Self::HavingNoTable => write!(out, "there is no turntable in this game"),
            Self::WaitingForMove => write!(out, "waiting for a person's move"),
            Self::IgnoringCorrection => {
                write!(out, "ignoring a correction from before the robot's move. Send it again")
            }
            Self::Refereeing(status) => status.fmt(out),
        }
    }
}
