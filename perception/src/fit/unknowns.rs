//! The order of a model's unknowns in a least-squares problem, and how a step changes the model.

use nalgebra::{Point3, Translation3, UnitQuaternion, Vector2, Vector3};
use tower::{SLOTS_PER_LAYER, Slot};

use super::model::Model;
use super::skyline::Normal;

/// Each block's along, across and yaw, then its layer's x, y, z, yaw and two tilts.
const PER_LAYER: usize = 3 * SLOTS_PER_LAYER + LAYER_POSE;
const LAYER_POSE: usize = 6;
/// The plumb line's x, y and heading at the tower's middle, and how each changes from layer to layer.
pub(super) const PLUMB_LINE: usize = 6;
/// Angle and two wobbles.
const PER_PLATTER_POSE: usize = 3;

pub(super) struct Unknowns {
    /// Three shifts, then three turns about `pivot_m`, in the table frame.
    pub camera: usize,
    /// The logarithm of the focal length. The camera backs away as it grows, so that the pivot keeps its size.
    pub focal: usize,
    pub thickness: usize,
    pub width: usize,
    pub spacing: usize,
    pub bevel: usize,
    pub skews: usize,
    /// The line about which the layers scatter. It is worked out afresh for each step, and not kept.
    pub plumb: usize,
    /// Turning the camera about the tower, rather than about itself, keeps large steps nearly linear.
    pub pivot_m: Point3<f64>,
    pub pivot_depth_m: f64,
    platter_poses: usize,
    count: usize,
}

impl Unknowns {
    pub fn of(model: &Model) -> Self {
        let camera = model.layers.len() * PER_LAYER;
        Self {
            camera,
            focal: camera + 6,
            thickness: camera + 7,
            width: camera + 8,
            spacing: camera + 9,
            bevel: camera + 10,
            skews: camera + 11,
            pivot_m: model.middle_m(),
            pivot_depth_m: model.camera.table_from_camera.inverse_transform_point(&model.middle_m()).z,
            plumb: camera + 14,
            platter_poses: camera + 14 + PLUMB_LINE,
            count: camera + 14 + PLUMB_LINE + PER_PLATTER_POSE * model.platter_poses.len(),
        }
    }

    pub fn block(&self, slot: Slot) -> usize {
        slot.layer * PER_LAYER + 3 * slot.index
    }

    pub fn layer(&self, layer: usize) -> usize {
        (layer + 1) * PER_LAYER - LAYER_POSE
    }

    pub fn platter_pose(&self, picture: usize) -> usize {
        self.platter_poses + PER_PLATTER_POSE * picture
    }

    /// Empty equations with room for ties within a layer, between neighbouring layers' poses, and to the rest.
    pub fn equations(&self) -> Normal {
        let first_column = |unknown: usize| match unknown % PER_LAYER {
            _ if unknown >= self.camera => 0,
            within if within < PER_LAYER - LAYER_POSE => unknown - within,
            within => (unknown - within).saturating_sub(LAYER_POSE),
        };
        Normal::new((0..self.count).map(first_column).collect())
    }

    pub fn apply(&self, step: &[f64], model: &mut Model) {
        let pair = |at: usize| Vector2::from_column_slice(&step[at..at + 2]);
        let triple = |at: usize| Vector3::from_column_slice(&step[at..at + 3]);
        for slot in model.slots() {
            let (block, at) = (model.block_mut(slot), self.block(slot));
            block.along_m += step[at];
            block.across_m += step[at + 1];
            block.yaw_rad += step[at + 2];
        }
        for (index, layer) in model.layers.iter_mut().enumerate() {
            let at = self.layer(index);
            layer.centre_m += triple(at);
            layer.yaw_rad += step[at + 3];
            layer.tilt_rad += pair(at + 4);
        }
        for (picture, platter_pose) in model.platter_poses.iter_mut().enumerate() {
            platter_pose.angle_rad += step[self.platter_pose(picture)];
            platter_pose.wobble_rad += pair(self.platter_pose(picture) + 1);
        }
        let camera = &mut model.camera;
        let turn = UnitQuaternion::new(triple(self.camera + 3));
        camera.table_from_camera.append_rotation_wrt_point_mut(&turn, &self.pivot_m);
        camera.table_from_camera.append_translation_mut(&Translation3::from(triple(self.camera)));
        camera.intrinsics.focal_px = camera.intrinsics.focal_px.map(|focal_px| focal_px * step[self.focal].exp());
        camera.table_from_camera *= Translation3::new(0.0, 0.0, -self.pivot_depth_m * step[self.focal].exp_m1());
        model.size.thickness_m += step[self.thickness];
        model.size.width_m += step[self.width];
        model.skews_m = [0, 1, 2].map(|kind| model.skews_m[kind] + step[self.skews + kind]);
        model.spacing_m += step[self.spacing];
        model.bevel_m = (model.bevel_m + step[self.bevel]).max(0.0);
    }
}
