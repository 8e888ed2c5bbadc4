//! `jenga bench calibration`

use bench::robot::calibration::{self, Settings};

use super::bench_args::BenchArgs;
use super::rig_args::SimulatedRig;
use crate::failure::Failure;
use crate::output::say_report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    bench: BenchArgs,
    #[command(flatten)]
    rig: SimulatedRig,
}

pub fn run(Args { bench, rig }: Args, json: bool) -> Result<(), Failure> {
    let settings = Settings { rig: rig.load()?, errors: rig.errors };
    let report = calibration::run(&bench.runner(), &settings, bench.seeds(20, 1)).map_err(Failure::not_done)?;
    say_report(&report, json)
}
