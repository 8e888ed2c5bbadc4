//! The result of a game or a routine.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::GameEnd;

/// How a game went. In the simulator the first four are the truth; on a real rig all is the player's own opinion.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub robot_moves: u32,
    pub layers: usize,
    pub end: GameEnd,
    pub loser: Option<usize>,
    pub probes: u32,
    /// The cause and the remedy, when a fault ended the game.
    pub fault: Option<String>,
    pub game_time_s: f64,
    pub digest: String,
}

impl Summary {
    /// A game that could not begin still counts, as one with no move.
    pub fn never_begun(cause: &impl Display) -> Self {
        let (fault, digest) = (Some(cause.to_string()), String::new());
        Self { robot_moves: 0, layers: 0, end: GameEnd::Fault, loser: None, probes: 0, fault, game_time_s: 0.0, digest }
    }
}
