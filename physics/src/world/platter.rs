//! The turntable, and the forces that its motion seems to exert in its own frame.

use std::f64::consts::FRAC_PI_2;

use nalgebra::Vector3;
use rapier3d_f64::prelude::*;
use tower::BlockSize;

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
        Self { radius_m: 0.06 * scale, thickness_m: 0.008, pedestal_radius_m: 0.025 * scale, height_m: 0.13 }
    }

    /// Adds it to the world, and returns the baseboard, which turns backward in the platter's frame.
    pub(super) fn insert(&self, rapier: &mut PhysicsWorld) -> RigidBodyHandle {
        let mut drum = |radius_m: f64, top_m: f64, height_m: f64| {
            let drum = ColliderBuilder::cylinder(height_m / 2.0, radius_m).rotation(Vector::X * FRAC_PI_2);
            rapier.insert_collider(drum.translation(Vector::Z * (top_m - height_m / 2.0)).friction(FRICTION), None);
        };
        drum(self.radius_m, 0.0, self.thickness_m);
        drum(self.pedestal_radius_m, -self.thickness_m, self.height_m - self.thickness_m);
        // So wide and deep that no falling block passes it.
        let half_m = Vector::new(100.0 * self.radius_m, 100.0 * self.radius_m, 0.5);
        let board = ColliderBuilder::cuboid(half_m.x, half_m.y, half_m.z).friction(FRICTION);
        let board = board.translation(Vector::NEG_Z * (self.height_m + half_m.z));
        rapier.insert(RigidBodyBuilder::kinematic_velocity_based(), board).0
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
        self.acceleration_rad_s2.hypot(self.rate_rad_s.powi(2))
    }

    /// The Euler, centrifugal and Coriolis force and torque on a body.
    pub(super) fn inertial_wrench(&self, body: &RigidBody) -> (Vector, Vector) {
        let (rate, acceleration) = (Vector::Z * self.rate_rad_s, Vector::Z * self.acceleration_rad_s2);
        let (at, spin) = (body.center_of_mass(), body.angvel());
        let force = -body.mass() * (acceleration.cross(at) + rate.cross(rate.cross(at) + 2.0 * body.linvel()));
        let own = &body.mass_properties().local_mprops;
        let axes = *body.rotation() * own.principal_inertia_local_frame;
        let inertia = |turn: Vector| axes * (own.principal_inertia() * (axes.inverse() * turn));
        let torque =
            -inertia(acceleration + rate.cross(spin)) - rate.cross(inertia(rate + spin)) - spin.cross(inertia(rate));
        (force, torque)
    }
}

impl Default for PlatterMotion {
    fn default() -> Self {
        Self::STILL
    }
}
