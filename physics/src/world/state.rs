//! What a [`TowerWorld`] holds, and one plain step of it.

use rapier3d_f64::prelude::*;
use tower::{BlockSize, Cuboid, GRAVITY_M_S2, Pose};

use super::platter::{Platter, PlatterMotion};
use super::solver::ChatterDetector;
use crate::Block;
use crate::convert::{from_rapier_pose, to_rapier_vector};

/// Blocks on a platter. Blocks are known by their index, which never changes.
pub struct TowerWorld {
    pub(super) rapier: PhysicsWorld,
    pub(super) size: BlockSize,
    pub(super) blocks: Vec<Block>,
    pub(super) bodies: Vec<RigidBodyHandle>,
    pub(super) baseboard: RigidBodyHandle,
    pub(super) motion: PlatterMotion,
    pub(super) rest: Rest,
    pub(super) chatter: ChatterDetector,
    pub(super) damping_per_s: f64,
    pub(super) leaves_out_gaps: bool,
    /// Steps that are still to be taken with no gap left out.
    pub(super) wary_steps: u32,
}

#[derive(Clone, Default)]
pub(super) struct Rest {
    pub forbidden: bool,
    /// Where each block was when it last moved.
    pub anchors: Vec<rapier3d_f64::math::Pose>,
    pub resting: Vec<usize>,
    /// What the resting blocks can bear. Worked out when first needed.
    pub limits: Option<Vec<Limit>>,
    /// The gravity under which they came to rest.
    pub gravity: Vector,
}

/// Something slides or tips when `shake * lever_m + sideways gravity` reaches `acceleration_m_s2`.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub lever_m: f64,
    pub acceleration_m_s2: f64,
}

impl TowerWorld {
    /// Whether a step may leave out the gaps between blocks that are not closing. It may, unless told
    /// otherwise; this switch is for showing that it makes no difference.
    pub fn leave_out_gaps(&mut self, allowed: bool) {
        self.leaves_out_gaps = allowed;
    }

    /// Holds until it is set again, and acts on every dynamic body, the caller's own included.
    pub fn set_platter_motion(&mut self, motion: PlatterMotion) {
        if motion.rate_rad_s != self.motion.rate_rad_s {
            self.rapier.bodies[self.baseboard].set_angvel(Vector::NEG_Z * motion.rate_rad_s, true);
        }
        self.rapier.gravity = to_rapier_vector(&motion.tilt).normalize_or(Vector::NEG_Z) * GRAVITY_M_S2;
        self.motion = motion;
    }

    /// The set's nominal size.
    pub fn size(&self) -> BlockSize {
        self.size
    }

    pub fn platter(&self) -> Platter {
        Platter::for_blocks(self.size)
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// A block's pose in the platter's frame.
    pub fn pose(&self, block: usize) -> Pose {
        from_rapier_pose(self.rapier.bodies[self.body(block)].position())
    }

    pub fn poses(&self) -> Vec<Pose> {
        (0..self.blocks.len()).map(|block| self.pose(block)).collect()
    }

    /// A block at its true size, without its taper, in the platter's frame.
    pub fn cuboid(&self, block: usize) -> Cuboid {
        Cuboid { pose: self.pose(block), half_extents_m: self.blocks[block].size.half_extents_m() }
    }

    pub fn body(&self, block: usize) -> RigidBodyHandle {
        self.bodies[block]
    }

    pub fn collider(&self, block: usize) -> ColliderHandle {
        self.rapier.bodies[self.body(block)].colliders()[0]
    }

    pub fn rapier(&self) -> &PhysicsWorld {
        &self.rapier
    }

    /// For adding and moving bodies of one's own, in the platter's frame. Move kinematic ones with
    /// `set_next_kinematic_position`: `set_position` wakes every block nearby.
    pub fn rapier_mut(&mut self) -> &mut PhysicsWorld {
        &mut self.rapier
    }

    /// One step of rapier's, with the inertial forces added for its length.
    pub(super) fn solve(&mut self, hooks: &dyn PhysicsHooks) {
        let own_wrenches = self.add_inertial_forces();
        self.rapier.step_with_events(hooks, &());
        for (handle, force, torque) in own_wrenches {
            let body = &mut self.rapier.bodies[handle];
            body.reset_forces(false);
            body.reset_torques(false);
            body.add_force(force, false);
            body.add_torque(torque, false);
        }
    }

    /// Returns the force and torque that each body had before.
    fn add_inertial_forces(&mut self) -> Vec<(RigidBodyHandle, Vector, Vector)> {
        if self.motion.shake_per_s2() == 0.0 {
            return Vec::new();
        }
        let awake = self.rapier.bodies.iter().filter(|(_, body)| body.is_dynamic() && !body.is_sleeping());
        let own: Vec<_> = awake.map(|(handle, body)| (handle, body.user_force(), body.user_torque())).collect();
        for &(handle, ..) in &own {
            let body = &mut self.rapier.bodies[handle];
            let (force, torque) = self.motion.inertial_wrench(body);
            body.add_force(force, false);
            body.add_torque(torque, false);
        }
        own
    }
}

impl Clone for TowerWorld {
    /// The copy goes on exactly as the original does.
    fn clone(&self) -> Self {
        let from = &self.rapier;
        let rapier = PhysicsWorld {
            gravity: from.gravity,
            integration_parameters: from.integration_parameters,
            islands: from.islands.clone(),
            broad_phase: from.broad_phase.clone(),
            narrow_phase: from.narrow_phase.clone(),
            bodies: from.bodies.clone(),
            colliders: from.colliders.clone(),
            impulse_joints: from.impulse_joints.clone(),
            multibody_joints: from.multibody_joints.clone(),
            ..PhysicsWorld::default()
        };
        Self {
            rapier,
            blocks: self.blocks.clone(),
            bodies: self.bodies.clone(),
            rest: self.rest.clone(),
            chatter: self.chatter.clone(),
            ..*self
        }
    }
}
