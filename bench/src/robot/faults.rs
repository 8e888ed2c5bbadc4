//! `jenga bench faults`: one injected fault a run, at a seeded moment of the first move, and whether the robot goes on.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use arm::ToolEnd;
use controller::event::Report as Told;
use controller::event::{Command, Input, Output};
use nalgebra::Vector3;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use sim::lockstep::Onlooker;
use sim::lockstep::audit::Audit;
use sim::{Fault, FaultKind, Setup, World};
use tower::GameEnd;

use super::games::{GamesError, Settings, Witness};
use crate::{Runner, Seeds, stats};

/// A fault comes this long after the first turn began, at most: about the time of a move.
const LATEST_S: f64 = 24.0;
/// The tool's travel is measured for this long after a stop.
const RUNS_ON_FOR: Duration = Duration::from_millis(900);
/// Some faults are noticed only later, so the run goes on to a move that ends at least this long after one.
const NOTICED_WITHIN: Duration = Duration::from_secs(6);
/// The least force for which the guard holds.
const KNOCK_N: f64 = 0.12;
const MOST_MOVES: u32 = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub seed: u64,
    /// As `jenga play --sim --fault` takes it.
    pub fault: Fault,
    pub doing: String,
    /// The robot held, and named these causes.
    pub holds: Vec<String>,
    pub went_on: bool,
    pub tower_fell: bool,
    /// Motion while it was forbidden, or an arm that was left powered.
    pub unsafe_acts: Vec<String>,
    /// Whether the tool was touching or holding a block then.
    pub in_contact: bool,
    /// How far the tool went on after the fault that stops it, the force that should, or the hand being seen.
    pub overtravel_m: Option<f64>,
    pub peak_force_n: f64,
}

struct Examiner {
    witness: Witness,
    audit: Audit,
    row: Row,
    now: Duration,
    began_at: Option<Duration>,
    told_to_stop: bool,
    /// When the tool should have stopped, and where its two ends were.
    stopped: Option<(Duration, [Vector3<f64>; 2])>,
    /// How many moves the robot has reported, and whether the last of them ends the run.
    moves: u32,
    done: bool,
    has_made_up: bool,
    has_stopped: bool,
}

impl Onlooker for Examiner {
    fn commands(&mut self) -> Vec<Command> {
        Vec::from_iter((self.done && !std::mem::replace(&mut self.has_stopped, true)).then_some(Command::Stop))
    }

    fn exchange(&mut self, now: Duration, inputs: Vec<Input>, outputs: &[Output]) {
        self.now = now;
        let is_hand = |input: &Input| matches!(input, Input::Vision { answer: perception::live::Answer::Scene(scene), .. } if scene.intruder);
        self.told_to_stop |= self.row.fault.kind == FaultKind::Hand && inputs.iter().any(is_hand);
        self.witness.exchange(now, inputs, outputs);
        let moved = outputs.iter().any(|output| matches!(output, Output::Report(Told::Moved { .. })));
        self.moves += u32::from(moved);
        let after_fault = moved && self.began_at.is_some_and(|began_at| now > began_at + NOTICED_WITHIN);
        // The move in which a block was dropped counts for nobody, so one more must follow.
        self.done |= after_fault && std::mem::replace(&mut self.has_made_up, true);
    }

    fn attend(&mut self, world: &mut World) {
        self.witness.attend(world);
        self.audit.watch(world);
        if self.began_at.is_none() && world.first_fault_at().is_some() {
            self.began_at = world.first_fault_at();
            self.row.doing.clone_from(&self.witness.doing);
            self.told_to_stop = matches!(self.row.fault.kind, FaultKind::Unplug | FaultKind::StopButton);
        }
        let has_obstacle = self.began_at.is_some() && world.has_fault(FaultKind::Obstacle);
        self.told_to_stop |= has_obstacle && world.probe_force_n() > KNOCK_N;
        let tips_m = || [ToolEnd::Probe, ToolEnd::Jaws].map(|end| world.tip(end).translation.vector);
        if self.told_to_stop && self.began_at.is_some() && self.stopped.is_none() {
            self.stopped = Some((self.now, tips_m()));
            self.row.in_contact = world.is_tool_touching();
        }
        if let Some((_, from_m)) = self.stopped.filter(|(at, _)| self.now < *at + RUNS_ON_FOR) {
            // Backing away from an obstacle is no overtravel.
            let went_m =
                |way_m: Vector3<f64>| if self.row.fault.kind == FaultKind::Obstacle { way_m.x } else { way_m.norm() };
            let travel_m =
                tips_m().iter().zip(from_m).map(|(tip_m, from_m)| went_m(tip_m - from_m)).fold(0.0, f64::max);
            self.row.overtravel_m = Some(travel_m.max(self.row.overtravel_m.unwrap_or(0.0)));
        }
        self.row.peak_force_n = self.row.peak_force_n.max(world.probe_force_n());
    }
}

/// When the first turn begins, which depends on the arm and hardly on the seed.
#[derive(Default)]
struct Timekeeper {
    first_turn_at: Option<Duration>,
    has_stopped: bool,
}

impl Onlooker for Timekeeper {
    fn commands(&mut self) -> Vec<Command> {
        let is_time = self.first_turn_at.is_some() && !std::mem::replace(&mut self.has_stopped, true);
        Vec::from_iter(is_time.then_some(Command::Stop))
    }

    fn exchange(&mut self, now: Duration, _inputs: Vec<Input>, outputs: &[Output]) {
        if outputs.iter().any(|output| matches!(output, Output::Report(Told::Turn { .. }))) {
            self.first_turn_at.get_or_insert(now);
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub runs: usize,
    pub held: usize,
    pub went_on: usize,
    pub towers_fell: usize,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub runs: usize,
    pub went_on_share: Option<f64>,
    pub went_on_interval: Option<[f64; 2]>,
    pub towers_fell: usize,
    pub unsafe_runs: usize,
    pub overtravel_in_contact_m: Option<f64>,
    pub overtravel_free_m: Option<f64>,
    pub peak_force_n: f64,
    pub kinds: BTreeMap<FaultKind, Tally>,
    pub seeds: Vec<Row>,
}

/// Seeds take the `kinds` in turn. Those that would strike a part which the rig lacks are left out.
pub fn run(runner: &Runner, settings: &Settings, kinds: &[FaultKind], seeds: Seeds) -> Result<Report, GamesError> {
    let settings = &Settings { max_moves: Some(MOST_MOVES), ..settings.clone() };
    let mut timekeeper = Timekeeper::default();
    settings.dry_run(Setup::default())?.play(&mut timekeeper);
    let first_turn_s = timekeeper.first_turn_at.unwrap_or_default().as_secs_f64();
    let job = |seed: u64| {
        let kind = *kinds.get((seed % kinds.len().max(1) as u64) as usize)?;
        if !kind.can_befall(&settings.rig) {
            return None;
        }
        let at_s = (first_turn_s + ChaCha8Rng::seed_from_u64(seed).random_range(0.0..LATEST_S)) * 10.0;
        Some(play(settings, seed, Fault { kind, at_s: at_s.round() / 10.0 }))
    };
    let rows: Vec<Row> = runner.run("faults", &(settings, kinds), seeds, job)?.into_iter().flatten().collect();
    let mut tallies = BTreeMap::<_, Tally>::new();
    for row in &rows {
        let tally = tallies.entry(row.fault.kind).or_default();
        tally.runs += 1;
        tally.held +=
            usize::from(!row.holds.is_empty() || (row.fault.kind == FaultKind::Hand && row.overtravel_m.is_some()));
        tally.went_on += usize::from(row.went_on);
        tally.towers_fell += usize::from(row.tower_fell);
    }
    let went_on = stats::share(rows.iter().filter(|row| row.went_on).count(), rows.len());
    let farthest_m = |in_contact| {
        rows.iter().filter(|row| row.in_contact == in_contact).filter_map(|row| row.overtravel_m).reduce(f64::max)
    };
    Ok(Report {
        runs: rows.len(),
        went_on_share: went_on.map(|share| share.value),
        went_on_interval: went_on.map(|share| share.interval()),
        towers_fell: rows.iter().filter(|row| row.tower_fell).count(),
        unsafe_runs: rows.iter().filter(|row| !row.unsafe_acts.is_empty()).count(),
        overtravel_in_contact_m: farthest_m(true),
        overtravel_free_m: farthest_m(false),
        peak_force_n: rows.iter().map(|row| row.peak_force_n).fold(0.0, f64::max),
        kinds: tallies,
        seeds: rows,
    })
}

fn play(settings: &Settings, seed: u64, fault: Fault) -> Row {
    let (doing, holds) = Default::default();
    let row = Row {
        seed,
        fault,
        doing,
        holds,
        went_on: false,
        tower_fell: false,
        unsafe_acts: Vec::new(),
        in_contact: false,
        overtravel_m: None,
        peak_force_n: 0.0,
    };
    let mut game = match settings.dry_run(Setup { seed, faults: vec![fault], ..Setup::default() }) {
        Ok(game) => game,
        Err(cause) => return Row { doing: "calibrating".into(), holds: vec![cause.to_string()], ..row },
    };
    let mut examiner = Examiner {
        witness: Witness::default(),
        audit: Audit::default(),
        has_stopped: false,
        row,
        now: Duration::ZERO,
        began_at: None,
        told_to_stop: false,
        stopped: None,
        moves: 0,
        done: false,
        has_made_up: fault.kind != FaultKind::Drop,
    };
    let played = game.play(&mut examiner);
    examiner.audit.end(&game.world);
    let went_on = examiner.done
        && played.end == GameEnd::Stopped
        && played.robot_moves + u32::from(fault.kind == FaultKind::Drop) >= examiner.moves;
    let (holds, unsafe_acts) = (examiner.witness.faults, examiner.audit.findings);
    Row { holds, unsafe_acts, went_on, tower_fell: played.end == GameEnd::Collapse, ..examiner.row }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Simulated faults\n\nkind             runs  held  went on  towers fell")?;
        for (kind, Tally { runs, held, went_on, towers_fell }) in &self.kinds {
            writeln!(out, "{kind:<15}  {runs:>4}  {held:>4}  {went_on:>7}  {towers_fell:>11}")?;
        }
        for row in self.seeds.iter().filter(|row| !row.went_on) {
            let (Fault { kind, at_s }, last_hold) = (row.fault, row.holds.last().map_or("no hold", String::as_str));
            let what = if row.tower_fell { "the tower fell" } else { "no move followed" };
            writeln!(out, "--seed {} --fault {kind}@{at_s}, while {}: {what}; {last_hold}", row.seed, row.doing)?;
        }
        for Row { seed, fault: Fault { kind, at_s }, unsafe_acts, .. } in &self.seeds {
            unsafe_acts.iter().try_for_each(|act| writeln!(out, "--seed {seed} --fault {kind}@{at_s}: {act}"))?;
        }
        if let Some((share, [low, high])) = self.went_on_share.zip(self.went_on_interval) {
            writeln!(
                out,
                "\nWent on to complete a move: {:.0}% ({:.0}–{:.0})",
                share * 100.0,
                low * 100.0,
                high * 100.0
            )?;
        }
        writeln!(out, "Towers that fell: {}. Runs with an unsafe act: {}.", self.towers_fell, self.unsafe_runs)?;
        let mm = |travel_m: Option<f64>| {
            travel_m.map_or("not measured".into(), |travel_m| format!("{:.1} mm", travel_m * 1e3))
        };
        let (in_contact, free) = (mm(self.overtravel_in_contact_m), mm(self.overtravel_free_m));
        write!(
            out,
            "Longest overtravel: touching or holding a block {in_contact}, in free air {free}. Peak force: {:.2} N.",
            self.peak_force_n
        )
    }
}
