//! Springs between two bodies, along and about the axes of a frame on the first.

use tower::Pose;

use super::body::{Body, BodyId};
use super::math::{Twist, Vector, join, wrench_at};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpringId(pub(super) usize);

/// In newtons and metres along an axis, and in newton metres and radians about one.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Axis {
    pub stiffness: f64,
    pub damping: f64,
    pub rest: f64,
    /// Hard stops.
    pub limits: Option<[f64; 2]>,
}

impl Axis {
    pub const FREE: Self = Self::sprung(0.0, 0.0);
    /// A newton moves it by a micrometre.
    pub const NO_SLIDING: Self = Self::sprung(1e6, 0.0);
    pub const NO_TURNING: Self = Self::sprung(1e3, 0.0);

    pub const fn sprung(stiffness: f64, damping: f64) -> Self {
        Self { stiffness, damping, rest: 0.0, limits: None }
    }
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Spring {
    pub(super) bodies: [usize; 2],
    /// Where the second body's own frame is held.
    pub(super) first_from_anchor: Pose,
    /// Along x, y and z, and then about them.
    pub axes: [Axis; 6],
    /// What each put on the second body in the last step.
    pub(super) forces: [f64; 6],
}

impl Spring {
    pub fn new(first: BodyId, first_from_anchor: Pose, second: BodyId, axes: [Axis; 6]) -> Self {
        Self { bodies: [first.0, second.0], first_from_anchor, axes, forces: [0.0; 6] }
    }

    /// On the second body in the last step, along the anchor's axes.
    pub fn force_n(&self) -> Vector {
        Vector::from_row_slice(&self.forces[..3])
    }

    /// Adds a tie for each axis, and after it those of its stops, which are this stiff.
    pub(super) fn add_ties(&self, bodies: &[Body], step_s: f64, stop_n_m: f64, ties: &mut Vec<Tie>) {
        let [first, second] = self.bodies.map(|body| bodies[body].pose);
        let anchor = first * self.first_from_anchor;
        let apart = anchor.inv_mul(&second);
        let places = join(apart.translation.vector, apart.rotation.scaled_axis());
        for (index, (axis, &place)) in self.axes.iter().zip(&places).enumerate() {
            let way = anchor.rotation * Vector::ith(index % 3, 1.0);
            let direction =
                if index < 3 { wrench_at(way, &second.translation.vector) } else { join(Vector::zeros(), way) };
            // An implicit step damps a spring by its stiffness times the step, so that much of its damper is left out.
            let stiffness = axis.stiffness.max(axis.damping / step_s);
            let stretch = if stiffness > 0.0 { (place - axis.rest) * axis.stiffness / stiffness } else { 0.0 };
            let tie = Tie { bodies: self.bodies, direction, stiffness, stretch, stretch_now: 0.0, is_stop: false };
            let stop = |sign: f64, limit_m: f64| Tie {
                direction: direction * sign,
                stiffness: stop_n_m,
                stretch: sign * (place - limit_m),
                is_stop: true,
                ..tie
            };
            let stops = axis.limits.map(|[low_m, high_m]| [stop(1.0, low_m), stop(-1.0, high_m)]);
            ties.push(tie);
            ties.extend(stops.into_iter().flatten());
        }
    }
}

/// One axis of a spring, or one of its stops, during one step.
#[derive(Clone)]
pub(super) struct Tie {
    pub bodies: [usize; 2],
    /// Its stretch for each twist of the second body against the first.
    pub direction: Twist,
    pub stiffness: f64,
    /// With no motion, and with the present one.
    pub stretch: f64,
    pub stretch_now: f64,
    /// A stop acts only while its stretch is negative.
    pub is_stop: bool,
}

impl Tie {
    pub fn is_taut(&self) -> bool {
        !self.is_stop || self.stretch_now < 0.0
    }

    pub fn force(&self) -> f64 {
        if self.is_taut() { -self.stiffness * self.stretch_now } else { 0.0 }
    }
}
