//! `jenga bench speed`

use bench::{Seeds, speed};

use super::rig_args::SimulatedRig;
use crate::failure::Failure;
use crate::output::say_report;

const MOVES: u32 = 12;

#[derive(clap::Args)]
pub struct Args {
    /// The seeds to play, one after another, both ends included
    #[arg(long, value_name = "A..B", default_value = "1..1", allow_hyphen_values = true)]
    seeds: Seeds,
    /// Play one move in place of twelve, to see that it works
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    rig: SimulatedRig,
}

pub fn run(Args { seeds, quick, rig }: Args, json: bool) -> Result<(), Failure> {
    let report = speed::run(&rig.load()?, rig.errors, if quick { 1 } else { MOVES }, seeds);
    say_report(&report.map_err(Failure::not_done)?, json)
}
