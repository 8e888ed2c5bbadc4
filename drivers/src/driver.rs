//! What every driver of a port with servos on it does.

use std::time::Duration;

use crate::{BusState, ServoReading};

/// Slices are in the order of [`rig::Bus::servos`], and in the counts of each [`rig::Servo`].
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
    /// Switches the torque off where that can be done, even after a failure: **the arm falls** unless it is parked.
    /// A bus that has not failed is `Ready` once every servo has confirmed it.
    fn release(&mut self);
    /// Forgets a failure and checks every servo afresh. Those that hold the arm up go on doing so.
    fn recover(&mut self);
}
