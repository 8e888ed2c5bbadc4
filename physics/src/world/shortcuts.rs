//! Work that a step leaves out, and how it is done over when that turns out to matter.
//!
//! Half of a tower's facing pairs do not touch, yet the solver would visit them 280 times a step.
//! So a step leaves out gaps that are not closing, as it leaves out resting blocks. If one of those
//! gaps closes after all, or a resting block is touched, the step is taken again in full.

use rapier3d_f64::prelude::*;

use super::solver::{SPRING_SUBSTEPS, SUBSTEPS};
use super::{STEP_S, TowerWorld};

/// Marks a block's collider, and a manifold that was left out.
pub(super) const BLOCK_MARK: u128 = u128::from_be_bytes(*b"a block of wood.");
const LEFT_OUT_MARK: u32 = 1;
/// A narrower gap is always solved. A gap that was left out may close this far past touching, which is
/// less than loaded blocks sink into each other.
const TOUCHING_M: f64 = 5e-6;
/// A gap is solved if the blocks, at their present speed, could close it in this time.
const FORESIGHT_S: f64 = 2.0 * STEP_S;
/// One surprise is often followed by more, so this many steps after it leave no gap out.
const WARY_STEPS: u32 = 10;

struct LeaveOutOpenGaps {
    block_radius_m: f64,
}

impl PhysicsHooks for LeaveOutOpenGaps {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let is_block = |collider: ColliderHandle| context.colliders[collider].user_data == BLOCK_MARK;
        let (Some(first), Some(second)) = (context.rigid_body1, context.rigid_body2) else { return };
        if !(is_block(context.collider1) && is_block(context.collider2)) {
            return;
        }
        let ModifiableContacts::Rigid(patch) = &mut context.contacts else { return };
        let (first, second) = (&context.bodies[first], &context.bodies[second]);
        let speed_m_s = first.linvel().distance(second.linvel())
            + (first.angvel().length() + second.angvel().length()) * self.block_radius_m;
        let open_m = TOUCHING_M + speed_m_s * FORESIGHT_S;
        let is_open =
            !patch.solver_contacts.is_empty() && patch.solver_contacts.iter().all(|point| point.dist > open_m);
        *patch.user_data = if is_open { LEFT_OUT_MARK } else { 0 };
        if is_open {
            patch.solver_contacts.clear();
        }
    }
}

/// A body as it was before a step.
struct Before {
    handle: RigidBodyHandle,
    pose: Pose,
    next_pose: Pose,
    velocity: RigidBodyVelocity<f64>,
    was_resting_block: bool,
}

impl TowerWorld {
    pub(super) fn step_with_shortcuts(&mut self) {
        let moving = self.rapier.bodies.iter().filter(|(_, body)| !body.is_fixed());
        let before = moving.map(|(handle, body)| Before {
            handle,
            pose: *body.position(),
            next_pose: *body.next_position(),
            velocity: *body.vels(),
            was_resting_block: body.user_data == BLOCK_MARK && body.is_sleeping(),
        });
        let before: Vec<Before> = before.collect();

        let wary = self.wary_steps > 0 || !self.leaves_out_gaps;
        self.wary_steps = self.wary_steps.saturating_sub(1);
        let hooks = LeaveOutOpenGaps { block_radius_m: self.size.half_extents_m().norm() };
        self.take_substeps(if self.is_resting() && !wary { SPRING_SUBSTEPS } else { SUBSTEPS });
        self.solve(if wary { &() } else { &hooks });
        self.take_substeps(SUBSTEPS);

        // Blocks that rapier wakes during a step go through that step without their contacts.
        let woke = before.iter().any(|body| body.was_resting_block && !self.rapier.bodies[body.handle].is_sleeping());
        if woke || (!wary && !self.is_resting() && self.a_gap_left_out_has_closed()) {
            self.put_back(&before);
            self.wary_steps = WARY_STEPS;
            self.solve(&());
        }
    }

    fn take_substeps(&mut self, count: usize) {
        self.rapier.integration_parameters.num_solver_iterations = count;
    }

    fn a_gap_left_out_has_closed(&self) -> bool {
        self.rapier.narrow_phase.contact_pairs().any(|pair| {
            let mut left_out = pair.manifolds().iter().filter(|manifold| manifold.data.user_data == LEFT_OUT_MARK);
            left_out.any(|manifold| {
                let [first, second] = [pair.collider1, pair.collider2].map(|one| self.rapier.colliders[one].position());
                let first_from_second = first.inv_mul(second);
                let gap_m =
                    |point: &Contact| (first_from_second * point.local_p2 - point.local_p1).dot(manifold.local_n1);
                manifold.data.solver_contacts.is_empty()
                    && manifold.points.iter().any(|point| gap_m(point) < -TOUCHING_M)
            })
        })
    }

    /// The contacts keep their latest impulses, which are only the solver's first guess.
    fn put_back(&mut self, before: &[Before]) {
        for earlier in before {
            if !self.rapier.bodies[earlier.handle].is_sleeping() {
                let body = &mut self.rapier.bodies[earlier.handle];
                body.set_position(earlier.pose, false);
                body.set_vels(earlier.velocity, false);
                body.set_next_kinematic_position(earlier.next_pose);
            }
        }
    }
}
