//! What the referee decides. `words` says each to people.

use tower::{BadStake, Bank, Colour, GameEnd, Identities, Identity, IllegalMove, Layout, Move, Slot, TurnOrder};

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
        block: Identity,
    },
    LaidAside {
        player: usize,
        from: Slot,
        layout: Layout,
        block: Identity,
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
    /// The move is made, and the tower must stand this much longer.
    Standing {
        seconds: f64,
    },
    /// These three are given whenever they change, in the variants that have them.
    Identified(Identities),
    Order(TurnOrder),
    Bank(Bank),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GameResult {
    pub end: GameEnd,
    pub loser: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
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
    Names(Colour),
    /// With the robot's answer, if the block was the robot's.
    Task {
        text: String,
        answer: Option<String>,
    },
    BadStake(BadStake),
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
