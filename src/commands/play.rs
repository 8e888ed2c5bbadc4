//! `jenga play`: one game, on a real rig or a simulated one.

use std::path::{Path, PathBuf};
use std::time::Instant;

use bench::robot::DryRun;
use controller::Rig;
use controller::event::{End, Game, Seat};
use controller::rig::ForceBoardKind;
use planner::Level;
use record::{CreateError, Header, LogFile, Reader, Recorder, TraceTap};
use serde::Deserialize;
use serde_json::{Value, json};
use sim::{Errors, Fault, FaultKind, Setup, World};

use super::rig_args::DEFAULT_PRESET;
use crate::failure::Failure;
use crate::game::page::{self, LivePage};
use crate::game::real::RealGame;
use crate::game::{Desk, Summary, simulated};
use crate::output::{say, tell};
use crate::terminal::confirm;

const DEFAULT_SEED: u64 = 1;
const LOG_FOLDER: &str = "logs";
const MAX_PLAYERS: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Play in the simulator, which opens no device
    #[arg(long)]
    sim: bool,
    /// The rig to play on, or with --sim to simulate
    #[arg(long, value_name = "FILE")]
    rig: Option<PathBuf>,
    /// The built-in rig to simulate [default: wx250s]
    #[arg(long, requires = "sim", conflicts_with = "rig")]
    preset: Option<String>,
    /// Draws the simulated blocks and errors; one seed gives one game [default: 1]
    #[arg(long, value_name = "N", requires = "sim")]
    seed: Option<u64>,
    /// What the simulated rig gets wrong: none, typical or harsh [default: typical]
    #[arg(long, requires = "sim")]
    errors: Option<Errors>,
    /// Make something go wrong in the simulator, such as jam@30. May be given again; docs/safety.md lists the kinds
    #[arg(long = "fault", value_name = "KIND@SECONDS", requires = "sim")]
    faults: Vec<Fault>,
    /// Who plays, in order: robot or human, with commas between
    #[arg(long, value_delimiter = ',', default_value = "robot", value_parser = seat)]
    players: Vec<Seat>,
    /// End the game after this many of the robot's moves
    #[arg(long, value_name = "N")]
    max_moves: Option<u32>,
    /// Move at this share of the usual speed, from 0.1 to 1
    #[arg(long, value_name = "SHARE", value_parser = speed)]
    speed: Option<f64>,
    /// Ask before each step of a move
    #[arg(long)]
    step: bool,
    /// How hard the robot tries to beat people: easy, medium or hard [default: the rig file's]
    #[arg(long)]
    level: Option<Level>,
    /// Play on from the tower as the player of this log believed it to be, by default with the log's rig, seed and errors
    #[arg(long, value_name = "LOG", requires = "sim")]
    from: Option<PathBuf>,
    /// With --from: begin where this move began, counting all players' moves from 1 [default: the last]
    #[arg(long = "move", value_name = "N", requires = "from")]
    from_move: Option<u32>,
    /// Record to this new file [default: logs/game-TIME.mcap]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Record nothing
    #[arg(long, conflicts_with = "log")]
    no_log: bool,
    #[command(flatten)]
    page: page::Args,
    /// Do not ask before the arm first moves
    #[arg(long)]
    yes: bool,
}

fn seat(name: &str) -> Result<Seat, &'static str> {
    match name.trim().to_lowercase().as_str() {
        "robot" => Ok(Seat::Robot),
        "human" => Ok(Seat::Human),
        _ => Err("each player is `robot` or `human`, as in --players robot,human"),
    }
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.1..=1.0).contains(share))
        .ok_or("give a share of the usual speed, from 0.1 to 1")
}

pub fn run(mut args: Args, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    if args.players.len() > MAX_PLAYERS {
        let count = args.players.len();
        return Err(Failure::bad_input(format!("--players names {count} players. Name {MAX_PLAYERS} at most.")));
    }
    // Said before a person is asked to stand clear; creating the file is what makes sure of it.
    if let Some(path) = args.log.as_ref().filter(|path| path.exists()) {
        return Err(Failure::bad_input(CreateError::Exists(path.clone())));
    }
    if let Some(players) = args.page.demo_players(json).filter(|_| args.players == [Seat::Robot]) {
        args.players = players;
    }
    let game = Game {
        players: args.players.clone(),
        max_moves: args.max_moves,
        speed: args.speed,
        step: args.step,
        ..Game::default()
    };
    let earlier = args.from.as_deref().map(|log| Earlier::read(log, args.from_move, json)).transpose()?;
    let mut rig = args.choose_rig(earlier.as_ref())?;
    rig.play.level = args.level.unwrap_or(rig.play.level);
    if args.faults.iter().any(|fault| fault.kind == FaultKind::StopButton) && rig.force.board != ForceBoardKind::Nano {
        return Err(Failure::bad_input("this rig has no stop button. Give a --rig whose `force.board` is \"nano\"."));
    }
    let mut page = LivePage::start(&args.page, &rig, &game, args.sim, json)?;
    let mut started = Instant::now();
    let (summary, more, log) = if args.sim {
        let setup = args.setup(earlier);
        let Setup { seed, errors, .. } = setup;
        let simulation = json!({ "seed": seed, "errors": errors, "start": setup.start, "faults": setup.faults });
        let world = World::new(&rig, setup).map_err(Failure::bad_input)?;
        let mut dry_run = DryRun::new(world, game.clone()).map_err(Failure::bad_input)?;
        let desk = Desk::open(&game, args.step, json)?;
        let log = args.start_log(dry_run.world.rig(), &game, simulation, trace)?;
        tell(format!("Simulated game, seed {seed}, errors {errors}. Ctrl-C stops it."), json);
        (simulated::play(&mut dry_run, desk.with(log.as_ref(), Some(&mut page))), Value::Null, log)
    } else {
        let real = RealGame::open(&rig, game.clone())?;
        if !args.yes {
            let port = &rig.arm.port;
            confirm(&format!(
                "The arm on {port} is about to move. Clear its reach and keep its power switch at hand."
            ))?;
        }
        started = Instant::now();
        let desk = Desk::open(&game, true, json)?;
        let log = args.start_log(&rig, &game, Value::Null, trace)?;
        tell("Playing. Ctrl-C holds the arm still and ends the game; `jenga park` then lays it on its rest.", json);
        let (summary, punctuality) = real.play(desk.with(log.as_ref(), Some(&mut page)));
        (summary, json!(punctuality), log)
    };
    page.show_result(&summary);
    let concluded = conclude(summary, more, log, started, json);
    page.close();
    concluded
}

/// A recorded game to play on from.
struct Earlier {
    header: Header,
    tower: tower::Tower,
}

impl Earlier {
    fn read(path: &Path, wanted_move: Option<u32>, json: bool) -> Result<Self, Failure> {
        let (header, log) = Reader::open(path).map_err(Failure::bad_input)?;
        let (number, tower) = record::tower_before_move(log, wanted_move).map_err(Failure::bad_input)?;
        tell(format!("Starting from the tower before move {number} of {}.", path.display()), json);
        Ok(Self { header, tower })
    }
}

impl Args {
    fn setup(&self, earlier: Option<Earlier>) -> Setup {
        let recorded = earlier.as_ref().map_or(&Value::Null, |earlier| &earlier.header.simulation);
        Setup {
            seed: self.seed.or(recorded["seed"].as_u64()).unwrap_or(DEFAULT_SEED),
            errors: self.errors.or(Errors::deserialize(&recorded["errors"]).ok()).unwrap_or(Errors::Typical),
            players: self.players.clone(),
            start: earlier.map(|earlier| earlier.tower),
            faults: self.faults.clone(),
        }
    }

    fn choose_rig(&self, earlier: Option<&Earlier>) -> Result<Rig, Failure> {
        match (&self.rig, earlier) {
            (Some(path), _) => Rig::load(path).map_err(Failure::bad_input),
            (None, Some(earlier)) if self.preset.is_none() => Rig::from_toml(&earlier.header.rig).map_err(|error| {
                Failure::bad_input(format!("the log's rig file cannot be used: {error}\nGive --rig or --preset."))
            }),
            _ if self.sim => Rig::preset(self.preset.as_deref().unwrap_or(DEFAULT_PRESET)).map_err(Failure::bad_input),
            _ => Err(Failure::bad_input(
                "there is no rig to play on. Use `jenga play --sim` for the simulator, or `jenga play --rig FILE`.",
            )),
        }
    }

    fn start_log(
        &self,
        rig: &Rig,
        game: &Game,
        simulation: Value,
        trace: &TraceTap,
    ) -> Result<Option<Recorder>, Failure> {
        if self.no_log {
            return Ok(None);
        }
        match self.log.as_deref().map_or_else(|| LogFile::create_in(Path::new(LOG_FOLDER)), LogFile::create) {
            Ok(file) => {
                let recorder = Recorder::start(file, Header::new(rig.to_toml(), game, simulation), rig.camera.model());
                trace.connect(&recorder);
                Ok(Some(recorder))
            }
            Err(error) if self.log.is_none() || matches!(error, CreateError::DiskFull(_)) => {
                tracing::warn!("{error} This game is not recorded.");
                Ok(None)
            }
            Err(error) => Err(Failure::bad_input(error)),
        }
    }
}

fn conclude(
    summary: Summary,
    control_loop: Value,
    log: Option<Recorder>,
    started: Instant,
    json: bool,
) -> Result<(), Failure> {
    let log_path = log.as_ref().map(|log| log.path().display().to_string());
    let mut result = json!(summary);
    result["wall_time_s"] = json!(started.elapsed().as_secs_f64());
    result["control_loop"] = control_loop;
    if let Some(log) = log {
        log.finish(result.clone());
    }
    result["log"] = json!(log_path);
    if json {
        say(result);
    } else {
        say(describe(&summary));
        if let Some(path) = log_path {
            say(format!("Recorded in {path}; `jenga replay {path} --report game.html` shows it move by move."));
        }
    }
    match summary.end {
        End::Fault => {
            let cause = summary.fault.as_deref().unwrap_or("the player named no cause.");
            Err(Failure::not_done(format!("a fault ended the game: {cause}")))
        }
        _ => Ok(()),
    }
}

fn describe(Summary { robot_moves, layers, end, loser, probes, game_time_s, digest, .. }: &Summary) -> String {
    let end = match end {
        End::Collapse => "The tower fell.",
        End::NoSafeMove => "No safe move is left.",
        End::MaxMoves | End::Done => "The robot has made the moves asked of it.",
        End::Fault => "A fault ended the game.",
        End::Stopped => "The game was stopped.",
        End::Time => "Time is up.",
    };
    let loser = loser.map(|index| format!(" Player {} lost.", index + 1)).unwrap_or_default();
    format!(
        "{end}{loser}\nRobot moves: {robot_moves}. Probes: {probes}. Layers: {layers}. \
         Game time: {game_time_s:.0} s. Digest: {digest}."
    )
}
