//! One layer's part of one face of the tower, as it lies in the picture.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Point2, Point3, Vector3};
use tower::{BlockSize, Pose, SLOTS_PER_LAYER};

use super::map::{Cell, Face, FaceMap};
use crate::Camera;
use crate::fit::Model;

/// A face seen at a smaller sine than this is too thin to tell anything.
const GLANCING: f64 = 0.1;
/// Where each third of a panel is sampled: across it, and up.
const ACROSS: [f64; 3] = [-0.19, 0.0, 0.19];
const RISES: [f64; 3] = [0.3, 0.5, 0.7];

pub(super) struct Panel {
    pub layer: usize,
    pub face: Face,
    /// With x out of the face, y to its right, and the origin in the layer's middle.
    pub layer_from_panel: Pose,
    /// How wide it is in the picture.
    pub width_px: f64,
    /// The slot behind each third of it, from the left.
    pub slots: [usize; SLOTS_PER_LAYER],
    size: BlockSize,
    /// In the panel's own frame.
    camera: Camera,
}

impl Panel {
    /// Those of a layer that face the camera.
    pub fn of_layer(model: &Model, layer: usize) -> impl Iterator<Item = Self> + '_ {
        (0..4).filter_map(move |quarter| {
            let layer_from_panel = Pose::rotation(Vector3::z() * quarter as f64 * FRAC_PI_2);
            let table_from_camera =
                (model.layers[layer].pose(layer) * layer_from_panel).inv_mul(&model.camera.table_from_camera);
            let sight = table_from_camera.translation.vector - Vector3::x() * model.size.length_m / 2.0;
            let panel = Self {
                layer,
                face: [Face::Ends, Face::Side][quarter % 2],
                layer_from_panel,
                width_px: 0.0,
                slots: [[0, 1, 2], [2; 3], [2, 1, 0], [0; 3]][quarter],
                size: model.size,
                camera: Camera { table_from_camera, ..model.camera },
            };
            let width_px = (panel.pixel(1.0, 0.5)?.x - panel.pixel(-1.0, 0.5)?.x).abs();
            (sight.normalize().x > GLANCING).then_some(Self { width_px, ..panel })
        })
    }

    /// In the panel's frame.
    pub fn point_m(&self, across: f64, rise: f64) -> Point3<f64> {
        Point3::new(self.size.length_m / 2.0, across * self.size.length_m / 2.0, (rise - 0.5) * self.size.thickness_m)
    }

    pub fn pixel(&self, across: f64, rise: f64) -> Option<Point2<f64>> {
        self.camera.project(&self.point_m(across, rise))
    }

    /// The mean over one third of what `measure` makes of a cell and its height in the layer. None outside the maps.
    pub fn mean(&self, maps: &[FaceMap], third: usize, measure: impl Fn(&Cell, f64) -> f64) -> Option<f64> {
        let (mut total, mut weights) = (0.0, 0.0);
        for (across, rise) in ACROSS.into_iter().flat_map(|across| RISES.map(|rise| (across, rise))) {
            let pixel = self.pixel((third as f64 - 1.0) * 2.0 / 3.0 + across, rise)?;
            for (cell, share) in maps.iter().filter_map(|map| map.around(&pixel)).flatten() {
                (total, weights) = (total + share * measure(cell, rise), weights + share);
            }
        }
        (2.0 * weights > (maps.len() * ACROSS.len() * RISES.len()) as f64).then(|| total / weights)
    }
}
