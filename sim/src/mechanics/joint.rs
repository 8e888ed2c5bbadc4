//! One servo and its gears: lag, droop and a dead band, which its encoder sees, then play, which it does not.

use controller::rig::{COUNT_RAD, Servo};
use physics::STEP_S;

use crate::devices::{DynamixelBus, Shaft};
use crate::errors::Dice;

const LAG_S: f64 = 0.04;
const PLAY_DEG: f64 = 0.25;
const DEAD_BAND_COUNTS: f64 = 1.0;
/// The servo's PWM is its gain over 128 times the error in counts, and this PWM gives its stall torque.
const FULL_PWM: f64 = 885.0;
const XL430: u16 = 1060;
const XL430_STALL_NM: f64 = 1.5;
const XM430_STALL_NM: f64 = 4.1;
const TOP_SPEED_RAD_S: f64 = 4.8;
/// A smaller torque leaves the link wherever in its play the gears left it.
const BEARING_FRICTION_NM: f64 = 0.03;
/// How long gravity takes to carry a link across its play.
const FLOP_S: f64 = 0.04;
/// An unpowered joint back-drives its gears at this speed for each unit of torque.
const FALL_RAD_S_PER_NM: f64 = 2.0;
const SUBSTEPS: usize = 10;

pub struct Joint {
    pub servo: Servo,
    pub jammed: bool,
    /// Where the motor would come to rest.
    aim_rad: f64,
    motor_rad: f64,
    speed_rad_s: f64,
    /// The link's angle less the motor's.
    slack_rad: f64,
    half_play_rad: f64,
    dead_band_rad: f64,
    /// The true droop over the data sheet's.
    droop_share: f64,
}

impl Joint {
    pub fn new(servo: Servo, angle_rad: f64, dice: &mut Dice) -> Self {
        Self {
            servo,
            jammed: false,
            aim_rad: angle_rad,
            motor_rad: angle_rad,
            speed_rad_s: 0.0,
            slack_rad: 0.0,
            half_play_rad: dice.about(PLAY_DEG.to_radians()) / 2.0,
            dead_band_rad: dice.scale * DEAD_BAND_COUNTS * COUNT_RAD,
            droop_share: dice.about(1.0),
        }
    }

    pub fn link_rad(&self) -> f64 {
        self.motor_rad + self.slack_rad
    }

    pub fn counts(&self) -> f64 {
        self.servo.counts(self.motor_rad)
    }

    /// Lets one step pass under a load. Without torque the joint gives way, unless it is `supported`.
    pub fn step(&mut self, bus: &mut DynamixelBus, load_nm: f64, supported: bool) {
        let before_rad = self.motor_rad;
        if self.jammed {
            self.speed_rad_s = 0.0;
        } else if let Some(drive) = bus.drive(self.servo.id) {
            let servos = if self.servo.twin_id.is_some() { 2.0 } else { 1.0 };
            let stall_nm = servos * if self.servo.model == XL430 { XL430_STALL_NM } else { XM430_STALL_NM };
            let stiffness_nm_per_rad = stall_nm * drive.p_gain.max(1.0) / 128.0 / FULL_PWM / COUNT_RAD;
            self.follow(
                self.servo.angle_rad(drive.setpoint_counts) + self.droop_share * load_nm / stiffness_nm_per_rad,
            );
        } else {
            self.speed_rad_s = if supported { 0.0 } else { FALL_RAD_S_PER_NM * load_nm };
            self.motor_rad += self.speed_rad_s * STEP_S;
            self.aim_rad = self.motor_rad;
        }
        self.cross_play(self.motor_rad - before_rad, load_nm);

        let counts_per_rad = self.servo.counts(1.0) - self.servo.counts(0.0);
        let shaft = Shaft {
            position_counts: self.counts(),
            velocity_counts_s: self.speed_rad_s * counts_per_rad,
            torque_nm: -load_nm * counts_per_rad.signum(),
        };
        bus.sense(self.servo.id, shaft);
    }

    /// Critically damped, so a steady motion is followed [`LAG_S`] late.
    fn follow(&mut self, wanted_rad: f64) {
        self.aim_rad = self.aim_rad.clamp(wanted_rad - self.dead_band_rad, wanted_rad + self.dead_band_rad);
        let (frequency, substep_s) = (2.0 / LAG_S, STEP_S / SUBSTEPS as f64);
        for _ in 0..SUBSTEPS {
            let acceleration = frequency * (frequency * (self.aim_rad - self.motor_rad) - 2.0 * self.speed_rad_s);
            self.speed_rad_s = (self.speed_rad_s + acceleration * substep_s).clamp(-TOP_SPEED_RAD_S, TOP_SPEED_RAD_S);
            self.motor_rad += self.speed_rad_s * substep_s;
        }
    }

    fn cross_play(&mut self, motor_moved_rad: f64, load_nm: f64) {
        let flop_rad = (2.0 * self.half_play_rad * STEP_S / FLOP_S).copysign(load_nm);
        let slid_rad = if load_nm.abs() > BEARING_FRICTION_NM { flop_rad } else { -motor_moved_rad };
        self.slack_rad = (self.slack_rad + slid_rad).clamp(-self.half_play_rad, self.half_play_rad);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Errors;
    use crate::errors::Source;

    fn rest_at(joint: &mut Joint, wanted_rad: f64, load_nm: f64) -> (f64, f64) {
        for _ in 0..100 {
            let before_rad = joint.motor_rad;
            joint.follow(wanted_rad);
            joint.cross_play(joint.motor_rad - before_rad, load_nm);
        }
        (joint.motor_rad, joint.link_rad())
    }

    #[test]
    fn an_unloaded_joint_remembers_its_direction_and_a_loaded_one_only_its_dead_band() {
        let servo = controller::Rig::preset("wx250s").unwrap().turntable.servo;
        for (load_nm, play_deg) in [(0.0, 0.1875..0.3125), (1.0, -1e-6..1e-6)] {
            let mut joint = Joint::new(servo, -0.1, &mut Dice::new(1, Errors::Typical, Source::Arm));
            let from_below = rest_at(&mut joint, 0.0, load_nm);
            rest_at(&mut joint, 0.1, load_nm);
            let from_above = rest_at(&mut joint, 0.0, load_nm);
            let seen_rad = from_above.0 - from_below.0;
            assert!((seen_rad - 2.0 * COUNT_RAD).abs() < 1e-9);
            assert!(play_deg.contains(&(from_above.1 - from_below.1 - seen_rad).to_degrees()));
        }
    }
}
