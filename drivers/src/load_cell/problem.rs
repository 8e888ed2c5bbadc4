//! What can be wrong with a load cell, in words for its owner.

use firmware_proto::force_frame::VERSION;
use firmware_proto::force_line::Unit;
use rig::ForceBoardKind;

const OPENSCALE_REMEDY: &str = "On an OpenScale, cut the rate jumper. In its x menu set 115200 baud, kg, 4 decimals, \
                                no averaging, no temperatures, no raw output and the shortest report interval; then \
                                tare it unloaded, and calibrate it with a known weight.";
const FLASH_REMEDY: &str = "Flash it with `make -C hardware/firmware flash`: see docs/load-cell.md.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Silent,
    Garbled,
    Coarse,
    Unscaled,
    /// The one that it prints.
    OtherUnit(Unit),
    Slow,
    Frozen,
    Saturated,
    Restarted,
    NoConverter,
    OtherVersion(u8),
}

impl Problem {
    pub fn explain(self, board: ForceBoardKind) -> String {
        match (self, board) {
            (Self::Silent, _) => "the load cell is silent. Check its cable, and its port in the rig file.".into(),
            (Self::Garbled, ForceBoardKind::Lines) => format!(
                "the load cell's port gives bytes but no readings. Check `board`, the port and the baud rate under \
                 [force] in the rig file; a new board runs at 9600 baud. {OPENSCALE_REMEDY}"
            ),
            (Self::Garbled, ForceBoardKind::Nano) => format!(
                "the load cell's port gives bytes but no readings. Check `board` and the port under [force] in the \
                 rig file. If they are right, the Nano lacks its firmware. {FLASH_REMEDY}"
            ),
            (Self::Coarse, _) => {
                format!("the load cell prints too few decimals, as it does from the factory. {OPENSCALE_REMEDY}")
            }
            (Self::Unscaled, _) => format!(
                "the load cell's board is not calibrated: it prints no numbers, or far too large ones. Check \
                 `force.newtons_per_unit`. {OPENSCALE_REMEDY}"
            ),
            (Self::OtherUnit(Unit::Pounds), _) => format!(
                "the load cell prints pounds, as it does from the factory, but `force.newtons_per_unit` is a \
                 kilogram's. {OPENSCALE_REMEDY}"
            ),
            (Self::OtherUnit(Unit::Kilograms), _) => {
                "the load cell prints kilograms, but `force.newtons_per_unit` is a pound's. Set it to 9.80665.".into()
            }
            (Self::Slow, ForceBoardKind::Lines) => {
                format!("the load cell is too slow: probing needs 80 samples a second. {OPENSCALE_REMEDY}")
            }
            (Self::Slow, ForceBoardKind::Nano) => "the load cell is too slow: probing needs 80 samples a second. Set \
                 the HX711 board's rate jumper to 80, or tie the chip's RATE pin (15) to its supply."
                .into(),
            (Self::Frozen, _) => "the load cell is frozen: it repeats one number, with none of its usual noise. Check \
                 the wires between its board and the HX711, then unplug the board and plug it in again."
                .into(),
            (Self::Saturated, _) => "the load cell is saturated: it reads the end of its scale. Check that nothing \
                 presses on the probe, and that none of the cell's four wires is broken or loose."
                .into(),
            (Self::Restarted, _) => "the load cell's board has restarted, most likely from a dip in its power. Check \
                 its USB cable, and keep it off an unpowered hub."
                .into(),
            (Self::NoConverter, _) => "the load cell's board finds no HX711. Check the four wires between them: 5 V, \
                 ground, data to D2 and clock to D3."
                .into(),
            (Self::OtherVersion(version), _) => format!(
                "the load cell's board has firmware version {version}, and this jenga needs {VERSION}. {FLASH_REMEDY}"
            ),
        }
    }
}
