//! The one ordered stream through which the player meets the world.
//!
//! Each tick the player is given the time and the [`Input`]s that have arrived, and returns
//! [`Output`]s. It has no other clock, port or thread, so equal inputs give equal outputs.

use perception::{Frame, Region, live};
use referee::Terms;
use rig::Link;
use serde::{Deserialize, Serialize};
use tower::{GameEnd, Layout, Move, Seat, Slot, Tower};

use crate::routine::{Finding, Routine};
pub use referee::Resumed;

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
}

impl Command {
    /// Whether the robot should hear this before it tries another block.
    pub fn interrupts_robot(&self) -> bool {
        matches!(self, Self::Resign | Self::CorrectTower(_) | Self::CorrectTurn(_))
    }
}

/// The answer of a person who has taken hold of the block that the robot holds out.
pub const HAS_BLOCK: &str = "I have it";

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
    Doing(String),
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
    },
    /// A move in a game whose blocks are not put back on top.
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
    /// This player's turn has begun.
    Turn {
        player: usize,
    },
    /// The referee calls a foul or a fall against a player, in one line for people.
    Called {
        player: usize,
        call: String,
    },
    /// The game is decided. The arm has yet to park.
    Lost {
        player: usize,
    },
    /// The player waits for a [`Command::Answer`], or for [`Report::Answered`] to say that it need not.
    Asked {
        question: String,
        options: Vec<String>,
    },
    Answered,
    /// Names the cause and the remedy. The arm holds still until [`Command::Resume`] or [`Command::Stop`].
    Fault(String),
    Resumed,
    /// What a [`Routine`] has found.
    Found(Finding),
    /// The last output of a game.
    Ended(Outcome),
    /// The game is over, but the arm is still powered. Every question from now on has parking it as its first option.
    Ending,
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

/// The game to be played.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Game {
    pub players: Vec<Seat>,
    /// In the players' order. Any may be missing.
    pub names: Vec<String>,
    /// Counts the robot's moves.
    pub max_moves: Option<u32>,
    /// The share of its usual speed at which the robot moves.
    pub speed: Option<f64>,
    /// Whether the robot asks before each step of a move.
    pub step: bool,
    /// What to do in place of a game.
    pub routine: Option<Routine>,
    /// An index into the players.
    pub first_player: usize,
    /// When the hidden clock ends the game, from the start of the first turn.
    pub ends_after_s: Option<f64>,
    /// Whether the game waits for a newly built tower, and then for a person to start it.
    pub checks_tower: bool,
    pub resumed: Option<Resumed>,
}

/// The devices that must answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Devices {
    pub servos: bool,
    pub force: bool,
    pub camera: bool,
}

impl Devices {
    pub const ALL: Self = Self { servos: true, force: true, camera: true };

    pub fn needs(&self, link: Link) -> bool {
        if link == Link::Force { self.force } else { self.servos }
    }

    /// The stop button is on the load cell's board, so that is heard whenever the arm could move, if it is there at all.
    pub fn uses(&self, link: Link) -> bool {
        self.servos || self.needs(link)
    }
}

impl Game {
    pub fn devices(&self) -> Devices {
        match &self.routine {
            // It may be the load cell whose failure left the arm out.
            Some(Routine::Park) => Devices { force: false, ..Devices::ALL },
            Some(Routine::Release) => Devices { servos: true, force: false, camera: false },
            Some(Routine::Feel { .. }) => Devices { servos: false, force: true, camera: false },
            Some(_) => Devices::ALL,
            None if self.players.contains(&Seat::Robot) => Devices::ALL,
            None => Devices { servos: false, force: false, camera: true },
        }
    }

    pub(crate) fn terms(&self) -> Terms {
        let Self { players, first_player, ends_after_s, resumed, .. } = self.clone();
        let names = (0..players.len()).map(|player| self.name(player)).collect();
        Terms { players, names, first_player, ends_after_s, resumed }
    }

    pub fn name(&self, player: usize) -> String {
        match (self.names.get(player).filter(|name| !name.is_empty()), self.players.get(player)) {
            (Some(name), _) => name.clone(),
            (None, Some(Seat::Robot)) => "The robot".into(),
            (None, _) => format!("Player {}", player + 1),
        }
    }
}

/// How the game ended, in the player's own opinion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub end: GameEnd,
    pub robot_moves: u32,
    pub layers: usize,
    pub probes: u32,
    pub loser: Option<usize>,
}

impl From<referee::Ruling> for Report {
    fn from(ruling: referee::Ruling) -> Self {
        use referee::Ruling;
        match ruling {
            Ruling::Turn { player } => Self::Turn { player },
            Ruling::Moved { player, made, layout } => Self::Moved { player, made, layout },
            Ruling::LaidAside { player, from, layout } => Self::LaidAside { player, from, layout },
            Ruling::Corrected { layout, fallen } => Self::Corrected { layout, fallen },
            Ruling::Called { player, call } => Self::Called { player, call: call.to_string() },
            Ruling::Lost { player } => Self::Lost { player },
            Ruling::Asked { question, options } => Self::Asked {
                question: question.to_string(),
                options: options.iter().map(ToString::to_string).collect(),
            },
            Ruling::Answered => Self::Answered,
            Ruling::Status(status) => Self::Doing(status.to_string()),
        }
    }
}
