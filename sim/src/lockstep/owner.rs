//! A routine in lock-step, with the simulated owner doing its chores.

use std::time::Duration;

use calibration::Calibration;
use controller::event::{Command, Game, Input, Output, Report};
use controller::routine::{Chore, Finding, Routine};
use rig::RigError;
use tower::Summary;

use super::{DryRun, Onlooker};
use crate::World;

pub struct Performed {
    pub played: Summary,
    pub findings: Vec<Finding>,
    pub world: World,
}

impl Performed {
    pub fn calibration(&self) -> Result<Calibration, RigError> {
        let found = self.findings.iter().find_map(|finding| match finding {
            Finding::Calibrated(calibration) => Some(Calibration::clone(calibration)),
            _ => None,
        });
        found.ok_or_else(|| RigError::uncalibrated(self.played.fault.as_deref().unwrap_or("it was stopped.")))
    }
}

struct Owner<F> {
    findings: Vec<Finding>,
    /// How many of them have been seen to.
    attended: usize,
    is_asked: bool,
    /// The options still to be chosen, before the first is chosen every time.
    answers: std::vec::IntoIter<usize>,
    on_finding: F,
}

/// `on_finding` sees each finding beside the truth of that moment. Every question gets its first option.
pub fn perform(
    world: World,
    routine: Routine,
    on_finding: impl FnMut(&Finding, &World),
) -> Result<Performed, RigError> {
    perform_answering(world, routine, Vec::new(), on_finding)
}

pub(super) fn perform_answering(
    world: World,
    routine: Routine,
    answers: Vec<usize>,
    on_finding: impl FnMut(&Finding, &World),
) -> Result<Performed, RigError> {
    let mut run = DryRun::new(world, Game { routine: Some(routine), ..Game::default() })?;
    let mut owner =
        Owner { findings: Vec::new(), attended: 0, is_asked: false, answers: answers.into_iter(), on_finding };
    let played = run.play(&mut owner);
    Ok(Performed { played, findings: owner.findings, world: run.world })
}

impl<F: FnMut(&Finding, &World)> Onlooker for Owner<F> {
    fn commands(&mut self) -> Vec<Command> {
        Vec::from_iter(std::mem::take(&mut self.is_asked).then(|| Command::Answer(self.answers.next().unwrap_or(0))))
    }

    fn exchange(&mut self, _now: Duration, _inputs: Vec<Input>, outputs: &[Output]) {
        for output in outputs {
            match output {
                Output::Report(Report::Found(finding)) => self.findings.push(finding.clone()),
                Output::Report(Report::Asked { .. }) => self.is_asked = true,
                _ => {}
            }
        }
    }

    fn attend(&mut self, world: &mut World) {
        for finding in &self.findings[std::mem::replace(&mut self.attended, self.findings.len())..] {
            (self.on_finding)(finding, world);
            match *finding {
                // It is the last thing asked for, and a game has a world of its own.
                Finding::Needs(Chore::BuildTower | Chore::BuildOnSheet) => {}
                Finding::Needs(chore) => world.do_chore(chore),
                _ => {}
            }
        }
    }
}
