//! A joint as MuJoCo is told of it: a motor with a gain, friction and gears.

use serde_json::{Value, json};

use crate::emulators::Motors;
use crate::plant::joint::{BEARING_FRICTION_NM, GEAR_DAMPING_S, Joint, Load};

/// Stands for a stepper, which gets to its setpoint whatever the load.
const STEPPER_NM_PER_RAD: f64 = 5000.0;
/// More than any load: of a jammed motor, or one whose link the rest bears.
const LOCKED_NM: f64 = 1000.0;

impl Joint {
    pub(super) fn described(&self) -> Value {
        json!({
            "motor_rad": self.motor_rad,
            "link_rad": self.link_rad(),
            "rotor_kg_m2": self.motor.inertia_kg_m2,
            "half_backlash_rad": self.half_backlash_rad,
            "stiffness": self.gear_nm_per_rad,
            "damping": self.gear_nm_per_rad * GEAR_DAMPING_S,
            "bearing_nm": BEARING_FRICTION_NM,
        })
    }

    /// For one step: its setpoint, gain, largest torque, damping and dry friction, and how far a hand has turned it.
    pub(super) fn drive(&mut self, motors: &dyn Motors, load: Load, left_at_rad: f64) -> [f64; 6] {
        let pull = motors.pull(&self.servo);
        let (setpoint_rad, gain) = (self.motor_rad + self.error_rad(pull), self.gain_of(pull));
        let motor = self.motor;
        let [stiffness, most_nm, damping] = match (pull, gain) {
            (_, Some(gain)) => [gain.volts_per_rad * motor.nm_per_v, gain.most_v * motor.nm_per_v, motor.braking_nm_s],
            (Some(_), None) => [STEPPER_NM_PER_RAD, LOCKED_NM, STEPPER_NM_PER_RAD * self.lag_s],
            (None, None) => [0.0; 3],
        };
        let is_locked = self.jammed || (load.is_supported && most_nm <= load.torque_nm.abs());
        let friction_nm = if is_locked { LOCKED_NM } else { motor.friction_nm(self.motor_rad_s, self.motor_nm) };
        [setpoint_rad, stiffness, most_nm, damping + motor.viscous_nm_s, friction_nm, self.motor_rad - left_at_rad]
    }

    pub(super) fn adopt(&mut self, motors: &mut dyn Motors, [motor_rad, motor_rad_s, link_rad, driving_nm]: [f64; 4]) {
        (self.motor_rad, self.motor_rad_s, self.link_rad) = (motor_rad, motor_rad_s, link_rad);
        let is_servo = motors.pull(&self.servo).is_some_and(|pull| pull.gain.is_some());
        self.motor_nm = if is_servo { driving_nm - self.motor.braking_nm_s * motor_rad_s } else { 0.0 };
        motors.sense(self.servo.id, self.shaft());
    }
}
