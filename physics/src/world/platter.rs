//! The turntable, and the forces that its motion seems to exert in its own frame.

use nalgebra::Vector3;
use tower::{BlockSize, Cuboid, GRAVITY_M_S2, Pose};

use crate::rigid::{Body, BodyId, RigidBodies, Shape, Vector};

/// An assumption: about that of wood on a printed or painted surface.
const FRICTION: f64 = 0.4;

/// The platter's top is z = 0. It stands on a round pedestal, which stands on the baseboard.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Platter {
    pub radius_m: f64,
    pub thickness_m: f64,
    pub pedestal_radius_m: f64,
    /// From the baseboard to the platter's top.
    pub height_m: f64,
}

impl Platter {
    /// Wide enough for the corners of a tower of these blocks that stands a little off centre.
    pub fn for_blocks(size: BlockSize) -> Self {
        let scale = size.length_m.max(3.0 * size.slot_pitch_m()) / BlockSize::CLASSIC.length_m;
        // A small set stands on the ordinary one.
        let scale = scale.max(1.0);
        Self { radius_m: 0.06 * scale, thickness_m: 0.008, pedestal_radius_m: 0.025 * scale, height_m: 0.13 }
    }

    /// Adds it to the world, and returns the baseboard, which turns backward in the platter's frame.
    pub(super) fn insert(&self, bodies: &mut RigidBodies) -> BodyId {
        let around = |half_m: f64, top_m: f64, bottom_m: f64| {
            Cuboid::between([-half_m, -half_m, bottom_m], [half_m, half_m, top_m])
        };
        let drums = [
            around(self.radius_m, 0.0, -self.thickness_m),
            around(self.pedestal_radius_m, -self.thickness_m, -self.height_m),
        ];
        bodies.add(Body::driven(Pose::identity()), drums.map(|drum| Shape::drum(&drum, FRICTION)));
        // So wide and deep that no falling block passes it.
        let board = around(100.0 * self.radius_m, -self.height_m, -self.height_m - 1.0);
        bodies.add(Body::driven(Pose::identity()), [Shape::cuboid(&board, FRICTION)])
    }
}

/// How the platter moves during one step, anticlockwise from above.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlatterMotion {
    pub rate_rad_s: f64,
    pub acceleration_rad_s2: f64,
    /// The direction of gravity in the platter's frame: -z unless the platter wobbles.
    pub tilt: Vector3<f64>,
}

impl PlatterMotion {
    pub const STILL: Self = Self { rate_rad_s: 0.0, acceleration_rad_s2: 0.0, tilt: Vector3::new(0.0, 0.0, -1.0) };

    /// The acceleration of a point of the platter, for each metre that it lies from the axis.
    pub(super) fn shake_per_s2(&self) -> f64 {
        (self.acceleration_rad_s2.powi(2) + self.rate_rad_s.powi(4)).sqrt()
    }

    pub(super) fn gravity_m_s2(&self) -> Vector {
        self.tilt.try_normalize(0.0).unwrap_or(-Vector::z()) * GRAVITY_M_S2
    }

    /// The Euler, centrifugal and Coriolis force and torque on a body.
    pub(super) fn inertial_wrench(&self, body: &Body) -> (Vector, Vector) {
        if self.shake_per_s2() == 0.0 {
            return (Vector::zeros(), Vector::zeros());
        }
        let (rate, acceleration) = (Vector::z() * self.rate_rad_s, Vector::z() * self.acceleration_rad_s2);
        let (at, spin, inertia) = (body.centre_of_mass_m(), body.spin_rad_s(), body.inertia_kg_m2());
        let force =
            -body.mass_kg() * (acceleration.cross(&at) + rate.cross(&(rate.cross(&at) + 2.0 * body.velocity_m_s())));
        let torque = -inertia * (acceleration + rate.cross(&spin))
            - rate.cross(&(inertia * (rate + spin)))
            - spin.cross(&(inertia * rate));
        (force, torque)
    }
}

impl Default for PlatterMotion {
    fn default() -> Self {
        Self::STILL
    }
}
