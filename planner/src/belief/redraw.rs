//! Bringing the possible sets into line with a new finding.
//!
//! A finding tells of one layer only. So instead of discarding the sets that it contradicts, which would
//! soon leave one, each such set has that layer's blocks drawn again by Metropolis steps.

use physics::Block;
use rand::Rng;
use tower::{BlockSize, SLOTS_PER_LAYER};

use super::{Belief, Evidence, Unevenness};

/// Enough to find an explanation that one set in fifteen has, nineteen times in twenty.
const METROPOLIS_STEPS: usize = 45;
const FINDINGS_PER_SPREAD_STEP: usize = 6;

impl Belief {
    pub(super) fn learn(&mut self, layer: usize, new: Evidence) {
        let ids: Vec<usize> = new.members.into_iter().flatten().collect();
        self.evidence.push(new.clone());
        let related: Vec<_> = self.evidence.iter().filter(|old| ids.iter().any(|&id| old.concerns(id))).collect();
        let scale = self.sliding.scale();
        let likelihood = |blocks: &[Block]| related.iter().map(|old| old.likelihood(blocks, scale)).product::<f64>();
        for particle in &mut self.particles {
            // Sets kept with this chance are an exact sample of the new belief.
            if self.random.random::<f64>() < new.likelihood(&particle.blocks, scale) {
                continue;
            }
            let mut now = likelihood(&particle.blocks);
            for step in 0..METROPOLIS_STEPS {
                let redrawn = if step % 3 == 2 { &ids[step / 3 % ids.len()..][..1] } else { &ids[..] };
                let mut before = [particle.blocks[ids[0]]; SLOTS_PER_LAYER];
                for (&id, before) in redrawn.iter().zip(&mut before) {
                    let fresh = particle.unevenness.draw_block(self.tower.size, &mut self.random);
                    *before = std::mem::replace(&mut particle.blocks[id], fresh);
                }
                let next = likelihood(&particle.blocks);
                if self.random.random::<f64>() * now < next {
                    now = next;
                } else {
                    redrawn.iter().zip(before).for_each(|(&id, before)| particle.blocks[id] = before);
                }
            }
            particle.warm_start.forget(layer);
        }
        if self.evidence.len().is_multiple_of(FINDINGS_PER_SPREAD_STEP) {
            self.reconsider_spread();
        }
    }

    /// One Metropolis step on how uneven each set is. In an even set, more layers have no loose block.
    fn reconsider_spread(&mut self) {
        let (size, scale) = (self.tower.size, self.sliding.scale());
        for particle in &mut self.particles {
            let unevenness = particle.unevenness.as_rough_as(Unevenness::draw(size, &mut self.random));
            let stretch = unevenness.thickness_sd_m / particle.unevenness.thickness_sd_m;
            let stretched = |block: &Block| Block {
                size: BlockSize {
                    thickness_m: size.thickness_m + stretch * (block.size.thickness_m - size.thickness_m),
                    ..size
                },
                taper_along_m: stretch * block.taper_along_m,
                taper_across_m: stretch * block.taper_across_m,
                bows_m: block.bows_m.map(|bow_m| stretch * bow_m),
                ..*block
            };
            let blocks: Vec<_> = particle.blocks.iter().map(stretched).collect();
            let odds = self
                .evidence
                .iter()
                .map(|old| old.likelihood(&blocks, scale) / old.likelihood(&particle.blocks, scale));
            if self.random.random::<f64>() < odds.product() {
                (particle.unevenness, particle.blocks) = (unevenness, blocks);
            }
        }
    }
}
