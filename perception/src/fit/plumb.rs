//! Whoever builds a tower squares each layer to the whole, not only to the one below. So layers scatter about one
//! straight line, which may lean and twist, and that holds them where a picture says little: along the line of sight.
//!
//! How widely they scatter is measured across the line of sight, where it shows, so a crooked tower is left crooked.

use nalgebra::{Vector2, Vector3};

use super::model::Model;
use super::skyline::{Normal, yielding};
use super::unknowns::Unknowns;

const FEWEST_LAYERS: usize = 6;
/// No tower is taken to be tidier than this.
const LEAST_SD_M: f64 = 0.0004;
const LEAST_SD_RAD: f64 = 0.006;
/// The fit pulls layers toward the line, so they scatter more than they seem to.
const WIDENING: f64 = 1.5;
/// A tower is taken to lean about this much along the line of sight. That is less than towers do, since the edges that
/// speak against it err together.
const LEAN_SD_RAD: f64 = 0.002;

pub(super) fn add_to(normal: &mut Normal, unknowns: &Unknowns, model: &Model) {
    let layers = model.layers.iter().enumerate().filter(|(_, layer)| !layer.is_empty());
    let places: Vec<_> = layers.map(|(index, layer)| (index, layer.centre_m.xy().push(layer.yaw_rad))).collect();
    if places.len() < FEWEST_LAYERS {
        return;
    }
    let count = places.len() as f64;
    let middle = places.iter().map(|place| place.0 as f64).sum::<f64>() / count;
    let height = |index: usize| index as f64 - middle;
    let mean = places.iter().map(|place| place.1).sum::<Vector3<f64>>() / count;
    let slope = places.iter().map(|&(index, place)| place * height(index)).sum::<Vector3<f64>>()
        / places.iter().map(|place| height(place.0).powi(2)).sum::<f64>();
    let offs: Vec<_> = places.iter().map(|&(index, place)| (index, mean + slope * height(index) - place)).collect();

    let sight =
        model.camera_from_platter(0).inverse_transform_point(&nalgebra::Point3::origin()).coords.xy() - mean.xy();
    let aside = Vector2::new(-sight.y, sight.x).normalize().push(0.0);
    let scatter =
        |way: Vector3<f64>| WIDENING * (offs.iter().map(|(_, off)| off.dot(&way).powi(2)).sum::<f64>() / count).sqrt();
    let (sd_m, sd_rad) = (scatter(aside).max(LEAST_SD_M), scatter(Vector3::z()).max(LEAST_SD_RAD));
    let depthward = sight.normalize();
    let lean_m = slope.xy().dot(&depthward);
    let row = [(unknowns.plumb + 1, depthward.x), (unknowns.plumb + 3, depthward.y)];
    normal.add(&row, -lean_m, yielding(LEAN_SD_RAD * model.size.thickness_m, lean_m));
    for (index, off) in offs {
        let shift_weight = yielding(sd_m, off.xy().norm());
        for (axis, (within, weight)) in
            [(0, shift_weight), (1, shift_weight), (3, yielding(sd_rad, off.z))].into_iter().enumerate()
        {
            let line = unknowns.plumb + 2 * axis;
            normal.add(
                &[(unknowns.layer(index) + within, 1.0), (line, -1.0), (line + 1, -height(index))],
                off[axis],
                weight,
            );
        }
    }
}
