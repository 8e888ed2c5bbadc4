//! Torque on and off, and how the servos bear it.

use std::time::Duration;

use calibration::ArmEstimator;
use drivers::{BusState, ServoReading};
use rig::{Rig, Role};

use super::{Motion, Step};
use crate::control::servos::Servos;
use crate::event::{Activity, Fault};

/// For the last packets to reach the servos.
const RELEASE_TIME: Duration = Duration::from_millis(200);
/// A person is told why nothing moves after this long, and it is a fault after this long.
const EXPLAIN_WAIT_AFTER: Duration = Duration::from_secs(12);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Ten degrees below where a servo needs a rest.
const COOL_BELOW_LIMIT_C: f64 = 20.0;
/// A game that has had to wait begins with room for several moves.
const COOLED_BELOW_LIMIT_C: f64 = 23.0;
const LONGEST_COOLING: Duration = Duration::from_secs(600);

impl Motion {
    /// Switches the torque on wherever the arm is, once every device answers and the camera vouches that no hand is near.
    pub async fn take_hold(&self) -> Step {
        self.cx.doing(Activity::CheckingDevices);
        if !self.is_ready_within(EXPLAIN_WAIT_AFTER).await? {
            tracing::warn!(
                "nothing moves until the camera has seen no hand, and no motion near the tower, for some seconds."
            );
            if !self.is_ready_within(LONGEST_WAIT).await? {
                return Err(Fault::NeverClear.into());
            }
        }
        self.check_directions()?;
        self.cx.control_mut().servos.engage();
        self.cx.control_mut().is_powered = true;
        self.bus_is(BusState::Holding).await?;
        self.cx.control_mut().take_control();
        Ok(())
    }

    /// Takes the torque off, whatever is wrong with any servo.
    pub async fn release(&self) -> Step {
        let cx = &self.cx;
        cx.even_if_halted(|| (self.bus_state() != BusState::Starting || cx.halt().is_some()).then_some(())).await;
        cx.control_mut().give_up_control();
        let end = cx.now() + RELEASE_TIME;
        cx.even_if_halted(|| (cx.now() > end).then_some(())).await;
        self.bus_is(BusState::Ready).await
    }

    /// From here until the torque is off, neither heat nor a failed load cell stops the arm.
    pub fn begin_parking(&self) {
        self.cx.control_mut().is_parking = true;
    }

    /// Takes the torque off once the arm has come to its rest.
    pub async fn lie_down(&self) -> Step {
        self.settle().await?;
        self.cx.control_mut().give_up_control();
        self.bus_is(BusState::Ready).await
    }

    pub fn is_powered(&self) -> bool {
        self.cx.control().is_powered
    }

    /// Names the servo that needs a rest, if one does.
    pub fn too_warm(&self) -> Option<String> {
        self.cx.control().too_warm()
    }

    /// Whether every servo could work for some minutes before it needs a rest.
    pub fn is_cool(&self) -> bool {
        self.is_below_limit_by(COOL_BELOW_LIMIT_C)
    }

    /// Before a game, waits on the rest for servos that are still warm, as an SO-101's are after its calibration.
    pub async fn start_cool(&self) -> Step {
        self.cx.devices_ready().await?;
        let is_on_rest = (self.measured().arm_rad - self.rig.rest_rad()).amax() < self.rig.on_rest_rad();
        if self.is_cool() || !is_on_rest || self.is_powered() {
            return Ok(());
        }
        tracing::warn!(
            "a servo is still warm, so the arm stays on its rest until it has cooled, for ten minutes at most."
        );
        let end = self.cx.now() + LONGEST_COOLING;
        self.cx.until(|| (self.is_below_limit_by(COOLED_BELOW_LIMIT_C) || self.cx.now() > end).then_some(())).await
    }

    fn is_below_limit_by(&self, margin_c: f64) -> bool {
        let is_cool = |reading: &ServoReading| reading.temperature_c <= reading.temperature_limit_c - margin_c;
        self.readings().iter().all(|(_, reading)| reading.temperature_limit_c == 0.0 || is_cool(reading))
    }

    pub fn bus_state(&self) -> BusState {
        self.cx.control().servos.state()
    }

    pub fn readings(&self) -> Vec<(Role, ServoReading)> {
        self.cx.control().servos.readings_by_role().collect()
    }

    /// Goes on with a rig whose geometry has been measured.
    pub fn adopt_geometry(&mut self, rig: Rig, estimator: ArmEstimator) {
        let mut control = self.cx.control_mut();
        control.estimator = estimator;
        control.take_control();
        self.rig = rig;
    }

    /// Starts the drivers again after a servo's zero has been changed in the rig. The torque must be off.
    pub fn adopt_zeros(&self) {
        let mut control = self.cx.control_mut();
        let torque_share = control.servos.torque_share;
        control.servos = Servos::new(&self.rig);
        control.servos.torque_share = torque_share;
    }

    async fn bus_is(&self, state: BusState) -> Step {
        self.cx.until(|| (self.bus_state() == state).then_some(())).await
    }

    /// False if it is the camera that keeps the arm waiting. A device that does so fails by itself.
    async fn is_ready_within(&self, time: Duration) -> Step<bool> {
        let mut clear_at = self.cx.now();
        let is_ready = || {
            let control = self.cx.control();
            if control.is_clear() {
                clear_at = control.now;
            }
            (control.is_clear() && control.is_ready())
                .then_some(true)
                .or((control.now > clear_at + time).then_some(false))
        };
        self.cx.until(is_ready).await
    }

    /// A servo that was reset to its factory settings would otherwise run backward.
    fn check_directions(&self) -> Step {
        for (role, reading) in self.readings() {
            if let Some(servo) = self.rig.servo(role).filter(|servo| servo.clockwise != reading.reversed) {
                let name = self.rig.servo_name(role).into();
                return Err(Fault::CountsBackward { servo: name, id: servo.id, clockwise: servo.clockwise }.into());
            }
        }
        Ok(())
    }
}
