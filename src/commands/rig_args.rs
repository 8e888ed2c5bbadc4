//! The options that choose a rig to simulate, and a set of blocks.

use std::path::PathBuf;

use rig::{BlocksSection, Rig};
use sim::Errors;
use tower::{BlockSet, BlockSize};

use crate::failure::Failure;

pub const DEFAULT_PRESET: &str = "wx250s";
pub const USUAL_RIG_FILE: &str = "rig.toml";
pub const SET_HELP: &str =
    "The size of the blocks: classic, mini, giant, xxl, xtreme, or their sides, as in 150x50x30 (mm)";
/// An arm that does not play is then clear of the largest set.
const MOST_ARM_GROWTH: f64 = 3.0;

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

#[derive(clap::Args)]
pub struct SetArgs {
    #[arg(long, value_name = "SET", help = SET_HELP)]
    pub set: Option<BlockSet>,
}

impl SetArgs {
    /// How many times as long as classic blocks they are.
    pub fn scale(&self) -> f64 {
        self.set.map_or(1.0, |set| set.size.scale())
    }

    /// `moves_layout` moves the camera to frame the set as it did the rig's own, and the arm out of a larger one's way.
    pub fn apply(&self, mut rig: Rig, moves_layout: bool) -> Rig {
        let Some(BlockSet { size, slant_m, .. }) = self.set else { return rig };
        let BlockSize { length_m, width_m, thickness_m } = size;
        let growth = length_m / rig.blocks.length_m;
        rig.blocks = BlocksSection { length_m, width_m, thickness_m, slant_m, ..rig.blocks };
        if moves_layout {
            rig.camera.position_m = rig.camera.position_m.map(|at_m| at_m * growth);
            rig.arm.base_position_m[0] *= growth.clamp(1.0, MOST_ARM_GROWTH);
        }
        rig
    }
}
