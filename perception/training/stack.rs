//! A random tower, tidier or wilder than people build them, and where a ray meets it.

use std::f32::consts::{FRAC_PI_2, PI};

use nalgebra::{Rotation3, Vector2};

use crate::dice::{Dice, Vec3};

pub const LENGTH_M: f32 = 0.075;
/// The layers with gaps that can stand, as one bit a slot.
const GAPPED: [u8; 4] = [0b101, 0b011, 0b110, 0b010];

pub struct Block {
    pub layer: usize,
    /// None for a block that lies on the table beside the tower.
    pub index: Option<usize>,
    /// From its slot: along and across.
    pub shift_m: Vector2<f32>,
    pub centre_m: Vec3,
    pub turn: Rotation3<f32>,
    pub half_m: Vec3,
}

#[derive(Clone, Copy)]
pub struct Layer {
    pub centre_m: Vec3,
    pub yaw_rad: f32,
}

pub struct Stack {
    pub thickness_m: f32,
    pub layers: Vec<Layer>,
    /// Bottom first.
    pub blocks: Vec<Block>,
    /// Where each layer begins in `blocks`, and where the last ends.
    starts: Vec<usize>,
    half_span_m: Vec3,
}

/// Spare blocks on the table.
struct Pile {
    place_m: Vec3,
    yaw_rad: f32,
    height: usize,
    mess: f32,
}

impl Pile {
    fn new(dice: &mut Dice) -> Self {
        let place_m = about_z(dice.within(PI)) * Vec3::x() * dice.scale(0.07, 0.16);
        Self { place_m, yaw_rad: dice.within(PI), height: dice.scale(1.0, 5.0) as usize, mess: dice.scale(0.05, 1.5) }
    }
}

pub struct Hit {
    pub block: usize,
    pub distance_m: f32,
}

impl Stack {
    pub fn new(dice: &mut Dice, height: usize) -> Self {
        let thickness_m = match dice.below(10) {
            0..5 => dice.between(0.0135, 0.0155),
            5..8 => dice.between(0.0105, 0.02),
            _ => dice.between(0.018, 0.026),
        };
        let width_m = 0.025 - dice.sometimes(0.35, 0.0, 0.004);
        let spacing_m =
            width_m + dice.scale(0.00005, 0.0008) + dice.sometimes(0.6, 0.0, 1.5 * (0.025 - width_m) + 0.0005);
        let (mess_m, full_share) = (dice.scale(0.0001, 0.0026), dice.between(0.0, 1.08).powf(1.3));
        let (stray_share, unevenness_m) = (dice.scale(0.004, 0.12), dice.scale(0.00003, 0.0005));
        let (lean_m, twist_rad) = (dice.vector(0.0003), dice.normal(0.006) + dice.sometimes(0.1, -0.03, 0.03));
        let piles: Vec<_> = (0..dice.sometimes(0.4, 1.0, 6.0) as usize).map(|_| Pile::new(dice)).collect();
        let (is_top_full, hollow_share) = (dice.chance(0.3), dice.between(0.0, 0.8));
        let (mut layers, mut blocks, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        for layer in 0..height {
            let (is_top, rise) = (layer + 1 == height, layer as f32);
            let [x_m, y_m] = [lean_m.x, lean_m.y].map(|lean_m| lean_m * rise + dice.normal(mess_m));
            let pose = Layer {
                centre_m: Vec3::new(x_m, y_m, (rise + 0.5) * thickness_m),
                yaw_rad: (layer % 2) as f32 * FRAC_PI_2 + twist_rad * rise + dice.normal(15.0 * mess_m),
            };
            // Fouls begin a layer on one that is not full, so the two highest may be anything.
            let pattern = match () {
                _ if is_top && is_top_full => 0b111,
                _ if is_top || dice.chance(if layer + 2 == height { 0.1 } else { 0.01 }) => 1 + dice.below(7) as u8,
                _ if dice.chance(full_share) => 0b111,
                _ if dice.chance(hollow_share) => 0b101,
                _ => GAPPED[dice.below(GAPPED.len())],
            };
            let has = |index: usize| pattern >> index & 1 == 1;
            for index in (0..3).filter(|&index| has(index)) {
                let (shift_m, yaw_rad) = stray(dice, mess_m, stray_share, is_top, index, has);
                let within_m = Vec3::new(shift_m.x, (index as f32 - 1.0) * spacing_m + shift_m.y, 0.0);
                let thinner_m = dice.between(0.00002, unevenness_m);
                blocks.push(Block {
                    layer,
                    index: Some(index),
                    shift_m,
                    centre_m: pose.centre_m + about_z(pose.yaw_rad) * within_m - Vec3::z() * thinner_m / 2.0,
                    turn: about_z(pose.yaw_rad + yaw_rad),
                    half_m: Vec3::new(LENGTH_M + dice.normal(0.0002), width_m, thickness_m - thinner_m) / 2.0,
                });
            }
            for pile in piles.iter().filter(|pile| layer < pile.height) {
                let centre_m = (pile.place_m + dice.vector(pile.mess / 60.0)).xy().push(pose.centre_m.z);
                let (turn, half_m) =
                    (about_z(pile.yaw_rad + dice.within(pile.mess)), Vec3::new(LENGTH_M, width_m, thickness_m) / 2.0);
                blocks.push(Block { layer, index: None, shift_m: Vector2::zeros(), centre_m, turn, half_m });
            }
            layers.push(pose);
            starts.push(blocks.len());
        }
        let span = |block: &Block| block.centre_m.abs() + block.turn.matrix().abs() * block.half_m;
        let half_span_m = blocks.iter().map(span).fold(Vec3::zeros(), |most, span| most.sup(&span));
        Self { thickness_m, layers, blocks, starts, half_span_m }
    }

    /// The nearest block on a ray. One that holds the ray's start is met at once.
    pub fn hit(&self, from_m: &Vec3, way: &Vec3) -> Option<Hit> {
        let (enter_m, leave_m) = crossing(from_m, way, &self.half_span_m)?;
        let layer = |distance_m: f32| {
            (((from_m.z + way.z * distance_m) / self.thickness_m).max(0.0) as usize).min(self.layers.len() - 1)
        };
        let (first, last) = (layer(enter_m), layer(leave_m));
        (0..=first.abs_diff(last)).find_map(|step| {
            let layer = if last > first { first + step } else { first - step };
            let hits = (self.starts[layer]..self.starts[layer + 1]).filter_map(|at| {
                let block = &self.blocks[at];
                let (start_m, way) = (block.inward(&(from_m - block.centre_m)), block.inward(way));
                Some(Hit { block: at, distance_m: crossing(&start_m, &way, &block.half_m)?.0 })
            });
            hits.reduce(|a, b| if a.distance_m < b.distance_m { a } else { b })
        })
    }
}

impl Block {
    /// A vector in the block's own axes.
    pub fn inward(&self, way: &Vec3) -> Vec3 {
        let (cos, sin) = (self.turn[(0, 0)], self.turn[(1, 0)]);
        Vec3::new(cos * way.x + sin * way.y, cos * way.y - sin * way.x, way.z)
    }

    /// A point of its surface in its own frame, and the axis normal to the face there.
    pub fn locate(&self, point_m: &Vec3) -> (Vec3, usize) {
        let within_m = self.inward(&(point_m - self.centre_m));
        (within_m, (within_m.abs() - self.half_m).imax())
    }
}

/// How far a block lies from its slot, and its turn, as far as its neighbours leave room.
fn stray(
    dice: &mut Dice,
    mess_m: f32,
    stray_share: f32,
    is_top: bool,
    index: usize,
    has: impl Fn(usize) -> bool,
) -> (Vector2<f32>, f32) {
    let mut shift_m = Vector2::new(dice.normal(1.2 * mess_m), dice.normal(0.6 * mess_m));
    let mut yaw_rad = dice.normal(8.0 * mess_m);
    if dice.chance(stray_share) {
        shift_m.x += dice.scale(0.003, 0.045) * dice.within(1.0).signum();
    }
    if dice.chance(if is_top { 0.5 } else { stray_share }) {
        shift_m += Vector2::new(dice.normal(0.003), dice.normal(0.0035));
        yaw_rad += dice.normal(0.06);
    }
    let sweep_m = yaw_rad.abs() * LENGTH_M / 2.0;
    match [index > 0 && has(index - 1), has(index + 1)] {
        [true, true] => (Vector2::new(shift_m.x, 0.0), 0.0),
        [true, false] => (Vector2::new(shift_m.x, shift_m.y.abs().max(sweep_m)), yaw_rad),
        [false, true] => (Vector2::new(shift_m.x, -shift_m.y.abs().max(sweep_m)), yaw_rad),
        [false, false] => (shift_m, yaw_rad),
    }
}

pub fn about_z(angle_rad: f32) -> Rotation3<f32> {
    Rotation3::from_axis_angle(&Vec3::z_axis(), angle_rad)
}

/// Where a ray enters and leaves a box around the origin.
fn crossing(from_m: &Vec3, way: &Vec3, half_m: &Vec3) -> Option<(f32, f32)> {
    let (mut enter_m, mut leave_m) = (0.0, f32::MAX);
    for axis in 0..3 {
        let per_m = 1.0 / way[axis];
        let (middle_m, reach_m) = (-from_m[axis] * per_m, half_m[axis] * per_m.abs());
        enter_m = if middle_m - reach_m > enter_m { middle_m - reach_m } else { enter_m };
        leave_m = if middle_m + reach_m < leave_m { middle_m + reach_m } else { leave_m };
    }
    (enter_m < leave_m).then_some((enter_m, leave_m))
}
