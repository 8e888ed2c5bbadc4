//! What goes into the player and comes out of it.

use perception::{Frame, Region, live};
use referee::{Call, Ruling};
use rig::Link;
use serde::{Deserialize, Serialize};
use tower::{Bank, Identities, Identity, Layout, Move, Slot, Stake, Tower, TurnOrder};

use super::{Activity, Choice, Fault, Outcome, Question, Worded};
use crate::routine::Finding;

/// Pairs a request for a frame or a job with its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    Bytes {
        link: Link,
        bytes: Vec<u8>,
    },
    /// Reading or writing a port failed.
    LinkLost {
        link: Link,
        cause: String,
    },
    Frame {
        ticket: Ticket,
        frame: Frame,
    },
    Vision {
        ticket: Ticket,
        answer: live::Answer,
    },
    Plan {
        ticket: Ticket,
        decision: planner::Decision,
    },
    Command(Command),
}

/// What a person can tell the player.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Hold still at once and end the game. The arm is then put away, after [`Report::Ending`].
    Stop,
    /// Hold still at once, until [`Command::Resume`].
    Hold,
    /// The cause of a hold or a fault has been cleared: look again and go on.
    Resume,
    /// The player whose turn it is gives up.
    Resign,
    /// A quarter turn of the table, during a person's turn.
    TurnTable,
    /// Asks for a [`Report::Decided`] during a person's turn.
    Hint,
    /// An index into the options of the [`Report::Asked`] that is open.
    Answer(usize),
    /// These are the slots that hold a block, whatever the camera made of it.
    CorrectTower(Layout),
    /// It is this player's turn.
    CorrectTurn(usize),
    /// This is the block in that slot.
    CorrectBlock(Slot, Identity),
    Stake(Stake),
}

impl Command {
    /// Whether the robot should hear this before it tries another block.
    pub fn interrupts_robot(&self) -> bool {
        matches!(self, Self::Resign | Self::CorrectTower(_) | Self::CorrectTurn(_) | Self::CorrectBlock(..))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Output {
    Bytes {
        link: Link,
        bytes: Vec<u8>,
    },
    /// Asks for part of the next frame that the camera delivers, which shows the scene as it was a little earlier.
    Frame {
        ticket: Ticket,
        region: Region,
    },
    /// Work for the vision thread, which does its jobs in order.
    Vision {
        ticket: Ticket,
        job: live::Job,
    },
    /// Work for the planning thread, which does its jobs in order.
    Plan {
        ticket: Ticket,
        job: planner::Job,
    },
    Report(Report),
}

/// What the player believes and decides, for people and for the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    /// Ten times a second.
    State(State),
    /// The tower in the platter frame.
    Saw(Tower),
    /// A step of a move has begun.
    Doing(Worded<Activity>),
    Decided(planner::Decision),
    Probed {
        probed: planner::Probed,
        samples: Vec<planner::PushSample>,
    },
    /// `player` is an index into the game's players.
    Moved {
        player: usize,
        made: Move,
        layout: Layout,
        #[serde(default, skip_serializing_if = "Identity::is_blank")]
        block: Identity,
    },
    /// A move in a game whose blocks are not put back on top.
    LaidAside {
        player: usize,
        from: Slot,
        layout: Layout,
        #[serde(default, skip_serializing_if = "Identity::is_blank")]
        block: Identity,
    },
    /// The tower has changed by something other than a move. `fallen` counts the blocks lost in the whole game.
    Corrected {
        layout: Layout,
        fallen: usize,
    },
    /// This player's turn has begun.
    Turn {
        player: usize,
    },
    /// The referee calls a foul or a fall against a player.
    Called {
        player: usize,
        call: Worded<Call>,
    },
    /// The game is decided. The arm has yet to park.
    Lost {
        player: usize,
    },
    /// The player waits for a [`Command::Answer`], or for [`Report::Answered`] to say that it need not.
    Asked {
        question: Worded<Question>,
        options: Vec<Worded<Choice>>,
    },
    Answered,
    /// Names the cause and the remedy. The arm holds still until [`Command::Resume`] or [`Command::Stop`].
    Fault(Worded<Fault>),
    Resumed,
    /// What a routine has found.
    Found(Finding),
    /// The last output of a game.
    Ended(Outcome),
    /// The game is over, but the arm is still powered. Every question from now on has parking it as its first option.
    Ending,
    /// The move is made, and the tower must stand this much longer.
    Standing {
        seconds: f64,
    },
    /// Which block is which. This and the next two come whenever they change, in the variants that have them.
    Identified(Identities),
    Order(TurnOrder),
    Bank(Bank),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The arm's joints from the base outward.
    pub joints_rad: Vec<f64>,
    /// Where they are told to be. Empty while nothing commands them.
    #[serde(default)]
    pub goals_rad: Vec<f64>,
    pub table_angle_rad: f64,
    pub force_n: f64,
    /// One for each servo, in the rig file's order.
    pub temperatures_c: Vec<f64>,
    pub voltages_v: Vec<f64>,
    /// Boxes around the arm and its tool, in the table frame.
    pub arm: Vec<tower::Cuboid>,
}

impl Report {
    pub(crate) fn doing(activity: Activity) -> Self {
        Self::Doing(Worded::Known(activity))
    }

    pub(crate) fn asked(question: Question, options: impl IntoIterator<Item = Choice>) -> Self {
        Self::Asked { question: Worded::Known(question), options: options.into_iter().map(Worded::Known).collect() }
    }
}

impl From<Ruling> for Report {
    fn from(ruling: Ruling) -> Self {
        match ruling {
            Ruling::Turn { player } => Self::Turn { player },
            Ruling::Moved { player, made, layout, block } => Self::Moved { player, made, layout, block },
            Ruling::LaidAside { player, from, layout, block } => Self::LaidAside { player, from, layout, block },
            Ruling::Standing { seconds } => Self::Standing { seconds },
            Ruling::Identified(blocks) => Self::Identified(blocks),
            Ruling::Order(order) => Self::Order(order),
            Ruling::Bank(bank) => Self::Bank(bank),
            Ruling::Corrected { layout, fallen } => Self::Corrected { layout, fallen },
            Ruling::Called { player, call } => Self::Called { player, call: Worded::Known(call) },
            Ruling::Lost { player } => Self::Lost { player },
            Ruling::Asked { question, options } => {
                Self::asked(Question::Referee(question), options.into_iter().map(Choice::Referee))
            }
            Ruling::Answered => Self::Answered,
            Ruling::Status(status) => Self::doing(Activity::Refereeing(status)),
        }
    }
}
