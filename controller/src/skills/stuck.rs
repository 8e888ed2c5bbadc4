//! Tells a run of stuck blocks that is bad luck from one that is the rig's fault.

use crate::event::Fault;

/// In a new tower, about five whole layers.
const LEAST_CHANCE: f64 = 1e-5;
/// Even a block that is loose may be given up, as when the tower rocks.
const SUREST_LOOSE: f64 = 0.6;

/// The logarithm of the run's chance.
#[derive(Default)]
pub struct StuckProbeDetector(f64);

impl StuckProbeDetector {
    /// Gives the fault once the run is too unlikely, and then begins again.
    pub fn add_stuck(&mut self, p_loose: f64) -> Option<Fault> {
        self.0 += (1.0 - p_loose.min(SUREST_LOOSE)).ln();
        (self.0 < LEAST_CHANCE.ln()).then(|| {
            *self = Self::default();
            Fault::AllStuck
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults_at(p_loose: f64) -> Vec<usize> {
        let mut detector = StuckProbeDetector::default();
        (1..=40).filter(|_| detector.add_stuck(p_loose).is_some()).collect()
    }

    #[test]
    fn only_blocks_that_should_have_been_loose_make_a_fault() {
        assert_eq!(faults_at(0.5), [17, 34]);
        assert_eq!(faults_at(1.0), [13, 26, 39]);
        assert!(faults_at(0.2).is_empty());
    }
}
