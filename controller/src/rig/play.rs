//! The rig file's `[play]` section.

use serde::{Deserialize, Serialize};

use super::RigError;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlaySection {
    pub level: planner::Level,
    pub when_no_safe_move: planner::NoSafeMove,
}

impl PlaySection {
    pub(super) fn check(&self) -> Result<(), RigError> {
        Ok(())
    }
}
