//! `jenga bench referee`

use bench::referee::{self, Settings};
use tower::Seat;

use super::bench_args::BenchArgs;
use super::play::{house, players};
use super::rig_args::SimulatedRig;
use crate::failure::Failure;
use crate::output::say_report;

/// Four layers last a handful of moves.
const QUICK_BLOCKS: usize = 12;

#[derive(clap::Args)]
#[group(id = "referee")]
pub struct Args {
    #[command(flatten)]
    bench: BenchArgs,
    #[command(flatten)]
    rig: SimulatedRig,
    /// Who plays. Each seed lets the next of them begin
    #[arg(long, value_delimiter = ',', default_value = "human,robot", value_parser = players::parse)]
    players: Vec<players::Player>,
    /// How well the simulated people play: ordinary or expert
    #[arg(long, default_value_t)]
    opponent: sim::Opponent,
    /// Begin with this many blocks already moved, at random and by nobody
    #[arg(long, value_name = "N", default_value_t = 0)]
    moved: u8,
    #[command(flatten)]
    house: house::Args,
}

pub fn run(args: Args, json: bool) -> Result<(), Failure> {
    let (mut rig, players) = (args.rig.load()?, players::game_of(&args.players)?.players);
    if players.len() < 2 || !players.contains(&Seat::Human) {
        return Err(Failure::bad_input("there is nothing to referee. Name two players or more, one of them `human`."));
    }
    if args.bench.quick {
        rig.blocks.count = QUICK_BLOCKS;
    }
    let rig = args.house.apply(rig, !players.contains(&Seat::Robot))?;
    let settings =
        Settings { rig, errors: args.rig.errors, players, opponent: args.opponent, moved: args.moved.into() };
    let report = referee::run(&args.bench.runner(), &settings, args.bench.seeds(12, 1))?;
    say_report(&report, json)
}
