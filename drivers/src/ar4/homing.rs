//! Homing, a joint at a time. The board hears nothing during a sweep, so the host has its say between them.

use firmware_proto::ar4::{Command, Degrees, JOINTS, Reply, SWITCH_NOT_REACHED};
use rig::Ar4Section;

use super::start::{LAST_JOINT, is_homed};
use super::{HANDSHAKE_TICKS, Progress, is_sending_tick};
use crate::Ar4Fault;

/// The arm stands up before it turns.
const ORDER: [usize; JOINTS] = [1, 2, 0, 3, 5, LAST_JOINT];
/// The firmware's own time-outs for a joint add up to 75 s.
const SWEEP_TICKS: u32 = 8000;
/// For the joint to come to rest, and for the medians to forget where it was.
const SETTLING_REPORTS: u32 = 20;
/// For the answer to a goal to show a latched stop.
const HOLDING_TICKS: u32 = 15;
/// A sweep that came this near its full length ran freely until the time was up.
const FULL_SWEEP_WITHIN: f64 = 0.03;
/// Joint 1's 340° take four sweeps at the slowest.
const MOST_SWEEPS: u32 = 5;

#[derive(Clone, Copy, Debug)]
enum Outcome {
    Homed,
    SwitchNotReached,
    /// Any other failure that the board reports.
    SwitchStuck,
    /// The command or its answer was lost.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Settling {
        reports: u32,
    },
    /// A press of the stop button during a sweep shows only in the answer to a goal.
    Holding {
        at_deg: Degrees,
    },
    Sweeping,
}

#[derive(Clone, Debug)]
pub(super) struct Sweeps {
    section: Ar4Section,
    homed_joints: usize,
    step: Step,
    ticks: u32,
    /// Of the joint whose turn it is.
    sweeps: u32,
    from_deg: f64,
    /// Of the last sweep, until it has been judged.
    outcome: Option<Outcome>,
}

impl Sweeps {
    pub fn new(section: Ar4Section) -> Self {
        let step = Step::Settling { reports: 0 };
        Self { section, homed_joints: 0, step, ticks: 0, sweeps: 0, from_deg: 0.0, outcome: None }
    }

    pub fn is_sweeping(&self) -> bool {
        matches!(self.step, Step::Sweeping)
    }

    pub fn hear(&mut self, reply: Reply) {
        let outcome = match (&mut self.step, reply) {
            (Step::Settling { reports }, Reply::Positions(_)) => return *reports = reports.saturating_add(1),
            (Step::Sweeping, Reply::Homed(_)) => Outcome::Homed,
            (Step::Sweeping, Reply::Error(SWITCH_NOT_REACHED)) => Outcome::SwitchNotReached,
            (Step::Sweeping, Reply::Error(cause)) if cause.starts_with("Failed") => Outcome::SwitchStuck,
            // It reads again only when it is done.
            (Step::Sweeping, Reply::Positions(_)) if self.ticks >= HANDSHAKE_TICKS => Outcome::Unknown,
            _ => return,
        };
        (self.step, self.outcome) = (Step::Settling { reports: 0 }, Some(outcome));
    }

    pub fn poll(&mut self, measured_deg: &Degrees, may_move: bool, names: &[String], tick: u32) -> Progress {
        self.ticks = self.ticks.saturating_add(1);
        let name = |joint: usize| names.get(joint).map_or("joint", String::as_str).to_owned();
        let Ar4Section { fork, model, .. } = self.section;
        if let (Step::Holding { at_deg }, HOLDING_TICKS..) = (self.step, self.ticks) {
            if let (Some(outcome), Some(&joint)) = (self.outcome.take(), ORDER.get(self.homed_joints)) {
                self.judge(outcome, joint, name(joint), (at_deg[joint] - self.from_deg).abs())?;
            }
            match ORDER.get(self.homed_joints) {
                None if is_homed(model, measured_deg) => return Ok(None),
                None => return Err(Ar4Fault::LeftOnSwitches),
                Some(&joint) if may_move => {
                    (self.step, self.ticks, self.from_deg) = (Step::Sweeping, 0, at_deg[joint]);
                    self.sweeps += 1;
                    return Ok(Some(vec![Command::Home(joint)]));
                }
                Some(_) => {}
            }
        }
        Ok(Some(match self.step {
            Step::Settling { reports: SETTLING_REPORTS.. } => {
                (self.step, self.ticks) = (Step::Holding { at_deg: *measured_deg }, 0);
                Vec::new()
            }
            Step::Sweeping if self.ticks > SWEEP_TICKS => {
                return Err(Ar4Fault::HungWhileHoming { joint: name(ORDER[self.homed_joints]) });
            }
            Step::Sweeping if self.ticks.is_multiple_of(HANDSHAKE_TICKS) => vec![Command::Positions],
            Step::Settling { .. } if is_sending_tick(tick) => vec![Command::Positions],
            Step::Holding { at_deg } if is_sending_tick(tick) => {
                vec![Command::MoveTo(fork.goals(model, &at_deg)), Command::Positions]
            }
            _ => Vec::new(),
        }))
    }

    /// The firmware's time-out can be too short for the way. Only a joint that was still under way is sent on, since
    /// any other would grind against whatever has stopped it.
    fn judge(&mut self, outcome: Outcome, joint: usize, name: String, moved_deg: f64) -> Result<(), Ar4Fault> {
        let Ar4Section { fork, model, .. } = self.section;
        let full_deg = fork.homing_steps_s(joint) * fork.homing_time_s() / model.steps_per_deg()[joint];
        // An MK3's sketch may have twice the steps.
        let ran_freely =
            [1.0, 0.5].iter().any(|share| (moved_deg / (share * full_deg) - 1.0).abs() < FULL_SWEEP_WITHIN);
        let may_repeat = self.sweeps < MOST_SWEEPS;
        match outcome {
            Outcome::Homed => (self.homed_joints, self.sweeps) = (self.homed_joints + 1, 0),
            Outcome::Unknown if may_repeat => {}
            Outcome::Unknown => return Err(Ar4Fault::SweepUnconfirmed { joint: name }),
            Outcome::SwitchStuck => return Err(Ar4Fault::SwitchStuck { joint: name, model }),
            Outcome::SwitchNotReached if ran_freely && may_repeat => {}
            Outcome::SwitchNotReached => return Err(Ar4Fault::SwitchNotReached { joint: name, moved_deg }),
        }
        Ok(())
    }
}
