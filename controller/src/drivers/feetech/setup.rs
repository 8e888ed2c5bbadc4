//! Brings registers to the values that are wanted.
//!
//! Each function returns the writes of the first stage that the servos' tables do not yet show, so a lost
//! write is simply sent again, and no stage begins until the one before it has been read back.

use firmware_proto::feetech::registers::{self as reg, Register, status};

use super::unit::Unit;

/// The most that the register takes. A servo starts at 0, so this also shows that it has not restarted.
pub(super) const ACCELERATION: i32 = 254;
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

/// The EEPROM is locked first, so that the servo is its owner's again after a power cycle.
pub(super) fn configure(units: &[Unit]) -> Vec<Change> {
    let protecting = |unit: &Unit| unit.table.get(reg::STATUS) & (status::OVERLOAD | status::CURRENT) != 0;
    first_unmet(
        units,
        &[
            // A servo in protection already holds next to nothing, and this ends it.
            &[(reg::LOCK, &|_, _| Some(1)), (reg::TORQUE, &|_, unit| protecting(unit).then_some(0))],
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
pub(super) fn engage(units: &[Unit], goals_counts: &[i32], torque_share: f64) -> Vec<Change> {
    let torque_limit = |unit: &Unit| {
        let most = unit.table.get(reg::MAX_TORQUE);
        if unit.grips { most.min(GRIP_TORQUE_THOUSANDTHS) } else { (f64::from(most) * torque_share) as i32 }
    };
    first_unmet(
        units,
        &[
            &[
                (reg::P_GAIN, &|_, unit| unit.servo.p_gain.map(i32::from)),
                (reg::TORQUE_LIMIT, &|_, unit| Some(torque_limit(unit))),
                // The host shapes the motion, a goal a tick.
                (reg::ACCELERATION, &|_, _| Some(ACCELERATION)),
                (reg::GOAL_TIME, &|_, _| Some(0)),
                (reg::GOAL_SPEED, &|_, _| Some(0)),
            ],
            &[(reg::GOAL_POSITION, &|index, _| Some(goals_counts[index]))],
            &[(reg::TORQUE, &|_, _| Some(1))],
        ],
    )
}

pub(super) fn release(units: &[Unit]) -> Vec<Change> {
    first_unmet(units, &[&[(reg::TORQUE, &|_, _| Some(0))]])
}
