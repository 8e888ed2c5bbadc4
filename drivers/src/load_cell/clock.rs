//! What a board's timing tells: its rate, and that it has restarted.

use std::time::Duration;

/// Between the 12.5 ms of a fast HX711 and the 100 ms of a slow one.
const SLOW_GAP: Duration = Duration::from_millis(60);
/// Stamps that follow each other this closely bear each other out.
const STEADY_GAP_MS: u32 = 200;
/// This many odd lines or frames in a row come from the board, not from chance.
const IN_A_ROW_TO_BE_SURE: u32 = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Streak(u32);

impl Streak {
    /// Whether it has now happened often enough in a row to be sure.
    pub fn count(&mut self, again: bool) -> bool {
        self.0 = if again { self.0.saturating_add(1) } else { 0 };
        self.0 >= IN_A_ROW_TO_BE_SURE
    }
}

#[derive(Clone, Debug, Default)]
pub struct BoardClock {
    previous_sample: Option<(Duration, Option<u32>)>,
    previous_gap: Duration,
    slow: Streak,
    previous_stamp_ms: u32,
    steady: Streak,
    /// The last stamp that ended a steady streak. A lone one may be damaged.
    trusted_ms: Option<u32>,
}

impl BoardClock {
    /// Takes a sample's arrival and its stamp.
    pub fn too_slow(&mut self, now: Duration, stamp_ms: Option<u32>) -> bool {
        let gap = match (self.previous_sample.replace((now, stamp_ms)), stamp_ms) {
            // The board's own clock does not stall with the host.
            (Some((_, Some(before))), Some(after)) => Duration::from_millis(after.wrapping_sub(before).into()),
            (Some((before, _)), _) => now.saturating_sub(before),
            (None, _) => Duration::ZERO,
        };
        // Damaged stamps make long gaps too, but not even ones.
        let even = gap.abs_diff(std::mem::replace(&mut self.previous_gap, gap)) < SLOW_GAP / 2;
        self.slow.count(gap > SLOW_GAP && even)
    }

    /// Takes every stamp, and tells when they have begun again.
    pub fn restarted(&mut self, stamp_ms: u32) -> bool {
        let gap_ms = stamp_ms.wrapping_sub(std::mem::replace(&mut self.previous_stamp_ms, stamp_ms));
        if !self.steady.count(gap_ms <= STEADY_GAP_MS) {
            return false;
        }
        let went_back = |trusted_ms: u32| trusted_ms.wrapping_sub(stamp_ms).cast_signed() > STEADY_GAP_MS.cast_signed();
        self.trusted_ms.replace(stamp_ms).is_some_and(went_back)
    }
}
