//! Torque on at the start of a game, and off at its end.

use std::time::Duration;

use arm::tool::{self, End};

use super::travel::JOINT_PACE;
use super::{Robot, Step};
use crate::body::Halt;
use crate::drivers::BusState;

/// An arm on its rest is at least this near its park pose. From farther off, the way there is unknown.
const NEAR_PARK_RAD: f64 = 0.25;
/// For the last packets to reach the servos.
const RELEASE_TIME: Duration = Duration::from_millis(200);

impl Robot {
    /// Checks the devices, and takes hold of the arm on its rest.
    pub(super) async fn wake(&mut self) -> Step {
        self.doing("checking the servos and the load cell");
        self.until(|body| body.load_cell.latest().filter(|_| body.servos.state() == BusState::Ready)).await?;
        self.check_directions()?;
        let park_rad = self.rig.per_joint(|joint| joint.park_rad);
        let (joint, off_rad) = (self.body().servos.measured().arm_rad - park_rad).abs().argmax();
        if off_rad > NEAR_PARK_RAD {
            return Err(Halt::Fault(format!(
                "the {} is {:.0}° from its `park_rad`. Switch the arm off while holding it, lay it on its rest with the probe forward, and start again.",
                self.rig.arm.joints[joint].name,
                off_rad.to_degrees()
            )));
        }
        self.body().servos.engage();
        self.until(|body| (body.servos.state() == BusState::Holding).then(|| body.take_control())).await?;
        self.body().arm.go_to(park_rad, JOINT_PACE);
        self.set_jaws(tool::JAWS_OPEN_M);
        self.finish_moving().await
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
        self.stand_back().await?;
        self.body().arm.go_to(self.rig.per_joint(|joint| joint.park_rad), JOINT_PACE);
        self.settle().await?;
        self.body().give_up_control();
        self.wait(RELEASE_TIME).await
    }

    /// Takes the tool to just above its rest, out of the way of people and of the camera.
    pub(super) async fn stand_back(&mut self) -> Step {
        let park_rad = self.rig.per_joint(|joint| joint.park_rad);
        let parked = self.body().model.table_from_tool(&park_rad) * End::Probe.tool_from_tip();
        self.travel(End::Probe, parked.translation.vector, None).await
    }
}
