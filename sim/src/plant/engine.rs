//! All that the simulator asks of a physics engine. Only this folder knows which engine it is.
//!
//! Poses are in the platter's frame, and a block is known by its index, which never changes.

use nalgebra::Vector3;
use physics::{End, Platter, PlatterMotion, Sloppiness, TowerWorld, Variation, draw_set};
use tower::{BlockSet, BlockSize, Cuboid, Pose, Tower};

/// Blocks on a platter, as rigid bodies.
pub struct TowerPhysics(pub(super) TowerWorld);

impl TowerPhysics {
    /// A new tower of a set that is drawn from the seed, with its blocks in the order of their slots.
    pub fn build(set: BlockSet, seed: u64, sloppiness: Sloppiness) -> Self {
        Self(TowerWorld::build(set, seed, sloppiness))
    }

    /// A set that is drawn from the seed, stacked as `tower` is.
    pub fn stacked(set: BlockSet, seed: u64, tower: &Tower) -> Self {
        Self(TowerWorld::stacked(draw_set(set, Variation::draw(set.size, seed), seed), tower))
    }

    /// For a tower that stands on a desk.
    pub fn sink_platter(&mut self) {
        self.0.sink_platter();
    }

    /// Lets one control period pass.
    pub fn step(&mut self) {
        self.0.step();
    }

    pub fn set_platter_motion(&mut self, motion: PlatterMotion) {
        self.0.set_platter_motion(motion);
    }

    /// The set's nominal size.
    pub fn size(&self) -> BlockSize {
        self.0.size()
    }

    pub fn platter(&self) -> Platter {
        Platter::for_blocks(self.size())
    }

    pub fn count(&self) -> usize {
        self.0.blocks().len()
    }

    pub fn pose(&self, block: usize) -> Pose {
        self.0.pose(block)
    }

    pub fn poses(&self) -> Vec<Pose> {
        self.0.poses()
    }

    /// A block at its true size.
    pub fn cuboid(&self, block: usize) -> Cuboid {
        self.0.cuboid(block)
    }

    pub fn slant_m(&self, block: usize) -> f64 {
        self.0.blocks()[block].slant_m
    }

    /// The weight on a block, over its own.
    pub fn load_share(&self, block: usize) -> f64 {
        self.0.load_n(block) / self.0.blocks()[block].weight_n()
    }

    /// Puts a block down at rest.
    pub fn put(&mut self, block: usize, pose: &Pose) {
        self.0.bodies.put(self.0.body(block), *pose);
    }

    /// Puts a block where it then stays for ever.
    pub fn fix(&mut self, block: usize, pose: &Pose) {
        self.0.bodies.fix(self.0.body(block), *pose);
    }
}

/// A person's grip on one block, which moves it by forces alone. Its motions queue up.
pub struct Hand(physics::Hand);

impl Hand {
    pub fn grip(tower: &mut TowerPhysics, block: usize) -> Self {
        Self(physics::Hand::grip(&mut tower.0, block))
    }

    pub fn block(&self) -> usize {
        self.0.block()
    }

    pub fn slide(&mut self, toward: End, distance_m: f64, speed_m_s: f64) {
        self.0.slide(toward, distance_m, speed_m_s);
    }

    pub fn move_to(&mut self, pose: &Pose, duration_s: f64) {
        self.0.move_to(pose, duration_s);
    }

    pub fn stop(&mut self) {
        self.0.stop();
    }

    pub fn pull_out_at(&mut self, by: End, speed_m_s: f64) {
        self.0.pull_out_at(by, speed_m_s);
    }

    pub fn place_at(&mut self, tower: &TowerPhysics, pose: &Pose, pace: f64) {
        self.0.place_at(&tower.0, pose, pace);
    }

    /// Call before each step. False once every motion is done.
    pub fn tick(&mut self, tower: &mut TowerPhysics) -> bool {
        self.0.tick(&mut tower.0)
    }

    pub fn force_n(&self, tower: &TowerPhysics) -> Vector3<f64> {
        self.0.force_n(&tower.0)
    }

    pub fn travel_m(&self, tower: &TowerPhysics) -> f64 {
        self.0.travel_m(&tower.0)
    }

    pub fn release(self, tower: &mut TowerPhysics) {
        self.0.release(&mut tower.0);
    }
}

#[cfg(test)]
impl TowerPhysics {
    /// Of a set that varies as a typical one does.
    pub fn stacked_typical(set: BlockSet, seed: u64, tower: &Tower) -> Self {
        Self(TowerWorld::stacked(draw_set(set, Variation::typical(set.size), seed), tower))
    }

    pub fn has_springs(&self) -> bool {
        self.0.bodies.has_springs()
    }
}
