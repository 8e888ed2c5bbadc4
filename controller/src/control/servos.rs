//! Angles on one side, each bus's counts on the other.

use std::time::Duration;

use drivers::{BusState, Driver, ServoReading, driver_for};
use rig::{Bus, Link, Rig, Role, Servo};

use crate::control::joint_positions::JointPositions;
use crate::safety::guard::Approved;

struct Channel {
    role: Role,
    servo: Servo,
    wanted_counts: Option<i32>,
    /// A servo stops short by its dead band, so the goal leads by as much in the direction of travel.
    lead_counts: i32,
}

impl Channel {
    fn goal_counts(&mut self, angle_rad: f64) -> i32 {
        let counts = self.servo.counts(angle_rad).round() as i32;
        if let Some(before) = self.wanted_counts.replace(counts).filter(|&before| before != counts) {
            self.lead_counts = (counts - before).signum() * i32::from(self.servo.dead_band_counts);
        }
        counts + self.lead_counts
    }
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
        let channels =
            rig.servos().map(|(role, _, servo)| Channel { role, servo, wanted_counts: None, lead_counts: 0 }).collect();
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
        self.readings_by_role().map(|(_, reading)| reading).collect()
    }

    /// In the order of [`Rig::servos`].
    pub fn readings_by_role(&self) -> impl Iterator<Item = (Role, ServoReading)> {
        self.channels.iter().filter_map(|channel| Some((channel.role, self.reading(channel.role)?)))
    }

    /// `None` of a part that the rig lacks.
    pub fn reading(&self, role: Role) -> Option<ServoReading> {
        self.find(role).map(|(driver, place)| driver.readings()[place])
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
        for (bus, driver) in &mut self.ports {
            let channels = self.channels.iter_mut().filter(|channel| bus.servos.contains(&channel.role));
            let goals = channels.map(|channel| channel.goal_counts(posture.posture().angle_rad(channel.role)));
            driver.set_goals(&goals.collect::<Vec<_>>());
        }
    }

    /// The last command, as whole counts made it. Before the first, the goals with which the servos took hold.
    pub fn commanded(&self) -> JointPositions {
        let held_counts = |role| self.find(role).and_then(|(driver, place)| driver.goals_counts().get(place).copied());
        self.positions(|channel| channel.wanted_counts.or_else(|| held_counts(channel.role)))
    }

    pub fn measured(&self) -> JointPositions {
        self.positions(|channel| self.reading(channel.role).map(|reading| reading.position_counts))
    }

    /// When the servo that has been quiet longest last answered.
    pub fn measured_at(&self) -> Duration {
        self.readings_by_role().map(|(_, reading)| reading.at).min().unwrap_or_default()
    }

    fn forget_commands(&mut self) {
        self.releasing = false;
        self.channels.iter_mut().for_each(|channel| (channel.wanted_counts, channel.lead_counts) = (None, 0));
    }

    /// A servo's driver, and its place on that bus.
    fn find(&self, role: Role) -> Option<(&dyn Driver, usize)> {
        self.ports
            .iter()
            .find_map(|(bus, driver)| Some((driver.as_ref(), bus.servos.iter().position(|&on| on == role)?)))
    }

    fn positions(&self, counts: impl Fn(&Channel) -> Option<i32>) -> JointPositions {
        let mut positions = JointPositions::default();
        for channel in &self.channels {
            positions.set(channel.role, channel.servo.angle_rad(counts(channel).unwrap_or_default().into()));
        }
        positions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_that_is_absent_has_no_reading_and_stands_at_zero() {
        let whole = Rig::preset("wx250s").unwrap();
        let without_jaws = Rig { jaws: None, ..whole.clone() };
        let without_table = Rig { turntable: None, ..whole };
        for (rig, absent, present) in
            [(without_jaws, Role::Jaws, Role::Turntable), (without_table, Role::Turntable, Role::Jaws)]
        {
            let servos = Servos::new(&rig);
            assert!(servos.reading(absent).is_none());
            assert!(servos.readings_by_role().map(|(role, _)| role).eq((0..6).map(Role::Joint).chain([present])));
            for positions in [servos.measured(), servos.commanded()] {
                assert_eq!(positions.angle_rad(absent), 0.0);
                assert_eq!(positions.angle_rad(present), rig.servo(present).unwrap().angle_rad(0.0));
            }
        }
    }
}
