//! Brings registers to the values that are wanted.
//!
//! Each function returns the writes of the first stage that the servos' tables do not yet show, so a lost
//! write is simply sent again, and no stage begins until the one before it has been read back.

use firmware_proto::feetech::registers::{self as reg, Register, status};

use super::MAX_DROOP_COUNTS;
use super::travel::WHOLE_TURN;
use super::unit::Unit;

/// The most that the register takes. A servo starts at 0, so any other value shows that it has not restarted.
const ACCELERATION: i32 = 254;
/// A servo that still reads back a lower acceleration after this many rounds has a limit of its own.
const ACCELERATION_ROUNDS: u32 = 12;
/// Seven times what the grip needs, and under the 25% at which LeRobot has a gripper call an overload.
const GRIP_TORQUE_THOUSANDTHS: i32 = 200;

/// One register, and its value for each index into the units that lacks it.
pub(super) type Change = (Register, Vec<(usize, i32)>);
type Stage<'a> = &'a [(Register, &'a dyn Fn(usize, &Unit) -> Option<i32>)];

fn first_unmet(units: &[Unit], stages: &[Stage]) -> Vec<Change> {
    let unmet = |stage: &Stage| -> Vec<Change> {
        let changes = stage.iter().map(|&(register, wanted)| {
            let lacking = |(index, unit): (usize, &Unit)| {
                wanted(index, unit).filter(|&value| value != unit.table.get(register)).map(|value| (index, value))
            };
            (register, units.iter().enumerate().filter_map(lacking).collect::<Vec<_>>())
        });
        changes.filter(|(_, values)| !values.is_empty()).collect()
    };
    stages.iter().map(unmet).find(|changes| !changes.is_empty()).unwrap_or_default()
}

/// Comes before any other write, so that the servo is its owner's again after a power cycle. LeRobot leaves it unlocked.
const LOCK_EEPROM: Stage = &[(reg::LOCK, &|_, _| Some(1))];

pub(super) fn configure(units: &[Unit]) -> Vec<Change> {
    let protecting = |unit: &Unit| unit.table.get(reg::STATUS) & (status::OVERLOAD | status::CURRENT) != 0;
    first_unmet(
        units,
        &[
            LOCK_EEPROM,
            // A servo in protection already holds next to nothing, and this ends it.
            &[(reg::TORQUE, &|_, unit| protecting(unit).then_some(0))],
            &[
                (reg::RETURN_DELAY, &|_, _| Some(0)),
                (reg::PHASE, &|_, unit| Some(unit.table.get(reg::PHASE) & !reg::PHASE_MULTI_TURN)),
                (reg::MODE, &|_, _| Some(0)),
            ],
        ],
    )
}

/// The torque comes last, since a servo leaps to a stale goal; and the goal next to last, since it may bring the
/// torque on by itself.
pub(super) fn engage(units: &[Unit], goals_counts: &[i32], torque_share: f64, round: u32) -> Vec<Change> {
    let torque_limit = |unit: &Unit| {
        let most = unit.table.get(reg::MAX_TORQUE);
        if unit.grips { most.min(GRIP_TORQUE_THOUSANDTHS) } else { (f64::from(most) * torque_share) as i32 }
    };
    let is_moved =
        |unit: &Unit| unit.driving_travel().is_some_and(|travel| travel.offset != unit.table.get(reg::HOMING_OFFSET));
    let is_slow = |unit: &Unit| round <= ACCELERATION_ROUNDS || unit.table.get(reg::ACCELERATION) == 0;
    let mut changes = first_unmet(
        units,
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
    if !changes.is_empty() && units.iter().all(|unit| unit.table.get(reg::LOCK) == 1) {
        changes.insert(0, for_all(units, reg::MAX_ACCELERATION, ACCELERATION));
    }
    changes
}

/// A servo whose travel was moved gets its own back, with a goal at which LeRobot's torque will not throw it.
pub(super) fn release(units: &[Unit]) -> Vec<Change> {
    let fresh_goal = |unit: &Unit| {
        let is_stale = unit.table.get(reg::GOAL_POSITION).abs_diff(unit.position_counts) > MAX_DROOP_COUNTS;
        let was_moved = unit.driving_travel() != unit.own_travel() && unit.stored_limits_counts() == WHOLE_TURN;
        (was_moved && is_stale).then_some(unit.position_counts)
    };
    let mut changes = first_unmet(
        units,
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

fn for_all(units: &[Unit], register: Register, value: i32) -> Change {
    (register, (0..units.len()).map(|index| (index, value)).collect())
}
