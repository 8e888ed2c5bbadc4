//! `jenga bench games` and `jenga bench faults`

use std::path::{Path, PathBuf};

use bench::robot::faults;
use bench::robot::games::{self, Settings};
use planner::Drawing;
use sim::FaultKind;
use tower::{Layout, Pose, Tower};

use super::bench_args::BenchArgs;
use super::rig_args::SimulatedRig;
use crate::failure::Failure;
use crate::output::say_report;

const QUICK_MOVES: u32 = 2;
const LARGEST_TOWER_FILE_BYTES: u64 = 64_000;

#[derive(clap::Args)]
pub struct RobotArgs {
    #[command(flatten)]
    bench: BenchArgs,
    #[command(flatten)]
    rig: SimulatedRig,
    /// Start from this mid-game tower, written as for `jenga advise`
    #[arg(long, value_name = "TOWER.txt")]
    start: Option<PathBuf>,
    /// What moves the simulated bodies: own, or mujoco if it is installed
    #[arg(long, default_value = "own")]
    world: sim::Engine,
}

#[derive(clap::Args)]
pub struct GamesArgs {
    #[command(flatten)]
    robot: RobotArgs,
    /// End each game after this many moves [default: none, or 2 with --quick]
    #[arg(long, value_name = "N")]
    max_moves: Option<u32>,
}

#[derive(clap::Args)]
pub struct FaultsArgs {
    #[command(flatten)]
    robot: RobotArgs,
    /// The kinds of fault that the seeds take in turn, with commas between [default: all]
    #[arg(long, value_delimiter = ',')]
    kinds: Vec<FaultKind>,
}

impl RobotArgs {
    fn settings(&self, max_moves: Option<u32>) -> Result<Settings, Failure> {
        let rig = self.rig.load()?;
        let layout = self.start.as_deref().map(read_layout).transpose()?;
        let start = layout.map(|layout| Tower::ideal(rig.blocks().size, &layout, &Pose::identity()));
        Ok(Settings { rig, errors: self.rig.errors, engine: self.world, max_moves, start })
    }
}

fn read_layout(path: &Path) -> Result<Layout, Failure> {
    let text = tower::files::read_text(path, LARGEST_TOWER_FILE_BYTES).map_err(Failure::bad_input)?;
    let drawing =
        text.parse::<Drawing>().map_err(|error| Failure::bad_input(format!("{}: {error}", path.display())))?;
    Ok(drawing.layout)
}

pub fn games(GamesArgs { robot, max_moves }: GamesArgs, json: bool) -> Result<(), Failure> {
    let settings = robot.settings(max_moves.or(robot.bench.quick.then_some(QUICK_MOVES)))?;
    say_report(&games::run(&robot.bench.runner(), &settings, robot.bench.seeds(10, 2))?, json)
}

pub fn faults(FaultsArgs { robot, kinds }: FaultsArgs, json: bool) -> Result<(), Failure> {
    let kinds = if kinds.is_empty() { FaultKind::ALL.map(|(kind, _)| kind).into() } else { kinds };
    say_report(&faults::run(&robot.bench.runner(), &robot.settings(None)?, &kinds, robot.bench.seeds(100, 4))?, json)
}
