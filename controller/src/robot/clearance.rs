//! How near the arm comes to the tower, the baseboard, its rest and itself.

use arm::{Joints, tool};
use tower::{Cuboid, SLOTS_PER_LAYER};

use super::Robot;
use crate::guard::outside_workspace_m;

/// No path comes nearer than this to the circle that the tower sweeps.
const LEAST_CLEARANCE_M: f64 = 0.003;
/// The base, the turret and the upper arm: the links that the tool can fold back onto.
const LINKS_IN_REACH: usize = 3;

impl Robot {
    /// A box around all that the tower sweeps as the table turns. Before the tower has been seen, around any that the set could build.
    fn swept_by_tower(&self) -> Cuboid {
        let (tower, set) = (&self.body().tower, self.rig.blocks());
        let (radius_m, top_m) = if tower.blocks.is_empty() {
            (0.75 * set.size.length_m, (2 * set.count / SLOTS_PER_LAYER) as f64 * set.size.thickness_m)
        } else {
            (tower.radius_m(), tower.top_m())
        };
        Cuboid::between([-radius_m, -radius_m, 0.0], [radius_m, radius_m, top_m])
    }

    /// How much too near the arm would be to the tower at these joints: zero if it is clear.
    pub(super) fn crowding_tower(&self) -> impl Fn(&Joints) -> f64 {
        let swept = self.swept_by_tower();
        move |joints_rad| {
            let parts = self.body().boxes(joints_rad);
            parts.iter().map(|part| LEAST_CLEARANCE_M - part.gap_m(&swept)).fold(0.0, f64::max)
        }
    }

    /// The same for the baseboard, the rest and the arm's own links.
    pub(super) fn crowding_rig_m(&self, joints_rad: &Joints) -> f64 {
        let arm = &self.body().model.nominal;
        let stance = arm.stance(joints_rad);
        let parts = tool::envelope().map(|part| part.moved(&stance.table_from_tool));
        let obstacles = stance.link_boxes().take(LINKS_IN_REACH).chain(self.rest);
        let overlaps_m = obstacles.flat_map(|obstacle| parts.map(|part| -part.gap_m(&obstacle)));
        overlaps_m.fold(outside_workspace_m(arm, joints_rad), f64::max)
    }
}
