//! Everything that can be wrong with a servo, and what to tell its owner.

use firmware_proto::feetech::registers::{self as reg, status};

use super::unit::Unit;
pub(super) use crate::servo::Check;
use crate::servo::require;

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
    for unit in units {
        let (found, wanted) = (unit.table.get(reg::MODEL), i32::from(unit.servo.model));
        require(found == wanted, || {
            format!("{unit} is model {found}, but the rig file expects {wanted}. Check the preset and the servos' ids.")
        })?;
        require(unit.firmware() == units[0].firmware(), || {
            format!(
                "{unit} has firmware {} and {} has {}, and mixed firmware garbles the bus. Update them all with \
                 Feetech's FD program.",
                unit.firmware(),
                units[0],
                units[0].firmware()
            )
        })?;
        well_supplied(unit)?;
        let (temperature_c, coolest_c) =
            (unit.table.get(reg::TEMPERATURE), unit.table.get(reg::TEMPERATURE_LIMIT) - STARTING_HEAT_MARGIN_C);
        require(unit.has_torque() || temperature_c <= coolest_c, || {
            format!("{unit} is at {temperature_c} °C. Let it cool to {coolest_c} °C.")
        })?;
        let offset = unit.table.get(reg::HOMING_OFFSET);
        // A run that was cut short may have left a freely turning servo's offset moved, and that is allowed for.
        require(
            unit.servo.turns_freely || unit.servo.homing_offset.is_none_or(|wanted| i32::from(wanted) == offset),
            || {
                format!(
                    "{unit} has a homing offset of {offset}, which is not its calibration's. The file is old, or is \
                 another arm's: run `lerobot-calibrate` again."
                )
            },
        )?;
        require(!unit.has_torque() || unit.table.get(reg::MODE) == 0, || {
            format!(
                "{unit} was left with its torque on, and not in position mode. Support the arm, and switch it off and on."
            )
        })?;
    }
    Ok(())
}

/// No register tells a 7.4 V servo from a 12 V one, so no complaint ever asks for a higher voltage.
fn well_supplied(unit: &Unit) -> Check {
    let (supply_v, limit_v) = (unit.volts(reg::VOLTAGE), unit.volts(reg::MAX_VOLTAGE));
    let most_v = if limit_v > MOST_LOW_VERSION_LIMIT_V { limit_v } else { limit_v.min(MOST_LOW_VERSION_V) };
    require(supply_v <= most_v, || {
        format!(
            "{unit} has {supply_v:.1} V, which may destroy it. Switch off now. The servo comes in a 7.4 V and a 12 V version: \
             read every servo's label, and use the supply that matches the lowest."
        )
    })?;
    require(supply_v >= unit.volts(reg::MIN_VOLTAGE).max(LEAST_SUPPLY_V), || {
        format!(
            "{unit} has only {supply_v:.1} V. Check the supply's plug and that servo's cable. Use no supply of a higher voltage \
             than any servo's label gives."
        )
    })
}

pub(super) fn healthy(unit: &Unit) -> Check {
    const CAUSES: [(i32, &str, &str); 5] = [
        (status::OVERLOAD, "an overload", "clear what blocks the joint"),
        (status::CURRENT, "too much current", "clear what blocks the joint"),
        (status::HEAT, "overheating", "let it cool"),
        (status::VOLTAGE, "a supply voltage out of range", "check the supply and its cable"),
        (status::ENCODER, "an encoder fault", "replace the servo if this recurs"),
    ];
    if let Some((_, cause, remedy)) = CAUSES.into_iter().find(|(bit, ..)| unit.table.get(reg::STATUS) & bit != 0) {
        return Err(format!("{unit} reports {cause} and may have let go. Support the arm, and {remedy}."));
    }
    let (temperature_c, limit_c) = (unit.table.get(reg::TEMPERATURE), unit.table.get(reg::TEMPERATURE_LIMIT));
    require(temperature_c < limit_c - HEAT_MARGIN_C, || {
        format!("{unit} is at {temperature_c} °C and will let go at {limit_c} °C. Support the arm, and let it cool.")
    })
}

/// A sync write has no answer, so only the registers show that goals are being obeyed.
pub(super) fn still_obeying(unit: &Unit) -> Check {
    require(unit.has_torque() && unit.table.get(reg::ACCELERATION) != 0, || {
        format!(
            "{unit} has restarted and lost its settings, most likely from a dip in its power. Support the arm, and \
             check the supply and that servo's cable."
        )
    })?;
    if let Some(jump) = unit.jump_counts {
        return Err(format!(
            "{unit} jumped by {jump} counts, which no motor can. Its magnet has slipped, or another program has \
             changed its offset: calibrate the arm again."
        ));
    }
    require((-SEAM_SLACK_COUNTS..reg::COUNTS_PER_TURN + SEAM_SLACK_COUNTS).contains(&unit.position_counts), || {
        format!(
            "{unit} has crossed its encoder's seam, and may turn the long way back. Calibrate it again, so that it \
             reads 2048 in the middle of its travel."
        )
    })
}

/// A servo takes a goal past its limit for the limit, without a word.
pub(super) fn within_limits(unit: &Unit, goal_counts: i32, remedy: &str) -> Check {
    let [least, most] = unit.limits_counts();
    require((least..=most).contains(&goal_counts), || {
        format!("{unit} cannot hold position {goal_counts}, outside its limits of {least} to {most}. {remedy}")
    })
}

/// `garbled` tells that bytes arrived meanwhile which made no packet.
pub(super) fn silence(silent: &[&Unit], total: usize, garbled: bool) -> String {
    let names = silent.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let advice = match (silent.len() == total, garbled) {
        (true, false) => "Check the power, the USB cable, the adapter's jumpers and the port in the rig file.",
        (false, false) => "Check the cable that leads there. A new servo has id 1 until it is given its own.",
        (_, true) => {
            "Two servos may share an id, as new ones do, or a cable is bad: connect them one at a time and run \
             `lerobot-setup-motors`."
        }
    };
    format!("{} from {names}. {advice}", if garbled { "only garbled answers" } else { "no answer" })
}
