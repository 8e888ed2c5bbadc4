//! What the player can be asked to do in place of a game.

use serde::{Deserialize, Serialize};

use crate::event::Devices;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Routine {
    /// Lay the arm on its rest, and take its torque off.
    Park,
    /// Take the torque off wherever the arm is.
    Release,
}

impl Routine {
    pub(crate) fn devices(&self) -> Devices {
        match self {
            // It may be the camera or the load cell whose failure left the arm out.
            Self::Park | Self::Release => Devices { servos: true, force: false, camera: false },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {}
