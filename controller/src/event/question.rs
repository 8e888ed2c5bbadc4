//! What the player asks people, and the answers that it offers.

use std::fmt;

use tower::{Colour, Mark, Slot, Variant};

use super::Activity;
use crate::routine::{Chore, Jog};

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    MayBegin(Activity),
    TakeBlock,
    EmptyJaws,
    WrongCount {
        seen: usize,
        expected: usize,
    },
    TowerIsReady {
        first_player: String,
    },
    TowerIsFlawed(Flaw),
    /// The `obstacle` is what kept the arm from parking at its last try.
    HowToEnd {
        obstacle: Option<String>,
    },
    Chore(Chore),
    WhichWay {
        tip_m: [f64; 3],
    },
    IsItAimed,
    BlocksAreUnread {
        unread: usize,
        variant: Variant,
    },
    WhichColour(Slot),
    /// With its colour, if that is known.
    WhichMark(Slot, Option<Colour>),
    Referee(referee::Question),
}

/// Why a tower is not one that has just been built.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// Each as seen, and as it should be.
    NotWhole {
        blocks: [usize; 2],
        layers: [usize; 2],
    },
    OffCentre {
        by_m: f64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    GoOn,
    HasBlock,
    JawsAreEmpty,
    LookAgain,
    Start,
    StartAnyway,
    PlayAnyway,
    Park,
    LetGo,
    Jog(Jog),
    AskEach,
    Colour(Colour),
    Mark(Mark),
    Another,
    Referee(referee::Choice),
}

impl fmt::Display for Question {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MayBegin(step) => write!(out, "Next: {step}."),
            Self::TakeBlock => write!(out, "Please pull the block from the robot's jaws."),
            Self::EmptyJaws => {
                write!(
                    out,
                    "The jaws may still hold a block. Pull it from them, lay it on top of the tower, and stand clear."
                )
            }
            Self::WrongCount { seen, expected } => write!(
                out,
                "The camera sees {seen} blocks, and there should be {expected}. Lay any that is missing on top and stand clear; \
                 for a set of another size, give --blocks."
            ),
            Self::TowerIsReady { first_player } => write!(out, "The tower is ready. {first_player} begins."),
            Self::TowerIsFlawed(flaw) => write!(out, "{flaw} Put it right and stand clear."),
            Self::HowToEnd { obstacle } => {
                write!(out, "The arm is holding still, and parks by itself only if it gets too warm.")?;
                obstacle.iter().try_for_each(|cause| write!(out, " It could not park: {cause}"))
            }
            Self::Chore(chore) => chore.fmt(out),
            Self::WhichWay { tip_m } => {
                let [x, y, z] = tip_m.map(|m| m * 1e3);
                write!(out, "The tip is at ({x:.0}, {y:.0}, {z:.0}) mm. Which way?")
            }
            Self::IsItAimed => write!(out, "The probe should point at the middle of the block's end."),
            Self::BlocksAreUnread { unread, variant } => write!(
                out,
                "The camera cannot read {unread} of the blocks. Check that this is a set for {variant}, that a corner \
                 faces the camera, and that the light is even."
            ),
            Self::WhichColour(slot) => write!(out, "What colour is {slot}?"),
            Self::WhichMark(slot, None) => write!(out, "What is on the end of {slot}?"),
            Self::WhichMark(slot, Some(colour)) => write!(out, "What is on the end of the {colour} block at {slot}?"),
            Self::Referee(question) => question.fmt(out),
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotWhole { blocks: [blocks, count], layers: [layers, height] } => {
                write!(out, "The camera sees {blocks} blocks in {layers} layers, not {count} in {height}.")
            }
            Self::OffCentre { by_m } => {
                write!(out, "The tower is off centre, or a block sticks out, by {:.0} mm.", by_m * 1e3)
            }
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::GoOn => "Go on",
            Self::HasBlock => "I have it",
            Self::JawsAreEmpty => "They are empty",
            Self::LookAgain => "Look again",
            Self::Start => "Start",
            Self::StartAnyway => "Start anyway",
            Self::PlayAnyway => "Play anyway",
            Self::AskEach => "Ask about each",
            Self::Colour(colour) => return colour.fmt(out),
            Self::Another => "Something else",
            Self::Mark(Mark::Number(number)) => return write!(out, "number {number}"),
            Self::Mark(mark) => return mark.fmt(out),
            Self::Park => "Park: its reach is clear",
            Self::LetGo => "Let go: I am holding the arm",
            Self::Jog(Jog::Forward) => "Forward",
            Self::Jog(Jog::Back) => "Back",
            Self::Jog(Jog::Left) => "Left",
            Self::Jog(Jog::Right) => "Right",
            Self::Jog(Jog::Up) => "Up",
            Self::Jog(Jog::Down) => "Down",
            Self::Jog(Jog::Swap) => "Swap the probe and the jaws",
            Self::Jog(Jog::Jaws) => "Shut or open the jaws",
            Self::Jog(Jog::Anticlockwise) => "Turn the table anticlockwise",
            Self::Jog(Jog::Clockwise) => "Turn the table clockwise",
            Self::Jog(Jog::Park) => "Park, and end",
            Self::Referee(choice) => return choice.fmt(out),
        })
    }
}
