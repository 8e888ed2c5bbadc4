//! One servo and its gears: lag, droop, stiction and a dead band, which its encoder sees, then backlash, which it does not.

use std::f64::consts::TAU;

use physics::STEP_S;
use rig::Servo;

use super::grade::Grade;
use crate::emulators::{Motors, Shaft};
use crate::errors::Dice;

const TOP_SPEED_RAD_S: f64 = 4.8;
/// A smaller torque leaves the link wherever in its backlash the gears left it.
const BEARING_FRICTION_NM: f64 = 0.03;
/// How long gravity takes to carry a link across its backlash.
const FLOP_S: f64 = 0.04;
/// An unpowered joint back-drives its gears at this speed for each unit of torque.
const FALL_RAD_S_PER_NM: f64 = 2.0;
/// A motor that is slower than this has stuck.
const STUCK_RAD_S: f64 = 0.03;
const SUBSTEPS: usize = 10;

pub struct Joint {
    pub servo: Servo,
    pub jammed: bool,
    grade: Grade,
    /// Where the motor would come to rest.
    aim_rad: f64,
    motor_rad: f64,
    speed_rad_s: f64,
    /// The link's angle less the motor's.
    slack_rad: f64,
    half_backlash_rad: f64,
    dead_band_rad: f64,
    /// The true droop over the data sheet's.
    droop_share: f64,
}

impl Joint {
    pub fn new(servo: Servo, grade: Grade, angle_rad: f64, dice: &mut Dice) -> Self {
        Self {
            servo,
            jammed: false,
            grade,
            aim_rad: angle_rad,
            motor_rad: angle_rad,
            speed_rad_s: 0.0,
            slack_rad: 0.0,
            half_backlash_rad: dice.about(grade.backlash_deg.to_radians()) / 2.0,
            dead_band_rad: dice.scale * grade.dead_band_counts * TAU / f64::from(servo.counts_per_turn),
            droop_share: dice.about(1.0),
        }
    }

    pub fn link_rad(&self) -> f64 {
        self.motor_rad + self.slack_rad
    }

    /// Someone turns it there, which they cannot do against its torque.
    pub fn turn_by_hand(&mut self, motors: &dyn Motors, link_rad: f64) {
        if motors.pull(&self.servo).is_none() {
            self.motor_rad = link_rad - self.slack_rad;
        }
    }

    pub fn counts(&self) -> f64 {
        self.servo.counts(self.motor_rad)
    }

    /// Lets one step pass under a load. Without torque enough the joint gives way, unless it is `supported`.
    pub fn step(&mut self, motors: &mut dyn Motors, load_nm: f64, supported: bool) {
        let before_rad = self.motor_rad;
        let pull = motors.pull(&self.servo);
        if self.jammed {
            self.speed_rad_s = 0.0;
        } else if let Some(pull) = pull.filter(|pull| load_nm.abs() <= pull.most_nm) {
            let give_rad = |torque_nm: f64| self.droop_share * torque_nm / pull.stiffness_nm_per_rad;
            self.follow(
                self.servo.angle_rad(pull.setpoint_counts) + give_rad(load_nm),
                give_rad(self.grade.stiction_nm),
            );
        } else {
            let unheld_nm = load_nm - pull.map_or(0.0, |pull| pull.most_nm.copysign(load_nm));
            self.speed_rad_s = if supported { 0.0 } else { FALL_RAD_S_PER_NM * unheld_nm };
            self.motor_rad += self.speed_rad_s * STEP_S;
            self.aim_rad = self.motor_rad;
        }
        self.cross_backlash(self.motor_rad - before_rad, load_nm);

        let counts_per_rad = self.servo.counts(1.0) - self.servo.counts(0.0);
        let shaft = Shaft {
            position_counts: self.counts(),
            velocity_counts_s: self.speed_rad_s * counts_per_rad,
            torque_nm: -load_nm * counts_per_rad.signum(),
        };
        motors.sense(self.servo.id, shaft);
    }

    /// Critically damped, so a steady motion is followed one lag late.
    fn follow(&mut self, wanted_rad: f64, stiction_rad: f64) {
        let stuck = self.speed_rad_s.abs() < STUCK_RAD_S
            && (wanted_rad - self.aim_rad).abs() < self.dead_band_rad + stiction_rad;
        if !stuck {
            self.aim_rad = self.aim_rad.clamp(wanted_rad - self.dead_band_rad, wanted_rad + self.dead_band_rad);
        }
        let (frequency, substep_s) = (2.0 / self.grade.lag_s, STEP_S / SUBSTEPS as f64);
        for _ in 0..SUBSTEPS {
            let acceleration = frequency * (frequency * (self.aim_rad - self.motor_rad) - 2.0 * self.speed_rad_s);
            self.speed_rad_s = (self.speed_rad_s + acceleration * substep_s).clamp(-TOP_SPEED_RAD_S, TOP_SPEED_RAD_S);
            self.motor_rad += self.speed_rad_s * substep_s;
        }
    }

    fn cross_backlash(&mut self, motor_moved_rad: f64, load_nm: f64) {
        let flop_rad = (2.0 * self.half_backlash_rad * STEP_S / FLOP_S).copysign(load_nm);
        let slid_rad = if load_nm.abs() > BEARING_FRICTION_NM { flop_rad } else { -motor_moved_rad };
        self.slack_rad = (self.slack_rad + slid_rad).clamp(-self.half_backlash_rad, self.half_backlash_rad);
    }
}

#[cfg(test)]
mod tests {
    use rig::{COUNT_RAD, Protocol};

    use super::*;
    use crate::Errors;
    use crate::errors::Source;

    fn rest_at(joint: &mut Joint, wanted_rad: f64, load_nm: f64) -> (f64, f64) {
        for _ in 0..100 {
            let before_rad = joint.motor_rad;
            joint.follow(wanted_rad, 0.0);
            joint.cross_backlash(joint.motor_rad - before_rad, load_nm);
        }
        (joint.motor_rad, joint.link_rad())
    }

    #[test]
    fn an_unloaded_joint_remembers_its_direction_and_a_loaded_one_only_its_dead_band() {
        let servo = rig::Rig::preset("wx250s").unwrap().turntable.unwrap().servo;
        for (load_nm, backlash_deg) in [(0.0, 0.1875..0.3125), (1.0, -1e-6..1e-6)] {
            let mut joint = Joint::new(
                servo,
                Grade::of(Protocol::Dynamixel),
                -0.1,
                &mut Dice::new(1, Errors::Typical, Source::Arm),
            );
            let from_below = rest_at(&mut joint, 0.0, load_nm);
            rest_at(&mut joint, 0.1, load_nm);
            let from_above = rest_at(&mut joint, 0.0, load_nm);
            let seen_rad = from_above.0 - from_below.0;
            assert!((seen_rad - 2.0 * COUNT_RAD).abs() < 1e-9);
            assert!(backlash_deg.contains(&(from_above.1 - from_below.1 - seen_rad).to_degrees()));
        }
    }
}
