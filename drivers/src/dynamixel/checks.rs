//! Finds what is wrong with a Dynamixel.

use std::ops::RangeInclusive;

use firmware_proto::dynamixel::MAX_ID;
use firmware_proto::dynamixel::registers::{self as reg, operating_mode};
use rig::Protocol;

use super::setup::WATCHDOG;
use super::unit::Unit;
use crate::ServoSpec;
use crate::fault::{BusFault, Check, ServoFault};

/// The answers of more would not fit into a tick at 1 Mbaud.
const MAX_SERVOS: usize = 16;
/// The XM430's range; the arm's own supply gives 12 V.
const SUPPLY_V: RangeInclusive<f64> = 9.95..=14.85;
/// A servo that starts hotter than this would not last a game.
const MAX_STARTING_TEMPERATURE_C: i32 = 60;
/// The game ends this far below the temperature at which the servo would drop the arm.
const HEAT_MARGIN_C: i32 = 5;
/// About a degree: more than backlash explains.
const MAX_TWIN_GAP_COUNTS: u32 = 12;

/// The servo table itself, before anything is sent.
pub(super) fn described(specs: &[ServoSpec], units: &[Unit]) -> Check {
    if !(1..=MAX_SERVOS).contains(&units.len()) {
        return Err(BusFault::ServoCount { count: units.len(), most: MAX_SERVOS });
    }
    for (index, Unit { name, joint, .. }) in units.iter().enumerate() {
        name.require(name.id <= MAX_ID, ServoFault::IdOutOfRange)?;
        let has_gain = specs[*joint].p_gain.is_none_or(|gain| (1..=reg::MAX_GAIN).contains(&gain.into()));
        name.require(has_gain, ServoFault::GainOutOfRange)?;
        if let Some(other) = units[..index].iter().find(|other| other.name.id == name.id) {
            return Err(other.name.fault(ServoFault::SharesId(name.clone())));
        }
    }
    Ok(())
}

/// Surveyed servos, before anything is written to them.
pub(super) fn fit_to_start(specs: &[ServoSpec], units: &[Unit]) -> Check {
    let protocol = Protocol::Dynamixel;
    for unit @ Unit { name, .. } in units {
        let (found, wanted) = (unit.get(reg::MODEL), i32::from(specs[unit.joint].model));
        name.require(found == wanted, ServoFault::WrongModel { protocol, found, wanted })?;
        name.require(SUPPLY_V.contains(&unit.voltage_v()), ServoFault::SupplyOutOfRange(unit.voltage_v()))?;
        no_hardware_error(unit)?;
        let (temperature_c, most_c) = (unit.get(reg::TEMPERATURE), MAX_STARTING_TEMPERATURE_C);
        name.require(temperature_c <= most_c, ServoFault::TooWarmToStart { protocol, temperature_c, most_c })?;
        let shadowed = units.iter().find(|other| i32::from(other.name.id) == unit.get(reg::SHADOW_ID));
        match (units.iter().find(|other| name.is_twin && other.joint == unit.joint), shadowed) {
            (Some(leader), _) => paired(leader, unit)?,
            (None, Some(other)) => {
                name.require(other.name.id == name.id, ServoFault::ShadowsAnother(other.name.clone()))?
            }
            (None, None) => {}
        }
    }
    units.iter().try_for_each(prepared)
}

/// A servo that holds the arm up is let off its return delay, which only crowds the bus.
fn prepared(unit: &Unit) -> Check {
    let mode = unit.get(reg::OPERATING_MODE);
    unit.name.require(mode == operating_mode::POSITION, ServoFault::OperatingMode(mode))?;
    unit.name.require(unit.has_torque() || unit.get(reg::RETURN_DELAY) == 0, ServoFault::ReturnDelay)
}

fn paired(leader: &Unit, twin: &Unit) -> Check {
    let follows = twin.get(reg::SHADOW_ID) == i32::from(leader.name.id);
    twin.name.require(follows, ServoFault::TwinUnpaired { leader: leader.name.clone() })?;
    let is_mirrored = twin.is_reversed() != leader.is_reversed();
    twin.name.require(is_mirrored, ServoFault::TwinUnreversed { leader: leader.name.clone() })?;
    let (counts, twin_counts) = (leader.position_counts(), twin.position_counts());
    let misaligned = ServoFault::TwinMisaligned { counts, twin: twin.name.clone(), twin_counts };
    leader.name.require(twin_counts.abs_diff(counts) <= MAX_TWIN_GAP_COUNTS, misaligned)
}

fn no_hardware_error(unit: &Unit) -> Check {
    let bits = unit.get(reg::HARDWARE_ERROR);
    unit.name.require(bits == 0, ServoFault::HardwareError { bits })
}

pub(super) fn healthy(unit: &Unit) -> Check {
    no_hardware_error(unit)?;
    let (temperature_c, limit_c) = (unit.get(reg::TEMPERATURE), unit.get(reg::TEMPERATURE_LIMIT));
    unit.name.require(temperature_c < limit_c - HEAT_MARGIN_C, ServoFault::Overheating { temperature_c, limit_c })
}

/// A sync write has no answer, so only the watchdog's register shows that goals are being ignored.
pub(super) fn still_obeying(unit: &Unit) -> Check {
    let watchdog = unit.get(reg::WATCHDOG);
    unit.name.require(watchdog != reg::WATCHDOG_TRIPPED, ServoFault::WatchdogTripped { after: WATCHDOG })?;
    unit.name.require(watchdog != 0, ServoFault::LostTorque)
}
