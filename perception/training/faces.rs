//! Examples for the face finder: a piece of a picture, and for each cell where its ray meets the tower's outer faces.

use std::error::Error;
use std::f32::consts::{FRAC_PI_2, TAU};
use std::io::Write;

use nalgebra::{Point2, Point3, Vector3};
use opencv::prelude::*;
use perception::{Camera, Intrinsics};
use tower::Pose;

use crate::dice::{Dice, Vec3};
use crate::library::Library;
use crate::picture;
use crate::stack::{LENGTH_M, Stack, about_z};

// These follow `train_faces.py` and `find/map.rs`.
const SIZE_PX: [u32; 2] = [176, 192];
const CELL_PX: u32 = 4;
const USUAL_LENGTH_PX: f32 = 64.0;
const USUAL_THICKNESS: f32 = 0.2;
const TRUTHS: usize = 10;
/// Pictures are traced at this scale, and then made smaller.
const TRACED: f64 = 1.5;

pub fn write_example(dice: &mut Dice, library: &Library, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let height = if dice.chance(0.3) { 4 + dice.below(9) } else { 12 + dice.below(24) };
    let stack = Stack::new(dice, height);
    let camera = any_camera(dice, &stack);
    let [width_px, height_px] = SIZE_PX.map(|side| (f64::from(side) * TRACED) as u32);
    let large = Camera { intrinsics: camera.intrinsics.resized(width_px, height_px), ..camera };
    let linear = picture::trace(dice, library, &stack, &large)?;
    out.write_all(picture::develop(dice, &linear, 1.0 / TRACED + 1e-9)?.data_bytes()?)?;
    let [columns, rows] = SIZE_PX.map(|side| side / CELL_PX);
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let pixel = Point2::new(column, row).map(|cell| (f64::from(cell) + 0.5) * f64::from(CELL_PX) - 0.5);
        for number in truth(&stack, &camera, &pixel).unwrap_or_default() {
            out.write_all(&number.to_le_bytes())?;
        }
    }
    Ok(())
}

/// Looks at the top, the foot, the middle, or now and then past the tower.
fn any_camera(dice: &mut Dice, stack: &Stack) -> Camera {
    let (top_m, length_px) = (stack.layers.len() as f32 * stack.thickness_m, dice.scale(34.0, 112.0));
    let reach_m = SIZE_PX[1] as f32 / 2.0 / length_px * LENGTH_M;
    let target_z_m = match dice.below(10) {
        0..4 => top_m - reach_m * dice.between(-0.1, 0.7),
        4..8 => reach_m * dice.between(-0.2, 0.6),
        _ => dice.between(0.0, top_m),
    };
    let heading_rad =
        if dice.chance(0.3) { dice.below(4) as f32 * FRAC_PI_2 + dice.normal(0.2) } else { dice.within(TAU) };
    let distance_m = dice.scale(0.2, 1.1).max(0.55 * top_m);
    let rise_rad = if dice.chance(0.65) { dice.between(-0.05, 0.5) } else { dice.between(-0.3, 0.85) };
    let mut eye_m =
        Vec3::z() * top_m / 2.0 + about_z(heading_rad) * Vec3::new(rise_rad.cos(), 0.0, rise_rad.sin()) * distance_m;
    eye_m.z = eye_m.z.max(0.02);
    let aside_m = reach_m * if dice.chance(0.08) { dice.within(3.0) } else { dice.normal(0.3) };
    let target_m = about_z(heading_rad) * Vec3::new(0.0, aside_m, target_z_m);
    let roll_rad = dice.normal(0.03) + dice.sometimes(0.25, -0.3, 0.3);
    let intrinsics = Intrinsics {
        width_px: SIZE_PX[0],
        height_px: SIZE_PX[1],
        focal_px: [f64::from(length_px / LENGTH_M * ((eye_m - target_m).norm() - LENGTH_M / 2.0)); 2],
        centre_px: SIZE_PX.map(|side| f64::from(side) / 2.0),
        distortion: [0.0; 5],
    };
    let pose = Pose::face_towards(&eye_m.cast().into(), &target_m.cast().into(), &-Vector3::z());
    Camera { intrinsics, table_from_camera: pose * Pose::rotation(Vector3::z() * f64::from(roll_rad)) }
}

/// Where a ray first meets a layer, taken as if it were full. The fields are those of `find/map.rs`.
fn truth(stack: &Stack, camera: &Camera, pixel: &Point2<f64>) -> Option<[f32; TRUTHS]> {
    let eye_m = camera.table_from_camera.translation.vector.cast::<f32>();
    let way = (camera.table_from_camera * camera.intrinsics.ray(pixel)).normalize().cast::<f32>();
    let faces = (0..stack.layers.len()).flat_map(|layer| (0..4).map(move |quarter| (layer, quarter)));
    let hits = faces.filter_map(|(layer, quarter)| {
        let face_from_table = about_z(-stack.layers[layer].yaw_rad - quarter as f32 * FRAC_PI_2);
        let (from_m, way) = (face_from_table * (eye_m - stack.layers[layer].centre_m), face_from_table * way);
        let distance_m = (LENGTH_M / 2.0 - from_m.x) / way.x;
        let at_m = from_m + way * distance_m;
        let (across, rise) = (2.0 * at_m.y / LENGTH_M, at_m.z / stack.thickness_m + 0.5);
        // A little more than a layer's height, which closes the ledges between layers.
        (way.x < 0.0 && across.abs() < 1.0 && (-0.08..1.08).contains(&rise))
            .then_some((distance_m, layer, quarter, across, rise, -way))
    });
    let Some((distance_m, layer, quarter, across, rise, sight)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else {
        let hit = stack.hit(&eye_m, &way).filter(|hit| stack.blocks[hit.block].layer + 2 >= stack.layers.len())?;
        return stack.blocks[hit.block].index.map(|_| [3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    };
    let third = ((1.5 * across + 1.5) as usize).min(2);
    let index = [third, 2, 2 - third, 0][quarter];
    let is_filled = stack.blocks.iter().any(|block| (block.layer, block.index) == (layer, Some(index)));
    let point_m = Point3::from((eye_m + way * distance_m).cast::<f64>());
    let up_px = (camera.project(&(point_m + Vector3::z() * 0.001))? - pixel).normalize();
    let length_px = camera.intrinsics.focal_px[0] as f32 * LENGTH_M / distance_m;
    Some([
        1.0 + (quarter % 2) as f32,
        across,
        (TAU * rise).cos(),
        (TAU * rise).sin(),
        f32::from(is_filled),
        (length_px / USUAL_LENGTH_PX).ln(),
        (stack.thickness_m / LENGTH_M / USUAL_THICKNESS).ln(),
        sight.y,
        sight.z,
        up_px.x as f32,
    ])
}
