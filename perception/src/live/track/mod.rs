//! What moves while a block is pushed or pulled: the blocks that touch it, and the layers above.

mod face;
mod layers;
mod ride;

use nalgebra::Vector3;
use tower::geometry::table_from_platter;
use tower::{Cuboid, Pose, Slot, Tower};

use crate::job::{Motion, Rider, View};
use crate::plane::{Plane, Screens, Window, inflated};
use crate::{Camera, Region};
use face::Face;
use layers::LayerTracker;
use ride::Ride;

/// The arm's boxes may be this far off.
const ARM_MARGIN_M: f64 = 0.01;
const ROD_RADIUS_M: f64 = 0.003;
/// Nothing outruns the tool by more than this.
const OUTRUN_M: f64 = 0.003;
/// A rider is sought for this share of its width. Any farther, and its neighbour's end could be taken for it.
const FARTHEST_RIDE: f64 = 0.8;
/// A tool that has drawn back this far is pulling.
const PULLING_M: f64 = 0.001;

pub struct Tracker {
    region: Region,
    /// It works in the table frame turned so that the push is along x.
    heading_rad: f64,
    window: Window,
    layers: LayerTracker,
    /// The pushed block as it lay.
    start: Cuboid,
    /// The blocks beside it and on it, as last found.
    riders: Vec<(Slot, Face, Ride)>,
    /// Where the arm's boxes were along x, and the farthest that any has gone back and forward since.
    arm_x_m: Vec<f64>,
    stroke_m: [f64; 2],
}

/// Boxes sure to hold the arm. Its thin parts at the block's height can only be level with the block, so they
/// need no margin up or down, which would hide the layer above.
fn arm_boxes(parts: &[Cuboid], block: &Cuboid) -> Vec<Cuboid> {
    let (z_m, half_z_m) = (block.pose.translation.z, block.half_extents_m.z);
    let widened = |part: &Cuboid| {
        let up = part.pose.inverse_transform_vector(&Vector3::z()).abs();
        let is_thin = up.dot(&part.half_extents_m) < half_z_m + OUTRUN_M;
        let mut wide = inflated(part, ARM_MARGIN_M);
        if is_thin && (part.pose.translation.z - z_m).abs() < ARM_MARGIN_M {
            (wide.pose.translation.z, wide.half_extents_m[up.imax()]) = (z_m, half_z_m);
        }
        wide
    };
    parts.iter().map(widened).collect()
}

/// A level rod hides a row or two of a face, and adds no upright edge to it, so the face can be followed behind it.
fn bulky_boxes(view: &View, block: &Cuboid) -> Vec<Cuboid> {
    let is_bulky = |part: &&Cuboid| part.half_extents_m.iter().filter(|&&half_m| half_m > ROD_RADIUS_M).count() > 1;
    arm_boxes(&Vec::from_iter(view.occluders.iter().filter(is_bulky).copied()), block)
}

fn turned(view: &View, by_rad: f64) -> View {
    let occluders = view.occluders.iter().map(|part| part.moved(&table_from_platter(by_rad))).collect();
    View { frame: view.frame.clone(), table_angle_rad: view.table_angle_rad + by_rad, occluders }
}

impl Tracker {
    pub fn start(camera: &Camera, view: &View, tower: &Tower, pushed: Slot, heading_rad: f64) -> Result<Self, String> {
        let camera =
            &Camera { table_from_camera: table_from_platter(-heading_rad) * camera.table_from_camera, ..*camera };
        let view = &turned(view, -heading_rad);
        let (picture, window) = (Plane::decode(&view.frame)?.smoothed(), Window::new(camera, &view.frame.region));
        let platter = table_from_platter(view.table_angle_rad);
        let blocks: Vec<_> =
            tower.blocks.iter().map(|block| (block.slot, tower.cuboid(block).moved(&platter))).collect();
        let Some(&(_, start)) = blocks.iter().find(|(slot, _)| *slot == pushed) else {
            return Err(format!("there is no block at {pushed} to follow; look at the tower again"));
        };
        let around = |slot: Slot| {
            let near = blocks.iter().filter(|(other, _)| *other != slot && other.layer.abs_diff(slot.layer) <= 2);
            near.map(|(_, other)| *other).collect::<Vec<_>>()
        };
        let (arm, bulk) = (arm_boxes(&view.occluders, &start), bulky_boxes(view, &start));
        let face = |slot: Slot, block: &Cuboid| Face::of(&picture, &window, block, &around(slot), &bulk);
        let touching = blocks.iter().filter(|(slot, _)| *slot != pushed && slot.layer.wrapping_sub(pushed.layer) <= 1);
        let riders = touching.filter_map(|&(slot, block)| Some((slot, face(slot, &block)?, Ride::default())));
        Ok(Self {
            region: view.frame.region,
            heading_rad,
            layers: LayerTracker::start(&picture, &window, &blocks, pushed.layer, &arm)?,
            riders: riders.collect(),
            arm_x_m: view.occluders.iter().map(|part| part.pose.translation.x).collect(),
            // With no word of the arm, the block may go as far as it is long.
            stroke_m: [0.0, if arm.is_empty() { 2.0 * start.half_extents_m.x } else { 0.0 }],
            start,
            window,
        })
    }

    pub fn track(&mut self, view: &View) -> Result<Motion, String> {
        if view.frame.region != self.region {
            return Err("the frame shows another part of the picture than the reference; start tracking again".into());
        }
        let (picture, view) = (Plane::decode(&view.frame)?.smoothed(), &turned(view, -self.heading_rad));
        let (longest_m, before_m) = (4.0 * self.start.half_extents_m.x, self.stroke_m[1] - self.stroke_m[0]);
        for (part, x_m) in view.occluders.iter().zip(&self.arm_x_m) {
            let advance_m = part.pose.translation.x - x_m;
            self.stroke_m = [self.stroke_m[0].min(advance_m).max(-longest_m), self.stroke_m[1].max(advance_m)];
        }
        let ([back_m, forward_m], mut arm) = (self.stroke_m, arm_boxes(&view.occluders, &self.start));
        let tool_step_m = if arm.is_empty() { longest_m } else { forward_m - back_m - before_m };
        arm.extend(self.drawn_out());
        let bulk = Vec::from_iter(bulky_boxes(view, &self.start).into_iter().chain(self.drawn_out()));
        let [arm, bulk] = [arm, bulk].map(|boxes| Screens::new(&self.window, &boxes, 0.0));
        Ok(Motion {
            layers_above_m: self.layers.shift_m(&picture, &arm)?,
            rider: self.rider(&picture, &bulk, tool_step_m),
        })
    }

    /// The room that the block may have come to fill on the arm's side of where it lay.
    fn drawn_out(&self) -> Option<Cuboid> {
        let (half, out_m) = (self.start.half_extents_m, OUTRUN_M - self.stroke_m[0]);
        let way = -(self.start.pose * Vector3::x()).x.signum();
        (self.stroke_m[0] < -PULLING_M).then(|| Cuboid {
            pose: self.start.pose * Pose::translation(way * (half.x + out_m / 2.0), 0.0, 0.0),
            half_extents_m: Vector3::new(out_m / 2.0, half.y + OUTRUN_M, half.z + PULLING_M),
        })
    }

    fn rider(&mut self, picture: &Plane, hiders: &Screens, tool_step_m: f64) -> Option<Rider> {
        let farthest_m = FARTHEST_RIDE * 2.0 * self.start.half_extents_m.y;
        let range_m = (self.stroke_m[0] - OUTRUN_M).max(-farthest_m)..=(self.stroke_m[1] + OUTRUN_M).min(farthest_m);
        for (_, face, ride) in &mut self.riders {
            if let Some(found_m) = face.travel_m(picture, &self.window, hiders, ride.found_m, range_m.clone()) {
                ride.find(found_m, tool_step_m);
            }
        }
        let riders = self.riders.iter().map(|(slot, _, ride)| Rider { slot: *slot, travel_m: ride.travel_m() });
        riders.max_by(|a, b| a.travel_m.abs().total_cmp(&b.travel_m.abs()))
    }
}
