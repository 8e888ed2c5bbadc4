//! The true tower, as rigid bodies in the platter's frame.
//!
//! The platter stands still here, so that a tower can rest while it is turned. Its motion acts through inertial forces.

mod platter;
mod rest;
mod stacking;
mod state;
#[cfg(test)]
mod tests;

use tower::geometry::table_from_platter;
use tower::{BlockSet, BlockSize, Cuboid, Pose, Slot, Tower};

pub use platter::{Platter, PlatterMotion};
pub use stacking::Sloppiness;
pub use state::TowerWorld;

use crate::rigid::{Body, RigidBodies, STEP_S, Shape};
use crate::{Block, Variation, draw_set};

/// Takes the swing out of a newly stacked tower, as the builder's hands do.
const SETTLING_DAMPING_PER_S: f64 = 15.0;
const LONGEST_SETTLING_S: f64 = 3.0;
/// An assumption: with what the implicit step takes, the sway of a tall tower then halves in about a third of a second.
/// It holds nothing up, and acts on slow blocks only, where it adds at most 2% to sliding friction.
const SWAY_DAMPING_PER_S: f64 = 2.0;
const SWAYING_M_S: f64 = 0.02;
/// Of each corner of a contact between classic blocks, which then sink far less than they differ in thickness.
/// Other sets sink as far.
const CLASSIC_CONTACT_N_M: f64 = 400e3;

/// Thick enough that the tower bears on the platter alone.
const PAPER_M: f64 = 0.000_3;

impl TowerWorld {
    /// A newly built and settled tower of a set drawn from the seed, at any yaw. Block `i` is in
    /// [`Self::first_slot`]`(i)`.
    pub fn build(set: BlockSet, seed: u64, sloppiness: Sloppiness) -> Self {
        let mut plan = stacking::plan(set, sloppiness, seed);
        let blocks = draw_set(set, Variation::draw(set.size, seed), seed);
        stacking::lean(&mut plan, &blocks);
        Self::stacked(blocks, &plan)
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
        let heft = Block::nominal(size).mass_kg / Block::nominal(BlockSize::CLASSIC).mass_kg;
        let mut bodies = RigidBodies::new(CLASSIC_CONTACT_N_M * heft);
        let baseboard = Platter::for_blocks(size).insert(&mut bodies);
        let insert = |(block, pose): (Block, Pose)| {
            let shape = Cuboid { pose: Pose::identity(), half_extents_m: block.size.half_extents_m() };
            (block, bodies.add(Body::solid(pose, block.mass_kg, &shape).able_to_sleep(), [Shape::block(&block)]))
        };
        let (blocks, ids) = blocks.into_iter().map(insert).unzip();
        let (motion, rest) = (PlatterMotion::STILL, state::Rest::default());
        Self { bodies, size, blocks, ids, baseboard, motion, rest, damping_per_s: SWAY_DAMPING_PER_S }
    }

    /// Raises the baseboard to just under the platter's top, which is then a sheet of paper on a desk.
    pub fn sink_platter(&mut self) {
        let risen_m = self.platter().height_m - PAPER_M;
        self.bodies.put(self.baseboard, Pose::translation(0.0, 0.0, risen_m));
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
        let Self { bodies, baseboard, motion, damping_per_s, .. } = self;
        if motion.rate_rad_s != 0.0 {
            bodies.drive(*baseboard, table_from_platter(-motion.rate_rad_s * STEP_S) * bodies.body(*baseboard).pose());
        }
        let gravity_m_s2 = motion.gravity_m_s2();
        bodies.step(|body| {
            let (force_n, torque_nm) = motion.inertial_wrench(body);
            let is_swaying = body.may_sleep() && body.velocity_m_s().norm_squared() < SWAYING_M_S.powi(2);
            let damping_per_s = if is_swaying { *damping_per_s } else { 0.0 };
            (
                force_n + (gravity_m_s2 - body.velocity_m_s() * damping_per_s) * body.mass_kg(),
                torque_nm - body.inertia_kg_m2() * body.spin_rad_s() * damping_per_s,
            )
        });
    }
}
