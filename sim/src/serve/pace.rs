//! Keeps the world's time close to real time, which here is the time since serving began.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use rig::TICK;

use super::camera::Tally;

/// A longer backlog is given up: racing through it would show the host a world at the wrong speed.
const MAX_BACKLOG: Duration = Duration::from_millis(100);
const REVIEW_PERIOD: Duration = Duration::from_secs(5);
/// Below these, the period's shortfall is told.
const MIN_SPEED: f64 = 0.98;
const MIN_CAMERA_HZ: f64 = 15.0;

/// How the last few seconds fell short of real time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortfall {
    World { speed: f64 },
    Camera { rate_hz: f64 },
}

impl fmt::Display for Shortfall {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "cannot keep up with real time: ")?;
        match self {
            Self::World { speed } => write!(out, "the world ran at {:.0}% of its speed", (speed * 100.0).floor())?,
            Self::Camera { rate_hz } => write!(out, "the camera gave {:.0} frames a second", rate_hz.floor())?,
        }
        write!(out, ". Close other programs, or use `jenga play --sim`, which needs no real time.")
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Review {
    at: Duration,
    given_up: Duration,
    tally: Tally,
}

#[derive(Clone, Debug)]
pub(super) struct Pace {
    world_start: Duration,
    given_up: Duration,
    worst_lag: Duration,
    last_review: Review,
}

impl Pace {
    pub fn new(world_start: Duration) -> Self {
        Self { world_start, given_up: Duration::ZERO, worst_lag: Duration::ZERO, last_review: Review::default() }
    }

    /// The real times between which the step from `world_now` should begin.
    ///
    /// Within them it begins as soon as the host writes. The world so falls into step with the host's own ticks,
    /// and answers each at once.
    pub fn window(&self, world_now: Duration) -> Range<Duration> {
        let nominal = self.nominal(world_now);
        nominal.saturating_sub(TICK)..nominal + TICK
    }

    pub fn stepped(&mut self, real_now: Duration, world_now: Duration, tally: Tally) -> Option<Shortfall> {
        let lag = real_now.saturating_sub(self.nominal(world_now));
        self.worst_lag = self.worst_lag.max(lag);
        self.given_up += lag.saturating_sub(MAX_BACKLOG);

        let (last, period) = (self.last_review, real_now.saturating_sub(self.last_review.at));
        if period < REVIEW_PERIOD {
            return None;
        }
        self.last_review = Review { at: real_now, given_up: self.given_up, tally };
        let speed = 1.0 - (self.given_up - last.given_up).div_duration_f64(period);
        if speed < MIN_SPEED {
            return Some(Shortfall::World { speed });
        }
        let rate_hz = tally.since(last.tally).rate_hz()?;
        (rate_hz < MIN_CAMERA_HZ).then_some(Shortfall::Camera { rate_hz })
    }

    /// By more than the usual jitter.
    pub fn is_behind(&self, real_now: Duration, world_now: Duration) -> bool {
        real_now > self.nominal(world_now) + MAX_BACKLOG / 2
    }

    pub fn given_up(&self) -> Duration {
        self.given_up
    }

    pub fn worst_lag(&self) -> Duration {
        self.worst_lag
    }

    fn nominal(&self, world_now: Duration) -> Duration {
        world_now.saturating_sub(self.world_start) + self.given_up
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ten seconds of a world that nobody writes to. Returns the real time that they took.
    fn run(step_time: impl Fn(u32) -> Duration, frames_per_100_steps: u32) -> (Duration, Pace, Vec<Shortfall>) {
        let (mut real_now, mut pace, mut told) = (Duration::ZERO, Pace::new(TICK * 7), Vec::new());
        for step in 0..1000 {
            real_now = real_now.max(pace.window(TICK * (7 + step)).end) + step_time(step);
            let tally = Tally { frames: step * frames_per_100_steps / 100, watched: TICK * step };
            told.extend(pace.stepped(real_now, TICK * (8 + step), tally));
        }
        (real_now, pace, told)
    }

    #[test]
    fn a_short_stall_is_caught_up_without_a_word() {
        let (took, pace, told) = run(|step| if step == 300 { TICK * 8 } else { TICK / 2 }, 30);
        assert_eq!((took, pace.given_up(), pace.worst_lag()), (TICK * 1000 + TICK / 2, Duration::ZERO, TICK * 8));
        assert_eq!(told, []);
    }

    #[test]
    fn a_slow_world_or_camera_is_told() {
        let (took, pace, told) = run(|_| TICK * 2, 30);
        assert_eq!(pace.given_up(), took - TICK * 1000 - MAX_BACKLOG);
        assert_eq!(told.last(), Some(&Shortfall::World { speed: 0.5 }));
        assert_eq!(run(|_| TICK / 2, 10).2.last(), Some(&Shortfall::Camera { rate_hz: 10.0 }));
    }
}
