//! A hand that reaches into the picture, as shaded capsules. In other colours it passes for a robot's arm.

use nalgebra::{Rotation2, Vector2};

use crate::dice::{Dice, Vec3};

pub struct Hand {
    /// The ends and radius of each, nearest first.
    capsules: Vec<([Vector2<f32>; 2], f32)>,
    colour: Vec3,
    lamp: Vec3,
}

impl Hand {
    /// Its first fingertip is at `tip`, and a finger is `width` across.
    pub fn new(dice: &mut Dice, tip: Vector2<f32>, width: f32) -> Self {
        let back = Rotation2::new(dice.normal(0.5)) * Vector2::x() * dice.within(1.0).signum() * width;
        let (aside, wrist) = (Vector2::new(-back.y, back.x), tip + back * dice.between(6.0, 9.0));
        let mut capsules = Vec::new();
        for finger in 0..2 + dice.below(4) {
            let spread = if finger == 0 { 0.0 } else { dice.within(2.5) };
            let end = tip + aside * spread + back * dice.between(0.0, finger as f32);
            let knuckle = end.lerp(&wrist, 0.4) + aside * (0.3 * spread + dice.within(0.9));
            capsules.extend([([end, knuckle], 0.45 * width), ([knuckle, wrist], 0.6 * width)]);
        }
        capsules.extend([([wrist - back, wrist + back], 1.9 * width), ([wrist, wrist + back * 30.0], 1.5 * width)]);
        let skin = Vec3::new(1.0, dice.between(0.45, 0.7), dice.between(0.3, 0.5)) * dice.scale(0.15, 0.9);
        let lamp = (dice.vector(1.0) + Vec3::z() * 1.2).normalize();
        Self { capsules, colour: if dice.chance(0.75) { skin } else { dice.colour() }, lamp }
    }

    pub fn at(&self, place: &Vector2<f32>) -> Option<Vec3> {
        self.capsules.iter().find_map(|&([from, to], radius)| {
            let along = ((place - from).dot(&(to - from)) / (to - from).norm_squared()).clamp(0.0, 1.0);
            let off = (place - from.lerp(&to, along)) / radius;
            let rise = 1.0 - off.norm_squared();
            (rise > 0.0).then(|| self.colour * (0.35 + 0.7 * off.push(rise.sqrt()).dot(&self.lamp).max(0.0)))
        })
    }
}
