//! `jenga park` and `jenga release`

use crate::game::Lines;
use std::path::PathBuf;

use controller::event::Game;
use controller::routine::Routine;
use rig::Rig;
use serde_json::json;
use tower::GameEnd;

use crate::commands::play::first_game::require_known_roll;
use crate::failure::Failure;
use crate::game::OperatorInterface;
use crate::game::real::RealGame;
use crate::output::say;
use crate::terminal::confirm;

const BY_HAND: &str =
    "\nIf that cannot be put right, hold the arm, run `jenga release`, and lay it on its rest by hand.";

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
    let warning = "The arm is about to move to its rest. Clear its reach and keep its power switch at hand.";
    run(args, Routine::Park, warning, "The arm is on its rest, with its torque off.", json)
}

pub fn release(args: Args, json: bool) -> Result<(), Failure> {
    let warning = "The arm is about to lose its torque, and will fall unless it is on its rest. Hold it.";
    run(args, Routine::Release, warning, "The torque is off.", json)
}

fn run(Args { rig, yes }: Args, routine: Routine, warning: &str, done: &str, json: bool) -> Result<(), Failure> {
    let rig = Rig::load(&rig).map_err(Failure::bad_input)?;
    if routine == Routine::Park {
        require_known_roll(&rig)?;
    }
    let or_by_hand = if routine == Routine::Park { BY_HAND } else { "" };
    let game = Game { routine: Some(routine), ..Game::default() };
    let real = RealGame::open(&rig, game.clone()).map_err(|failure| failure.with(or_by_hand))?;
    if !yes {
        confirm(warning)?;
    }
    let (summary, _) = real.play(OperatorInterface::open(&game, true, json.then_some(Lines::Plain))?);
    match summary.end {
        GameEnd::Done if json => say(json!({ "torque": false })),
        GameEnd::Done => say(done),
        GameEnd::Stopped => return Err(Failure::not_done("stopped.")),
        _ => return Err(Failure::not_done(summary.fault.unwrap_or_default()).with(or_by_hand)),
    }
    Ok(())
}
