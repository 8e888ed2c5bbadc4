//! What a [`TowerWorld`] holds, and what may be read from it.

use tower::{BlockSize, Cuboid, Pose};

use super::platter::{Platter, PlatterMotion};
use crate::Block;
use crate::rigid::{BodyId, RigidBodies, Vector};

/// A face that looks at least this steeply up or down carries weight.
pub(super) const LEVEL_COSINE: f64 = 0.7;

/// Blocks on a platter. Blocks are known by their index, which never changes. A copy goes on exactly as the original does.
#[derive(Clone)]
pub struct TowerWorld {
    /// In the platter's frame. Others may add their own.
    pub bodies: RigidBodies,
    pub(super) size: BlockSize,
    pub(super) blocks: Vec<Block>,
    pub(super) ids: Vec<BodyId>,
    pub(super) baseboard: BodyId,
    pub(super) motion: PlatterMotion,
    pub(super) rest: Rest,
    pub(super) damping_per_s: f64,
}

#[derive(Clone, Default)]
pub(super) struct Rest {
    pub forbidden: bool,
    pub resting: Vec<usize>,
    /// What the resting blocks can bear. Worked out when first needed.
    pub limits: Option<Vec<Limit>>,
    /// The gravity under which they came to rest.
    pub gravity: Vector,
    /// In the last step.
    pub last_gravity: Vector,
}

/// Something slides or tips when `shake * lever_m + sideways gravity` reaches `acceleration_m_s2`.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub lever_m: f64,
    pub acceleration_m_s2: f64,
}

impl TowerWorld {
    /// Holds until it is set again, and acts on every free body, the caller's own included.
    pub fn set_platter_motion(&mut self, motion: PlatterMotion) {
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
        self.bodies.body(self.body(block)).pose()
    }

    pub fn poses(&self) -> Vec<Pose> {
        (0..self.blocks.len()).map(|block| self.pose(block)).collect()
    }

    /// A block at its true size, without its taper, in the platter's frame.
    pub fn cuboid(&self, block: usize) -> Cuboid {
        Cuboid { pose: self.pose(block), half_extents_m: self.blocks[block].size.half_extents_m() }
    }

    pub fn body(&self, block: usize) -> BodyId {
        self.ids[block]
    }

    /// The weight that a block carries on its upper face.
    pub fn load_n(&self, block: usize) -> f64 {
        let from_above = self.bodies.contacts(self.body(block)).filter(|contact| contact.push.z < -LEVEL_COSINE);
        from_above.fold(0.0, |load_n, contact| load_n - contact.force_n.z)
    }

    /// How deep a block has sunk into what it touches, at each point where it has.
    pub fn overlaps_m(&self, block: usize) -> Vec<f64> {
        self.bodies.contacts(self.body(block)).map(|contact| -contact.gap_m).filter(|&depth_m| depth_m > 0.0).collect()
    }
}
