//! The tower in a single picture: its layers, and each block's pose with its uncertainty.

mod overlay;
mod seen;
mod table;
#[cfg(test)]
mod tests;

use nalgebra::{Point3, Vector3};
use opencv::core::Mat;
use opencv::prelude::*;
use tower::{Pose, SLOTS_PER_LAYER, Slot};

use crate::find::{Found, find};
use crate::fit::{
    self, Expectation, FINE, FINE_TOLERANCE_M, FIXED, LayoutSearch, Model, SlotLikelihoods, SlotSet, adjust,
};
use crate::input::Picture;
use crate::raster::turned;
use crate::{Camera, Intrinsics};

pub use overlay::is_overlay;
pub use seen::{SeeError, Seen, SeenBlock};

/// The focal length of a usual webcam or phone as a share of the picture's diagonal, and its spread.
const USUAL_FOCAL: f64 = 0.7;
const UNKNOWN_FOCAL_SD: f64 = 0.25;
/// EXIF rounds to a millimetre, and ignores focusing.
const EXIF_FOCAL_SD: f64 = 0.04;
/// A picture is dark when nearly all of it is below this grey level. It is brightened up to `BRIGHT`.
const DARK: u8 = 40;
const BRIGHT: u8 = 160;
const FEWEST_LAYERS: usize = 4;
/// The least evidence for each piece of edge; for each layer's upright pieces, which blinds and shelves lack; and in all.
const LEAST_SUPPORT: f64 = 0.35;
const LEAST_UPRIGHT: f64 = 1.5;
const LEAST_SCORE: f64 = 50.0;
/// A slot is `?` unless the evidence favours one answer by this much.
const SURE: f64 = 1.0;
/// The same for a block seen face-on. There a gap's lit floor fills the place of an end, so the evidence leans
/// toward blocks, and a gap that wins at all is believed.
const SURE_FACE_ON: f64 = 3.0;
/// Below this a block is tried again with more care.
const DOUBTFUL: f64 = 6.0;
/// In place of [`SURE`] where no face of the slot is in view, and only glimpses and the rest of the tower speak for it.
const SURE_UNSEEN: f64 = 12.0;
/// The cost of a tower of nearly, but not exactly, the usual 54 blocks.
const MISCOUNT: f64 = 7.0;
/// The fit takes the errors of neighbouring pieces of edge as independent, and they are not.
const SIGMA_FACTOR: f64 = 1.3;
/// What no edge shows: a thin block lies lower than its layer's middle, and a long one has its centre farther in.
const SIGMA_FLOOR_M: f64 = 0.00012;

/// What is known of the camera.
#[derive(Clone, Copy, Debug, Default)]
pub struct Known {
    pub intrinsics: Option<Intrinsics>,
    pub table_from_camera: Option<Pose>,
}

/// Finds the tower in a picture, whichever way up that is.
pub fn see(picture: &Picture, known: &Known) -> Result<Seen, SeeError> {
    let (intrinsics, focal_sd, picture_turns) = lens(picture, known)?;
    let (bgr, is_dark) = brightened(&turned(&picture.bgr, picture_turns)?)?;
    let camera = Camera { intrinsics, table_from_camera: known.table_from_camera.unwrap_or_default() };
    let attempt = |turns: usize| -> Result<Found, SeeError> {
        let found = find(&turned(&bgr, turns)?, &intrinsics.turned(turns), focal_sd)?;
        found.and_then(refine).ok_or(if is_dark { SeeError::TooDark } else { SeeError::NoTower })
    };
    let (mut turns, mut found) = match known.table_from_camera {
        Some(_) => (upright_turns(&camera), attempt(upright_turns(&camera))?),
        None => attempt(0).map(|found| (0, found)).or_else(|_| attempt(1).map(|found| (1, found)))?,
    };
    // No camera sees a tower from under the table.
    let is_upside_down = |found: &Found| found.model.camera.table_from_camera.translation.z < 0.0;
    if known.table_from_camera.is_none()
        && is_upside_down(&found)
        && let Ok(righted) = attempt(turns + 2)
    {
        (turns, found) = (turns + 2, righted);
    }
    if let Some(side) = cut_side(&found.model) {
        return Err(SeeError::CutOff(["top", "right", "bottom", "left"][(side + 8 - turns - picture_turns) % 4]));
    }
    if known.table_from_camera.is_some() {
        table::stand_on_table(&mut found, &camera.turned(turns).table_from_camera).ok_or(SeeError::PoseMismatch)?;
    }
    let mut seen = conclude(found, known.table_from_camera.is_none(), turns).ok_or(SeeError::NoTower)?;
    seen.camera.intrinsics = seen.camera.intrinsics.resized(intrinsics.width_px, intrinsics.height_px);
    Ok(Seen { picture_turns, ..seen })
}

/// The intrinsics, the uncertainty of their focal length, and the quarter turns that bring the picture to them.
fn lens(picture: &Picture, known: &Known) -> Result<(Intrinsics, f64, usize), SeeError> {
    let [width_px, height_px] = picture.size_px;
    let Some(intrinsics) = known.intrinsics else {
        let focal_px = picture.focal.unwrap_or(USUAL_FOCAL) * f64::from(width_px).hypot(f64::from(height_px));
        let centre_px = picture.size_px.map(|side| (f64::from(side) - 1.0) / 2.0);
        let uncertainty = if picture.focal.is_some() { EXIF_FOCAL_SD } else { UNKNOWN_FOCAL_SD };
        return Ok((
            Intrinsics { width_px, height_px, focal_px: [focal_px; 2], centre_px, distortion: [0.0; 5] },
            uncertainty,
            0,
        ));
    };
    match [intrinsics.width_px, intrinsics.height_px] {
        size if size == picture.size_px => Ok((intrinsics, FIXED, 0)),
        // The calibration is of the sensor, and EXIF has turned the picture since.
        size if size == [height_px, width_px] && picture.turns % 2 == 1 => Ok((intrinsics, FIXED, 4 - picture.turns)),
        calibration_px => Err(SeeError::SizeMismatch { picture_px: picture.size_px, calibration_px }),
    }
}

/// The quarter turns that bring the table frame's z to the top of the picture.
fn upright_turns(camera: &Camera) -> usize {
    let rise = |turns: &usize| (camera.turned(*turns).table_from_camera * -Vector3::y()).z;
    (0..4).max_by(|a, b| rise(a).total_cmp(&rise(b))).unwrap_or(0)
}

/// A dim picture made bright, and whether it was dark.
fn brightened(bgr: &Mat) -> opencv::Result<(Mat, bool)> {
    let mut levels: Vec<u8> = bgr.data_bytes()?.iter().step_by(101).copied().collect();
    levels.sort_unstable();
    let high = levels[levels.len() * 98 / 100];
    let mut bright = Mat::default();
    bgr.convert_to(&mut bright, -1, (f64::from(BRIGHT) / f64::from(high.max(1))).clamp(1.0, 8.0), 0.0)?;
    Ok((bright, high < DARK))
}

/// Fits every block, and keeps the tower only if the picture bears it out.
fn refine(mut found: Found) -> Option<Found> {
    let Found { model, shots, prior, score } = &mut found;
    adjust(model, shots, prior, &FINE[..1])?;
    let disorder = model.disorder();
    prior.slack = prior.slack.scaled(disorder, disorder);
    adjust(model, shots, prior, &FINE[..2])?;
    crate::find::swing(model, shots, prior);
    fit::slide_strays(model, shots, SlotSet::MAX);
    model.add_below(2);
    *score = fit::refill_closely(model, shots, Expectation { open_below: true, ..Expectation::default() }, 2);
    model.stand_at_origin();
    adjust(model, shots, prior, &FINE[..2])?;
    let support = fit::support(model, shots);
    let upright = fit::evidence(model, shots, SlotSet::MAX, |piece| piece.axis == 2) / model.layers.len().max(1) as f64;
    tracing::debug!(score = *score, support = support.per_piece(), upright, disorder, ?model.size, model.spacing_m, "refined");
    (model.layers.len() >= FEWEST_LAYERS
        && support.per_piece() > LEAST_SUPPORT
        && upright > LEAST_UPRIGHT
        && *score > LEAST_SCORE)
        .then_some(found)
}

/// The side of the picture, clockwise from the top, that the tower touches: there may be more of it beyond.
fn cut_side(model: &Model) -> Option<usize> {
    let Intrinsics { width_px, height_px, .. } = model.camera.intrinsics;
    let tower = model.tower(&Pose::identity());
    let corners: Vec<Point3<f64>> = tower.blocks.iter().flat_map(|block| tower.cuboid(block).corners()).collect();
    corners.iter().filter_map(|corner| model.camera.project(corner)).find_map(|pixel| {
        [pixel.y, f64::from(width_px) - 1.0 - pixel.x, f64::from(height_px) - 1.0 - pixel.y, pixel.x]
            .iter()
            .position(|&room| room < 0.0)
    })
}

/// A tower fits as well with its slots counted from the other side, and noise would decide which. So they are counted
/// from the viewer's left. The bottom layer weighs double, which keeps a tie away from views of a face or a corner.
fn counts_leftward(model: &Model) -> bool {
    let Some(foot) = model.layers.first() else { return false };
    let right = (foot.centre_m - model.camera.table_from_camera.translation.vector).cross(&Vector3::z());
    let [even, odd] = [0, 1].map(|layer| (foot.pose(layer) * Vector3::y()).dot(&right));
    2.0 * even + odd < 0.0
}

/// Settles the layout, and reads off the answer for the picture as it was before `turns`.
fn conclude(found: Found, in_camera: bool, turns: usize) -> Option<Seen> {
    let Found { mut model, shots, mut prior, .. } = found;
    let expectation = Expectation { count: Some((tower::BlockSet::CLASSIC.count, MISCOUNT)), ..Expectation::default() };
    adjust(&mut model, &shots, &prior, &FINE[1..2])?;
    model.add_above(1);
    let readings = fit::Readings::take(&model, &shots);
    // What a doubtful block hides gets its chance to fit as well, or the block would win by having been fitted.
    let likelihoods = SlotLikelihoods::measure(&model, &shots, &readings, FINE_TOLERANCE_M);
    let margins =
        LayoutSearch { likelihoods: &likelihoods, expectation: Expectation::default() }.margins(model.filled());
    let sure = model
        .slots()
        .zip(margins)
        .filter(|&(slot, margin)| margin > DOUBTFUL || likelihoods.facing & fit::bit(slot) == 0);
    let solid = model.filled() & sure.map(|(slot, _)| fit::bit(slot)).sum::<SlotSet>();
    fit::snap(&mut model, &shots, SlotSet::MAX, solid);
    let likelihoods = SlotLikelihoods::measure(&model, &shots, &readings, FINE_TOLERANCE_M);
    let search = LayoutSearch { likelihoods: &likelihoods, expectation };
    model.fill(search.best(model.filled()));
    model.trim_above();
    let margins = search.margins(model.filled());
    prior.slack.is_squared = true;
    let posterior = adjust(&mut model, &shots, &prior, &FINE)?;
    let is_face_on = (likelihoods.facing.count_ones() as usize) < likelihoods.layers * 5 / 2;
    let mark = |slot: Slot| {
        let (mark, needed) = match (model.block(slot).present, is_face_on) {
            (true, false) => ('#', SURE),
            (false, false) => ('.', SURE),
            (true, true) => ('#', SURE_FACE_ON),
            (false, true) => ('.', 0.0),
        };
        let needed = if likelihoods.is_in_view(model.filled(), fit::bit(slot)) { needed } else { SURE_UNSEEN };
        if margins[fit::ordinal(slot)] < needed { '?' } else { mark }
    };
    let row = |layer: usize| (0..SLOTS_PER_LAYER).map(|index| mark(Slot::new(layer, index))).collect();
    let mut layers: Vec<String> = (0..model.layers.len()).map(row).collect();

    model.camera = model.camera.turned(4 - turns % 4);
    let frame_from_tower = if in_camera { model.camera.table_from_camera.inverse() } else { Pose::identity() };
    let block = |slot: Slot| SeenBlock {
        slot,
        pose: frame_from_tower * model.block_pose(slot),
        sigma_m: posterior
            .position_sd_m(&model, slot, in_camera)
            .map(|sd_m| (SIGMA_FACTOR * sd_m).hypot(SIGMA_FLOOR_M)),
    };
    let mut blocks: Vec<_> =
        model.slots().filter(|slot| layers[slot.layer].as_bytes()[slot.index] == b'#').map(block).collect();
    if counts_leftward(&model) {
        model.reverse_slots();
        layers.iter_mut().for_each(|row| *row = row.chars().rev().collect());
        for block in &mut blocks {
            block.slot.index = SLOTS_PER_LAYER - 1 - block.slot.index;
            block.pose = frame_from_tower * model.block_pose(block.slot);
        }
        blocks.sort_by_key(|block| block.slot);
    }
    let tower = model.tower(&Pose::identity());
    (layers.len() >= FEWEST_LAYERS).then_some(Seen {
        layers,
        blocks,
        tower,
        camera: model.camera,
        model,
        picture_turns: 0,
    })
}
