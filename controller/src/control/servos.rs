//! Angles on one side, each bus's counts on the other.

use std::time::Duration;

use arm::Joints;
use calibration::ServoModel;
use drivers::{BusState, Driver, ServoReading, driver_for};
use rig::{Bus, Link, Protocol, Rig, Role, Servo};

use crate::control::compensator::{Compensator, JointState};
use crate::control::joint_positions::JointPositions;
use crate::safety::guard::Approved;

struct Channel {
    role: Role,
    servo: Servo,
    wanted_counts: Option<i32>,
    /// Only for a joint of the arm that a servo drives. A stepper neither droops nor stops short.
    compensator: Option<Compensator>,
}

impl Channel {
    fn goal_counts(&mut self, state: JointState) -> i32 {
        let counts = self.servo.counts(state.wanted_rad).round() as i32;
        self.wanted_counts = Some(counts);
        let Some(compensator) = &mut self.compensator else { return counts };
        let [low, high] = self.servo.limits_counts.unwrap_or([0, self.servo.counts_per_turn as i32 - 1]);
        (self.servo.counts(compensator.goal_rad(state)).round() as i32).clamp(low.min(counts), high.max(counts))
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
        let compensator = |role| match role {
            Role::Joint(joint) if rig.arm.protocol != Protocol::Ar4 => {
                Some(Compensator::new(rig, ServoModel::for_joint(rig, joint)))
            }
            _ => None,
        };
        let channel = |(role, _, servo)| Channel { role, servo, wanted_counts: None, compensator: compensator(role) };
        let channels = rig.servos().map(channel).collect();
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
    /// `loads_nm` are gravity's torques there. Unless it `may_correct`, a joint that has stopped short is left so.
    pub fn command(&mut self, posture: &Approved, loads_nm: &Joints, may_correct: bool) {
        let measured = self.measured();
        let state = |role| JointState {
            wanted_rad: posture.posture().angle_rad(role),
            measured_rad: measured.angle_rad(role),
            load_nm: if let Role::Joint(joint) = role { loads_nm[joint] } else { 0.0 },
            may_correct,
        };
        for (bus, driver) in &mut self.ports {
            let channels = self.channels.iter_mut().filter(|channel| bus.servos.contains(&channel.role));
            driver.set_goals(&channels.map(|channel| channel.goal_counts(state(channel.role))).collect::<Vec<_>>());
        }
    }

    /// Whether every joint of the arm is where it was last wanted, or as near as it will get.
    pub fn have_arrived(&self) -> bool {
        self.compensators().all(Compensator::has_arrived)
    }

    /// What has been learned of the arm's servos, from the base outward.
    pub fn models(&self) -> Vec<ServoModel> {
        self.compensators().map(|compensator| compensator.model).collect()
    }

    /// Forgets how hard each joint has been pressing, which a joint that was held back would otherwise go on doing.
    pub fn relax(&mut self) {
        self.channels.iter_mut().flat_map(|channel| &mut channel.compensator).for_each(Compensator::restart);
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
        self.channels.iter_mut().for_each(|channel| channel.wanted_counts = None);
        self.relax();
    }

    fn compensators(&self) -> impl Iterator<Item = &Compensator> {
        self.channels.iter().flat_map(|channel| &channel.compensator)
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
