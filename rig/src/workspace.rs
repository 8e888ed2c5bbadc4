//! Where the tool may be.

use arm::{Arm, Joints};

use crate::Rig;

/// The platter stands this high, so that the tool's idle end clears the baseboard at the bottom layer.
pub const BASEBOARD_Z_M: f64 = -0.13;
/// The arm is up to 8 mm off before the camera corrects it.
const FLOOR_MARGIN_M: f64 = 0.012;
/// The tool has no business past the middle of the tower.
const FARTHEST_HUB_X_M: f64 = -0.04;

impl Rig {
    /// Of the baseboard, or of the desk on which a tower stands that has no turntable.
    pub fn floor_z_m(&self) -> f64 {
        if self.turntable.is_some() { BASEBOARD_Z_M } else { 0.0 }
    }
}

/// How far the tool is below its floor or past the tower's middle: zero inside the workspace.
pub fn outside_workspace_m(arm: &Arm, floor_z_m: f64, joints_rad: &Joints) -> f64 {
    let table_from_tool = arm.link_poses(joints_rad).table_from_tool;
    let corners = arm.tool.envelope().into_iter().flat_map(|part| part.moved(&table_from_tool).corners());
    let too_low_m = corners.map(|corner| floor_z_m + FLOOR_MARGIN_M - corner.z);
    too_low_m.fold(table_from_tool.translation.x - FARTHEST_HUB_X_M, f64::max).max(0.0)
}
