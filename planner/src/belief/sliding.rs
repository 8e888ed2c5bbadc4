//! The force at which a free block of this set slides. Every other force is a multiple of it.

use physics::Block;
use tower::BlockSize;

/// Friction of 0.21–0.45 and mass of 13–19 g spread the force between sets by this much, in its logarithm.
const BETWEEN_SETS_SD: f64 = 0.25;
/// An assumption: damp and dust change one set's by this much.
const BETWEEN_DAYS_SD: f64 = 0.08;
/// A recalled force that is farther than this from any set's is of other blocks, or from a damaged file.
const MOST_RECALLED_SDS: f64 = 5.0;
/// Mass, friction and the reading itself spread it between the free blocks of one set.
pub(crate) const WITHIN_SET_SD: f64 = 0.15;
/// A reading this many standard deviations too high is of a block that bore something.
const OUTLIER_SD: f64 = 2.5;
/// A limit this far above a typical free block passes the heaviest, even if it rubs on a neighbour.
const GENTLE_MARGIN: f64 = 1.7;
/// Three times a load cell's noise.
const NOISE_MARGIN_N: f64 = 0.01;
/// Friction varies more between sets than mass does, so it explains this share of a force's logarithm.
const FRICTION_SHARE: f64 = 0.8;

/// A normal belief about the logarithm of the force over that of a nominal block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sliding {
    nominal_n: f64,
    mean: f64,
    variance: f64,
    /// The belief comes from earlier games, and no push has yet shown that this is the same set.
    is_recalled: bool,
}

impl Sliding {
    pub fn new(size: BlockSize) -> Self {
        let block = Block::nominal(size);
        Self {
            nominal_n: block.friction * block.weight_n(),
            mean: 0.0,
            variance: BETWEEN_SETS_SD.powi(2),
            is_recalled: false,
        }
    }

    /// Starts from what earlier games found.
    pub fn recall(&mut self, force_n: f64) {
        let mean = (force_n / self.nominal_n).ln();
        if mean.abs() < MOST_RECALLED_SDS * BETWEEN_SETS_SD {
            (self.mean, self.variance, self.is_recalled) = (mean, BETWEEN_DAYS_SD.powi(2), true);
        }
    }

    fn afresh(&self) -> Self {
        Self { mean: 0.0, variance: BETWEEN_SETS_SD.powi(2), is_recalled: false, ..*self }
    }

    /// Learns from a block that slid at `force_n`.
    pub fn learn(&mut self, force_n: f64) {
        let surprise = (force_n / self.nominal_n).ln() - self.mean;
        let variance = self.variance + WITHIN_SET_SD.powi(2);
        let bound = OUTLIER_SD * variance.sqrt();
        if surprise.is_finite() && force_n <= self.gentle_limit_n() {
            if std::mem::take(&mut self.is_recalled) && surprise.abs() > bound {
                *self = self.afresh();
                return self.learn(force_n);
            }
            let gain = self.variance / variance;
            self.mean += gain * surprise.clamp(-bound, bound);
            self.variance *= 1.0 - gain;
        }
    }

    /// Forces in this set over those among nominal blocks.
    pub fn scale(&self) -> f64 {
        self.mean.exp()
    }

    /// Friction in this set over that of a nominal block, if its blocks were thought `heft` times as heavy before any push.
    pub fn friction_scale(&self, heft: f64) -> f64 {
        (self.scale() / heft).powf(FRICTION_SHARE)
    }

    /// Gives nominal blocks this set's own friction and mass.
    pub fn in_earnest<'a>(&self, blocks: impl Iterator<Item = &'a Block>, friction_scale: f64) -> Vec<Block> {
        let heft = self.scale() / friction_scale;
        blocks
            .map(|block| Block { friction: block.friction * friction_scale, mass_kg: block.mass_kg * heft, ..*block })
            .collect()
    }

    pub fn force_n(&self) -> f64 {
        self.nominal_n * self.scale()
    }

    /// The lightest push that moves every free block.
    pub fn gentle_limit_n(&self) -> f64 {
        let limit_n = self.force_n() * (2.0 * self.variance.sqrt()).exp() * GENTLE_MARGIN + NOISE_MARGIN_N;
        if self.is_recalled { limit_n.max(self.afresh().gentle_limit_n()) } else { limit_n }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recalled_force_is_kept_for_the_same_set_and_dropped_for_another() {
        let after = |first_n: f64| {
            let mut sliding = Sliding::new(BlockSize::CLASSIC);
            sliding.recall(0.028);
            assert!(sliding.gentle_limit_n() > 1.5 * 0.084);
            sliding.learn(first_n);
            sliding
        };
        assert!((after(0.033).force_n() - 0.029).abs() < 0.001 && after(0.033).gentle_limit_n() < 0.07);
        assert!(after(0.084).gentle_limit_n() > 1.5 * 0.084);
    }

    #[test]
    fn the_limit_follows_the_set_and_ignores_loaded_blocks() {
        for true_n in [0.027, 0.084] {
            let mut sliding = Sliding::new(BlockSize::CLASSIC);
            assert!(sliding.gentle_limit_n() > 1.5 * true_n);
            for reading in [1.1, 0.9, 9.0, 1.0, f64::NAN, 0.0, 1.05, 0.95, 1.0, 1.0] {
                sliding.learn(true_n * reading);
            }
            assert!((sliding.force_n() / true_n - 1.0).abs() < 0.06);
            assert!((1.6..2.5).contains(&(sliding.gentle_limit_n() / true_n)));
        }
    }
}
