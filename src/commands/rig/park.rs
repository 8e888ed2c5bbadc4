//! `jenga park` and `jenga release`

use std::path::PathBuf;

use controller::Rig;
use controller::event::{End, Game};
use controller::routine::Routine;
use serde_json::json;

use crate::failure::Failure;
use crate::game::Desk;
use crate::game::real::RealGame;
use crate::output::say;
use crate::terminal::confirm;

#[derive(clap::Args)]
pub struct Args {
    /// The rig whose arm it is
    #[arg(long, value_name = "FILE")]
    rig: PathBuf,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

pub fn park(args: Args, json: bool) -> Result<(), Failure> {
    let warning =
        "The arm is about to move to its rest, with its jaws open. Clear its reach and keep its power switch at hand.";
    run(args, Routine::Park, warning, "The arm is on its rest, with its torque off.", json)
}

pub fn release(args: Args, json: bool) -> Result<(), Failure> {
    let warning = "The arm is about to lose its torque, and will fall unless it is on its rest. Hold it.";
    run(args, Routine::Release, warning, "The torque is off.", json)
}

fn run(Args { rig, yes }: Args, routine: Routine, warning: &str, done: &str, json: bool) -> Result<(), Failure> {
    let rig = Rig::load(&rig).map_err(Failure::bad_input)?;
    let game = Game { routine: Some(routine), ..Game::default() };
    let real = RealGame::open(&rig, game.clone())?;
    if !yes {
        confirm(warning)?;
    }
    let (summary, _) = real.play(Desk::open(&game, false, json)?);
    match summary.end {
        End::Done if json => say(json!({ "torque": false })),
        End::Done => say(done),
        End::Stopped => return Err(Failure::not_done("stopped. The arm holds still where it is.")),
        _ => return Err(Failure::not_done(summary.fault.unwrap_or_default())),
    }
    Ok(())
}
