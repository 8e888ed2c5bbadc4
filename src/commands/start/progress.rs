//! The steps of a first start, and the file beside the rig file that says which are done.

use std::fmt;
use std::path::{Path, PathBuf};

use rig::Rig;
use serde::{Deserialize, Serialize};
use tower::files;

use crate::failure::Failure;

const LARGEST_BYTES: u64 = 64_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Setup,
    Print,
    Place,
    Check,
    Calibrate,
    Push,
    Play,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    last_done: Option<Step>,
}

pub struct Progress {
    path: PathBuf,
    stored: Stored,
}

impl Step {
    pub const ALL: [Self; 7] =
        [Self::Setup, Self::Print, Self::Place, Self::Check, Self::Calibrate, Self::Push, Self::Play];
}

impl Progress {
    pub fn beside(rig_path: &Path) -> Result<Self, Failure> {
        let path = rig_path.with_extension("started.json");
        if !path.exists() {
            return Ok(Self { path, stored: Stored::default() });
        }
        let text = files::read_text(&path, LARGEST_BYTES).map_err(Failure::bad_input)?;
        let foreign =
            |_| Failure::bad_input(format!("{} is damaged, or is not jenga's. Move it away.", path.display()));
        Ok(Self { stored: serde_json::from_str(&text).map_err(foreign)?, path })
    }

    /// The rig file has the last word on what it can tell.
    pub fn has(&self, step: Step, rig: Option<&Rig>) -> bool {
        let Some(rig) = rig else { return false };
        match step {
            Step::Setup => true,
            Step::Calibrate => rig.measured.is_some(),
            Step::Print | Step::Place | Step::Check if rig.measured.is_some() => true,
            Step::Play => false,
            _ => self.stored.last_done >= Some(step),
        }
    }

    /// Every later step is then still to do.
    pub fn note(&mut self, step: Step) -> Result<(), Failure> {
        self.stored.last_done = Some(step);
        files::write_atomically(&self.path, serde_json::json!(self.stored).to_string().as_bytes())
            .map_err(Failure::not_done)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Setup => "find the arm and the camera.",
            Self::Print => "write what must be printed.",
            Self::Place => "place the tower and the camera.",
            Self::Check => "check the stop and each joint.",
            Self::Calibrate => "calibrate.",
            Self::Push => "make one slow push. The tower must stand in its place.",
            Self::Play => "play.",
        })
    }
}
