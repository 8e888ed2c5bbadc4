//! Random lamps or a flash, the room's soft light, and what the blocks throw back on one another.

use std::f32::consts::{PI, TAU};

use crate::dice::{Dice, Vec3};
use crate::stack::{Stack, about_z};
use crate::wood::Set;

/// Soft light is worked out on a grid of this many cells along a block's axes, from this many rays each.
const CELLS: [usize; 3] = [18, 6, 4];
const RAYS: usize = 20;
/// Rays start this far off a surface, and those for soft light farther, to tell a face that another covers.
const LIFT_M: f32 = 0.00002;
const COVERED_M: f32 = 0.0005;
/// How little a covered cell counts beside an open one.
const COVERED_WEIGHT: f32 = 0.02;

struct Lamp {
    place_m: Vec3,
    radius_m: f32,
    colour: Vec3,
}

pub struct Light<'a> {
    stack: &'a Stack,
    set: &'a Set<'a>,
    lamps: Vec<Lamp>,
    sky: Vec3,
    ground: Vec3,
    /// Toward the brighter side of the room, and longer the more it is so.
    window: Vec3,
    /// The share of the room's light that reaches a surface within the tower after many bounces.
    inner: f32,
    /// Soft light passes a block this far away. Tone mapping and veiling glare flatten real gaps like that.
    leak_m: f32,
    /// Light that has bounced many times in a gap has taken on the wood's colour this many times more.
    bounces: f32,
    spin_rad: f32,
    /// Weighted light and the weight, for each block, face and cell, once it has been needed.
    cells: Vec<Option<(Vec3, f32)>>,
}

impl<'a> Light<'a> {
    pub fn new(dice: &mut Dice, stack: &'a Stack, set: &'a Set<'a>, eye_m: &Vec3, table: Vec3) -> Self {
        let soft_share = dice.between(0.08, 1.1).min(0.97);
        let (is_flash, count) = (dice.chance(0.15), 1 + dice.below(2));
        let lamp = |index: usize| {
            let colour = dice.tint(0.2) * (1.0 - soft_share) * dice.between(0.6, 1.8) / (1 + index) as f32;
            if is_flash && index == 0 {
                return Lamp { place_m: eye_m + dice.vector(0.04), radius_m: 0.003, colour };
            }
            let aside_rad = if dice.chance(0.85) { dice.within(1.7) } else { dice.within(PI) };
            let way = about_z(eye_m.y.atan2(eye_m.x) + aside_rad) * Vec3::new(1.0, 0.0, dice.between(0.1, 1.3).tan());
            Lamp { place_m: way.normalize() * 1.5, radius_m: dice.scale(0.015, 0.4), colour }
        };
        let lamps = (0..count).map(lamp).collect();
        let sky = dice.tint(0.18) * soft_share;
        Self {
            stack,
            set,
            lamps,
            sky,
            ground: if dice.chance(0.3) { sky * 0.8 } else { table * dice.between(0.4, 1.0) },
            window: dice.vector(0.5),
            inner: dice.between(0.08, 1.1),
            leak_m: if dice.chance(0.4) { dice.scale(0.006, 0.08) } else { f32::MAX },
            bounces: dice.sometimes(0.6, 0.0, 2.5),
            spin_rad: dice.between(0.0, TAU),
            cells: vec![None; stack.blocks.len() * 6 * CELLS[0] * CELLS[1]],
        }
    }

    pub fn sky(&self) -> Vec3 {
        self.sky
    }

    /// The lamps' light on a surface, and the glint of it toward `back`.
    pub fn direct(&self, dice: &mut Dice, point_m: &Vec3, normal: &Vec3, back: &Vec3) -> (Vec3, Vec3) {
        let (mut light, mut glint) = (Vec3::zeros(), Vec3::zeros());
        for lamp in &self.lamps {
            let way = (lamp.place_m - point_m).normalize();
            let to_part = lamp.place_m + dice.vector(lamp.radius_m) - point_m;
            if way.dot(normal) > 0.0 && self.stack.hit(point_m, &to_part).is_none() {
                light += lamp.colour * way.dot(normal);
                glint += lamp.colour * (way + back).normalize().dot(normal).max(0.5).powi(24);
            }
        }
        (light, glint)
    }

    /// The soft light at a point in a block's frame, on the face normal to `axis`.
    pub fn soft(&mut self, dice: &mut Dice, block: usize, at_m: &Vec3, axis: usize) -> Vec3 {
        let half_m = self.stack.blocks[block].half_m;
        let axes = [usize::from(axis == 0), if axis == 2 { 1 } else { 2 }];
        let places = axes.map(|along| {
            let count = CELLS[along] as f32;
            ((at_m[along] / half_m[along] + 1.0) / 2.0 * count - 0.5).clamp(0.0, count - 1.001)
        });
        let face = 6 * block + 2 * axis + usize::from(at_m[axis] > 0.0);
        let (mut total, mut weights) = (Vec3::zeros(), 1e-9);
        for corner in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            let cell = [0, 1].map(|side| places[side] as usize + corner[side]);
            let at = (face * CELLS[0] + cell[0]) * CELLS[1] + cell[1];
            let (light, weight) = self.cells[at].unwrap_or_else(|| {
                let mut middle_m = *at_m;
                for (along, cell) in axes.into_iter().zip(cell) {
                    middle_m[along] = half_m[along] * ((2 * cell + 1) as f32 / CELLS[along] as f32 - 1.0);
                }
                self.gather(dice, block, &middle_m, axis)
            });
            self.cells[at] = Some((light, weight));
            let nearness: f32 = (0..2).map(|side| 1.0 - (places[side] - cell[side] as f32).abs()).product();
            total += light * weight * nearness;
            weights += weight * nearness;
        }
        total / weights
    }

    fn gather(&self, dice: &mut Dice, block: usize, at_m: &Vec3, axis: usize) -> (Vec3, f32) {
        const GOLDEN_RAD: f32 = 2.399_963;
        let block = &self.stack.blocks[block];
        let [normal, first, second] =
            [0, 1, 2].map(|step| block.turn * Vec3::ith((axis + step) % 3, at_m[axis].signum()));
        let point_m = block.centre_m + block.turn * at_m + normal * COVERED_M;
        if self.stack.hit(&point_m, &normal).is_some_and(|hit| hit.distance_m == 0.0) {
            return (self.sky * if normal.z > 0.5 { 0.6 } else { 0.3 * self.inner }, COVERED_WEIGHT);
        }
        let ray = |index: usize| {
            let spread = (index as f32 + 0.5) / RAYS as f32;
            let (sin, cos) = (self.spin_rad + GOLDEN_RAD * index as f32).sin_cos();
            self.arriving(
                dice,
                &point_m,
                &(normal * (1.0 - spread).sqrt() + (first * cos + second * sin) * spread.sqrt()),
            )
        };
        ((0..RAYS).map(ray).sum::<Vec3>() / RAYS as f32, 1.0)
    }

    fn arriving(&self, dice: &mut Dice, point_m: &Vec3, way: &Vec3) -> Vec3 {
        let open = self.ground.lerp(&self.sky, (0.7 + 2.0 * way.z).clamp(0.0, 1.0)) * (1.0 + self.window.dot(way));
        let Some(hit) = self.stack.hit(point_m, way) else { return open };
        let (block, there_m) = (&self.stack.blocks[hit.block], point_m + way * hit.distance_m);
        let (at_m, axis) = block.locate(&there_m);
        let normal = block.turn * Vec3::ith(axis, at_m[axis].signum());
        let lit = self.direct(dice, &lifted(&there_m, &normal), &normal, &normal).0;
        let depth_m = (0.0375 - there_m.xy().amax()).max(0.0);
        let soft = (self.sky + Vec3::repeat(0.1)) * self.inner * (0.5 + 0.7 / (1.0 + 150.0 * depth_m));
        let colour = self.set.pieces[hit.block].colour;
        let bounced = (colour / colour.max())
            .map(|part| part.powf(self.bounces))
            .component_mul(&colour)
            .component_mul(&(lit + soft));
        bounced.lerp(&open, (hit.distance_m / self.leak_m).min(1.0))
    }
}

pub fn lifted(point_m: &Vec3, normal: &Vec3) -> Vec3 {
    point_m + normal * LIFT_M
}
