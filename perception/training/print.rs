//! What is printed on a face of a block, or stuck to it.

use nalgebra::Vector2;

use crate::dice::{Dice, Vec3, hash};
use crate::library::{Cutting, Image, Library};

/// Places on a face run from -1 to 1, right and up.
pub struct Print<'a> {
    half: Vector2<f32>,
    ink: Vec3,
    kind: Kind<'a>,
    /// How far each block's print may lie from the middle.
    scatter: f32,
}

enum Kind<'a> {
    /// The same on every block, or each its own.
    Lettering {
        images: &'a [Image],
        same: Option<usize>,
    },
    Sticker {
        is_round: bool,
    },
    Picture(Cutting<'a>),
}

impl<'a> Print<'a> {
    pub fn for_side(dice: &mut Dice, library: &'a Library, is_painted: bool) -> Self {
        let same = dice.chance(0.5).then(|| dice.below(1000));
        let kind = if dice.chance(0.9) {
            Kind::Lettering { images: &library.words, same }
        } else {
            Kind::Picture(library.cutting(dice, 0.3))
        };
        Self::new(dice, kind, is_painted)
    }

    pub fn for_end(dice: &mut Dice, library: &'a Library, is_painted: bool) -> Self {
        let kind = match dice.below(10) {
            0 => Kind::Picture(library.cutting(dice, 0.15)),
            1..4 => Kind::Sticker { is_round: dice.chance(0.4) },
            _ => Kind::Lettering { images: &library.numbers, same: None },
        };
        Self::new(dice, kind, is_painted)
    }

    fn new(dice: &mut Dice, kind: Kind<'a>, is_painted: bool) -> Self {
        let ink = match kind {
            Kind::Sticker { .. } if dice.chance(0.8) => dice.paint(),
            _ if is_painted && dice.chance(0.5) => Vec3::repeat(0.85),
            _ if dice.chance(0.7) => Vec3::new(1.0, 0.7, 0.45) * dice.scale(0.02, 0.4),
            _ => dice.paint(),
        };
        let half = Vector2::new(dice.between(0.4, 1.0), dice.between(0.55, 1.1));
        Self { half, ink, kind, scatter: dice.sometimes(0.4, 0.0, 0.3) }
    }

    pub fn over(&self, ground: Vec3, place: Vector2<f32>, key: i32) -> Vec3 {
        let within = (place + Vector2::new(hash(key, 1), hash(key, 2) / 2.0) * self.scatter).component_div(&self.half);
        match self.kind {
            _ if within.amax() > 1.0 => ground,
            Kind::Lettering { images, same } => {
                let (image, way) = (&images[same.unwrap_or(key as usize) % images.len()], hash(key, 3).signum());
                let ink =
                    if (self.ink - ground).amax() < 0.15 && ground.min() > 0.5 { self.ink * 0.15 } else { self.ink };
                ground.lerp(&ink, image.at(&Vector2::new(0.5 + way * within.x / 2.0, 0.5 - way * within.y / 2.0)).x)
            }
            Kind::Sticker { is_round: true } if within.norm() > 1.0 => ground,
            Kind::Sticker { .. } => self.ink,
            Kind::Picture(cutting) => cutting.at(&(within + Vector2::new(hash(key, 4), hash(key, 5)) * 9.0)),
        }
    }
}
