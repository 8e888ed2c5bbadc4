//! When the platter's motion must wake a resting tower. Whatever touches one wakes it anyway.

use tower::GRAVITY_M_S2;

use super::state::{LEVEL_COSINE, Limit, TowerWorld};
use crate::Block;
use crate::rigid::Vector;
use crate::rigid::polygon::depth_inside;

/// The platter wakes the tower at this share of what would slide or tip some part of it.
const GENTLE_SHARE: f64 = 0.4;
/// A point this close under a block would catch it before it had visibly tipped.
const CATCHING_GAP_M: f64 = 20e-6;

impl TowerWorld {
    /// Whether no block is being simulated.
    pub fn is_resting(&self) -> bool {
        (0..self.blocks.len()).all(|block| self.is_block_resting(block))
    }

    pub fn is_block_resting(&self, block: usize) -> bool {
        !self.bodies.body(self.body(block)).is_awake()
    }

    /// Simulates every block at every step, or lets them rest again.
    pub fn keep_awake(&mut self, awake: bool) {
        self.rest.forbidden = awake;
    }

    /// Runs before a step.
    pub(super) fn wake_if_shaken(&mut self) {
        let resting: Vec<usize> = (0..self.blocks.len()).filter(|&block| self.is_block_resting(block)).collect();
        let last_gravity = std::mem::replace(&mut self.rest.last_gravity, self.motion.gravity_m_s2());
        if resting.len() > self.rest.resting.len() {
            self.rest.limits = None;
            self.rest.gravity = last_gravity;
        }
        self.rest.resting = resting;
        if self.rest.forbidden || self.platter_is_rough() {
            self.rest.gravity = self.motion.gravity_m_s2();
            self.ids.iter().for_each(|&block| self.bodies.wake(block));
        }
    }

    fn platter_is_rough(&mut self) -> bool {
        let shake_per_s2 = self.motion.shake_per_s2();
        let sideways_m_s2 = (self.motion.gravity_m_s2() - self.rest.gravity).norm();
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
        let centre = |block: usize| self.bodies.body(self.body(block)).centre_of_mass_m();
        let standing = self.rest.resting.iter().copied().filter(|&block| centre(block).z > 0.0);
        let mut standing: Vec<usize> = standing.collect();
        standing.sort_by(|&a, &b| centre(a).z.total_cmp(&centre(b).z));
        let mut limits = Vec::new();
        for &block in &standing {
            let Block { size, friction, .. } = self.blocks[block];
            // Its mass lies about a third of its length from its centre, which adds to the twist on it.
            let lever_m = centre(block).xy().norm() + size.length_m / 3.0;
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
        let contacts = feet.iter().flat_map(|&foot| self.bodies.contacts(self.body(foot)));
        let catching = contacts.filter(|contact| contact.push.z > LEVEL_COSINE && contact.gap_m < CATCHING_GAP_M);
        let support: Vec<Vector> = catching.map(|contact| contact.point_m).collect();
        let floor_m = support.first().map_or(0.0, |point| point.z);
        let (mut total_kg, mut centre, mut swing) = (0.0, Vector::zeros(), Vector::zeros());
        for body in mass.iter().map(|&block| self.bodies.body(self.body(block))) {
            let at = body.centre_of_mass_m();
            total_kg += body.mass_kg();
            centre += body.mass_kg() * at;
            swing += body.mass_kg() * at * (at.z - floor_m);
        }
        centre /= total_kg;
        let height_m = (centre.z - floor_m).max(f64::EPSILON);
        Limit {
            lever_m: swing.xy().norm() / (total_kg * height_m),
            acceleration_m_s2: GRAVITY_M_S2 * depth_inside(&support, centre).max(0.0) / height_m,
        }
    }
}
