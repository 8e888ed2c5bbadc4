//! Reads which slots hold a block, and roughly where, from one picture of a tower whose layers have been found.
//!
//! A small network does it, which has only ever seen the random towers that `perception/training` draws.

mod network;
#[cfg(test)]
mod tests;
pub mod unfold;

use nalgebra::Vector2;
use tower::SLOTS_PER_LAYER;

pub use crate::raster::Raster;
use unfold::Unfolded;

/// The ways to fill a layer, as one bit a slot.
pub(crate) const PATTERNS: usize = 1 << SLOTS_PER_LAYER;
/// The network's unit of length.
const SHIFT_M: f64 = 0.005;
/// Full layers were twice as common in training as each kind of gap, which is no evidence.
const FULL_ODDS: f64 = 2.0;

/// What one picture shows of one layer.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    /// Of each pattern. They add up to 1.
    pub chances: [f64; PATTERNS],
    pub places: [Place; SLOTS_PER_LAYER],
    /// The shares of its end face and of its side face that show.
    pub shown: [f64; 2],
    /// The signs of its x and y axes toward the camera.
    pub nearward: Vector2<f64>,
}

/// Where a block lies if it is there: along its slot and across it, and the mean error of each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub shift_m: Vector2<f64>,
    pub error_m: Vector2<f64>,
}

impl Reading {
    pub fn chance_of_block(&self, index: usize) -> f64 {
        (0..PATTERNS).filter(|pattern| pattern >> index & 1 == 1).map(|pattern| self.chances[pattern]).sum()
    }
}

/// One for each layer.
pub(crate) fn read(unfolded: &Unfolded) -> Vec<Reading> {
    let reading = |(layer, outputs): (usize, [f32; network::OUTPUTS])| {
        let (outputs, nearward) = (outputs.map(f64::from), unfolded.nearward[layer]);
        let best = outputs[..PATTERNS].iter().copied().fold(f64::MIN, f64::max);
        let mut odds: [f64; PATTERNS] = std::array::from_fn(|pattern| {
            let by_rank = (0..SLOTS_PER_LAYER).map(|index| (pattern >> index & 1) << unfolded.rank(layer, index));
            (outputs[by_rank.sum::<usize>()] - best).exp()
        });
        odds[PATTERNS - 1] /= FULL_ODDS;
        let place = |index: usize| {
            let of_slot = &outputs[PATTERNS + 4 * unfolded.rank(layer, index)..];
            Place {
                shift_m: Vector2::new(of_slot[0], of_slot[2]).component_mul(&nearward) * SHIFT_M,
                error_m: Vector2::new(of_slot[1], of_slot[3]).map(f64::exp) * SHIFT_M,
            }
        };
        Reading {
            chances: odds.map(|one| one / odds.iter().sum::<f64>()),
            places: std::array::from_fn(place),
            shown: unfolded.layers[layer].each_ref().map(|band| band.clear_share().into()),
            nearward,
        }
    };
    network::run(&unfolded.layers).into_iter().enumerate().map(reading).collect()
}
