//! The tower in a single picture: its layers, and each block's pose with its uncertainty.

mod count;
mod fitted;
mod marks;
mod merge;
mod overlay;
mod seen;
mod table;
#[cfg(test)]
mod tests;

use nalgebra::Vector3;
use opencv::core::Mat;
use opencv::prelude::*;
use tower::{Colour, Mark, Pose, SLOTS_PER_LAYER, Slot};

use crate::find::{Found, find};
use crate::fit::{FIXED, Model};
use crate::identify::{Sight, identify};
use crate::input::Picture;
use crate::raster::turned;
use crate::{Camera, Intrinsics};

use fitted::Fitted;
pub use overlay::{Advised, is_overlay};
pub use seen::{SeeError, Seen, SeenBlock};

/// The focal length of a usual webcam or phone as a share of the picture's diagonal, and its spread.
const USUAL_FOCAL: f64 = 0.7;
const UNKNOWN_FOCAL_SD: f64 = 0.35;
/// EXIF rounds to a millimetre, and ignores focusing.
const EXIF_FOCAL_SD: f64 = 0.04;
/// A picture is dark when nearly all of it is below this grey level. It is brightened up to `BRIGHT`.
const DARK: u8 = 40;
const BRIGHT: u8 = 160;
/// The fit takes the errors of neighbouring pieces of edge as independent, and they are not.
const SIGMA_FACTOR: f64 = 1.3;
/// What no edge shows: a thin block lies lower than its layer's middle, and a long one has its centre farther in.
const SIGMA_FLOOR_M: f64 = 0.00012;
/// Where the blocks are placed by the map of faces alone.
const SIGMA_WITHOUT_EDGES_M: f64 = 0.002;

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
    let attempt = |turns: usize| -> Result<Option<(usize, Found)>, SeeError> {
        let found = find(&turned(&bgr, turns)?, &intrinsics.turned(turns), focal_sd)?;
        Ok(found.filter(count::is_a_tower).map(|found| (turns, found)))
    };
    let ways = if known.table_from_camera.is_some() { vec![upright_turns(&camera)] } else { vec![0, 1, 3] };
    let first = ways.into_iter().find_map(|turns| attempt(turns).transpose()).transpose()?;
    let (mut turns, mut found) = first.ok_or(if is_dark { SeeError::TooDark } else { SeeError::NoTower })?;
    // No camera sees a tower from under the table.
    if known.table_from_camera.is_none() && found.model.camera.table_from_camera.translation.z < 0.0 {
        (turns, found) = attempt(turns + 2)?
            .filter(|(_, righted)| righted.model.camera.table_from_camera.translation.z > 0.0)
            .unwrap_or((turns, found));
    }
    let mut fitted = Fitted::new(found, &turned(&bgr, turns)?, turns + picture_turns)?;
    if known.table_from_camera.is_some() {
        table::stand_on_table(&mut fitted, &camera.turned(turns).table_from_camera).ok_or(SeeError::PoseMismatch)?;
    }
    let mut seen = conclude(fitted, known.table_from_camera.is_none(), turns).ok_or(SeeError::NoTower)?;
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

/// A tower fits as well with its slots counted from the other side, and noise would decide which. So they are counted
/// from the viewer's left. The bottom layer weighs double, which keeps a tie away from views of a face or a corner.
fn counts_leftward(model: &Model) -> bool {
    let Some(foot) = model.layers.first() else { return false };
    let right = (foot.centre_m - model.camera.table_from_camera.translation.vector).cross(&Vector3::z());
    let [even, odd] = [0, 1].map(|layer| (foot.pose(layer) * Vector3::y()).dot(&right));
    2.0 * even + odd < 0.0
}

/// Reads off the answer for the picture as it was before `turns`.
fn conclude(mut fitted: Fitted, in_camera: bool, turns: usize) -> Option<Seen> {
    let mut layers = marks::settle(&mut fitted);
    let posterior = fitted.finish()?;
    let (mut model, floor_m) = (fitted.model, if fitted.has_edges { SIGMA_FLOOR_M } else { SIGMA_WITHOUT_EDGES_M });
    let standing = model.tower(&Pose::identity());
    let blocks = standing.blocks.iter().map(|block| (block.slot, standing.cuboid(block))).collect();
    let sight = Sight { raster: &fitted.shots[0].raster, camera: model.camera, blocks, occluders: &[] };
    let identities = identify(&[sight], &Colour::ALL, &Vec::from_iter(Mark::all()));
    model.camera = model.camera.turned(4 - turns % 4);
    let frame_from_tower = if in_camera { model.camera.table_from_camera.inverse() } else { Pose::identity() };
    let block = |slot: Slot| SeenBlock {
        slot,
        pose: frame_from_tower * model.block_pose(slot),
        identity: identities.of(slot),
        sigma_m: posterior.position_sd_m(&model, slot, in_camera).map(|sd_m| (SIGMA_FACTOR * sd_m).hypot(floor_m)),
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
    Some(Seen { layers, blocks, tower, camera: model.camera, model, picture_turns: 0 })
}
