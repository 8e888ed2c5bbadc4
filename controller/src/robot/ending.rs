//! However a game ends, the program stays with a powered arm until it lies on its rest or in someone's hands.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use super::{Robot, Step};
use crate::body::{Body, Halt};
use crate::event::{Command, Report};

/// A warm arm that could not park tries again after this long.
pub(super) const RETRY_AFTER: Duration = Duration::from_secs(10);
/// Servos that have been silent this long are switched off, or past any help from here.
const OUT_OF_TOUCH_AFTER: Duration = Duration::from_secs(5);
const OUT_OF_TOUCH: &str = "the arm could not be parked, and its heat cannot be watched. If it is still powered, hold it and switch \
                            it off; or put the cause right, and run `jenga park`.";

enum Wish {
    Park,
    LetGo,
}

impl Robot {
    /// Holds still, and watches the servos' heat, until told to park or until that cannot wait. Fails only if it can do neither.
    pub(super) async fn shut_down(&mut self) -> Result<(), &'static str> {
        if !self.body().is_powered {
            return Ok(());
        }
        self.report(Report::Ending);
        let (mut obstacle, mut next_try_at) = (None::<String>, Duration::ZERO);
        loop {
            let why = obstacle.as_ref().map(|cause| format!(" It could not park: {cause}")).unwrap_or_default();
            let question = format!("The arm is holding still, and parks by itself only if it gets too warm.{why}");
            let options = ["Park: its reach is clear", "Let go: I am holding the arm"].map(Into::into).into();
            self.body().requests.clear();
            self.report(Report::Asked { question, options });
            let wish = self.await_wish(next_try_at, obstacle.is_some()).await;
            self.report(Report::Answered);
            let done = match wish.ok_or(OUT_OF_TOUCH)? {
                Wish::Park => self.retreat().await,
                Wish::LetGo => {
                    self.body().resume();
                    self.release().await
                }
            };
            obstacle = match done {
                Err(Halt::Fault(_)) if !self.body().is_powered => return Err(OUT_OF_TOUCH),
                _ if !self.body().is_powered => return Ok(()),
                Err(Halt::Fault(cause)) => Some(cause),
                _ => None,
            };
            self.body().fault(obstacle.clone().unwrap_or_default());
            next_try_at = self.body().now + RETRY_AFTER;
        }
    }

    /// None if there is no point in waiting.
    async fn await_wish(&self, next_try_at: Duration, has_failed: bool) -> Option<Wish> {
        let (joints, asked_at) = (self.rig.arm.joints.len(), self.body().now);
        let can_watch = |body: &Body| {
            let readings = &body.servos.readings()[..joints];
            let heard_at = readings.iter().map(|reading| reading.at).fold(asked_at, Duration::max);
            // An AR4's steppers have no thermometer, and are made to stay powered.
            let has_thermometer = readings.iter().any(|reading| reading.temperature_limit_c > 0.0);
            body.now < heard_at + OUT_OF_TOUCH_AFTER && (has_thermometer || !has_failed)
        };
        poll_fn(|_| {
            let body = self.body();
            let is_due = body.too_warm().is_some() && body.now >= next_try_at;
            match () {
                () if body.is_braking() => Poll::Pending,
                () if body.requests.contains(&Command::Answer(1)) => Poll::Ready(Some(Wish::LetGo)),
                () if !can_watch(&body) => Poll::Ready(None),
                () if is_due || body.requests.contains(&Command::Answer(0)) => Poll::Ready(Some(Wish::Park)),
                () => Poll::Pending,
            }
        })
        .await
    }

    /// From a halt anywhere to the rest. A block that the tower does not bear comes along in the jaws.
    pub(super) async fn retreat(&mut self) -> Step {
        self.body().resume();
        self.body().is_parking = true;
        // The probe may be pressing on a block.
        self.body().touch.is_expected = true;
        self.take_hold().await?;
        self.doing("parking");
        self.leave_block_if_borne().await?;
        if self.awake && self.grasp.is_none() {
            self.free_jaws().await?;
        }
        self.put_away().await
    }
}
