//! How fast a simulated game runs for people. Only the wall clock is affected, so the game stays the same.

use std::time::{Duration, Instant};

use rig::TICK;

/// Time lost to a slow tick is made up, but no more than this, which would show as a spurt.
const MOST_BEHIND: Duration = Duration::from_millis(200);
/// The world runs on this long after the last thing that happened, for the robot to finish reacting to it.
const RUNS_ON_FOR: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Pace {
    next_tick: Option<Instant>,
    /// In game time.
    stirred_at: Duration,
}

impl Pace {
    /// Something has happened.
    pub fn stir(&mut self, now: Duration) {
        self.stirred_at = now;
    }

    pub fn is_stirred(&self, now: Duration) -> bool {
        now < self.stirred_at + RUNS_ON_FOR
    }

    /// Call once a tick. In real time it sleeps until the next is due.
    pub fn keep(&mut self, real_time: bool) {
        let now = Instant::now();
        let due = self.next_tick.filter(|&due| now < due + MOST_BEHIND).unwrap_or(now);
        self.next_tick = real_time.then_some(due + TICK);
        if real_time {
            std::thread::sleep(due.saturating_duration_since(now));
        }
    }
}
