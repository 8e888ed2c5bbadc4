//! What tells a fallen block from other changes in the picture.

use std::ops::Range;

use super::backdrop::{Backdrop, hue};
use super::mask::{Mask, share};
use super::zones::Zones;
use crate::plane::median;

/// A fallen block shows this much area, in squares of its thickness; several may lie together.
const BLOCK_AREA: Range<f64> = 1.0..60.0;
/// How far its warmth and tint may be from the tower's.
const BLOCK_HUE: [f32; 2] = [0.3, 0.1];
/// A step between neighbours of this share of the brightness is crisp. The arm's shadow seldom has so many a pixel.
const CRISP_STEP: f32 = 0.08;
const CRISP_SHARE: f64 = 0.4;

/// Whether it has a block's size, and lies low and apart from the tower.
pub fn is_placed_like_a_block(zones: &Zones, piece: &[usize]) -> bool {
    BLOCK_AREA.contains(&(piece.len() as f64 / (zones.thickness_m * zones.px_per_m).powi(2)))
        && share(&zones.ground, piece) > 0.6
        && share(&zones.pushed, piece) < 0.3
        && share(&zones.tower, piece) < 0.5
}

/// Judged by the brighter half of a piece, since the rest may be its shadow.
pub fn is_wood(zones: &Zones, arm: &Mask, backdrop: &Backdrop, piece: &[usize]) -> bool {
    let green = |pixel: usize| backdrop.colour(pixel)[1];
    let middle = median(piece.iter().map(|&pixel| green(pixel)));
    let lit: Vec<_> = piece.iter().copied().filter(|&pixel| green(pixel) >= middle).collect();
    let tower: Vec<_> = (0..arm.bits.len()).step_by(7).filter(|&at| zones.core.bits[at] && !arm.bits[at]).collect();
    let typical = |pixels: &[usize], axis: usize| median(pixels.iter().map(|&at| hue(backdrop.colour(at))[axis]));
    (0..2).all(|axis| (typical(&tower, axis) - typical(&lit, axis)).abs() < BLOCK_HUE[axis])
}

/// On wood of its own colour a block is known by its edges, which are crisper than a shadow's.
pub fn has_new_edges(picture: &Mask, backdrop: &Backdrop, piece: &[usize]) -> bool {
    let steps = piece.iter().flat_map(|&pixel| {
        picture.around(pixel).into_iter().flatten().map(move |next| backdrop.contrasts(pixel, next))
    });
    let brightness = median(piece.iter().map(|&pixel| backdrop.colour(pixel).iter().sum()));
    let crisp = steps.filter(|&(now, usual)| now > 2.0 * usual + CRISP_STEP * brightness);
    crisp.count() as f64 > CRISP_SHARE * piece.len() as f64
}
