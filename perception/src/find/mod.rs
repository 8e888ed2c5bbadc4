//! Finds a tower in one picture with nothing known of where it stands.
//!
//! Lines give ladders, each ladder a few sets of axes, and each of those a few guesses. The best
//! guesses are fitted and grown up and down, and the one that explains most of the picture wins.

mod axes;
mod ladder;
mod lines;
mod seed;
#[cfg(test)]
mod tests;

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Point3, UnitQuaternion, Vector2, Vector3};
use opencv::core::Mat;
use opencv::prelude::*;
use tower::geometry::wrap_to;
use tower::{BlockSize, Pose};

use crate::Intrinsics;
use crate::fit::{
    self, Expectation, FINE, FREE, Model, Prior, ROUGH, ROUGH_TOLERANCE_M, Round, Shot, Slack, SlotSet, Uncertainty,
    adjust,
};
use crate::raster::{Raster, scaled};
use lines::{OrientationField, Segment};
use seed::{Blurred, Seed};

/// The longer side of the picture in which lines are sought.
const SEARCH_PX: f64 = 1280.0;
/// The fit works best where a layer is about this high: seams are sharp, and grain is averaged away.
const LAYER_PX: f64 = 30.0;
/// How many of each stage's results go on to the next.
const LADDERS: usize = 6;
const AXES: usize = 2;
const FITTED: usize = 10;
const GROWN: usize = 3;
/// Once this many guesses are fitted, one with this much evidence ends the search.
const FEWEST_FITTED: usize = 4;
const CONVINCING: f64 = 35.0;
/// A ladder or guess with less than this share of the best one's score is dropped.
const CONTENDER: f64 = 0.5;
/// Layers added at each end in a step of growth.
const STRIDE: usize = 4;
const MOST_STRIDES: usize = 8;
/// A tower seen less than this far from square on is also tried at these other headings.
const FACE_ON_RAD: f64 = 0.3;
const SWINGS_DEG: [f64; 5] = [0.0, -5.0, 5.0, -10.0, 10.0];
/// From a guess to a rigid tower that fits.
const SETTLE: [Round; 4] = [Round::new(0.003, 0.05, 0.05), Round::new(0.002, 0.1, 0.05), ROUGH[0], ROUGH[1]];

/// A fitted tower with its foot at the origin, in the picture as scaled for it.
pub(crate) struct Found {
    pub model: Model,
    pub shots: [Shot; 1],
    pub prior: Prior,
    pub score: f64,
}

/// The likeliest tower, however unlikely. `focal_sd` is the focal length's standard deviation, as a share.
pub(crate) fn find(bgr: &Mat, intrinsics: &Intrinsics, focal_sd: f64) -> opencv::Result<Option<Found>> {
    let search = scaled(bgr, (SEARCH_PX / f64::from(bgr.cols().max(bgr.rows()))).min(1.0))?;
    let mut seeds = guesses(&search, &sized_for(intrinsics, &search))?;
    seeds.sort_by(|a, b| b.score.total_cmp(&a.score));
    seeds.truncate(FITTED);

    let mut levels: Vec<(i32, Intrinsics, [Shot; 1])> = Vec::new();
    let mut settled: Vec<(f64, Model, Prior, usize)> = Vec::new();
    for Seed { mut model, pitch_px, score } in seeds {
        if settled.len() >= FEWEST_FITTED && settled.iter().any(|(evidence, ..)| *evidence > CONVINCING) {
            break;
        }
        let layer_px = pitch_px * f64::from(bgr.cols()) / f64::from(search.cols());
        let half_octaves = (2.0 * (layer_px / LAYER_PX).log2()).round().max(0.0) as i32;
        let level = levels.iter().position(|level| level.0 == half_octaves).unwrap_or(levels.len());
        if level == levels.len() {
            let picture = scaled(bgr, 0.5_f64.powf(f64::from(half_octaves) / 2.0))?;
            levels.push((
                half_octaves,
                sized_for(intrinsics, &picture),
                [Shot::new(Raster::from_bgr(&picture)?, Vec::new())],
            ));
        }
        let (_, intrinsics, shots) = &mut levels[level];
        model.camera.intrinsics = *intrinsics;
        let prior = prior(&model, focal_sd);
        fit::learn_grain(&model, shots);
        if adjust(&mut model, shots, &prior, &SETTLE).is_some() {
            let evidence = fit::evidence(&model, shots, SlotSet::MAX, |_| true) / (model.layers.len() as f64).sqrt();
            tracing::debug!(score, evidence, pitch_px, layers = model.layers.len(), "settled a guess");
            settled.push((evidence, model, prior, level));
        }
    }
    settled.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut grown: Vec<(f64, Model, Prior, usize)> = Vec::new();
    let least = settled.first().map_or(0.0, |best| CONTENDER * best.0);
    for (_, mut model, prior, level) in settled.into_iter().take_while(|guess| guess.0 > least) {
        if grown.len() == GROWN || grown.iter().any(|other| is_part_of(&model, &other.1)) {
            continue;
        }
        let shots = &mut levels[level].2;
        fit::learn_grain(&model, shots);
        if let Some(score) = grow(&mut model, shots, &prior) {
            tracing::debug!(score, layers = model.layers.len(), "grew a guess");
            grown.push((score, model, prior, level));
        }
    }
    Ok(grown.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(score, model, prior, level)| {
        let mut shots = levels.swap_remove(level).2;
        fit::learn_grain(&model, &mut shots);
        Found { model, shots, prior, score }
    }))
}

fn sized_for(intrinsics: &Intrinsics, picture: &Mat) -> Intrinsics {
    intrinsics.resized(picture.cols() as u32, picture.rows() as u32)
}

fn guesses(bgr: &Mat, intrinsics: &Intrinsics) -> opencv::Result<Vec<Seed>> {
    let field = OrientationField::of(bgr)?;
    let fine = field.segments();
    // Large or blurred towers show their seams better at half the size.
    let doubled = |half: Segment| Segment {
        middle: half.middle.map(|at| 2.0 * at + 0.5),
        length_px: 2.0 * half.length_px,
        ..half
    };
    let coarse: Vec<_> = OrientationField::of(&scaled(bgr, 0.5)?)?.segments().into_iter().map(doubled).collect();
    let mut ladders = Vec::new();
    for segments in [&fine, &coarse] {
        ladders.extend(
            ladder::ladders(segments, bgr.cols() as usize, LADDERS).into_iter().map(|ladder| (ladder, segments)),
        );
    }
    ladders.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
    ladders.truncate(LADDERS);
    let least = ladders.first().map_or(0.0, |best| CONTENDER * best.0.score);
    ladders.retain(|ladder| ladder.0.score >= least);

    let fields: Vec<_> = std::iter::successors(Some(field.levelled()), |field| Some(field.halved())).take(4).collect();
    let mut seeds = Vec::new();
    for (ladder, segments) in ladders {
        tracing::debug!(?ladder);
        let level = ((ladder.pitch_px / 14.0).log2().round().max(0.0) as usize).min(fields.len() - 1);
        let blurred = Blurred { field: &fields[level], shrink: f64::from(2 << level) };
        for axes in axes::axes(segments, &ladder, intrinsics, AXES) {
            seeds.extend(seed::seeds(&ladder, &axes, intrinsics, &blurred));
        }
    }
    Ok(seeds)
}

/// Blocks of about the classic proportions, seen from anywhere.
fn prior(model: &Model, focal_sd: f64) -> Prior {
    let size = BlockSize { thickness_m: 0.0148, ..BlockSize::CLASSIC };
    let mut centre = Model::straight(model.camera, size, Vector2::zeros(), 0.0, 0);
    centre.spacing_m += 0.0003;
    let uncertainty = Uncertainty {
        camera_m: FREE,
        camera_rad: FREE,
        focal: focal_sd,
        thickness_m: 0.001,
        width_m: 0.0005,
        spacing_m: 0.0007,
        ..Uncertainty::NONE
    };
    Prior { centre, uncertainty, slack: Slack::PLAYED, touched: Vec::new() }
}

/// Adds layers above and below for as long as the picture shows them, and returns the tower's score.
pub(crate) fn grow(model: &mut Model, shots: &[Shot], prior: &Prior) -> Option<f64> {
    let mut score = 0.0;
    for _ in 0..MOST_STRIDES {
        let height = model.layers.len();
        model.add_below(STRIDE as isize);
        score = fit::refill(
            model,
            shots,
            Expectation { open_below: true, ..Expectation::default() },
            STRIDE,
            ROUGH_TOLERANCE_M,
        );
        model.stand_at_origin();
        if model.layers.len() < 2 {
            return None;
        }
        adjust(model, shots, prior, &ROUGH)?;
        if model.layers.len() <= height {
            break;
        }
    }
    Some(score)
}

/// Tries a tower that is seen face-on at other headings. Its one face hardly tells the heading; what shows
/// through its gaps does, but only once the heading is nearly right.
pub(crate) fn swing(model: &mut Model, shots: &[Shot], prior: &Prior) {
    let eye_m = model.camera.table_from_camera.translation.vector;
    let bearing_rad = eye_m.y.atan2(eye_m.x);
    let aside_rad = wrap_to(bearing_rad, FRAC_PI_2);
    if aside_rad.abs() > FACE_ON_RAD {
        return;
    }
    let face_m =
        Pose::rotation(Vector3::z() * (bearing_rad - aside_rad)) * Point3::new(model.size.length_m / 2.0, 0.0, 0.0);
    let swung = SWINGS_DEG.into_iter().filter_map(|swing_deg| {
        let mut swung = model.clone();
        let turn = UnitQuaternion::new(Vector3::z() * f64::to_radians(swing_deg));
        swung.camera.table_from_camera.append_rotation_wrt_point_mut(&turn, &face_m);
        fit::refill(&mut swung, shots, Expectation::default(), 1, ROUGH_TOLERANCE_M);
        adjust(&mut swung, shots, prior, &[ROUGH[1], FINE[0]])?;
        let score = fit::refill(&mut swung, shots, Expectation::default(), 1, ROUGH_TOLERANCE_M);
        tracing::debug!(swing_deg, score, "swung the tower");
        Some((score, swung))
    });
    if let Some((_, best)) = swung.max_by(|a, b| a.0.total_cmp(&b.0)) {
        *model = best;
    }
}

/// Whether a guess's middle layer lies where one of a grown tower's does, and the same way round.
fn is_part_of(guess: &Model, grown: &Model) -> bool {
    let ends = |model: &Model, layer: usize| {
        let pose = model.block_pose(tower::Slot::new(layer, 1));
        let width_px = f64::from(model.camera.intrinsics.width_px);
        let end = |sign: f64| model.camera.project(&(pose * Point3::new(sign * model.size.length_m / 2.0, 0.0, 0.0)));
        Some([end(-1.0)? / width_px, end(1.0)? / width_px])
    };
    let middle = guess.layers.len() / 2;
    let (Some(own), Some(below)) = (ends(guess, middle), ends(guess, middle.saturating_sub(2))) else { return false };
    let near = 0.15 * (own[0] - below[0]).norm();
    (0..grown.layers.len())
        .filter_map(|layer| ends(grown, layer))
        .any(|other| own.iter().all(|end| other.iter().any(|other| (end - other).norm() < near)))
}
