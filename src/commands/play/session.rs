//! Playing one game that has been agreed on, with its log and its result.

use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use controller::event::Game;
use record::TraceTap;
use rig::Rig;
use serde_json::{Value, json};
use sim::Setup;
use sim::lockstep::{DryRun, calibrated_world};
use tower::{GameEnd, Summary, Variant};

use super::first_game::Record;
use super::house::hidden_moment_s;
use super::learnt::Learnt;
use crate::failure::Failure;
use crate::game::page::LivePage;
use crate::game::real::RealGame;
use crate::game::{Lines, Log, OperatorInterface, simulated};
use crate::output::{say, tell};
use crate::terminal::confirm_motion;

#[derive(Clone)]
pub struct Session {
    pub rig: Rig,
    pub game: Game,
    /// Present if a real arm plays from a rig file.
    pub record: Option<Record>,
    pub learnt: Option<Learnt>,
    /// Present if it is simulated.
    pub setup: Option<Setup>,
    /// Whether `--json` gives each move a line.
    pub lists_moves: bool,
}

pub struct Played {
    pub summary: Summary,
    pub log: Option<PathBuf>,
    /// With what this game has added.
    pub experience: planner::Experience,
    result: Value,
}

impl Session {
    /// `asks_first` is for a person to allow a real arm's first motion.
    pub fn play(
        &self,
        log: &Log,
        asks_first: bool,
        page: &mut LivePage,
        json: bool,
        trace: &TraceTap,
    ) -> Result<Played, Failure> {
        let (game, lines) = (self.game_with_chance(), if self.lists_moves { Lines::WithMoves } else { Lines::Plain });
        let mut started = Instant::now();
        let (mut learner, mut unsafe_acts) = (record::Learner::new(game.experience.clone(), &game.players), None);
        let (summary, control_loop, log) = if let Some(setup) = &self.setup {
            let setup = setup.clone().for_game(&self.rig, &game);
            let Setup { seed, errors, .. } = setup;
            let simulation = json!({ "seed": seed, "errors": errors, "world": setup.engine, "start": setup.start, "faults": setup.faults, "opponent": setup.opponent });
            let world = calibrated_world(&self.rig, setup).map_err(Failure::bad_input)?;
            let mut dry_run = DryRun::new(world, game.clone()).map_err(Failure::bad_input)?;
            let operator = OperatorInterface::open(&game, game.step, json.then_some(lines))?;
            let log = log.start(dry_run.world.rig(), &game, simulation, trace)?;
            tell(format!("Simulated game, seed {seed}, errors {errors}. Ctrl-C stops it."), json);
            let operator = operator.with(log.as_ref(), Some(page)).teaching(&mut learner);
            let (summary, findings) = simulated::play(&mut dry_run, operator);
            unsafe_acts = Some(findings);
            (summary, Value::Null, log)
        } else {
            let (real, has_arm) = (RealGame::open(&self.rig, game.clone())?, game.devices().servos);
            if asks_first && has_arm {
                confirm_motion(&self.rig)?;
            }
            started = Instant::now();
            let operator = OperatorInterface::open(&game, true, json.then_some(lines))?;
            let log = log.start(&self.rig, &game, Value::Null, trace)?;
            let playing = "Playing. Ctrl-C holds the arm still and ends the game.";
            tell(if has_arm { playing } else { "Refereeing. Ctrl-C ends the game." }, json);
            let (summary, punctuality) = real.play(operator.with(log.as_ref(), Some(page)).teaching(&mut learner));
            (summary, json!(punctuality), log)
        };
        if let Some(record) = self.record.as_ref().filter(|_| summary.robot_moves > 0) {
            record.note_played();
        }
        let experience = learner.finish(summary.end, summary.loser);
        if let Some(Err(cause)) = self.learnt.as_ref().filter(|_| summary.probes > 0).map(|it| it.save(&experience)) {
            tracing::warn!("{cause} What this game taught is not kept.");
        }
        page.show_result(&summary);
        let mut result = json!(summary);
        result["wall_time_s"] = json!(started.elapsed().as_secs_f64());
        result["variant"] = json!(self.rig.play.variant);
        result["control_loop"] = control_loop;
        result["unsafe_acts"] = json!(unsafe_acts);
        let path = log.as_ref().map(|log| log.path().to_owned());
        if let Some(log) = log {
            log.finish(result.clone());
        }
        result["log"] = json!(path.as_ref().map(|path| path.display().to_string()));
        Ok(Played { summary, log: path, experience, result })
    }

    /// A resumed game keeps the moment that was drawn for it.
    fn game_with_chance(&self) -> Game {
        let unforeseeable = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as u64);
        let seed = self.setup.as_ref().map_or_else(unforeseeable, |setup| setup.seed);
        let play = &self.rig.play;
        let die_seed = (play.variant == Variant::Dice && !play.own_die).then_some(seed);
        Game { ends_after_s: self.game.ends_after_s.or(hidden_moment_s(play, seed)), die_seed, ..self.game.clone() }
    }
}

impl Played {
    pub fn print(&self, game: &Game, json: bool) {
        if json {
            return say(&self.result);
        }
        let Summary { robot_moves, layers, end, loser, probes, game_time_s, digest, .. } = &self.summary;
        let how = match end {
            GameEnd::Collapse => "The tower fell.",
            GameEnd::NoSafeMove => "No safe move is left.",
            GameEnd::MaxMoves | GameEnd::Done => "The robot has made the moves asked of it.",
            GameEnd::Fault => "A fault ended the game.",
            GameEnd::Stopped if loser.is_some() => "The game was given up.",
            GameEnd::Stopped => "The game was stopped.",
            GameEnd::Time => "Time is up.",
        };
        let lost = loser.map(|player| format!(" {} lost.", game.name(player))).unwrap_or_default();
        let work = format!("Robot moves: {robot_moves}. Probes: {probes}. ");
        let work = if game.devices().servos { work.as_str() } else { "" };
        say(format!("{how}{lost}\n{work}Layers: {layers}. Game time: {game_time_s:.0} s. Digest: {digest}."));
        if let Some(path) = self.log.as_ref().map(|path| path.display()) {
            say(format!("Recorded in {path}; `jenga replay {path} --report game.html` shows it move by move."));
            if self.was_interrupted() {
                say(format!("`jenga play --resume {path}` goes on with it."));
            }
        }
    }

    pub fn was_interrupted(&self) -> bool {
        matches!(self.summary.end, GameEnd::Fault | GameEnd::Stopped) && self.summary.loser.is_none()
    }
}
