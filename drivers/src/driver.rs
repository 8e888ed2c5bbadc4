//! What every driver of a port with servos on it does.

use std::time::Duration;

use rig::{Bus, Protocol, Rig, Role, Servo};

use super::ar4::{Ar4Arm, Ar4Gripper};
use super::feetech::FeetechBus;
use super::{BusState, ServoBus, ServoReading, ServoSpec};

/// Slices are in the order of [`Bus::servos`], and in the counts of each [`Servo`].
pub trait Driver {
    /// Takes bytes from the port, split anywhere.
    fn receive(&mut self, now: Duration, bytes: &[u8]);
    /// The bytes to write. Call it once a tick: waits are counted in calls, so that a stall of the host is never
    /// blamed on a servo.
    fn poll(&mut self, now: Duration) -> Vec<u8>;
    fn state(&self) -> BusState;
    fn readings(&self) -> &[ServoReading];
    /// The share of its full torque that each servo gets from the next `engage`, where that can be set.
    fn limit_torque(&mut self, _share: f64) {}
    /// Whether the driver may begin a motion of its own, such as homing. At first it may not, and waits in the state
    /// that it has. One that has begun runs to its end.
    fn allow_motion(&mut self, _allowed: bool) {}
    /// Starts to hold every joint where it is. Does nothing unless the state is `Ready`; it then becomes `Holding`.
    fn engage(&mut self);
    /// The goals that hold the joints where they are, once the state is `Holding`.
    fn goals_counts(&self) -> Vec<i32>;
    /// Takes a goal for each servo, while the state is `Holding`. One that a servo would refuse fails the bus.
    fn set_goals(&mut self, goals_counts: &[i32]);
    /// Switches the torque off where that can be done, even after a failure.
    fn release(&mut self);
    /// Forgets a failure and checks every servo afresh. Those that hold the arm up go on doing so.
    fn recover(&mut self);
}

/// The driver for one of [`Rig::buses`].
pub fn driver_for(rig: &Rig, bus: &Bus) -> Box<dyn Driver> {
    let servos = rig.servos_on(bus).map(|(role, name, servo)| (name.to_owned(), servo, role == Role::Jaws));
    let spec = |(name, Servo { id, model, twin_id, p_gain, .. }, _)| ServoSpec { name, id, model, twin_id, p_gain };
    match (bus.protocol, rig.arm.ar4) {
        (Protocol::Feetech, _) => Box::new(FeetechBus::new(servos)),
        (Protocol::Ar4, Some(section)) => Box::new(Ar4Arm::new(servos.map(|(name, ..)| name).collect(), section)),
        (Protocol::Ar4Gripper, _) => Box::new(Ar4Gripper::default()),
        // A rig file cannot name an AR4 without its section.
        (Protocol::Dynamixel | Protocol::Ar4, _) => Box::new(ServoBus::new(servos.map(spec).collect())),
    }
}

impl Driver for ServoBus {
    fn receive(&mut self, now: Duration, bytes: &[u8]) {
        self.receive(now, bytes);
    }

    fn poll(&mut self, now: Duration) -> Vec<u8> {
        self.poll(now)
    }

    fn state(&self) -> BusState {
        self.state()
    }

    fn readings(&self) -> &[ServoReading] {
        self.readings()
    }

    fn limit_torque(&mut self, share: f64) {
        self.limit_torque(share);
    }

    fn engage(&mut self) {
        self.engage();
    }

    fn goals_counts(&self) -> Vec<i32> {
        self.readings().iter().map(|reading| reading.position_counts).collect()
    }

    fn set_goals(&mut self, goals_counts: &[i32]) {
        self.set_goals(goals_counts);
    }

    fn release(&mut self) {
        self.release();
    }

    fn recover(&mut self) {
        self.recover();
    }
}
