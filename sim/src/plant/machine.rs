//! The arm, the jaws and the turntable, as their motors move them.

use arm::Jaws;
use std::f64::consts::TAU;

use physics::PlatterMotion;
use rig::{Rig, RigError, Role};

use super::joint::{Joint, Load};
use super::true_arm::TrueArm;
use super::turntable::Turntable;
use crate::Errors;
use crate::emulators::{Mounted, ServoPorts};
use crate::errors::{Dice, Source};

/// The jaws, as their servo feels them.
const DRUM_KG_M2: f64 = 1e-5;

pub struct Machine {
    pub arm: TrueArm,
    pub turntable: Turntable,
    jaws: Option<Joint>,
    jaws_drawn: Jaws,
}

impl Machine {
    pub fn new(rig: &Rig, seed: u64, errors: Errors) -> Result<Self, RigError> {
        rig.require_needed_parts()?;
        let drive = |role| rig.servo(role).zip(rig.protocol(role));

        let mut dice = Dice::new(seed, errors, Source::Arm);
        let arm = TrueArm::new(rig, &mut dice)?;
        let jaws = drive(Role::Jaws).map(|(servo, protocol)| Joint::new(servo, protocol, 0.0, &mut dice));
        let turntable = Turntable::new(drive(Role::Turntable), &mut Dice::new(seed, errors, Source::Turntable));
        Ok(Self { arm, turntable, jaws, jaws_drawn: rig.tool().jaws })
    }

    /// Puts the arm's motors and the turntable's at these angles, or as near as they could be.
    pub fn put(&mut self, joints_rad: &[f64], table_rad: f64) {
        let joints =
            self.arm.joints.iter_mut().zip(joints_rad).chain(self.turntable.joint.iter_mut().zip([&table_rad]));
        joints.for_each(|(joint, angle_rad)| joint.put(angle_rad.clamp(-TAU, TAU)));
        self.arm.forget_pose();
    }

    /// Every servo, and where its shaft stands.
    pub fn servos(&self) -> Vec<Mounted> {
        let arm = (0..).map(Role::Joint).zip(&self.arm.joints);
        let others = [(Role::Jaws, &self.jaws), (Role::Turntable, &self.turntable.joint)];
        let joints = arm.chain(others.into_iter().filter_map(|(role, joint)| Some((role, joint.as_ref()?))));
        joints.map(|(role, joint)| Mounted { role, servo: joint.servo, position_counts: joint.counts() }).collect()
    }

    /// Lets one step pass for all but the arm, and says how the platter moved.
    pub fn step_servos(&mut self, ports: &mut ServoPorts) -> PlatterMotion {
        if let Some(jaws) = &mut self.jaws {
            jaws.step(ports.motors(Role::Jaws), DRUM_KG_M2, Load { torque_nm: 0.0, is_supported: true });
        }
        self.turntable.step(ports.motors(Role::Turntable))
    }

    /// Between the jaws' racks.
    pub fn gap_m(&self) -> f64 {
        self.jaws_drawn.gap_m(self.jaws.as_ref().map_or(0.0, Joint::link_rad))
    }

    /// A person sets the tool's roll from its pose on the rest, with an error, and the jaws' gap.
    pub fn set_tool(&mut self, ports: &mut ServoPorts, roll_rad: f64, error_rad: f64, gap_m: f64) {
        self.arm.set_roll(ports.motors(Role::Joint(0)), roll_rad, error_rad);
        if let Some(jaws) = &mut self.jaws {
            jaws.turn_by_hand(ports.motors(Role::Jaws), self.jaws_drawn.angle_rad(gap_m));
        }
    }

    pub fn set_jammed(&mut self, role: Role, jammed: bool) {
        match role {
            Role::Joint(joint) => self.arm.joints[joint].jammed = jammed,
            Role::Jaws => self.jaws.iter_mut().for_each(|jaws| jaws.jammed = jammed),
            Role::Turntable => self.turntable.joint.iter_mut().for_each(|table| table.jammed = jammed),
        }
    }
}
