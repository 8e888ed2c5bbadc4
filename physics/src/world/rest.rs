//! When the tower may stop being simulated, and when it must start again.
//!
//! Rapier puts a group of touching bodies to sleep once none of them has been woken for a while,
//! and keeps their contacts. This module does the waking.

use rapier3d_f64::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d_f64::parry::query;
use rapier3d_f64::prelude::*;
use tower::GRAVITY_M_S2;

use super::forces::LEVEL_COSINE;
use super::polygon::depth_inside;
use super::{STEP_S, TowerWorld};
use crate::Block;

/// A block is still while no point of it strays this far for [`STILL_FOR_S`]. A tower whose weight
/// has passed its support by a hundredth of a millimetre moves farther than that.
const STILL_WITHIN_M: f64 = 2e-6;
const STILL_FOR_S: f64 = 0.2;
/// The platter wakes the tower at this share of what would slide or tip some part of it.
const GENTLE_SHARE: f64 = 0.4;
/// A point this close under a block would catch it before it had visibly tipped.
const CATCHING_GAP_M: f64 = 20e-6;
/// A slower block cannot disturb a resting one before rapier joins their groups.
const CREEPING_M_S: f64 = 1e-3;

/// Leaves the decision to this module: rapier's own test of speed always passes.
pub(super) fn activation() -> RigidBodyActivation {
    let mut activation = RigidBodyActivation::active();
    activation.normalized_linear_threshold = 1.0;
    activation.time_until_sleep = STILL_FOR_S;
    activation
}

#[derive(Clone, Default)]
pub(super) struct Rest {
    pub forbidden: bool,
    /// Where each block was when it last moved.
    anchors: Vec<Pose>,
    /// Each resting block and the space around it.
    resting: Vec<(usize, Aabb)>,
    /// What the resting blocks can bear. Worked out when first needed.
    limits: Option<Vec<Limit>>,
    /// The gravity under which they came to rest.
    gravity: Vector,
}

/// Something slides or tips when `shake * lever_m + sideways gravity` reaches `acceleration_m_s2`.
#[derive(Clone, Copy)]
struct Limit {
    lever_m: f64,
    acceleration_m_s2: f64,
}

impl TowerWorld {
    /// Whether no block is being simulated.
    pub fn is_resting(&self) -> bool {
        (0..self.blocks.len()).all(|block| self.is_block_resting(block))
    }

    pub fn is_block_resting(&self, block: usize) -> bool {
        self.rapier.bodies[self.body(block)].is_sleeping()
    }

    /// Simulates every block at every step, or lets them rest again.
    pub fn keep_awake(&mut self, awake: bool) {
        self.rest.forbidden = awake;
    }

    /// Wakes a block and all that it touches. Needed only before pulling on it by a force or a joint.
    pub fn wake(&mut self, block: usize) {
        self.rapier.wake_up(self.body(block), true);
    }

    /// Runs before a step, since a group that rapier wakes during one misses that step's contacts.
    pub(super) fn wake_what_could_move(&mut self) {
        self.note_resting_blocks();
        let everything = self.rest.forbidden || self.platter_is_rough();
        if everything {
            self.rest.gravity = self.rapier.gravity;
        }
        let woken = if everything { (0..self.blocks.len()).collect() } else { self.blocks_about_to_be_touched() };
        woken.into_iter().for_each(|block| self.wake(block));
    }

    /// Runs after a step.
    pub(super) fn keep_moving_blocks_awake(&mut self) {
        self.rest.anchors.resize(self.blocks.len(), Pose::IDENTITY);
        for block in 0..self.blocks.len() {
            let (pose, anchor) = (*self.rapier.bodies[self.body(block)].position(), self.rest.anchors[block]);
            let turn_rad = 2.0 * (pose.rotation * anchor.rotation.inverse()).xyz().length();
            if pose.translation.distance(anchor.translation) + turn_rad * self.size.length_m / 2.0 > STILL_WITHIN_M {
                self.rest.anchors[block] = pose;
                self.wake(block);
            }
        }
    }

    fn note_resting_blocks(&mut self) {
        let resting = || (0..self.blocks.len()).filter(|&block| self.is_block_resting(block));
        if resting().eq(self.rest.resting.iter().map(|&(block, _)| block)) {
            return;
        }
        let bounded = resting().map(|block| (block, self.rapier.colliders[self.collider(block)].compute_aabb()));
        let resting: Vec<_> = bounded.collect();
        if resting.len() > self.rest.resting.len() {
            self.rest.limits = None;
            if self.rest.resting.is_empty() {
                self.rest.gravity = self.rapier.gravity;
            }
        }
        self.rest.resting = resting;
    }

    fn blocks_about_to_be_touched(&self) -> Vec<usize> {
        let mut touched = Vec::new();
        let Some(all) = self.rest.resting.iter().map(|&(_, bounds)| bounds).reduce(|a, b| a.merged(&b)) else {
            return touched;
        };
        for (handle, body) in self.rapier.bodies.iter().filter(|(_, body)| !body.is_sleeping() && !body.is_fixed()) {
            let speed_m_s = body.linvel().length();
            // Or two heaps that nearly touch would wake each other in turn for ever.
            if handle == self.baseboard || (speed_m_s < CREEPING_M_S && self.bodies.contains(&handle)) {
                continue;
            }
            let reach_m = self.rapier.integration_parameters.prediction_distance() + speed_m_s * STEP_S;
            for collider in body.colliders().iter().map(|&collider| &self.rapier.colliders[collider]) {
                let pose = *body.position() * collider.position_wrt_parent().copied().unwrap_or(Pose::IDENTITY);
                let bounds = collider.shape().compute_aabb(&pose).loosened(reach_m);
                if collider.is_sensor() || !collider.is_enabled() || !bounds.intersects(&all) {
                    continue;
                }
                let is_near = |block: usize| {
                    let block = &self.rapier.colliders[self.collider(block)];
                    let gap = query::distance(&pose, collider.shape(), block.position(), block.shape());
                    collider.collision_groups().test(block.collision_groups())
                        && gap.ok().is_none_or(|gap| gap.distance <= reach_m)
                };
                let nearby = self.rest.resting.iter().filter(|(_, other)| other.intersects(&bounds));
                touched.extend(nearby.map(|&(block, _)| block).filter(|&block| is_near(block)));
            }
        }
        touched
    }

    fn platter_is_rough(&mut self) -> bool {
        let shake_per_s2 = self.motion.shake_per_s2();
        let sideways_m_s2 = self.rapier.gravity.distance(self.rest.gravity);
        if shake_per_s2 == 0.0 && sideways_m_s2 == 0.0 {
            return false;
        }
        if self.rest.limits.is_none() && !self.rest.resting.is_empty() {
            self.rest.limits = Some(self.limits());
        }
        let exceeded =
            |limit: &Limit| shake_per_s2 * limit.lever_m + sideways_m_s2 > GENTLE_SHARE * limit.acceleration_m_s2;
        self.rest.limits.iter().flatten().any(exceeded)
    }

    /// Each block may slide or tip by itself, and each layer may tip with everything above it.
    fn limits(&self) -> Vec<Limit> {
        let centre = |block: usize| self.rapier.bodies[self.body(block)].center_of_mass();
        let standing = self.rest.resting.iter().map(|&(block, _)| block).filter(|&block| centre(block).z > 0.0);
        let mut standing: Vec<usize> = standing.collect();
        standing.sort_by(|&a, &b| centre(a).z.total_cmp(&centre(b).z));
        let mut limits = Vec::new();
        for &block in &standing {
            let Block { size, friction, .. } = self.blocks[block];
            // Its mass lies about a third of its length from its centre, which adds to the twist on it.
            let lever_m = centre(block).truncate().length() + size.length_m / 3.0;
            limits.push(Limit { lever_m, acceleration_m_s2: friction * GRAVITY_M_S2 });
            if self.load_n(block) < self.blocks[block].weight_n() {
                limits.push(self.tipping_limit(&[block], &[block]));
            }
        }
        let mut above = standing.as_slice();
        for layer in standing.chunk_by(|&a, &b| centre(b).z - centre(a).z < self.size.thickness_m / 2.0) {
            limits.push(self.tipping_limit(layer, above));
            above = &above[layer.len()..];
        }
        limits
    }

    /// When `mass`, taken as one body that stands on the undersides of `feet`, would tip.
    fn tipping_limit(&self, feet: &[usize], mass: &[usize]) -> Limit {
        let mut support = Vec::new();
        for &foot in feet {
            let pose = self.rapier.bodies[self.body(foot)].position();
            for touch in self.touches(self.collider(foot)).filter(|touch| touch.push().z > LEVEL_COSINE) {
                let catching = touch.points().filter(|&(_, gap_m)| gap_m < CATCHING_GAP_M);
                support.extend(catching.map(|(point, _)| pose.transform_point(point)));
            }
        }
        let floor_m = support.first().map_or(0.0, |point| point.z);
        let (mut total_kg, mut centre, mut swing) = (0.0, Vector::ZERO, Vector::ZERO);
        for body in mass.iter().map(|&block| &self.rapier.bodies[self.body(block)]) {
            let at = body.center_of_mass();
            total_kg += body.mass();
            centre += body.mass() * at;
            swing += body.mass() * at * (at.z - floor_m);
        }
        centre /= total_kg;
        let height_m = (centre.z - floor_m).max(f64::EPSILON);
        Limit {
            lever_m: swing.truncate().length() / (total_kg * height_m),
            acceleration_m_s2: GRAVITY_M_S2 * depth_inside(&support, centre).max(0.0) / height_m,
        }
    }
}
