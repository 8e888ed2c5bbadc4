//! What `jenga doctor` finds of each part.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One thing that `jenga doctor` has looked at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub part: String,
    pub health: Health,
    /// What was found, and the remedy if one is needed.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Sound,
    /// It will play, but could be better.
    Doubtful,
    Failed,
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match self.health {
            Health::Sound => "ok",
            Health::Doubtful => "note",
            Health::Failed => "FAIL",
        };
        write!(out, "{mark:<5}{}: {}", self.part, self.text)
    }
}
