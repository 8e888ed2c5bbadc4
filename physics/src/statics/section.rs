//! One layer in cross-section: a stiff beam laid over up to three blocks.

use nalgebra::Point2;
use tower::SLOTS_PER_LAYER;

use super::{SINK_PER_BLOCK_M, Stack};
use crate::Block;

/// About this many springs in a row with as many below share a layer's load.
const SPRINGS: f64 = 2.0;

/// Where a layer's blocks lie under their load.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Section {
    /// From the centre of the weight above to that of each slot, across the layer. Empty slots have one too.
    pub offsets_m: [f64; SLOTS_PER_LAYER],
    pub blocks_above: f64,
    width_m: f64,
}

/// How the layers above lie on a layer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Beam {
    /// Of their weight, for each slot.
    pub shares: [f64; SLOTS_PER_LAYER],
    /// Their rise toward the higher slots.
    pub slope: f64,
}

impl Stack {
    /// None for a layer without blocks.
    pub fn section(&self, layer: usize) -> Option<Section> {
        let members = self.layer(layer);
        let first = members.clone().next()?;
        let across_m = |point: &Point2<f64>| self.poses[first].inverse_transform_point(point).y;
        let load_m = self.burdens.get(layer + 1).map_or(0.0, |burden| across_m(&burden.1));
        let nominal_m = |index| (index as f64 - self.slots[first].index as f64) * self.size.slot_pitch_m();
        let mut offsets_m = std::array::from_fn(|index| nominal_m(index) - load_m);
        for member in members {
            offsets_m[self.slots[member].index] = across_m(&self.poses[member].translation.vector.into()) - load_m;
        }
        Some(Section { offsets_m, blocks_above: self.blocks_above(layer), width_m: self.size.width_m })
    }
}

impl Section {
    pub fn new(offsets_m: [f64; SLOTS_PER_LAYER], blocks_above: f64, width_m: f64) -> Self {
        Self { offsets_m, blocks_above, width_m }
    }

    /// The share of the weight above that each slot bears. All are 0 if the weight lies beyond the blocks.
    pub fn shares(&self, blocks: [Option<&Block>; SLOTS_PER_LAYER]) -> [f64; SLOTS_PER_LAYER] {
        self.beam(blocks).map_or([0.0; SLOTS_PER_LAYER], |beam| beam.shares)
    }

    /// None if the weight lies beyond the blocks.
    pub fn beam(&self, blocks: [Option<&Block>; SLOTS_PER_LAYER]) -> Option<Beam> {
        // Each long edge: its slot, its place across the layer, and its height.
        let (mut edges, mut count) = ([(0, 0.0, 0.0); 2 * SLOTS_PER_LAYER], 0);
        for (index, block) in blocks.iter().enumerate() {
            let Some(block) = block else { continue };
            for side in [-0.5, 0.5] {
                let at_m = self.offsets_m[index] + side * self.width_m;
                // The beam is taken to be as hollow as this block, and so comes down sooner on the outer edges.
                let hollow_m = (block.bows_m[1] - block.bows_m[0]) / 2.0;
                let bend = crate::block::bend((at_m - self.offsets_m[1]) / (1.5 * self.width_m));
                edges[count] = (index, at_m, block.size.thickness_m + side * block.taper_across_m + hollow_m * bend);
                count += 1;
            }
        }
        let edges = &edges[..count];
        // The beam rests on the two edges, one each side of the load, that hold it highest.
        let mut rest = None;
        let mut highest_m = f64::NEG_INFINITY;
        for left in edges.iter().filter(|edge| edge.1 <= 0.0) {
            for right in edges.iter().filter(|edge| edge.1 > 0.0) {
                let height_m = (left.2 * right.1 - right.2 * left.1) / (right.1 - left.1);
                if height_m > highest_m {
                    (highest_m, rest) = (height_m, Some((left, right)));
                }
            }
        }
        let mut shares = [0.0; SLOTS_PER_LAYER];
        let (left, right) = rest?;
        let span_m = right.1 - left.1;
        shares[left.0] += right.1 / span_m;
        shares[right.0] -= left.1 / span_m;
        // The beam sinks a little, and so comes down on any block that nearly reaches it.
        let (slope, sink_m) = ((right.2 - left.2) / span_m, self.blocks_above * SINK_PER_BLOCK_M / SPRINGS);
        for edge in edges.iter().filter(|edge| edge.0 != left.0 && edge.0 != right.0) {
            let gap_m = highest_m + slope * edge.1 - edge.2;
            if gap_m < sink_m {
                shares[edge.0] += (1.0 - gap_m / sink_m) / 4.0;
            }
        }
        let total: f64 = shares.iter().sum();
        Some(Beam { shares: shares.map(|share| share / total), slope })
    }
}
