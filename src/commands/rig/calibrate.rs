//! `jenga calibrate`

use std::path::{Path, PathBuf};

use calibration::Calibration;
use controller::routine::{Finding, Routine};
use record::TraceTap;
use rig::Rig;
use serde_json::json;
use tower::files;

use super::runner::{self, RoutineRunner};
use crate::failure::Failure;
use crate::output::{say, tell};

const LARGEST_RIG_FILE_BYTES: u64 = 1_000_000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: runner::Args,
    /// The weight that you will hang from the probe, with its thread: 20 to 80 grams
    #[arg(long, value_name = "GRAMS", default_value = "50", value_parser = grams)]
    weight: f64,
    /// Only find the camera again, after it has been bumped. The tower may stay
    #[arg(long, conflicts_with = "weight")]
    camera_only: bool,
}

fn grams(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|grams| (20.0..=80.0).contains(grams)).ok_or("give the weight in grams, from 20 to 80")
}

pub fn run(Args { common, weight, camera_only }: Args, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    let rig = Rig::load(&common.rig).map_err(Failure::bad_input)?;
    if camera_only && rig.measured.is_none() {
        return Err(Failure::bad_input(
            "this rig has never been calibrated, so its arm cannot find the camera. Run `jenga calibrate` without --camera-only.",
        ));
    }
    if rig.lacks_lerobot() {
        return Err(Failure::not_done(super::doctor::NO_LEROBOT));
    }
    let routine = if camera_only { Routine::CalibrateCamera } else { Routine::Calibrate { weight_kg: weight / 1e3 } };
    let performed = RoutineRunner { rig: &rig, manner: &common.manner, json, trace }.perform(routine)?;
    let found = performed.findings.iter().find_map(|finding| match finding {
        Finding::Calibrated(calibration) => Some(calibration),
        _ => None,
    });
    let Some(calibration) = found else {
        let cause = performed.failure().unwrap_or_default();
        return Err(Failure::not_done(format!("{cause}\n{} is as it was.", common.rig.display())));
    };
    tell(calibration.changes_from(&rig), json);
    let earlier = save(&common.rig, calibration).map_err(|error| {
        tell(calibration.applied_to(&rig).to_toml(), true);
        Failure::not_done(format!("{error}\nThe calibrated rig file is printed above: save it yourself."))
    })?;
    if json {
        let (error_mm, game_time_s) = (calibration.measured.error_m * 1e3, performed.summary.game_time_s);
        say(json!({
            "error_mm": error_mm, "residual_px": calibration.residual_px, "game_time_s": game_time_s,
            "calibration": calibration, "rig": common.rig.display().to_string(), "earlier": earlier.display().to_string(),
        }));
    } else {
        say(format!("Written to {}. The earlier file is {}.", common.rig.display(), earlier.display()));
    }
    performed.succeeded()
}

/// The file is read again, since it may have been edited meanwhile. Returns where the earlier one is kept.
fn save(path: &Path, calibration: &Calibration) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let (rig, text) = (Rig::load(path)?, files::read_text(path, LARGEST_RIG_FILE_BYTES)?);
    let changed = calibration.applied_to(&rig).written_over(&text, &rig)?;
    // A link to the file stays a link.
    let path = if path.is_symlink() { std::fs::canonicalize(path)? } else { path.to_owned() };
    let mut numbered = (1..).map(|number: u32| path.with_added_extension(number.to_string()));
    let earlier = numbered.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
    files::write_atomically(&earlier, &files::read_bytes(&path, LARGEST_RIG_FILE_BYTES)?)?;
    files::write_atomically(&path, changed.as_bytes())?;
    Ok(earlier)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_earlier_file_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (path, rig) = (folder.path().join("rig.toml"), Rig::preset("wx250s").unwrap());
        std::fs::write(&path, format!("# mine\n{}", rig.to_toml())).unwrap();
        for (number, base_yaw_rad, earlier_rad) in [(1, 0.01, 0.0), (2, 0.02, 0.01)] {
            let earlier = save(&path, &Calibration { base_yaw_rad, ..Calibration::of(&rig) }).unwrap();
            assert_eq!(earlier, folder.path().join(format!("rig.toml.{number}")));
            assert_eq!(
                [&earlier, &path].map(|file| Rig::load(file).unwrap().arm.base_yaw_rad),
                [earlier_rad, base_yaw_rad]
            );
        }
        assert!(std::fs::read_to_string(&path).unwrap().starts_with("# mine"));
    }
}
