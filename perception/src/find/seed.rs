//! From a ladder and its axes to a first guess at a few layers: where the corners are, and which layers show ends.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Point2, Point3, Rotation3, Vector2, Vector3};
use tower::{BlockSize, Pose};

use super::ladder::Ladder;
use super::lines::OrientationField;
use crate::fit::Model;
use crate::{Camera, Intrinsics};

/// Thickness over length. Sets differ, and slots are often wider than their blocks.
const PROPORTIONS: [f64; 3] = [0.178, 0.198, 0.22];
/// Tried around the heading that the lines gave, which is poor when the camera is level or its lens unknown.
const TURNS_DEG: [f64; 5] = [-14.0, -7.0, 0.0, 7.0, 14.0];
/// Places along a face at which the ladder may stand.
const PLACES: usize = 28;
/// Layers taken to each side of the ladder's middle.
const MOST_LAYERS: usize = 5;
/// How far a face's slope may differ from the ladder's.
const SLOPE_SLACK: f64 = 0.15;

/// The picture's edge directions, blurred about as much as a guess is wrong.
pub(super) struct Blurred<'a> {
    pub field: &'a OrientationField,
    pub shrink: f64,
}

pub(super) struct Seed {
    pub model: Model,
    pub score: f64,
    pub pitch_px: f64,
}

/// The best guess with the even layers' ends on the ladder's face, and the best with their sides on it.
pub(super) fn seeds(ladder: &Ladder, axes: &Rotation3<f64>, intrinsics: &Intrinsics, blurred: &Blurred) -> Vec<Seed> {
    let (above, below) = (ladder.above.min(MOST_LAYERS), ladder.below.min(MOST_LAYERS));
    let ray = intrinsics.ray(&ladder.anchor);
    // How a small step at the anchor moves its pixel, at a depth of one.
    let in_picture = |step: Vector3<f64>| (step.xy() - ray.xy() * step.z) * intrinsics.focal_px[0];
    let length_m = BlockSize::CLASSIC.length_m;
    let mut best: [Option<(f64, Pose, f64)>; 2] = [None; 2];
    for (quarter, turn_deg) in (0..4).flat_map(|quarter| TURNS_DEG.map(|turn_deg| (quarter, turn_deg))) {
        // The ladder is on the face at -y.
        let rotation = axes * Rotation3::new(Vector3::z() * (f64::from(quarter) * FRAC_PI_2 + turn_deg.to_radians()));
        let (along, up) = (in_picture(rotation * Vector3::x()), in_picture(rotation * Vector3::z()));
        if (rotation * Vector3::y()).dot(&ray.normalize()) < 0.2
            || (along.y / along.x - ladder.slope).abs() > SLOPE_SLACK
        {
            continue;
        }
        for (proportion, place) in
            PROPORTIONS.into_iter().flat_map(|proportion| (0..PLACES).map(move |place| (proportion, place)))
        {
            let thickness_m = proportion * length_m;
            let depth_m = thickness_m * (up.y - up.x * ladder.slope).abs() / ladder.pitch_px;
            let along_m = ((place as f64 + 0.5) / PLACES as f64 - 0.5) * length_m;
            let anchor_m = Vector3::new(along_m, -length_m / 2.0, below as f64 * thickness_m);
            let camera_from_tower = Pose::from_parts((ray * depth_m - rotation * anchor_m).into(), rotation.into());
            let scores = score(&camera_from_tower, thickness_m, above + below, intrinsics, blurred);
            for (best, score) in best.iter_mut().zip(scores) {
                if best.is_none_or(|best| score > best.0) {
                    *best = Some((score, camera_from_tower, thickness_m));
                }
            }
        }
    }
    let seed = |(best, yaw_rad): (Option<(f64, Pose, f64)>, f64)| {
        let (score, camera_from_tower, thickness_m) = best?;
        let camera = Camera { intrinsics: *intrinsics, table_from_camera: camera_from_tower.inverse() };
        let size = BlockSize { thickness_m, ..BlockSize::CLASSIC };
        let mut model = Model::straight(camera, size, Vector2::zeros(), yaw_rad, above + below);
        model.stand_at_origin();
        Some(Seed { model, score, pitch_px: ladder.pitch_px })
    };
    best.into_iter().zip([FRAC_PI_2, 0.0]).filter_map(seed).collect()
}

/// How well the picture's edges follow a complete tower's, with even layers' ends at -y and with odd layers' there.
fn score(
    camera_from_tower: &Pose,
    thickness_m: f64,
    layers: usize,
    intrinsics: &Intrinsics,
    blurred: &Blurred,
) -> [f64; 2] {
    let half_m = BlockSize::CLASSIC.length_m / 2.0;
    let eye_m = camera_from_tower.inverse_transform_point(&Point3::origin());
    let project = |point_m: Point3<f64>| intrinsics.project(&(camera_from_tower * point_m));
    let agreement = |pixel: Point2<f64>, direction: Vector2<f64>| {
        blurred.field.agreement(pixel.map(|at| (at + 0.5) / blurred.shrink - 0.5), direction)
    };
    let mut scores = [0.0; 2];
    // Each face from the corner that they share.
    let corner_m = Vector2::new(half_m.copysign(eye_m.x), -half_m);
    let faces =
        [(Vector2::new(-corner_m.x, -half_m), true), (Vector2::new(corner_m.x, half_m), eye_m.x.abs() > 2.5 * half_m)];
    for (face, (end_m, _)) in faces.into_iter().enumerate().filter(|(_, face)| face.1) {
        let seam = |layer: usize| {
            let [from, to] = [corner_m, end_m].map(|at| project(at.push(layer as f64 * thickness_m).into()));
            let middle = project(corner_m.lerp(&end_m, 0.5).push(layer as f64 * thickness_m).into())?;
            // A parabola through three points is perspective enough.
            let (from, to) = (from?, to?);
            let bulge = (middle - from.lerp(&to, 0.5)) * 4.0;
            Some(move |share: f64| from.lerp(&to, share) + bulge * share * (1.0 - share))
        };
        let Some(mut lower) = seam(0) else { return [0.0; 2] };
        for layer in 0..layers {
            let Some(upper) = seam(layer + 1) else { return [0.0; 2] };
            let (along, up) = ((upper(1.0) - upper(0.0)).normalize(), (upper(0.5) - lower(0.5)).normalize());
            let upright = |share: f64| {
                [0.33, 0.67].map(|rise| agreement(lower(share).lerp(&upper(share), rise), up)).iter().sum::<f64>()
            };
            // Seams are set against the faces between them, or grain and stripes would pass for a tower.
            let level = |share: f64| {
                agreement(upper(share), along) - 0.5 * agreement(lower(share).lerp(&upper(share), 0.5), along)
            };
            let both = upright(1.0)
                + if face == 0 { upright(0.0) } else { 0.0 }
                + [0.15, 0.5, 0.85].map(level).iter().sum::<f64>();
            scores = scores.map(|score| score + both);
            scores[(layer + face) % 2] += upright(1.0 / 3.0) + upright(2.0 / 3.0);
            lower = upper;
        }
    }
    scores.map(|score| score / (layers as f64).sqrt())
}
