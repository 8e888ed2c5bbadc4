//! What a random set of blocks looks like: bare, stained or painted, with brands, numbers, stickers and knots.

use nalgebra::Vector2;

use crate::dice::{Dice, Vec3, noise};
use crate::library::{Cutting, Library};
use crate::print::Print;

pub struct Set<'a> {
    pub pieces: Vec<Piece>,
    /// The colour of the bare wood.
    pub timber: Vec3,
    pub bevel_m: f32,
    /// How much darker the groove between two rounded edges is.
    pub groove: f32,
    pub gloss: f32,
    on_sides: Option<Print<'a>>,
    on_ends: Option<Print<'a>>,
    /// A photo drawn out along the blocks, for figure that no formula has.
    mottling: Option<Cutting<'a>>,
}

pub struct Piece {
    pub colour: Vec3,
    end_colour: Vec3,
    pith_m: Vec3,
    slant: Vec3,
    rings_per_m: f32,
    /// How much darker late wood is, on sides and on ends.
    ring_depths: [f32; 2],
    fibre_depth: f32,
    saw_depth: f32,
    /// The middle and radius of a knot or a stain.
    knot_m: (Vec3, f32),
    /// Each long side, and the ends.
    is_printed: [bool; 3],
    key: i32,
}

impl<'a> Set<'a> {
    pub fn new(dice: &mut Dice, library: &'a Library, count: usize) -> Self {
        let (red, redness) = (dice.between(0.35, 0.88), dice.between(0.05, 0.55));
        let timber = Vec3::new(1.0, 1.0 - redness, (1.0 - redness).powf(dice.between(1.8, 3.0))) * red;
        let paints: Vec<_> = (0..dice.scale(1.0, 8.0) as usize).map(|_| dice.paint()).collect();
        let painted_share = if dice.chance(0.28) { dice.between(0.3, 3.0) } else { 0.0 };
        let (are_ends_painted, variety) = (dice.chance(0.03), dice.scale(0.02, 0.28));
        let (end_shade, end_variety) = (dice.between(0.55, 1.1), dice.scale(0.03, 0.3));
        let (ring_depth, end_rings) = (dice.scale(0.02, 0.45), dice.between(0.7, 2.2));
        let (fibre_depth, saw_depth) = (dice.scale(0.02, 0.15), dice.sometimes(0.3, 0.0, 0.15));
        let (knot_share, brand_share) = (dice.sometimes(0.4, 0.0, 0.4), dice.between(0.4, 1.5));
        let piece = |key: usize| {
            let darker = |shade: f32| Vec3::new(0.8 * shade, shade, 1.3 * shade).map(f32::exp);
            let mut colour =
                timber.component_mul(&darker(dice.normal(variety))).component_mul(&dice.tint(variety / 4.0));
            let mut end_colour = colour.component_mul(&darker(end_shade.ln() + dice.normal(end_variety)));
            let (coat, mut bare) = (paints[dice.below(paints.len())] * dice.between(0.9, 1.1), 1.0);
            if dice.chance(painted_share) {
                (colour, end_colour, bare) = (coat, coat * dice.between(0.8, 1.0), 0.15);
            } else if are_ends_painted {
                end_colour = coat;
            }
            let depth = bare * ring_depth * dice.between(0.4, 1.5);
            let knot_m = dice.vector(1.0).component_mul(&Vec3::new(0.042, 0.014, 0.008));
            Piece {
                colour: colour.map(|part| part.min(0.95)),
                end_colour,
                pith_m: dice.vector(1.0).normalize() * dice.scale(0.008, 0.12),
                slant: dice.vector(0.08),
                rings_per_m: dice.scale(110.0, 700.0),
                ring_depths: [depth, depth * end_rings],
                fibre_depth: bare * fibre_depth,
                saw_depth,
                knot_m: (knot_m, dice.sometimes(bare * knot_share, 0.002, 0.008)),
                is_printed: [brand_share, brand_share, 0.95].map(|share| dice.chance(share)),
                key: 31 * key as i32 + dice.below(1000) as i32,
            }
        };
        Self {
            pieces: (0..count).map(piece).collect(),
            timber,
            bevel_m: dice.scale(0.00015, 0.0018),
            groove: dice.between(0.0, 0.75),
            gloss: dice.sometimes(if painted_share > 0.0 { 0.7 } else { 0.25 }, 0.0, 0.3),
            on_sides: dice.chance(0.5).then(|| Print::for_side(dice, library, painted_share > 0.0)),
            on_ends: dice
                .chance(0.2 + painted_share.min(0.25))
                .then(|| Print::for_end(dice, library, painted_share > 0.0)),
            mottling: dice.chance(0.3).then(|| library.cutting(dice, 12.0)),
        }
    }

    /// The reflectance at a point in a block's frame, on the face normal to `axis`.
    pub fn colour(&self, block: usize, at_m: &Vec3, half_m: &Vec3, axis: usize) -> Vec3 {
        let (piece, is_end) = (&self.pieces[block], axis == 0);
        let from_pith_m = at_m - piece.pith_m - piece.slant * at_m.x;
        let (rings, key) = (from_pith_m.yz().norm() * piece.rings_per_m, piece.key as f32);
        let drift = noise(at_m.x * 25.0 + key, rings * 0.4);
        let season = (rings + 0.6 * drift).rem_euclid(1.0);
        let late = 6.75 * season * season * (1.0 - season) - 0.56;
        let fibres = match is_end {
            true => {
                piece.fibre_depth * noise(at_m.y * 700.0 + key, at_m.z * 700.0)
                    + piece.saw_depth * noise(at_m.dot(&piece.slant) * 6000.0, key)
            }
            false => piece.fibre_depth * noise(at_m.x * 70.0 + key, (at_m.y + at_m.z) * 800.0),
        };
        let knot = (1.0 - (at_m - piece.knot_m.0).norm() / piece.knot_m.1.max(1e-6)).clamp(0.0, 0.55);
        let mottle = self
            .mottling
            .map_or(0.0, |photo| 0.4 * (0.5 - photo.at(&Vector2::new(at_m.x / 5.0 + key, at_m.y + at_m.z)).y.sqrt()));
        let dark = (piece.ring_depths[usize::from(is_end)] * (late + 0.5 * drift) + fibres + knot + mottle).min(0.75);
        let plain = if is_end { piece.end_colour } else { piece.colour };
        let colour = plain.component_mul(&Vec3::new(1.0 - 0.8 * dark, 1.0 - dark, 1.0 - 1.2 * dark));
        let place = at_m.component_div(half_m);
        match (axis, &self.on_ends, &self.on_sides) {
            (0, Some(print), _) if piece.is_printed[2] => print.over(colour, place.yz(), piece.key),
            (1, _, Some(print)) if piece.is_printed[usize::from(at_m.y > 0.0)] => {
                print.over(colour, place.xz(), piece.key)
            }
            _ => colour,
        }
    }
}
