//! What the contacts pushed with in the last step that they were solved.

use nalgebra::Vector3;
use rapier3d_f64::prelude::*;

use super::{STEP_S, TowerWorld};
use crate::convert::from_rapier_vector;

/// A face that looks at least this steeply up or down carries weight.
pub(super) const LEVEL_COSINE: f64 = 0.7;

/// One patch of contact, as one of its two colliders feels it.
pub(super) struct ContactPatch<'a> {
    manifold: &'a ContactManifold,
    is_first: bool,
}

impl ContactPatch<'_> {
    /// The direction in which the other collider pushes.
    pub fn push(&self) -> Vector {
        if self.is_first { -self.manifold.data.normal } else { self.manifold.data.normal }
    }

    /// A manifold also keeps points that were not solved, with stale impulses.
    fn solved(&self) -> impl Iterator<Item = &Contact> {
        let contacts = self.manifold.data.solver_contacts.iter();
        contacts.filter_map(|contact| self.manifold.points.get(contact.contact_indices()[0] as usize))
    }

    /// Each point in the collider's own frame, and the gap there.
    pub fn points(&self) -> impl Iterator<Item = (Vector, f64)> {
        self.manifold
            .points
            .iter()
            .map(|point| (if self.is_first { point.local_p1 } else { point.local_p2 }, point.dist))
    }

    pub fn force_n(&self) -> Vector {
        let normal_n = self.solved().map(|point| point.data.impulse).sum::<f64>() / STEP_S;
        // Rapier keeps friction for the last substep only, so scale it by that substep's normal impulse.
        let last_normal: f64 = self.solved().map(|point| point.data.warmstart_impulse).sum();
        let last_friction = self.solved().next().map_or(Vector::ZERO, |point| point.data.warmstart_tangent_world);
        let rub = if last_normal > 0.0 { last_friction / last_normal } else { Vector::ZERO };
        normal_n * (self.push() + if self.is_first { rub } else { -rub })
    }
}

impl TowerWorld {
    pub(super) fn touches(&self, collider: ColliderHandle) -> impl Iterator<Item = ContactPatch<'_>> {
        self.rapier.narrow_phase.contact_pairs_with(collider).flat_map(move |pair| {
            let is_first = pair.collider1 == collider;
            pair.solver_manifolds().iter().map(move |manifold| ContactPatch { manifold, is_first })
        })
    }

    /// The force of everything that touches a collider, friction included, in the platter's frame.
    pub fn contact_force_n(&self, collider: ColliderHandle) -> Vector3<f64> {
        from_rapier_vector(self.touches(collider).map(|touch| touch.force_n()).sum())
    }

    /// The weight that a block carries on its upper face.
    pub fn load_n(&self, block: usize) -> f64 {
        let from_above = self.touches(self.collider(block)).filter(|touch| touch.push().z < -LEVEL_COSINE);
        from_above.fold(0.0, |load_n, touch| load_n - touch.force_n().z)
    }

    /// How deep the solver lets a block sink into what it touches: the depth of each point that has sunk in.
    pub fn overlaps_m(&self, block: usize) -> Vec<f64> {
        let gaps = self.touches(self.collider(block)).flat_map(|touch| touch.points().collect::<Vec<_>>());
        gaps.map(|(_, gap_m)| -gap_m).filter(|&depth_m| depth_m > 0.0).collect()
    }
}
