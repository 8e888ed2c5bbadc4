//! The fit's tolerances are lengths that suit classic blocks. A set of another size is therefore measured in a world
//! that is scaled to make it classic, which gives the same pictures.

use tower::{BlockSet, BlockSize, Cuboid, PlacedBlock, Pose, Tower};

use crate::Camera;
use crate::job::{Sighting, View};

pub(super) trait Scaled {
    fn scaled(&self, factor: f64) -> Self;
}

impl Scaled for Pose {
    fn scaled(&self, factor: f64) -> Self {
        Self::from_parts((self.translation.vector * factor).into(), self.rotation)
    }
}

impl Scaled for Camera {
    fn scaled(&self, factor: f64) -> Self {
        Self { table_from_camera: self.table_from_camera.scaled(factor), ..*self }
    }
}

impl Scaled for BlockSize {
    fn scaled(&self, factor: f64) -> Self {
        let [length_m, width_m, thickness_m] =
            [self.length_m, self.width_m, self.thickness_m].map(|side_m| side_m * factor);
        Self { length_m, width_m, thickness_m }
    }
}

impl Scaled for BlockSet {
    fn scaled(&self, factor: f64) -> Self {
        Self { size: self.size.scaled(factor), ..*self }
    }
}

impl Scaled for Tower {
    fn scaled(&self, factor: f64) -> Self {
        let blocks = self.blocks.iter().map(|block| PlacedBlock { pose: block.pose.scaled(factor), ..*block });
        Self { size: self.size.scaled(factor), blocks: blocks.collect() }
    }
}

impl Scaled for Vec<View> {
    fn scaled(&self, factor: f64) -> Self {
        let part =
            |part: &Cuboid| Cuboid { pose: part.pose.scaled(factor), half_extents_m: part.half_extents_m * factor };
        self.iter().map(|view| View { occluders: view.occluders.iter().map(part).collect(), ..view.clone() }).collect()
    }
}

impl Scaled for Sighting {
    fn scaled(&self, factor: f64) -> Self {
        Self {
            tower: self.tower.scaled(factor),
            table_from_camera: self.table_from_camera.scaled(factor),
            ..self.clone()
        }
    }
}
