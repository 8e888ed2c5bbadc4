//! A standing tower: blocks with their slots and poses.

use std::f64::consts::{FRAC_PI_2, PI};

use nalgebra::{Vector2, Vector3};
use serde::{Deserialize, Serialize};

use crate::geometry::{upright, wrap_to, yaw_rad};
use crate::{BlockSize, Cuboid, Layout, Pose, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedBlock {
    pub slot: Slot,
    /// The block's centre and axes. Its y axis points toward the higher slots of its layer, and each
    /// layer is turned a quarter turn anticlockwise from an even layer.
    pub pose: Pose,
}

/// Blocks in a frame whose z is up, with z = 0 under the bottom layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tower {
    pub size: BlockSize,
    pub blocks: Vec<PlacedBlock>,
}

impl Tower {
    /// A perfectly built tower on `base`, with its even layers along the base's x axis.
    pub fn ideal(size: BlockSize, layout: &Layout, base: &Pose) -> Self {
        let blocks = layout.slots().map(|slot| PlacedBlock { slot, pose: base * Self::ideal_pose(size, slot) });
        Self { size, blocks: blocks.collect() }
    }

    /// Where a slot lies in a perfectly built tower at the origin.
    pub fn ideal_pose(size: BlockSize, slot: Slot) -> Pose {
        let height_m = (slot.layer as f64 + 0.5) * size.thickness_m;
        upright(Vector3::z() * height_m, layer_turn_rad(slot.layer))
            * Pose::translation(0.0, slot.side() * size.slot_pitch_m(), 0.0)
    }

    pub fn layout(&self) -> Layout {
        self.blocks.iter().map(|block| block.slot).collect()
    }

    pub fn block(&self, slot: Slot) -> Option<&PlacedBlock> {
        self.blocks.iter().find(|block| block.slot == slot)
    }

    pub fn layer(&self, layer: usize) -> impl Iterator<Item = &PlacedBlock> {
        self.blocks.iter().filter(move |block| block.slot.layer == layer)
    }

    pub fn cuboid(&self, block: &PlacedBlock) -> Cuboid {
        Cuboid { pose: block.pose, half_extents_m: self.size.half_extents_m() }
    }

    /// Puts a block into its slot, in place of any that was there.
    pub fn put(&mut self, block: PlacedBlock) {
        self.take(block.slot);
        let at = self.blocks.partition_point(|other| other.slot < block.slot);
        self.blocks.insert(at, block);
    }

    pub fn take(&mut self, slot: Slot) -> Option<PlacedBlock> {
        let at = self.blocks.iter().position(|block| block.slot == slot)?;
        Some(self.blocks.remove(at))
    }

    /// The upright pose that the layer's centre block has or would have, averaged over its blocks.
    pub fn layer_pose(&self, layer: usize) -> Option<Pose> {
        let first_yaw_rad = yaw_rad(&self.layer(layer).next()?.pose);
        let (mut centre, mut turn_rad, mut count) = (Vector3::zeros(), 0.0, 0.0);
        for block in self.layer(layer) {
            let to_centre = Pose::translation(0.0, -block.slot.side() * self.size.slot_pitch_m(), 0.0);
            centre += (block.pose * to_centre).translation.vector;
            turn_rad += wrap_to(yaw_rad(&block.pose) - first_yaw_rad, PI);
            count += 1.0;
        }
        Some(upright(centre / count, first_yaw_rad + turn_rad / count))
    }

    /// Where a block in `slot` would lie squarely on the layer below.
    pub fn pose_on_layer_below(&self, slot: Slot) -> Option<Pose> {
        let below = slot.layer.checked_sub(1)?;
        let turn_rad = layer_turn_rad(slot.layer) - layer_turn_rad(below);
        let across = Pose::translation(0.0, slot.side() * self.size.slot_pitch_m(), 0.0);
        Some(self.layer_pose(below)? * upright(Vector3::z() * self.size.thickness_m, turn_rad) * across)
    }

    /// The farthest that any block's corner lies from the frame's z axis.
    pub fn radius_m(&self) -> f64 {
        let corners = self.blocks.iter().flat_map(|block| self.cuboid(block).corners());
        corners.map(|corner| Vector2::new(corner.x, corner.y).norm()).fold(0.0, f64::max)
    }

    /// The height of the top face.
    pub fn top_m(&self) -> f64 {
        let tops = self.blocks.iter().map(|block| block.pose.translation.z + self.size.thickness_m / 2.0);
        tops.fold(0.0, f64::max)
    }
}

fn layer_turn_rad(layer: usize) -> f64 {
    (layer % 2) as f64 * FRAC_PI_2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_slot_continues_an_ideal_tower() {
        let base = upright(Vector3::new(0.002, -0.001, 0.0), 2.9);
        let whole = Tower::ideal(BlockSize::CLASSIC, &Layout::full(4), &base);
        let mut gapped = whole.clone();
        gapped.take(Slot::new(1, 0));
        gapped.take(Slot::new(2, 1));
        for block in whole.blocks.iter().filter(|block| block.slot.layer > 0) {
            let error = gapped.pose_on_layer_below(block.slot).unwrap().inv_mul(&block.pose);
            assert!(error.translation.vector.norm() < 1e-12 && error.rotation.angle() < 1e-7, "{}", block.slot);
        }
        assert!((whole.top_m() - 0.06).abs() < 1e-12);
    }
}
