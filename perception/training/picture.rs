//! Traces a tower's picture, and spoils it as a cheap camera or a phone would.

use nalgebra::{Point2, Vector2};
use opencv::core::{self, Mat, Size, Vec3b, Vec3f, Vector};
use opencv::prelude::*;
use opencv::{imgcodecs, imgproc};
use perception::Camera;

use crate::dice::{Dice, Vec3};
use crate::hand::Hand;
use crate::library::Library;
use crate::light::{Light, lifted};
use crate::room::Room;
use crate::stack::Stack;
use crate::wood::Set;

struct Tracer<'a> {
    dice: &'a mut Dice,
    stack: &'a Stack,
    set: &'a Set<'a>,
    room: &'a Room<'a>,
    light: Light<'a>,
}

impl Tracer<'_> {
    fn block(&mut self, from_m: &Vec3, way: &Vec3) -> Option<Vec3> {
        let hit = self.stack.hit(from_m, way)?;
        let (block, point_m) = (&self.stack.blocks[hit.block], from_m + way * hit.distance_m);
        let (at_m, axis) = block.locate(&point_m);
        // Edges are square, but shaded as if round.
        let rounding = (at_m.abs() - block.half_m).map(|gap_m| (1.0 + gap_m / self.set.bevel_m).max(0.0));
        let normal = block.turn * rounding.zip_map(&at_m, f32::copysign).normalize();
        let start_m = lifted(&point_m, &(block.turn * Vec3::ith(axis, at_m[axis].signum())));
        let (lit, glint) = self.light.direct(self.dice, &start_m, &normal, &-way);
        let soft = self.light.soft(self.dice, hit.block, &at_m, axis);
        let ahead_m = point_m + normal * self.set.bevel_m;
        let is_groove =
            rounding.sum() > 1.1 && self.stack.hit(&ahead_m, &normal).is_some_and(|hit| hit.distance_m < 0.002);
        let shade = if is_groove { 1.0 - self.set.groove } else { 1.0 };
        Some(
            (self.set.colour(hit.block, &at_m, &block.half_m, axis).component_mul(&(lit + soft))
                + glint * self.set.gloss)
                * shade,
        )
    }

    fn background(&mut self, eye_m: &Vec3, way: &Vec3, place: &Vector2<f32>) -> Vec3 {
        let foot_m = lifted(&(eye_m - way * eye_m.z / way.z), &Vec3::z());
        if way.z < 0.0 && foot_m.norm() < self.room.table_radius_m {
            let lit = self.light.direct(self.dice, &foot_m, &Vec3::z(), &-way).0;
            let openness = (0.6 + 25.0 * (foot_m.xy().amax() - 0.0375)).clamp(0.25, 1.0);
            let matt = self.room.table.at(&(foot_m.xy() * 3.0)).component_mul(&(lit + self.light.sky() * openness));
            let mirrored = (self.room.polish > 0.0).then(|| self.block(&foot_m, &way.xy().push(-way.z))).flatten();
            return matt.lerp(&mirrored.unwrap_or(matt), self.room.polish);
        }
        let wall_m = eye_m + way * (eye_m.xy().norm() + self.room.wall_m) / way.xy().norm();
        let lit = self.light.direct(self.dice, &wall_m, &-way, &-way).0;
        self.room.behind(place).component_mul(&(lit + self.light.sky()))
    }
}

/// Linear blue, green and red, with the blocks' mean brightness at 1.
pub fn trace(dice: &mut Dice, library: &Library, stack: &Stack, camera: &Camera) -> opencv::Result<Mat> {
    let set = Set::new(dice, library, stack.blocks.len());
    let room = Room::new(dice, library, &set.timber);
    let (pose, lens) = (camera.table_from_camera.cast::<f32>(), &camera.intrinsics);
    let (eye_m, turn) = (pose.translation.vector, pose.rotation.to_rotation_matrix());
    let light = Light::new(dice, stack, &set, &eye_m, room.table.colour);
    let finger =
        0.016 * (lens.focal_px[0] / f64::from(lens.height_px)) as f32 / eye_m.xy().norm() * dice.between(0.5, 1.3);
    let tip = Vector2::new(dice.between(0.15, 0.75), dice.between(0.0, 1.0));
    let hand = dice.chance(0.2).then(|| Hand::new(dice, tip, finger));
    let mut tracer = Tracer { dice, stack, set: &set, room: &room, light };
    let (mut pixels, mut on_blocks) = (Vec::new(), Vector2::new(40.0, 100.0));
    for (row, column) in (0..lens.height_px).flat_map(|row| (0..lens.width_px).map(move |column| (row, column))) {
        let pixel = Point2::new(column as f32, row as f32) + tracer.dice.vector(0.25).xy();
        let [x, y] = [0, 1].map(|axis| (pixel[axis] - lens.centre_px[axis] as f32) / lens.focal_px[axis] as f32);
        let (way, place) = (turn * Vec3::new(x, y, 1.0).normalize(), pixel.coords / lens.height_px as f32);
        let block = tracer.block(&eye_m, &way).inspect(|colour| on_blocks += Vector2::new(colour.mean(), 1.0));
        let colour = block.unwrap_or_else(|| tracer.background(&eye_m, &way, &place) * room.gain);
        let before = room.strays.iter().find_map(|stray| stray.at(&place)).or_else(|| hand.as_ref()?.at(&place));
        pixels.push(before.unwrap_or(colour));
    }
    let gain = on_blocks.y / on_blocks.x;
    let pixels: Vec<_> =
        pixels.iter().map(|colour| Vec3f::from([colour.z, colour.y, colour.x].map(|part| part * gain))).collect();
    Mat::new_rows_cols_with_data(lens.height_px as i32, lens.width_px as i32, &pixels)?.try_clone()
}

/// An 8-bit picture, `scale` times the size.
pub fn develop(dice: &mut Dice, linear: &Mat, scale: f64) -> opencv::Result<Mat> {
    let (mut soft, mut small) = (Mat::default(), Mat::default());
    let blur_px = f64::from(dice.between(0.25, 0.55) + dice.sometimes(0.2, 0.0, 0.9)) / scale;
    imgproc::gaussian_blur_def(linear, &mut soft, Size::default(), blur_px)?;
    let [width_px, height_px] = [linear.cols(), linear.rows()].map(|side| (f64::from(side) * scale) as i32);
    imgproc::resize(&soft, &mut small, Size::new(width_px, height_px), 0.0, 0.0, imgproc::INTER_LINEAR)?;

    let (exposure, glare) = (dice.between(0.26, 0.92).powi(2), dice.sometimes(0.4, 0.0, 0.12));
    let (gamma, shoulder) = (dice.between(0.38, 0.55) + dice.sometimes(0.2, 0.0, 0.5), dice.sometimes(0.5, 0.0, 1.5));
    let saturation = if dice.chance(0.04) { 0.0 } else { dice.between(0.7, 1.2) + dice.sometimes(0.15, 0.0, 1.0) };
    let (noise, balance) = (dice.scale(0.3, 5.0), dice.tint(0.2));
    const STEPS: f32 = 256.0;
    let tone = |step: usize| {
        let light = ((step as f32 / STEPS).powi(2) + glare) * exposure;
        255.0 * (light * (1.0 + shoulder) / (1.0 + shoulder * light)).powf(gamma)
    };
    let curve: Vec<_> = (0..4 * STEPS as usize).map(tone).collect();
    let pixel = |light: &Vec3f| {
        let step = |light: f32| ((light.max(0.0).sqrt() * STEPS) as usize).min(curve.len() - 1);
        let toned = Vec3::from(light.0).component_mul(&balance).map(|light| curve[step(light)].min(255.0));
        let grey = toned.mean();
        Vec3b::from(<[u8; 3]>::from(
            toned.map(|part| (grey + saturation * (part - grey) + dice.within(1.7 * noise)) as u8),
        ))
    };
    let pixels: Vec<_> = small.data_typed::<Vec3f>()?.iter().map(pixel).collect();
    let plain = Mat::new_rows_cols_with_data(height_px, width_px, &pixels)?;

    let (sharpening, mut sharp) = (f64::from(dice.sometimes(0.35, 0.0, 1.2)), Mat::default());
    imgproc::gaussian_blur_def(&plain, &mut soft, Size::default(), 1.3)?;
    core::add_weighted_def(&plain, 1.0 + sharpening, &soft, -sharpening, 0.0, &mut sharp)?;
    let (quality, mut jpeg) = (dice.between(60.0, 120.0).min(100.0) as i32, Vector::new());
    imgcodecs::imencode(".jpg", &sharp, &mut jpeg, &Vector::from_slice(&[imgcodecs::IMWRITE_JPEG_QUALITY, quality]))?;
    imgcodecs::imdecode(&jpeg, imgcodecs::IMREAD_COLOR)
}
