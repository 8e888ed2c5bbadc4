//! The rig file's `[play]` section: how the robot plays, and the house rules.

use planner::NoSafeMove;
use serde::{Deserialize, Serialize};
use tower::{Rules, Variant};

use super::RigError;
use super::error::within;

const LONGEST_TIME_S: f64 = 86_400.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlaySection {
    pub level: planner::Level,
    /// If absent it resigns alone, and takes the best risk in company, where to resign is to lose.
    pub when_no_safe_move: Option<NoSafeMove>,
    /// This and the next four are as in [`Rules`].
    pub protected_layers: usize,
    pub restack: bool,
    pub may_fall: usize,
    pub clock_s: Option<[f64; 2]>,
    pub turn_limit_s: Option<f64>,
    #[serde(skip_serializing_if = "Variant::is_classic")]
    pub variant: Variant,
    /// Whether people roll their own die, and say what it shows.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub own_die: bool,
}

impl Default for PlaySection {
    fn default() -> Self {
        let Rules { protected_layers, restack, may_fall, clock_s, turn_limit_s } = Rules::PRINTED;
        Self {
            level: planner::Level::default(),
            when_no_safe_move: None,
            variant: Variant::Classic,
            own_die: false,
            protected_layers,
            restack,
            may_fall,
            clock_s,
            turn_limit_s,
        }
    }
}

impl PlaySection {
    pub fn rules(&self) -> Rules {
        let Self { protected_layers, restack, may_fall, clock_s, turn_limit_s, .. } = *self;
        Rules { protected_layers, restack, may_fall, clock_s, turn_limit_s }
    }

    /// `hand` has the settings that follow from the rig and the number of players.
    pub fn planner_settings(&self, hand: planner::Settings) -> planner::Settings {
        let Self { level, when_no_safe_move, .. } = *self;
        let when_no_safe_move =
            when_no_safe_move.unwrap_or(if hand.players > 1 { NoSafeMove::BestRisk } else { NoSafeMove::Resign });
        planner::Settings { level, when_no_safe_move, rules: self.rules(), ..hand }
    }

    pub(super) fn check(&self) -> Result<(), RigError> {
        within("play.protected_layers", [self.protected_layers as f64], 1.0..=10.0)?;
        within("play.may_fall", [self.may_fall as f64], 0.0..=9.0)?;
        within("play.turn_limit_s", self.turn_limit_s, 10.0..=LONGEST_TIME_S)?;
        within("play.clock_s", self.clock_s.into_iter().flatten(), 1.0..=LONGEST_TIME_S)?;
        if self.clock_s.is_some_and(|[earliest_s, latest_s]| earliest_s > latest_s) {
            return Err(RigError::key("play.clock_s", "give the earliest moment first, as in [300, 900]."));
        }
        Ok(())
    }
}
