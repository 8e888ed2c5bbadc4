//! What the referee decides. `words` says each to people.

use tower::{GameEnd, IllegalMove, Layout, Move, Slot};

use crate::question::{Choice, Question};

/// A `player` is an index into the game's players.
#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    Turn {
        player: usize,
    },
    Moved {
        player: usize,
        made: Move,
        layout: Layout,
    },
    LaidAside {
        player: usize,
        from: Slot,
        layout: Layout,
    },
    /// The tower has changed by something other than a move. `fallen` counts the blocks lost in the whole game.
    Corrected {
        layout: Layout,
        fallen: usize,
    },
    Called {
        player: usize,
        call: Call,
    },
    Lost {
        player: usize,
    },
    Asked {
        question: Question,
        options: Vec<Choice>,
    },
    Answered,
    Status(Status),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GameResult {
    pub end: GameEnd,
    pub loser: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    /// It may still be put right.
    Foul(IllegalMove),
    /// It was seen only after the next player had begun.
    LateFoul(IllegalMove),
    NotPutBack(Slot),
    /// A robot without jaws has pushed this block out, and a person is to finish its move.
    LiftBlock {
        from: Slot,
        restack: bool,
    },
    /// `in_all` counts the whole game's.
    Forgiven {
        blocks: usize,
        in_all: usize,
        allowed: usize,
    },
    TimeLeft {
        seconds: f64,
    },
    Lost(Loss),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    TowerFell,
    BlocksFell(usize),
    NoSafeMove,
    GaveUp,
    OutOfTime,
    ClockRang,
}

impl Loss {
    pub(crate) fn end(self) -> GameEnd {
        match self {
            Self::TowerFell | Self::BlocksFell(_) => GameEnd::Collapse,
            Self::NoSafeMove => GameEnd::NoSafeMove,
            Self::GaveUp => GameEnd::Stopped,
            Self::OutOfTime | Self::ClockRang => GameEnd::Time,
        }
    }
}

/// What the referee is waiting for.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    AwaitingPlayer { name: String },
    Begun { name: String },
    AwaitingBlock { from: Slot },
    LettingTowerStand { is_robot_next: bool },
    IgnoringCorrection { most_layers: usize },
}
