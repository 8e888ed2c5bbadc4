//! The nominal size of a set of blocks.

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};

use crate::SLOTS_PER_LAYER;

/// A block's outer dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockSize {
    pub length_m: f64,
    pub width_m: f64,
    pub thickness_m: f64,
}

impl BlockSize {
    /// The size printed on an ordinary box. Real blocks are 0.1–0.4 mm thinner.
    pub const CLASSIC: Self = Self { length_m: 0.075, width_m: 0.025, thickness_m: 0.015 };

    pub fn half_extents_m(&self) -> Vector3<f64> {
        Vector3::new(self.length_m, self.width_m, self.thickness_m) / 2.0
    }

    /// Distance between the centres of neighbours in a layer.
    pub fn slot_pitch_m(&self) -> f64 {
        self.width_m
    }
}

/// A box of blocks, as its owner would describe it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockSet {
    pub count: usize,
    pub size: BlockSize,
}

impl BlockSet {
    pub const CLASSIC: Self = Self { count: 54, size: BlockSize::CLASSIC };

    /// Layers in a newly built tower.
    pub fn layers(&self) -> usize {
        self.count / SLOTS_PER_LAYER
    }
}
