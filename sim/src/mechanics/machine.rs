//! The arm, the jaws and the turntable, with the emulated electronics that drive them.

use std::time::Duration;

use arm::tool;
use controller::event::Link;
use controller::rig::Servo;
use controller::{Rig, RigError};
use physics::PlatterMotion;

use super::{Joint, TrueArm, Turntable};
use crate::Errors;
use crate::devices::{DynamixelBus, LinkQuality, ServoSetup, ServoTrouble};
use crate::errors::{Dice, Source};

pub struct Machine {
    pub arm: TrueArm,
    pub turntable: Turntable,
    jaws: Joint,
    bus: DynamixelBus,
}

impl Machine {
    pub fn new(rig: &Rig, seed: u64, errors: Errors) -> Result<Self, RigError> {
        let mut dice = Dice::new(seed, errors, Source::Arm);
        let arm = TrueArm::new(rig, &mut dice)?;
        let jaws = Joint::new(rig.jaws.servo, 0.0, &mut dice);
        let turntable = Turntable::new(rig.turntable.servo, &mut Dice::new(seed, errors, Source::Turntable));
        let joints = arm.joints.iter().chain([&jaws, &turntable.joint]);
        let servos = joints.flat_map(|joint| servo_setups(joint, joint.servo == rig.jaws.servo)).collect();
        let bus = DynamixelBus::new(servos, LinkQuality::of(rig.arm.baud, errors), seed);
        Ok(Self { arm, turntable, jaws, bus })
    }

    /// Runs up to `now`, one step on, and says how the platter moved.
    pub fn step(&mut self, now: Duration) -> PlatterMotion {
        self.bus.step(now);
        self.arm.step(&mut self.bus);
        self.jaws.step(&mut self.bus, 0.0, true);
        self.turntable.step(&mut self.bus)
    }

    /// Between the jaws' racks.
    pub fn gap_m(&self) -> f64 {
        tool::jaws_gap_m(self.jaws.link_rad())
    }

    /// Bytes from the host.
    pub fn write(&mut self, _link: Link, now: Duration, bytes: &[u8]) {
        self.bus.write(now, bytes);
    }

    /// The bytes that have reached the host.
    pub fn read(&mut self, _link: Link, now: Duration) -> Vec<u8> {
        self.bus.read(now)
    }

    /// Starts a trouble of a servo, counted as in [`Rig::servos`], or with `None` removes its cause.
    pub fn set_trouble(&mut self, servo: usize, trouble: Option<ServoTrouble>) {
        let mut joints = self.arm.joints.iter_mut().chain([&mut self.jaws, &mut self.turntable.joint]);
        let Some(joint) = joints.nth(servo) else { return };
        joint.jammed = trouble == Some(ServoTrouble::Jammed);
        self.bus.set_trouble(joint.servo.id, trouble);
    }
}

/// The rig file of an arm without droop or dead bands must not promise any.
pub fn describe_as_perfect(rig: &mut Rig) {
    for joint in &mut rig.arm.joints {
        joint.droop_rad_per_nm = 0.0;
    }
    let joints = rig.arm.joints.iter_mut().map(|joint| &mut joint.servo);
    for servo in joints.chain([&mut rig.jaws.servo, &mut rig.turntable.servo]) {
        servo.dead_band_counts = 0;
    }
}

/// A joint's servo and its twin, set up as the maker's software leaves them.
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
