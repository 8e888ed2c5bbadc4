//! Where every servo of a rig stands, or should.

use arm::Joints;
use rig::Role;

/// An angle for every role. A part that the rig lacks takes no command and reads zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JointPositions {
    pub arm_rad: Joints,
    pub jaws_rad: f64,
    pub table_rad: f64,
}

impl JointPositions {
    pub fn angle_rad(&self, role: Role) -> f64 {
        match role {
            Role::Joint(joint) => self.arm_rad[joint],
            Role::Jaws => self.jaws_rad,
            Role::Turntable => self.table_rad,
        }
    }

    pub fn set(&mut self, role: Role, angle_rad: f64) {
        match role {
            Role::Joint(joint) => self.arm_rad[joint] = angle_rad,
            Role::Jaws => self.jaws_rad = angle_rad,
            Role::Turntable => self.table_rad = angle_rad,
        }
    }
}
