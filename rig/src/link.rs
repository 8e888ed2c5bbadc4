//! The serial ports of a rig, and how often they are served.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The control period.
pub const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// The arm's joints, and the jaws and the turntable unless they have ports of their own.
    Arm,
    /// The load cell.
    Force,
    Jaws,
    Table,
}

impl Link {
    /// What is at its far end, for people.
    pub fn device(self) -> &'static str {
        match self {
            Self::Arm => "arm",
            Self::Force => "load cell",
            Self::Jaws => "gripper board",
            Self::Table => "turntable",
        }
    }
}
