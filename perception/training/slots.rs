//! Examples for the slot reader: a tower's faces laid flat, with the truth.

use std::error::Error;
use std::f32::consts::{FRAC_PI_2, TAU};
use std::io::Write;

use nalgebra::{Point3, Vector3};
use opencv::prelude::*;
use perception::reader::Raster;
use perception::reader::unfold::Unfolded;
use perception::{Camera, Intrinsics};
use tower::geometry::upright;
use tower::{BlockSize, Pose};

use crate::dice::{Dice, Vec3};
use crate::library::Library;
use crate::picture;
use crate::room::Patch;
use crate::stack::{LENGTH_M, Layer, Stack, about_z};

/// The layers in one example, some of which may be above the tower or under the table.
const LAYERS: usize = 10;
/// Pictures are traced at this scale, and then made smaller.
const TRACED_PX_PER_M: f32 = 1600.0;
/// Each traced picture is developed and unfolded this many times, which costs little.
const PRINTS: usize = 2;
/// Cells are stored as signed bytes, in steps of one part in this many.
const CELL_STEPS: f32 = 18.0;

pub fn write_examples(dice: &mut Dice, library: &Library, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let lowest = if dice.chance(0.35) { -(dice.below(3) as isize) } else { 2 + dice.below(10) as isize };
    let beyond = if dice.chance(0.65) { -(dice.below(4) as isize) } else { 3 };
    let stack = Stack::new(dice, (lowest + LAYERS as isize + beyond) as usize);
    let camera = any_camera(dice, (lowest as f32 + LAYERS as f32 / 2.0) * stack.thickness_m, stack.thickness_m);
    let linear = picture::trace(dice, library, &stack, &camera)?;
    for _ in 0..PRINTS {
        let scale = f64::from(dice.between(0.42, 1.5).min(1.0));
        let bgr = picture::develop(dice, &linear, scale)?;
        let intrinsics = camera.intrinsics.resized(bgr.cols() as u32, bgr.rows() as u32);
        let believed = believed_layers(dice, &stack, lowest);
        let poses: Vec<_> = believed.iter().map(|layer| upright(layer.centre_m.cast(), layer.yaw_rad.into())).collect();
        let arm: Vec<_> = (0..dice.sometimes(0.2, 1.0, 4.0) as usize)
            .map(|_| Patch::new(dice, library, &Vec3::zeros(), 0.3))
            .collect();
        let is_clear = |point_m: &Point3<f64>| {
            let place = camera.project(point_m).unwrap_or_default().coords / f64::from(camera.intrinsics.height_px);
            arm.iter().all(|part| part.at(&place.cast()).is_none())
        };
        let size = BlockSize { thickness_m: stack.thickness_m.into(), ..BlockSize::CLASSIC };
        let unfolded =
            Unfolded::new(&Raster::from_bgr(&bgr)?, &Camera { intrinsics, ..camera }, &size, &poses, is_clear);
        for (at, bands) in unfolded.layers.iter().enumerate() {
            let cells = bands.iter().flat_map(|band| band.cells.as_flattened().as_flattened());
            out.write_all(&cells.map(|value| (value * CELL_STEPS).round() as i8 as u8).collect::<Vec<_>>())?;
            // By rank: whether there is a block, and how far toward the camera it lies from its believed slot.
            let mut truth = [[0.0; 3]; 3];
            for block in stack.blocks.iter().filter(|block| block.layer as isize == lowest + at as isize) {
                let Some(index) = block.index else { continue };
                let error_m =
                    about_z(-believed[at].yaw_rad) * (stack.layers[block.layer].centre_m - believed[at].centre_m);
                let shift_m = (block.shift_m + error_m.xy()).component_mul(&unfolded.nearward[at].cast());
                truth[unfolded.rank(at, index)] = [1.0, shift_m.x, shift_m.y];
            }
            for number in bands.iter().flat_map(|band| &band.view).chain(truth.as_flattened()) {
                out.write_all(&number.to_le_bytes())?;
            }
        }
    }
    Ok(())
}

/// From any side, face-on more often than by chance, and never from under the table.
fn any_camera(dice: &mut Dice, middle_m: f32, thickness_m: f32) -> Camera {
    let heading_rad =
        if dice.chance(0.2) { dice.below(4) as f32 * FRAC_PI_2 + dice.normal(0.1) } else { dice.within(TAU) };
    let rise_rad = if dice.chance(0.8) { dice.between(-0.25, 0.5) } else { dice.between(-0.45, 0.9) };
    let (target_m, distance_m) = (Vec3::z() * middle_m, dice.scale(0.22, 0.9));
    let mut eye_m = target_m + about_z(heading_rad) * Vec3::new(rise_rad.cos(), 0.0, rise_rad.sin()) * distance_m;
    eye_m.z = eye_m.z.max(0.02);
    let nearness = distance_m / (distance_m - 0.05);
    let sides_m =
        [1.9 * LENGTH_M, LAYERS as f32 * thickness_m * rise_rad.cos() + 1.5 * LENGTH_M * rise_rad.sin().abs() + 0.01];
    let [width_px, height_px] = sides_m.map(|side_m| (side_m * nearness.sqrt() * TRACED_PX_PER_M) as u32);
    let intrinsics = Intrinsics {
        width_px,
        height_px,
        focal_px: [f64::from(TRACED_PX_PER_M * distance_m / nearness.sqrt()); 2],
        centre_px: [f64::from(width_px) / 2.0, f64::from(height_px) * (0.5 - 0.08 * f64::from(rise_rad))],
        distortion: [0.0; 5],
    };
    let pose = Pose::face_towards(&eye_m.cast().into(), &target_m.cast().into(), &-Vector3::z());
    Camera { intrinsics, table_from_camera: pose }
}

/// The layers from `lowest` up as a fit might have them: each a little off, and guessed beyond the tower's ends.
fn believed_layers(dice: &mut Dice, stack: &Stack, lowest: isize) -> Vec<Layer> {
    let error_m = dice.scale(0.0002, 0.0016);
    let (shared_m, shared_rad) = (dice.vector(error_m), dice.normal(10.0 * error_m) + dice.sometimes(0.08, -0.1, 0.1));
    let highest = stack.layers.len() as isize - 1 - dice.below(2) as isize;
    let layer = |layer: isize| {
        let known = layer.clamp(0, highest);
        let (Layer { centre_m, yaw_rad }, steps) = (stack.layers[known as usize], (layer - known) as f32);
        let off_m = Vec3::new(dice.normal(error_m), dice.normal(error_m), dice.normal(0.25 * error_m));
        Layer {
            centre_m: centre_m + shared_m + off_m + Vec3::z() * steps * stack.thickness_m,
            yaw_rad: yaw_rad
                + (layer.rem_euclid(2) - known % 2) as f32 * FRAC_PI_2
                + shared_rad
                + dice.normal(12.0 * error_m),
        }
    };
    (lowest..lowest + LAYERS as isize).map(layer).collect()
}
