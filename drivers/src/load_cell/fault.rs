//! What can be wrong with a load cell, in words for its owner.

use firmware_proto::force_frame::VERSION;
use firmware_proto::force_line::Unit;
use rig::ForceBoardKind;

const OPENSCALE_REMEDY: &str = "On an OpenScale, cut the rate jumper. In its x menu set 115200 baud, kg, 4 decimals, \
                                no averaging, no temperatures, no raw output and the shortest report interval; then \
                                tare it unloaded, and calibrate it with a known weight.";
const RATE_REMEDY: &str = "Set the HX711 board's rate jumper to 80, or tie the chip's RATE pin (15) to its supply.";
const FLASH_REMEDY: &str = "Flash it with `make -C hardware/firmware flash`: see docs/load-cell.md.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadCellFault {
    #[error("the load cell is silent. Check its cable, and its port in the rig file.")]
    Silent,
    #[error("the load cell's port gives bytes but no readings. {}", garbled_remedy(*board))]
    Garbled { board: ForceBoardKind },
    #[error("the load cell prints too few decimals, as it does from the factory. {OPENSCALE_REMEDY}")]
    Coarse,
    #[error(
        "the load cell's board is not calibrated: it prints no numbers, or far too large ones. Check \
         `force.newtons_per_unit`. {OPENSCALE_REMEDY}"
    )]
    Unscaled,
    #[error(
        "the load cell prints pounds, as it does from the factory, but `force.newtons_per_unit` is a kilogram's. \
         {OPENSCALE_REMEDY}"
    )]
    PrintsPounds,
    #[error("the load cell prints kilograms, but `force.newtons_per_unit` is a pound's. Set it to 9.80665.")]
    PrintsKilograms,
    #[error(
        "the load cell is too slow: probing needs 80 samples a second. {}",
        if *board == ForceBoardKind::Nano { RATE_REMEDY } else { OPENSCALE_REMEDY }
    )]
    Slow { board: ForceBoardKind },
    #[error(
        "the load cell is frozen: it repeats one number, with none of its usual noise. Check the wires between its \
         board and the HX711, then unplug the board and plug it in again."
    )]
    Frozen,
    #[error(
        "the load cell is saturated: it reads the end of its scale. Check that nothing presses on the probe, and that \
         none of the cell's four wires is broken or loose."
    )]
    Saturated,
    #[error(
        "the load cell's board has restarted, most likely from a dip in its power. Check its USB cable, and keep it \
         off an unpowered hub."
    )]
    Restarted,
    #[error(
        "the load cell's board finds no HX711. Check the four wires between them: 5 V, ground, data to D2 and clock to D3."
    )]
    NoConverter,
    #[error("the load cell's board has firmware version {0}, and this jenga needs {VERSION}. {FLASH_REMEDY}")]
    OtherVersion(u8),
}

impl LoadCellFault {
    pub(super) fn prints(unit: Unit) -> Self {
        match unit {
            Unit::Pounds => Self::PrintsPounds,
            Unit::Kilograms => Self::PrintsKilograms,
        }
    }
}

fn garbled_remedy(board: ForceBoardKind) -> String {
    match board {
        ForceBoardKind::Lines => format!(
            "Check `board`, the port and the baud rate under [force] in the rig file; a new board runs at 9600 baud. \
             {OPENSCALE_REMEDY}"
        ),
        ForceBoardKind::Nano => format!(
            "Check `board` and the port under [force] in the rig file. If they are right, the Nano lacks its firmware. \
             {FLASH_REMEDY}"
        ),
    }
}
