//! The `jenga` program: commands and wiring.

mod commands;
mod failure;
mod game;
mod interrupt;
mod output;
mod terminal;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use record::TraceTap;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;

use commands::{
    advise, bench_calibration, bench_planner, bench_referee, bench_robot, bench_sight, bench_speed, bench_tower, event,
    manual, play, replay, rig, see, serve,
};

/// Lets a hobby robot arm play Jenga: for real, in simulation, or from a log.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// Print only JSON on standard output: one object a line, the result last
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Go from a new rig to its first game, step by step. Run it again to go on where it stopped
    Start(commands::start::Args),
    /// Play a game, on a real rig or a simulated one
    Play(play::Args),
    /// Find the tower in a picture
    See(see::Args),
    /// Rank the moves for a picture or a tower file
    Advise(advise::Args),
    /// Run the player again on a recorded game
    Replay(replay::Args),
    /// Pack a log into one small file for a bug report, with no names and little of the room
    Share(commands::share::Args),
    /// Rebuild what a rig has learnt of its blocks, from the logs of its games
    Learn(commands::learn::Args),
    /// Run an evening of games against people
    Event(event::Args),
    #[command(flatten)]
    Rig(rig::Command),
    /// Run the simulated rig by itself
    #[command(subcommand)]
    Sim(SimCommand),
    /// Measure a part of the robot or of the simulator
    #[command(subcommand)]
    Bench(BenchCommand),
    /// Write the man page or shell completions
    Manual(manual::Args),
}

#[derive(Subcommand)]
enum SimCommand {
    /// Offer the simulated rig in real time, as serial ports and a camera stream
    Serve(serve::Args),
}

#[derive(Subcommand)]
enum BenchCommand {
    /// How like a real tower the simulated one is, and how fast
    Tower(bench_tower::Args),
    /// Whether towers that only just stand fall alike when they may sleep and when they are kept awake
    Sleep(commands::bench_args::BenchArgs),
    /// Games with an ideal hand and noisy probes
    Planner(bench_planner::Args),
    /// Vision's accuracy and speed on simulated frames
    Sight(bench_sight::Args),
    /// How well the colours and marks of simulated sets are read
    Blocks(bench_sight::Args),
    /// Whole games by the robot alone, and what ended each
    Games(bench_robot::GamesArgs),
    /// Short games with one fault each, and whether the robot goes on
    Faults(bench_robot::FaultsArgs),
    /// Calibration from a ruler's rig file, and where the probe then goes
    Calibration(bench_calibration::Args),
    /// Games against the simulated person: how well they are refereed, and who wins
    Referee(bench_referee::Args),
    /// How fast dry runs, replays and `see` are, and where the time goes
    Speed(bench_speed::Args),
}

fn main() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    let trace = start_tracing();
    let done = match command {
        Command::Play(args) => play::run(args, json, &trace),
        Command::Start(args) => commands::start::run(args, json, &trace),
        Command::Share(args) => commands::share::run(args, json),
        Command::Learn(args) => commands::learn::run(args, json),
        Command::Manual(args) => manual::run(args, Cli::command()),
        Command::Event(args) => event::run(args, json, &trace),
        Command::Rig(command) => rig::run(command, json, &trace),
        Command::Bench(BenchCommand::Games(args)) => bench_robot::games(args, json),
        Command::Bench(BenchCommand::Faults(args)) => bench_robot::faults(args, json),
        Command::Bench(BenchCommand::Referee(args)) => bench_referee::run(args, json),
        Command::Bench(BenchCommand::Calibration(args)) => bench_calibration::run(args, json),
        Command::Bench(BenchCommand::Speed(args)) => bench_speed::run(args, json),
        Command::Bench(BenchCommand::Sleep(args)) => bench_tower::sleep(args, json),
        Command::See(args) => see::run(args, json),
        Command::Advise(args) => advise::run(args, json),
        Command::Replay(args) => replay::run(args, json),
        Command::Sim(SimCommand::Serve(args)) => serve::run(args, json),
        Command::Bench(BenchCommand::Tower(args)) => bench_tower::run(args, json),
        Command::Bench(BenchCommand::Planner(args)) => bench_planner::run(args, json),
        Command::Bench(BenchCommand::Blocks(args)) => bench_sight::run_blocks(args, json),
        Command::Bench(BenchCommand::Sight(args)) => bench_sight::run(args, json),
    };
    done.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

/// Standard error gets the events that `JENGA_LOG` asks for; a game's log gets all from `info` up.
fn start_tracing() -> TraceTap {
    let asked = EnvFilter::try_from_env("JENGA_LOG").unwrap_or_else(|_| EnvFilter::new("warn"));
    let terminal = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        .log_internal_errors(false)
        .without_time();
    let tap = TraceTap::default();
    tracing_subscriber::registry()
        .with(terminal.with_filter(asked))
        .with(tap.clone().with_filter(LevelFilter::INFO))
        .init();
    tap
}
