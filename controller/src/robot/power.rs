//! Torque on at the start of a game, and off at its end.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use arm::Joints;
use arm::tool::{self, End};

use super::{Robot, Step};
use crate::body::{Body, Halt};
use crate::drivers::BusState;
use crate::motion::Pace;

/// An arm this near a pose needs no planned way there.
const NEAR_RAD: f64 = 0.15;
/// The camera is not watching yet, and the wrist clears the shelf by only 5 mm.
const REST_PACE: Pace = Pace { speed: 0.8, acceleration: 1.6 };
/// For the last packets to reach the servos.
const RELEASE_TIME: Duration = Duration::from_millis(200);

impl Robot {
    /// Checks the devices, takes hold of the arm wherever it is, and brings it to its park pose.
    pub(super) async fn wake(&mut self) -> Step {
        self.take_hold().await?;
        self.set_jaws(tool::JAWS_OPEN_M);
        let park_rad = self.rig.park_rad();
        if !self.leave_rest().await? && (self.body().arm.at - park_rad).amax() > NEAR_RAD {
            self.finish_moving().await?;
            self.go_home(End::Probe).await?;
        }
        self.glide_through([park_rad]);
        self.finish_moving().await?;
        self.awake = true;
        Ok(())
    }

    /// Takes an arm that is on its rest, or swinging to it, to its park pose. False if it is elsewhere.
    pub(super) async fn leave_rest(&self) -> Step<bool> {
        let (beside_rad, rest_rad, at_rad) = (self.rig.beside_rest_rad(), self.rig.rest_rad(), self.body().arm.at);
        let mut on_swing_rad = rest_rad;
        on_swing_rad.x = at_rad.x.clamp(rest_rad.x.min(beside_rad.x), rest_rad.x.max(beside_rad.x));
        if (at_rad - on_swing_rad).amax() > NEAR_RAD {
            return Ok(false);
        }
        self.glide_through([on_swing_rad, beside_rad, self.rig.park_rad()]);
        self.finish_moving().await.map(|()| true)
    }

    pub(super) async fn take_hold(&mut self) -> Step {
        self.doing("checking the devices");
        self.until(|body| body.is_ready().then_some(())).await?;
        self.check_directions()?;
        self.body().servos.engage();
        self.until(|body| (body.servos.state() == BusState::Holding).then(|| body.take_control())).await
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
        let Some(((name, servo), _)) = pairs.find(|((_, servo), reading)| servo.clockwise != reading.reversed) else {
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
        if !self.tower().blocks.is_empty() {
            self.stand_back().await?;
        }
        self.glide_through([self.rig.park_rad(), self.rig.beside_rest_rad(), self.rig.rest_rad()]);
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
        let parked = self.body().model.table_from_tool(&park_rad) * End::Probe.tool_from_tip();
        self.travel(End::Probe, parked.translation.vector, None).await
    }
}
