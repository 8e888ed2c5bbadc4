//! Brings registers to the values that are wanted. None is in the EEPROM, which only `jenga setup` writes.
//!
//! Each function returns the writes of the first stage that the servos' tables do not yet show, so a lost
//! write is simply sent again, and no stage begins until the one before it has been read back.

use std::time::Duration;

use firmware_proto::dynamixel::registers::{self as reg, Register};

use super::unit::Unit;
use crate::ServoSpec;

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

/// The goals first and the torque last, since a servo leaps to a stale goal.
pub(super) fn engage(specs: &[ServoSpec], units: &[Unit], goals_counts: &[i32], torque_share: f64) -> Vec<Change> {
    let watchdog_units = (WATCHDOG.as_millis() / reg::WATCHDOG_UNIT.as_millis()) as i32;
    first_unmet(
        units,
        &[
            &[
                (reg::WATCHDOG, &|unit| (unit.table.get(reg::WATCHDOG) == reg::WATCHDOG_TRIPPED).then_some(0)),
                (reg::GOAL_POSITION, &|unit| (!unit.would_stay_put()).then_some(goals_counts[unit.joint])),
            ],
            &[
                // The host shapes the motion, a goal a tick. Zero means no profile in either drive mode.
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
