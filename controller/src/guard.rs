//! The one gate for motion. It refuses and never clamps; a refusal latches, and the arm holds still.

use std::collections::VecDeque;
use std::time::Duration;

use arm::{Arm, tool};

use crate::Rig;
use crate::event::TICK;
use crate::rig::BASEBOARD_Z_M;
use crate::servos::Posture;

/// Below what an unloaded XM430 or XL430 can do at 12 V.
const MAX_SPEED_RAD_S: f64 = 3.0;
/// Short of the probe's overload stop, past which the load cell reads no more.
const MAX_FORCE_N: f64 = 1.2;
/// The arm is up to 8 mm off before the camera corrects it.
const FLOOR_MARGIN_M: f64 = 0.012;
/// The tool has no business past the middle of the tower.
const FARTHEST_HUB_X_M: f64 = -0.04;
/// Long enough to ride out a busy computer. Motion pauses much sooner.
const STALE_AFTER: Duration = Duration::from_millis(1500);
/// The time that a pause needs to stop the turntable.
const STOP_FOR_HAND_WITHIN: Duration = Duration::from_millis(400);
/// Twice the worst droop.
const FOLLOWING_TOLERANCE_RAD: f64 = 0.1;
/// A reading may match any of this many recent commands, since servos lag and replies come late.
const FOLLOWING_WINDOW_TICKS: usize = 80;
/// An older reading says nothing about following.
const FOLLOWING_FRESH: Duration = Duration::from_millis(100);
/// A turntable that stopped dead would fell the tower, so on a fault it alone slows down first.
const TABLE_BRAKING_RAD_S2: f64 = 6.0;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("a command for the {0} was not a number. This is a fault in jenga: please report it with the log.")]
    NotFinite(String),
    #[error("the {0} would pass its limit. Check the arm's base position and that servo's `zero_counts`.")]
    PastLimit(String),
    #[error("the {0} would move too fast. This is a fault in jenga: please report it with the log.")]
    TooFast(String),
    #[error("the tool would leave its workspace. Check `arm.base_position_m` in the rig file.")]
    OutsideWorkspace,
    #[error("the probe felt {0:.2} N, more than any push needs. It has hit something: clear the way.")]
    Force(f64),
    #[error("the {0} stopped reporting. Check its cable and power.")]
    Stale(&'static str),
    #[error("the {0} is not where it was sent. It may be jammed, overloaded or unpowered.")]
    Following(String),
    #[error("the robot was still moving with a hand near the tower. Keep clear during its turn.")]
    Hand,
    #[error("the robot was told to hold still.")]
    Halted,
}

/// What the sensors say at the moment of a command.
#[derive(Clone, Copy, Debug, Default)]
pub struct Senses {
    pub measured: Posture,
    pub measured_age: Duration,
    pub force_n: f64,
    pub force_age: Duration,
    pub hand_seen_for: Option<Duration>,
}

/// A posture that has passed the guard.
pub struct Approved(Posture);

impl Approved {
    pub fn posture(&self) -> &Posture {
        &self.0
    }
}

pub struct Guard {
    arm: Arm,
    /// Each servo's name and range, in the order of [`Rig::servos`].
    ranges_rad: Vec<(String, [f64; 2])>,
    /// Newest first, and never empty.
    sent: VecDeque<Posture>,
    table_step_rad: f64,
    fault: Option<Refusal>,
}

impl Guard {
    pub fn new(rig: &Rig, arm: Arm, start: Posture) -> Self {
        let jaws = [tool::JAWS_SHUT_M, tool::JAWS_OPEN_M].map(tool::jaws_angle_rad);
        let table = [-rig.turntable.travel_rad, rig.turntable.travel_rad];
        let ranges = arm.axes.iter().map(|axis| axis.limits_rad).chain([jaws, table]);
        let ranges_rad = rig.servos().map(|(name, _)| name.to_owned()).zip(ranges).collect();
        Self { arm, ranges_rad, sent: VecDeque::from([start]), table_step_rad: 0.0, fault: None }
    }

    /// What to send this tick: `wanted` if it is safe, and otherwise a hold from now on.
    pub fn pass(&mut self, wanted: Posture, senses: &Senses) -> Approved {
        if self.fault.is_none() {
            self.fault = self.check_senses(&wanted, senses).and_then(|()| self.check_command(&wanted)).err();
        }
        let posture = if self.fault.is_none() { wanted } else { self.hold() };
        self.table_step_rad = posture.table_rad - self.sent[0].table_rad;
        self.sent.push_front(posture);
        self.sent.truncate(FOLLOWING_WINDOW_TICKS);
        Approved(posture)
    }

    /// Latches a hold for a cause found elsewhere. The first cause stays.
    pub fn halt(&mut self) {
        self.fault.get_or_insert(Refusal::Halted);
    }

    pub fn fault(&self) -> Option<&Refusal> {
        self.fault.as_ref()
    }

    pub fn is_braking(&self) -> bool {
        self.table_step_rad != 0.0
    }

    fn hold(&self) -> Posture {
        let slowing_rad = TABLE_BRAKING_RAD_S2 * TICK.as_secs_f64().powi(2);
        let step_rad = (self.table_step_rad.abs() - slowing_rad).max(0.0).copysign(self.table_step_rad);
        Posture { table_rad: self.sent[0].table_rad + step_rad, ..self.sent[0] }
    }

    fn check_command(&self, wanted: &Posture) -> Result<(), Refusal> {
        let (joints, last) = (self.arm.axes.len(), &self.sent[0]);
        let angles = wanted.angles_rad(joints).zip(last.angles_rad(joints));
        for ((name, [low, high]), (angle, before)) in self.ranges_rad.iter().zip(angles) {
            if !angle.is_finite() {
                return Err(Refusal::NotFinite(name.clone()));
            }
            // A servo that was found outside its range may only come back.
            if angle < low.min(before) || angle > high.max(before) {
                return Err(Refusal::PastLimit(name.clone()));
            }
            if (angle - before).abs() > MAX_SPEED_RAD_S * TICK.as_secs_f64() {
                return Err(Refusal::TooFast(name.clone()));
            }
        }
        let table_from_tool = self.arm.stance(&wanted.arm_rad).table_from_tool;
        let mut corners = tool::envelope().into_iter().flat_map(|part| part.moved(&table_from_tool).corners());
        let too_low = corners.any(|corner| corner.z < BASEBOARD_Z_M + FLOOR_MARGIN_M);
        if too_low || table_from_tool.translation.x > FARTHEST_HUB_X_M {
            return Err(Refusal::OutsideWorkspace);
        }
        Ok(())
    }

    fn check_senses(&self, wanted: &Posture, senses: &Senses) -> Result<(), Refusal> {
        if senses.measured_age > STALE_AFTER {
            return Err(Refusal::Stale("servo bus"));
        }
        if senses.force_age > STALE_AFTER {
            return Err(Refusal::Stale("load cell"));
        }
        if !(-MAX_FORCE_N..=MAX_FORCE_N).contains(&senses.force_n) {
            return Err(Refusal::Force(senses.force_n));
        }
        if senses.hand_seen_for > Some(STOP_FOR_HAND_WITHIN) && *wanted != self.sent[0] {
            return Err(Refusal::Hand);
        }
        if senses.measured_age > FOLLOWING_FRESH {
            return Ok(());
        }
        let joints = self.arm.axes.len();
        for (servo, ((name, _), measured)) in self.ranges_rad.iter().zip(senses.measured.angles_rad(joints)).enumerate()
        {
            let mut sent = self.sent.iter().filter_map(|posture| posture.angles_rad(joints).nth(servo));
            if !sent.any(|angle| (angle - measured).abs() <= FOLLOWING_TOLERANCE_RAD) {
                return Err(Refusal::Following(name.clone()));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guard_at(change: impl FnOnce(&mut Posture)) -> (Guard, Posture, Senses) {
        let rig = Rig::preset("wx250s").unwrap();
        let mut start = Posture { arm_rad: rig.per_joint(|joint| joint.park_rad), ..Posture::default() };
        change(&mut start);
        (Guard::new(&rig, rig.kinematics().unwrap(), start), start, Senses { measured: start, ..Senses::default() })
    }

    #[test]
    fn each_danger_is_refused_and_the_hold_latches() {
        type Spoil = fn(&mut Posture, &mut Senses);
        const LATE: Duration = Duration::from_secs(2);
        let cases: [(Spoil, Refusal); 8] = [
            (|wanted, _| wanted.arm_rad[1] = f64::NAN, Refusal::NotFinite("shoulder".into())),
            (|wanted, _| wanted.arm_rad[2] = 1.7, Refusal::PastLimit("elbow".into())),
            (|wanted, _| wanted.jaws_rad = 0.04, Refusal::TooFast("jaws".into())),
            (|_, senses| senses.force_n = -1.3, Refusal::Force(-1.3)),
            (|_, senses| senses.force_age = LATE, Refusal::Stale("load cell")),
            (|_, senses| senses.measured_age = LATE, Refusal::Stale("servo bus")),
            (|_, senses| senses.measured.table_rad = 0.11, Refusal::Following("turntable".into())),
            (|_, senses| senses.hand_seen_for = Some(LATE), Refusal::Hand),
        ];
        for (spoil, refusal) in cases {
            let (mut guard, start, senses) = guard_at(|_| ());
            let good = Posture { jaws_rad: 0.02, ..start };
            let (mut wanted, mut spoiled) = (good, senses);
            spoil(&mut wanted, &mut spoiled);
            assert_eq!(guard.pass(wanted, &spoiled).0, start);
            assert_eq!(guard.pass(good, &senses).0, start);
            assert_eq!(guard.fault(), Some(&refusal));
            assert_eq!(guard_at(|_| ()).0.pass(good, &senses).0, good);
        }
    }

    #[test]
    fn the_tool_stays_above_the_baseboard_and_on_its_side_of_the_tower() {
        for arm_rad in [[0.0, 0.9, 0.7, 0.0, 0.0, 1.57], [0.0, 0.3, -0.3, 0.0, 0.0, 1.57]] {
            let (mut guard, start, senses) = guard_at(|start| start.arm_rad = arm_rad.into());
            guard.pass(start, &senses);
            assert_eq!(guard.fault(), Some(&Refusal::OutsideWorkspace));
        }
    }

    #[test]
    fn a_servo_found_outside_its_range_may_only_come_back() {
        let (mut guard, start, senses) = guard_at(|start| start.table_rad = 3.138);
        guard.pass(Posture { table_rad: 3.135, ..start }, &senses);
        assert_eq!(guard.fault(), None);
        guard.pass(start, &senses);
        assert_eq!(guard.fault(), Some(&Refusal::PastLimit("turntable".into())));
    }

    #[test]
    fn on_a_halt_the_turntable_brakes_and_the_arm_stops_dead() {
        let (mut guard, start, senses) = guard_at(|_| ());
        guard.pass(Posture { table_rad: 0.012, ..start }, &senses);
        guard.halt();
        let mut held = start;
        while guard.is_braking() {
            held = guard.pass(Posture::default(), &senses).0;
            assert_eq!(held.arm_rad, start.arm_rad);
        }
        assert!((held.table_rad - 1.2 * 1.2 / (2.0 * TABLE_BRAKING_RAD_S2)).abs() < 0.01);
    }
}
