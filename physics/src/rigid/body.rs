//! A rigid body, and the shapes that it touches others with.

use nalgebra::{Matrix3, Matrix6};
use tower::{Cuboid, Pose};

use super::math::{Twist, Vector, join, stiffness_at};
use super::slab::Slab;
use crate::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodyId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// It goes where it is sent, whatever is in its way.
    Driven,
    Awake,
    Asleep,
}

#[derive(Clone, Debug)]
pub struct Body {
    pub(super) state: State,
    pub(super) pose: Pose,
    /// Where a driven body will be after the next step.
    pub(super) goal: Pose,
    /// Of its centre of mass.
    pub(super) velocity_m_s: Vector,
    pub(super) spin_rad_s: Vector,
    pub(super) mass_kg: f64,
    /// The centre of mass, and the moments of inertia about it, in its own frame.
    pub(super) centre_m: Vector,
    pub(super) inertia_kg_m2: Vector,
    /// Only for a body that may sleep: where it was when it last moved, and how long ago.
    pub(super) stillness: Option<(Pose, f64)>,
}

impl Body {
    pub fn driven(pose: Pose) -> Self {
        Self { state: State::Driven, ..Self::free(pose, 0.0, Vector::zeros(), Vector::zeros()) }
    }

    /// `centre_m` is the centre of mass, and `gyration_m` the radii of gyration about it, in the body's frame.
    pub fn free(pose: Pose, mass_kg: f64, centre_m: Vector, gyration_m: Vector) -> Self {
        Self {
            state: State::Awake,
            pose,
            goal: pose,
            velocity_m_s: Vector::zeros(),
            spin_rad_s: Vector::zeros(),
            mass_kg,
            centre_m,
            inertia_kg_m2: gyration_m.map(|radius_m| mass_kg * radius_m * radius_m),
            stillness: None,
        }
    }

    /// With its mass spread through a box that lies square in its frame.
    pub fn solid(pose: Pose, mass_kg: f64, shape: &Cuboid) -> Self {
        let squares = shape.half_extents_m.map(|half_m| half_m * half_m);
        let gyration_m = squares.map(|own| ((squares.sum() - own) / 3.0).sqrt());
        Self::free(pose, mass_kg, shape.pose.translation.vector, gyration_m)
    }

    /// Lets it be left out of the steps while it lies still.
    pub fn able_to_sleep(self) -> Self {
        Self { stillness: Some((self.pose, 0.0)), ..self }
    }

    pub fn pose(&self) -> Pose {
        self.pose
    }

    pub fn mass_kg(&self) -> f64 {
        self.mass_kg
    }

    pub fn velocity_m_s(&self) -> Vector {
        self.velocity_m_s
    }

    pub fn spin_rad_s(&self) -> Vector {
        self.spin_rad_s
    }

    pub fn may_sleep(&self) -> bool {
        self.stillness.is_some()
    }

    pub fn is_awake(&self) -> bool {
        self.state == State::Awake
    }

    pub fn centre_of_mass_m(&self) -> Vector {
        self.pose.rotation * self.centre_m + self.pose.translation.vector
    }

    /// About its centre of mass, along the world's axes.
    pub fn inertia_kg_m2(&self) -> Matrix3<f64> {
        let axes = self.pose.rotation.to_rotation_matrix().into_inner();
        axes * Matrix3::from_diagonal(&self.inertia_kg_m2) * axes.transpose()
    }

    pub(super) fn spatial_inertia(&self) -> Matrix6<f64> {
        let mut whole = stiffness_at(&(Matrix3::identity() * self.mass_kg), &self.centre_of_mass_m());
        let mut turning = whole.fixed_view_mut::<3, 3>(3, 3);
        turning += self.inertia_kg_m2();
        whole
    }

    /// Its motion in this time, if nothing pushed it.
    pub(super) fn coasting(&self, time_s: f64) -> Twist {
        join(self.velocity_m_s - self.spin_rad_s.cross(&self.centre_of_mass_m()), self.spin_rad_s) * time_s
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub(super) body_from_shape: Pose,
    pub(super) slab: Slab,
    /// Whether it is the upright cylinder inside that slab.
    pub(super) is_round: bool,
    /// Two shapes rub with the mean of their coefficients.
    pub(super) friction: f64,
    /// The parts of the robot pass through each other.
    pub(super) is_robot: bool,
}

impl Shape {
    pub fn cuboid(cuboid: &Cuboid, friction: f64) -> Self {
        let slab = Slab::cuboid(cuboid.half_extents_m);
        Self { body_from_shape: cuboid.pose, slab, is_round: false, friction, is_robot: false }
    }

    pub fn robot_part(cuboid: &Cuboid, friction: f64) -> Self {
        Self { is_robot: true, ..Self::cuboid(cuboid, friction) }
    }

    /// The upright cylinder that fills a box. It must be added before whatever may touch it.
    pub(crate) fn drum(around: &Cuboid, friction: f64) -> Self {
        Self { is_round: true, ..Self::cuboid(around, friction) }
    }

    pub(crate) fn block(block: &Block) -> Self {
        let (slab, friction) = (Slab::of_block(block), block.friction);
        Self { body_from_shape: Pose::identity(), slab, is_round: false, friction, is_robot: false }
    }
}
