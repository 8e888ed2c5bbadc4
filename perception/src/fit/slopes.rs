//! The Jacobian of a block's point in a picture.

use nalgebra::{Point3, Vector2, Vector3};
use tower::{Pose, Slot};

use super::model::Model;
use super::prior::{FIXED, Prior};
use super::unknowns::Unknowns;

/// One block in one picture.
pub(super) struct Frames {
    picture: usize,
    slot: Slot,
    pub platter_from_block: Pose,
    pub camera_from_platter: Pose,
    table_from_platter: Pose,
}

impl Frames {
    pub fn of(model: &Model, picture: usize, slot: Slot) -> Self {
        Self {
            picture,
            slot,
            platter_from_block: model.block_pose(slot),
            camera_from_platter: model.camera_from_platter(picture),
            table_from_platter: model.platter_poses[picture].table_from_platter(),
        }
    }
}

/// Adds to `row` how far a point of a block moves `across` the picture, in pixels, with each unknown that moves
/// the block whole. Returns the same for the point's own motion within the block.
pub(super) fn rigid_slopes(
    row: &mut Vec<(usize, f64)>,
    unknowns: &Unknowns,
    model: &Model,
    prior: &Prior,
    frames: &Frames,
    within_m: &Point3<f64>,
    across: Vector2<f64>,
) -> Vector3<f64> {
    let (slot, focal_px) = (frames.slot, model.camera.intrinsics.focal_px[0]);
    let point_m = frames.platter_from_block * within_m;
    let (seen_m, on_table_m) = (frames.camera_from_platter * point_m, frames.table_from_platter * point_m);
    // The lens changes this too little to matter.
    let from_centre = across.dot(&seen_m.coords.xy()) / seen_m.z;
    let slope = frames.camera_from_platter.inverse_transform_vector(&(across.push(-from_centre) * focal_px / seen_m.z));
    let (in_block, in_table) =
        (frames.platter_from_block.inverse_transform_vector(&slope), frames.table_from_platter * slope);
    let about_layer = (point_m.coords - model.layers[slot.layer].centre_m).cross(&slope);
    let about_axis = on_table_m.coords.cross(&in_table);
    let mut put = |first: usize, slopes: &[f64]| row.extend((first..).zip(slopes.iter().copied()));
    put(unknowns.block(slot), &[in_block.x, in_block.y, within_m.coords.cross(&in_block).z]);
    put(unknowns.layer(slot.layer), &[slope.x, slope.y, slope.z, about_layer.z, about_layer.x, about_layer.y]);
    if prior.uncertainty.camera_m.max(prior.uncertainty.focal) > FIXED {
        put(unknowns.camera, (-in_table).as_slice());
        put(unknowns.camera + 3, in_table.cross(&(on_table_m - unknowns.pivot_m)).as_slice());
        put(unknowns.focal, &[from_centre * focal_px * (1.0 - unknowns.pivot_depth_m / seen_m.z)]);
    }
    put(unknowns.spacing, &[in_block.y * slot.side()]);
    put(unknowns.platter_pose(frames.picture), &[about_axis.z, about_axis.x, about_axis.y]);
    in_block
}
