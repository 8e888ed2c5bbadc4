//! Which port each servo is on, and what is spoken there.

use firmware_proto::ar4::{Fork, Model};
use serde::{Deserialize, Serialize};

use super::{Rig, Role, Servo};
use crate::Link;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    #[default]
    Dynamixel,
    Feetech,
    /// The ROS firmware on an AR4's Teensy, which drives its six joints and nothing else.
    Ar4,
    /// The AR4's Arduino Nano, which drives one hobby servo.
    Ar4Gripper,
}

impl Protocol {
    /// What [`super::Servo::counts_per_turn`] must be.
    pub fn counts_per_turn(self) -> u32 {
        match self {
            Self::Dynamixel | Self::Feetech => 4096,
            Self::Ar4 => 360_000,
            Self::Ar4Gripper => 360,
        }
    }
}

/// A port of the jaws' or the turntable's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BusSection {
    pub port: String,
    pub baud: u32,
    pub protocol: Protocol,
}

/// What an AR4's firmware cannot be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ar4Section {
    #[serde(with = "ForkName")]
    pub fork: Fork,
    #[serde(with = "ModelName")]
    pub model: Model,
    #[serde(default)]
    pub homing: Homing,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Fork", rename_all = "snake_case")]
enum ForkName {
    Ycheng517,
    Annin,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Model", rename_all = "snake_case")]
enum ModelName {
    Mk1,
    Mk2,
    Mk3,
    Mk4,
    Mk5,
}

/// When the arm may sweep to its limit switches, which nothing but its stop button interrupts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Homing {
    #[default]
    Never,
    IfNeeded,
    Always,
}

/// A serial port that the rig uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortSpec<'a> {
    pub link: Link,
    pub path: &'a str,
    pub baud: u32,
}

/// A port with servos on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bus {
    pub link: Link,
    pub baud: u32,
    pub protocol: Protocol,
    /// In the order of [`Rig::servos`].
    pub servos: Vec<Role>,
}

/// The servos that may have a port of their own.
const OWN_LINKS: [(Role, Link); 2] = [(Role::Jaws, Link::Jaws), (Role::Turntable, Link::Table)];

impl Rig {
    /// The arm's, and then any of the load cell's, the jaws' and the turntable's own.
    pub fn ports(&self) -> Vec<PortSpec<'_>> {
        let mut ports = vec![PortSpec { link: Link::Arm, path: &self.arm.port, baud: self.arm.baud }];
        ports.extend(self.force.iter().map(|force| PortSpec {
            link: Link::Force,
            path: &force.port,
            baud: force.baud,
        }));
        for (role, link) in OWN_LINKS {
            ports.extend(self.own_bus(role).map(|bus| PortSpec { link, path: &bus.port, baud: bus.baud }));
        }
        ports
    }

    /// The name of one of [`Self::ports`].
    pub fn port_mut(&mut self, link: Link) -> Option<&mut String> {
        Some(match link {
            Link::Arm => &mut self.arm.port,
            Link::Force => &mut self.force.as_mut()?.port,
            Link::Jaws => &mut self.jaws.as_mut()?.bus.as_mut()?.port,
            Link::Table => &mut self.turntable.as_mut()?.bus.as_mut()?.port,
        })
    }

    /// The arm's first. Each servo is on exactly one.
    pub fn buses(&self) -> Vec<Bus> {
        let servos = self.servos().map(|(role, ..)| role).filter(|&role| self.own_bus(role).is_none()).collect();
        let mut buses = vec![Bus { link: Link::Arm, baud: self.arm.baud, protocol: self.arm.protocol, servos }];
        for (role, link) in OWN_LINKS {
            let bus = |own: &BusSection| Bus { link, baud: own.baud, protocol: own.protocol, servos: vec![role] };
            buses.extend(self.own_bus(role).map(bus));
        }
        buses
    }

    /// Those of [`Self::servos`] that are on one bus.
    pub fn servos_on(&self, bus: &Bus) -> impl Iterator<Item = (Role, &str, Servo)> {
        self.servos().filter(|(role, ..)| bus.servos.contains(role))
    }
}
