//! Angles on one side, each bus's counts on the other.

use std::time::Duration;

use arm::{Joints, MAX_AXES};
use drivers::{BusState, Driver, ServoReading, driver_for};
use rig::{Bus, Link, Rig, Servo};

use crate::safety::guard::Approved;

/// An angle for every servo of the rig.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JointPositions {
    pub arm_rad: Joints,
    pub jaws_rad: f64,
    pub table_rad: f64,
}

impl JointPositions {
    /// In the order of [`Rig::servos`], for an arm of this many joints.
    pub fn angles_rad(&self, joints: usize) -> impl Iterator<Item = f64> + '_ {
        self.arm_rad.iter().copied().take(joints).chain([self.jaws_rad, self.table_rad])
    }

    fn from_angles(angles_rad: impl Iterator<Item = f64>) -> Self {
        let mut angles_rad: Vec<_> = angles_rad.collect();
        let table_rad = angles_rad.pop().unwrap_or_default();
        let jaws_rad = angles_rad.pop().unwrap_or_default();
        angles_rad.resize(MAX_AXES, 0.0);
        Self { arm_rad: Joints::from_vec(angles_rad), jaws_rad, table_rad }
    }
}

struct Channel {
    servo: Servo,
    wanted_counts: Option<i32>,
    /// A servo stops short by its dead band, so the goal leads by as much in the direction of travel.
    lead_counts: i32,
}

pub struct Servos {
    ports: Vec<(Bus, Box<dyn Driver>)>,
    channels: Vec<Channel>,
    releasing: bool,
    /// Of their full torque, from when they next take hold.
    pub torque_share: f64,
}

impl Servos {
    pub fn new(rig: &Rig) -> Self {
        let ports = rig.buses().into_iter().map(|bus| (bus.clone(), driver_for(rig, &bus))).collect();
        let channels = rig.servos().map(|(_, servo)| Channel { servo, wanted_counts: None, lead_counts: 0 }).collect();
        Self { ports, channels, releasing: false, torque_share: 1.0 }
    }

    /// Takes bytes from any port but the load cell's, split anywhere.
    pub fn receive(&mut self, link: Link, now: Duration, bytes: &[u8]) {
        if let Some((_, driver)) = self.ports.iter_mut().find(|(bus, _)| bus.link == link) {
            driver.receive(now, bytes);
        }
    }

    /// The bytes to write. Call it once a tick.
    pub fn poll(&mut self, now: Duration) -> Vec<(Link, Vec<u8>)> {
        let packets = self.ports.iter_mut().map(|(bus, driver)| (bus.link, driver.poll(now)));
        packets.filter(|(_, bytes)| !bytes.is_empty()).collect()
    }

    /// Whether a driver may begin a motion of its own, such as homing.
    pub fn allow_motion(&mut self, allowed: bool) {
        self.ports.iter_mut().for_each(|(_, driver)| driver.allow_motion(allowed));
    }

    /// Of all the ports together: a failure of any, or else the state of the one that is least far on.
    pub fn state(&self) -> BusState {
        let progress = |state: &BusState| match state {
            BusState::Failed(_) => 0,
            BusState::Starting => 1,
            BusState::Holding if self.releasing => 2,
            BusState::Ready => 3,
            BusState::Holding => 4,
        };
        self.ports.iter().map(|(_, driver)| driver.state()).min_by_key(progress).unwrap_or(BusState::Starting)
    }

    /// In the order of [`Rig::servos`].
    pub fn readings(&self) -> Vec<ServoReading> {
        self.gather(|driver| driver.readings().to_vec())
    }

    /// Starts to hold every joint where it is, if the state is `Ready`.
    pub fn engage(&mut self) {
        if self.state() == BusState::Ready {
            self.forget_commands();
            for (_, driver) in &mut self.ports {
                driver.limit_torque(self.torque_share);
                driver.engage();
            }
        }
    }

    /// Switches the torque off: **the arm falls** unless it is parked.
    pub fn release(&mut self) {
        self.releasing = true;
        self.ports.iter_mut().for_each(|(_, driver)| driver.release());
    }

    /// Forgets a failure and checks every servo afresh, so that the state goes through `Starting` to `Ready`.
    /// Servos that hold the arm up go on doing so.
    pub fn recover(&mut self) {
        self.forget_commands();
        self.ports.iter_mut().for_each(|(_, driver)| driver.recover());
    }

    /// The only way to a servo's goal, and it takes only what the guard has passed.
    pub fn command(&mut self, posture: &Approved) {
        let angles_rad = posture.posture().angles_rad(self.channels.len() - 2);
        let goals = self.channels.iter_mut().zip(angles_rad).map(|(channel, angle_rad)| {
            let counts = channel.servo.counts(angle_rad).round() as i32;
            if let Some(before) = channel.wanted_counts.replace(counts).filter(|&before| before != counts) {
                channel.lead_counts = (counts - before).signum() * i32::from(channel.servo.dead_band_counts);
            }
            counts + channel.lead_counts
        });
        let goals: Vec<_> = goals.collect();
        for (bus, driver) in &mut self.ports {
            driver.set_goals(&bus.servos.iter().map(|&servo| goals[servo]).collect::<Vec<_>>());
        }
    }

    /// The last command, as whole counts made it. Before the first, the goals with which the servos took hold.
    pub fn commanded(&self) -> JointPositions {
        let pairs = self.channels.iter().zip(self.gather(|driver| driver.goals_counts()));
        JointPositions::from_angles(
            pairs.map(|(channel, held)| channel.servo.angle_rad(channel.wanted_counts.unwrap_or(held).into())),
        )
    }

    pub fn measured(&self) -> JointPositions {
        let pairs = self.channels.iter().zip(self.readings());
        JointPositions::from_angles(
            pairs.map(|(channel, reading)| channel.servo.angle_rad(reading.position_counts.into())),
        )
    }

    /// When the servo that has been quiet longest last answered.
    pub fn measured_at(&self) -> Duration {
        self.readings().iter().map(|reading| reading.at).min().unwrap_or_default()
    }

    fn forget_commands(&mut self) {
        self.releasing = false;
        self.channels.iter_mut().for_each(|channel| (channel.wanted_counts, channel.lead_counts) = (None, 0));
    }

    /// One value for each servo, in the order of [`Rig::servos`].
    fn gather<T: Clone + Default>(&self, values: impl Fn(&dyn Driver) -> Vec<T>) -> Vec<T> {
        let mut all = vec![T::default(); self.channels.len()];
        for (bus, driver) in &self.ports {
            bus.servos.iter().zip(values(driver.as_ref())).for_each(|(&servo, value)| all[servo] = value);
        }
        all
    }
}
