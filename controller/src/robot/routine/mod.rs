//! What the robot does in place of a game.

mod calibrate;
mod doctor;
mod first_steps;
mod nudge;
mod touch;
mod tour;

use std::time::Duration;

use calibration::{Shot, Subject};
use perception::Region;
use perception::live::{Answer, Job};

use super::{Robot, Step};
use crate::body::Halt;
use crate::event::Report;
use crate::lookout::Lookout;
use crate::routine::{Chore, Finding, Routine};

impl Robot {
    pub(super) async fn perform(&mut self, routine: &Routine) -> Step {
        match *routine {
            Routine::Park => {
                self.body().is_parking = true;
                self.take_hold().await?;
                self.suppose_held_block();
                self.put_away().await
            }
            Routine::Release => self.release().await,
            Routine::Doctor => self.examine().await,
            Routine::Calibrate { weight_kg } => self.calibrate(weight_kg).await,
            Routine::CalibrateCamera => self.calibrate_camera().await,
            Routine::Jog { step_m } => self.jog(step_m).await,
            Routine::Feel { seconds } => self.show_force(seconds).await,
            Routine::Aim { ref slots } => self.aim_at_each(slots).await,
            Routine::Probe { slot } => self.probe_once(slot).await,
        }
    }

    fn found(&self, finding: Finding) {
        self.report(Report::Found(finding));
    }

    fn progress(&self, line: impl Into<String>) {
        self.found(Finding::Progress(line.into()));
    }

    /// Asks for a chore, and waits to be told that it is done.
    async fn have_done(&self, chore: Chore) -> Step {
        self.found(Finding::Needs(chore));
        self.ask_person(chore.to_string(), vec!["Go on".into()]).await?;
        let mut body = self.body();
        body.is_platter_bare |= chore == Chore::LayBoard;
        // What the person has brought or turned would otherwise pass for a hand that never leaves.
        body.lookout = Lookout::new(&self.rig, body.now);
        Ok(())
    }

    /// Whether a step failed by the routine's own judgement, so that the arm is still free to move.
    fn was_refused<T>(&self, step: &Step<T>) -> bool {
        matches!(step, Err(Halt::Fault(_))) && self.body().halt().is_none()
    }

    /// The tool, with the encoders as they read now.
    fn tool_subject(&self) -> Subject {
        let servos = &self.body().servos;
        Subject::Tool { measured_rad: servos.measured().arm_rad, commanded_rad: servos.commanded().arm_rad }
    }

    async fn shoot_tool(&self, region: Region) -> Step<Shot> {
        self.settle_in_view().await?;
        let frame = self.frame(region).await?;
        self.markers_in(frame, self.tool_subject()).await
    }

    async fn markers_in(&self, frame: perception::Frame, subject: Subject) -> Step<Shot> {
        match self.ask(Job::FindMarkers { frame }).await? {
            Answer::Markers(markers) => Ok(Shot::new(self.rig.tool(), subject, markers)),
            _ => Ok(Shot::new(self.rig.tool(), subject, Vec::new())),
        }
    }

    /// By the rig file's scale, and from the board's own zero.
    async fn mean_force_n(&self, time: Duration) -> Step<f64> {
        let (end, mut forces_n) = (self.body().now + time, Vec::new());
        self.until(|body| {
            forces_n.push(body.load_cell.latest()?.force_n);
            (body.now >= end).then(|| forces_n.iter().sum::<f64>() / forces_n.len() as f64)
        })
        .await
    }
}

fn refuse<T>(cause: impl Into<String>) -> Step<T> {
    Err(Halt::Fault(cause.into()))
}
