//! The boards that drive a rig's servos, one on each port.

use std::time::Duration;

use firmware_proto::feetech::registers as feetech;
use rig::{Bus, Link, Protocol, Rig, Role, Servo};

use super::ar4::{Ar4Board, Ar4Setup, GripperBoard, Sketch};
use super::board::Board;
use super::dynamixel::{DynamixelBus, ServoSetup};
use super::feetech::FeetechBus;
use super::motors::Motors;
use super::trouble::ServoTrouble;
use super::wire::LinkQuality;
use crate::Errors;

/// A servo in its joint, as it is found when the power comes on.
#[derive(Clone, Copy)]
pub struct Mounted {
    pub role: Role,
    pub servo: Servo,
    pub position_counts: f64,
}

pub struct ServoPorts {
    /// The arm's first.
    ports: Vec<(Bus, Box<dyn Board>)>,
    servos: Vec<Mounted>,
}

impl ServoPorts {
    pub fn new(rig: &Rig, servos: Vec<Mounted>, seed: u64, errors: Errors) -> Self {
        let port = |(bus, number): (Bus, u64)| {
            let on_bus: Vec<_> = servos.iter().copied().filter(|it| bus.servos.contains(&it.role)).collect();
            let board = board_for(rig, bus.protocol, &on_bus, LinkQuality::of(bus.baud, errors), seed ^ (number << 32));
            (bus, board)
        };
        Self { ports: rig.buses().into_iter().zip(0..).map(port).collect(), servos }
    }

    /// Runs every firmware up to `now`.
    pub fn step(&mut self, now: Duration) {
        self.ports.iter_mut().for_each(|(_, board)| board.step(now));
    }

    /// Bytes from the host.
    pub fn write(&mut self, link: Link, now: Duration, bytes: &[u8]) {
        if let Some((_, board)) = self.ports.iter_mut().find(|(bus, _)| bus.link == link) {
            board.write(now, bytes);
        }
    }

    /// The bytes that have reached the host.
    pub fn read(&mut self, link: Link, now: Duration) -> Vec<u8> {
        self.ports.iter_mut().find(|(bus, _)| bus.link == link).map_or_else(Vec::new, |(_, board)| board.read(now))
    }

    /// Those on the port of this servo.
    pub fn motors(&mut self, role: Role) -> &mut dyn Motors {
        self.board(role)
    }

    /// Whether any joint of the arm is driven.
    pub fn arm_has_torque(&self) -> bool {
        self.servos.iter().any(|it| matches!(it.role, Role::Joint(_)) && self.ports[0].1.pull(&it.servo).is_some())
    }

    /// Starts a trouble of a servo, or with `None` removes its cause.
    pub fn set_trouble(&mut self, role: Role, trouble: Option<ServoTrouble>) {
        if let Some(id) = self.servos.iter().find(|it| it.role == role).map(|it| it.servo.id) {
            self.board(role).set_trouble(id, trouble);
        }
    }

    fn board(&mut self, role: Role) -> &mut dyn Board {
        let port = self.ports.iter().position(|(bus, _)| bus.servos.contains(&role)).unwrap_or(0);
        self.ports[port].1.as_mut()
    }
}

/// The electronics on one port, set up as the rig file says.
fn board_for(rig: &Rig, protocol: Protocol, on_bus: &[Mounted], quality: LinkQuality, seed: u64) -> Box<dyn Board> {
    match (protocol, rig.arm.ar4) {
        (Protocol::Feetech, _) => {
            let mut board = FeetechBus::new(on_bus.iter().map(|it| (it.servo.id, it.position_counts)), quality, seed);
            for &Mounted { role, servo: Servo { id, model, homing_offset, limits_counts, .. }, .. } in on_bus {
                board.store(id, feetech::MODEL, model.into());
                board.store(id, feetech::HOMING_OFFSET, homing_offset.unwrap_or(0).into());
                if let Some(limits_counts) = limits_counts {
                    board.leave_as_lerobot(id, limits_counts, role == Role::Jaws);
                }
            }
            Box::new(board)
        }
        // As the last game left it.
        (Protocol::Ar4, Some(ar4)) => {
            let ids = std::array::from_fn(|joint| on_bus[joint].servo.id);
            let turns = |it: &Mounted| it.position_counts / f64::from(it.servo.counts_per_turn);
            let angles_deg = std::array::from_fn(|joint| 360.0 * turns(&on_bus[joint]));
            let setup = Ar4Setup { sketch: Sketch::current(ar4.fork), model: ar4.model, ids, angles_deg, homed: true };
            Box::new(Ar4Board::new(setup, quality, seed))
        }
        (Protocol::Ar4Gripper, _) => Box::new(GripperBoard::new(quality, seed)),
        (Protocol::Dynamixel | Protocol::Ar4, _) => Box::new(
            DynamixelBus::new(on_bus.iter().copied().flat_map(servo_setups).collect(), quality, seed).prepared(),
        ),
    }
}

/// A joint's Dynamixel and its twin, set up as the maker's software leaves them.
fn servo_setups(Mounted { role, servo, position_counts }: Mounted) -> impl Iterator<Item = ServoSetup> {
    let setup = move |id, secondary_id: Option<u8>| ServoSetup {
        id,
        model: servo.model,
        secondary_id,
        reversed: servo.clockwise != secondary_id.is_some(),
        position_counts,
        pwm_mode: role == Role::Jaws,
    };
    std::iter::once(setup(servo.id, None)).chain(servo.twin_id.map(|twin| setup(twin, Some(servo.id))))
}
