//! Finds the camera's pose against a tower that has been moved a little as a whole.

use tower::Pose;

use crate::fit::{self, Model, Prior, Round, Shot, Slack, Uncertainty, adjust};

/// The tower is sought afresh if the picture's support for it falls below this share of the best lately.
pub(super) const HELD_SHARE: f64 = 0.6;
/// That best fades by this much in each look.
pub(super) const FADING: f64 = 0.99;
/// How far a steady hand strays between looks.
const STRAY_M: f64 = 0.005;
const UNCERTAINTY: Uncertainty = Uncertainty { camera_m: 0.03, camera_rad: 0.06, ..Uncertainty::NONE };

/// The support for each piece of edge, and the pose.
pub(super) fn fit_camera(expected: &Model, shots: &[Shot]) -> Option<(f64, Pose)> {
    let prior = Prior { centre: expected.clone(), uncertainty: UNCERTAINTY, slack: Slack::PLAYED, touched: Vec::new() };
    let mut model = expected.clone();
    adjust(
        &mut model,
        shots,
        &prior,
        &[STRAY_M, STRAY_M / 2.0, STRAY_M / 4.0].map(|reach_m| Round::new(reach_m, 0.01, 0.01)),
    )?;
    Some((fit::support(&model, shots).per_piece(), model.camera.table_from_camera))
}
