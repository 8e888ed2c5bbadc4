//! `jenga bench games`: how far the robot gets alone, and what ends each game.

use planner::Verdict;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;
use tower::Slot;

use controller::event::Report as Told;
use controller::event::{Activity, Game, Input, Output, Worded};
use rig::{Rig, RigError};
use serde::{Deserialize, Serialize};
use sim::lockstep::{DryRun, Onlooker, calibrated_world};
use sim::{Errors, Setup, World};
use tower::{GameEnd, Seat, Summary, Tower};

use crate::stats::{self, Estimate};
use crate::{RunError, Runner, Seeds, cpu_timed};

#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    pub rig: Rig,
    pub errors: Errors,
    pub engine: sim::Engine,
    pub max_moves: Option<u32>,
    /// A mid-game tower to start from.
    pub start: Option<Tower>,
}

#[derive(Debug, thiserror::Error)]
pub enum GamesError {
    #[error(transparent)]
    Rig(#[from] RigError),
    #[error(transparent)]
    Run(#[from] RunError),
}

impl Settings {
    pub(super) fn dry_run(&self, setup: Setup) -> Result<DryRun, RigError> {
        let game = Game { players: vec![Seat::Robot], max_moves: self.max_moves, ..Game::default() };
        DryRun::new(
            calibrated_world(
                &self.rig,
                Setup { errors: self.errors, engine: self.engine, start: self.start.clone(), ..setup },
            )?,
            game,
        )
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub seed: u64,
    #[serde(flatten)]
    pub played: Summary,
    /// The kind of ending, for counting.
    pub ending: String,
    /// What the robot was doing, and what fell first or what it complained of.
    pub story: String,
    /// Faults that nothing was injected to cause.
    pub false_holds: usize,
    pub cpu_s: f64,
    /// Of the game's time, what a person took to lift the robot's blocks.
    #[serde(default)]
    pub lifting_s: f64,
    #[serde(default)]
    pub verdicts: Verdicts,
}

/// How many probes called a block loose and how many stuck, by whether it truly bore less than its own weight.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Verdicts {
    pub free: [u32; 2],
    pub loaded: [u32; 2],
}

/// Remembers what the robot was doing when the tower fell.
#[derive(Default)]
pub(super) struct Witness {
    pub doing: String,
    pub faults: Vec<String>,
    pub fallen: bool,
    verdicts: Verdicts,
    probing: Option<Slot>,
    is_free: Option<bool>,
}

impl Onlooker for Witness {
    fn exchange(&mut self, _now: Duration, _inputs: Vec<Input>, outputs: &[Output]) {
        for output in outputs.iter().filter(|_| !self.fallen) {
            match output {
                Output::Report(Told::Doing(Worded::Known(Activity::WaitingForHand))) => {}
                Output::Report(Told::Doing(step)) => {
                    self.doing = step.to_string();
                    if let Some(&Activity::Probing(slot)) = step.known() {
                        self.probing = Some(slot);
                    }
                }
                Output::Report(Told::Probed { probed, .. }) => {
                    let Some(is_free) = self.is_free else { continue };
                    let counts = if is_free { &mut self.verdicts.free } else { &mut self.verdicts.loaded };
                    counts[usize::from(probed.verdict == Verdict::Stuck)] += 1;
                }
                Output::Report(Told::Fault(cause)) => self.faults.push(cause.to_string()),
                _ => {}
            }
        }
    }

    fn attend(&mut self, world: &mut World) {
        self.fallen = world.first_fallen().is_some();
        if let Some(slot) = self.probing.take() {
            self.is_free = world.load_share(slot).map(|share| share < 1.0);
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub games: usize,
    pub median_moves: f64,
    pub median_moves_interval: [f64; 2],
    pub fewest_moves: u32,
    pub probes_per_move: Option<f64>,
    /// Game time, from the start of each game to its end, less what people took to lift blocks.
    pub seconds_per_move: Option<f64>,
    pub verdicts: Verdicts,
    /// Game time over processor time.
    pub real_time_factor: f64,
    pub false_holds: usize,
    pub endings: BTreeMap<String, usize>,
    pub seeds: Vec<Row>,
}

pub fn run(runner: &Runner, settings: &Settings, seeds: Seeds) -> Result<Report, GamesError> {
    DryRun::check(&settings.rig, &[tower::Seat::Robot])?;
    sim::World::new(&settings.rig, Setup { engine: settings.engine, ..Setup::default() })?;
    let rows = runner.run("games", settings, seeds, |seed| play(settings, seed))?;
    let total = |of: fn(&Row) -> f64| rows.iter().map(of).sum::<f64>();
    let moves: Vec<f64> = rows.iter().map(|row| row.played.robot_moves.into()).collect();
    let per_move = |sum: f64| Some(sum / moves.iter().sum::<f64>()).filter(|share| share.is_finite());
    let median = stats::median(&moves).unwrap_or(Estimate { value: 0.0, low: 0.0, high: 0.0 });
    let mut endings = BTreeMap::new();
    rows.iter().for_each(|row| *endings.entry(row.ending.clone()).or_default() += 1);
    Ok(Report {
        games: rows.len(),
        median_moves: median.value,
        median_moves_interval: median.interval(),
        fewest_moves: rows.iter().map(|row| row.played.robot_moves).min().unwrap_or(0),
        probes_per_move: per_move(total(|row| row.played.probes.into())),
        seconds_per_move: per_move(total(|row| row.played.game_time_s - row.lifting_s)),
        verdicts: Verdicts {
            free: [0, 1].map(|told| rows.iter().map(|row| row.verdicts.free[told]).sum()),
            loaded: [0, 1].map(|told| rows.iter().map(|row| row.verdicts.loaded[told]).sum()),
        },
        real_time_factor: total(|row| row.played.game_time_s) / total(|row| row.cpu_s).max(f64::MIN_POSITIVE),
        false_holds: rows.iter().map(|row| row.false_holds).sum(),
        endings,
        seeds: rows,
    })
}

fn play(settings: &Settings, seed: u64) -> Row {
    let mut witness = Witness::default();
    let (played, cpu_s, first_fallen, lifting_s) = match settings.dry_run(Setup { seed, ..Setup::default() }) {
        Ok(mut game) => {
            let (played, cpu_s) = cpu_timed(|| game.play(&mut witness));
            (played, cpu_s, game.world.first_fallen(), game.world.lifting_time().as_secs_f64())
        }
        Err(cause) => (Summary::never_begun(&cause), 0.0, None, 0.0),
    };
    let Witness { doing, faults, verdicts, .. } = witness;
    let (ending, story) = match (played.end, first_fallen) {
        (GameEnd::Collapse, Some(slot)) => (
            format!("collapse while {}", doing.split(' ').next().unwrap_or_default()),
            format!("{slot} fell first, while {doing}"),
        ),
        (GameEnd::Fault, _) => ("fault".into(), played.fault.clone().unwrap_or_default()),
        (GameEnd::NoSafeMove, _) => ("no safe move".into(), String::new()),
        _ => ("move limit".into(), String::new()),
    };
    Row { seed, played, ending, story, false_holds: faults.len(), cpu_s, lifting_s, verdicts }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Simulated games, the robot alone\n\n seed  moves  layers  probes  ended by")?;
        for Row { seed, played: Summary { robot_moves, layers, probes, .. }, ending, story, .. } in &self.seeds {
            let ending = if story.is_empty() { ending } else { story };
            writeln!(out, "{seed:>5}  {robot_moves:>5}  {layers:>6}  {probes:>6}  {ending}")?;
        }
        let [low, high] = self.median_moves_interval;
        writeln!(
            out,
            "\nBlocks moved: median {:.1} ({low:.1}–{high:.1}), fewest {}",
            self.median_moves, self.fewest_moves
        )?;
        if let Some((probes, seconds)) = self.probes_per_move.zip(self.seconds_per_move) {
            writeln!(out, "A move: {seconds:.1} s of game time and {probes:.2} probes")?;
        }
        let Verdicts { free: [free_loose, free_stuck], loaded: [loaded_loose, loaded_stuck] } = self.verdicts;
        if free_loose + free_stuck > 0 {
            writeln!(
                out,
                "Free blocks: {free_loose} called loose, {free_stuck} stuck. Loaded ones: {loaded_loose} loose, {loaded_stuck} stuck."
            )?;
        }
        let endings: Vec<_> = self.endings.iter().map(|(ending, count)| format!("{ending} {count}")).collect();
        writeln!(out, "Endings: {}", endings.join(", "))?;
        write!(
            out,
            "False holds: {}. Speed: {:.1} times real time on one core.",
            self.false_holds, self.real_time_factor
        )
    }
}
