//! Where to start fitting a tower that stands on the turntable at an unknown heading.

use std::f64::consts::PI;

use nalgebra::Vector3;
use tower::geometry::wrap_to;

use crate::fit::{Model, Scene, Shot, tolerance_px};

const HEADINGS: usize = 36;
/// How far the tower's picture may lie from where the rig file puts it, as a length at the tower.
const REACH_M: f64 = 0.018;
const SHIFT_STEP_M: f64 = 0.001;
/// How far the tower's own distance from the axis moves it between views.
const OFF_AXIS_STEPS: usize = 4;
const TOLERANCE_M: f64 = 0.0012;
/// Starts nearer to each other than this in both heading and height end in the same fit.
const SAME_HEADING_RAD: f64 = 0.3;
const SAME_HEIGHT_STEPS: usize = 6;

#[derive(Clone, Copy)]
struct Start {
    yaw_rad: f64,
    right: usize,
    down: usize,
    score: f64,
}

/// The likeliest few ways to turn `straight` and to aim its camera, best first. The layers look alike,
/// so the second best is often the same tower a layer too high or low; only a full fit tells them apart.
pub(super) fn starts(straight: &Model, shots: &[Shot], count: usize) -> Vec<Model> {
    let steps = 2 * (REACH_M / SHIFT_STEP_M).round() as usize + 1;
    let step_px = SHIFT_STEP_M * Scene::new(straight, shots, 0).px_per_m(&straight.middle_m());
    let shift_px = |step: usize| (step as f64 - (steps / 2) as f64) * step_px;
    let turned = |yaw_rad: f64| {
        let mut model = straight.clone();
        model.layers.iter_mut().for_each(|layer| layer.yaw_rad = yaw_rad);
        model
    };
    let mut all = Vec::new();
    for heading in 0..HEADINGS {
        let yaw_rad = PI * (heading as f64 / HEADINGS as f64 - 0.5);
        let model = turned(yaw_rad);
        let votes: Vec<_> =
            (0..shots.len()).map(|picture| votes(&Scene::new(&model, shots, picture), steps, step_px)).collect();
        for down in 0..steps {
            let start = |right: usize| {
                let near = right.saturating_sub(OFF_AXIS_STEPS)..steps.min(right + OFF_AXIS_STEPS + 1);
                let score_at =
                    |votes: &[f64], at: usize| votes[down * steps + at] - 0.2 * at.abs_diff(right).pow(2) as f64;
                let best = |votes: &Vec<f64>| near.clone().map(|at| score_at(votes, at)).fold(f64::MIN, f64::max);
                Start { yaw_rad, right, down, score: votes.iter().map(best).sum() }
            };
            all.extend((0..steps).map(start).max_by(|a, b| a.score.total_cmp(&b.score)));
        }
    }
    all.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut chosen: Vec<Start> = Vec::new();
    for start in all {
        let is_like = |other: &Start| {
            wrap_to(other.yaw_rad - start.yaw_rad, PI).abs() < SAME_HEADING_RAD
                && other.down.abs_diff(start.down) < SAME_HEIGHT_STEPS
        };
        if chosen.len() < count && !chosen.iter().any(is_like) {
            chosen.push(start);
        }
    }
    let aimed = |start: &Start| {
        let mut model = turned(start.yaw_rad);
        let foot = (model.camera_from_platter(0) * model.middle_m()).coords;
        let wanted = foot / foot.z
            + Vector3::new(shift_px(start.right), shift_px(start.down), 0.0) / model.camera.intrinsics.focal_px[0];
        model.pan_camera(wanted.normalize().cross(&foot.normalize()));
        model
    };
    chosen.iter().map(aimed).collect()
}

/// The evidence for the model's picture moved by each shift, row by row.
fn votes(scene: &Scene, steps: usize, step_px: f64) -> Vec<f64> {
    let mut votes = vec![0.0; steps * steps];
    let filled = scene.model.filled();
    let middle = (steps / 2) as f64;
    // Level edges are many and say the same, so a third of them will do.
    for (_, piece) in
        scene.pieces(filled, filled, 0).iter().enumerate().filter(|(index, piece)| piece.axis == 2 || index % 3 == 0)
    {
        let profile = scene.shot.profile(piece, middle * step_px * 1.2);
        let sd_px = tolerance_px(TOLERANCE_M, piece);
        let by_offset: Vec<f64> = (0..2 * steps)
            .map(|at| {
                profile
                    .nearest((at as f64 - steps as f64) * step_px, sd_px)
                    .map_or(0.0, |(peak, fit)| fit / peak.belief.max(1e-6).sqrt())
            })
            .collect();
        let usual = by_offset.iter().sum::<f64>() / (1.2 * steps as f64);
        let normal = piece.normal();
        for (down, row) in votes.chunks_mut(steps).enumerate() {
            let first = steps as f64 + 0.5 + normal.y * (down as f64 - middle) - normal.x * middle;
            for (right, vote) in row.iter_mut().enumerate() {
                *vote += by_offset[(first + normal.x * right as f64) as usize] - usual;
            }
        }
    }
    votes
}
