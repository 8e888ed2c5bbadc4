//! Finds a camera that has been knocked, by a tower that has stayed where it was, and the other way about.

use std::f64::consts::PI;
use std::path::Path;

use nalgebra::Vector3;
use tower::geometry::{table_from_platter, upright, wrap_to, yaw_rad};
use tower::{Pose, Tower};

use crate::Camera;
use crate::input::Picture;
use crate::job::View;
use crate::see::{Known, Seen, see};

/// `platter_from_foot` is the pose of the bottom layer.
pub(super) fn relocate(camera: &Camera, view: &View, platter_from_foot: &Pose) -> Option<Pose> {
    let picture = Picture::decode(&view.frame.jpeg, Path::new("a frame")).ok()?;
    let seen = see(&picture, &Known { intrinsics: Some(camera.intrinsics), table_from_camera: None }).ok()?;
    let foot_from_camera = seen.tower.layer_pose(0)?.inv_mul(&seen.camera.table_from_camera);
    // A picture does not say which way round a tower is, but no knock takes a camera to its other side.
    let table_from_foot = table_from_platter(view.table_angle_rad) * platter_from_foot;
    let poses = [0.0, PI].map(|turn_rad| table_from_foot * Pose::rotation(Vector3::z() * turn_rad) * foot_from_camera);
    let moved_m = |pose: &Pose| (pose.translation.vector - camera.table_from_camera.translation.vector).norm();
    poses.into_iter().min_by(|a, b| moved_m(a).total_cmp(&moved_m(b)))
}

/// The tower as a photo would be read, in the platter frame.
pub(super) fn on_platter(camera: &Camera, view: &View) -> Option<Seen> {
    let picture = Picture::decode(&view.frame.jpeg, Path::new("a frame")).ok()?;
    let platter_from_camera = table_from_platter(-view.table_angle_rad) * camera.table_from_camera;
    let seen =
        see(&picture, &Known { intrinsics: Some(camera.intrinsics), table_from_camera: Some(platter_from_camera) });
    tracing::debug!("found afresh: {:?}", seen.as_ref().map(|seen| &seen.layers));
    seen.ok()
}

/// The expected tower with each layer where the picture has it. None unless it shows a tower that is as high.
pub(super) fn repose(camera: &Camera, view: &View, expected: &Tower) -> Option<Tower> {
    let seen = on_platter(camera, view)?;
    let (mut tower, height) = (expected.clone(), expected.layout().height());
    for layer in 0..height {
        // A lone block on top may have been missed, and then goes with the layer under it.
        let is_missed =
            layer > 0 && layer + 1 == height && layer == seen.layers.len() && expected.layer(layer).count() == 1;
        let known = layer - usize::from(is_missed);
        let (was, is) = (expected.layer_pose(known)?, seen.tower.layer_pose(known)?);
        let turn_rad = wrap_to(yaw_rad(&is) - yaw_rad(&was), PI);
        let shift =
            upright(is.translation.vector.xy().push(was.translation.z), yaw_rad(&was) + turn_rad) * was.inverse();
        tower
            .blocks
            .iter_mut()
            .filter(|block| block.slot.layer == layer)
            .for_each(|block| block.pose = shift * block.pose);
    }
    Some(tower)
}
