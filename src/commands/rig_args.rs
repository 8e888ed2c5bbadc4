//! The options that choose a rig to simulate.

use std::path::PathBuf;

use rig::Rig;
use sim::Errors;

use crate::failure::Failure;

pub const DEFAULT_PRESET: &str = "wx250s";
pub const USUAL_RIG_FILE: &str = "rig.toml";

#[derive(clap::Args)]
pub struct SimulatedRig {
    /// The built-in rig to simulate
    #[arg(long, default_value = DEFAULT_PRESET)]
    preset: String,
    /// Simulate this rig instead, which opens no device
    #[arg(long, value_name = "FILE", conflicts_with = "preset")]
    rig: Option<PathBuf>,
    /// What the simulated rig gets wrong: none, typical, harsh, or only its joints, tool, camera, light or signals
    #[arg(long, default_value = "typical")]
    pub errors: Errors,
}

impl SimulatedRig {
    pub fn load(&self) -> Result<Rig, Failure> {
        self.rig.as_deref().map_or_else(|| Rig::preset(&self.preset), Rig::load).map_err(Failure::bad_input)
    }
}
