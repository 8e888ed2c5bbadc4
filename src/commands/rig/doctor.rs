//! `jenga doctor`

use std::path::PathBuf;

use calibration::Coverage;
use controller::event::Fault;
use controller::routine::{Finding, Routine};
use drivers::setup::{self, SerialWires};
use record::TraceTap;
use rig::{Check, Health, Rig};
use serde_json::json;

use super::runner::{Manner, RoutineRunner};
use crate::commands::rig_args::SetArgs;
use crate::failure::Failure;
use crate::game::priority::Priority;
use crate::game::timing::Punctuality;
use crate::output::{say, tell};

pub(super) const NO_LEROBOT: &str = "this SO-101's LeRobot file was not given, so its joints' zeros are unknown and nothing was \
    moved. Name it as `arm.calibration` in the rig file, or run `jenga setup --lerobot FILE`.";
/// Of the control periods. Motion is jerky past the first share, and pauses again and again past the second.
const MISSED_SHARES: [f64; 2] = [0.01, 0.05];
/// Of the latest tick. Motion pauses past the first, and past the second a hand would be answered too late.
const LATE_MS: [f64; 2] = [80.0, 400.0];

#[derive(clap::Args)]
pub struct Args {
    /// The rig file
    #[arg(long, value_name = "FILE", required_unless_present = "preset")]
    rig: Option<PathBuf>,
    /// Only say which layers the arm would reach and the camera would see, which opens no device
    #[arg(long)]
    plan: bool,
    /// The same for a built-in rig
    #[arg(long, conflicts_with = "rig")]
    preset: Option<String>,
    #[command(flatten)]
    set: SetArgs,
    #[command(flatten)]
    manner: Manner,
}

pub fn run(Args { rig, plan, preset, set, manner }: Args, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    let plan = plan || preset.is_some();
    let rig = rig.map_or_else(|| Rig::preset(&preset.unwrap_or_default()), |path| Rig::load(&path));
    let rig = set.apply(rig.map_err(Failure::bad_input)?, false);
    rig.check().map_err(Failure::bad_input)?;
    let coverage = Coverage::of(&rig).map_err(Failure::bad_input)?;
    let (health, excuse) = match coverage.is_playable() {
        true => (Health::Sound, ""),
        // A few degrees of error in the camera's aim are enough to put the bottom layer out of the picture.
        false if !plan && rig.measured.is_none() => {
            (Health::Doubtful, " The file may be what is wrong: look again once it is calibrated.")
        }
        false => (Health::Failed, ""),
    };
    let mut checks = vec![Check { part: "layout".into(), health, text: format!("{coverage}{excuse}") }];
    tell(&checks[0], json);
    let mut stopped_by = None;
    if !plan && rig.lacks_lerobot() {
        stopped_by = Some(NO_LEROBOT.to_owned());
    } else if !plan {
        let performed = RoutineRunner { rig: &rig, manner: &manner, json, trace }.perform(Routine::Doctor)?;
        let servos_answer = !performed.findings.is_empty();
        stopped_by = performed.failure();
        let Punctuality { periods, missed_periods, late_ms_max, priority, .. } = performed.punctuality;
        let host = servos_answer.then(|| judge_host([missed_periods, periods], late_ms_max, priority));
        checks.extend(performed.findings.into_iter().filter_map(|finding| match finding {
            Finding::Checked(check) => Some(check),
            _ => None,
        }));
        // A port that cannot be opened has been named already.
        let round_trips = setup::time_round_trips(&mut SerialWires::default(), &rig).unwrap_or_default();
        for check in round_trips.into_iter().chain(host) {
            tell(&check, json);
            checks.push(check);
        }
        let is_silent = matches!(&performed.first_fault, Some(Fault::Bus(fault)) if fault.is_silence());
        if let Some(cause) = stopped_by.as_mut().filter(|_| !servos_answer && is_silent) {
            cause.extend(super::setup::stray_servos(&rig));
        }
    }
    checks.extend(stopped_by.map(|text| Check { part: "stopped at".into(), health: Health::Failed, text }));
    let failed: Vec<_> = checks.iter().filter(|check| check.health == Health::Failed).map(Check::to_string).collect();
    if json {
        say(json!({ "sound": failed.is_empty(), "checks": checks, "coverage": coverage }));
    }
    if !failed.is_empty() {
        return Err(Failure::not_done(format!("the rig is not ready.\n{}", failed.join("\n"))));
    }
    if !plan {
        tell(conclusion(&checks, rig.measured.is_some()), json);
    }
    Ok(())
}

fn judge_host([missed_periods, periods]: [u64; 2], worst_late_ms: f64, priority: Priority) -> Check {
    let is_past = |level: &usize| {
        missed_periods as f64 > MISSED_SHARES[*level] * periods as f64 || worst_late_ms > LATE_MS[*level]
    };
    let passed = (0..2).filter(is_past).count();
    let remedy = match (passed, priority) {
        (0, _) => "",
        (_, Priority::RealTime) => ". Close other programs, or use a faster computer.",
        (_, Priority::Ordinary) => {
            ". Close other programs, allow real-time priority as docs/install.md shows, or use a faster computer."
        }
    };
    let text = format!(
        "missed {missed_periods} of {periods} control periods, and was at worst {worst_late_ms:.0} ms late{remedy}"
    );
    Check { part: "computer".into(), health: [Health::Sound, Health::Doubtful, Health::Failed][passed], text }
}

/// For a rig that has failed no check.
fn conclusion(checks: &[Check], is_calibrated: bool) -> String {
    let doubts: Vec<_> =
        checks.iter().filter(|check| check.health != Health::Sound).map(|check| &*check.part).collect();
    let next = if is_calibrated { "" } else { " Next: `jenga calibrate`." };
    if doubts.is_empty() {
        format!("All is sound.{next}")
    } else {
        format!("Nothing failed, but see the notes on: {}.{next}", doubts.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_computer_that_misses_periods_is_never_called_sound() {
        let checks = [5, 100, 1018].map(|missed| judge_host([missed, 3544], 30.0, Priority::Ordinary));
        assert_eq!(judge_host([45, 9000], 450.0, Priority::RealTime).health, Health::Failed);
        assert_eq!(checks.each_ref().map(|check| check.health), [Health::Sound, Health::Doubtful, Health::Failed]);
        assert_eq!(conclusion(&checks[..1], true), "All is sound.");
        assert_eq!(conclusion(&checks[..2], true), "Nothing failed, but see the notes on: computer.");
    }
}
