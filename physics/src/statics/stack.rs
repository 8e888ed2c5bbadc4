//! Where the blocks lie and where they overlap: all that does not depend on what they are like.

use std::ops::Range;

use nalgebra::{Isometry2, Point2, Vector2};
use tower::geometry::yaw_rad;
use tower::{BlockSize, SLOTS_PER_LAYER, Slot, Tower};

use super::levers::Levers;

/// A tower seen from above. Lists of one item for each block are in slot order, as [`Stack::slots`] is.
#[derive(Clone, Debug)]
pub struct Stack {
    pub(super) size: BlockSize,
    pub(super) slots: Vec<Slot>,
    pub(super) poses: Vec<Isometry2<f64>>,
    /// The middle of all the blocks. Levers about it are short, which keeps the solver's digits.
    pub(super) origin: Point2<f64>,
    pub(super) overlaps: Vec<Overlap>,
    /// For each layer, the overlaps on which it rests.
    pub(super) under: Vec<Range<usize>>,
    /// For each layer, how many blocks it and all above it have, and their centre.
    pub(super) burdens: Vec<(f64, Point2<f64>)>,
    /// For each layer, how far that centre may go back and forth before it passes its support: along the
    /// layer's blocks, and across them.
    pub(super) rooms_m: Vec<[[f64; 2]; 2]>,
}

/// The rectangle in which a block can touch one below it, or the table.
#[derive(Clone, Debug)]
pub(super) struct Overlap {
    pub upper: usize,
    pub lower: Option<usize>,
    /// Names the pair by its slots, so that it outlives changes elsewhere in the tower.
    pub key: usize,
    pub corners: [Point2<f64>; 4],
    pub levers: Levers,
    /// How far each corner rises for a unit of bow: in the upper block, and in the lower.
    pub bends: [[f64; 4]; 2],
}

pub(super) const KEYS_PER_LAYER: usize = SLOTS_PER_LAYER * SLOTS_PER_LAYER;

impl Stack {
    pub fn new(tower: &Tower) -> Self {
        let mut blocks: Vec<_> = tower.blocks.iter().filter(|block| block.slot.index < SLOTS_PER_LAYER).collect();
        blocks.sort_by_key(|block| block.slot);
        blocks.dedup_by_key(|block| block.slot);
        let slots: Vec<_> = blocks.iter().map(|block| block.slot).collect();
        let flat = |pose: &tower::Pose| Isometry2::new(pose.translation.vector.xy(), yaw_rad(pose));
        let poses: Vec<_> = blocks.iter().map(|block| flat(&block.pose)).collect();
        let sum: Vector2<f64> = poses.iter().map(|pose| pose.translation.vector).sum();
        let mut stack = Self {
            size: tower.size,
            slots,
            origin: (sum / poses.len().max(1) as f64).into(),
            poses,
            overlaps: vec![],
            under: vec![],
            burdens: vec![],
            rooms_m: vec![],
        };
        for layer in 0..stack.slots.last().map_or(0, |top| top.layer + 1) {
            let start = stack.overlaps.len();
            for upper in stack.layer(layer) {
                match layer.checked_sub(1) {
                    None => stack.add_overlap(upper, None),
                    Some(below) => stack.layer(below).for_each(|lower| stack.add_overlap(upper, Some(lower))),
                }
            }
            stack.under.push(start..stack.overlaps.len());
            let burden = &stack.poses[stack.layer(layer).start..];
            let sum: Vector2<f64> = burden.iter().map(|pose| pose.translation.vector).sum();
            stack.burdens.push((burden.len() as f64, (sum / burden.len() as f64).into()));
            let turn = burden[0].rotation;
            stack.rooms_m.push([Vector2::x(), Vector2::y()].map(|axis| stack.room_m(layer, &(turn * axis))));
        }
        stack
    }

    /// Blocks cross at nearly a right angle, so the overlap is taken as square to the upper one.
    fn add_overlap(&mut self, upper: usize, lower: Option<usize>) {
        let half = self.size.half_extents_m().xy();
        let (mut low, mut high) = (-half, half);
        let upper_pose = self.poses[upper];
        if let Some(lower) = lower {
            let relative = upper_pose.inv_mul(&self.poses[lower]);
            let along = relative.rotation * Vector2::x();
            let centre = relative.translation.vector;
            let crossing = centre - along * (centre.y * along.y);
            let centre = if along.y.abs() > along.x.abs() { Vector2::new(crossing.x, centre.y) } else { centre };
            (low, high) = (low.sup(&(centre - half.yx())), high.inf(&(centre + half.yx())));
        }
        if low.x >= high.x || low.y >= high.y {
            return;
        }
        let in_upper =
            [(low.x, low.y), (high.x, low.y), (low.x, high.y), (high.x, high.y)].map(|(x, y)| Point2::new(x, y));
        let corners = in_upper.map(|corner| upper_pose * corner);
        let Slot { layer, index } = self.slots[upper];
        let key = layer * KEYS_PER_LAYER + index * SLOTS_PER_LAYER + lower.map_or(0, |lower| self.slots[lower].index);
        let bend =
            |block: usize, corner| crate::block::bend(self.poses[block].inverse_transform_point(&corner).x / half.x);
        let bends =
            [Some(upper), lower].map(|block| corners.map(|corner| block.map_or(0.0, |block| bend(block, corner))));
        self.overlaps.push(Overlap { upper, lower, key, corners, levers: Levers::new(&corners, &self.origin), bends });
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// A block's place in slot order.
    pub fn find(&self, slot: Slot) -> Option<usize> {
        self.slots.binary_search(&slot).ok()
    }

    pub(super) fn layer(&self, layer: usize) -> Range<usize> {
        let start = |layer| self.slots.partition_point(|slot| slot.layer < layer);
        start(layer)..start(layer + 1)
    }

    /// How many blocks lie in the layers above this one.
    pub fn blocks_above(&self, layer: usize) -> f64 {
        self.burdens.get(layer + 1).map_or(0.0, |burden| burden.0)
    }

    /// How far the weight of `layer` and all above it may shift either way along `direction` before
    /// it passes its support, if all blocks weigh the same.
    fn room_m(&self, layer: usize, direction: &Vector2<f64>) -> [f64; 2] {
        let corners = self.overlaps[self.under[layer].clone()].iter().flat_map(|overlap| &overlap.corners);
        let reaches = corners.map(|corner| (corner - self.burdens[layer].1).dot(direction));
        // A layer with nothing under it is as lost as one that is a block's length out.
        let nowhere = (-self.size.length_m, -self.size.length_m);
        let (back, forth) = reaches.fold(nowhere, |(back, forth), reach| (back.max(-reach), forth.max(reach)));
        [back, forth]
    }

    /// For each layer, how far its weight and that above lie inside their support. Negative means a fall.
    pub fn margins_m(&self) -> impl DoubleEndedIterator<Item = f64> + ExactSizeIterator + '_ {
        self.rooms_m.iter().map(|rooms_m| rooms_m.as_flattened().iter().copied().fold(f64::INFINITY, f64::min))
    }
}
