//! What the arm could hit, or hit something with, as the robot now believes it.

use nalgebra::Vector3;
use rig::Rig;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4};
use tower::geometry::{table_from_platter, yaw_rad};
use tower::{BlockSet, Cuboid, SLOTS_PER_LAYER, Tower};

/// In block lengths, from the table's axis: a tower's corners, built a little off centre.
const TOWER_RADIUS_LENGTHS: f64 = 0.75;

/// How far from its printed outline a tower may have been built.
const OFF_OUTLINE_M: f64 = 0.006;

pub struct Obstacles {
    /// In the platter frame. It has no blocks until it has been found.
    pub tower: Tower,
    /// The block in the jaws, in the tool frame.
    pub held: Option<Cuboid>,
    /// A person has taken the tower off.
    pub is_platter_bare: bool,
    set: BlockSet,
    can_turn: bool,
}

impl Obstacles {
    pub fn new(rig: &Rig) -> Self {
        let (set, can_turn) = (rig.blocks(), rig.turntable.is_some());
        Self { tower: Tower { size: set.size, blocks: Vec::new() }, held: None, is_platter_bare: false, set, can_turn }
    }

    /// A box around the tower, and all that it sweeps if the table turns. Before the tower has been seen, around any that the set could build.
    pub fn swept_by_tower(&self) -> Cuboid {
        let Self { tower, set, .. } = self;
        let (radius_m, top_m) = if tower.blocks.is_empty() {
            (TOWER_RADIUS_LENGTHS * set.size.length_m, (2 * set.count / SLOTS_PER_LAYER) as f64 * set.size.thickness_m)
        } else {
            (tower.radius_m(), tower.top_m())
        };
        if self.can_turn {
            return Cuboid::between([-radius_m, -radius_m, 0.0], [radius_m, radius_m, top_m]);
        }
        let Some(base) = tower.layer_pose(0) else {
            let half_m = radius_m * FRAC_1_SQRT_2 + OFF_OUTLINE_M;
            return Cuboid::between([-half_m, -half_m, 0.0], [half_m, half_m, top_m])
                .moved(&table_from_platter(FRAC_PI_4));
        };
        let frame = table_from_platter(yaw_rad(&base));
        let corners = tower.blocks.iter().flat_map(|block| tower.cuboid(block).moved(&frame.inverse()).corners());
        let (low, high) = corners
            .fold((Vector3::zeros(), Vector3::zeros()), |(low, high), at| (at.coords.inf(&low), at.coords.sup(&high)));
        Cuboid::between(low.into(), high.into()).moved(&frame)
    }

    /// The same, or the bare platter and its pedestal.
    pub fn on_platter(&self) -> Cuboid {
        let mut swept = self.swept_by_tower();
        if self.is_platter_bare {
            swept.pose.translation.z = -swept.half_extents_m.z;
        }
        swept
    }
}
