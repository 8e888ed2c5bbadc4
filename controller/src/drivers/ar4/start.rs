//! From an open port to an arm whose positions can be trusted.

use firmware_proto::ar4::{Command, Degrees, Reply, VERSION};

use super::{HANDSHAKE_TICKS, RETRY_TICKS};
use crate::rig::{Ar4Section, Homing};

/// The firmware gives up by itself within 110 s.
const HOMING_TICKS: u32 = 12_000;
/// An arm that was never homed counts from where it was switched on. A homed one would be on all six switches there.
const UNHOMED_WITHIN_DEG: f64 = 5.0;
/// A switch may sit this far outside the travel that the firmware assumes.
const PAST_LIMIT_DEG: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Greeting,
    ClearingStop,
    Locating,
    Homing,
}

#[derive(Clone, Debug)]
pub(super) struct Start {
    section: Ar4Section,
    step: Step,
    ticks: u32,
    /// What to say if the step times out. One reply may be damaged, so none fails it at once.
    complaint: Option<String>,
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

    pub fn hear(&mut self, reply: Reply) -> Result<(), String> {
        match (self.step, reply) {
            (Step::Greeting, Reply::Handshake { version_matches: true, model_matches: true, .. }) => {
                self.begin(Step::ClearingStop);
            }
            (Step::Greeting, Reply::Handshake { version, .. }) => {
                self.complaint = Some(format!(
                    "the AR4 has ROS firmware {version}, and jenga needs {VERSION} with support for the {}. Upload \
                     AR4_teensy from the current ar4_ros_driver.",
                    self.section.model.name()
                ));
            }
            (Step::Greeting, Reply::Stock(_)) => {
                return Err("the AR4 runs its stock sketch, which cannot be stopped in mid-move and so cannot probe. \
                            Upload AR4_teensy from ar4_ros_driver, and name its fork in the rig file."
                    .into());
            }
            (Step::ClearingStop, Reply::Stop(false)) => self.begin(Step::Locating),
            (Step::ClearingStop, Reply::Stop(true)) => self.complaint = Some(STOP_PRESSED.into()),
            (Step::Homing, Reply::Homed(_)) => self.begin(Step::ClearingStop),
            // It reads again only when it is done, so this stands in for an answer that was lost.
            (Step::Homing, Reply::Positions(_)) if self.ticks > HANDSHAKE_TICKS => self.begin(Step::ClearingStop),
            (Step::Homing, Reply::Error(cause)) => {
                return Err(format!(
                    "the AR4 could not home ({cause}). Check its motors' power, its stop button and its limit \
                     switches, and switch it off and on."
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes the URDF's angles as the arm reports them, and tells whether they are true.
    pub fn locate(&mut self, angles_deg: &Degrees) -> Result<bool, String> {
        let (origin_deg, limits_deg) = (self.section.model.origin_deg(), self.section.model.limits_deg());
        let at_origin =
            angles_deg.iter().zip(origin_deg).all(|(angle, origin)| (angle - origin).abs() < UNHOMED_WITHIN_DEG);
        let inside =
            |(angle, [least, most]): (&f64, [f64; 2])| (least - PAST_LIMIT_DEG..most + PAST_LIMIT_DEG).contains(angle);
        let homed = !at_origin && angles_deg.iter().zip(limits_deg).all(inside);
        match (self.section.homing, homed) {
            (Homing::Never | Homing::IfNeeded, true) => Ok(true),
            (Homing::Never, false) => Err("the AR4 has not been homed since its board started, so it does not know \
                 where it is. Homing sweeps every joint to its switch: clear its whole reach, tower included, and run \
                 once with `homing = \"if_needed\"` in the rig file."
                .into()),
            (Homing::IfNeeded | Homing::Always, _) => {
                self.section.homing = Homing::Never;
                self.begin(Step::Homing);
                Ok(false)
            }
        }
    }

    /// What to send in this tick.
    pub fn poll(&mut self, may_move: bool) -> Result<Vec<Command>, String> {
        if self.step == Step::Homing && self.ticks == 0 && !may_move {
            return Ok(Vec::new());
        }
        self.ticks += 1;
        if self.ticks > if self.step == Step::Homing { HOMING_TICKS } else { HANDSHAKE_TICKS } {
            return Err(self.complaint.take().unwrap_or_else(|| super::arm::SILENT.into()));
        }
        Ok(match self.step {
            Step::Locating if self.ticks % 2 == 1 => vec![Command::Positions],
            Step::Homing if self.ticks == 1 => vec![Command::Home],
            Step::Homing if self.ticks.is_multiple_of(HANDSHAKE_TICKS) => vec![Command::Positions],
            Step::Locating | Step::Homing => Vec::new(),
            _ if self.ticks % RETRY_TICKS != 1 => Vec::new(),
            Step::Greeting if self.ticks > HANDSHAKE_TICKS / 2 => {
                vec![Command::Handshake(self.section.model), Command::StockPosition]
            }
            Step::Greeting => vec![Command::Handshake(self.section.model)],
            Step::ClearingStop => vec![Command::ClearStop],
        })
    }
}

pub(super) const STOP_PRESSED: &str = "the AR4's stop button has been pressed. Make the cause safe, and release it.";
