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
mod state;
#[cfg(test)]
mod tests;

use rapier3d_f64::prelude::*;
use tower::{BlockSet, BlockSize, GRAVITY_M_S2, Pose, Slot, Tower};

pub use platter::{Platter, PlatterMotion};
pub use solver::STEP_S;
pub use stacking::Sloppiness;
pub use state::TowerWorld;

use crate::convert::to_rapier_pose;
use crate::{Block, Variation, draw_set};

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
            rest: state::Rest::default(),
            chatter: solver::ChatterDetector::default(),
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
        self.chatter.after_step(&mut self.rapier, &self.bodies);
        self.keep_moving_blocks_awake();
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
}
