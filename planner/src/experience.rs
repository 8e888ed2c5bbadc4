//! What earlier games have taught: of the blocks, of the hand's own skill, and of the people who play.

use serde::{Deserialize, Serialize};

/// About three games' worth, so that a set that wears or is waxed is followed.
const KEPT_SLIDES: usize = 120;
const LEAST_SLIDES: usize = 5;
/// About seven in ten blocks that slide are free, so the middle of those lies this far up among all.
const FREE_QUANTILE: f64 = 0.35;
/// A block that takes this many times a free one's force bears load.
const LOADED_ABOVE: f64 = 2.0;
/// A block that is less likely than this to be loose is a bold one to take.
pub(crate) const BOLD_BELOW_P_LOOSE: f64 = 0.2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Experience {
    /// The forces at which blocks have slid, oldest first.
    pub slides_n: Vec<f64>,
    /// Loaded blocks that the robot has gone on to take.
    pub loaded: Tally,
    /// Blocks that people have taken though they seemed stuck.
    pub people: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub stood: u32,
    pub fell: u32,
}

impl Tally {
    pub fn add(&mut self, fell: bool) {
        let count = if fell { &mut self.fell } else { &mut self.stood };
        *count = count.saturating_add(1);
    }

    /// The chance of a fall, if it was thought to be `prior` on the strength of `weight` tries.
    pub(crate) fn risk(self, prior: f64, weight: f64) -> f64 {
        (f64::from(self.fell) + prior * weight) / (f64::from(self.fell) + f64::from(self.stood) + weight)
    }
}

impl Experience {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add_slide(&mut self, force_n: f64) {
        self.slides_n.push(force_n);
        self.slides_n.retain(|force_n| force_n.is_normal() && *force_n > 0.0);
        self.slides_n.drain(..self.slides_n.len().saturating_sub(KEPT_SLIDES));
    }

    /// The force at which a free block slides, once enough have.
    pub fn free_force_n(&self) -> Option<f64> {
        let mut forces_n: Vec<_> = self.slides_n.iter().copied().filter(|force_n| *force_n > 0.0).collect();
        forces_n.sort_by(f64::total_cmp);
        (forces_n.len() >= LEAST_SLIDES).then(|| forces_n[(FREE_QUANTILE * forces_n.len() as f64) as usize])
    }

    pub fn is_loaded(&self, force_n: f64) -> bool {
        self.free_force_n().is_some_and(|free_n| force_n > LOADED_ABOVE * free_n)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_free_force_ignores_loaded_blocks_and_follows_a_set_that_changes() {
        let mut experience = Experience::default();
        for force_n in [0.04, f64::NAN, 0.3, 0.041, -1.0, 0.039] {
            experience.add_slide(force_n);
        }
        assert_eq!(experience.free_force_n(), None);
        experience.add_slide(0.2);
        assert_eq!(experience.free_force_n(), Some(0.04));
        assert!(experience.is_loaded(0.2) && !experience.is_loaded(0.06));
        (0..100).for_each(|_| experience.add_slide(0.07));
        assert_eq!(experience.free_force_n(), Some(0.07));
    }
}
