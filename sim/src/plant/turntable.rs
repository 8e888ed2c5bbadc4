//! The turntable: one more servo with backlash, under a platter that wobbles. Or a desk, which only gives a little.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use physics::{PlatterMotion, STEP_S};
use rig::{Protocol, Servo};
use tower::Pose;
use tower::geometry::table_from_platter;

use super::joint::{Joint, Load};
use crate::emulators::Motors;
use crate::errors::Dice;

/// A tilt that goes round once a turn, from a platter set crooked, and one that goes round twice, from its bearing.
const WOBBLE_DEG: [f64; 2] = [0.07, 0.03];
/// It is found wherever the last game left it.
const START_WITHIN_RAD: f64 = 2.0;
/// Of the platter with a classic tower.
const INERTIA_KG_M2: f64 = 0.001;

/// How stiffly a tower stands on its footing, which leans under a push. It is fitted to the shift behind the free blocks of
/// the real pushes.
const FOOTING_NM_PER_RAD: f64 = 15.0;
/// The lean follows its moment with this share of what is left in each step. A smaller one than the last is none.
const LEAN_SHARE: f64 = 0.25;
const LEAST_LEAN_RAD: f64 = 1e-5;

pub struct Turntable {
    /// None for a desk.
    pub joint: Option<Joint>,
    /// The size and phase of each wobble.
    wobbles_rad: [(f64, f64); 2],
    rate_rad_s: f64,
    footing_rad_per_nm: f64,
    lean_rad: Vector3<f64>,
}

impl Turntable {
    pub fn new(drive: Option<(Servo, Protocol)>, dice: &mut Dice) -> Self {
        let angle_rad = Self::draw_start_rad(dice);
        let wobbles_rad = WOBBLE_DEG.map(|size| (dice.about(size.to_radians()), dice.between(0.0, TAU)));
        let joint = drive.map(|(servo, protocol)| Joint::new(servo, protocol, angle_rad, dice));
        let wobbles_rad = drive.map_or([(0.0, 0.0); 2], |_| wobbles_rad);
        let footing_rad_per_nm = dice.about(FOOTING_NM_PER_RAD.recip());
        Self { joint, wobbles_rad, rate_rad_s: 0.0, footing_rad_per_nm, lean_rad: Vector3::zeros() }
    }

    /// Takes away its wobble and its lean.
    pub fn make_rigid(&mut self) {
        (self.wobbles_rad, self.footing_rad_per_nm) = ([(0.0, 0.0); 2], 0.0);
    }

    /// Call once a step, with the moment that the probe puts on the tower.
    pub fn lean(&mut self, moment_nm: &Vector3<f64>) {
        let lean_rad = self.lean_rad.lerp(&(moment_nm.xy().push(0.0) * self.footing_rad_per_nm), LEAN_SHARE);
        self.lean_rad = if lean_rad.norm() < LEAST_LEAN_RAD { Vector3::zeros() } else { lean_rad };
    }

    pub fn angle_rad(&self) -> f64 {
        self.joint.as_ref().map_or(0.0, Joint::link_rad)
    }

    /// The first thing that a turntable draws.
    pub fn draw_start_rad(dice: &mut Dice) -> f64 {
        dice.between(-START_WITHIN_RAD, START_WITHIN_RAD)
    }

    /// Lets one step pass, and says how the platter moved in it.
    pub fn step(&mut self, motors: &mut dyn Motors) -> PlatterMotion {
        let before_rad = self.angle_rad();
        if let Some(joint) = &mut self.joint {
            joint.step(motors, INERTIA_KG_M2, Load { torque_nm: 0.0, is_supported: true });
        }
        let rate_rad_s = (self.angle_rad() - before_rad) / STEP_S;
        let acceleration_rad_s2 = (rate_rad_s - std::mem::replace(&mut self.rate_rad_s, rate_rad_s)) / STEP_S;
        PlatterMotion { rate_rad_s, acceleration_rad_s2, tilt: self.pose().inverse_transform_vector(&-Vector3::z()) }
    }

    /// The platter in the table frame.
    pub fn pose(&self) -> Pose {
        let angle_rad = self.angle_rad();
        let tilt = |(&(size_rad, phase_rad), times): (&(f64, f64), f64)| {
            let (sin, cos) = (times * angle_rad + phase_rad).sin_cos();
            Vector3::new(cos, sin, 0.0) * size_rad
        };
        Pose::rotation(self.lean_rad + self.wobbles_rad.iter().zip([1.0, 2.0]).map(tilt).sum::<Vector3<f64>>())
            * table_from_platter(angle_rad)
    }

    pub fn is_turning(&self) -> bool {
        self.rate_rad_s.abs() > 1e-3
    }
}
