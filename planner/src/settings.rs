//! How the planner plays.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tower::Rules;

/// The default suits a cautious player who is alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The planner counts as one.
    pub players: usize,
    pub level: Level,
    /// Playing alone, it stops sooner than take a move more likely than this to fell the tower.
    pub max_risk: f64,
    /// The hardest push, in weights of one block.
    pub max_push_weights: f64,
    pub skill: Skill,
    /// How many possible towers stand for the belief. Time grows in proportion.
    pub towers: usize,
    /// How many pulls may be rehearsed for one decision.
    pub rehearsals: usize,
    pub rules: Rules,
    pub when_no_safe_move: NoSafeMove,
    /// Whether each new layer is begun with its centre block, against which the sides can then be laid.
    pub centre_first: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            players: 1,
            level: Level::default(),
            max_risk: 0.25,
            max_push_weights: 4.0,
            skill: Skill::Gentle,
            towers: 256,
            rehearsals: 3,
            rules: Rules::default(),
            when_no_safe_move: NoSafeMove::default(),
            centre_first: true,
        }
    }
}

impl Settings {
    /// For an arm that has jaws, a load cell and a turntable.
    pub fn pressing(players: usize) -> Self {
        Self { players, max_push_weights: 5.4, skill: Skill::Pressing, ..Self::default() }
    }

    /// Whether it plays endings out, which gains a coarse hand nothing over counting the moves that are left.
    pub(crate) fn duels(&self) -> bool {
        self.players > 1 && self.is_precise() && self.level == Level::Hard
    }

    pub(crate) fn is_precise(&self) -> bool {
        self.skill == Skill::Precise
    }

    /// For a hand that makes no mistakes and plays on until the tower falls.
    pub fn ideal_hand(players: usize) -> Self {
        Self {
            players,
            max_risk: 1.0,
            max_push_weights: 60.0,
            skill: Skill::Precise,
            centre_first: false,
            ..Self::default()
        }
    }
}

/// What the hand can do with a block that bears load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skill {
    /// It leaves such blocks until no loose one is left.
    Gentle,
    /// It eases them out under the camera's eye, and pushes back any that drag others.
    Pressing,
    /// It flicks them out. Unlike the others, it can also lower a block between two neighbours.
    Precise,
}

/// What the planner does once no block is likely to slide or, playing alone, none is within `max_risk`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoSafeMove {
    /// Gives no attempt, and so leaves the tower standing.
    #[default]
    Resign,
    /// Gives the attempt that is least likely to fell the tower, until every block has held against the hardest push.
    BestRisk,
}

/// How hard the planner tries to beat people.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Plays so that the safe moves run out on its own turn, and gives up after a few stuck blocks.
    Easy,
    /// Takes the safest block, with no thought for whose turn comes last.
    Medium,
    /// Plays so that the safe moves run out on someone else's turn.
    #[default]
    Hard,
}

const LEVELS: [(Level, &str); 3] = [(Level::Easy, "easy"), (Level::Medium, "medium"), (Level::Hard, "hard")];

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = LEVELS.iter().find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
        named.map(|&(level, _)| level).ok_or_else(|| format!("there is no level \"{text}\": use easy, medium or hard"))
    }
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(LEVELS[*self as usize].1)
    }
}
