//! Brings registers to the values that are wanted.
//!
//! Each function returns the writes of the first stage that the servos' tables do not yet show, so a lost
//! write is simply sent again, and no stage begins until the one before it has been read back.

use std::time::Duration;

use firmware_proto::dynamixel::registers::{self as reg, Register, drive_mode, operating_mode};

use super::unit::Unit;
use crate::drivers::ServoSpec;

/// Outlasts the stalls of a busy computer. Goals are always near, so the servos stop long before it trips.
pub(super) const WATCHDOG: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    /// An index into the units.
    pub unit: usize,
    pub register: Register,
    pub value: i32,
}

type Stage<'a> = &'a [(Register, &'a dyn Fn(&Unit) -> Option<i32>)];

fn first_unmet(units: &[Unit], stages: &[Stage]) -> Vec<Change> {
    let unmet = |stage: &Stage| {
        let mut changes = Vec::new();
        for &(register, wanted) in *stage {
            for (index, unit) in units.iter().enumerate() {
                let value = wanted(unit).filter(|&value| value != unit.table.get(register));
                changes.extend(value.map(|value| Change { unit: index, register, value }));
            }
        }
        changes
    };
    stages.iter().map(unmet).find(|changes| !changes.is_empty()).unwrap_or_default()
}

/// Position control, answered without delay.
///
/// The EEPROM of a servo that holds the arm up is left alone. Its profiles may then stay time-based, which
/// does no harm, since a profile of zero means none in either mode.
pub(super) fn configure(units: &[Unit]) -> Vec<Change> {
    let if_limp = |unit: &Unit, value| (!unit.has_torque()).then_some(value);
    first_unmet(
        units,
        &[
            // A gripper in PWM mode holds no position, so nothing falls.
            &[(reg::TORQUE, &|unit| (unit.table.get(reg::OPERATING_MODE) == operating_mode::PWM).then_some(0))],
            &[
                (reg::RETURN_DELAY, &|unit| if_limp(unit, 0)),
                (reg::DRIVE_MODE, &|unit| if_limp(unit, unit.table.get(reg::DRIVE_MODE) & drive_mode::REVERSED)),
                (reg::OPERATING_MODE, &|_| Some(operating_mode::POSITION)),
            ],
        ],
    )
}

/// The goals first and the torque last, since a servo leaps to a stale goal.
pub(super) fn engage(specs: &[ServoSpec], units: &[Unit], goals_counts: &[i32], torque_share: f64) -> Vec<Change> {
    let watchdog_units = (WATCHDOG.as_millis() / reg::WATCHDOG_UNIT.as_millis()) as i32;
    first_unmet(
        units,
        &[
            &[
                (reg::WATCHDOG, &|unit| (unit.table.get(reg::WATCHDOG) == reg::WATCHDOG_TRIPPED).then_some(0)),
                (reg::GOAL_POSITION, &|unit| Some(goals_counts[unit.joint])),
            ],
            &[
                // The host shapes the motion, a goal a tick.
                (reg::PROFILE_ACCELERATION, &|_| Some(0)),
                (reg::PROFILE_VELOCITY, &|_| Some(0)),
                (reg::P_GAIN, &|unit| specs[unit.joint].p_gain.map(i32::from)),
                (reg::GOAL_PWM, &|unit| Some((f64::from(unit.table.get(reg::PWM_LIMIT)) * torque_share) as i32)),
                (reg::WATCHDOG, &|_| Some(watchdog_units)),
            ],
            &[(reg::TORQUE, &|_| Some(1))],
        ],
    )
}

/// Leaves no watchdog or lowered torque behind to trip up the next program.
pub(super) fn release(units: &[Unit]) -> Vec<Change> {
    first_unmet(
        units,
        &[
            &[(reg::TORQUE, &|_| Some(0)), (reg::WATCHDOG, &|_| Some(0))],
            &[(reg::GOAL_PWM, &|unit| Some(unit.table.get(reg::PWM_LIMIT)))],
        ],
    )
}
