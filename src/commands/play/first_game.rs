//! What a real rig must have behind it: a calibration before any game, and one slow game before a fast one.

use std::path::{Path, PathBuf};

use rig::{MeasuredSection, Rig};
use serde::{Deserialize, Serialize};
use tower::files;

use crate::failure::Failure;
use crate::output::tell;

/// A quarter of the energy, and twice the time to reach the stop.
const FIRST_SPEED_SHARE: f64 = 0.5;
const LARGEST_BYTES: u64 = 64_000;

pub fn require_calibration(rig: &Rig) -> Result<(), Failure> {
    match rig.measured {
        Some(_) => Ok(()),
        None => Err(Failure::not_done(
            "this rig has not been calibrated, so its tool may be 50 mm from where it is thought to be. Nothing was moved. \
             Run `jenga calibrate --rig FILE` first, and give that file with --rig.",
        )),
    }
}

/// For what may move an arm that is not calibrated, so long as it knows which way the tool points.
pub fn require_known_roll(rig: &Rig) -> Result<(), Failure> {
    if rig.has_unknown_roll() {
        return Err(Failure::not_done(
            "this SO-101 has not been calibrated, so the tool's roll is unknown and nothing was moved. Run `jenga calibrate`; \
             to put the arm away, hold it and run `jenga release`.",
        ));
    }
    Ok(())
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    played_with: Option<MeasuredSection>,
}

/// The file beside a rig file that says with which calibration it has moved a block.
#[derive(Clone)]
pub struct Record {
    path: PathBuf,
    measured: Option<MeasuredSection>,
}

impl Record {
    pub fn beside(rig_path: &Path, rig: &Rig) -> Self {
        Self { path: rig_path.with_extension("played.json"), measured: rig.measured }
    }

    /// The share of its usual speed for a rig that has yet to move a block.
    pub fn first_speed(&self, json: bool) -> Option<f64> {
        if self.read() == Some(Stored { played_with: self.measured }) {
            return None;
        }
        tell("This rig has not moved a block since it was calibrated, so it goes at half speed.", json);
        Some(FIRST_SPEED_SHARE)
    }

    pub fn note_played(&self) {
        let stored = serde_json::json!(Stored { played_with: self.measured }).to_string();
        if self.path.exists() && self.read().is_none() {
            tracing::warn!("{} is not jenga's, so the next game will be slow too. Move it away.", self.path.display());
        } else if let Err(error) = files::write_atomically(&self.path, stored.as_bytes()) {
            tracing::warn!("{error} The next game will be slow too, unless it is given --speed.");
        }
    }

    fn read(&self) -> Option<Stored> {
        serde_json::from_slice(&files::read_bytes(&self.path, LARGEST_BYTES).ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rig_is_slow_until_it_has_played_with_its_calibration_and_no_other_file_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let record = |name: &str, error_m| {
            let measured = Some(MeasuredSection { error_m, ..Default::default() });
            Record::beside(&folder.path().join(name), &Rig { measured, ..Rig::preset("wx250s").unwrap() })
        };
        assert_eq!(record("rig.toml", 0.001).first_speed(true), Some(0.5));
        record("rig.toml", 0.001).note_played();
        assert_eq!([0.001, 0.002].map(|error_m| record("rig.toml", error_m).first_speed(true)), [None, Some(0.5)]);

        std::fs::write(folder.path().join("other.played.json"), "[1]").unwrap();
        record("other.toml", 0.001).note_played();
        assert_eq!(std::fs::read_to_string(folder.path().join("other.played.json")).unwrap(), "[1]");
    }
}
