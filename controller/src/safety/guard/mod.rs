//! The one gate for motion. It refuses and never clamps; a refusal latches, and the arm holds still.

mod following;
#[cfg(test)]
mod tests;

use std::time::Duration;

use arm::Arm;
use rig::{Rig, Role, TICK, outside_workspace_m};

use crate::control::joint_positions::JointPositions;
use crate::event::Refusal;
use crate::safety::braking::Brakes;
use following::Follower;

/// For the jaws and the turntable: below what an unloaded XM430, XL430 or STS3215 can do.
const MAX_SERVO_SPEED_RAD_S: f64 = 3.0;
/// Short of the probe's overload stop, past which the load cell reads no more.
const MAX_FORCE_N: f64 = 1.2;
/// Three times the weight of the rod, which a swap or a dead stop can add.
const MAX_KNOCK_N: f64 = 0.12;
/// A tool that was found outside its workspace may stray this much farther on its way back, as a swing does.
const WAY_BACK_M: f64 = 0.002;
/// Long enough to ride out a busy computer. Motion pauses much sooner.
const STALE_AFTER: Duration = Duration::from_millis(1500);
/// The time that a pause needs to stop the turntable.
const STOP_FOR_HAND_WITHIN: Duration = Duration::from_millis(400);
/// An older reading says nothing about following.
const FOLLOWING_FRESH: Duration = Duration::from_millis(40);
/// A turntable that stopped dead would shake the tower, so on a fault it alone slows down first.
const TABLE_BRAKING_RAD_S2: f64 = 6.0;

/// What the sensors say at the moment of a command.
#[derive(Clone, Copy, Debug, Default)]
pub struct Senses {
    pub measured: JointPositions,
    pub measured_age: Duration,
    pub force_n: f64,
    /// A sudden force when nothing should be touching the probe.
    pub knock_n: f64,
    pub force_age: Duration,
    /// The camera vouches that no hand is near.
    pub is_clear: bool,
    /// How far the arm is from anything that it could hit.
    pub clearance_m: f64,
}

/// A posture that has passed the guard.
pub struct Approved(JointPositions);

impl Approved {
    pub fn posture(&self) -> &JointPositions {
        &self.0
    }
}

/// One servo's limits, and whether it follows.
struct GuardedServo {
    role: Role,
    name: String,
    range_rad: [f64; 2],
    speed_rad_s: f64,
    follower: Follower,
}

pub struct Guard {
    arm: Arm,
    floor_z_m: f64,
    servos: Vec<GuardedServo>,
    sent: JointPositions,
    /// The least that the tool has been outside its workspace: zero once it has been inside.
    outside_m: f64,
    table_step_rad: f64,
    /// For the table or the arm, whichever is slower.
    stops_within: Duration,
    /// What is left of that time. It is zero at rest, so that nothing begins to move.
    left_to_stop: Duration,
    brakes: Option<Brakes>,
    fault: Option<Refusal>,
}

impl Guard {
    /// `start` is the first command, and `measured` is where the servos stand.
    pub fn new(rig: &Rig, arm: Arm, start: JointPositions, measured: &JointPositions) -> Self {
        let (jaws, travel_rad) = (arm.tool.jaws, rig.table_travel_rad());
        let guarded = |(role, name, _): (Role, &str, _)| {
            let (range_rad, speed_rad_s) = match role {
                Role::Joint(joint) => (arm.axes[joint].limits_rad, rig.arm.max_speed_rad_s),
                Role::Jaws => ([jaws.shut_m, jaws.open_m].map(|gap_m| jaws.angle_rad(gap_m)), MAX_SERVO_SPEED_RAD_S),
                Role::Turntable => ([-travel_rad, travel_rad], MAX_SERVO_SPEED_RAD_S),
            };
            let follower = Follower::new(rig, role, measured.angle_rad(role));
            GuardedServo { role, name: name.into(), range_rad, speed_rad_s, follower }
        };
        Self {
            servos: rig.servos().map(guarded).collect(),
            sent: start,
            outside_m: outside_workspace_m(&arm, rig.floor_z_m(), &start.arm_rad),
            floor_z_m: rig.floor_z_m(),
            arm,
            table_step_rad: 0.0,
            stops_within: Duration::try_from_secs_f64(rig.arm.max_speed_rad_s / rig.arm.stopping_rad_s2())
                .map_or(STOP_FOR_HAND_WITHIN, |arm| arm.max(STOP_FOR_HAND_WITHIN)),
            left_to_stop: Duration::ZERO,
            brakes: Brakes::of(rig),
            fault: None,
        }
    }

    /// What to send this tick: `wanted` if it is safe, and otherwise a hold from now on.
    pub fn pass(&mut self, wanted: JointPositions, senses: &Senses) -> Approved {
        if self.fault.is_none() {
            let checked = self.check_senses(&wanted, senses).and_then(|()| self.check_following(senses));
            self.fault = checked.and_then(|()| self.check_command(&wanted, senses)).err();
        }
        let posture = if self.fault.is_none() { wanted } else { self.hold() };
        self.table_step_rad = posture.table_rad - self.sent.table_rad;
        self.left_to_stop = match senses.is_clear {
            _ if posture == self.sent => Duration::ZERO,
            true => self.stops_within,
            false => self.left_to_stop.saturating_sub(TICK),
        };
        self.sent = posture;
        for servo in &mut self.servos {
            servo.follower.expect(posture.angle_rad(servo.role), senses.measured_age <= FOLLOWING_FRESH);
        }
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

    fn hold(&self) -> JointPositions {
        let slowing_rad = TABLE_BRAKING_RAD_S2 * TICK.as_secs_f64().powi(2);
        let step_rad = (self.table_step_rad.abs() - slowing_rad).max(0.0).copysign(self.table_step_rad);
        JointPositions { table_rad: self.sent.table_rad + step_rad, ..self.sent }
    }

    fn check_command(&mut self, wanted: &JointPositions, senses: &Senses) -> Result<(), Refusal> {
        for GuardedServo { role, name, range_rad: [low, high], speed_rad_s, .. } in &self.servos {
            let (angle, before) = (wanted.angle_rad(*role), self.sent.angle_rad(*role));
            if !angle.is_finite() {
                return Err(Refusal::NotFinite(name.clone()));
            }
            // A servo that was found outside its range may only come back.
            if !(low.min(before)..=high.max(before)).contains(&angle) {
                return Err(Refusal::PastLimit(name.clone()));
            }
            if !(..=speed_rad_s * TICK.as_secs_f64()).contains(&(angle - before).abs()) {
                return Err(Refusal::TooFast(name.clone()));
            }
        }
        let speeds_rad_s = (wanted.arm_rad - self.sent.arm_rad) / TICK.as_secs_f64();
        let run_on_m = self.brakes.map(|brakes| brakes.stopping_distance_m(&self.arm, &wanted.arm_rad, &speeds_rad_s));
        if run_on_m.is_some_and(|run_on_m| !(..=senses.clearance_m).contains(&run_on_m)) {
            return Err(Refusal::CannotStop);
        }
        let outside_m = outside_workspace_m(&self.arm, self.floor_z_m, &wanted.arm_rad);
        if !(..=self.outside_m + self.outside_m.min(WAY_BACK_M)).contains(&outside_m) {
            return Err(Refusal::OutsideWorkspace);
        }
        self.outside_m = self.outside_m.min(outside_m);
        Ok(())
    }

    fn check_senses(&self, wanted: &JointPositions, senses: &Senses) -> Result<(), Refusal> {
        if senses.measured_age > STALE_AFTER {
            return Err(Refusal::Stale("servo bus"));
        }
        if senses.force_age > STALE_AFTER {
            return Err(Refusal::Stale("load cell"));
        }
        if !(-MAX_FORCE_N..=MAX_FORCE_N).contains(&senses.force_n) {
            return Err(Refusal::Force(senses.force_n));
        }
        if !(..=MAX_KNOCK_N).contains(&senses.knock_n) {
            return Err(Refusal::Knock);
        }
        if !senses.is_clear && self.left_to_stop.is_zero() && *wanted != self.sent {
            return Err(Refusal::Hand);
        }
        Ok(())
    }

    /// A joint that has not followed is held where it is, or it would leap to its goal when someone frees it.
    fn check_following(&mut self, senses: &Senses) -> Result<(), Refusal> {
        if senses.measured_age > FOLLOWING_FRESH {
            return Ok(());
        }
        for GuardedServo { role, name, follower, .. } in &mut self.servos {
            let measured_rad = senses.measured.angle_rad(*role);
            if !follower.follows(measured_rad) {
                match *role {
                    Role::Joint(joint) => self.sent.arm_rad[joint] = measured_rad,
                    Role::Jaws => {}
                    Role::Turntable => (self.sent.table_rad, self.table_step_rad) = (measured_rad, 0.0),
                }
                return Err(Refusal::Following(name.clone()));
            }
        }
        Ok(())
    }
}
