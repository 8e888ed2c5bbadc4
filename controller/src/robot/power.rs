//! Torque on at the start of a game, and off at its end.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use arm::{Joints, Tool, ToolEnd};
use drivers::BusState;

use super::{Robot, Step};
use crate::body::{Body, Halt};
use crate::motion::Pace;

/// An arm this near its way to the rest needs no planned way there.
const NEAR_RAD: f64 = 0.15;
/// The wrist clears the shelf by only 5 mm.
const REST_PACE: Pace = Pace { speed: 0.8, acceleration: 1.6 };
/// For the last packets to reach the servos.
const RELEASE_TIME: Duration = Duration::from_millis(200);
/// A person is told why nothing moves after this long, and it is a fault after this long.
const EXPLAIN_WAIT_AFTER: Duration = Duration::from_secs(12);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const NEVER_CLEAR: &str = "the camera cannot rule out a hand, since something near the tower keeps moving or looks like one. Stand clear, \
                           keep people and screens out of the background, and use a light that does not flicker.";

impl Robot {
    /// Checks the devices, takes hold of the arm wherever it is, and brings it to its park pose with empty, open jaws.
    pub(super) async fn wake(&mut self) -> Step {
        self.take_hold().await?;
        self.suppose_held_block();
        if !self.leave_rest().await? {
            self.go_home(ToolEnd::Probe).await?;
        }
        if self.body().held.is_some() {
            let question =
                "The jaws may still hold a block. Pull it from them, lay it on top of the tower, and stand clear.";
            self.insist(question.into(), vec!["They are empty".into()]).await?;
            self.body().held = None;
        }
        // They now point down at the baseboard, well away from the tower.
        self.set_jaws(Tool::DRAWN.jaws.open_m);
        self.finish_moving().await?;
        self.awake = true;
        Ok(())
    }

    /// The nearest pose on the swing between the rest and the place beside it, if the arm is near that and clear of the tower.
    pub(super) fn on_swing_rad(&self) -> Option<Joints> {
        let (beside_rad, rest_rad, at_rad) = (self.rig.beside_rest_rad(), self.rig.rest_rad(), self.body().arm.at);
        let mut on_swing_rad = rest_rad;
        on_swing_rad.x = at_rad.x.clamp(rest_rad.x.min(beside_rad.x), rest_rad.x.max(beside_rad.x));
        ((at_rad - on_swing_rad).amax() <= NEAR_RAD && self.crowding_tower()(&at_rad) == 0.0).then_some(on_swing_rad)
    }

    /// Takes an arm that is on its rest, or swinging to it, to its park pose. False if it is elsewhere.
    pub(super) async fn leave_rest(&self) -> Step<bool> {
        let Some(on_swing_rad) = self.on_swing_rad() else { return Ok(false) };
        self.glide_through([on_swing_rad, self.rig.beside_rest_rad(), self.rig.park_rad()]);
        self.finish_moving().await.map(|()| true)
    }

    pub(super) async fn take_hold(&mut self) -> Step {
        self.doing("checking the devices, and that no hand is near");
        if !self.is_ready_within(EXPLAIN_WAIT_AFTER).await? {
            tracing::warn!(
                "nothing moves until the camera has seen no hand, and no motion near the tower, for some seconds."
            );
            if !self.is_ready_within(LONGEST_WAIT).await? {
                return Err(Halt::Fault(NEVER_CLEAR.into()));
            }
        }
        self.check_directions()?;
        self.body().servos.engage();
        self.body().is_powered = true;
        self.until(|body| (body.servos.state() == BusState::Holding).then(|| body.take_control())).await
    }

    /// False if it is the camera that keeps the arm waiting. A device that does so fails by itself.
    async fn is_ready_within(&self, time: Duration) -> Step<bool> {
        let mut clear_at = self.body().now;
        self.until(|body| {
            if body.is_clear() {
                clear_at = body.now;
            }
            (body.is_clear() && body.is_ready()).then_some(true).or((body.now > clear_at + time).then_some(false))
        })
        .await
    }

    /// Takes the torque off, whatever is wrong with any servo.
    pub(super) async fn release(&self) -> Step {
        let when = |ready: fn(&Body, Duration) -> bool, since: Duration| {
            poll_fn(move |_| if ready(&self.body(), since) { Poll::Ready(()) } else { Poll::Pending })
        };
        when(|body, _| body.servos.state() != BusState::Starting || body.halt().is_some(), Duration::ZERO).await;
        self.body().give_up_control();
        let released_at = self.body().now;
        when(|body, since| body.now > since + RELEASE_TIME, released_at).await;
        self.until(|body| (body.servos.state() == BusState::Ready).then_some(())).await
    }

    /// A servo that was reset to its factory settings would otherwise run backward.
    fn check_directions(&self) -> Step {
        let body = self.body();
        let mut pairs = self.rig.servos().zip(body.servos.readings());
        let Some(((_, name, servo), _)) = pairs.find(|((.., servo), reading)| servo.clockwise != reading.reversed)
        else {
            return Ok(());
        };
        Err(Halt::Fault(format!(
            "the {name} (id {}) counts the other way from the rig file's `clockwise = {}`. It may have been reset: restore its drive mode with the maker's software.",
            servo.id, servo.clockwise
        )))
    }

    /// Lays the arm on its rest, and only then takes the torque off.
    pub(super) async fn park(&mut self) -> Step {
        self.doing("parking");
        self.body().is_parking = true;
        if !self.tower().blocks.is_empty() {
            self.stand_back().await?;
        }
        self.glide_through([self.rig.park_rad(), self.rig.beside_rest_rad(), self.rig.rest_rad()]);
        self.lie_down().await
    }

    /// The same from any pose, with the jaws as they are.
    pub(super) async fn put_away(&mut self) -> Step {
        let rest_rad = self.rig.rest_rad();
        match self.on_swing_rad() {
            // Until it is calibrated, only the waist is known to turn the right way.
            Some(_) if self.rig.measured.is_none() => {
                let mut swung_rad = self.body().arm.at;
                swung_rad.x = rest_rad.x;
                self.glide_through([swung_rad]);
            }
            Some(on_swing_rad) => self.glide_through([on_swing_rad, rest_rad]),
            None => {
                self.go_home(ToolEnd::Probe).await?;
                self.glide_through([self.rig.beside_rest_rad(), rest_rad]);
            }
        }
        self.end = ToolEnd::Probe;
        if self.body().held.is_some() {
            tracing::warn!("the jaws may hold a block. Pull it from them once the arm is on its rest.");
        }
        self.lie_down().await
    }

    async fn lie_down(&self) -> Step {
        self.settle().await?;
        self.body().give_up_control();
        self.until(|body| (body.servos.state() == BusState::Ready).then_some(())).await
    }

    pub(super) fn glide_through(&self, poses_rad: impl IntoIterator<Item = Joints>) {
        let Pace { speed, acceleration } = self.joint_pace();
        let pace = Pace { speed: speed.min(REST_PACE.speed), acceleration: acceleration.min(REST_PACE.acceleration) };
        poses_rad.into_iter().for_each(|pose_rad| self.body().arm.go_to(pose_rad, pace));
    }

    /// Takes the tool to its park pose, out of the way of people and of the camera.
    pub(super) async fn stand_back(&mut self) -> Step {
        let park_rad = self.rig.park_rad();
        let parked = self.body().model.table_from_tool(&park_rad) * Tool::DRAWN.tool_from_tip(ToolEnd::Probe);
        self.travel(ToolEnd::Probe, parked.translation.vector, None).await
    }
}
