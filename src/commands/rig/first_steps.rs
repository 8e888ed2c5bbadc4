//! `jenga jog`, `jenga force` and `jenga probe`

use std::path::PathBuf;

use controller::routine::Routine;
use record::TraceTap;
use rig::Rig;
use serde_json::json;
use tower::{GameEnd, Slot};

use super::runner::{self, Manner, RoutineRunner};
use crate::commands::play::first_game::{Record, require_calibration, require_known_roll};
use crate::failure::Failure;
use crate::output::{say, tell};
use crate::terminal::is_attended;

#[derive(clap::Args)]
pub struct JogArgs {
    #[command(flatten)]
    common: runner::Args,
    /// The length of a step, from 1 to 50 millimetres
    #[arg(long, value_name = "MM", default_value_t = 20, value_parser = clap::value_parser!(u8).range(1..=50))]
    step: u8,
}

#[derive(clap::Args)]
pub struct ForceArgs {
    /// The rig whose load cell it is
    #[arg(long, value_name = "FILE")]
    rig: PathBuf,
    /// End after this long [default: at Ctrl-C]
    #[arg(long)]
    seconds: Option<u32>,
}

#[derive(clap::Args)]
pub struct ProbeArgs {
    /// Counted from 1 at the bottom
    #[arg(value_parser = clap::value_parser!(u8).range(1..=72))]
    layer: u8,
    /// left, centre or right, as the terminal draws the tower
    #[arg(value_parser = slot_index)]
    slot: usize,
    /// Stop a few millimetres short of the block
    #[arg(long)]
    air: bool,
    #[command(flatten)]
    common: runner::Args,
}

fn slot_index(name: &str) -> Result<usize, &'static str> {
    match name.to_lowercase().as_str() {
        "left" => Ok(0),
        "centre" | "center" => Ok(1),
        "right" => Ok(2),
        _ => Err("say left, centre or right"),
    }
}

pub fn jog(JogArgs { common, step }: JogArgs, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    let rig = Rig::load(&common.rig).map_err(Failure::bad_input)?;
    if !is_attended() {
        return Err(Failure::not_done("nobody is there to choose the steps. Run this in a terminal."));
    }
    require_known_roll(&rig)?;
    let routine = Routine::Jog { step_m: f64::from(step) / 1e3 };
    RoutineRunner { rig: &rig, manner: &common.manner, json, trace }.perform(routine)?.succeeded()
}

pub fn force(ForceArgs { rig, seconds }: ForceArgs, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    let rig = Rig::load(&rig).map_err(Failure::bad_input)?;
    if rig.force.is_none() {
        return Err(Failure::not_done(
            "this rig has no load cell (`[force]`). To see what a finger feels, run `jenga probe`.",
        ));
    }
    tell("The force on the probe: a push is positive, and a loose block takes about 0.07 N. Ctrl-C ends it.", true);
    let routine = Routine::Feel { seconds: seconds.map(f64::from) };
    let performed = RoutineRunner { rig: &rig, manner: &Manner::UNRECORDED, json, trace }.perform(routine)?;
    tell("", true);
    if performed.summary.end == GameEnd::Stopped { Ok(()) } else { performed.succeeded() }
}

pub fn probe(ProbeArgs { layer, slot, air, common }: ProbeArgs, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    let rig = Rig::load(&common.rig).map_err(Failure::bad_input)?;
    require_calibration(&rig)?;
    let speed = Record::beside(&common.rig, &rig).first_speed(json);
    let slot = Slot::new(usize::from(layer) - 1, slot);
    let routine = if air { Routine::Aim { slots: vec![slot] } } else { Routine::Probe { slot } };
    let performed = RoutineRunner { rig: &rig, manner: &common.manner, json, trace }.perform_at(speed, routine)?;
    performed.succeeded()?;
    if json {
        say(json!({ "findings": performed.findings }));
    } else if !air {
        say("The arm is on its rest. A loose block now stands a few millimetres out: push it back.");
    }
    Ok(())
}
