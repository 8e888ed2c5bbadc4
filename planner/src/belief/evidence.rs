//! What was seen of one block, and how well a possible set of blocks explains it.

use physics::Block;
use physics::statics::Section;
use tower::SLOTS_PER_LAYER;

use super::sliding::WITHIN_SET_SD;

/// The chance that a push misleads: it jammed, missed, or met something that the model lacks.
const MISLEADING: f64 = 0.02;
/// The force on a loaded block is known less well than that on a free one, in its logarithm.
const LOADED_SD: f64 = 0.3;
/// People take a block that bears this share of the load half as readily as a free one. An assumption.
const HALF_READY_SHARE: f64 = 0.12;
const HEAVY_TAKEN: f64 = 0.04;

#[derive(Clone, Copy, Debug)]
pub(super) enum Finding {
    SlidAt {
        force_n: f64,
    },
    HeldAgainst {
        force_n: f64,
    },
    /// Someone took it, and the tower stood.
    Taken,
}

/// A finding, with the layer as it was then. Blocks are named by ids, which they keep when they move.
#[derive(Clone, Debug)]
pub(super) struct Evidence {
    pub members: [Option<usize>; SLOTS_PER_LAYER],
    pub index: usize,
    pub section: Section,
    pub finding: Finding,
}

impl Evidence {
    pub fn concerns(&self, id: usize) -> bool {
        self.members.contains(&Some(id))
    }

    /// From 0 to 1, for blocks whose forces are to be multiplied by `scale`.
    pub fn likelihood(&self, blocks: &[Block], scale: f64) -> f64 {
        let share = self.section.shares(self.members.map(|id| id.map(|id| &blocks[id])))[self.index];
        self.likelihood_at(share, blocks, scale)
    }

    /// The same, with the block's share of the load given.
    pub fn likelihood_at(&self, share: f64, blocks: &[Block], scale: f64) -> f64 {
        let Some(block) = self.members[self.index].map(|id| &blocks[id]) else { return 1.0 };
        let rubbing = 1.0 + 2.0 * share * self.section.blocks_above;
        let expected_n = scale * block.friction * block.weight_n() * rubbing;
        let fit = match self.finding {
            Finding::SlidAt { force_n } => {
                let sd = if force_n > 3.0 * expected_n / rubbing { LOADED_SD } else { 2.0 * WITHIN_SET_SD };
                (-0.5 * ((force_n / expected_n).ln() / sd).powi(2)).exp()
            }
            Finding::HeldAgainst { force_n } => 1.0 - p_below(expected_n, force_n),
            Finding::Taken => (1.0 / (1.0 + (share / HALF_READY_SHARE).powi(2))).max(HEAVY_TAKEN),
        };
        MISLEADING + (1.0 - MISLEADING) * fit
    }
}

/// The chance that a block expected to slide at `expected_n` does so below `limit_n`.
pub(crate) fn p_below(expected_n: f64, limit_n: f64) -> f64 {
    // A logistic curve in the logarithm of the force, about as wide as `WITHIN_SET_SD`.
    1.0 / (1.0 + (expected_n / limit_n).powi(10))
}
