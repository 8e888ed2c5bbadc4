//! Finds a camera that has been knocked, by a tower that has stayed where it was.

use std::f64::consts::PI;
use std::path::Path;

use nalgebra::Vector3;
use tower::Pose;
use tower::geometry::table_from_platter;

use crate::Camera;
use crate::input::Picture;
use crate::job::View;
use crate::see::{Known, see};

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
