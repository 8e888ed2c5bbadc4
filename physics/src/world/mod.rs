//! The true tower, as rigid bodies in the platter's frame.
//!
//! On a body that turns, rapier lets blocks creep outward. So the platter stands still here, and
//! its motion acts through inertial forces.

mod contacts;
mod forces;
mod platter;
mod polygon;
mod rest;
mod slab;
mod stacking;
#[cfg(test)]
mod tests;

use rapier3d_f64::prelude::*;
use tower::{BlockSet, BlockSize, Cuboid, GRAVITY_M_S2, Pose, Slot, Tower};

pub use platter::{Platter, PlatterMotion};
pub use stacking::Sloppiness;

use crate::convert::{from_rapier_pose, to_rapier_pose, to_rapier_vector};
use crate::{Block, Variation, draw_set};

/// The time that [`TowerWorld::step`] lets pass.
pub const STEP_S: f64 = 0.01;

/// Takes the swing out of a newly stacked tower, as the builder's hands do.
const SETTLING_DAMPING_PER_S: f64 = 15.0;
const LONGEST_SETTLING_S: f64 = 3.0;
/// A block this fast would be 2 mm inside another before their contact was found, so it looks ahead.
const FAST_M_S: f64 = 0.2;
const LOOK_AHEAD_M: f64 = 0.1;

/// The settings that hold a tower of real size. `docs/physics.md` gives the evidence for each.
fn solver_settings() -> IntegrationParameters {
    let stiff = SpringCoefficients::new(2000.0, 10.0);
    IntegrationParameters {
        dt: STEP_S,
        num_solver_iterations: 40,
        num_internal_pgs_iterations: 4,
        num_internal_stabilization_iterations: 2,
        contact_softness: stiff,
        static_contact_softness: stiff,
        normalized_prediction_distance: 0.0004,
        normalized_allowed_linear_error: 0.000_01,
        contact_recycling: false,
        max_ccd_substeps: 0,
        ..IntegrationParameters::default()
    }
}

/// Blocks on a platter. Blocks are known by their index, which never changes.
pub struct TowerWorld {
    rapier: PhysicsWorld,
    size: BlockSize,
    blocks: Vec<Block>,
    bodies: Vec<RigidBodyHandle>,
    baseboard: RigidBodyHandle,
    motion: PlatterMotion,
    rest: rest::Rest,
}

impl TowerWorld {
    /// A newly built and settled tower of a set drawn from the seed, at any yaw. Block `i` is in
    /// [`Self::first_slot`]`(i)`.
    pub fn build(set: BlockSet, seed: u64, sloppiness: Sloppiness) -> Self {
        let plan = stacking::plan(set, sloppiness, seed);
        Self::stacked(draw_set(set, Variation::draw(set.size, seed), seed), &plan)
    }

    /// Where [`Self::build`] puts a block.
    pub fn first_slot(block: usize) -> Slot {
        Slot::new(block / tower::SLOTS_PER_LAYER, block % tower::SLOTS_PER_LAYER)
    }

    /// Stacks `blocks[i]` where `tower.blocks[i]` lies as seen from above, and settles them. Heights
    /// and tilts follow from the blocks, so the poses may be rough. What has no partner is left out.
    pub fn stacked(mut blocks: Vec<Block>, tower: &Tower) -> Self {
        let mut tower = tower.clone();
        blocks.truncate(tower.blocks.len());
        tower.blocks.truncate(blocks.len());
        let poses = stacking::stack(&blocks, &tower);
        let mut world = Self::from_poses(tower.size, blocks.into_iter().zip(poses));
        world.settle();
        world
    }

    /// Blocks of a set of this nominal size at exactly these poses, not yet settled.
    pub fn from_poses(size: BlockSize, blocks: impl IntoIterator<Item = (Block, Pose)>) -> Self {
        let mut rapier = PhysicsWorld {
            gravity: Vector::NEG_Z * GRAVITY_M_S2,
            integration_parameters: solver_settings(),
            narrow_phase: NarrowPhase::with_query_dispatcher(contacts::FlatFaces),
            ..PhysicsWorld::default()
        };
        let baseboard = Platter::for_blocks(size).insert(&mut rapier);
        let insert = |(block, pose): (Block, Pose)| {
            // Gyroscopic torque costs time at every substep, and shows only in a block that tumbles.
            let body = RigidBodyBuilder::dynamic().pose(to_rapier_pose(&pose)).gyroscopic_forces_enabled(false);
            let mut body = body.build();
            *body.activation_mut() = rest::activation();
            let collider = ColliderBuilder::new(slab::shape_of(&block)).mass(block.mass_kg).friction(block.friction);
            (block, rapier.insert(body, collider).0)
        };
        let (blocks, bodies) = blocks.into_iter().map(insert).unzip();
        Self { rapier, size, blocks, bodies, baseboard, motion: PlatterMotion::STILL, rest: rest::Rest::default() }
    }

    /// Steps with the blocks' motion damped until they rest, or for a few seconds if they fall.
    pub fn settle(&mut self) {
        self.set_damping(SETTLING_DAMPING_PER_S);
        self.run_until_resting(LONGEST_SETTLING_S);
        self.set_damping(0.0);
    }

    /// Steps until the blocks rest or the time is up, and says whether they rest.
    pub fn run_until_resting(&mut self, longest_s: f64) -> bool {
        (0..(longest_s / STEP_S).round() as usize).any(|_| {
            self.step();
            self.is_resting()
        })
    }

    /// Lets [`STEP_S`] pass.
    pub fn step(&mut self) {
        self.wake_what_could_move();
        self.let_fast_blocks_look_ahead();
        let own_wrenches = self.add_inertial_forces();
        self.rapier.step();
        for (handle, force, torque) in own_wrenches {
            let body = &mut self.rapier.bodies[handle];
            body.reset_forces(false);
            body.reset_torques(false);
            body.add_force(force, false);
            body.add_torque(torque, false);
        }
        self.keep_moving_blocks_awake();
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

    fn set_damping(&mut self, per_s: f64) {
        for &handle in &self.bodies {
            let body = &mut self.rapier.bodies[handle];
            body.set_linear_damping(per_s);
            body.set_angular_damping(per_s);
        }
    }

    /// Only while they are fast: looking ahead makes rapier drop the contacts across small gaps.
    fn let_fast_blocks_look_ahead(&mut self) {
        for &handle in &self.bodies {
            let body = &self.rapier.bodies[handle];
            let ahead_m = if body.linvel().length() > FAST_M_S { LOOK_AHEAD_M } else { 0.0 };
            if body.soft_ccd_prediction() != ahead_m {
                self.rapier.bodies[handle].set_soft_ccd_prediction(ahead_m);
            }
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
        Self { rapier, blocks: self.blocks.clone(), bodies: self.bodies.clone(), rest: self.rest.clone(), ..*self }
    }
}
