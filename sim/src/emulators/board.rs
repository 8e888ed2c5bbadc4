//! What the mechanics know of the electronics on one port, whichever protocol they speak.

use std::time::Duration;

use firmware_proto::dynamixel::registers::model;
use rig::{COUNT_RAD, Servo};

use super::{DynamixelBus, ServoTrouble, Shaft};

/// A Dynamixel's PWM is its gain over 128 times the error in counts, and this PWM gives its stall torque.
const FULL_PWM: f64 = 885.0;
const XL430_STALL_NM: f64 = 1.5;
const XM430_STALL_NM: f64 = 4.1;

/// What a powered motor does to its joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pull {
    /// In the counts of the rig file's servo.
    pub setpoint_counts: f64,
    pub stiffness_nm_per_rad: f64,
    /// It gives way to a greater load.
    pub most_nm: f64,
}

impl Pull {
    pub(super) fn rigid(setpoint_counts: f64) -> Self {
        Self { setpoint_counts, stiffness_nm_per_rad: f64::INFINITY, most_nm: f64::INFINITY }
    }
}

pub trait Board: Send {
    /// Takes the host's bytes, split anywhere.
    fn write(&mut self, now: Duration, bytes: &[u8]);
    /// The bytes that have reached the host by `now`.
    fn read(&mut self, now: Duration) -> Vec<u8>;
    /// Runs the firmware up to `now`.
    fn step(&mut self, now: Duration);
    /// `None` with the torque off.
    fn pull(&self, servo: &Servo) -> Option<Pull>;
    /// Tells a motor where its joint is.
    fn sense(&mut self, id: u8, shaft: Shaft);
    /// Starts a trouble of one motor, or with `None` removes its cause.
    fn set_trouble(&mut self, id: u8, trouble: Option<ServoTrouble>);
}

impl Board for DynamixelBus {
    fn write(&mut self, now: Duration, bytes: &[u8]) {
        self.write(now, bytes);
    }

    fn read(&mut self, now: Duration) -> Vec<u8> {
        self.read(now)
    }

    fn step(&mut self, now: Duration) {
        self.step(now);
    }

    fn pull(&self, servo: &Servo) -> Option<Pull> {
        let drive = self.drive(servo.id)?;
        let servos = if servo.twin_id.is_some() { 2.0 } else { 1.0 };
        let stall_nm = servos * if servo.model == model::XL430_W250 { XL430_STALL_NM } else { XM430_STALL_NM };
        Some(Pull {
            setpoint_counts: drive.setpoint_counts,
            stiffness_nm_per_rad: stall_nm * drive.p_gain.max(1.0) / 128.0 / FULL_PWM / COUNT_RAD,
            most_nm: stall_nm * drive.torque_share,
        })
    }

    fn sense(&mut self, id: u8, shaft: Shaft) {
        self.sense(id, shaft);
    }

    fn set_trouble(&mut self, id: u8, trouble: Option<ServoTrouble>) {
        self.set_trouble(id, trouble);
    }
}
