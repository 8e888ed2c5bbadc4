//! Everything that can be wrong with a servo, and what to tell its owner.

use std::ops::RangeInclusive;

use firmware_proto::dynamixel::MAX_ID;
use firmware_proto::dynamixel::registers::{self as reg, hardware_error, model, operating_mode};

use super::unit::Unit;
use crate::ServoSpec;
pub(super) use crate::servo::Check;
use crate::servo::require;

/// The answers of more would not fit into a tick at 1 Mbaud.
const MAX_SERVOS: usize = 16;
/// The XM430's range; the arm's own supply gives 12 V.
const SUPPLY_V: RangeInclusive<f64> = 9.95..=14.85;
/// A servo that starts hotter than this would not last a game.
const MAX_STARTING_TEMPERATURE_C: i32 = 60;
/// The game ends this far below the temperature at which the servo would drop the arm.
const HEAT_MARGIN_C: i32 = 5;
/// About a degree: more than gear play explains.
const MAX_TWIN_GAP_COUNTS: u32 = 12;

/// The servo table itself, before anything is sent.
pub(super) fn described(specs: &[ServoSpec], units: &[Unit]) -> Check {
    require((1..=MAX_SERVOS).contains(&units.len()), || {
        format!("the rig has {} servos, but a bus takes 1 to {MAX_SERVOS}. Correct the rig file.", units.len())
    })?;
    units.iter().enumerate().try_for_each(|(index, unit)| {
        require(unit.id <= MAX_ID, || format!("{unit} has an id over {MAX_ID}. Correct the rig file."))?;
        require(specs[unit.joint].p_gain.is_none_or(|gain| (1..=reg::MAX_GAIN).contains(&gain.into())), || {
            format!("{unit} needs a gain from 1 to {}. Correct the rig file.", reg::MAX_GAIN)
        })?;
        match units[..index].iter().find(|other| other.id == unit.id) {
            Some(other) => Err(format!("{other} and {unit} have the same id. Correct the rig file.")),
            None => Ok(()),
        }
    })
}

/// Surveyed servos, before anything is written to them.
pub(super) fn fit_to_start(specs: &[ServoSpec], units: &[Unit]) -> Check {
    for unit in units {
        let (found, wanted) = (unit.table.get(reg::MODEL), specs[unit.joint].model.into());
        require(found == wanted, || {
            let (found, wanted) = (model_name(found), model_name(wanted));
            format!("{unit} is {found}, but the rig file expects {wanted}. Check the preset and the servos' ids.")
        })?;
        require(SUPPLY_V.contains(&unit.voltage_v()), || {
            format!("{unit} has {:.1} V, but needs 10 to 14.8 V. Use the arm's 12 V supply.", unit.voltage_v())
        })?;
        no_hardware_error(unit)?;
        let temperature_c = unit.table.get(reg::TEMPERATURE);
        require(temperature_c <= MAX_STARTING_TEMPERATURE_C, || {
            format!("{unit} is at {temperature_c} °C. Let it cool to {MAX_STARTING_TEMPERATURE_C} °C, switched off.")
        })?;
        let shadowed = units.iter().find(|other| i32::from(other.id) == unit.table.get(reg::SHADOW_ID));
        match (units.iter().find(|other| unit.is_twin && other.joint == unit.joint), shadowed) {
            (Some(leader), _) => paired(leader, unit)?,
            (None, Some(other)) if other.id != unit.id => {
                return Err(format!(
                    "{unit} also obeys the goals of {other}. Set its Secondary ID to 255 with Dynamixel Wizard."
                ));
            }
            (None, _) => {}
        }
    }
    units.iter().try_for_each(prepared)
}

/// A servo that holds the arm up is let off its return delay, which only crowds the bus.
fn prepared(unit: &Unit) -> Check {
    let remedy = "Lay the arm on its rest, and run `jenga setup --rig FILE --servos-only`, which first backs the \
                  servos' settings up for `jenga restore`.";
    let mode = unit.table.get(reg::OPERATING_MODE);
    require(mode == operating_mode::POSITION, || {
        format!("{unit} is in operating mode {mode}, not position control. {remedy}")
    })?;
    require(unit.has_torque() || unit.table.get(reg::RETURN_DELAY) == 0, || {
        format!("{unit} is set to wait before it answers, which a control period has no room for. {remedy}")
    })
}

fn paired(leader: &Unit, twin: &Unit) -> Check {
    require(twin.table.get(reg::SHADOW_ID) == i32::from(leader.id), || {
        format!("{twin} does not follow {leader}. Set its Secondary ID to {} with Dynamixel Wizard.", leader.id)
    })?;
    require(twin.is_reversed() != leader.is_reversed(), || {
        format!(
            "{twin} faces {leader} but turns the same way, so they would fight. Reverse its Drive Mode with \
             Dynamixel Wizard."
        )
    })?;
    let gap = twin.position_counts().abs_diff(leader.position_counts());
    require(gap <= MAX_TWIN_GAP_COUNTS, || {
        format!(
            "{leader} reads {} and {twin} reads {}, so they would fight. Change the twin's Homing Offset with \
             Dynamixel Wizard until they agree.",
            leader.position_counts(),
            twin.position_counts()
        )
    })
}

fn model_name(number: i32) -> String {
    match u16::try_from(number) {
        Ok(model::XM430_W350) => format!("an XM430-W350 (model {number})"),
        Ok(model::XL430_W250) => format!("an XL430-W250 (model {number})"),
        _ => format!("model {number}"),
    }
}

fn no_hardware_error(unit: &Unit) -> Check {
    const CAUSES: [(i32, &str, &str); 5] = [
        (hardware_error::OVERLOAD, "an overload", "Clear what blocks the joint"),
        (hardware_error::HEAT, "overheating", "Let it cool"),
        (hardware_error::VOLTAGE, "a supply voltage out of range", "Check the supply and its cable"),
        (hardware_error::ENCODER, "an encoder fault", "Replace the servo if this recurs"),
        (hardware_error::ELECTRICAL, "an electrical fault", "Check the supply and the cables"),
    ];
    let bits = unit.table.get(reg::HARDWARE_ERROR);
    require(bits == 0, || {
        let known = CAUSES.into_iter().find(|(bit, ..)| bits & bit != 0);
        let (_, cause, remedy) = known.unwrap_or((0, "a fault", "Look it up in the servo's manual"));
        format!(
            "{unit} reports {cause} (hardware error {bits:#04x}) and may have let go. {remedy}. If it stays limp, \
             support the arm and switch it off and on."
        )
    })
}

pub(super) fn healthy(unit: &Unit) -> Check {
    no_hardware_error(unit)?;
    let (temperature_c, limit_c) = (unit.table.get(reg::TEMPERATURE), unit.table.get(reg::TEMPERATURE_LIMIT));
    require(temperature_c < limit_c - HEAT_MARGIN_C, || {
        format!("{unit} is at {temperature_c} °C and will let go at {limit_c} °C. Support the arm, and let it cool.")
    })
}

/// A sync write has no answer, so only the watchdog's register shows that goals are being ignored.
pub(super) fn still_obeying(unit: &Unit) -> Check {
    match unit.table.get(reg::WATCHDOG) {
        reg::WATCHDOG_TRIPPED => Err(format!(
            "{unit} heard nothing for {} s, so its watchdog stopped it. The computer stalled or the cable came \
             loose: close other programs, and check the cable.",
            super::setup::WATCHDOG.as_secs_f64()
        )),
        0 => Err(format!(
            "{unit} has restarted and lost its torque, most likely from a dip in its power. Check the supply and that servo's cable."
        )),
        _ => Ok(()),
    }
}

/// A servo drops a goal past its limits without a word.
pub(super) fn within_limits(unit: &Unit, goal_counts: i32, remedy: &str) -> Check {
    let [least, most] = unit.limits_counts();
    require((least..=most).contains(&goal_counts), || {
        format!("{unit} cannot hold position {goal_counts}, outside its limits of {least} to {most}. {remedy}")
    })
}

/// `garbled` tells that bytes arrived meanwhile which made no packet.
pub(super) fn silence(silent: &[&Unit], total: usize, garbled: bool) -> String {
    let names = silent.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match (silent.len() == total && total > 1, garbled) {
        (true, false) => "no servo answers. Check that the arm has power, that its cable is in, and that the rig \
                          file has the arm's port and baud rate."
            .into(),
        (true, true) => "the arm's port gives only garbage. Check that the rig file has the arm's port, not the load \
                         cell's, and its baud rate."
            .into(),
        (false, false) => format!(
            "no answer from {names}. Check the cable that leads there. A new servo must first be given its id and \
             the bus's baud rate with Dynamixel Wizard."
        ),
        (false, true) => format!(
            "only garbled answers from {names}. Two servos may share an id, or a cable is bad: connect them one at a \
             time to Dynamixel Wizard."
        ),
    }
}
