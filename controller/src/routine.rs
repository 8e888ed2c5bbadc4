//! What the player can be asked to do in place of a game.

use std::fmt;

use calibration::Calibration;
use rig::Check;
use serde::{Deserialize, Serialize};
use tower::Slot;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Routine {
    /// Lay the arm on its rest, and take its torque off.
    Park,
    /// Take the torque off wherever the arm is.
    Release,
    /// Check each device, the stop, and the direction of each joint.
    Doctor,
    /// Measure the whole rig, with the tower off and a known weight at hand.
    Calibrate { weight_kg: f64 },
    /// Find the camera again, by a calibrated arm. The tower may stay.
    CalibrateCamera,
    /// Move the tool a step at a time, as a person chooses.
    Jog { step_m: f64 },
    /// Report the force on the probe, for this long or until stopped.
    Feel { seconds: Option<f64> },
    /// Bring the probe up to each of these blocks as a game would, without touching them.
    Aim { slots: Vec<Slot> },
    /// Feel whether one block is loose.
    Probe { slot: Slot },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// A person must do this.
    Needs(Chore),
    /// A line of progress.
    Progress(String),
    Checked(Check),
    /// A result that is good enough to keep.
    Calibrated(Box<Calibration>),
    /// From the load cell's zero at the start.
    Force {
        force_n: f64,
    },
    /// The probe stands still on this block's line, believed to be `gap_m` short of it.
    Aimed {
        slot: Slot,
        gap_m: f64,
    },
    Probed(planner::Probed),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Chore {
    PressStop,
    ReleaseStop,
    SwitchOff,
    SwitchOn,
    PressProbe,
    StandClear,
    LayBoard,
    HangWeight { kg: f64 },
    TakeWeightOff,
    BuildTower,
    SetTool,
    SetFinger,
    ClearSheet,
    BuildOnSheet,
}

impl Chore {
    /// Whether it is also put as a question, since no sensor tells when it is done.
    pub fn is_asked_about(self) -> bool {
        matches!(
            self,
            Self::StandClear
                | Self::LayBoard
                | Self::HangWeight { .. }
                | Self::TakeWeightOff
                | Self::SetTool
                | Self::SetFinger
                | Self::ClearSheet
        )
    }
}

impl fmt::Display for Chore {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::PressStop => "Press the stop button.",
            Self::ReleaseStop => "Release the stop button.",
            Self::SwitchOff => "Switch the arm's power off, with the switch that you will keep at hand.",
            Self::SwitchOn => "Switch the arm's power on again.",
            Self::PressProbe => "Push the probe's tip in by a few millimetres with a finger, and let go.",
            Self::StandClear => "Stand clear: the arm is about to leave its rest, and each joint to move by 3°.",
            Self::LayBoard => {
                "Take the tower off and any block out of the jaws, tape the printed board flat on the middle of the platter, and stand clear."
            }
            Self::HangWeight { kg } => {
                return write!(
                    out,
                    "Hang the {:.1} g weight from the probe, so that it touches nothing else.",
                    kg * 1e3
                );
            }
            Self::TakeWeightOff => "Take the weight off, and stand clear.",
            Self::SetTool => {
                "The torque is off. Turn the tool by hand until its probe points level and forward, and its jaws straight down. \
                 Turn the jaws' drum until the pads are 20 mm apart, by a ruler. Then let go."
            }
            Self::SetFinger => "The torque is off. Roll the gripper by hand until the finger's two cards lie side by side, square across the arm, on the side away from the tower. Then let go.",
            Self::ClearSheet => "Take the tower off the printed sheet, which must be taped flat, and stand clear.",
            Self::BuildOnSheet => "Build the tower in the outline on the sheet.",
            Self::BuildTower => "Take the board off, and build the tower on the middle of the platter.",
        })
    }
}

/// A step of `jenga jog`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jog {
    Forward,
    Back,
    Left,
    Right,
    Up,
    Down,
    Swap,
    Jaws,
    Anticlockwise,
    Clockwise,
    Park,
}
