//! Small moves that find out what the firmware cannot be asked. Each is one goal, which nothing then corrects.

use firmware_proto::ar4::{Command, Degrees, JOINTS};
use rig::Ar4Section;

use super::{Progress, is_sending_tick};
use crate::Ar4Fault;

/// The tool's roll, which moves it least.
const ROLL: usize = JOINTS - 1;
/// Nine steps of the roll.
const BUTTON_NUDGE_DEG: f64 = 0.4;
/// That takes 0.23 s, and the readings follow.
const BUTTON_TICKS: u32 = 35;
/// 22 steps of the coarsest joint, which take 0.37 s.
const MOTOR_NUDGE_DEG: f64 = 1.0;
const MOTOR_TICKS: u32 = 60;
/// Of the nudge. A joint that goes less far has stood still.
const STILL_SHARE: f64 = 0.3;
/// Halfway, by ratio, to the next setting of a stepper driver's switches.
const SOUND_SHARES: std::ops::Range<f64> = 0.7..1.4;
/// Any one line may be lost or damaged.
const MOST_TRIES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Question {
    /// Has the stop button been down since power-up? That latches nothing, and the button then stops nothing. But
    /// `RE` cancels a goal only while the button is up, so a sound arm does not move.
    Button,
    /// Does each joint go as far as it is told, and that way? Homing runs on steps alone.
    Motors,
}

#[derive(Clone, Debug)]
pub(super) struct Nudge {
    pub question: Question,
    section: Ar4Section,
    tries: u32,
    ticks: u32,
    from_deg: Degrees,
    /// How much of its nudge each joint went: in a sound try if it has had one, or else in the last.
    shares: [f64; JOINTS],
}

impl Nudge {
    pub fn new(question: Question, section: Ar4Section) -> Self {
        Self { question, section, tries: 0, ticks: 0, from_deg: [0.0; JOINTS], shares: [0.0; JOINTS] }
    }

    /// There and back, and first in the direction in which an unhomed arm goes on reading as one.
    fn nudge_deg(&self, joint: usize) -> f64 {
        let sign = if self.tries.is_multiple_of(2) { -1.0 } else { 1.0 };
        match self.question {
            Question::Button if joint == ROLL => sign * BUTTON_NUDGE_DEG,
            Question::Button => 0.0,
            Question::Motors => sign * MOTOR_NUDGE_DEG,
        }
    }

    pub fn poll(&mut self, measured_deg: &Degrees, may_move: bool, names: &[String], tick: u32) -> Progress {
        let is_button = self.question == Question::Button;
        if self.ticks == 0 && may_move {
            (self.from_deg, self.ticks) = (*measured_deg, 1);
            let goals_deg = std::array::from_fn(|joint| measured_deg[joint] + self.nudge_deg(joint));
            let goal = Command::MoveTo(self.section.fork.goals(self.section.model, &goals_deg));
            return Ok(Some(if is_button { vec![goal, Command::ClearStop] } else { vec![goal] }));
        }
        self.ticks += u32::from(self.ticks > 0);
        if self.ticks < if is_button { BUTTON_TICKS } else { MOTOR_TICKS } {
            return Ok(Some(is_sending_tick(tick).then_some(Command::Positions).into_iter().collect()));
        }
        for (joint, measured_deg) in measured_deg.iter().enumerate() {
            if self.nudge_deg(joint) != 0.0 && (is_button || !SOUND_SHARES.contains(&self.shares[joint])) {
                self.shares[joint] = (measured_deg - self.from_deg[joint]) / self.nudge_deg(joint);
            }
        }
        (self.tries, self.ticks) = (self.tries + 1, 0);
        match self.complaint(names) {
            Some(complaint) if self.tries == MOST_TRIES => Err(complaint),
            None if is_button || self.tries.is_multiple_of(2) => Ok(None),
            _ => Ok(Some(Vec::new())),
        }
    }

    fn complaint(&self, names: &[String]) -> Option<Ar4Fault> {
        if self.question == Question::Button {
            return (self.shares[ROLL].abs() > STILL_SHARE).then_some(Ar4Fault::StopDownFromStart);
        }
        let (name, &share) = names.iter().zip(&self.shares).find(|(_, share)| !SOUND_SHARES.contains(share))?;
        let (joint, model) = (name.clone(), self.section.model);
        Some(if share.abs() < STILL_SHARE {
            Ar4Fault::MotorStill { joint }
        } else if share < 0.0 {
            Ar4Fault::MotorReversed { joint, model }
        } else {
            Ar4Fault::WrongSteps { joint, share, model }
        })
    }
}
