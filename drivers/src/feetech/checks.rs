//! Finds what is wrong with a Feetech servo.

use firmware_proto::feetech::registers::{self as reg, status};
use rig::Protocol;

use super::unit::Unit;
use crate::fault::{Check, ServoFault};

/// The arm's own supply gives 5 V, and a sound one sags less than this.
const LEAST_SUPPLY_V: f64 = 4.4;
/// Two full lithium cells, which is the most that a 7.4 V servo is made for.
const MOST_LOW_VERSION_V: f64 = 8.4;
/// Some 7.4 V servos come with an upper limit this high, so no limit up to it shows a 12 V one.
const MOST_LOW_VERSION_LIMIT_V: f64 = 12.05;
/// A limp servo that is nearer than this to its limit would not last a move.
const STARTING_HEAT_MARGIN_C: i32 = 10;
/// The bus fails this far below the temperature at which the servo would drop the arm.
const HEAT_MARGIN_C: i32 = 2;
/// A servo that rests on its seam may read this far past it.
const SEAM_SLACK_COUNTS: i32 = 8;

/// Surveyed servos, before anything is written to them.
pub(super) fn fit_to_start(units: &[Unit]) -> Check {
    let protocol = Protocol::Feetech;
    for unit @ Unit { name, servo, .. } in units {
        let (found, wanted) = (unit.get(reg::MODEL), i32::from(servo.model));
        name.require(found == wanted, ServoFault::WrongModel { protocol, found, wanted })?;
        let (version, other, other_version) = (unit.firmware(), units[0].name.clone(), units[0].firmware());
        name.require(version == other_version, ServoFault::MixedFirmware { version, other, other_version })?;
        well_supplied(unit)?;
        let temperature_c = unit.get(reg::TEMPERATURE);
        let most_c = unit.get(reg::TEMPERATURE_LIMIT) - STARTING_HEAT_MARGIN_C;
        let too_warm = ServoFault::TooWarmToStart { protocol, temperature_c, most_c };
        name.require(unit.has_torque() || temperature_c <= most_c, too_warm)?;
        let offset = unit.get(reg::HOMING_OFFSET);
        // A run that was cut short may have left a freely turning servo's offset moved, and that is allowed for.
        let is_calibrated = servo.turns_freely || servo.homing_offset.is_none_or(|wanted| i32::from(wanted) == offset);
        name.require(is_calibrated, ServoFault::HomingOffset(offset))?;
        name.require(!unit.has_torque() || unit.get(reg::MODE) == 0, ServoFault::PoweredInOtherMode)?;
    }
    Ok(())
}

/// No register tells a 7.4 V servo from a 12 V one, so no complaint ever asks for a higher voltage.
fn well_supplied(unit: &Unit) -> Check {
    let (supply_v, limit_v) = (unit.volts(reg::VOLTAGE), unit.volts(reg::MAX_VOLTAGE));
    let most_v = if limit_v > MOST_LOW_VERSION_LIMIT_V { limit_v } else { limit_v.min(MOST_LOW_VERSION_V) };
    unit.name.require(supply_v <= most_v, ServoFault::Overvoltage(supply_v))?;
    unit.name.require(supply_v >= unit.volts(reg::MIN_VOLTAGE).max(LEAST_SUPPLY_V), ServoFault::Undervoltage(supply_v))
}

pub(super) fn healthy(unit: &Unit) -> Check {
    let bits = unit.get(reg::STATUS);
    unit.name.require(bits & status::ANY == 0, ServoFault::StatusError { bits })?;
    let (temperature_c, limit_c) = (unit.get(reg::TEMPERATURE), unit.get(reg::TEMPERATURE_LIMIT));
    unit.name.require(temperature_c < limit_c - HEAT_MARGIN_C, ServoFault::Overheating { temperature_c, limit_c })
}

/// A sync write has no answer, so only the registers show that goals are being obeyed.
pub(super) fn obeys(unit: &Unit) -> Check {
    healthy(unit)?;
    unit.name.require(unit.has_torque() && unit.get(reg::ACCELERATION) != 0, ServoFault::LostSettings)?;
    if let Some(jump_counts) = unit.jump_counts {
        return Err(unit.name.fault(ServoFault::Jumped(jump_counts)));
    }
    let one_turn = -SEAM_SLACK_COUNTS..reg::COUNTS_PER_TURN + SEAM_SLACK_COUNTS;
    unit.name.require(one_turn.contains(&unit.position_counts), ServoFault::CrossedSeam)
}
