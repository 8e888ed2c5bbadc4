//! `jenga replay --against-sim`: a log's commands drive the twin of its rig, and the two are compared.

use std::path::Path;
use std::time::Duration;

use controller::event::{Report as Told, State};
use perception::live::Answer;
use planner::PushSample;
use record::twin::{Recordings, Report, Sample};
use record::{Entry, LogError, Reader, Received, Tick, Until};
use rig::{Rig, TICK};
use serde::Deserialize;
use sim::World;
use tower::Tower;

use crate::failure::Failure;

/// Six times a load cell's noise.
const CONTACT_N: f64 = 0.02;
/// Half of the time that its converter takes to settle.
const FORCE_LAG_S: f64 = 0.025;
/// No game lasts so long, and the twin must be stepped through all of it.
const LONGEST: Duration = Duration::from_secs(6 * 3600);

struct Twin {
    world: World,
    /// As last believed. The twin has it only during pushes, since other blocks are loose in it than were in the real one.
    tower: Option<Tower>,
    /// The twin's force at each tick of the present push.
    forces_n: Vec<(f64, f64)>,
    is_pushing: bool,
    recordings: Recordings,
}

pub fn compare(log: &Path, until: Option<Until>) -> Result<Report, Failure> {
    let (header, entries) = Reader::open(log).map_err(Failure::bad_input)?;
    let no_twin = |cause| Failure::bad_input(format!("the log's rig has no twin: {cause}"));
    let rig = Rig::from_toml(&header.rig).map_err(no_twin)?;
    if rig.measured.is_none() {
        return Err(Failure::bad_input(
            "the log's rig was not calibrated, so it has no twin. Give the log of a game or of `jenga probe`.",
        ));
    }
    let start = first_state(entries.until(until))?;
    let world = World::twin_at(&rig, &start.joints_rad, start.table_angle_rad).map_err(no_twin)?;
    let mut twin =
        Twin { world, tower: None, forces_n: Vec::new(), is_pushing: false, recordings: Recordings::default() };
    for entry in Reader::open(log).map_err(Failure::bad_input)?.1.until(until) {
        match entry {
            Ok(Entry::Tick(tick)) if tick.time() > LONGEST => {
                return Err(Failure::bad_input("the log lasts over six hours. Compare its start, with --until."));
            }
            Ok(Entry::Tick(tick)) => twin.follow(&tick),
            Ok(_) => {}
            Err(cut @ LogError::Cut { .. }) => tracing::warn!("{cut} The comparison ends there."),
            Err(error) => return Err(Failure::bad_input(error)),
        }
    }
    Ok(Report::new(&rig, &twin.recordings))
}

fn first_state(entries: Reader) -> Result<State, Failure> {
    for entry in entries {
        if let Entry::Tick(tick) = entry.map_err(Failure::bad_input)?
            && let Some(Told::State(state)) = tick.known_reports().find(|report| matches!(report, Told::State(_)))
        {
            return Ok(state);
        }
    }
    Err(Failure::bad_input("the arm is never commanded in this log, so there is nothing to compare."))
}

impl Twin {
    fn follow(&mut self, tick: &Tick) {
        // A real control loop misses a period now and then.
        while self.world.now() + TICK / 2 < tick.time() {
            self.world.step();
            if self.is_pushing {
                self.forces_n.push((self.world.now().as_secs_f64(), self.world.probe_force_n()));
            }
        }
        // Nobody listens to the twin's replies.
        for link in Vec::from_iter(self.world.rig().ports().iter().map(|port| port.link)) {
            self.world.read(link);
        }
        for input in &tick.inputs {
            if let Received::Vision { answer, .. } = input
                && let Ok(Answer::Tool(seen)) = Answer::deserialize(answer)
            {
                let apart = self.world.table_from_tool().inv_mul(&seen.table_from_tool);
                self.recordings.tool_apart_m.push((tick.time().as_secs_f64(), apart.translation.vector.norm()));
            }
        }
        tick.known_reports().for_each(|report| self.hear(tick.time().as_secs_f64(), report));
        tick.sent_bytes().for_each(|(link, bytes)| self.world.write(link, &bytes));
    }

    fn hear(&mut self, time_s: f64, report: Told) {
        match report {
            Told::State(State { joints_rad, goals_rad, .. }) => {
                let twin_rad = self.world.encoders_rad();
                self.recordings.samples.push(Sample { time_s, goals_rad, positions_rad: [joints_rad, twin_rad] });
            }
            Told::Saw(tower) => self.tower = Some(tower),
            Told::Decided(decision) if decision.attempt.is_some() => self.begin_push(),
            Told::Probed { samples, .. } => self.end_push(&samples),
            _ => {}
        }
    }

    fn begin_push(&mut self) {
        self.world.restack(self.tower.as_ref());
        (self.forces_n, self.is_pushing) = (Vec::new(), true);
    }

    /// Notes how much farther the recorded probe went than the twin's before it felt the block.
    fn end_push(&mut self, samples: &[PushSample]) {
        self.world.restack(None);
        self.is_pushing = false;
        let twin_n = |sample: &PushSample| {
            let time_s = sample.time_s? - FORCE_LAG_S;
            self.forces_n.get(self.forces_n.partition_point(|&(at_s, _)| at_s < time_s)).map(|&(_, force_n)| force_n)
        };
        let Some(zero_n) = samples.first().and_then(twin_n) else { return };
        let felt = samples.iter().find(|sample| sample.force_n > CONTACT_N);
        let twin_felt =
            samples.iter().find(|sample| twin_n(sample).is_some_and(|force_n| force_n - zero_n > CONTACT_N));
        if let Some((felt, twin_felt)) = felt.zip(twin_felt) {
            self.recordings.contacts_later_m.push((felt.time_s.unwrap_or(0.0), felt.advance_m - twin_felt.advance_m));
        }
    }
}
