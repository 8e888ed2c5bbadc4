//! The seam between the emulated electronics and the mechanics: all that either knows of the other.

use rig::Servo;

/// What a powered motor does to its joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pull {
    /// In the counts of the rig file's servo.
    pub setpoint_counts: f64,
    /// `None` for a motor that gets to its setpoint whatever the load, as a stepper does.
    pub gain: Option<Gain>,
}

/// The voltage that a servo's firmware puts on its motor, in proportion to its error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gain {
    pub volts_per_rad: f64,
    pub most_v: f64,
}

impl Pull {
    pub(super) fn rigid(setpoint_counts: f64) -> Self {
        Self { setpoint_counts, gain: None }
    }
}

/// The true state of a joint's servo shaft, in the counts of the rig file's servo.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shaft {
    pub position_counts: f64,
    pub velocity_counts_s: f64,
    /// What the motor gives, as its data sheet counts it. Twins give half each.
    pub torque_nm: f64,
}

/// The motors on one port.
pub trait Motors {
    /// `None` with the torque off.
    fn pull(&self, servo: &Servo) -> Option<Pull>;
    /// Tells a motor where its joint is.
    fn sense(&mut self, id: u8, shaft: Shaft);
}
