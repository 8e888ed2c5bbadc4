//! Brings registers to the values that are wanted.

use firmware_proto::feetech::registers::{self as reg, Register, status};

use super::travel::WHOLE_TURN;
use super::unit::Unit;
use crate::bus_master::{Change, Stage, first_unmet};

/// A holding servo that is further than this from its goal is not merely drooping.
pub(super) const MAX_DROOP_COUNTS: u32 = 50;
/// The most that the register takes. A servo starts at 0, so any other value shows that it has not restarted.
const ACCELERATION: i32 = 254;
/// A servo that still reads back a lower acceleration after this many rounds has a limit of its own.
const ACCELERATION_ROUNDS: u32 = 12;
/// Seven times what the grip needs, and under the 25% at which LeRobot has a gripper call an overload.
const GRIP_TORQUE_THOUSANDTHS: i32 = 200;

/// Comes before any other write, so that the servo is its owner's again after a power cycle. LeRobot leaves it unlocked.
const LOCK_EEPROM: Stage<Register, Unit> = &[(reg::LOCK, &|_, _| Some(1))];

pub(super) fn configure(units: &[Unit]) -> Vec<Change<Register>> {
    let protecting = |unit: &Unit| unit.get(reg::STATUS) & (status::OVERLOAD | status::CURRENT) != 0;
    first_unmet(
        units,
        Unit::get,
        &[
            LOCK_EEPROM,
            // A servo in protection already holds next to nothing, and this ends it.
            &[(reg::TORQUE, &|_, unit| protecting(unit).then_some(0))],
            &[
                (reg::RETURN_DELAY, &|_, _| Some(0)),
                (reg::PHASE, &|_, unit| Some(unit.get(reg::PHASE) & !reg::PHASE_MULTI_TURN)),
                (reg::MODE, &|_, _| Some(0)),
            ],
        ],
    )
}

/// The torque comes last, since a servo leaps to a stale goal; and the goal next to last, since it may bring the
/// torque on by itself.
pub(super) fn engage(units: &[Unit], goals_counts: &[i32], torque_share: f64, round: u32) -> Vec<Change<Register>> {
    let torque_limit = |unit: &Unit| {
        let most = unit.get(reg::MAX_TORQUE);
        if unit.grips { most.min(GRIP_TORQUE_THOUSANDTHS) } else { (f64::from(most) * torque_share) as i32 }
    };
    let is_moved =
        |unit: &Unit| unit.driving_travel().is_some_and(|travel| travel.offset != unit.get(reg::HOMING_OFFSET));
    let is_slow = |unit: &Unit| round <= ACCELERATION_ROUNDS || unit.get(reg::ACCELERATION) == 0;
    let mut changes = first_unmet(
        units,
        Unit::get,
        &[
            LOCK_EEPROM,
            // A new offset would throw a servo that holds. These bear no weight.
            &[(reg::TORQUE, &|_, unit| is_moved(unit).then_some(0))],
            &[
                (reg::HOMING_OFFSET, &|_, unit| Some(unit.driving_travel()?.offset)),
                (reg::MIN_POSITION, &|_, unit| Some(unit.driving_travel()?.limits_counts[0])),
                (reg::MAX_POSITION, &|_, unit| Some(unit.driving_travel()?.limits_counts[1])),
                (reg::P_GAIN, &|_, unit| unit.servo.p_gain.map(i32::from)),
                (reg::TORQUE_LIMIT, &|_, unit| Some(torque_limit(unit))),
                // The host shapes the motion, a goal a tick.
                (reg::ACCELERATION, &|_, unit| is_slow(unit).then_some(ACCELERATION)),
                (reg::GOAL_TIME, &|_, _| Some(0)),
                (reg::GOAL_SPEED, &|_, _| Some(0)),
            ],
            &[(reg::GOAL_POSITION, &|index, unit| Some(unit.register_counts(goals_counts[index])))],
            &[(reg::TORQUE, &|_, _| Some(1))],
        ],
    );
    // The limit on acceleration lies beyond what a survey reads, so it goes ahead of every round's writes.
    if !changes.is_empty() && units.iter().all(|unit| unit.get(reg::LOCK) == 1) {
        changes.insert(0, for_all(units, reg::MAX_ACCELERATION, ACCELERATION));
    }
    changes
}

/// A servo whose travel was moved gets its own back, with a goal at which LeRobot's torque will not throw it.
pub(super) fn release(units: &[Unit]) -> Vec<Change<Register>> {
    let fresh_goal = |unit: &Unit| {
        let is_stale = unit.get(reg::GOAL_POSITION).abs_diff(unit.position_counts) > MAX_DROOP_COUNTS;
        let was_moved = unit.driving_travel() != unit.own_travel() && unit.stored_limits_counts() == WHOLE_TURN;
        (was_moved && is_stale).then_some(unit.position_counts)
    };
    let mut changes = first_unmet(
        units,
        Unit::get,
        &[
            &[(reg::TORQUE, &|_, _| Some(0))],
            LOCK_EEPROM,
            &[(reg::HOMING_OFFSET, &|_, unit| Some(unit.own_travel()?.offset))],
            &[(reg::GOAL_POSITION, &|_, unit| fresh_goal(unit))],
            &[
                (reg::MIN_POSITION, &|_, unit| Some(unit.own_travel()?.limits_counts[0])),
                (reg::MAX_POSITION, &|_, unit| Some(unit.own_travel()?.limits_counts[1])),
            ],
        ],
    );
    // A goal may bring the torque on by itself.
    if changes.iter().any(|(register, _)| *register == reg::GOAL_POSITION) {
        changes.push(for_all(units, reg::TORQUE, 0));
    }
    changes
}

fn for_all(units: &[Unit], register: Register, value: i32) -> Change<Register> {
    (register, (0..units.len()).map(|index| (index, value)).collect())
}
