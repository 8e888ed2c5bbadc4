//! When the tower may stop being simulated, and when it must start again.
//!
//! Rapier puts a group of touching bodies to sleep once none of them has been woken for a while,
//! and keeps their contacts. This module wakes what moves or is shaken; rapier wakes what is touched.

use rapier3d_f64::prelude::*;
use tower::GRAVITY_M_S2;

use super::forces::LEVEL_COSINE;
use super::polygon::depth_inside;
use super::solver::LENGTH_UNIT_M;
use super::state::{Limit, TowerWorld};
use crate::Block;

/// A block is still while no point of it strays this far for [`STILL_FOR_S`]. A tower whose weight
/// has passed its support by 0.02 mm moves farther than that.
const STILL_WITHIN_M: f64 = 4e-6;
const STILL_FOR_S: f64 = 0.2;
/// The platter wakes the tower at this share of what would slide or tip some part of it.
const GENTLE_SHARE: f64 = 0.4;
/// A point this close under a block would catch it before it had visibly tipped.
const CATCHING_GAP_M: f64 = 20e-6;

/// Leaves the decision to this module: rapier's own test of speed always passes.
pub(super) fn activation() -> RigidBodyActivation {
    let mut activation = RigidBodyActivation::active();
    activation.normalized_linear_threshold = 1.0 / LENGTH_UNIT_M;
    activation.time_until_sleep = STILL_FOR_S;
    activation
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

    /// Wakes a block and all that it touches. Needed only before pulling on it by a force.
    pub fn wake(&mut self, block: usize) {
        self.rapier.wake_up(self.body(block), true);
    }

    /// Runs before a step.
    pub(super) fn wake_if_shaken(&mut self) {
        let resting: Vec<usize> = (0..self.blocks.len()).filter(|&block| self.is_block_resting(block)).collect();
        if resting.len() > self.rest.resting.len() {
            self.rest.limits = None;
            self.rest.gravity = self.rapier.gravity;
        }
        self.rest.resting = resting;
        if self.rest.forbidden || self.platter_is_rough() {
            self.rest.gravity = self.rapier.gravity;
            (0..self.blocks.len()).for_each(|block| self.wake(block));
        }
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
        let standing = self.rest.resting.iter().copied().filter(|&block| centre(block).z > 0.0);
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
