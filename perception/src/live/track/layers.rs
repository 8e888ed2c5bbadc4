//! The shift of the layers above a pushed block, from patches of their seams and grain.
//!
//! One camera sees only motion across its line of sight, so a layer's motion is taken to be a slide
//! along the push and a twist about the vertical. Patches that a shadow or the tool spoils are outvoted.

use nalgebra::{Matrix2, Point2, Point3, Vector2, Vector3};
use tower::{Cuboid, Slot};

use crate::live::patch::{self, Patch};
use crate::plane::{Plane, Screens, Window, median};

/// Higher layers ride on these.
const MOST_LAYERS: usize = 8;
const PATCHES_PER_LAYER: usize = 16;
/// Patches with less detail than this, in grey levels squared, show little but noise.
const LEAST_DETAIL: f32 = 90.0;
const FEWEST_PATCHES: usize = 4;
/// A patch may overhang the tower's outline by this much: enough to hold the edge, and little of what is behind.
const OVERHANG_PX: f64 = 3.5;
/// Smoothing and JPEG make neighbouring pixels err together, so a patch errs this much more than its noise suggests.
const SIGMA_SCALE: f64 = 3.5;
const LEAST_SIGMA_PX: f64 = 0.05;
/// New light or a new background moves the look of an edge by about this much for each factor of e in contrast.
const RELIT_PX: f64 = 1.5;
const LEAST_CORRELATION: f32 = 0.75;
/// How far a sudden jump is searched for.
const JUMP_PX: i32 = 24;
/// A twist is measured by the motion that it gives a side block's centre, and expected to be about this small.
const TWIST_PRIOR_M: f64 = 0.0005;
/// Standard deviations taken off the shift of one layer, and of several together, so that noise is not reported.
const DOUBT: [f64; 2] = [4.0, 1.0];

struct Feature {
    patch: Patch,
    point: Point3<f64>,
    /// Counted from the lowest that is tracked.
    layer: usize,
    /// Its motion in the picture for a metre of slide, and of twist.
    px_per_m: Matrix2<f64>,
}

struct Reading {
    layer: usize,
    px_per_m: Vector2<f64>,
    shift_px: f64,
    sigma_px: f64,
}

pub struct LayerTracker {
    features: Vec<Feature>,
    /// The slide and twist of them all in the last frame.
    motion_m: Vector2<f64>,
}

/// The layer and the point at which a pixel's ray first meets a block.
fn first_hit(window: &Window, blocks: &[(Slot, Cuboid)], pixel: Point2<f64>) -> Option<(usize, Point3<f64>)> {
    let (eye, ray) = (window.eye(), window.ray(&pixel));
    let depths = blocks.iter().filter_map(|(slot, block)| {
        let to_centre = block.pose.translation.vector - eye.coords;
        if to_centre.cross(&ray).norm_squared() > block.half_extents_m.norm_squared() * ray.norm_squared() {
            return None;
        }
        let (start, step) = (block.pose.inverse_transform_point(&eye), block.pose.inverse_transform_vector(&ray));
        let middle = -start.coords.component_div(&step);
        let half = block.half_extents_m.component_div(&step).abs();
        Some((slot.layer, (middle - half).max())).filter(|&(_, enter)| enter > 0.0 && enter < (middle + half).min())
    });
    depths.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(layer, depth)| (layer, eye + ray * depth))
}

impl LayerTracker {
    pub fn start(
        picture: &Plane,
        window: &Window,
        blocks: &[(Slot, Cuboid)],
        pushed_layer: usize,
        occluders: &[Cuboid],
    ) -> Result<Self, String> {
        let tracked = pushed_layer + 1..pushed_layer + 1 + MOST_LAYERS;
        let above: Vec<_> = blocks.iter().filter(|(slot, _)| tracked.contains(&slot.layer)).collect();
        let axis =
            above.iter().map(|(_, block)| block.pose.translation.vector).sum::<Vector3<f64>>() / above.len() as f64;
        let lever_m = above.first().map_or(1.0, |(_, block)| 2.0 * block.half_extents_m.y);
        let corners = above.iter().flat_map(|(_, block)| block.corners()).filter_map(|at| window.camera.project(&at));
        let (low, high) =
            corners.fold((Point2::new(1e9, 1e9), Point2::origin()), |(low, high), at| (low.inf(&at), high.sup(&at)));
        let places =
            |axis: usize, size: usize| (low[axis] as usize..size.min(high[axis] as usize)).step_by(patch::SIDE / 2);

        let corners = places(1, picture.height).flat_map(|y| places(0, picture.width).map(move |x| [x, y]));
        let mut patches: Vec<_> = corners.filter_map(|corner| Patch::new(picture, corner)).collect();
        patches.retain(|patch| patch.sideways_detail() > LEAST_DETAIL);
        patches.sort_by_cached_key(|patch| std::cmp::Reverse(patch.sideways_detail() as u32));
        let mut features: Vec<Feature> = Vec::new();
        let (mut counts, arm) = ([0; MOST_LAYERS], Screens::new(window, occluders, 0.0));
        for patch in patches {
            let overlaps = |other: &Feature| (other.patch.centre() - patch.centre()).amax() < patch::SIDE as f64;
            if features.iter().any(overlaps) {
                continue;
            }
            let hit = |x: f64, y: f64| {
                let reach_px = patch::SIDE as f64 / 2.0 - OVERHANG_PX;
                let hit = first_hit(
                    window,
                    blocks,
                    patch.centre() + Vector2::new(x * reach_px, y * patch::SIDE as f64 / 2.0),
                );
                hit.filter(|(layer, _)| *layer >= tracked.start)
            };
            let Some((layer, point)) = hit(0.0, 0.0) else { continue };
            let layer = layer - tracked.start;
            let rim = [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (-1.0, 0.0), (1.0, 0.0)];
            if counts.get(layer).is_none_or(|&count| count >= PATCHES_PER_LAYER)
                || arm.hide(&point)
                || rim.iter().any(|&(x, y)| hit(x, y).is_none())
            {
                continue;
            }
            let ways = [Vector3::x(), Vector3::z().cross(&(point.coords - axis)) / lever_m];
            let [Some(slide), Some(twist)] = ways.map(|way| window.project_step(&point, &(way * 1e-4))) else {
                continue;
            };
            counts[layer] += 1;
            features.push(Feature { patch, point, layer, px_per_m: Matrix2::from_columns(&[slide.1, twist.1]) * 1e4 });
        }
        if features.len() < FEWEST_PATCHES {
            return Err("too little shows of the layers above the block to watch them; \
                        light the tower better, or move the camera so that the arm hides less"
                .into());
        }
        Ok(Self { features, motion_m: Vector2::zeros() })
    }

    pub fn shift_m(&mut self, picture: &Plane, arm: &Screens) -> Result<f64, String> {
        let in_view = self.features.iter().filter(|feature| !arm.hide(&feature.point));
        let in_view: Vec<_> = in_view.collect();
        let mut readings = read(picture, &in_view, &self.motion_m);
        if 2 * readings.len() < in_view.len() {
            let after_jump = read(picture, &in_view, &jump_m(picture, &in_view, &self.motion_m));
            readings = std::cmp::max_by_key(after_jump, readings, Vec::len);
        }
        let Some((motion_m, _)) = fit(&readings).filter(|_| 5 * readings.len() >= in_view.len()) else {
            return Err("the layers above the block can no longer be seen: they have fallen, \
                        or something hides them; look at the tower again"
                .into());
        };
        self.motion_m = motion_m;
        readings.sort_by_key(|reading| reading.layer);
        // What moves carries the layers on top of it along, so each layer is tried alone and with all above it.
        let (mut largest_m, mut rest) = (0.0_f64, &readings[..]);
        for layer in readings.chunk_by(|a, b| a.layer == b.layer) {
            let with_rest =
                (rest.len() > layer.len() && 2 * rest.len() >= readings.len()) || rest.len() == readings.len();
            for (group, doubt) in [(layer, DOUBT[0])].into_iter().chain(with_rest.then_some((rest, DOUBT[1]))) {
                let Some((motion_m, covariance)) = fit(group) else { continue };
                // The twist adds to the slide at one side block and takes from it at the other.
                for side in [-1.0, 0.0, 1.0].map(|side| Vector2::new(1.0, side)) {
                    largest_m =
                        largest_m.max(side.dot(&motion_m).abs() - doubt * side.dot(&(covariance * side)).sqrt());
                }
            }
            rest = &rest[layer.len()..];
        }
        Ok(largest_m)
    }
}

fn read(picture: &Plane, features: &[&Feature], motion_m: &Vector2<f64>) -> Vec<Reading> {
    let reading = |feature: &&Feature| {
        let found = feature.patch.find(picture, (feature.px_per_m * motion_m).cast())?;
        (found.correlation > LEAST_CORRELATION).then(|| Reading {
            layer: feature.layer,
            px_per_m: feature.px_per_m.row(0).transpose(),
            shift_px: found.shift_px.x.into(),
            sigma_px: (SIGMA_SCALE * f64::from(found.sigma_px))
                .hypot(LEAST_SIGMA_PX)
                .hypot(RELIT_PX * f64::from(found.gain.ln())),
        })
    };
    features.iter().filter_map(reading).collect()
}

/// The further slide at which the patches look most like themselves.
fn jump_m(picture: &Plane, features: &[&Feature], motion_m: &Vector2<f64>) -> Vector2<f64> {
    let px_per_m = f64::from(median(features.iter().map(|feature| feature.px_per_m.column(0).norm() as f32)));
    let tried = (-JUMP_PX..=JUMP_PX).map(|px| motion_m + Vector2::x() * f64::from(px) / px_per_m).map(|motion_m| {
        let likeness = |feature: &&Feature| feature.patch.likeness(picture, (feature.px_per_m * motion_m).cast());
        (motion_m, features.iter().filter_map(likeness).map(|(correlation, _)| correlation.powi(3)).sum::<f32>())
    });
    tried.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(*motion_m, |(best, _)| best)
}

/// The slide and twist that most readings agree on, and their covariance.
fn fit(readings: &[Reading]) -> Option<(Vector2<f64>, Matrix2<f64>)> {
    /// The errors, in standard deviations, at which a reading counts a quarter, step by step.
    const TOLERANCES: [f64; 5] = [12.0, 6.0, 3.0, 3.0, 3.0];
    if readings.len() < FEWEST_PATCHES {
        return None;
    }
    let slide_m = median(readings.iter().map(|reading| (reading.shift_px / reading.px_per_m.x) as f32));
    let (mut motion_m, mut covariance) = (Vector2::new(f64::from(slide_m), 0.0), Matrix2::zeros());
    for tolerance in TOLERANCES {
        let (mut normal, mut pull) = (Matrix2::new(1.0, 0.0, 0.0, TWIST_PRIOR_M.powi(-2)), Vector2::zeros());
        for Reading { px_per_m, shift_px, sigma_px, .. } in readings {
            let error = (shift_px - px_per_m.dot(&motion_m)) / sigma_px;
            let weight = (sigma_px * (1.0 + (error / tolerance).powi(2))).powi(-2);
            normal += px_per_m * px_per_m.transpose() * weight;
            pull += px_per_m * (weight * shift_px);
        }
        covariance = normal.try_inverse()?;
        motion_m = covariance * pull;
    }
    Some((motion_m, covariance))
}
