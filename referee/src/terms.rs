//! Who plays, and how the game stands as it begins.

use serde::{Deserialize, Serialize};
use tower::{Bank, Identities, Layout, Seat, TurnOrder, Variant};

use crate::Task;

#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub players: Vec<Seat>,
    /// One for each player.
    pub names: Vec<String>,
    pub first_player: usize,
    /// When the hidden clock ends the game, from the start of the first turn.
    pub ends_after_s: Option<f64>,
    pub resumed: Option<Resumed>,
    pub variant: Variant,
    /// As they were read, with the slots numbered as in the surveyed tower.
    pub blocks: Identities,
    /// For the program's die, or none if people roll their own.
    pub die_seed: Option<u64>,
    /// The owner's. With none, the built-in ones are set.
    pub tasks: Vec<Task>,
}

/// How an interrupted game stood when it was last known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resumed {
    pub layout: Layout,
    pub fallen: usize,
    #[serde(default)]
    pub order: Option<TurnOrder>,
    #[serde(default)]
    pub bank: Option<Bank>,
}

impl Terms {
    pub(crate) fn name(&self, player: usize) -> String {
        self.names.get(player).cloned().unwrap_or_else(|| format!("Player {}", player + 1))
    }
}
