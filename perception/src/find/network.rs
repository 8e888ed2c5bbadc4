//! The convolutional network that maps a tower's faces: the first three stages of a ResNet-18, and a small decoder.
//! `training/train_faces.py` has the same stages, and makes the weights.

use std::sync::LazyLock;

use nalgebra::DMatrix;

use crate::convolution::{Convolution, Features};

/// A picture's sides must be multiples of this. Each output is for a square of `CELL_PX`.
pub(super) const STRIDE_PX: usize = 16;
pub(super) const CELL_PX: usize = 4;
const MEAN: f32 = 0.45;
const SPREAD: f32 = 0.225;

static NETWORK: LazyLock<Vec<Convolution>> = LazyLock::new(|| Convolution::all_in(include_bytes!("weights.bin")));

pub(super) fn run(bgr: &[[u8; 3]], width: usize) -> Features {
    let level = |channel: usize, pixel: usize| (f32::from(bgr[pixel][2 - channel]) / 255.0 - MEAN) / SPREAD;
    let mut stages = NETWORK.iter();
    let mut next =
        |input: &Features, stride| stages.next().map_or_else(|| input.clone(), |stage| stage.apply(input, stride));
    let mut found = next(&Features { width, values: DMatrix::from_fn(3, bgr.len(), level) }, 2).pooled();
    let mut skipped = Vec::new();
    for [first_stride, second_stride] in [[1, 1], [2, 1], [2, 1]] {
        for stride in [first_stride, second_stride] {
            let inner = next(&found, stride).rectified();
            let residual = next(&inner, 1);
            found = residual.plus(&if stride == 1 { found } else { next(&found, stride) }).rectified();
        }
        skipped.push(found.clone());
    }
    for finer in skipped.iter().rev().skip(1) {
        let joined = next(&found, 1).unpacked().plus(&next(finer, 1)).rectified();
        let mixed = next(&joined, 1).rectified();
        found = next(&mixed, 1).rectified().plus(&mixed);
    }
    next(&found, 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stage_is_there_and_the_last_gives_thirteen_numbers_a_cell() {
        let answers = run(&[[90, 120, 150]; 32 * 48], 32);
        assert_eq!((NETWORK.len(), answers.width, answers.values.shape()), (24, 8, (13, 8 * 12)));
    }
}
