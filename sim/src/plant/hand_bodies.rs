//! A person's hand and arm as bodies in the tower's world. They go where the person sends them, whatever is in the way.

use physics::rigid::{Body, BodyId, Shape};
use tower::{Cuboid, Pose};

use super::engine::TowerPhysics;

/// With wood this gives about 0.6, as dry skin has.
const FRICTION: f64 = 0.9;

pub struct HandBodies(Vec<BodyId>);

impl HandBodies {
    /// `parts` are in the table frame.
    pub fn new(world: &mut TowerPhysics, platter_from_table: &Pose, parts: &[Cuboid]) -> Self {
        let add = |part: &Cuboid| {
            let shape = Shape::cuboid(&Cuboid { pose: Pose::identity(), ..*part }, FRICTION);
            world.0.bodies.add(Body::driven(platter_from_table * part.pose), [shape])
        };
        Self(parts.iter().map(add).collect())
    }

    /// Sets where the same parts will be after the next step.
    pub fn follow(&self, world: &mut TowerPhysics, platter_from_table: &Pose, parts: &[Cuboid]) {
        for (&body, part) in self.0.iter().zip(parts) {
            world.0.bodies.drive(body, platter_from_table * part.pose);
        }
    }
}
