//! A servo's motor and gears, as seen at its output shaft.
//!
//! The form and the figures are those that Duclusaud, Passault, Padois and Ly identified on a pendulum (ICRA 2025).

use firmware_proto::dynamixel::registers::model;
use rig::{Protocol, Servo};

/// Gears that lost more than this share of the motor's torque would hardly lift anything.
const MOST_LOST_SHARE: f64 = 0.6;

#[derive(Clone, Copy, Debug)]
pub struct Gearmotor {
    /// At a standstill, before friction.
    pub nm_per_v: f64,
    /// What the back-EMF takes off that, while the motor is powered.
    pub braking_nm_s: f64,
    pub inertia_kg_m2: f64,
    pub viscous_nm_s: f64,
    /// Friction holds the shaft until it is exceeded. It has a fixed part, and a share of the motor's torque.
    pub friction_nm: f64,
    pub friction_share: f64,
    /// More of each near a standstill (the Stribeck effect), and the speed over which that fades.
    pub stiction_nm: f64,
    pub stiction_share: f64,
    pub stiction_fades_rad_s: f64,
    /// The data sheet's torque over the motor's.
    pub rated_share: f64,
}

/// What calibration found of a servo.
#[derive(Clone, Copy, Debug)]
pub struct MeasuredServo {
    pub friction_rad: f64,
    /// Its droop, and the friction that a load adds, in rad/N·m. Only a joint that gravity loads shows them.
    pub under_load: Option<[f64; 2]>,
}

/// As identified, at 7.4 V. Its published model has no friction that grows with the load, so that share is what
/// the recordings of an STS3250 gave.
const STS3215: Gearmotor = Gearmotor {
    nm_per_v: 0.453,
    braking_nm_s: 0.549,
    inertia_kg_m2: 0.0284,
    viscous_nm_s: 0.059,
    friction_nm: 0.052,
    friction_share: 0.12,
    stiction_nm: 0.0,
    stiction_share: 0.0,
    stiction_fades_rad_s: 1.0,
    rated_share: 1.0,
};

/// Nobody has identified one. It has its data sheet's stall torque and top speed, with the MX-64's rotor and friction.
const XM430: Gearmotor = Gearmotor {
    nm_per_v: 0.495,
    braking_nm_s: 1.2,
    inertia_kg_m2: 0.012,
    viscous_nm_s: 0.025,
    friction_nm: 0.0,
    friction_share: 0.31,
    stiction_nm: 0.088,
    stiction_share: 0.19,
    stiction_fades_rad_s: 2.6,
    rated_share: 0.69,
};

/// The same from its own data sheet.
const XL430: Gearmotor = Gearmotor {
    nm_per_v: 0.181,
    braking_nm_s: 0.33,
    inertia_kg_m2: 0.005,
    viscous_nm_s: 0.009,
    stiction_nm: 0.032,
    ..XM430
};

impl Gearmotor {
    /// Any other servo is taken for the commonest on its bus.
    pub fn of(protocol: Protocol, servo: &Servo) -> Self {
        let one = match protocol {
            Protocol::Dynamixel if servo.model == model::XL430_W250 => XL430,
            Protocol::Dynamixel => XM430,
            Protocol::Feetech | Protocol::Ar4 | Protocol::Ar4Gripper => STS3215,
        };
        let servos = if servo.twin_id.is_some() { 2.0 } else { 1.0 };
        Self {
            nm_per_v: servos * one.nm_per_v,
            braking_nm_s: servos * one.braking_nm_s,
            inertia_kg_m2: servos * one.inertia_kg_m2,
            viscous_nm_s: servos * one.viscous_nm_s,
            friction_nm: servos * one.friction_nm,
            stiction_nm: servos * one.stiction_nm,
            ..one
        }
    }

    /// With the fixed friction, and that which grows with the load, multiplied by these.
    pub fn with_friction(self, fixed: f64, loaded: f64) -> Self {
        let loaded = loaded.min(MOST_LOST_SHARE / (self.friction_share + self.stiction_share));
        Self {
            friction_nm: fixed * self.friction_nm,
            stiction_nm: fixed * self.stiction_nm,
            friction_share: loaded * self.friction_share,
            stiction_share: loaded * self.stiction_share,
            ..self
        }
    }

    /// With the strength and friction that were measured at this gain, beside the friction of the link's own bearing.
    pub fn like(self, measured: MeasuredServo, volts_per_rad: f64, bearing_nm: f64) -> Self {
        let mut share = self.friction_share + self.stiction_share;
        let mut stiffness_nm_per_rad = self.nm_per_v * volts_per_rad;
        let own_share = share;
        if let Some([droop, friction]) = measured.under_load.filter(|[droop, _]| *droop > 0.0) {
            // It lifts a load at 1 / (1 - share) of the error that it would need without friction, and lowers it at 1 / (1 + share).
            share = (friction / droop).min(MOST_LOST_SHARE);
            stiffness_nm_per_rad = 1.0 / (droop * (1.0 - share * share));
        }
        let fixed_nm = (measured.friction_rad * stiffness_nm_per_rad * (1.0 - share) - bearing_nm).max(0.0);
        let strength = (stiffness_nm_per_rad / (self.nm_per_v * volts_per_rad)).clamp(0.5, 2.0);
        Self { nm_per_v: strength * self.nm_per_v, braking_nm_s: strength * self.braking_nm_s, ..self }
            .with_friction(fixed_nm / (self.friction_nm + self.stiction_nm), share / own_share.max(f64::EPSILON))
    }

    /// `volts` is `None` with the torque off.
    pub fn torque_nm(&self, volts: Option<f64>, speed_rad_s: f64) -> f64 {
        volts.map_or(0.0, |volts| self.nm_per_v * volts - self.braking_nm_s * speed_rad_s)
    }

    /// The most that dry friction holds.
    pub fn friction_nm(&self, speed_rad_s: f64, motor_nm: f64) -> f64 {
        let sticking = (-speed_rad_s.abs() / self.stiction_fades_rad_s).exp();
        let share = self.friction_share + sticking * self.stiction_share;
        self.friction_nm + sticking * self.stiction_nm + share * motor_nm.abs()
    }

    pub fn speed_after(&self, time_s: f64, speed_rad_s: f64, motor_nm: f64, load_nm: f64) -> f64 {
        let friction_nm = self.friction_nm(speed_rad_s, motor_nm);
        let per_nm = time_s / self.inertia_kg_m2;
        let free_rad_s = speed_rad_s + per_nm * (motor_nm + load_nm - self.viscous_nm_s * speed_rad_s);
        (free_rad_s.abs() - per_nm * friction_nm).max(0.0).copysign(free_rad_s)
    }
}
