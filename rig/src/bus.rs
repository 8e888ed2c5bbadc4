//! Serial ports, and what is spoken on them.

use firmware_proto::ar4::{Fork, Model};
use serde::{Deserialize, Serialize};

use crate::{Link, Role};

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
    /// In the order of [`crate::Rig::servos`].
    pub servos: Vec<Role>,
}
