//! The firmware's homing routine, which runs on steps and switches alone.

use firmware_proto::ar4::{Fork, JOINTS, Model, Reply, SWITCH_NOT_REACHED};

use super::stepper::Stepper;

/// The end of its travel at which each joint's switch lies: 0 for the least angle.
const SWITCH_ENDS: [usize; JOINTS] = [0, 0, 1, 0, 0, 1];
const LEAVING_TIME_S: f64 = 10.0;
const RETURNING_TIME_S: f64 = 12.0;
const PAUSE_S: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Leg {
    /// Off any switch that is pressed already.
    Clearing,
    Seeking,
    Leaving,
    Returning,
}

#[derive(Clone, Debug)]
pub(super) struct Homing {
    fork: Fork,
    built: Model,
    told: Model,
    /// The joints that move together, the group under way last.
    groups: Vec<Vec<usize>>,
    leg: Leg,
    /// The joints that this leg drives. `None` until it has begun.
    driven: Option<Vec<usize>>,
    /// Negative in the pause before it.
    leg_time_s: f64,
}

impl Homing {
    /// `sequence` is a digit for the size of the groups, and then six joints.
    pub fn new(fork: Fork, built: Model, told: Model, sequence: &str) -> Option<Self> {
        let digits = sequence.chars().map(|digit| digit.to_digit(JOINTS as u32).map(|digit| digit as usize));
        let digits: [usize; JOINTS + 1] = digits.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let groups = digits[1..].chunks(*[6, 3, 2, 1].get(digits[0])?).rev().map(<[usize]>::to_vec).collect();
        Some(Self { fork, built, told, groups, leg: Leg::Clearing, driven: None, leg_time_s: 0.0 })
    }

    fn towards_switch(joint: usize) -> f64 {
        if SWITCH_ENDS[joint] == 0 { -1.0 } else { 1.0 }
    }

    /// An MK5's first three switches are low when pressed, and all others high.
    fn reads_pressed(&self, joint: usize, stepper: &Stepper) -> bool {
        let past_deg = stepper.shaft_deg - self.built.limits_deg()[joint][SWITCH_ENDS[joint]];
        let is_misread = joint < 3 && (self.built == Model::Mk5) != (self.told == Model::Mk5);
        (past_deg * Self::towards_switch(joint) >= 0.0) != is_misread
    }

    /// The answer, once it has ended.
    pub fn step(&mut self, steppers: &mut [Stepper; JOINTS], elapsed_s: f64) -> Option<Reply<'static>> {
        self.leg_time_s += elapsed_s;
        let Some(group) = self.groups.last().cloned() else { return Some(Reply::Homed([0.0; JOINTS])) };
        if self.leg_time_s < 0.0 {
            return None;
        }
        let driven = self.driven.take().unwrap_or_else(|| self.begin_leg(&group, steppers));
        let pressed: Vec<_> = driven.iter().copied().filter(|&at| self.reads_pressed(at, &steppers[at])).collect();
        let least_leaving_s = if self.fork == Fork::Annin { 2.5 } else { 4.0 };
        let (is_done, most_s, failure) = match self.leg {
            Leg::Clearing | Leg::Leaving => (
                driven.is_empty() || pressed.is_empty() && self.leg_time_s >= least_leaving_s,
                LEAVING_TIME_S,
                "Failed to move away from limit switches.",
            ),
            Leg::Seeking => {
                pressed.iter().for_each(|&joint| steppers[joint].stop_dead());
                (pressed.len() == driven.len(), self.fork.homing_time_s(), SWITCH_NOT_REACHED)
            }
            Leg::Returning => {
                (steppers.iter().all(Stepper::is_still) || self.leg_time_s > RETURNING_TIME_S, f64::MAX, "")
            }
        };
        if !is_done && self.leg_time_s <= most_s {
            self.driven = Some(driven);
            return None;
        }
        steppers.iter_mut().for_each(Stepper::stop_dead);
        if !is_done {
            return Some(Reply::Error(failure));
        }
        self.leg_time_s = if driven.is_empty() || self.leg == Leg::Returning { 0.0 } else { -PAUSE_S };
        self.leg = match self.leg {
            Leg::Clearing => Leg::Seeking,
            Leg::Seeking => Leg::Leaving,
            Leg::Leaving => Leg::Returning,
            Leg::Returning => {
                self.groups.pop();
                Leg::Clearing
            }
        };
        None
    }

    fn begin_leg(&self, group: &[usize], steppers: &mut [Stepper; JOINTS]) -> Vec<usize> {
        let is_driven = |&joint: &usize| self.leg != Leg::Clearing || self.reads_pressed(joint, &steppers[joint]);
        let driven: Vec<_> = group.iter().copied().filter(is_driven).collect();
        for &joint in &driven {
            let (stepper, origin_deg) = (&mut steppers[joint], self.told.origin_deg()[joint]);
            let seeking_deg_s =
                Self::towards_switch(joint) * self.fork.homing_steps_s(joint) / stepper.firmware_steps_per_deg();
            if self.leg == Leg::Leaving {
                let [true_deg, told_deg] =
                    [self.built, self.told].map(|model| model.limits_deg()[joint][SWITCH_ENDS[joint]]);
                stepper.origin_deg = origin_deg + true_deg - told_deg;
            }
            match self.leg {
                Leg::Clearing | Leg::Leaving => stepper.run_on(-seeking_deg_s),
                Leg::Seeking => stepper.run_on(seeking_deg_s),
                Leg::Returning => stepper.aim(-origin_deg),
            }
        }
        driven
    }
}
