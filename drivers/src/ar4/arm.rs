//! The host of the ROS firmware. Counts are thousandths of a degree of the URDF's angles.
//!
//! The motors always hold and there is no watchdog. `Holding` means that goals are being sent.

use std::time::Duration;

use firmware_proto::ar4::{Command, Degrees, Fork, JOINTS, Lines, Reply};
use rig::{Ar4Section, Homing};

use super::homing::Sweeps;
use super::lead::Lead;
use super::nudge::{Nudge, Question};
use super::start::Start;
use super::{Median, RETRY_TICKS, SILENT_TICKS, is_sending_tick};
use crate::{Ar4Fault, BusState, Driver, ServoReading};

const COUNTS_PER_DEG: f64 = 1000.0;
/// More than a joint goes between two reports.
const MOST_COUNTS_PER_REPORT: u32 = 1500;
/// The arm is first sent to where it is for this long. Under the wrong fork it runs 3.7° in that time.
const TRIAL_TICKS: u32 = 50;
/// Six steps of the coarsest joint.
const TRIAL_DRIFT_DEG: f64 = 0.3;

#[derive(Clone, Debug)]
enum Phase {
    Starting(Start),
    Idle,
    /// Not yet allowed to try the fork.
    Waiting,
    Trying {
        ticks: u32,
    },
    Nudging(Nudge),
    Homing(Sweeps),
    Driving,
    /// A joint that turns the wrong way runs off the faster for being held, so it is stopped dead and sent no goal.
    Halting {
        ticks: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Ar4ArmDriver {
    names: Vec<String>,
    section: Ar4Section,
    /// The one that goals are written for: the rig file's, until the arm proves it wrong.
    fork: Fork,
    lines: Lines,
    phase: Phase,
    failure: Option<Ar4Fault>,
    /// It is to be homed once it has been tried.
    must_home: bool,
    /// A joint has left its path, and the arm has been told to stay where it is.
    gave_up: bool,
    medians: [(Median<3>, Median<5>); JOINTS],
    readings: [ServoReading; JOINTS],
    goals_counts: [i32; JOINTS],
    leads: [Lead; JOINTS],
    may_move: bool,
    stop_reported: bool,
    ticks: u32,
    silent_ticks: u32,
}

impl Ar4ArmDriver {
    pub fn new(names: Vec<String>, section: Ar4Section) -> Self {
        let reading =
            |limits_deg: [f64; 2]| ServoReading { limits_counts: limits_deg.map(counts), ..Default::default() };
        Self {
            names,
            section,
            fork: section.fork,
            lines: Lines::default(),
            phase: Phase::Starting(Start::new(section)),
            failure: None,
            must_home: false,
            gave_up: false,
            medians: Default::default(),
            readings: section.model.limits_deg().map(reading),
            goals_counts: [0; JOINTS],
            leads: Default::default(),
            may_move: false,
            stop_reported: false,
            ticks: 0,
            silent_ticks: 0,
        }
    }

    fn measured_deg(&self) -> Degrees {
        self.readings.map(|reading| degrees(reading.position_counts))
    }

    fn hold_where_it_is(&mut self) {
        self.goals_counts = self.readings.map(|reading| reading.position_counts);
        self.leads = self.measured_deg().map(Lead::at_rest);
    }

    fn name(&self, joint: usize) -> String {
        self.names.get(joint).map_or("joint", String::as_str).to_owned()
    }

    fn hear(&mut self, now: Duration, reply: Reply) -> Result<(), Ar4Fault> {
        if let Phase::Starting(start) = &mut self.phase {
            start.hear(reply)?;
            if !start.is_locating() {
                self.medians = Default::default();
                return Ok(());
            }
        }
        if let Phase::Homing(sweeps) = &mut self.phase {
            sweeps.hear(reply);
        }
        match reply {
            Reply::Positions(reported_deg) => self.hear_positions(now, &reported_deg),
            // One flipped bit would say the same, and the arm has stopped by itself.
            Reply::Stop(latched) if std::mem::replace(&mut self.stop_reported, latched) && latched => {
                Err(Ar4Fault::StopPressed)
            }
            _ => Ok(()),
        }
    }

    fn hear_positions(&mut self, now: Duration, reported_deg: &Degrees) -> Result<(), Ar4Fault> {
        self.silent_ticks = 0;
        let origin_deg = self.section.model.origin_deg();
        let medians: [_; JOINTS] = std::array::from_fn(|joint| {
            let (position_counts, (prompt, steady)) =
                (counts(reported_deg[joint] + origin_deg[joint]), &mut self.medians[joint]);
            // The median of three is a report fresher, but two damaged lines can move it anywhere.
            let (prompt, steady) = prompt.push(position_counts).zip(steady.push(position_counts))?;
            Some(if prompt.abs_diff(steady) <= MOST_COUNTS_PER_REPORT { prompt } else { steady })
        });
        for (reading, median) in self.readings.iter_mut().zip(medians) {
            let Some(position_counts) = median else { return Ok(()) };
            (reading.position_counts, reading.at) = (position_counts, now);
        }
        let measured_deg = self.measured_deg();
        let off_deg = |joint: usize| (measured_deg[joint] - self.leads[joint].wanted_deg).abs();
        let drifted = (0..JOINTS).filter(|&joint| off_deg(joint) > TRIAL_DRIFT_DEG).count();
        let astray = (0..JOINTS).find(|&joint| !self.leads[joint].explains(measured_deg[joint]));
        match (&mut self.phase, astray) {
            (Phase::Trying { .. } | Phase::Driving, Some(_)) if self.gave_up => {
                self.phase = Phase::Halting { ticks: 0 }
            }
            _ if self.failure.is_some() => {}
            (Phase::Starting(start), _) => {
                self.must_home = start.must_home(&measured_deg)?;
                self.phase = if self.must_home { Phase::Waiting } else { Phase::Idle };
            }
            // The wrong fork moves nearly every joint, and only goals in the right one's terms can bring them back.
            (Phase::Trying { .. }, _) if drifted > JOINTS / 2 => {
                (self.fork, self.gave_up) = (self.fork.other(), true);
                return Err(Ar4Fault::OtherFork { actual: self.fork });
            }
            (Phase::Trying { .. } | Phase::Driving, Some(joint)) => {
                let failure = Ar4Fault::FollowingError { joint: self.name(joint), error_deg: off_deg(joint) };
                self.goals_counts = self.readings.map(|reading| reading.position_counts);
                self.leads.iter_mut().zip(measured_deg).for_each(|(lead, angle_deg)| lead.stop_at(angle_deg));
                self.gave_up = true;
                return Err(failure);
            }
            _ => {}
        }
        Ok(())
    }

    fn commands(&mut self) -> Result<Vec<Command>, Ar4Fault> {
        let has_failed = self.failure.is_some();
        match &mut self.phase {
            Phase::Starting(_) if has_failed => return Ok(Vec::new()),
            Phase::Starting(start) => return start.poll(),
            Phase::Waiting | Phase::Nudging(_) | Phase::Homing(_) if has_failed => self.phase = Phase::Idle,
            Phase::Waiting if self.may_move => {
                self.hold_where_it_is();
                self.phase = Phase::Trying { ticks: 0 };
            }
            Phase::Trying { ticks: TRIAL_TICKS.. } if !has_failed => {
                self.phase = Phase::Nudging(Nudge::new(Question::Button, self.section));
            }
            Phase::Halting { ticks: RETRY_TICKS.. } => self.phase = Phase::Idle,
            Phase::Trying { ticks } | Phase::Halting { ticks } => *ticks = ticks.saturating_add(1),
            Phase::Homing(sweeps) if sweeps.is_sweeping() => self.silent_ticks = 0,
            _ => {}
        }
        self.silent_ticks = self.silent_ticks.saturating_add(1);
        if self.silent_ticks == SILENT_TICKS {
            return Err(Ar4Fault::Silent);
        }
        self.leads.iter_mut().zip(self.goals_counts).for_each(|(lead, goal)| lead.advance(degrees(goal)));
        self.ticks = self.ticks.wrapping_add(1);
        let (measured_deg, limits_deg) = (self.measured_deg(), self.section.model.limits_deg());
        let goals_deg = std::array::from_fn(|joint| self.leads[joint].goal_deg(limits_deg[joint]));
        let commands = match &mut self.phase {
            Phase::Nudging(nudge) => nudge.poll(&measured_deg, self.may_move, &self.names, self.ticks)?,
            Phase::Homing(sweeps) => sweeps.poll(&measured_deg, self.may_move, &self.names, self.ticks)?,
            _ if !is_sending_tick(self.ticks) => Some(Vec::new()),
            Phase::Halting { .. } => Some(vec![Command::ClearStop, Command::Positions]),
            Phase::Trying { .. } | Phase::Driving => {
                Some(vec![Command::MoveTo(self.fork.goals(self.section.model, &goals_deg)), Command::Positions])
            }
            _ => Some(vec![Command::Positions]),
        };
        if commands.is_none() {
            self.go_on();
        }
        Ok(commands.unwrap_or_default())
    }

    /// After a nudge or the homing.
    fn go_on(&mut self) {
        self.phase = match &self.phase {
            Phase::Nudging(_) if !self.must_home => Phase::Driving,
            Phase::Nudging(Nudge { question: Question::Button, .. }) => {
                Phase::Nudging(Nudge::new(Question::Motors, self.section))
            }
            Phase::Nudging(_) => Phase::Homing(Sweeps::new(self.section)),
            _ => {
                self.must_home = false;
                Phase::Idle
            }
        };
    }
}

impl Driver for Ar4ArmDriver {
    fn state(&self) -> BusState {
        match (&self.failure, &self.phase) {
            (Some(failure), _) => BusState::Failed(failure.clone().into()),
            (None, Phase::Starting(_)) => BusState::Starting,
            (None, _) if self.must_home => BusState::Starting,
            (None, Phase::Driving) => BusState::Holding,
            (None, _) => BusState::Ready,
        }
    }

    fn readings(&self) -> &[ServoReading] {
        &self.readings
    }

    fn engage(&mut self) {
        if self.failure.is_none() && matches!(self.phase, Phase::Idle) {
            self.hold_where_it_is();
            self.phase = Phase::Waiting;
        }
    }

    fn allow_motion(&mut self, allowed: bool) {
        self.may_move = allowed;
    }

    fn goals_counts(&self) -> Vec<i32> {
        self.goals_counts.to_vec()
    }

    fn set_goals(&mut self, goals_counts: &[i32]) {
        let Ok(goals_counts) = <[i32; JOINTS]>::try_from(goals_counts) else { return };
        if self.failure.is_some() || !matches!(self.phase, Phase::Driving) {
            return;
        }
        // A joint that was found outside its travel may only come back.
        let past_limit = (0..JOINTS).find(|&joint| {
            let ([least, most], before) = (self.readings[joint].limits_counts, self.goals_counts[joint]);
            !(least.min(before)..=most.max(before)).contains(&goals_counts[joint])
        });
        match past_limit {
            None => self.goals_counts = goals_counts,
            Some(joint) => self.failure = Some(Ar4Fault::PastLimit { joint: self.name(joint) }),
        }
    }

    fn release(&mut self) {
        if !matches!(self.phase, Phase::Starting(_) | Phase::Halting { .. }) && !self.must_home {
            self.phase = Phase::Idle;
        }
    }

    /// It never homes: by now there is a tower in the way.
    fn recover(&mut self) {
        let fresh = Self::new(std::mem::take(&mut self.names), Ar4Section { homing: Homing::Never, ..self.section });
        *self = Self { readings: self.readings, may_move: self.may_move, ..fresh };
    }

    fn receive(&mut self, now: Duration, bytes: &[u8]) {
        let mut lines = std::mem::take(&mut self.lines);
        for &byte in bytes {
            if let Some(Err(failure)) = lines.push(byte).and_then(Reply::parse).map(|reply| self.hear(now, reply)) {
                self.failure.get_or_insert(failure);
            }
        }
        self.lines = lines;
    }

    fn poll(&mut self, _now: Duration) -> Vec<u8> {
        let commands = self.commands().unwrap_or_else(|failure| {
            self.failure.get_or_insert(failure);
            Vec::new()
        });
        commands.iter().flat_map(|command| command.to_string().into_bytes()).collect()
    }
}

fn counts(angle_deg: f64) -> i32 {
    (angle_deg * COUNTS_PER_DEG).round() as i32
}

fn degrees(counts: i32) -> f64 {
    f64::from(counts) / COUNTS_PER_DEG
}
