//! What the player is asked to do, and how that ended.

use referee::{Resumed, Task, Terms};
use rig::Link;
use serde::{Deserialize, Serialize};
use tower::{GameEnd, Identities, Seat, Variant};

use crate::routine::Routine;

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
    /// For the program's die, in a game that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub die_seed: Option<u64>,
    /// The owner's, for truth or dare.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    #[serde(skip_serializing_if = "planner::Experience::is_empty")]
    pub experience: planner::Experience,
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

    pub(crate) fn terms(&self, variant: Variant, blocks: Identities) -> Terms {
        let Self { players, first_player, ends_after_s, resumed, die_seed, tasks, .. } = self.clone();
        let names = (0..players.len()).map(|player| self.name(player)).collect();
        Terms { players, names, first_player, ends_after_s, resumed, variant, blocks, die_seed, tasks }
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
