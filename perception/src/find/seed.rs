//! From one confident cell of a map to a first guess at the layers around it.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{UnitQuaternion, Vector2, Vector3};
use tower::{BlockSize, Pose};

use super::map::{Cell, Face, FaceMap};
use crate::fit::Model;
use crate::{Camera, Intrinsics};

/// Layers to each side of the cell's own. An even number, so that its own is an even layer.
const REACH: usize = 2;
/// Confidence is averaged over this many cells each way, which is about half a face.
const AROUND: usize = 4;
const LEAST_CONFIDENCE: f64 = 0.16;

/// The cells from which a tower might be found, best first.
pub(super) fn promising(map: &FaceMap) -> Vec<&Cell> {
    let (confidences, height) = (Vec::from_iter(map.cells.iter().map(Cell::confidence)), map.cells.len() / map.width);
    let score = |at: usize| {
        let near = |at: usize, cells: usize| at.saturating_sub(AROUND)..cells.min(at + AROUND + 1);
        let rows = near(at / map.width, height)
            .flat_map(|row| &confidences[row * map.width..][near(at % map.width, map.width)]);
        rows.sum::<f64>() / (2.0 * AROUND as f64 + 1.0).powi(2) * confidences[at]
    };
    let inner = map
        .cells
        .iter()
        .enumerate()
        .filter(|(at, cell)| cell.across.abs() < 0.5 && confidences[*at] > LEAST_CONFIDENCE);
    let mut scored: Vec<_> =
        inner.map(|(at, cell)| (score(at), cell)).filter(|(score, _)| *score > LEAST_CONFIDENCE.powi(2)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, cell)| cell).collect()
}

pub(super) fn guess(cell: &Cell, intrinsics: &Intrinsics) -> Model {
    let length_m = BlockSize::CLASSIC.length_m;
    let size = BlockSize { thickness_m: cell.thickness.clamp(0.12, 0.36) * length_m, ..BlockSize::CLASSIC };
    let point_m =
        Vector3::new(length_m / 2.0, cell.across * length_m / 2.0, (REACH as f64 + cell.rise()) * size.thickness_m);
    let ray = intrinsics.ray(&cell.pixel);
    let rotation = UnitQuaternion::face_towards(&-cell.sight, &Vector3::z())
        * UnitQuaternion::face_towards(&ray, &cell.up.push(0.0)).inverse();
    let eye_m = point_m + cell.sight * ray.norm() * intrinsics.focal_px[0] * length_m / cell.length_px;
    let camera = Camera { intrinsics: *intrinsics, table_from_camera: Pose::from_parts(eye_m.into(), rotation) };
    let yaw_rad = if cell.face() == Face::Ends { 0.0 } else { FRAC_PI_2 };
    let mut model = Model::straight(camera, size, Vector2::zeros(), yaw_rad, 2 * REACH + 1);
    model.stand_at_origin();
    model
}
