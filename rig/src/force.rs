//! The rig file's `[force]` section.

use firmware_proto::force_frame;
use serde::{Deserialize, Serialize};

use super::RigError;
use super::error::within;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForceSection {
    #[serde(default)]
    pub board: ForceBoardKind,
    pub port: String,
    pub baud: u32,
    pub newtons_per_unit: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ForceBoardKind {
    /// An OpenScale, or any board that prints a number a line.
    #[default]
    Lines,
    /// An Arduino Nano with `hardware/firmware`. Its unit is a count of the HX711, and it has a stop input.
    Nano,
}

impl ForceBoardKind {
    /// Until it is calibrated: a kilogram, or a count of a 1 kg cell that gives 1 mV/V.
    pub fn usual_newtons_per_unit(self) -> f64 {
        match self {
            Self::Lines => tower::GRAVITY_M_S2,
            Self::Nano => 4.57e-6,
        }
    }
}

impl ForceSection {
    pub(super) fn check(&self) -> Result<(), RigError> {
        let scale = [self.newtons_per_unit.abs()];
        match self.board {
            ForceBoardKind::Lines => {
                within("force.baud", [self.baud], 9600.0..=4e6)?;
                within("force.newtons_per_unit (either sign)", scale, 1e-9..=1e3)
            }
            ForceBoardKind::Nano if self.baud != force_frame::BAUD => {
                Err(RigError::key("force.baud", format!("the Nano's firmware runs at {}.", force_frame::BAUD)))
            }
            // Any less, and its whole scale would not reach the guard's limit.
            ForceBoardKind::Nano => within("force.newtons_per_unit (of a count, either sign)", scale, 5e-7..=1e-3),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nano_with_another_board_s_settings_is_refused() {
        let checked = |keys: &str| toml::from_str::<ForceSection>(&format!("port = 'p'\n{keys}")).unwrap().check();
        assert!(checked("baud = 9600\nnewtons_per_unit = 9.8").is_ok());
        assert!(checked("board = 'nano'\nbaud = 115200\nnewtons_per_unit = -4.6e-6").is_ok());
        for (keys, named) in
            [("baud = 9600\nnewtons_per_unit = 4.6e-6", "baud"), ("baud = 115200\nnewtons_per_unit = 9.8", "count")]
        {
            assert!(checked(&format!("board = 'nano'\n{keys}")).unwrap_err().to_string().contains(named));
        }
    }
}
