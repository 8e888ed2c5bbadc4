//! `jenga event`: an evening of games.

use record::TraceTap;

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    play: super::play::Args,
}

pub fn run(args: Args, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    super::play::run(args.play, json, trace)
}
