//! What is believed before the picture is consulted: a model to stay near, and how near.

use nalgebra::Vector3;
use tower::Slot;

use super::model::{Block, Layer, Model};
use super::plumb;
use super::skyline::{Normal, Row, yielding};
use super::unknowns::{PLUMB_LINE, Unknowns};

/// A standard deviation that holds an unknown still, in metres, radians or as a share.
pub(crate) const FIXED: f64 = 1e-7;
/// One that leaves it to the picture.
pub(crate) const FREE: f64 = 1.0;
/// How far a block that has just been touched may lie from where it was put: along, across and in yaw.
const TOUCHED_SD: [f64; 3] = [0.01, 0.0006, 0.015];
/// The same for one on top, which no neighbour or load guides.
const LAID_SD: [f64; 3] = [0.002, 0.0015, 0.03];
/// Of [`Model::skews_m`].
const SKEW_SD_M: [f64; 3] = [0.0003, 0.0003, 0.00012];
/// Slots' spacing may differ from the blocks' width by about this.
const CRACK_SD_M: f64 = 0.0005;

/// Standard deviations of a layer against the one below, and of a block within its layer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slack {
    pub layer_m: f64,
    pub layer_yaw_rad: f64,
    pub height_m: f64,
    pub tilt_rad: f64,
    pub along_m: f64,
    pub across_m: f64,
    pub block_yaw_rad: f64,
    /// Whether the layers are also held to one straight line, which is safe once each has been found.
    pub is_squared: bool,
}

impl Slack {
    /// A tower built by hand and played on.
    pub const PLAYED: Self = Self {
        layer_m: 0.0008,
        layer_yaw_rad: 0.008,
        height_m: 0.00012,
        tilt_rad: 0.0008,
        along_m: 0.0008,
        across_m: 0.0004,
        block_yaw_rad: 0.004,
        is_squared: false,
    };

    /// With layers and blocks each this many times as free.
    pub fn scaled(&self, layers: f64, blocks: f64) -> Self {
        Self {
            layer_m: self.layer_m * layers,
            layer_yaw_rad: self.layer_yaw_rad * layers,
            height_m: self.height_m * layers.min(1.0),
            tilt_rad: self.tilt_rad * layers.min(1.0),
            along_m: self.along_m * blocks,
            across_m: self.across_m * blocks,
            block_yaw_rad: self.block_yaw_rad * blocks,
            ..*self
        }
    }
}

/// Standard deviations of everything but layers and blocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Uncertainty {
    pub camera_m: f64,
    pub camera_rad: f64,
    /// As a share of the focal length.
    pub focal: f64,
    pub angle_rad: f64,
    pub wobble_rad: f64,
    /// Of the bottom layer's place on the platter.
    pub foot_m: f64,
    pub foot_yaw_rad: f64,
    pub thickness_m: f64,
    pub width_m: f64,
    pub spacing_m: f64,
    pub bevel_m: f64,
}

impl Uncertainty {
    pub const NONE: Self = Self {
        camera_m: FIXED,
        camera_rad: FIXED,
        focal: FIXED,
        angle_rad: FIXED,
        wobble_rad: FIXED,
        foot_m: FIXED,
        foot_yaw_rad: FIXED,
        thickness_m: FIXED,
        width_m: FIXED,
        spacing_m: FIXED,
        bevel_m: FIXED,
    };
}

#[derive(Clone, Debug)]
pub(crate) struct Prior {
    /// Layers that it lacks are expected to lie squarely on the one below.
    pub centre: Model,
    pub uncertainty: Uncertainty,
    pub slack: Slack,
    pub touched: Vec<Slot>,
}

impl Prior {
    pub(super) fn add_to(&self, normal: &mut Normal, unknowns: &Unknowns, model: &Model, slack: &Slack) {
        self.add_rig(normal, unknowns, model);
        for layer in 0..model.layers.len() {
            self.add_layer(normal, unknowns, model, slack, layer);
        }
        (unknowns.plumb..unknowns.plumb + PLUMB_LINE).for_each(|line| normal.add(&[(line, 1.0)], 0.0, FREE));
        if self.slack.is_squared {
            plumb::add_to(normal, unknowns, model);
        }
        for slot in model.slots() {
            let known = self.centre.layers.get(slot.layer).map(|layer| layer.blocks[slot.index]);
            let (block, centre) = (model.block(slot), known.filter(|_| model.block(slot).present).unwrap_or_default());
            let values = |block: &Block| [block.along_m, block.across_m, block.yaw_rad];
            let usual = [slack.along_m, slack.across_m, slack.block_yaw_rad];
            let loose = if slot.layer + 1 >= self.centre.layers.len() { LAID_SD } else { TOUCHED_SD };
            let sds = if self.touched.contains(&slot) { loose } else { usual };
            for (axis, sd) in sds.into_iter().enumerate() {
                let row = [(unknowns.block(slot) + axis, 1.0)];
                let wanted = values(&centre)[axis] - values(block)[axis];
                normal.add(&row, wanted, yielding(sd, wanted));
            }
        }
    }

    fn add_rig(&self, normal: &mut Normal, unknowns: &Unknowns, model: &Model) {
        let (centre, uncertainty) = (&self.centre, &self.uncertainty);
        let mut hold = |row: Row, wanted: f64, sd: f64| normal.add(row, wanted, sd.powi(-2));
        let (pose, believed) = (&model.camera.table_from_camera, &centre.camera.table_from_camera);
        let shift_m = believed.translation.vector - pose.translation.vector;
        let turn_rad = (believed.rotation * pose.rotation.inverse()).scaled_axis();
        let lever_m = pose.translation.vector - unknowns.pivot_m.coords;
        let (shift, turn) = (unknowns.camera, unknowns.camera + 3);
        for axis in 0..3 {
            let swing = lever_m.cross(&Vector3::ith(axis, 1.0));
            let dolly = (unknowns.focal, -unknowns.pivot_depth_m * (pose * Vector3::z())[axis]);
            let row = [(shift + axis, 1.0), (turn, swing.x), (turn + 1, swing.y), (turn + 2, swing.z), dolly];
            // A camera whose place is unknown is held to nothing, wherever the fit began.
            let pull = f64::from(uncertainty.camera_m < FREE);
            hold(&row, pull * shift_m[axis], uncertainty.camera_m);
            hold(&[(turn + axis, 1.0)], pull * turn_rad[axis], uncertainty.camera_rad);
        }
        let zoom = centre.camera.intrinsics.focal_px[0] / model.camera.intrinsics.focal_px[0];
        hold(&[(unknowns.focal, 1.0)], zoom.ln(), uncertainty.focal);
        hold(&[(unknowns.thickness, 1.0)], centre.size.thickness_m - model.size.thickness_m, uncertainty.thickness_m);
        hold(&[(unknowns.width, 1.0)], centre.size.width_m - model.size.width_m, uncertainty.width_m);
        hold(&[(unknowns.spacing, 1.0)], centre.spacing_m - model.spacing_m, uncertainty.spacing_m);
        let crack_m = |model: &Model| model.spacing_m - model.size.width_m;
        hold(&[(unknowns.spacing, 1.0), (unknowns.width, -1.0)], crack_m(centre) - crack_m(model), CRACK_SD_M);
        hold(&[(unknowns.bevel, 1.0)], centre.bevel_m - model.bevel_m, uncertainty.bevel_m);
        for (kind, skew_m) in model.skews_m.iter().enumerate() {
            hold(&[(unknowns.skews + kind, 1.0)], -skew_m, SKEW_SD_M[kind]);
        }
        for (picture, (platter_pose, believed)) in model.platter_poses.iter().zip(&centre.platter_poses).enumerate() {
            let at = unknowns.platter_pose(picture);
            hold(&[(at, 1.0)], believed.angle_rad - platter_pose.angle_rad, uncertainty.angle_rad);
            hold(&[(at + 1, 1.0)], -platter_pose.wobble_rad.x, uncertainty.wobble_rad);
            hold(&[(at + 2, 1.0)], -platter_pose.wobble_rad.y, uncertainty.wobble_rad);
        }
    }

    fn add_layer(&self, normal: &mut Normal, unknowns: &Unknowns, model: &Model, slack: &Slack, layer: usize) {
        const HEIGHT: usize = 2;
        let (now, believed) = (step_from_below(model, layer), step_from_below(&self.centre, layer));
        let (sideways_m, yaw_rad) = match layer {
            0 => (self.uncertainty.foot_m, self.uncertainty.foot_yaw_rad),
            _ => (slack.layer_m, slack.layer_yaw_rad),
        };
        let sds = [sideways_m, sideways_m, slack.height_m, yaw_rad, slack.tilt_rad, slack.tilt_rad];
        for (axis, sd) in sds.into_iter().enumerate() {
            let mut row = vec![(unknowns.layer(layer) + axis, 1.0)];
            row.extend(layer.checked_sub(1).map(|below| (unknowns.layer(below) + axis, -1.0)));
            if axis == HEIGHT {
                row.push((unknowns.thickness, if layer == 0 { -0.5 } else { -1.0 }));
            }
            let wanted = believed[axis] - now[axis];
            // Both sideways axes yield together, or a shift would be bent toward one of them.
            let knock = match axis {
                _ if axis == HEIGHT || sd <= FIXED => 0.0,
                0 | 1 => (believed[0] - now[0]).hypot(believed[1] - now[1]),
                _ => wanted,
            };
            normal.add(&row, wanted, yielding(sd, knock));
        }
    }
}

/// How a layer's pose differs from lying squarely on what is below it.
fn step_from_below(model: &Model, layer: usize) -> [f64; 6] {
    let Some(upper) = model.layers.get(layer) else { return [0.0; 6] };
    let platter = Layer { centre_m: Vector3::z() * -model.size.thickness_m / 2.0, ..Layer::default() };
    let lower = layer.checked_sub(1).map_or(&platter, |below| &model.layers[below]);
    let (shift_m, tilt_rad) = (upper.centre_m - lower.centre_m, upper.tilt_rad - lower.tilt_rad);
    [shift_m.x, shift_m.y, shift_m.z - model.size.thickness_m, upper.yaw_rad - lower.yaw_rad, tilt_rad.x, tilt_rad.y]
}
