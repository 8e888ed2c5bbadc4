//! What the arm could hit, or hit something with, as the robot now believes it.

use tower::{BlockSet, Cuboid, SLOTS_PER_LAYER, Tower};

/// In block lengths, from the table's axis: a tower's corners, built a little off centre.
const TOWER_RADIUS_LENGTHS: f64 = 0.75;

pub struct Obstacles {
    /// In the platter frame. It has no blocks until it has been found.
    pub tower: Tower,
    /// The block in the jaws, in the tool frame.
    pub held: Option<Cuboid>,
    /// A person has taken the tower off.
    pub is_platter_bare: bool,
    set: BlockSet,
}

impl Obstacles {
    pub fn new(set: BlockSet) -> Self {
        Self { tower: Tower { size: set.size, blocks: Vec::new() }, held: None, is_platter_bare: false, set }
    }

    /// A box around all that the tower sweeps as the table turns. Before the tower has been seen, around any that the set could build.
    pub fn swept_by_tower(&self) -> Cuboid {
        let Self { tower, set, .. } = self;
        let (radius_m, top_m) = if tower.blocks.is_empty() {
            (TOWER_RADIUS_LENGTHS * set.size.length_m, (2 * set.count / SLOTS_PER_LAYER) as f64 * set.size.thickness_m)
        } else {
            (tower.radius_m(), tower.top_m())
        };
        Cuboid::between([-radius_m, -radius_m, 0.0], [radius_m, radius_m, top_m])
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
