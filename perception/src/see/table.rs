//! Moves a tower that was found relative to the camera into the table frame.

use nalgebra::{Point3, Vector3};
use tower::Pose;

use super::fitted::Fitted;
use crate::fit::{self, Expectation, FINE, FREE, ROUGH, ROUGH_TOLERANCE_M, Round, Uncertainty, adjust, layers_set};

/// A given pose that leans the tower more than this, or lifts its foot by more layers, is not this picture's.
const MOST_LEAN_RAD: f64 = 0.1;
const MOST_LAYERS_OFF: f64 = 2.5;

/// Nothing where the pose and the picture disagree.
pub(super) fn stand_on_table(fitted: &mut Fitted, table_from_camera: &Pose) -> Option<()> {
    let Fitted { model, shots, prior, .. } = fitted;
    let table_from_tower = table_from_camera * model.camera.table_from_camera.inverse();
    let layers_off = (table_from_tower * Point3::origin()).z / model.size.thickness_m;
    tracing::debug!(layers_off, "standing the tower on the table");
    if (table_from_tower * Vector3::z()).z < MOST_LEAN_RAD.cos() || layers_off.abs() > MOST_LAYERS_OFF {
        return None;
    }
    model.move_layers(&table_from_tower);
    model.camera.table_from_camera = *table_from_camera;
    // The table's height says how many layers were missed at the foot, or imagined there.
    let missed = layers_off.round() as isize;
    model.add_below(missed);
    model.fill(model.filled() | layers_set(0..missed.max(0) as usize));
    let foot = *model.layers.first()?;
    prior.centre.camera.table_from_camera = *table_from_camera;
    prior.centre.layers = vec![fit::Layer {
        centre_m: foot.centre_m.xy().push(prior.centre.size.thickness_m / 2.0),
        blocks: Default::default(),
        ..foot
    }];
    prior.uncertainty = Uncertainty {
        focal: prior.uncertainty.focal,
        foot_m: FREE,
        foot_yaw_rad: FREE,
        thickness_m: prior.uncertainty.thickness_m,
        width_m: 0.0002,
        spacing_m: prior.uncertainty.spacing_m,
        bevel_m: 0.0001,
        ..Uncertainty::NONE
    };
    adjust(model, shots, prior, &[Round::new(0.002, 1.0, 0.5), ROUGH[1]])?;
    if missed != 0 {
        fit::refill(model, shots, Expectation::default(), 0, ROUGH_TOLERANCE_M);
    }
    adjust(model, shots, prior, &FINE[..2]).map(drop)
}
