//! Tells a run of stuck blocks that is bad luck from one that is the rig's fault.

/// In a new tower, about five whole layers.
const LEAST_CHANCE: f64 = 1e-5;
/// Even a block that is loose may be given up, as when the tower rocks.
const SUREST_LOOSE: f64 = 0.6;
const ALL_STUCK: &str = "far more blocks feel stuck than chance allows. Check that nothing is in the probe's way, that its \
                         rod slides freely, and that it meets the middle of a block's end (`jenga probe --air`).";

/// The logarithm of the run's chance.
#[derive(Default)]
pub struct Streak(f64);

impl Streak {
    /// Gives the fault once the run is too unlikely, and then begins again.
    pub fn add_stuck(&mut self, p_loose: f64) -> Option<&'static str> {
        self.0 += (1.0 - p_loose.min(SUREST_LOOSE)).ln();
        (self.0 < LEAST_CHANCE.ln()).then(|| {
            *self = Self::default();
            ALL_STUCK
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults_at(p_loose: f64) -> Vec<usize> {
        let mut streak = Streak::default();
        (1..=40).filter(|_| streak.add_stuck(p_loose).is_some()).collect()
    }

    #[test]
    fn only_blocks_that_should_have_been_loose_make_a_fault() {
        assert_eq!(faults_at(0.5), [17, 34]);
        assert_eq!(faults_at(1.0), [13, 26, 39]);
        assert!(faults_at(0.2).is_empty());
    }
}
