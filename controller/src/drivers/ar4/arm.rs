//! The host of the ROS firmware. Counts are thousandths of a degree of the URDF's angles.
//!
//! The motors always hold and there is no watchdog. `Holding` means that goals are being sent.

use std::time::Duration;

use firmware_proto::ar4::{Command, Degrees, Fork, JOINTS, Lines, Reply};

use super::lead::Lead;
use super::start::{STOP_PRESSED, Start};
use super::{Median, SILENT_TICKS};
use crate::drivers::{BusState, Driver, ServoReading};
use crate::rig::{Ar4Section, Homing};

const COUNTS_PER_DEG: f64 = 1000.0;
/// Three ticks in five make 60 Hz. A report of the positions takes 6 ms of the line, so every tick would crowd it.
const SENDS: [bool; 5] = [true, false, true, false, true];
/// The arm is first sent to where it is for this long. Under the wrong fork it runs 3.7° in that time.
const TRIAL_TICKS: u32 = 50;
/// Six steps of the coarsest joint.
const TRIAL_DRIFT_DEG: f64 = 0.3;

pub(super) const SILENT: &str = "the AR4's board does not answer. Check its USB cable and `arm.port`. If it has \
                                 restarted, it must be homed again.";

#[derive(Clone, Debug)]
enum Phase {
    Starting(Start),
    Idle,
    /// Engaged, but not yet allowed to try the fork.
    Waiting,
    Trying {
        ticks: u32,
    },
    Driving,
}

#[derive(Clone, Debug)]
pub struct Ar4Arm {
    names: Vec<String>,
    section: Ar4Section,
    /// The one that goals are written for: the rig file's, until the arm proves it wrong.
    fork: Fork,
    lines: Lines,
    phase: Phase,
    failure: Option<String>,
    medians: [Median<3>; JOINTS],
    readings: [ServoReading; JOINTS],
    goals_counts: [i32; JOINTS],
    leads: [Lead; JOINTS],
    may_move: bool,
    stop_reported: bool,
    ticks: usize,
    silent_ticks: u32,
}

impl Ar4Arm {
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

    fn name(&self, joint: usize) -> &str {
        self.names.get(joint).map_or("joint", String::as_str)
    }

    fn hear(&mut self, now: Duration, reply: Reply) -> Result<(), String> {
        if let Phase::Starting(start) = &mut self.phase {
            start.hear(reply)?;
            if !start.is_locating() {
                self.medians = Default::default();
                return Ok(());
            }
        }
        match reply {
            Reply::Positions(reported_deg) => self.hear_positions(now, &reported_deg),
            // One flipped bit would say the same, and the arm has stopped by itself.
            Reply::Stop(latched) if std::mem::replace(&mut self.stop_reported, latched) && latched => {
                Err(STOP_PRESSED.into())
            }
            _ => Ok(()),
        }
    }

    fn hear_positions(&mut self, now: Duration, reported_deg: &Degrees) -> Result<(), String> {
        self.silent_ticks = 0;
        let origin_deg = self.section.model.origin_deg();
        let medians: [_; JOINTS] =
            std::array::from_fn(|joint| self.medians[joint].push(counts(reported_deg[joint] + origin_deg[joint])));
        for (reading, median) in self.readings.iter_mut().zip(medians) {
            let Some(position_counts) = median else { return Ok(()) };
            (reading.position_counts, reading.at) = (position_counts, now);
        }
        let measured_deg = self.measured_deg();
        let off_deg = |joint: usize| (measured_deg[joint] - self.leads[joint].wanted_deg).abs();
        let drifted = (0..JOINTS).filter(|&joint| off_deg(joint) > TRIAL_DRIFT_DEG).count();
        let astray = (0..JOINTS).find(|&joint| !self.leads[joint].explains(measured_deg[joint]));
        match (&mut self.phase, astray) {
            _ if self.failure.is_some() => {}
            (Phase::Starting(start), _) => {
                let located = start.locate(&measured_deg)?;
                if located {
                    self.phase = Phase::Idle;
                }
            }
            // The wrong fork moves nearly every joint, and only goals in the right one's terms can bring them back.
            (Phase::Trying { .. }, _) if drifted > JOINTS / 2 => {
                self.fork = self.fork.other();
                return Err(format!(
                    "the AR4 ran off when it was told to stay, so its firmware is not the fork that the rig file \
                     names. Set `fork = \"{}\"`.",
                    format!("{:?}", self.fork).to_lowercase()
                ));
            }
            (Phase::Trying { .. } | Phase::Driving, Some(joint)) => {
                let failure = format!(
                    "the AR4's {} is {:.0}° from where it was sent: it is blocked, has no power or is running away. \
                     Press the stop button if it still moves, then check its motor's and encoder's cables.",
                    self.name(joint),
                    off_deg(joint)
                );
                self.hold_where_it_is();
                return Err(failure);
            }
            _ => {}
        }
        Ok(())
    }

    fn commands(&mut self) -> Result<Vec<Command>, String> {
        match &mut self.phase {
            Phase::Starting(_) if self.failure.is_some() => return Ok(Vec::new()),
            Phase::Starting(start) => return start.poll(self.may_move),
            Phase::Waiting if self.may_move && self.failure.is_none() => {
                self.hold_where_it_is();
                self.phase = Phase::Trying { ticks: 0 };
            }
            Phase::Trying { ticks: TRIAL_TICKS.. } if self.failure.is_none() => self.phase = Phase::Driving,
            Phase::Trying { ticks } => *ticks = ticks.saturating_add(1),
            Phase::Idle | Phase::Waiting | Phase::Driving => {}
        }
        self.silent_ticks = self.silent_ticks.saturating_add(1);
        if self.silent_ticks == SILENT_TICKS {
            return Err(SILENT.into());
        }
        self.leads.iter_mut().zip(self.goals_counts).for_each(|(lead, goal)| lead.advance(degrees(goal)));
        self.ticks = self.ticks.wrapping_add(1);
        let limits_deg = self.section.model.limits_deg();
        let goals_deg = std::array::from_fn(|joint| self.leads[joint].goal_deg(limits_deg[joint]));
        Ok(match self.phase {
            _ if !SENDS[self.ticks % SENDS.len()] => Vec::new(),
            Phase::Idle | Phase::Waiting => vec![Command::Positions],
            _ => vec![Command::MoveTo(self.fork.goals(self.section.model, &goals_deg)), Command::Positions],
        })
    }
}

impl Driver for Ar4Arm {
    fn state(&self) -> BusState {
        match (&self.failure, &self.phase) {
            (Some(failure), _) => BusState::Failed(failure.clone()),
            (None, Phase::Starting(_)) => BusState::Starting,
            (None, Phase::Idle | Phase::Waiting | Phase::Trying { .. }) => BusState::Ready,
            (None, Phase::Driving) => BusState::Holding,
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
            Some(joint) => {
                let name = self.name(joint);
                self.failure = Some(format!("the AR4's {name} would pass the end of its travel. Check `arm.urdf`."));
            }
        }
    }

    fn release(&mut self) {
        if !matches!(self.phase, Phase::Starting(_)) {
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
