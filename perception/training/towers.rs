//! Whole pictures with their layers, on which doubt is measured. No network is trained on them.

use std::error::Error;
use std::f32::consts::TAU;
use std::io::Write;

use nalgebra::Vector3;
use opencv::imgcodecs;
use perception::{Camera, Intrinsics};
use tower::{Layout, Pose, Slot};

use crate::dice::{Dice, Vec3};
use crate::library::Library;
use crate::picture;
use crate::stack::{LENGTH_M, Stack, about_z};

const SIZE_PX: [u32; 2] = [540, 800];

/// Writes `tower-SEED.png` into the current folder, and its name and layers as a line of JSON.
pub fn write_example(seed: u64, library: &Library, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let dice = &mut Dice::new(seed);
    let height = 6 + dice.below(31);
    let stack = Stack::new(dice, height);
    let (top_m, rise_rad) = (height as f32 * stack.thickness_m, dice.between(0.0, 0.55));
    let (middle_m, distance_m) = (Vec3::z() * top_m / 2.0, (top_m + LENGTH_M) * dice.scale(1.1, 3.0));
    let eye_m = middle_m + about_z(dice.within(TAU)) * Vec3::new(rise_rad.cos(), 0.0, rise_rad.sin()) * distance_m;
    let span_m = (top_m + 1.3 * LENGTH_M).max(3.0 * LENGTH_M) * dice.between(1.1, 1.4);
    let intrinsics = Intrinsics {
        width_px: SIZE_PX[0],
        height_px: SIZE_PX[1],
        focal_px: [f64::from(SIZE_PX[1] as f32 * distance_m / span_m); 2],
        centre_px: SIZE_PX.map(|side| f64::from(side) / 2.0),
        distortion: [0.0; 5],
    };
    let table_from_camera = Pose::face_towards(&eye_m.cast().into(), &middle_m.cast().into(), &-Vector3::z());
    let linear = picture::trace(dice, library, &stack, &Camera { intrinsics, table_from_camera })?;
    let name = format!("tower-{seed}.png");
    imgcodecs::imwrite_def(&name, &picture::develop(dice, &linear, 1.0)?)?;
    let layout: Layout = stack.blocks.iter().filter_map(|block| Some(Slot::new(block.layer, block.index?))).collect();
    Ok(writeln!(out, "{{{name:?}: {:?}}}", layout.rows())?)
}
