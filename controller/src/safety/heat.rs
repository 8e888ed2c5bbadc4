//! Tells when a servo will soon be too hot, while there is still time to finish the move and park.

use std::collections::VecDeque;
use std::time::Duration;

use drivers::ServoReading;
use rig::Role;

const PERIOD: Duration = Duration::from_secs(1);
/// The rise is measured over this many periods, since servos report whole degrees.
const PERIODS: usize = 4;
/// The rest of a move and the way to the rest take less than this many times as long.
const LOOK_AHEAD: f64 = 10.0;
/// Below the temperature at which the servo lets go. A driver gives up a few degrees below it.
const MARGIN_C: f64 = 10.0;

#[derive(Default)]
pub struct HeatMonitor {
    /// Each servo's temperature, newest first.
    history_c: VecDeque<Vec<f64>>,
    due_at: Duration,
    /// The first servo that needed a rest.
    pub too_warm: Option<Role>,
    /// When no servo last needed one.
    pub cool_at: Duration,
}

impl HeatMonitor {
    pub fn watch(&mut self, now: Duration, readings: impl FnOnce() -> Vec<(Role, ServoReading)>) {
        if now < self.due_at {
            return;
        }
        self.due_at = now + PERIOD;
        if self.too_warm.is_none() {
            self.cool_at = now;
        }
        let readings = readings();
        self.history_c.push_front(readings.iter().map(|(_, reading)| reading.temperature_c).collect());
        self.history_c.truncate(PERIODS + 1);
        let mut pairs = readings.iter().zip(&self.history_c[self.history_c.len() - 1]);
        self.too_warm = self.too_warm.or(pairs.find_map(|((role, reading), before_c)| {
            // One degree may be only the last digit turning over.
            // A servo that had not been read yet showed zero.
            let rise_c = if *before_c > 0.0 { (reading.temperature_c - before_c - 1.0).max(0.0) } else { 0.0 };
            let limit_c = reading.temperature_limit_c;
            (limit_c > 0.0 && reading.temperature_c + LOOK_AHEAD * rise_c >= limit_c - MARGIN_C).then_some(*role)
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_rise_warns_early_and_a_slow_one_ten_degrees_before_the_limit() {
        for (rise_c_per_s, warned_at_c) in [(2.0, 36.0), (0.5, 60.0), (0.05, 70.0)] {
            let (mut watch, mut temperature_c) = (HeatMonitor::default(), 0.0);
            for second in 0..1000 {
                temperature_c = (30.0 + rise_c_per_s * f64::from(second)).floor();
                let servo = ServoReading { temperature_c, temperature_limit_c: 80.0, ..ServoReading::default() };
                watch.watch(PERIOD * second, || vec![(Role::Joint(0), ServoReading::default()), (Role::Jaws, servo)]);
                if watch.too_warm.is_some() {
                    break;
                }
            }
            assert_eq!((watch.too_warm, temperature_c), (Some(Role::Jaws), warned_at_c));
        }
    }
}
