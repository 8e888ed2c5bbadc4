//! Finds a tower in one picture, with nothing known of where it stands or of its blocks' proportions.
//!
//! A network maps the tower's faces: first in the whole picture, and then close up. Layers are laid on that map from its
//! surest cell outward.

mod grow;
mod map;
mod network;
mod panel;
mod seed;

use nalgebra::Point2;
use opencv::core::{Mat, Rect};
use opencv::prelude::*;
use tower::{SLOTS_PER_LAYER, Slot};

use crate::Intrinsics;
use crate::fit::{FREE, Model, Prior, Slack, Uncertainty};
use map::{Cell, Face, FaceMap};
use panel::Panel;

/// The longer side of each picture in which the tower is sought. The network knows blocks from 34 to 112 pixels long.
const SEARCH_PX: [f64; 3] = [224.0, 448.0, 896.0];
const CLOSE_UP_LENGTH_PX: f64 = 70.0;
const LEAST_LAYER_PX: f64 = 14.0;
/// A tower with this much support ends the search, and one with less than the second is none.
const CONVINCING: f64 = 2.5;
const LEAST_SUPPORT: f64 = 1.0;
const MOST_SEEDS: usize = 4;
/// A close-up takes in this many layers beyond each end, and this many block lengths to each side.
const SPARE_LAYERS: usize = 4;
const SPARE_LENGTHS: f64 = 0.35;
const MOST_CLOSE_UPS: usize = 3;
/// How many times as far out of line as in a tidy tower the layers may lie.
const DISORDER: f64 = 2.0;
/// A tower is not cut off if the picture shows this share of a layer beyond its end.
const SLIVER: f64 = 0.12;
/// A third of a panel counts fully once it is this many cells wide.
const PLAIN_CELLS: f64 = 2.0;

/// A tower with its foot at the origin and every slot filled.
pub(crate) struct Found {
    pub model: Model,
    pub prior: Prior,
    maps: Vec<FaceMap>,
}

/// `focal_sd` is the focal length's standard deviation, as a share.
pub(crate) fn find(bgr: &Mat, intrinsics: &Intrinsics, focal_sd: f64) -> opencv::Result<Option<Found>> {
    let whole = Rect::new(0, 0, bgr.cols(), bgr.rows());
    let intrinsics = &intrinsics.resized(whole.width as u32, whole.height as u32);
    let mut best: Option<(f64, Found)> = None;
    for side_px in SEARCH_PX {
        let maps = [FaceMap::of(bgr, whole, side_px / f64::from(whole.width.max(whole.height)), false)?];
        let (mut seeds, mut towers) = (seed::promising(&maps[0]), Vec::new());
        for _ in 0..MOST_SEEDS {
            let Some(&cell) = seeds.first() else { break };
            let mut model = seed::guess(cell, intrinsics);
            let (prior, first_part) = (prior(&model, focal_sd), surroundings(&model, whole, 0));
            let support = grow::grow(&mut model, &maps, &prior);
            tracing::debug!(side_px, support, layers = model.layers.len(), "grew a guess");
            let part = if support.is_some() { surroundings(&model, whole, 0) | first_part } else { first_part };
            seeds.retain(|other| !part.contains((other.pixel.x as i32, other.pixel.y as i32).into()));
            towers.extend(support.map(|support| (support, Found { model, prior, maps: Vec::new() })));
        }
        best = best.into_iter().chain(towers).max_by(|a, b| a.0.total_cmp(&b.0));
        let is_large = |found: &Found| length_px(&found.model) > 8.0 * maps[0].cell_px.x;
        if best.as_ref().is_some_and(|(support, found)| *support > CONVINCING && is_large(found)) {
            break;
        }
    }
    best.filter(|(support, _)| *support > LEAST_SUPPORT).map_or(Ok(None), |(_, found)| close_up(bgr, whole, found))
}

fn close_up(bgr: &Mat, whole: Rect, Found { mut model, mut prior, mut maps }: Found) -> opencv::Result<Option<Found>> {
    let mut part = Rect::default();
    for _ in 0..MOST_CLOSE_UPS {
        let needed = surroundings(&model, whole, SPARE_LAYERS / 2);
        if needed.empty() || (!maps.is_empty() && (needed & part).height == needed.height) {
            break;
        }
        part = surroundings(&model, whole, SPARE_LAYERS);
        maps = vec![FaceMap::of(bgr, part, CLOSE_UP_LENGTH_PX / length_px(&model), false)?];
        prior.centre.size.thickness_m = thickness(&maps[0]) * model.size.length_m;
        // A guess from afar may be a layer out along part of the tower, so a fresh one competes with it.
        let fresh = seed::promising(&maps[0]).first().map(|cell| seed::guess(cell, &prior.centre.camera.intrinsics));
        let grown = [Some(model), fresh]
            .into_iter()
            .flatten()
            .filter_map(|mut model| Some((grow::grow(&mut model, &maps, &prior)?, model)));
        let Some((support, best)) = grown.max_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(None) };
        tracing::debug!(support, layers = best.layers.len(), ?best.size, "looked closely");
        model = best;
    }
    if maps.is_empty() {
        return Ok(None);
    }
    // A second opinion, from the mirror image, and large enough for the layers that are farthest or most foreshortened.
    let ends = [0, model.layers.len() - 1].into_iter().flat_map(|layer| Panel::of_layer(&model, layer));
    let least_px = ends
        .filter_map(|panel| Some((panel.pixel(0.0, 1.0)? - panel.pixel(0.0, 0.0)?).norm()))
        .fold(f64::MAX, f64::min);
    let usual = CLOSE_UP_LENGTH_PX / length_px(&model);
    maps.push(FaceMap::of(bgr, part, (LEAST_LAYER_PX / least_px).clamp(1.1 * usual, 1.5 * usual), true)?);
    Ok(grow::grow(&mut model, &maps, &prior).map(|_| Found { model, prior, maps }))
}

/// Of a block in the middle of the tower, if it lay across the line of sight.
pub(crate) fn length_px(model: &Model) -> f64 {
    let depth_m =
        model.camera.table_from_camera.inverse_transform_point(&model.middle_m()).z - model.size.length_m / 2.0;
    model.camera.intrinsics.focal_px[0] * model.size.length_m / depth_m.max(model.size.length_m)
}

/// As a share of the length.
fn thickness(map: &FaceMap) -> f64 {
    let total = |measure: fn(&Cell) -> f64| map.cells.iter().map(|cell| cell.confidence() * measure(cell)).sum::<f64>();
    total(|cell| cell.thickness) / total(|_| 1.0).max(1e-9)
}

/// The part of the picture that shows the tower, and `spare` layers beyond each of its ends.
fn surroundings(model: &Model, whole: Rect, spare: usize) -> Rect {
    let tower = model.tower(&tower::Pose::identity());
    let corners = tower.blocks.iter().flat_map(|block| tower.cuboid(block).corners());
    let pixels = corners.filter_map(|corner| model.camera.project(&corner));
    let (low, high) = pixels
        .fold((Point2::new(1e6, 1e6), Point2::origin()), |(low, high), pixel| (low.inf(&pixel), high.sup(&pixel)));
    let margin_px = nalgebra::Vector2::new(SPARE_LENGTHS, spare as f64 * model.size.thickness_m / model.size.length_m)
        * length_px(model);
    let [low, high] = [low - margin_px, high + margin_px].map(|pixel| pixel.map(|at| at.clamp(0.0, 1e6) as i32));
    Rect::new(low.x, low.y, (high.x - low.x).max(0), (high.y - low.y).max(0)) & whole
}

/// Blocks of about the guessed proportions, seen from anywhere.
fn prior(model: &Model, focal_sd: f64) -> Prior {
    let mut centre = Model { layers: Vec::new(), ..model.clone() };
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
    Prior { centre, uncertainty, slack: Slack::PLAYED.scaled(DISORDER, 1.0), touched: Vec::new() }
}

/// Each takes a model of the same picture at any size.
impl Found {
    fn on_map(&self, model: &Model) -> Model {
        let (mut model, mapped) = (model.clone(), self.model.camera.intrinsics);
        model.camera.intrinsics = model.camera.intrinsics.resized(mapped.width_px, mapped.height_px);
        model
    }

    /// From 0 to 1 for each layer: how well the maps agree that it is there.
    pub fn agreements(&self, model: &Model) -> Vec<f64> {
        let model = self.on_map(model);
        (0..model.layers.len()).map(|layer| grow::agreement(&model, &self.maps, layer)).collect()
    }

    /// From 0 to 1: how plainly a block shows in a layer. None if that lies outside the picture.
    pub fn presence(&self, model: &Model, layer: usize) -> Option<f64> {
        grow::presence(&self.on_map(model), &self.maps, layer)
    }

    /// Whether the picture shows a sliver of a layer's place, just above or below the tower, and no layer in it.
    pub fn is_clear_of(&self, model: &Model, layer: usize, is_above: bool) -> bool {
        let rise = if is_above { SLIVER } else { 1.0 - SLIVER };
        grow::presence_at(&self.on_map(model), &self.maps, layer, rise).is_some_and(|chance| chance < grow::PRESENT)
    }

    /// The log odds that a slot is filled, by its end and by its side, where the picture shows them.
    pub fn filling(&self, model: &Model, slot: Slot) -> [Option<f64>; 2] {
        let model = &self.on_map(model);
        [Face::Ends, Face::Side].map(|face| {
            let panel = Panel::of_layer(model, slot.layer).find(|panel| panel.face == face)?;
            let thirds = (0..SLOTS_PER_LAYER).filter(|&third| panel.slots[third] == slot.index);
            let odds: Vec<_> = thirds
                .filter_map(|third| panel.mean(&self.maps, third, |cell, _| cell.filled * cell.chances[face as usize]))
                .collect();
            let plainness = panel.width_px / SLOTS_PER_LAYER as f64 / (PLAIN_CELLS * self.maps[0].cell_px.x);
            (!odds.is_empty()).then(|| plainness.min(1.0) * odds.iter().sum::<f64>() / odds.len() as f64)
        })
    }
}
