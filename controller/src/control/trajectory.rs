//! Smooth motion along a path, one tick at a time.

use std::collections::VecDeque;

use nalgebra::SVector;
use rig::TICK;

/// No ramp is shorter than this, or it would be a step to a servo.
const SHORTEST_RAMP_S: f64 = 0.08;
/// A path is checked at moments this far apart, in which the tool goes a few millimetres.
const SAMPLE_PERIOD_S: f64 = 0.04;

/// The top speed and acceleration, in a path's own unit of length.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub speed: f64,
    pub acceleration: f64,
}

/// Rest to rest: a ramp up, a cruise and a ramp down, with continuous acceleration.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The time that the path would take at top speed, and so when the ramp down begins.
    cruise_s: f64,
    ramp_s: f64,
}

impl Timing {
    pub fn new(length: f64, pace: Pace) -> Self {
        // A smoothstep's steepest slope is 1.5 times its mean.
        let ramp_s = (1.5 * pace.speed / pace.acceleration).min((1.5 * length / pace.acceleration).sqrt());
        let ramp_s = ramp_s.max(SHORTEST_RAMP_S);
        Self { cruise_s: (length / pace.speed).max(ramp_s), ramp_s }
    }

    /// A timing that keeps to the limits of both.
    pub fn slower_of(self, other: Self) -> Self {
        Self { cruise_s: self.cruise_s.max(other.cruise_s), ramp_s: self.ramp_s.max(other.ramp_s) }
    }

    /// The same with ramps no shorter than this. One of 1 to 1.4 periods leaves a spring that rings at that period still.
    pub fn ramped_over(self, ramp_s: f64) -> Self {
        self.slower_of(Self { cruise_s: ramp_s, ramp_s })
    }

    fn duration_s(&self) -> f64 {
        self.cruise_s + self.ramp_s
    }

    /// The share of the path that lies behind.
    fn progress(&self, time_s: f64) -> f64 {
        let ramp_integral = |time_s: f64| {
            let up = (time_s / self.ramp_s).clamp(0.0, 1.0);
            self.ramp_s * up.powi(3) * (1.0 - up / 2.0) + (time_s - self.ramp_s).max(0.0)
        };
        (ramp_integral(time_s) - ramp_integral(time_s - self.cruise_s)) / self.cruise_s
    }
}

/// Two or more points, evenly spaced along their path.
#[derive(Clone, Debug)]
pub struct Segment<const N: usize> {
    pub points: Vec<SVector<f64, N>>,
    pub timing: Timing,
}

impl<const N: usize> Segment<N> {
    /// Timed by the coordinate that changes fastest.
    pub fn through(points: Vec<SVector<f64, N>>, pace: Pace) -> Self {
        let longest_step = points.windows(2).map(|pair| (pair[1] - pair[0]).amax()).fold(0.0, f64::max);
        Self { timing: Timing::new(longest_step * (points.len() - 1) as f64, pace), points }
    }

    pub fn end(&self) -> SVector<f64, N> {
        self.points[self.points.len() - 1]
    }

    /// Positions and velocities at its planned speed.
    pub fn samples(&self) -> impl Iterator<Item = (SVector<f64, N>, SVector<f64, N>)> {
        let tick_s = TICK.as_secs_f64();
        (1..=(self.timing.duration_s() / SAMPLE_PERIOD_S) as usize).map(move |sample| {
            let time_s = sample as f64 * SAMPLE_PERIOD_S;
            (self.at(time_s), (self.at(time_s) - self.at(time_s - tick_s)) / tick_s)
        })
    }

    fn at(&self, time_s: f64) -> SVector<f64, N> {
        let along = self.timing.progress(time_s) * (self.points.len() - 1) as f64;
        let before = (along as usize).min(self.points.len() - 2);
        self.points[before].lerp(&self.points[before + 1], along - before as f64)
    }
}

/// Plays segments one after another. Its clock can be slowed or stopped without leaving the path.
pub struct Trajectory<const N: usize> {
    pub at: SVector<f64, N>,
    queue: VecDeque<Segment<N>>,
    time_s: f64,
    rate: f64,
    /// The share of the planned speed at which to go.
    pub throttle: f64,
    /// The same, for the whole game.
    pub top_rate: f64,
    /// The same, for the segment in hand.
    pub rate_limit: f64,
    /// How long it takes to stop from full speed.
    braking_s: f64,
    /// If set, it stops with this deceleration instead, however fast it goes. Infinity stops it dead.
    pub deceleration: Option<f64>,
    /// Of the fastest coordinate.
    speed: f64,
    is_abandoned: bool,
}

impl<const N: usize> Trajectory<N> {
    pub fn new(braking_s: f64) -> Self {
        Self {
            at: SVector::zeros(),
            queue: VecDeque::new(),
            time_s: 0.0,
            rate: 1.0,
            throttle: 1.0,
            top_rate: 1.0,
            rate_limit: 1.0,
            braking_s,
            deceleration: None,
            speed: 0.0,
            is_abandoned: false,
        }
    }

    pub fn stopping_at(self, deceleration: f64) -> Self {
        Self { deceleration: Some(deceleration), ..self }
    }

    pub fn follow(&mut self, segment: Segment<N>) {
        self.queue.push_back(segment);
    }

    /// Adds a straight move from wherever the trajectory will end.
    pub fn go_to(&mut self, goal: SVector<f64, N>, pace: Pace) {
        let start = self.queue.back().map_or(self.at, Segment::end);
        if start != goal {
            self.follow(Segment::through(vec![start, goal], pace));
        }
    }

    /// Brakes as if paused, and then forgets the rest of its path.
    pub fn abandon(&mut self) {
        self.is_abandoned = !self.is_idle();
    }

    /// Stops without braking, and stays on the path. It gathers speed again once it is no longer paused.
    pub fn stop_dead(&mut self) {
        self.rate = 0.0;
    }

    pub fn restart_at(&mut self, at: SVector<f64, N>) {
        let Self { top_rate, deceleration, .. } = *self;
        *self = Self { at, rate: top_rate, top_rate, deceleration, ..Self::new(self.braking_s) };
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// The segment that the next tick would begin.
    pub fn upcoming(&self) -> Option<&Segment<N>> {
        self.queue.front().filter(|_| self.time_s == 0.0)
    }

    pub fn advance(&mut self, paused: bool) {
        let (before, is_stopping) = (self.at, paused || self.is_abandoned);
        self.rate = self.next_rate(is_stopping);
        let Some(segment) = self.queue.front() else { return };
        self.time_s += self.rate * TICK.as_secs_f64();
        if self.time_s >= segment.timing.duration_s() {
            self.at = segment.end();
            self.time_s = 0.0;
            self.queue.pop_front();
        } else if self.rate > 0.0 {
            self.at = segment.at(self.time_s);
        }
        self.speed = match self.deceleration.filter(|_| is_stopping && self.rate > 0.0) {
            // Each tick's rate falls a little short, and going by the speed reached would compound that.
            Some(deceleration) => self.speed - deceleration * TICK.as_secs_f64(),
            None => (self.at - before).amax() / TICK.as_secs_f64(),
        };
        if self.is_abandoned && (self.rate == 0.0 || self.time_s == 0.0) {
            self.queue.clear();
            (self.time_s, self.is_abandoned) = (0.0, false);
        }
    }

    fn next_rate(&self, is_stopping: bool) -> f64 {
        let tick_s = TICK.as_secs_f64();
        let wanted = if is_stopping { 0.0 } else { self.throttle.min(self.top_rate).min(self.rate_limit) };
        // Every segment starts from rest, so there the rate can change at once.
        let Some(segment) = self.queue.front().filter(|_| self.time_s > 0.0) else { return wanted };
        let Some(deceleration) = self.deceleration.filter(|_| is_stopping) else {
            return wanted.clamp(self.rate - tick_s / self.braking_s, self.rate + tick_s / self.braking_s);
        };
        let planned_speed = (segment.at(self.time_s + tick_s) - self.at).amax() / tick_s;
        let speed = self.speed - deceleration * tick_s;
        if speed > 0.0 { self.rate.min(speed / planned_speed) } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector1;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PACE: Pace = Pace { speed: 1.4, acceleration: 2.0 };

    #[test]
    fn a_paused_trajectory_brakes_on_its_path_and_goes_on_afterwards() {
        let mut trajectory = Trajectory::new(0.3);
        trajectory.go_to(Vector1::new(3.0), PACE);
        let mut run = |ticks, paused| {
            (0..ticks).for_each(|_| trajectory.advance(paused));
            trajectory.at.x
        };
        let (paused_at, stopped_at) = (run(150, false), run(31, true));
        assert!((stopped_at - paused_at - 1.4 * 0.15).abs() < 0.02);
        assert_eq!(run(100, true), stopped_at);
        assert_eq!(run(300, false), 3.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// An arm that cannot stop sooner would overshoot a dead stop, and come back to it against the tower.
        #[test]
        fn a_trajectory_stops_where_its_deceleration_would_bring_it_to_rest(ticks in 30..250, abandons: bool) {
            let mut trajectory = Trajectory::new(0.3).stopping_at(3.0);
            trajectory.go_to(Vector1::new(3.0), PACE);
            (0..ticks).for_each(|_| trajectory.advance(false));
            let (from, speed) = (trajectory.at.x, trajectory.speed);
            if abandons {
                trajectory.abandon();
            }
            (0..60).for_each(|_| trajectory.advance(!abandons));
            prop_assert!((trajectory.at.x - from - speed * speed / 6.0).abs() < 0.01);
            prop_assert_eq!((trajectory.speed, trajectory.is_idle()), (0.0, abandons));
        }

        #[test]
        fn a_move_arrives_within_its_pace(goal in -6.0..6.0_f64) {
            let mut trajectory = Trajectory::new(0.3);
            trajectory.go_to(Vector1::new(goal), PACE);
            let mut speed = 0.0;
            while !trajectory.is_idle() {
                let before = trajectory.at.x;
                trajectory.advance(false);
                let next_speed = (trajectory.at.x - before) / 0.01;
                prop_assert!(next_speed.abs() <= PACE.speed + 1e-9 && next_speed * goal >= -1e-9);
                prop_assert!((next_speed - speed).abs() / 0.01 <= PACE.acceleration + 1e-6);
                speed = next_speed;
            }
            prop_assert_eq!(trajectory.at.x, goal);
        }
    }
}
