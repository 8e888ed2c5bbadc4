//! Who plays a game, and how it can end.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seat {
    Robot,
    Human,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GameEnd {
    Collapse,
    NoSafeMove,
    MaxMoves,
    Fault,
    /// Also by a resignation, which has a loser.
    Stopped,
    /// The hidden clock rang, or a turn passed its limit.
    Time,
    /// A routine, such as parking, was carried out. No game ends so.
    Done,
}
