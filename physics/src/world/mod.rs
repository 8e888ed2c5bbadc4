//! The true tower, as rigid bodies in the platter's frame.
//!
//! On a body that turns, rapier lets blocks creep outward. So the platter stands still here, and
//! its motion acts through inertial forces.

mod contacts;
mod forces;
mod platter;
mod polygon;
mod rest;
mod shortcuts;
mod slab;
mod solver;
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
/// An assumption. The solver loses almost no energy, so a tall tower would sway for a minute after a
/// touch; this lets the sway halve in a third of a second. It holds nothing up, and acts on slow blocks
/// only, where it adds at most 4% to sliding friction.
const SWAY_DAMPING_PER_S: f64 = 4.0;
const SWAYING_M_S: f64 = 0.02;
/// A block this fast would be 2 mm inside another before their contact was found, so it looks ahead.
const FAST_M_S: f64 = 0.2;
const LOOK_AHEAD_M: f64 = 0.1;

/// Blocks on a platter. Blocks are known by their index, which never changes.
pub struct TowerWorld {
    rapier: PhysicsWorld,
    size: BlockSize,
    blocks: Vec<Block>,
    bodies: Vec<RigidBodyHandle>,
    baseboard: RigidBodyHandle,
    motion: PlatterMotion,
    rest: rest::Rest,
    chatter: solver::ChatterWatch,
    damping_per_s: f64,
    leaves_out_gaps: bool,
    /// Steps that are still to be taken with no gap left out.
    wary_steps: u32,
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
            integration_parameters: solver::settings(),
            narrow_phase: NarrowPhase::with_query_dispatcher(contacts::FlatFaces),
            ..PhysicsWorld::default()
        };
        let baseboard = Platter::for_blocks(size).insert(&mut rapier);
        let insert = |(block, pose): (Block, Pose)| {
            // Gyroscopic torque costs time at every substep, and shows only in a block that tumbles.
            let body = RigidBodyBuilder::dynamic().pose(to_rapier_pose(&pose)).gyroscopic_forces_enabled(false);
            let mut body = body.user_data(shortcuts::BLOCK_MARK).build();
            *body.activation_mut() = rest::activation();
            let collider = ColliderBuilder::new(slab::shape_of(&block)).mass(block.mass_kg).friction(block.friction);
            let collider = collider.user_data(shortcuts::BLOCK_MARK).active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS);
            (block, rapier.insert(body, collider).0)
        };
        let (blocks, bodies) = blocks.into_iter().map(insert).unzip();
        Self {
            rapier,
            size,
            blocks,
            bodies,
            baseboard,
            motion: PlatterMotion::STILL,
            rest: rest::Rest::default(),
            chatter: solver::ChatterWatch::default(),
            damping_per_s: SWAY_DAMPING_PER_S,
            leaves_out_gaps: true,
            wary_steps: 0,
        }
    }

    /// Steps with the blocks' motion damped until they rest, or for a few seconds if they fall.
    pub fn settle(&mut self) {
        self.damping_per_s = SETTLING_DAMPING_PER_S;
        self.run_until_resting(LONGEST_SETTLING_S);
        self.damping_per_s = SWAY_DAMPING_PER_S;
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
        self.wake_if_shaken();
        self.adapt_to_speed();
        self.step_with_shortcuts();
        self.take_care_if_blocks_chatter();
        self.keep_moving_blocks_awake();
    }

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

    /// Damps slow blocks, and lets fast ones look ahead. Only fast ones, since looking ahead makes rapier
    /// drop the contacts across small gaps.
    fn adapt_to_speed(&mut self) {
        for &handle in &self.bodies {
            let body = &self.rapier.bodies[handle];
            let speed_m_s = body.linvel().length();
            let ahead_m = if speed_m_s > FAST_M_S { LOOK_AHEAD_M } else { 0.0 };
            let damping_per_s = if speed_m_s < SWAYING_M_S { self.damping_per_s } else { 0.0 };
            // Any change to a body makes rapier sort its contacts again.
            if (body.soft_ccd_prediction(), body.linear_damping()) != (ahead_m, damping_per_s) && !body.is_sleeping() {
                let body = &mut self.rapier.bodies[handle];
                body.set_soft_ccd_prediction(ahead_m);
                body.set_linear_damping(damping_per_s);
                body.set_angular_damping(damping_per_s);
            }
        }
    }

    /// One step of rapier's, with the inertial forces added for its length.
    fn solve(&mut self, hooks: &dyn PhysicsHooks) {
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
