//! `jenga bench sight`

use bench::sight::{self, Settings};

use super::bench_args::BenchArgs;
use crate::failure::Failure;
use crate::output::say_report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    bench: BenchArgs,
}

pub fn run(Args { bench }: Args, json: bool) -> Result<(), Failure> {
    let settings = if bench.quick { Settings::QUICK } else { Settings::FULL };
    let report = sight::run(&bench.runner(), settings, bench.seeds(30, 2)).map_err(Failure::not_done)?;
    say_report(&report, json)
}

/// `jenga bench blocks`
pub fn run_blocks(Args { bench }: Args, json: bool) -> Result<(), Failure> {
    say_report(&sight::identities::run(&bench.runner(), bench.seeds(20, 1)).map_err(Failure::not_done)?, json)
}
