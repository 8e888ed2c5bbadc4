//! `jenga bench planner`

use bench::games::{self, Match, Policy};
use planner::{Level, Settings};

use super::bench_args::BenchArgs;
use crate::failure::Failure;
use crate::output::say_report;

const QUICK_TOWERS: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    bench: BenchArgs,
    /// Who plays: best, random, threshold or oracle
    #[arg(long, value_name = "P", default_value = "best")]
    policy: Policy,
    /// An opponent, who starts on odd seeds [default: none]
    #[arg(long, value_name = "P")]
    against: Option<Policy>,
    /// Also let this policy play the same seeds, and give the difference
    #[arg(long, value_name = "P")]
    compare: Option<Policy>,
    /// Play in the load solver instead of with rigid bodies: fast, and only for tuning
    #[arg(long = "static")]
    statics: bool,
    /// Let the planner choose as it does for a hobby arm
    #[arg(long)]
    careful: bool,
    /// How hard the planner tries against an opponent: easy, medium or hard
    #[arg(long, default_value_t)]
    level: Level,
    /// How many possible towers the planner keeps [default: as in play, or fewer if quick]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(16..=4096))]
    towers: Option<u16>,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    let Args { bench, policy, against, compare, statics, careful, level, towers } = args;
    let towers = towers.map_or(if bench.quick { QUICK_TOWERS } else { Settings::default().towers }, usize::from);
    let seeds = bench.seeds(if against.is_some() { 100 } else { 40 }, 2);
    let played = Match { policy, against, statics, careful, level, towers };
    let report = games::run(&bench.runner(), played, compare, seeds).map_err(Failure::not_done)?;
    say_report(&report, json)
}
