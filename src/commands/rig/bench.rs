//! `jenga bench calibration`

use bench::robot::calibration::{self, Settings};
use sim::Errors;

use crate::commands::bench_args::BenchArgs;
use crate::commands::rig_args::SimulatedRig;
use crate::failure::Failure;
use crate::output::say;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    bench: BenchArgs,
    #[command(flatten)]
    rig: SimulatedRig,
    /// What the simulated rig gets wrong: none, typical or harsh
    #[arg(long, default_value = "typical")]
    errors: Errors,
}

pub fn run(Args { bench, rig, errors }: Args, json: bool) -> Result<(), Failure> {
    let settings = Settings { rig: rig.load()?, errors };
    let report = calibration::run(&bench.runner(), &settings, bench.seeds(20, 1)).map_err(Failure::not_done)?;
    say(if json { serde_json::to_string(&report).map_err(Failure::not_done)? } else { report.to_string() });
    Ok(())
}
