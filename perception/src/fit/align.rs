//! Moves a model's layers and camera until given points of them lie at given pixels.

use nalgebra::{Point2, Point3, Vector2};
use tower::Slot;

use super::model::Model;
use super::prior::Prior;
use super::slopes::{Frames, rigid_slopes};
use super::unknowns::Unknowns;

/// Blocks keep their places in their layers.
const BLOCK_SLACK: f64 = 0.001;

/// Where a point is seen, along one direction of the picture.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub layer: usize,
    /// In the layer's frame.
    pub point_m: Point3<f64>,
    pub pixel: Point2<f64>,
    pub way: Vector2<f64>,
    /// One over the variance, in pixels.
    pub weight: f64,
}

/// One step of Gauss-Newton. Nothing is returned where the model has stopped making sense.
pub(crate) fn align(model: &mut Model, prior: &Prior, matches: &[Match]) -> Option<()> {
    let unknowns = Unknowns::of(model);
    let mut normal = unknowns.equations();
    prior.add_to(&mut normal, &unknowns, model, &prior.slack.scaled(1.0, BLOCK_SLACK));
    let frames: Vec<_> = (0..model.layers.len()).map(|layer| Frames::of(model, 0, Slot::new(layer, 1))).collect();
    let mut row = Vec::new();
    for Match { layer, point_m, pixel, way, weight } in matches {
        let frames = &frames[*layer];
        let expected =
            model.camera.intrinsics.project(&(frames.camera_from_platter * (frames.platter_from_block * point_m)))?;
        let in_block = rigid_slopes(&mut row, &unknowns, model, prior, frames, point_m, *way);
        row.push((unknowns.thickness, in_block.z * point_m.z / model.size.thickness_m));
        normal.add(&row, (pixel - expected).dot(way), *weight);
        row.clear();
    }
    unknowns.apply(&normal.factor()?.step(), model);
    model.is_block_like().then_some(())
}
