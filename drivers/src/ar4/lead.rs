//! Making a joint follow a path, when all that it takes is a place to stop.
//!
//! The firmware always moves so that it could stop at its goal. Given the path itself, a joint at speed v would trail
//! it by the braking distance v²/2a, each joint by a different time, and the tool would leave its line. So the goal
//! is the path plus that distance: the point at which the path would end if it braked now. The joint then keeps the
//! path's own speed, one message late, and an arm whose host dies does nothing but brake.

use firmware_proto::ar4::{ACCELERATION_DEG_S2, SPEED_DEG_S};
use rig::TICK;

/// Several times the lag at the highest speed that is planned.
const LEAST_TOLERANCE_DEG: f64 = 3.0;
/// Twice what a joint gains in a tick. A step in the path, as when a hold is moved to where the joint is, is no speed.
const SPEED_GAIN_DEG_S: f64 = 2.0 * ACCELERATION_DEG_S2 * TICK.as_secs_f64();
/// A joint that is stopped short overshoots and comes back, which is forgiven for a few seconds.
const FORGIVEN_SHARE_PER_TICK: f64 = 0.995;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lead {
    pub wanted_deg: f64,
    speed_deg_s: f64,
    braking_deg: f64,
    /// The longest recent braking distance, fading.
    recent_braking_deg: f64,
}

impl Lead {
    pub fn at_rest(wanted_deg: f64) -> Self {
        Self { wanted_deg, ..Self::default() }
    }

    /// Ends the path here. The joint may still need its braking distance.
    pub fn stop_at(&mut self, wanted_deg: f64) {
        *self = Self { recent_braking_deg: self.recent_braking_deg, ..Self::at_rest(wanted_deg) };
    }

    /// Takes this tick's point of the path.
    pub fn advance(&mut self, wanted_deg: f64) {
        let most_deg_s = (self.speed_deg_s + SPEED_GAIN_DEG_S).clamp(0.0, SPEED_DEG_S);
        let least_deg_s = (self.speed_deg_s - SPEED_GAIN_DEG_S).clamp(-SPEED_DEG_S, 0.0);
        let speed_deg_s = ((wanted_deg - self.wanted_deg) / TICK.as_secs_f64()).clamp(least_deg_s, most_deg_s);
        (self.wanted_deg, self.speed_deg_s) = (wanted_deg, speed_deg_s);
        self.braking_deg = speed_deg_s * speed_deg_s.abs() / (2.0 * ACCELERATION_DEG_S2);
        self.recent_braking_deg = self.braking_deg.abs().max(self.recent_braking_deg * FORGIVEN_SHARE_PER_TICK);
    }

    /// The firmware checks no limits of its own.
    pub fn goal_deg(&self, [least_deg, most_deg]: [f64; 2]) -> f64 {
        (self.wanted_deg + self.braking_deg).clamp(least_deg.min(self.wanted_deg), most_deg.max(self.wanted_deg))
    }

    pub fn explains(&self, measured_deg: f64) -> bool {
        (measured_deg - self.wanted_deg).abs() <= LEAST_TOLERANCE_DEG + 2.0 * self.recent_braking_deg
    }
}
