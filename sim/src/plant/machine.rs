//! The arm, the jaws and the turntable, with the emulated electronics that drive them.

use std::time::Duration;

use arm::Tool;
use firmware_proto::feetech::registers as feetech;
use physics::PlatterMotion;
use rig::{Bus, BusSection, Link, Protocol, Rig, RigError, Role, Servo};

use super::grade::Grade;
use super::{Joint, TrueArm, Turntable};
use crate::Errors;
use crate::emulators::{
    Ar4Board, Ar4Setup, Board, DynamixelBus, FeetechBus, GripperBoard, LinkQuality, ServoSetup, ServoTrouble, Sketch,
};
use crate::errors::{Dice, Source};

pub struct Machine {
    pub arm: TrueArm,
    pub turntable: Turntable,
    jaws: Joint,
    /// The arm's first.
    ports: Vec<(Bus, Box<dyn Board>)>,
}

impl Machine {
    pub fn new(rig: &Rig, seed: u64, errors: Errors) -> Result<Self, RigError> {
        rig.require_all_parts()?;
        let (Some(jaws), Some(table)) = (&rig.jaws, &rig.turntable) else { unreachable!("both are required above") };
        let mut dice = Dice::new(seed, errors, Source::Arm);
        let arm = TrueArm::new(rig, &mut dice)?;
        let grade = |bus: &Option<BusSection>| Grade::of(bus.as_ref().map_or(rig.arm.protocol, |bus| bus.protocol));
        let jaws = Joint::new(jaws.servo, grade(&jaws.bus), 0.0, &mut dice);
        let mut dice = Dice::new(seed, errors, Source::Turntable);
        let turntable = Turntable::new(table.servo, grade(&table.bus), &mut dice);
        let joints: Vec<_> = arm.joints.iter().chain([&jaws, &turntable.joint]).collect();
        let port = |(bus, number): (Bus, u64)| {
            let board = board_for(rig, &bus, &joints, LinkQuality::of(bus.baud, errors), seed ^ (number << 32));
            (bus, board)
        };
        let ports = rig.buses().into_iter().zip(0..).map(port).collect();
        Ok(Self { arm, turntable, jaws, ports })
    }

    /// Runs up to `now`, one step on, and says how the platter moved.
    pub fn step(&mut self, now: Duration) -> PlatterMotion {
        self.ports.iter_mut().for_each(|(_, board)| board.step(now));
        self.arm.step(board_of(&mut self.ports, Role::Joint(0)));
        self.jaws.step(board_of(&mut self.ports, Role::Jaws), 0.0, true);
        self.turntable.step(board_of(&mut self.ports, Role::Turntable))
    }

    /// Whether any joint of the arm is driven.
    pub fn has_torque(&self) -> bool {
        self.arm.joints.iter().any(|joint| self.ports[0].1.pull(&joint.servo).is_some())
    }

    /// Between the jaws' racks.
    pub fn gap_m(&self) -> f64 {
        Tool::DRAWN.jaws.gap_m(self.jaws.link_rad())
    }

    /// A person sets the tool's roll from its pose on the rest, with an error, and the jaws' gap.
    pub fn set_tool(&mut self, roll_rad: f64, error_rad: f64, gap_m: f64) {
        self.arm.set_roll(board_of(&mut self.ports, Role::Joint(0)), roll_rad, error_rad);
        self.jaws.turn_by_hand(board_of(&mut self.ports, Role::Jaws), Tool::DRAWN.jaws.angle_rad(gap_m));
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

    /// Starts a trouble of a servo, counted as in [`Rig::servos`], or with `None` removes its cause.
    pub fn set_trouble(&mut self, servo: usize, trouble: Option<ServoTrouble>) {
        let arm = (0..).map(Role::Joint).zip(&mut self.arm.joints);
        let mut joints = arm.chain([(Role::Jaws, &mut self.jaws), (Role::Turntable, &mut self.turntable.joint)]);
        let Some((role, joint)) = joints.nth(servo) else { return };
        joint.jammed = trouble == Some(ServoTrouble::Jammed);
        board_of(&mut self.ports, role).set_trouble(joint.servo.id, trouble);
    }
}

/// The rig file of an arm without droop or dead bands must not promise any.
pub fn describe_as_perfect(rig: &mut Rig) {
    for joint in &mut rig.arm.joints {
        joint.droop_rad_per_nm = 0.0;
    }
    let joints = rig.arm.joints.iter_mut().map(|joint| &mut joint.servo);
    for servo in joints
        .chain(rig.jaws.as_mut().map(|jaws| &mut jaws.servo))
        .chain(rig.turntable.as_mut().map(|table| &mut table.servo))
    {
        servo.dead_band_counts = 0;
    }
}

fn board_of(ports: &mut [(Bus, Box<dyn Board>)], servo: Role) -> &mut dyn Board {
    let port = ports.iter().position(|(bus, _)| bus.servos.contains(&servo)).unwrap_or(0);
    ports[port].1.as_mut()
}

/// The electronics on one port, set up as the rig file says. `joints` are in the order of [`Rig::servos`].
fn board_for(rig: &Rig, bus: &Bus, joints: &[&Joint], quality: LinkQuality, seed: u64) -> Box<dyn Board> {
    let with_roles = || rig.servos().map(|(role, ..)| role).zip(joints).filter(|(role, _)| bus.servos.contains(role));
    let on_bus = || with_roles().map(|(_, &joint)| joint);
    match (bus.protocol, rig.arm.ar4) {
        (Protocol::Feetech, _) => {
            let mut board = FeetechBus::new(on_bus().map(|joint| (joint.servo.id, joint.counts())), quality, seed);
            for servo @ Servo { id, model, homing_offset, limits_counts, .. } in on_bus().map(|joint| joint.servo) {
                board.store(id, feetech::MODEL, model.into());
                board.store(id, feetech::HOMING_OFFSET, homing_offset.unwrap_or(0).into());
                if let Some(limits_counts) = limits_counts {
                    board.leave_as_lerobot(id, limits_counts, Some(servo) == rig.servo(Role::Jaws));
                }
            }
            Box::new(board)
        }
        // As the last game left it.
        (Protocol::Ar4, Some(ar4)) => {
            let ids = std::array::from_fn(|joint| joints[joint].servo.id);
            let turns = |joint: &Joint| joint.counts() / f64::from(joint.servo.counts_per_turn);
            let angles_deg = std::array::from_fn(|joint| 360.0 * turns(joints[joint]));
            let setup = Ar4Setup { sketch: Sketch::current(ar4.fork), model: ar4.model, ids, angles_deg, homed: true };
            Box::new(Ar4Board::new(setup, quality, seed))
        }
        (Protocol::Ar4Gripper, _) => Box::new(GripperBoard::new(quality, seed)),
        (Protocol::Dynamixel | Protocol::Ar4, _) => {
            let setups = |(role, joint): (Role, &&Joint)| servo_setups(joint, role == Role::Jaws);
            Box::new(DynamixelBus::new(with_roles().flat_map(setups).collect(), quality, seed).prepared())
        }
    }
}

/// A joint's Dynamixel and its twin, set up as the maker's software leaves them.
fn servo_setups(joint: &Joint, pwm_mode: bool) -> impl Iterator<Item = ServoSetup> + use<> {
    let (Servo { id, model, clockwise, .. }, position_counts) = (joint.servo, joint.counts());
    let setup = move |id, secondary_id: Option<u8>| ServoSetup {
        id,
        model,
        secondary_id,
        reversed: clockwise != secondary_id.is_some(),
        position_counts,
        pwm_mode,
    };
    std::iter::once(setup(id, None)).chain(joint.servo.twin_id.map(|twin| setup(twin, Some(id))))
}
