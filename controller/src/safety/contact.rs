//! What the load cell's readings mean: the force on the probe, a knock, or a zero that has run away.

use std::collections::VecDeque;
use std::time::Duration;

/// A knock is a rise within this many ticks, in which drift adds nothing to speak of.
const KNOCK_TICKS: usize = 30;
/// Four times the rod's weight, which comes and goes as it tilts, and ten times a sound cell's drift.
const ZERO_STEP_N: f64 = 0.16;
const ZERO_DRIFT_N_PER_S: f64 = 0.0005;

#[derive(Default)]
pub struct ContactMonitor {
    /// The probe is meant to be touching a block, or may still be.
    pub is_expected: bool,
    zero_n: f64,
    zeroed_at: Duration,
    /// Newest first.
    readings_n: VecDeque<f64>,
}

impl ContactMonitor {
    /// Call every tick with the latest reading.
    pub fn feel(&mut self, reading_n: f64) {
        self.readings_n.push_front(reading_n);
        self.readings_n.truncate(if self.is_expected { 1 } else { KNOCK_TICKS });
    }

    /// `reading_n` is what the cell reads with nothing touching the probe.
    pub fn zero(&mut self, now: Duration, reading_n: f64) {
        (self.zero_n, self.zeroed_at, self.readings_n) = (reading_n, now, VecDeque::from([reading_n]));
    }

    pub fn force_n(&self) -> f64 {
        self.readings_n.front().map_or(0.0, |reading_n| reading_n - self.zero_n)
    }

    /// How much the force has just risen when nothing should be touching.
    pub fn knock_n(&self) -> f64 {
        self.readings_n.iter().map(|earlier_n| self.readings_n[0] - earlier_n).fold(0.0, f64::max)
    }

    /// How far the zero has moved, if that is more than a sound cell's does.
    pub fn drift_n(&self, now: Duration) -> Option<f64> {
        let allowed_n = ZERO_STEP_N + ZERO_DRIFT_N_PER_S * now.saturating_sub(self.zeroed_at).as_secs_f64();
        let has_lasted = self.readings_n.len() == KNOCK_TICKS;
        (has_lasted && self.readings_n.iter().all(|reading_n| (reading_n - self.zero_n).abs() > allowed_n))
            .then(|| self.force_n())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The knock and the drift after this many ticks of a steady rise.
    fn after(ticks: u32, rise_n_per_s: f64, is_expected: bool) -> (f64, Option<f64>) {
        let mut touch = ContactMonitor { is_expected, ..ContactMonitor::default() };
        touch.zero(Duration::ZERO, 3.0);
        (1..=ticks).for_each(|tick| touch.feel(3.0 + rise_n_per_s * f64::from(tick) / 100.0));
        (touch.knock_n(), touch.drift_n(Duration::from_millis(10) * ticks))
    }

    #[test]
    fn a_quick_rise_is_a_knock_a_slow_one_is_drift_and_a_push_is_neither() {
        assert!(matches!(after(3, 7.0, false), (knock_n, None) if (knock_n - 0.21).abs() < 1e-9));
        assert!(matches!(after(900, -0.02, false), (0.0, Some(drift_n)) if (drift_n + 0.18).abs() < 1e-9));
        assert!(matches!(after(360_000, 0.0001, false), (knock_n, None) if knock_n < 0.001));
        assert_eq!(after(100, 0.5, true), (0.0, None));
    }
}
