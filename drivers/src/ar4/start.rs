//! From an open port to an arm whose positions can be trusted.

use firmware_proto::ar4::{Command, Degrees, Model, Reply};
use rig::{Ar4Section, Homing};

use super::{HANDSHAKE_TICKS, RETRY_TICKS};
use crate::Ar4Fault;

/// Its switch lies at the end from which it counts, so it reads as unhomed all the way there.
pub(super) const LAST_JOINT: usize = 4;
/// An arm that was never homed counts from where it was switched on, which reads as one end of each joint's travel.
const UNHOMED_WITHIN_DEG: f64 = 5.0;
/// A switch may sit this far outside the travel that the firmware assumes.
const PAST_LIMIT_DEG: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Greeting,
    ClearingStop,
    Locating,
}

#[derive(Clone, Debug)]
pub(super) struct Start {
    section: Ar4Section,
    step: Step,
    ticks: u32,
    /// What to say if the step times out. One reply may be damaged, so none fails it at once.
    complaint: Option<Ar4Fault>,
}

impl Start {
    pub fn new(section: Ar4Section) -> Self {
        Self { section, step: Step::Greeting, ticks: 0, complaint: None }
    }

    fn begin(&mut self, step: Step) {
        (self.step, self.ticks, self.complaint) = (step, 0, None);
    }

    pub fn is_locating(&self) -> bool {
        self.step == Step::Locating
    }

    pub fn hear(&mut self, reply: Reply) -> Result<(), Ar4Fault> {
        match (self.step, reply) {
            (Step::Greeting, Reply::Handshake { version_matches: true, model_matches: true, .. }) => {
                self.begin(Step::ClearingStop);
            }
            (Step::Greeting, Reply::Handshake { version_matches: true, .. }) => {
                self.complaint = Some(Ar4Fault::UnknownModel { model: self.section.model });
            }
            (Step::Greeting, Reply::Handshake { version, .. }) => {
                self.complaint = Some(Ar4Fault::OtherVersion { version: version.into() });
            }
            (Step::Greeting, Reply::Stock(_)) => return Err(Ar4Fault::StockSketch),
            (Step::ClearingStop, Reply::Stop(false)) => self.begin(Step::Locating),
            (Step::ClearingStop, Reply::Stop(true)) => self.complaint = Some(Ar4Fault::StopPressed),
            _ => {}
        }
        Ok(())
    }

    /// Takes the URDF's angles as the arm reports them.
    pub fn must_home(&self, angles_deg: &Degrees) -> Result<bool, Ar4Fault> {
        match (self.section.homing, is_homed(self.section.model, angles_deg)) {
            (Homing::Never | Homing::IfNeeded, true) => Ok(false),
            (Homing::Never, false) => Err(Ar4Fault::NotHomed),
            (Homing::IfNeeded | Homing::Always, _) => Ok(true),
        }
    }

    /// What to send in this tick.
    pub fn poll(&mut self) -> Result<Vec<Command>, Ar4Fault> {
        self.ticks += 1;
        if self.ticks > HANDSHAKE_TICKS {
            return Err(self.complaint.take().unwrap_or(Ar4Fault::Silent));
        }
        Ok(match self.step {
            Step::Locating if self.ticks % 2 == 1 => vec![Command::Positions],
            Step::Locating => Vec::new(),
            _ if self.ticks % RETRY_TICKS != 1 => Vec::new(),
            Step::Greeting if self.ticks > HANDSHAKE_TICKS / 2 => {
                vec![Command::Handshake(self.section.model), Command::StockPosition]
            }
            Step::Greeting => vec![Command::Handshake(self.section.model)],
            Step::ClearingStop => vec![Command::ClearStop],
        })
    }
}

/// The joint that is homed last tells, so that a homing which was cut short counts for none.
pub(super) fn is_homed(model: Model, angles_deg: &Degrees) -> bool {
    let inside =
        |(angle, [least, most]): (&f64, [f64; 2])| (least - PAST_LIMIT_DEG..most + PAST_LIMIT_DEG).contains(angle);
    angles_deg[LAST_JOINT] > model.origin_deg()[LAST_JOINT] + UNHOMED_WITHIN_DEG
        && angles_deg.iter().zip(model.limits_deg()).all(inside)
}
