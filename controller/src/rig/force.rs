//! The rig file's `[force]` section.

use serde::{Deserialize, Serialize};

use super::RigError;
use super::check::within;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForceSection {
    pub port: String,
    pub baud: u32,
    pub newtons_per_unit: f64,
}

impl ForceSection {
    pub(super) fn check(&self) -> Result<(), RigError> {
        within("force.baud", [self.baud], 9600.0..=4e6)?;
        within("force.newtons_per_unit (either sign)", [self.newtons_per_unit.abs()], 1e-9..=1e3)
    }
}
