//! Tells that the camera was bumped or covered, by corners in the room that should stay where they are.

use nalgebra::{Matrix3, Point2, UnitQuaternion, Vector2, Vector3};

use super::mask::Mask;
use crate::job::CameraTrouble;
use crate::live::patch::{self, Patch};
use crate::plane::{Plane, Window};

/// The best corner is taken from each square this many pixels wide.
const CELL: usize = 24;
/// In grey levels squared.
const LEAST_DETAIL: f32 = 150.0;
const FEWEST: usize = 5;
/// A landmark within this many camera pixels of its place has stayed; it is about 0.8 mm at the tower.
const STAYED_PX: f32 = 1.5;
const LEAST_CORRELATION: f32 = 0.85;
/// A spectator and a hand together hide fewer landmarks than this leaves.
const LEAST_STAYED_SHARE: f32 = 0.15;
/// A landmark with less of its contrast is blank.
const BLANK_SHARE: f32 = 0.3;
/// A picture is blank when fewer than this share of its pixels differ from the next but one by `EDGE_LEVELS`.
/// The tower's outline alone gives several times as many.
const LEAST_EDGE_SHARE: f32 = 0.002;
const EDGE_LEVELS: f32 = 8.0;

/// A corner may have been chosen on a spectator. So in every so many frames each gains or loses a vote by whether it has
/// stayed, up to this many either way, and one that is behind does not count.
const FRAMES_A_VOTE: u32 = 8;
const MOST_VOTES: i8 = 5;

/// A nudge moves the picture by no more than this many of its pixels, which leaves the backdrop usable. At least this share of
/// the landmarks must agree on it, each to within this much.
const LARGEST_NUDGE_PX: f64 = 2.0;
const AGREEING_SHARE: f64 = 0.4;
const AGREES_PX: f64 = 0.25;

pub struct Landmarks {
    patches: Vec<(Patch, i8)>,
    frames: u32,
}

pub fn is_blank(picture: &Plane) -> bool {
    let edges_in =
        |row: &[f32]| row.iter().zip(row.iter().skip(2)).filter(|(a, b)| (*a - *b).abs() > EDGE_LEVELS).count();
    let edges: usize = picture.values.chunks_exact(picture.width).map(edges_in).sum();
    (edges as f32) < LEAST_EDGE_SHARE * picture.values.len() as f32
}

fn is_clear(busy: &Mask, [x, y]: [usize; 2]) -> bool {
    (y..y + patch::SIDE)
        .all(|y| busy.bits.get(y * busy.width + x..).is_some_and(|row| !row.iter().take(patch::SIDE).any(|&bit| bit)))
}

impl Landmarks {
    /// `busy` holds the pixels where the rig itself moves.
    pub fn choose(picture: &Plane, busy: &Mask) -> Self {
        let grid = |left: usize, top: usize, width: usize, height: usize, step: usize| {
            (top..top + height).step_by(step).flat_map(move |y| (left..left + width).step_by(step).map(move |x| [x, y]))
        };
        let best_in = |[x, y]: [usize; 2]| {
            let corners = grid(x, y, CELL, CELL, patch::SIDE / 2).filter(|&corner| is_clear(busy, corner));
            let patches = corners.filter_map(|corner| Patch::new(picture, corner));
            patches.max_by(|a, b| a.least_detail().total_cmp(&b.least_detail()))
        };
        let best = grid(2, 2, picture.width, picture.height, CELL).filter_map(best_in);
        Self {
            patches: best.filter(|patch| patch.least_detail() > LEAST_DETAIL).map(|patch| (patch, 0)).collect(),
            frames: 0,
        }
    }

    /// How the camera has turned in its own frame, if it has only been nudged.
    pub fn nudge(&self, window: &Window, picture: &Plane, busy: &Mask) -> Option<UnitQuaternion<f64>> {
        let counted = self.patches.iter().filter(|(patch, votes)| *votes >= 0 && is_clear(busy, patch.corner));
        let least = FEWEST.max((AGREEING_SHARE * counted.clone().count() as f64) as usize);
        let ray = |pixel: Point2<f64>| window.camera.intrinsics.ray(&pixel).normalize();
        let rays = |(patch, _): &(Patch, i8)| {
            let found = patch.find(picture, Vector2::zeros()).filter(|at| at.correlation > LEAST_CORRELATION)?;
            Some([ray(patch.centre() + found.shift_px.cast()), ray(patch.centre())])
        };
        let (all, px_per_rad): (Vec<_>, _) = (counted.filter_map(rays).collect(), window.camera.intrinsics.focal_px[0]);
        let mut turn_rad = Vector3::zeros();
        for within_px in [2.0 * LARGEST_NUDGE_PX, 4.0 * AGREES_PX, 2.0 * AGREES_PX, AGREES_PX] {
            let agrees =
                |[now, then]: &&[Vector3<f64>; 2]| (now + turn_rad.cross(now) - then).norm() * px_per_rad < within_px;
            let agreeing =
                Some(Vec::from_iter(all.iter().filter(agrees))).filter(|agreeing| agreeing.len() >= least)?;
            let normal: Matrix3<f64> =
                agreeing.iter().map(|[now, _]| Matrix3::identity() - now * now.transpose()).sum();
            turn_rad = normal.try_inverse()? * agreeing.iter().map(|[now, then]| now.cross(then)).sum::<Vector3<f64>>();
        }
        (turn_rad.norm() * px_per_rad < LARGEST_NUDGE_PX).then(|| UnitQuaternion::new(turn_rad))
    }

    pub fn trouble(&mut self, picture: &Plane, busy: &Mask, shrink: u32) -> Option<CameraTrouble> {
        let counted = self.patches.iter().filter(|(patch, votes)| *votes >= 0 && is_clear(busy, patch.corner));
        let in_view: Vec<_> = counted.map(|(patch, _)| patch).collect();
        let has_stayed = |patch: &Patch| {
            let found = patch.find(picture, Vector2::zeros());
            found.is_some_and(|at| {
                at.correlation > LEAST_CORRELATION && at.shift_px.norm() * (shrink as f32) < STAYED_PX
            })
        };
        let enough = (LEAST_STAYED_SHARE * in_view.len() as f32).ceil() as usize;
        if in_view.len() < FEWEST || in_view.iter().filter(|patch| has_stayed(patch)).take(enough).count() == enough {
            self.frames += 1;
            if self.frames.is_multiple_of(FRAMES_A_VOTE) {
                for (patch, votes) in self.patches.iter_mut().filter(|(patch, _)| is_clear(busy, patch.corner)) {
                    *votes = (*votes + if has_stayed(patch) { 1 } else { -1 }).clamp(-MOST_VOTES, MOST_VOTES);
                }
            }
            return None;
        }
        let contrasts = in_view.iter().filter_map(|patch| patch.likeness(picture, Vector2::zeros()));
        let blank = contrasts.filter(|&(_, contrast)| contrast < BLANK_SHARE).count();
        Some(if 5 * blank > 4 * in_view.len() { CameraTrouble::Covered } else { CameraTrouble::Bumped })
    }
}
