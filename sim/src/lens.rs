//! The true camera, and the calibration of it that the player is given.

use perception::{Camera, Intrinsics};

use crate::errors::Dice;

/// The first two radial terms of ordinary webcams.
const K1: [f64; 2] = [-0.10, 0.04];
const K2: [f64; 2] = [-0.02, 0.03];
/// What a careful calibration with a printed board leaves.
const FOCAL_SD_SHARE: f64 = 0.001;
const CENTRE_SD_PX: f64 = 1.0;
const K1_SD: f64 = 0.002;
/// How far a webcam is from the field of view on its box, and its sensor from the lens's axis.
const BOX_FOCAL_SD_SHARE: f64 = 0.03;
const BOX_CENTRE_SD_PX: f64 = 6.0;

/// Returns the true camera, and the intrinsics for the rig file. A planned camera with a perfect lens is given a real one.
pub fn draw(planned: Camera, dice: &mut Dice) -> (Camera, Intrinsics) {
    let mut calibrated = planned.intrinsics;
    if calibrated.distortion == [0.0; 5] {
        for (term, [low, high]) in calibrated.distortion.iter_mut().zip([K1, K2]) {
            *term = dice.scale * dice.between(low, high);
        }
    }
    let zoom = 1.0 + dice.normal(FOCAL_SD_SHARE);
    let mut intrinsics = Intrinsics {
        focal_px: calibrated.focal_px.map(|focal| focal * zoom),
        centre_px: calibrated.centre_px.map(|centre| centre + dice.normal(CENTRE_SD_PX)),
        ..calibrated
    };
    intrinsics.distortion[0] += dice.normal(K1_SD);
    (Camera { intrinsics, table_from_camera: dice.misplace(&planned.table_from_camera) }, calibrated)
}

/// Moves the true lens off its axis, and returns what its box says of it.
pub fn by_the_box(truth: &mut Intrinsics, dice: &mut Dice) -> Intrinsics {
    let middle_px = [truth.width_px, truth.height_px].map(|size_px| f64::from(size_px - 1) / 2.0);
    truth.centre_px = middle_px.map(|middle| middle + dice.normal(BOX_CENTRE_SD_PX));
    let zoom = 1.0 + dice.normal(BOX_FOCAL_SD_SHARE);
    Intrinsics {
        focal_px: truth.focal_px.map(|focal| (focal * zoom).round()),
        centre_px: middle_px,
        distortion: [0.0; 5],
        ..*truth
    }
}
