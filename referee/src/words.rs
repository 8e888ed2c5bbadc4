//! Every sentence that the referee says.

use std::fmt::{Display, Formatter, Result};

use tower::{IllegalMove, Slot};

use crate::question::{Choice, Listed, Question};
use crate::ruling::{Call, Loss, Status};

impl Display for Question {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::HasItFallen => write!(out, "The camera cannot make out the tower. Has it fallen?"),
            Self::IsThatABlock => write!(out, "Something lies beside the tower. Is it a fallen block?"),
            Self::HadTheyTouched { name } => write!(out, "The tower fell soon after a move. Had {name} touched it?"),
            Self::WhichBlock { name } => {
                write!(out, "Which block did {name} take? If it is not here, correct the tower.")
            }
            Self::WhatWasRolled { name } => {
                write!(out, "Roll the die for {name}, until it shows one of these. Which is it?")
            }
            Self::WhichColour { name } => write!(out, "Which colour does {name} name?"),
            Self::WhereIs(from) => write!(out, "Where is the block from {from}?"),
            Self::WhatHappened { gone, new } => {
                write!(out, "This is not one move. Gone: {gone}. New: {new}. What happened?")
            }
        }
    }
}

impl Display for Listed {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Slots(slots) if slots.is_empty() => write!(out, "nothing"),
            Self::Slots(slots) => write!(out, "{}", slots.iter().map(Slot::to_string).collect::<Vec<_>>().join(", ")),
            Self::Count(count) => write!(out, "{count} blocks"),
        }
    }
}

impl Display for Choice {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Fell => write!(out, "It fell"),
            Self::BlocksFell => write!(out, "Blocks fell"),
            Self::Stands => write!(out, "It stands"),
            Self::StandsWhole => write!(out, "No: the tower stands whole"),
            Self::Loses { name, had_touched: true, .. } => write!(out, "Yes: {name} loses"),
            Self::Loses { name, .. } => write!(out, "No: {name} loses"),
            Self::Took(from) => write!(out, "{from}"),
            Self::NoneYet => write!(out, "None yet"),
            Self::OnTop(to) => write!(out, "On top, at {to}"),
            Self::PlayWithout => write!(out, "Play on without it"),
            Self::NeverTaken => write!(out, "It was never taken"),
            Self::StillInHand => write!(out, "Still in hand"),
            Self::HasMoved { name } => write!(out, "{name} has moved"),
            Self::BothHaveMoved { names: [name, next] } => write!(out, "{name} and {next} have both moved"),
            Self::HasYetToMove { name } => write!(out, "{name} has yet to move"),
            Self::Colour(colour) => write!(out, "{colour}"),
            Self::CameraIsWrong => write!(out, "The camera is wrong"),
        }
    }
}

impl Display for Call {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match *self {
            Self::Foul(foul) => write!(out, "{foul}. Put it right, or it stands"),
            Self::LateFoul(foul) => write!(out, "{foul}. Play has gone on, so it stands"),
            Self::LiftBlock { from, restack: true } => write!(out, "please lift {from}, which sticks out, to the top"),
            Self::LiftBlock { from, .. } => write!(out, "please take {from}, which sticks out, and lay it aside"),
            Self::NotPutBack(from) => write!(out, "{}", IllegalMove::NotPutBack(from)),
            Self::Forgiven { blocks, in_all, allowed } => {
                write!(out, "{}, which makes {in_all} of {allowed} allowed. Clear the table", Loss::BlocksFell(blocks))
            }
            Self::TimeLeft { seconds } => write!(out, "{seconds:.0} seconds are left"),
            Self::Names(colour) => write!(out, "the colour is {colour}"),
            Self::Task { ref text, answer: None } => write!(out, "{text}"),
            Self::Task { ref text, answer: Some(ref answer) } => write!(out, "{text} “{answer}”"),
            Self::BadStake(why) => write!(out, "{why}"),
            Self::Lost(why) => write!(out, "{why}, and the game is lost"),
        }
    }
}

impl Display for Loss {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::TowerFell => write!(out, "the tower fell"),
            Self::BlocksFell(..=1) => write!(out, "a block fell"),
            Self::BlocksFell(blocks) => write!(out, "{blocks} blocks fell"),
            Self::NoSafeMove => write!(out, "found no safe move"),
            Self::GaveUp => write!(out, "gave up"),
            Self::OutOfTime => write!(out, "ran out of time"),
            Self::ClockRang => write!(out, "the clock rang"),
        }
    }
}

impl Display for Status {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::AwaitingPlayer { name } => write!(out, "waiting for {name} to begin"),
            Self::Begun { name } => write!(out, "{name} has begun"),
            Self::AwaitingBlock { from } => write!(out, "waiting for the block from {from} to be put on top"),
            Self::LettingTowerStand { is_robot_next: false } => write!(out, "waiting for the tower to stand"),
            Self::LettingTowerStand { .. } => {
                write!(out, "waiting for the tower to stand. Keep clear: the robot is next")
            }
            Self::IgnoringCorrection { most_layers } => {
                write!(out, "ignoring a correction: a tower has 2 to {most_layers} layers, and none is empty")
            }
        }
    }
}
