//! How near the arm comes to the tower, the baseboard, its rest and itself, and how far it reaches.

use arm::Finger;
use arm::{Joints, ToolEnd};
use nalgebra::Vector3;
use rig::outside_workspace_m;

use super::Motion;

/// No path comes nearer than this to the circle that the tower sweeps.
const LEAST_CLEARANCE_M: f64 = 0.003;
/// The base, the turret and the upper arm: the links that the tool can fold back onto.
const LINKS_IN_REACH: usize = 3;
/// The farthest that the probe's tip goes toward the table's axis, and the farthest back that
/// the jaws go with a block in them.
const DEEPEST_X_M: f64 = -0.008;
const FARTHEST_BACK_X_M: f64 = -0.15;
/// Above the slot being filled, for hovering there.
const HEADROOM_M: f64 = 0.035;

impl Motion {
    /// How much too near the arm would be to the tower at these joints: zero if it is clear.
    pub fn crowding_tower(&self) -> impl Fn(&Joints) -> f64 {
        let (swept, least_m) = (self.cx.control().obstacles.swept_by_tower(), LEAST_CLEARANCE_M + self.keep_off_m);
        move |joints_rad| self.boxes(joints_rad).iter().map(|part| least_m - part.gap_m(&swept)).fold(0.0, f64::max)
    }

    /// The same for the baseboard, the rest and the arm's own links.
    pub fn crowding_rig_m(&self, joints_rad: &Joints) -> f64 {
        let arm = &self.estimator().nominal;
        let poses = arm.link_poses(joints_rad);
        let held_corners = self.held().into_iter().flat_map(|block| block.moved(&poses.table_from_tool).corners());
        let too_low_m = held_corners.map(|corner| self.rig.floor_z_m() + LEAST_CLEARANCE_M - corner.z);
        let parts = self.tool().envelope().map(|part| part.moved(&poses.table_from_tool));
        let obstacles = poses.link_boxes().take(LINKS_IN_REACH).chain(self.rest);
        let overlaps_m = obstacles.flat_map(|obstacle| parts.map(|part| -part.gap_m(&obstacle)));
        overlaps_m.chain(too_low_m).fold(outside_workspace_m(arm, self.rig.floor_z_m(), joints_rad), f64::max)
    }

    pub fn reaches(&self, end: ToolEnd, x_m: f64, z_m: f64) -> bool {
        self.solve(end, &self.rig.park_rad(), &Vector3::new(x_m, 0.0, z_m)).is_some()
    }

    pub fn jaws_reach(&self, z_m: f64) -> bool {
        [-self.rig.blocks.length_m / 2.0, FARTHEST_BACK_X_M]
            .into_iter()
            .all(|x_m| self.reaches(ToolEnd::Jaws, x_m, z_m))
    }

    /// Whether a block at this height can be pushed, and pulled if there are jaws.
    pub fn reaches_layer(&self, z_m: f64) -> bool {
        if self.tool().finger.is_some() {
            let solve = |(end, [x_m, y_m]): (ToolEnd, [f64; 2])| {
                self.solve(end, &self.rig.park_rad(), &Vector3::new(x_m, y_m, z_m))
            };
            return Finger::STATIONS
                .into_iter()
                .map(solve)
                .all(|it| it.is_some_and(|joints_rad| self.crowding_rig_m(&joints_rad) == 0.0));
        }
        (!self.has_jaws() || self.jaws_reach(z_m)) && self.reaches(ToolEnd::Probe, DEEPEST_X_M, z_m)
    }

    pub fn reaches_top(&self) -> bool {
        self.has_jaws() && self.jaws_reach(self.cx.control().obstacles.tower.top_m() + HEADROOM_M)
    }
}
