//! The one ordered stream through which the player meets the world.
//!
//! Each tick the player is given the time and the [`Input`]s that have arrived, and returns
//! [`Output`]s. It has no other clock, port or thread, so equal inputs give equal outputs.

use std::time::Duration;

use perception::{Frame, Region, live};
use serde::{Deserialize, Serialize};
use tower::{Layout, Move, Tower};

/// The control period.
pub const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// The servo bus of the arm, the jaws and the turntable.
    Arm,
    /// The load cell.
    Force,
}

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Hold still at once and end the game.
    Stop,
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
    /// Names the cause and the remedy. The arm holds still.
    Fault(String),
    /// The last output of a game.
    Ended(Outcome),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The arm's joints from the base outward.
    pub joints_rad: Vec<f64>,
    pub table_angle_rad: f64,
    pub force_n: f64,
    /// One for each servo, in the rig file's order.
    pub temperatures_c: Vec<f64>,
    pub voltages_v: Vec<f64>,
    /// Boxes around the arm and its tool, in the table frame.
    pub arm: Vec<tower::Cuboid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seat {
    Robot,
    Human,
}

/// The game to be played.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Game {
    pub players: Vec<Seat>,
    /// Counts the robot's moves.
    pub max_moves: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Collapse,
    NoSafeMove,
    MaxMoves,
    Fault,
    Stopped,
}

/// How the game ended, in the player's own opinion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub end: End,
    pub robot_moves: u32,
    pub layers: usize,
    pub probes: u32,
    pub loser: Option<usize>,
}
