//! Holding still through a fault, and going on once a person has cleared it.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use arm::{Joints, Tool, ToolEnd};
use nalgebra::Vector3;

use super::ending::RETRY_AFTER;
use super::tilt::Tilt;
use super::{Robot, Step};
use crate::body::{HELD, Halt};
use crate::event::{Command, Report};
use crate::motion::Pace;

/// A tool that has strayed less than this from its path creeps back to it. One that strayed more has fallen or been moved.
const STRAYED_M: f64 = 0.025;
const STRAYED_RAD: f64 = 0.15;
const CREEP_BACK_PACE: Pace = Pace { speed: 0.06, acceleration: 0.2 };

impl Robot {
    /// Does a step, and after each fault waits for a person and begins the step again.
    /// First, if a servo is too warm and the jaws are empty, it rests the arm.
    pub(super) async fn despite_faults<T>(&mut self, mut step: impl AsyncFnMut(&mut Self) -> Step<T>) -> Step<T> {
        let mut ready = self.rest_if_warm().await;
        loop {
            let halt = match ready {
                Ok(()) => match step(self).await {
                    Err(halt) => halt,
                    done => return done,
                },
                Err(halt) => halt,
            };
            let Halt::Fault(cause) = halt else { return Err(halt) };
            self.wait_for_person(cause).await?;
            let stopped_at_rad = self.body().arm.at;
            ready = self.carry_on(&stopped_at_rad).await;
        }
    }

    /// Raises a fault between two steps, and returns once a person has cleared it.
    pub(super) async fn hold_for(&mut self, cause: &str) -> Step {
        let mut fault = Some(Halt::Fault(cause.into()));
        self.despite_faults(async |_| fault.take().map_or(Ok(()), Err)).await
    }

    async fn rest_if_warm(&mut self) -> Step {
        let Some(cause) = self.parked_for_heat().filter(|_| self.grasp.is_none()) else { return Ok(()) };
        self.park().await?;
        Err(Halt::Fault(cause))
    }

    /// What to say once the arm has parked, if a servo needs that.
    fn parked_for_heat(&self) -> Option<String> {
        let body = self.body();
        let name = body.too_warm()?;
        Some(format!("the {name}'s servo is getting too hot, so the arm has parked. Let it cool for ten minutes."))
    }

    /// The arm parks meanwhile if it gets too warm.
    async fn wait_for_person(&mut self, cause: String) -> Step {
        self.body().fault(cause.clone());
        // Whoever asked for a hold knows of it, and may lift it at once. Any other fault must be read first.
        if cause != HELD {
            self.body().requests.retain(|request| *request != Command::Resume);
        }
        self.report(Report::Fault(cause.clone()));
        let mut next_try_at = Duration::ZERO;
        while !self.is_resumed_before_warm(next_try_at).await? {
            let parked = self.parked_for_heat();
            match self.retreat().await {
                Ok(()) => self.report(Report::Fault(parked.unwrap_or_default())),
                Err(Halt::Fault(obstacle)) => tracing::warn!("the arm is getting too hot, and cannot park: {obstacle}"),
                Err(halt) => return Err(halt),
            }
            self.body().fault(cause.clone());
            next_try_at = self.body().now + RETRY_AFTER;
        }
        self.body().requests.retain(|request| *request != Command::Resume);
        self.body().resume();
        self.report(Report::Resumed);
        Ok(())
    }

    async fn is_resumed_before_warm(&self, next_try_at: Duration) -> Step<bool> {
        poll_fn(|_| {
            let body = self.body();
            match body.halt() {
                Some(Halt::Fault(_)) | None if body.is_braking() => Poll::Pending,
                Some(Halt::Fault(_)) | None if body.requests.contains(&Command::Resume) => Poll::Ready(Ok(true)),
                Some(Halt::Fault(_)) | None if body.too_warm().is_some() && body.now >= next_try_at => {
                    Poll::Ready(Ok(false))
                }
                Some(Halt::Fault(_)) | None => Poll::Pending,
                Some(halt) => Poll::Ready(Err(halt.clone())),
            }
        })
        .await
    }

    /// Takes hold of the arm again, and unless it has a block to see to, gets clear of the tower and looks.
    async fn carry_on(&mut self, stopped_at_rad: &Joints) -> Step {
        if !self.awake {
            return Ok(());
        }
        // The probe may be pressing on a block, which would spoil its zero.
        self.body().touch.is_expected = true;
        self.take_hold().await?;
        self.regain_path(stopped_at_rad).await?;
        if self.rest.is_some() {
            self.leave_rest().await?;
        }
        let is_free = self.grasp.is_none() && !self.tower().blocks.is_empty();
        if is_free {
            self.body().held = None;
            self.back_clear_with_open_jaws().await?;
            self.jaws_tilt = Tilt::LEVEL;
        }
        self.settle().await?;
        self.body().zero_force();
        self.body().touch.is_expected = false;
        if self.body().lookout.expects_bump && is_free {
            self.survey().await?;
        } else if is_free {
            self.look_twice().await?;
        }
        Ok(())
    }

    async fn regain_path(&mut self, stopped_at_rad: &Joints) -> Step {
        let stopped_at = self.body().model.table_from_tool(stopped_at_rad) * Tool::DRAWN.tool_from_tip(self.end);
        let strayed = stopped_at.inv_mul(&self.planned_tip());
        let was_swapping = (stopped_at.rotation * Vector3::z()).angle(&Vector3::z()) > STRAYED_RAD;
        if strayed.translation.vector.norm() < STRAYED_M && strayed.rotation.angle() < STRAYED_RAD && !was_swapping {
            self.body().arm.go_to(*stopped_at_rad, CREEP_BACK_PACE);
            return self.finish_moving().await;
        }
        self.leave_block_if_borne().await?;
        if self.grasp.is_none() {
            self.free_jaws().await?;
        }
        self.go_home(if self.grasp.is_some() { ToolEnd::Jaws } else { ToolEnd::Probe }).await
    }

    /// Readies jaws that carry no block to leave the tower.
    pub(super) async fn free_jaws(&self) -> Step {
        // Shut jaws were nudging a block, and would sweep its neighbours if they opened there.
        let is_shut = Tool::DRAWN.jaws.gap_m(self.body().jaws.at.x) < self.rig.blocks.width_m / 2.0;
        self.set_jaws(if is_shut || self.is_spreading { Tool::DRAWN.jaws.shut_m } else { Tool::DRAWN.jaws.open_m });
        self.finish_moving().await
    }

    async fn back_clear_with_open_jaws(&mut self) -> Step {
        self.free_jaws().await?;
        self.back_clear().await?;
        self.is_spreading = false;
        self.set_jaws(Tool::DRAWN.jaws.open_m);
        self.finish_moving().await
    }
}
