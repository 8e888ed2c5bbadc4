//! When the control loop's next tick is due, and how well it has kept time.

use std::collections::BTreeMap;
use std::time::Duration;

use rig::TICK;
use serde::Serialize;

use super::priority::Priority;

/// The share of skipped control periods above which the owner is told.
const TOLERATED_SKIPS: f64 = 0.02;

/// The first whole period that is still to come, and that leaves the servos half a period to answer a late tick.
/// Missed periods are skipped and not made up, which would send the arm a burst of goals.
pub fn next_tick(last_began: Duration, now: Duration) -> Duration {
    let earliest = now.max(last_began + TICK / 2);
    TICK * (earliest.as_nanos() / TICK.as_nanos() + 1) as u32
}

/// How well the control loop kept time.
#[derive(Serialize)]
pub struct Punctuality {
    pub periods: u64,
    pub missed_periods: u64,
    /// How late a tick began, to a tenth of a millisecond.
    late_ms_median: f64,
    late_ms_p99: f64,
    pub late_ms_max: f64,
    pub priority: Priority,
}

/// How many ticks were late by each tenth of a millisecond.
#[derive(Default)]
pub struct Lateness(BTreeMap<u128, u64>);

impl Lateness {
    pub fn add(&mut self, late: Duration) {
        *self.0.entry(late.as_micros() / 100).or_default() += 1;
    }

    pub fn sum_up(&self, last_tick: Duration, priority: Priority) -> Punctuality {
        let (ticks, periods) = (self.0.values().sum::<u64>(), (last_tick.as_nanos() / TICK.as_nanos() + 1) as u64);
        let late_ms = |share: f64| {
            let mut seen = 0;
            let reached = self.0.iter().find(|(_, count)| {
                seen += *count;
                seen as f64 >= share * ticks as f64
            });
            reached.map_or(0.0, |(tenths, _)| *tenths as f64 / 10.0)
        };
        let missed_periods = periods.saturating_sub(ticks);
        if missed_periods as f64 > periods as f64 * TOLERATED_SKIPS {
            tracing::warn!(
                "the control loop missed {missed_periods} of {periods} periods. Close other programs while the arm plays."
            );
        }
        Punctuality {
            periods,
            missed_periods,
            late_ms_median: late_ms(0.5),
            late_ms_p99: late_ms(0.99),
            late_ms_max: late_ms(1.0),
            priority,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_keep_to_the_period_and_are_never_made_up() {
        let next_ms =
            |began_ms, now_ms| next_tick(Duration::from_millis(began_ms), Duration::from_millis(now_ms)).as_millis();
        assert_eq!(next_ms(20, 21), 30);
        assert_eq!(next_ms(22, 29), 30);
        assert_eq!(next_ms(28, 29), 40);
        assert_eq!(next_ms(20, 74), 80);
    }
}
