//! Brings registers to the values that are wanted. None is in the EEPROM, which only `jenga setup` writes.

use std::time::Duration;

use firmware_proto::dynamixel::registers::{self as reg, Register};

use super::unit::Unit;
use crate::ServoSpec;
use crate::bus_master::{Change, first_unmet};

/// Outlasts the stalls of a busy computer. Goals are always near, so the servos stop long before it trips.
pub(super) const WATCHDOG: Duration = Duration::from_secs(1);

/// The goals first and the torque last, since a servo leaps to a stale goal.
pub(super) fn engage(
    specs: &[ServoSpec],
    units: &[Unit],
    goals_counts: &[i32],
    torque_share: f64,
) -> Vec<Change<Register>> {
    let watchdog_units = (WATCHDOG.as_millis() / reg::WATCHDOG_UNIT.as_millis()) as i32;
    first_unmet(
        units,
        Unit::get,
        &[
            &[
                (reg::WATCHDOG, &|_, unit| (unit.get(reg::WATCHDOG) == reg::WATCHDOG_TRIPPED).then_some(0)),
                (reg::GOAL_POSITION, &|_, unit| (!unit.would_stay_put()).then_some(goals_counts[unit.joint])),
            ],
            &[
                // The host shapes the motion, a goal a tick. Zero means no profile in either drive mode.
                (reg::PROFILE_ACCELERATION, &|_, _| Some(0)),
                (reg::PROFILE_VELOCITY, &|_, _| Some(0)),
                (reg::P_GAIN, &|_, unit| specs[unit.joint].p_gain.map(i32::from)),
                (reg::GOAL_PWM, &|_, unit| Some((f64::from(unit.get(reg::PWM_LIMIT)) * torque_share) as i32)),
                (reg::WATCHDOG, &|_, _| Some(watchdog_units)),
            ],
            &[(reg::TORQUE, &|_, _| Some(1))],
        ],
    )
}

/// Leaves no watchdog or lowered torque behind to trip up the next program.
pub(super) fn release(units: &[Unit]) -> Vec<Change<Register>> {
    first_unmet(
        units,
        Unit::get,
        &[
            &[(reg::TORQUE, &|_, _| Some(0)), (reg::WATCHDOG, &|_, _| Some(0))],
            &[(reg::GOAL_PWM, &|_, unit| Some(unit.get(reg::PWM_LIMIT)))],
        ],
    )
}
