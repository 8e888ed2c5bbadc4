//! How near the arm comes to the tower, the baseboard, its rest and itself.

use arm::{Joints, Tool};
use rig::{BASEBOARD_Z_M, outside_workspace_m};

use super::Robot;

/// No path comes nearer than this to the circle that the tower sweeps.
const LEAST_CLEARANCE_M: f64 = 0.003;
/// The base, the turret and the upper arm: the links that the tool can fold back onto.
const LINKS_IN_REACH: usize = 3;

impl Robot {
    /// How much too near the arm would be to the tower at these joints: zero if it is clear.
    pub(super) fn crowding_tower(&self) -> impl Fn(&Joints) -> f64 {
        let (swept, least_m) = (self.body().swept_by_tower(), LEAST_CLEARANCE_M + self.keep_off_m);
        move |joints_rad| {
            let parts = self.body().boxes(joints_rad);
            parts.iter().map(|part| least_m - part.gap_m(&swept)).fold(0.0, f64::max)
        }
    }

    /// The same for the baseboard, the rest and the arm's own links.
    pub(super) fn crowding_rig_m(&self, joints_rad: &Joints) -> f64 {
        let body = self.body();
        let arm = &body.model.nominal;
        let poses = arm.link_poses(joints_rad);
        let held_corners = body.held.into_iter().flat_map(|block| block.moved(&poses.table_from_tool).corners());
        let too_low_m = held_corners.map(|corner| BASEBOARD_Z_M + LEAST_CLEARANCE_M - corner.z);
        let parts = Tool::DRAWN.envelope().map(|part| part.moved(&poses.table_from_tool));
        let obstacles = poses.link_boxes().take(LINKS_IN_REACH).chain(self.rest);
        let overlaps_m = obstacles.flat_map(|obstacle| parts.map(|part| -part.gap_m(&obstacle)));
        overlaps_m.chain(too_low_m).fold(outside_workspace_m(arm, joints_rad), f64::max)
    }
}
