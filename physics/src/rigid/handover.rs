//! Lets another engine step the same bodies: it is told what they are, and says where they have gone.

use serde::Serialize;
use tower::{Cuboid, Pose};

use super::body::State;
use super::{BodyId, RigidBodies, Spring, Vector};

#[derive(Serialize)]
pub struct BodyDescription {
    is_driven: bool,
    pose: Pose,
    mass_kg: f64,
    centre_m: Vector,
    inertia_kg_m2: Vector,
    shapes: Vec<ShapeDescription>,
}

/// Without taper or bow.
#[derive(Serialize)]
struct ShapeDescription {
    #[serde(flatten)]
    cuboid: Cuboid,
    is_round: bool,
    is_robot: bool,
    friction: f64,
}

impl BodyId {
    /// The body's place in every list of them all.
    pub fn index(self) -> usize {
        self.0
    }
}

impl RigidBodies {
    pub fn describe(&self, frame: &Pose) -> Vec<BodyDescription> {
        let shapes_of = |body: usize| {
            let own = self.contacts.colliders.iter().filter(|collider| collider.body == body);
            let describe = |shape: super::Shape| ShapeDescription {
                cuboid: Cuboid { pose: shape.body_from_shape, half_extents_m: shape.slab.half_m },
                is_round: shape.is_round,
                is_robot: shape.is_robot,
                friction: shape.friction,
            };
            own.map(|collider| describe(collider.shape)).collect()
        };
        let describe = |(index, body): (usize, &super::Body)| BodyDescription {
            is_driven: body.state == State::Driven,
            pose: frame * body.pose,
            mass_kg: body.mass_kg,
            centre_m: body.centre_m,
            inertia_kg_m2: body.inertia_kg_m2,
            shapes: shapes_of(index),
        };
        self.bodies.iter().enumerate().map(describe).collect()
    }

    pub fn springs(&self) -> impl Iterator<Item = &Spring> {
        self.springs.iter().flatten()
    }

    /// Where each driven body is to go, and where each other one is.
    pub fn goals(&self) -> impl Iterator<Item = Pose> {
        self.bodies.iter().map(|body| if body.state == State::Driven { body.goal } else { body.pose })
    }

    /// In place of a step: free bodies take the poses of their index, and driven ones reach their goals.
    /// `last_spring_n` is the force in the spring that was added last.
    pub fn adopt(&mut self, poses: &[Pose], last_spring_n: [f64; 3]) {
        for (index, body) in self.bodies.iter_mut().enumerate() {
            body.pose = poses.get(index).copied().filter(|_| body.state != State::Driven).unwrap_or(body.goal);
        }
        if let Some(Some(spring)) = self.springs.last_mut() {
            spring.forces[..3].copy_from_slice(&last_spring_n);
        }
    }
}
