//! How far a pushed block has gone, from the upright edges of its ends.
//!
//! Its grain is no guide, since the end sinks into shadow. Each edge's path is scanned for a sharp
//! upright line that the reference did not have.

use nalgebra::{Point2, Point3, Vector2, Vector3};
use tower::Cuboid;

use crate::plane::{Plane, Window, hidden};

/// The path is scanned in steps of this share of the block's length, from a little behind its start.
const STEP: f64 = 1.0 / 300.0;
const STEPS_BEHIND: usize = 12;
const STEPS: usize = 240;
/// Heights along an edge as shares of half the thickness, below and above the probe's rod.
const HEIGHTS: [[f64; 3]; 2] = [[-0.75, -0.6, -0.45], [0.45, 0.6, 0.75]];
/// Boxes are shrunk by this before they are taken to hide an edge, which lies on their very surface.
const GRAZE_M: f64 = 0.0008;
/// A box that is thinner than this both ways is a rod. Others may be this far off, once the tool has been seen.
const ROD_M: f64 = 0.008;
const ARM_MARGIN_M: f64 = 0.003;
/// A line must gain this many grey levels to be new.
const NEW_LINE: f32 = 3.0;
/// The best place must beat all others by this factor.
const LEAD: f32 = 1.4;
/// And reach this share of any new line at the start.
const START_SHARE: f32 = 0.6;
/// Within this many steps two places are the same line. The neighbours' edges at the start are not new.
const SAME_LINE_STEPS: usize = 8;
/// The block cannot outrun the tool that pushes it by more than the error of the arm's own reckoning.
const OUTRUN_M: f64 = 0.002;
/// The share of the start's lines that may change while the block is still taken to be there.
const UNMOVED_CHANGE: f32 = 0.3;

/// One edge at one step.
struct Place {
    point: Point3<f64>,
    pixels: [[Point2<f64>; 3]; 2],
    /// Its line in the reference, below and above.
    before: [f32; 2],
}

pub struct BlockTracker {
    step_m: f64,
    /// For each step, the edges that the tower would not hide there.
    places: Vec<Vec<Place>>,
}

/// The sharp part of the sideways slope of brightness, below and above. A shadow's soft edge has none.
fn line(picture: &Plane, pixels: &[[Point2<f64>; 3]; 2]) -> Option<[f32; 2]> {
    let rise = |pixel: Point2<f64>, px: f64| {
        Some(picture.at(pixel + Vector2::x() * px)? - picture.at(pixel - Vector2::x() * px)?)
    };
    let sharp = |&pixel: &Point2<f64>| Some((rise(pixel, 1.0)? - rise(pixel, 3.0)? / 3.0) / 3.0);
    Some([pixels[0].iter().map(sharp).sum::<Option<f32>>()?, pixels[1].iter().map(sharp).sum::<Option<f32>>()?])
}

impl BlockTracker {
    pub fn start(picture: &Plane, window: &Window, block: &Cuboid, others: &[Cuboid]) -> Self {
        let half = block.half_extents_m;
        let step_m = 2.0 * half.x * STEP;
        let places_at = |step: usize| {
            let slid = block.moved(&(Vector3::x() * (step as f64 - STEPS_BEHIND as f64) * step_m).into());
            let place = |(x, y): (f64, f64)| {
                let at = |height: f64| slid.pose * Point3::new(x * half.x, y * half.y, height * half.z);
                let point = at(HEIGHTS[0][1]);
                if hidden(window, &[slid], -GRAZE_M, &point) || hidden(window, others, -GRAZE_M, &point) {
                    return None;
                }
                let (middle, up) = window.project_step(&at(0.0), &(at(1.0) - at(0.0)))?;
                let pixels = HEIGHTS.map(|heights| heights.map(|height| middle + up * height));
                Some(Place { point, pixels, before: line(picture, &pixels)? })
            };
            [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)].into_iter().filter_map(place).collect()
        };
        Self { step_m, places: (0..STEPS).map(places_at).collect() }
    }

    /// `advance_m` is the farthest that the tool has gone.
    pub fn travel_m(&self, picture: &Plane, window: &Window, occluders: &[Cuboid], advance_m: f64) -> Option<f64> {
        let reach = STEPS_BEHIND.saturating_add(((advance_m + OUTRUN_M) / self.step_m) as usize).min(STEPS);
        // The rod is too thin to hide an edge, and the heights avoid it.
        let is_bulky = |part: &&Cuboid| part.half_extents_m.iter().filter(|&&half_m| half_m > ROD_M / 2.0).count() > 1;
        let bulky: Vec<_> = occluders.iter().filter(is_bulky).copied().collect();
        let lines = |step: usize| {
            let in_view = self.places[step].iter().filter(|place| !hidden(window, &bulky, ARM_MARGIN_M, &place.point));
            in_view.filter_map(|place| Some((place.before, line(picture, &place.pixels)?)))
        };

        let (mut kept, mut changed) = (0.0, 0.0);
        for (before, now) in (STEPS_BEHIND - 4..STEPS_BEHIND + 4).flat_map(lines) {
            kept += (before[0] + before[1]).powi(2);
            changed += (now[0] + now[1] - before[0] - before[1]).powi(2);
        }
        if kept > (4.0 * NEW_LINE).powi(2) && changed < UNMOVED_CHANGE.powi(2) * kept {
            return Some(0.0);
        }

        let novelty = |(before, now): ([f32; 2], [f32; 2])| {
            let gained = (now[0].abs() - before[0].abs()).min(now[1].abs() - before[1].abs());
            if now[0] * now[1] > 0.0 { gained.max(0.0) } else { 0.0 }
        };
        let score = |step: usize| lines(step).map(novelty).sum::<f32>();
        let first = STEPS_BEHIND + SAME_LINE_STEPS;
        let at_start = (STEPS_BEHIND..first).map(score).fold(0.0, f32::max);
        let scores: Vec<f32> = (first..reach).map(score).collect();
        // A seam is two slopes side by side, so the scores are pooled over its width.
        let around = |at: usize| at.saturating_sub(3)..(at + 4).min(scores.len());
        let pooled = |at: usize| scores[around(at)].iter().sum::<f32>() / 4.0;
        let best = (0..scores.len()).max_by(|&a, &b| pooled(a).total_cmp(&pooled(b)))?;
        let rival = (0..scores.len()).filter(|at| at.abs_diff(best) > SAME_LINE_STEPS).map(pooled).fold(0.0, f32::max);
        // While the edge is still near its start, what shows further on is only its bevel.
        (pooled(best) > NEW_LINE.max(LEAD * rival).max(START_SHARE * at_start)).then(|| {
            let middle = around(best).map(|at| at as f32 * scores[at]).sum::<f32>() / (4.0 * pooled(best));
            (f64::from(middle) + SAME_LINE_STEPS as f64) * self.step_m
        })
    }
}
