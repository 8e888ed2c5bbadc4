//! The options that `play` and `event` share: who plays, on what, and by which rules.

use std::path::PathBuf;

use controller::event::Game;
use rig::Rig;
use serde::Deserialize;
use serde_json::Value;
use sim::{Engine, Errors, Fault, FaultKind, Opponent, Setup};
use tower::{Seat, Variant};

use super::earlier::Earlier;
use super::first_game::{Record, require_calibration};
use super::learnt::Learnt;
use super::players::{self, Player};
use super::session::Session;
use super::{camera, house};
use crate::commands::rig_args::DEFAULT_PRESET;
use crate::failure::Failure;
use crate::game::page;

const DEFAULT_SEED: u64 = 1;

#[derive(clap::Args)]
#[group(id = "options")]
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
    /// What the simulated rig gets wrong: none, typical, harsh, or only its joints, tool, camera, light or signals [default: typical]
    #[arg(long, requires = "sim")]
    errors: Option<Errors>,
    /// What moves the simulated bodies: own, or mujoco if it is installed [default: own]
    #[arg(long, requires = "sim")]
    world: Option<Engine>,
    /// Make something go wrong in the simulator, such as jam@30. May be given again; docs/safety.md lists the kinds
    #[arg(long = "fault", value_name = "KIND@SECONDS", requires = "sim")]
    faults: Vec<Fault>,
    /// How well the simulated people play: ordinary or expert [default: ordinary]
    #[arg(long, requires = "sim")]
    opponent: Option<Opponent>,
    /// Who plays, in order: robot or human, each with or without a name, as in robot,human:Ann [default: robot; at an event human,robot]
    #[arg(long, value_delimiter = ',', value_parser = players::parse)]
    pub players: Vec<Player>,
    /// End the game after this many of the robot's moves
    #[arg(long, value_name = "N")]
    max_moves: Option<u32>,
    /// Move at this share of the usual speed, from 0.1 to 1. Torque falls with it, down to 0.6 [default: 0.5 in a rig's first game]
    #[arg(long, value_name = "SHARE", value_parser = speed)]
    speed: Option<f64>,
    /// In truth-or-dare: your own tasks, as lines of text or a spreadsheet
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// Ask before each step of a move
    #[arg(long)]
    step: bool,
    #[command(flatten)]
    pub page: page::Args,
    #[command(flatten)]
    camera: camera::Args,
    #[command(flatten)]
    house: house::Args,
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.1..=1.0).contains(share))
        .ok_or("give a share of the usual speed, from 0.1 to 1")
}

impl Args {
    pub(super) fn session(&self, mut earlier: Option<Earlier>, json: bool) -> Result<Session, Failure> {
        let resumed = earlier.as_mut().and_then(|earlier| earlier.rest.take());
        let game = match resumed {
            Some(game) => game,
            None => self.new_game(self.page.demo_players(json).unwrap_or(vec![Seat::Robot]))?,
        };
        self.seat(game, earlier, json)
    }

    /// `usual` play unless others are named.
    pub fn new_game(&self, usual: Vec<Seat>) -> Result<Game, Failure> {
        match &self.players[..] {
            [] if self.camera.camera.is_some() => Ok(Game { players: vec![Seat::Human; 2], ..Game::default() }),
            [] => Ok(Game { players: usual, ..Game::default() }),
            players => players::game_of(players),
        }
    }

    pub fn seat_anew(&self, game: Game, json: bool) -> Result<Session, Failure> {
        self.seat(game, None, json)
    }

    fn seat(&self, game: Game, earlier: Option<Earlier>, json: bool) -> Result<Session, Failure> {
        let mut game = Game { max_moves: self.max_moves, speed: self.speed.or(game.speed), step: self.step, ..game };
        let recorded = earlier.as_ref().map_or(&Value::Null, |earlier| &earlier.header.simulation);
        let is_simulated = self.sim || (self.rig.is_none() && !recorded.is_null());
        let mut rig = self.choose_rig(&game, earlier.as_ref(), json)?;
        if let Some(earlier) = earlier.as_ref().filter(|_| game.resumed.is_some()) {
            let Rig { play, blocks, .. } = earlier.rig()?;
            (rig.play, rig.blocks.count) = (play, blocks.count);
        }
        let rig = self.house.apply(rig, !game.devices().servos && (is_simulated || self.camera.camera.is_some()))?;
        if let Some(path) = &self.tasks {
            if rig.play.variant != Variant::TruthOrDare {
                return Err(Failure::bad_input("--tasks is for truth or dare. Add --variant truth-or-dare."));
            }
            game.tasks = record::tasks::load(path).map_err(Failure::bad_input)?;
        }
        // The simulator would calibrate first, and the refusal would be of that.
        controller::Player::check(&rig, &game).map_err(Failure::bad_input)?;
        if self.faults.iter().any(|fault| fault.kind == FaultKind::StopButton) && !rig.has_stop_button() {
            return Err(Failure::bad_input(
                "this rig has no stop button. Give a --rig whose `force.board` is \"nano\".",
            ));
        }
        if let Some(fault) = self.faults.iter().find(|fault| !fault.kind.can_befall(&rig)) {
            return Err(Failure::bad_input(format!(
                "this rig lacks the part that `{}` would strike. Choose another --fault.",
                fault.kind
            )));
        }
        let has_real_arm = !is_simulated && game.devices().servos;
        if has_real_arm {
            require_calibration(&rig)?;
        }
        let record = self.rig.as_deref().filter(|_| has_real_arm).map(|path| Record::beside(path, &rig));
        if let Some(first) = record.as_ref().filter(|_| self.speed.is_none()).and_then(|it| it.first_speed(json)) {
            game.speed = Some(game.speed.map_or(first, |speed| speed.min(first)));
        }
        let learnt = self.rig.as_deref().filter(|_| has_real_arm).map(|path| Learnt::beside(path, &rig));
        match learnt.as_ref().map(Learnt::load) {
            Some(Ok(experience)) => game.experience = experience,
            Some(Err(cause)) => tracing::warn!("{cause} The rig plays without it."),
            None => {}
        }
        let setup = Setup {
            seed: self.seed.or(recorded["seed"].as_u64()).unwrap_or(DEFAULT_SEED),
            errors: self.errors.or(Errors::deserialize(&recorded["errors"]).ok()).unwrap_or(Errors::Typical),
            engine: self.world.or(Engine::deserialize(&recorded["world"]).ok()).unwrap_or_default(),
            opponent: self.opponent.or(Opponent::deserialize(&recorded["opponent"]).ok()).unwrap_or_default(),
            players: game.players.clone(),
            start: earlier.map(|earlier| earlier.tower),
            faults: self.faults.clone(),
        };
        Ok(Session { rig, game, record, learnt, lists_moves: false, setup: is_simulated.then_some(setup) })
    }

    fn choose_rig(&self, game: &Game, earlier: Option<&Earlier>, json: bool) -> Result<Rig, Failure> {
        match (&self.rig, &self.camera.camera, earlier) {
            (Some(path), ..) => Rig::load(path).map_err(Failure::bad_input),
            (_, Some(_), _) if game.devices().servos => Err(Failure::bad_input(
                "a camera alone cannot play. Give a --rig, or seat only people, as in --players human,human.",
            )),
            (_, Some(source), _) => self.camera.rig(source, json),
            (.., Some(earlier)) if self.preset.is_none() => earlier.rig(),
            _ if self.sim => Rig::preset(self.preset.as_deref().unwrap_or(DEFAULT_PRESET)).map_err(Failure::bad_input),
            _ => Err(Failure::bad_input(
                "there is no rig to play on. Use `jenga play --sim` for the simulator, or `jenga play --rig FILE`; \
                 to referee people, `--camera SOURCE` is enough.",
            )),
        }
    }
}
