//! Servos and the links that they turn. Each encoder sees its motor's droop and friction, but not the backlash and
//! the give of the gears, across which the link swings with its own inertia.

use std::f64::consts::TAU;

use nalgebra::{SMatrix, SVector};
use physics::STEP_S;
use rig::{Protocol, Servo};

use super::gearmotor::{Gearmotor, MeasuredServo};
use super::grade::Grade;
use crate::emulators::{Gain, Motors, Pull, Shaft};
use crate::errors::Dice;

const SUBSTEPS: usize = 10;
const SUBSTEP_S: f64 = STEP_S / SUBSTEPS as f64;
/// A guess. A smaller torque leaves the link wherever in its backlash it came to rest.
pub(super) const BEARING_FRICTION_NM: f64 = 0.03;
/// A link that is slower than this is stuck.
const STUCK_RAD_S: f64 = 1e-5;
/// Stiffer gears would need a shorter substep.
const STIFFEST_NM_PER_RAD: f64 = 2000.0;
/// Their damping over their stiffness. A guess, which gives a link's ringing a damping ratio of about 0.05.
pub(super) const GEAR_DAMPING_S: f64 = 0.002;
/// Of a hobby servo with no model, such as an AR4's gripper's.
const TOP_SPEED_RAD_S: f64 = 4.8;

pub struct Joint {
    pub servo: Servo,
    pub jammed: bool,
    pub(super) motor: Gearmotor,
    measured: Option<MeasuredServo>,
    /// Of a motor that gets to its setpoint whatever the load.
    pub(super) lag_s: f64,
    dead_band_rad: f64,
    pub(super) half_backlash_rad: f64,
    pub(super) gear_nm_per_rad: f64,
    pub(super) motor_rad: f64,
    pub(super) motor_rad_s: f64,
    pub(super) motor_nm: f64,
    pub(super) link_rad: f64,
    link_rad_s: f64,
}

/// What acts on a joint during one step.
#[derive(Clone, Copy)]
pub struct Load {
    pub torque_nm: f64,
    /// Something bears the link if the motor cannot.
    pub is_supported: bool,
}

impl Joint {
    pub fn new(servo: Servo, protocol: Protocol, angle_rad: f64, dice: &mut Dice) -> Self {
        let grade = Grade::of(protocol);
        // Even a flawless servo has its fixed friction, or it would ring for ever.
        let (fixed, loaded) = (dice.about(1.0).max(0.75), dice.about(1.0).sqrt());
        Self {
            servo,
            jammed: false,
            motor: Gearmotor::of(protocol, &servo).with_friction(fixed, loaded),
            measured: None,
            lag_s: grade.lag_s,
            dead_band_rad: dice.scale * grade.dead_band_counts * TAU / f64::from(servo.counts_per_turn),
            half_backlash_rad: dice.about(grade.backlash_deg.to_radians()) / 2.0,
            gear_nm_per_rad: STIFFEST_NM_PER_RAD,
            motor_rad: angle_rad,
            motor_rad_s: 0.0,
            motor_nm: 0.0,
            link_rad: angle_rad,
            link_rad_s: 0.0,
        }
    }

    /// Gives the gears and the link this much give, and lets them settle under a load.
    pub fn hang(&mut self, bend_rad_per_nm: f64, load_nm: f64) {
        self.gear_nm_per_rad = bend_rad_per_nm.recip().min(STIFFEST_NM_PER_RAD);
        let slack_rad =
            if load_nm.abs() > BEARING_FRICTION_NM { self.half_backlash_rad.copysign(load_nm) } else { 0.0 };
        self.link_rad = self.motor_rad + slack_rad + load_nm / self.gear_nm_per_rad;
    }

    /// Makes it like a servo that was measured, once its gain shows when it is first powered.
    pub fn resemble(&mut self, measured: MeasuredServo) {
        self.measured = Some(measured);
    }

    pub fn link_rad(&self) -> f64 {
        self.link_rad
    }

    /// Someone turns it there, which they cannot do against its torque.
    pub fn turn_by_hand(&mut self, motors: &dyn Motors, link_rad: f64) {
        if motors.pull(&self.servo).is_none() {
            self.put(self.motor_rad + link_rad - self.link_rad);
        }
    }

    /// Puts the motor there, and the link with it.
    pub fn put(&mut self, motor_rad: f64) {
        self.link_rad += motor_rad - std::mem::replace(&mut self.motor_rad, motor_rad);
    }

    pub fn counts_a_step_ago(&self) -> f64 {
        self.servo.counts(self.motor_rad - self.motor_rad_s * STEP_S)
    }

    pub fn counts(&self) -> f64 {
        self.servo.counts(self.motor_rad)
    }

    /// Lets one step pass for a joint whose link carries no other.
    pub fn step(&mut self, motors: &mut dyn Motors, inertia_kg_m2: f64, load: Load) {
        step_together(std::slice::from_mut(self), motors, &SMatrix::<f64, 1, 1>::new(inertia_kg_m2), [load]);
    }

    /// What the gears would put on the link through a substep in which no speed changed, and how much less for each
    /// rad/s that the link gains. Within the backlash they put nothing.
    fn gears(&self) -> (f64, f64) {
        let apart_rad = self.motor_rad - self.link_rad;
        let wound_rad = apart_rad.abs() - self.half_backlash_rad;
        if wound_rad < 0.0 {
            return (0.0, 0.0);
        }
        let nm_s = self.gear_nm_per_rad * (SUBSTEP_S + GEAR_DAMPING_S);
        (self.gear_nm_per_rad * wound_rad.copysign(apart_rad) + nm_s * (self.motor_rad_s - self.link_rad_s), nm_s)
    }

    /// What its firmware acts on, outside the dead band.
    pub(super) fn error_rad(&self, pull: Option<Pull>) -> f64 {
        let error_rad = pull.map_or(0.0, |pull| self.servo.angle_rad(pull.setpoint_counts) - self.motor_rad);
        (error_rad.abs() - self.dead_band_rad).max(0.0).copysign(error_rad)
    }

    /// The first gain that a twin's servo shows makes its motor like the measured one.
    pub(super) fn gain_of(&mut self, pull: Option<Pull>) -> Option<Gain> {
        let gain = pull?.gain?;
        if let Some(measured) = self.measured.take() {
            let measured = MeasuredServo { friction_rad: measured.friction_rad - self.dead_band_rad, ..measured };
            self.motor = self.motor.like(measured, gain.volts_per_rad, BEARING_FRICTION_NM);
        }
        Some(gain)
    }

    fn turn_motor(&mut self, pull: Option<Pull>, load: Load, gears_nm: f64) {
        let (error_rad, gain) = (self.error_rad(pull), self.gain_of(pull));
        let volts = gain.map(|gain| (gain.volts_per_rad * error_rad).clamp(-gain.most_v, gain.most_v));
        self.motor_nm = self.motor.torque_nm(volts, self.motor_rad_s);
        let gives_way = gain.is_none_or(|gain| gain.most_v * self.motor.nm_per_v < load.torque_nm.abs());
        self.motor_rad_s = if self.jammed {
            0.0
        } else if pull.is_some() && gain.is_none() {
            // Critically damped, so a steady motion is followed one lag late.
            let frequency = 2.0 / self.lag_s;
            let acceleration = frequency * (frequency * error_rad - 2.0 * self.motor_rad_s);
            (self.motor_rad_s + acceleration * SUBSTEP_S).clamp(-TOP_SPEED_RAD_S, TOP_SPEED_RAD_S)
        } else if load.is_supported && gives_way {
            0.0
        } else {
            self.motor.speed_after(SUBSTEP_S, self.motor_rad_s, self.motor_nm, -gears_nm)
        };
        self.motor_rad += self.motor_rad_s * SUBSTEP_S;
    }

    pub(super) fn shaft(&self) -> Shaft {
        let counts_per_rad = self.servo.counts(1.0) - self.servo.counts(0.0);
        Shaft {
            position_counts: self.counts(),
            velocity_counts_s: self.motor_rad_s * counts_per_rad,
            torque_nm: self.motor_nm * self.motor.rated_share * counts_per_rad.signum(),
        }
    }
}

/// Lets one step pass for up to `N` joints whose links carry each other. The links' step is implicit, since the gears are stiff.
pub fn step_together<const N: usize>(
    joints: &mut [Joint],
    motors: &mut dyn Motors,
    mass_kg_m2: &SMatrix<f64, N, N>,
    loads: [Load; N],
) {
    let pulls: [_; N] = std::array::from_fn(|index| motors.pull(&joints.get(index)?.servo));
    for _ in 0..SUBSTEPS {
        let (mut inertia, mut impulses) = (*mass_kg_m2, SVector::<f64, N>::zeros());
        for (index, joint) in joints.iter().enumerate() {
            let (gears_nm, gears_nm_s) = joint.gears();
            let bearing_nm_s = BEARING_FRICTION_NM / joint.link_rad_s.abs().max(STUCK_RAD_S);
            inertia[(index, index)] += SUBSTEP_S * (gears_nm_s + bearing_nm_s);
            impulses[index] = SUBSTEP_S * (loads[index].torque_nm + gears_nm - bearing_nm_s * joint.link_rad_s);
        }
        (joints.len()..N).for_each(|absent| inertia[(absent, absent)] = 1.0);
        let changes_rad_s = inertia.cholesky().map_or(SVector::zeros(), |inertia| inertia.solve(&impulses));
        for (index, (joint, change_rad_s)) in joints.iter_mut().zip(&changes_rad_s).enumerate() {
            let (gears_nm, gears_nm_s) = joint.gears();
            joint.turn_motor(pulls[index], loads[index], gears_nm - gears_nm_s * change_rad_s);
            joint.link_rad_s += change_rad_s;
            if joint.link_rad_s.abs() > STUCK_RAD_S {
                joint.link_rad += joint.link_rad_s * SUBSTEP_S;
            }
        }
    }
    joints.iter().for_each(|joint| motors.sense(joint.servo.id, joint.shaft()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Errors;
    use crate::emulators::Gain;
    use crate::errors::Source;

    /// An STS3215 at 7.4 V and a gain of 32, with this setpoint.
    struct Held(f64);

    impl Motors for Held {
        fn pull(&self, servo: &Servo) -> Option<Pull> {
            let gain = Gain { volts_per_rad: 7.4 * 32.0 * 0.166, most_v: 7.2 };
            Some(Pull { setpoint_counts: servo.counts(self.0), gain: Some(gain) })
        }

        fn sense(&mut self, _id: u8, _shaft: Shaft) {}
    }

    fn joint(errors: Errors) -> Joint {
        let servo = rig::Rig::preset("so101").unwrap().arm.joints[0].servo;
        Joint::new(servo, Protocol::Feetech, 0.0, &mut Dice::new(1, errors, Source::Arm))
    }

    /// The motor's and the link's angles, after a slow move from one setpoint to another.
    fn creep(joint: &mut Joint, [from_rad, to_rad]: [f64; 2], torque_nm: f64) -> [f64; 2] {
        for step in 0..400 {
            let setpoint_rad = from_rad + (to_rad - from_rad) * (f64::from(step) / 300.0).min(1.0);
            joint.step(&mut Held(setpoint_rad), 0.03, Load { torque_nm, is_supported: false });
        }
        [joint.motor_rad, joint.link_rad]
    }

    #[test]
    fn a_step_overshoots_and_rings_as_the_identified_servo_does() {
        let mut joint = joint(Errors::None);
        let angles_rad = (0..40).map(|_| {
            joint.step(&mut Held(0.15), 0.03, Load { torque_nm: 0.0, is_supported: false });
            joint.link_rad
        });
        let (tick, peak_rad) = (1..).zip(angles_rad).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        // With a damping ratio of 0.3 at 2.8 Hz, it peaks 37% over after 0.19 s.
        assert!((17..=21).contains(&tick) && (0.19..0.21).contains(&peak_rad), "{peak_rad} at {tick}");
    }

    #[test]
    fn friction_grows_with_the_load_and_only_an_unloaded_link_remembers_its_side_of_the_backlash() {
        let [unloaded, loaded] = [0.0, 1.0].map(|load_nm| {
            let mut joint = joint(Errors::Typical);
            creep(&mut joint, [0.0, -0.1], load_nm);
            let from_below = creep(&mut joint, [-0.1, 0.0], load_nm);
            creep(&mut joint, [0.0, 0.1], load_nm);
            let from_above = creep(&mut joint, [0.1, 0.0], load_nm);
            let seen_rad = from_above[0] - from_below[0];
            [seen_rad, from_above[1] - from_below[1] - seen_rad].map(f64::to_degrees)
        });
        assert!(loaded[0] > unloaded[0] + 0.35 && unloaded[0] > 0.3, "{loaded:?} {unloaded:?}");
        assert!((0.6..1.1).contains(&unloaded[1]) && loaded[1].abs() < 0.01, "{loaded:?} {unloaded:?}");
    }
}
