//! What the camera saw a moment ago, kept in case something goes wrong.

use std::collections::VecDeque;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(200);
/// Five seconds: a fall is noticed within a look or two, and 25 whole frames are a few megabytes.
const KEPT: usize = 25;

/// The newest few frames, or scenes from which frames can be drawn.
pub struct LastSeconds<T> {
    kept: VecDeque<(Duration, T)>,
    next_due: Duration,
}

impl<T> Default for LastSeconds<T> {
    fn default() -> Self {
        Self { kept: VecDeque::new(), next_due: Duration::ZERO }
    }
}

impl<T> LastSeconds<T> {
    /// True once a period, when the caller should get another.
    pub fn wants_one(&mut self, now: Duration) -> bool {
        let due = now >= self.next_due;
        if due {
            self.next_due = now + PERIOD;
        }
        due
    }

    pub fn keep(&mut self, now: Duration, item: T) {
        if self.kept.len() == KEPT {
            self.kept.pop_front();
        }
        self.kept.push_back((now, item));
    }

    /// Oldest first.
    pub fn take(&mut self) -> impl Iterator<Item = (Duration, T)> {
        self.kept.drain(..)
    }
}
