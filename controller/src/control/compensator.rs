//! Brings a joint's encoder to where the trajectory wants it, against the droop and friction of its servo.

use std::collections::VecDeque;

use calibration::ServoModel;
use rig::{COUNT_RAD, Rig, TICK};

/// The goal never leads by more than this, which is half of an SO-101's torque.
const MOST_LEAD_RAD: f64 = 0.09;
/// A joint this near its place is left to its friction, which holds it.
const NEAR_RAD: f64 = 0.7 * COUNT_RAD;
const TURNED_RAD: f64 = 0.3 * COUNT_RAD;
/// A joint that has stopped short is helped on once its reading has been the same for so many ticks, so that its ringing is
/// not fed, and only until so many after its path ended, so that a flickering reading is not chased.
const STOPPED_TICKS: u32 = 4;
const HELPED_TICKS: u32 = 80;
/// A joint that is given too much leaps ahead, as it would while it crosses its backlash, so the integral makes up the rest.
const FRICTION_SHARE: f64 = 0.85;
/// What the model misses is summed at this rate. An arm that rings at 3 Hz would bear twice as much.
const INTEGRAL_GAIN_PER_S: f64 = 3.0;
const MOST_INTEGRAL_RAD: f64 = 0.04;
/// Above this speed, errors come from lag and inertia, and say nothing of friction.
const SLOW_RAD_S: f64 = 0.15;
/// For how many ticks the motion must have been slow and one way before the model learns from it.
const STEADY_TICKS: u32 = 15;
/// From a goal's being sent to the reading that answers it.
const ROUND_TRIP_TICKS: usize = 2;

/// What is known of a joint in one tick.
#[derive(Clone, Copy)]
pub struct JointState {
    pub wanted_rad: f64,
    pub measured_rad: f64,
    /// Gravity's torque.
    pub load_nm: f64,
    /// False while the arm must keep still, or its readings are old.
    pub may_correct: bool,
}

pub struct Compensator {
    pub model: ServoModel,
    lag_ticks: usize,
    /// The wanted angle and the goal of each recent tick, newest first.
    history: VecDeque<[f64; 2]>,
    measured_rad: f64,
    /// Against which friction is being overcome: 1, -1 or 0.
    direction: f64,
    /// Follows the wanted angle with a little play, so that a path which hardly moves has no direction.
    turned_at_rad: f64,
    /// For going down, and for going up.
    integrals_rad: [f64; 2],
    /// Since the wanted angle changed, since the reading did, and since the motion was last fast or changed its direction.
    idle_ticks: u32,
    stopped_ticks: u32,
    steady_ticks: u32,
}

impl Compensator {
    pub fn new(rig: &Rig, model: ServoModel) -> Self {
        Self {
            model,
            lag_ticks: ((rig.arm.lag_s / TICK.as_secs_f64()) as usize).max(ROUND_TRIP_TICKS),
            history: VecDeque::new(),
            measured_rad: 0.0,
            direction: 0.0,
            turned_at_rad: 0.0,
            integrals_rad: [0.0; 2],
            idle_ticks: 0,
            stopped_ticks: 0,
            steady_ticks: 0,
        }
    }

    /// Forgets all but the model.
    pub fn restart(&mut self) {
        self.history.clear();
        (self.direction, self.integrals_rad, self.idle_ticks) = (0.0, [0.0; 2], 0);
    }

    /// Whether the joint is where it is wanted, or as near as it will get.
    pub fn has_arrived(&self) -> bool {
        let is_near = |&[wanted_rad, _]: &[f64; 2]| (wanted_rad - self.measured_rad).abs() < NEAR_RAD + COUNT_RAD / 2.0;
        self.idle_ticks > HELPED_TICKS || self.history.front().is_none_or(is_near)
    }

    /// Call once a tick.
    pub fn goal_rad(&mut self, state: JointState) -> f64 {
        let JointState { wanted_rad, measured_rad, load_nm, .. } = state;
        let speed_rad_s = self.history.front().map_or(0.0, |last| wanted_rad - last[0]) / TICK.as_secs_f64();
        if self.history.is_empty() {
            self.turned_at_rad = wanted_rad;
        }
        let step_rad = measured_rad - std::mem::replace(&mut self.measured_rad, measured_rad);
        let count = |ticks: u32, goes_on: bool| if goes_on { ticks.saturating_add(1) } else { 0 };
        self.idle_ticks = count(self.idle_ticks, speed_rad_s == 0.0);
        self.stopped_ticks = count(self.stopped_ticks, step_rad == 0.0);

        let direction = self.next_direction(&state);
        let is_slow = speed_rad_s.abs() < SLOW_RAD_S;
        self.steady_ticks = count(self.steady_ticks, is_slow && self.direction == direction);
        self.direction = direction;
        let integral_rad = &mut self.integrals_rad[usize::from(direction > 0.0)];
        if !is_slow {
            *integral_rad *= 1.0 - INTEGRAL_GAIN_PER_S * TICK.as_secs_f64();
        } else if direction != 0.0 && self.history.len() > self.lag_ticks {
            let late_rad = self.history[self.lag_ticks][0] - measured_rad;
            let summed_rad = *integral_rad + INTEGRAL_GAIN_PER_S * TICK.as_secs_f64() * late_rad;
            *integral_rad = summed_rad.clamp(-MOST_INTEGRAL_RAD, MOST_INTEGRAL_RAD);
            if self.steady_ticks >= STEADY_TICKS && step_rad * direction > 0.0 && speed_rad_s != 0.0 {
                // The shaft has only just crossed into the count that it reads.
                let lead_rad = self.history[ROUND_TRIP_TICKS - 1][1] - (measured_rad - direction * COUNT_RAD / 2.0);
                self.model.learn(lead_rad, load_nm, direction, speed_rad_s);
            }
        }

        let lead_rad =
            direction * FRICTION_SHARE * self.model.friction_rad(load_nm) - self.model.droop_rad_per_nm() * load_nm;
        let [down_rad, up_rad] = self.integrals_rad;
        let integral_rad = (up_rad * (1.0 + direction) + down_rad * (1.0 - direction)) / 2.0;
        let goal_rad = wanted_rad + (lead_rad + integral_rad).clamp(-MOST_LEAD_RAD, MOST_LEAD_RAD);
        self.history.push_front([wanted_rad, goal_rad]);
        self.history.truncate(self.lag_ticks + 1);
        goal_rad
    }

    /// On a path it goes by the path alone: going by the error too would make the joint stick and slip.
    fn next_direction(&mut self, state: &JointState) -> f64 {
        let gone_rad = state.wanted_rad - self.turned_at_rad;
        if self.idle_ticks == 0 && gone_rad.abs() > TURNED_RAD {
            self.turned_at_rad = state.wanted_rad - TURNED_RAD.copysign(gone_rad);
            return gone_rad.signum();
        }
        let error_rad = state.wanted_rad - state.measured_rad;
        match () {
            () if !state.may_correct || self.idle_ticks > HELPED_TICKS => 0.0,
            () if self.idle_ticks < STOPPED_TICKS => self.direction,
            () if error_rad.abs() <= NEAR_RAD => 0.0,
            () if self.stopped_ticks >= STOPPED_TICKS => error_rad.signum(),
            () => self.direction * f64::from(self.direction == error_rad.signum()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joint_that_stopped_short_is_helped_on_unless_the_arm_must_keep_still() {
        let rig = Rig::preset("wx250s").unwrap();
        for (end_rad, may_correct) in (1..40).flat_map(|end| [true, false].map(|may| (0.01 * f64::from(end), may))) {
            let mut compensator = Compensator::new(&rig, ServoModel::for_joint(&rig, 0));
            let goal_rad = |tick: u32| {
                let wanted_rad = end_rad * f64::from(tick.min(20)) / 20.0;
                compensator.goal_rad(JointState {
                    wanted_rad,
                    measured_rad: wanted_rad - 0.01,
                    load_nm: 0.0,
                    may_correct,
                })
            };
            let goals_rad: Vec<f64> = (0..200).map(goal_rad).collect();
            assert_eq!(goals_rad[60] > goals_rad[21], may_correct, "{end_rad}");
            assert_eq!(goals_rad[199], goals_rad[if may_correct { 120 } else { 21 }], "{end_rad}");
        }
    }
}
