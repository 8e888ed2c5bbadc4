//! What moves while a block is pushed: the block itself, and the layers above it.

mod block;
mod layers;

use nalgebra::Point3;
use tower::geometry::table_from_platter;
use tower::{Cuboid, Slot, Tower};

use super::plane::{Plane, Window, grown};
use super::{Motion, View};
use crate::{Camera, Region};
use block::BlockTracker;
use layers::LayerTracker;

/// The layers above a pushed block are moving once [`Motion::layers_above_m`] exceeds this: two thirds of the
/// 0.3 mm that must be caught, and well above what noise and the tool's shadow produce.
pub const LAYERS_MOVED_M: f64 = 0.0002;

pub struct Tracker {
    region: Region,
    window: Window,
    layers: LayerTracker,
    block: BlockTracker,
}

/// Whether any box, grown by a margin, stands between the camera and a point.
fn hidden(window: &Window, boxes: &[Cuboid], margin_m: f64, point: &Point3<f64>) -> bool {
    boxes.iter().any(|cuboid| grown(cuboid, margin_m).blocks_line(&window.eye(), point))
}

impl Tracker {
    pub fn start(camera: &Camera, view: &View, tower: &Tower, pushed: Slot) -> Result<Self, String> {
        let (picture, window) = (Plane::decode(&view.frame)?.smoothed(), Window::new(camera, &view.frame.region));
        let platter = table_from_platter(view.table_angle_rad);
        let blocks: Vec<_> =
            tower.blocks.iter().map(|block| (block.slot, tower.cuboid(block).moved(&platter))).collect();
        let Some(&(_, block)) = blocks.iter().find(|(slot, _)| *slot == pushed) else {
            return Err(format!("there is no block at {pushed} to follow; look at the tower again"));
        };
        let others = blocks.iter().filter(|(slot, _)| *slot != pushed).map(|(_, other)| *other);
        Ok(Self {
            region: view.frame.region,
            layers: LayerTracker::start(&picture, &window, &blocks, pushed.layer, &view.occluders)?,
            block: BlockTracker::start(&picture, &window, &block, &others.collect::<Vec<_>>(), &view.occluders),
            window,
        })
    }

    pub fn track(&mut self, view: &View) -> Result<Motion, String> {
        if view.frame.region != self.region {
            return Err("the frame shows another part of the picture than the reference; start tracking again".into());
        }
        let picture = Plane::decode(&view.frame)?.smoothed();
        Ok(Motion {
            layers_above_m: self.layers.shift_m(&picture, &self.window, &view.occluders)?,
            block_m: self.block.travel_m(&picture, &self.window, &view.occluders),
        })
    }
}
