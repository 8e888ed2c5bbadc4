//! The tower from four turntable views: how exactly, and whether a collapse is read.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use perception::live::{Answer, Change, Job, Sighting, View};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tower::geometry::{table_from_platter, upright};
use tower::{Pose, SLOTS_PER_LAYER, Slot, Tower};

use super::eye::Eye;
use super::studio::{BASEBOARD_Z_M, Studio};

pub const VIEWS: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SurveyScores {
    /// The survey found exactly the right slots filled.
    pub layout_right: bool,
    pub block_errors_m: Vec<f64>,
    /// The same when the views are taken toward the corners, and the error of the camera's distance both times.
    pub corner_errors_m: Vec<f64>,
    pub distance_errors_m: Vec<f64>,
    pub corner_distance_errors_m: Vec<f64>,
    pub collapse_read: bool,
}

fn sighting(answer: Answer) -> Option<Sighting> {
    if let Answer::Tower(sighting) = answer { Some(sighting) } else { None }
}

/// No picture shows from which side the slots are counted, so a tower seen half a turn round is the same tower.
fn number_like(seen: &mut Tower, truth: &Tower) {
    let turn_rad = seen.layer_pose(0).zip(truth.layer_pose(0)).map(|(a, b)| a.rotation.angle_to(&b.rotation));
    if turn_rad.is_some_and(|turn_rad| turn_rad > TAU / 4.0) {
        for block in &mut seen.blocks {
            block.slot.index = SLOTS_PER_LAYER - 1 - block.slot.index;
            block.pose *= upright(Vector3::zeros(), TAU / 2.0);
        }
        seen.blocks.sort_by_key(|block| block.slot);
    }
}

/// Returns the tower that the robot now believes in.
pub fn survey(studio: &mut Studio, eye: &mut Eye, looks: &mut SurveyScores) -> Option<Tower> {
    let mut seen = sighting(eye.ask(&Job::Survey { views: studio.views_around(VIEWS) }))?;
    number_like(&mut seen.tower, &studio.tower);
    looks.layout_right = seen.tower.layout() == studio.tower.layout();
    let [believed, truly] = [seen.table_angle_rad, studio.table_angle_rad].map(table_from_platter);
    let errors = seen.tower.blocks.iter().filter_map(|block| {
        let truth = truly * studio.tower.block(block.slot)?.pose;
        Some(((believed * block.pose).translation.vector - truth.translation.vector).norm())
    });
    looks.block_errors_m = errors.collect();
    let distance_m = |camera: &Pose| camera.translation.vector.xy().norm();
    looks.distance_errors_m =
        vec![(distance_m(&seen.table_from_camera) - distance_m(&studio.camera.table_from_camera)).abs()];
    Some(seen.tower)
}

/// A survey afresh, with the table turned so that every view is toward a corner.
pub fn survey_corners(studio: &mut Studio, looks: &mut SurveyScores) {
    studio.withdraw();
    studio.line_up(studio.tower.blocks[0].slot);
    let mut corners = SurveyScores::default();
    survey(studio, &mut Eye::new(studio.believed_camera), &mut corners);
    (looks.corner_errors_m, looks.corner_distance_errors_m) = (corners.block_errors_m, corners.distance_errors_m);
}

pub fn look(eye: &mut Eye, views: &[View], believed: &Tower, unsure: &[Slot]) -> Option<Sighting> {
    sighting(eye.ask(&Job::Look { views: views.to_vec(), expected: believed.clone(), unsure: unsure.to_vec() }))
}

/// The tower is left fallen.
pub fn collapse(studio: &mut Studio, eye: &mut Eye, believed: &Tower) -> bool {
    studio.withdraw();
    let stump = studio.rng.random_range(1..14);
    let z_m = BASEBOARD_Z_M + studio.tower.size.thickness_m / 2.0;
    for block in studio.tower.blocks.iter_mut().filter(|block| block.slot.layer >= stump) {
        let out = Vector3::new(studio.rng.random_range(0.09..0.35), 0.0, z_m);
        let [heading_rad, yaw_rad] = [(); 2].map(|()| studio.rng.random_range(0.0..TAU));
        block.pose = table_from_platter(heading_rad) * upright(out, yaw_rad);
    }
    look(eye, &studio.views_around(VIEWS), believed, &[]).is_some_and(|seen| seen.change == Change::Collapsed)
}
