//! Lays a model's layers on the maps, and follows the tower up and down for as long as they show it.

use nalgebra::{Point2, Vector2};
use tower::SLOTS_PER_LAYER;

use super::map::{Cell, FaceMap};
use super::panel::Panel;
use crate::fit::{Match, Model, Prior, SlotSet, align};

/// Layers added at each end in a step of growth.
const STRIDE: usize = 2;
const MOST_STRIDES: usize = 22;
const LEAST_CONFIDENCE: f64 = 0.12;
/// A layer is followed while its presence is above this. A hand may hide one or two.
pub(super) const PRESENT: f64 = 0.25;
/// The error of a cell's place in block lengths, across and up, and of its way to the camera in radians.
/// Neighbouring cells err together, so these are several times what one cell shows.
const PLACE_SD: [f64; 2] = [0.075, 0.04];
const SIGHT_SD: f64 = 0.07;
/// A cell that is this far from its place, in block lengths, counts a quarter.
const OUTLYING: [f64; 2] = [0.14, 0.06];

/// Returns how much of the maps the tower explains. Every slot of the model is filled.
pub(super) fn grow(model: &mut Model, maps: &[FaceMap], prior: &Prior) -> Option<f64> {
    settle(model, maps, prior, 4)?;
    for _ in 0..MOST_STRIDES {
        let height = model.layers.len();
        model.add_below(STRIDE as isize);
        model.add_above(STRIDE);
        model.fill(SlotSet::MAX);
        model.stand_at_origin();
        settle(model, maps, prior, 1)?;
        trim(model, maps)?;
        settle(model, maps, prior, 1)?;
        if model.layers.len() <= height {
            break;
        }
    }
    settle(model, maps, prior, 3)?;
    Some(support(model, maps))
}

fn trim(model: &mut Model, maps: &[FaceMap]) -> Option<()> {
    let are_present: Vec<_> =
        (0..model.layers.len()).map(|layer| presence(model, maps, layer).is_some_and(|it| it > PRESENT)).collect();
    model.layers.truncate(are_present.iter().rposition(|&is| is)? + 1);
    model.add_below(-(are_present.iter().position(|&is| is)? as isize));
    model.stand_at_origin();
    Some(())
}

/// From 0 to 1: how plainly the maps show a layer here, by its plainest slot. None if it lies outside them.
pub(super) fn presence(model: &Model, maps: &[FaceMap], layer: usize) -> Option<f64> {
    let widest_px = Panel::of_layer(model, layer).map(|panel| panel.width_px).fold(0.0, f64::max);
    let thirds = Panel::of_layer(model, layer).filter(|panel| panel.width_px > widest_px / 3.0).flat_map(|panel| {
        let shown = |cell: &Cell, rise| cell.agreement(panel.face, rise) / (1.0 + (-cell.filled).exp());
        [0, 1, 2].map(|third| panel.mean(maps, third, shown))
    });
    thirds.flatten().reduce(f64::max)
}

/// The same for a layer of which only a sliver would show, at this height in it.
pub(super) fn presence_at(model: &Model, maps: &[FaceMap], layer: usize, rise: f64) -> Option<f64> {
    let panel = Panel::of_layer(model, layer).max_by(|a, b| a.width_px.total_cmp(&b.width_px))?;
    let chance = |across: f64| {
        let around = maps.last()?.around(&panel.pixel(across, rise)?)?;
        Some(around.iter().map(|(cell, share)| share * cell.chances[panel.face as usize]).sum::<f64>())
    };
    [-0.67, 0.0, 0.67].into_iter().filter_map(chance).reduce(f64::max)
}

/// The sum over the layers of how well the maps agree with each, from 0 to 1.
pub(super) fn support(model: &Model, maps: &[FaceMap]) -> f64 {
    (0..model.layers.len()).map(|layer| agreement(model, maps, layer)).sum()
}

pub(super) fn agreement(model: &Model, maps: &[FaceMap], layer: usize) -> f64 {
    let (mut total, mut widths_px) = (0.0, 1e-9);
    for panel in Panel::of_layer(model, layer) {
        let thirds = (0..SLOTS_PER_LAYER)
            .filter_map(|third| panel.mean(maps, third, |cell, rise| cell.agreement(panel.face, rise)));
        (total, widths_px) =
            (total + panel.width_px * thirds.sum::<f64>() / SLOTS_PER_LAYER as f64, widths_px + panel.width_px);
    }
    total / widths_px
}

fn settle(model: &mut Model, maps: &[FaceMap], prior: &Prior, steps: usize) -> Option<()> {
    for _ in 0..steps {
        align(model, prior, &matches(model, maps))?;
    }
    Some(())
}

/// Pairs each confident cell with the nearest place that is of its kind, at its height in a layer and as far across.
fn matches(model: &Model, maps: &[FaceMap]) -> Vec<Match> {
    let with_corners = |panel: Panel| {
        let corners =
            [panel.pixel(-1.0, 0.0)?, panel.pixel(1.0, 0.0)?, panel.pixel(-1.0, 1.0)?, panel.pixel(1.0, 1.0)?];
        Some((panel, corners))
    };
    let panels: Vec<_> =
        (0..model.layers.len()).flat_map(|layer| Panel::of_layer(model, layer)).filter_map(with_corners).collect();
    let (mut places, mut sights) = (Vec::new(), Vec::new());
    for cell in maps.iter().flat_map(|map| &map.cells).filter(|cell| cell.confidence() > LEAST_CONFIDENCE) {
        let (rise, share) = (cell.rise(), (cell.across + 1.0) / 2.0);
        let misfit = |corners: &[Point2<f64>; 4]| {
            let expected = corners[0].lerp(&corners[1], share).lerp(&corners[2].lerp(&corners[3], share), rise);
            let along = corners[1] - corners[0];
            let (off, slope) = ((cell.pixel - expected) / cell.length_px, along.y / along.x.max(1e-9));
            (off.x / OUTLYING[0]).powi(2) + ((off.y - slope * off.x) / OUTLYING[1]).powi(2)
        };
        let alike = panels.iter().filter(|(panel, _)| panel.face == cell.face());
        let Some((misfit, panel, corners)) =
            alike.map(|(panel, corners)| (misfit(corners), panel, corners)).min_by(|a, b| a.0.total_cmp(&b.0))
        else {
            continue;
        };
        let weight = cell.confidence().powi(2) / (1.0 + misfit).powi(2) / maps.len() as f64;
        if misfit > 9.0 {
            continue;
        }
        let (point_m, along) = (panel.point_m(cell.across, rise), (corners[1] - corners[0]).normalize());
        let pair = |point_m, way: Vector2<f64>, sd: f64| Match {
            layer: panel.layer,
            point_m: panel.layer_from_panel * point_m,
            pixel: cell.pixel,
            way,
            weight: weight / (sd * cell.length_px).powi(2),
        };
        places.extend([
            pair(point_m, Vector2::x(), PLACE_SD[0]),
            pair(point_m, Vector2::new(-along.y, along.x), PLACE_SD[1]),
        ]);
        // The cell's ray goes on through a point inside the tower, which tells the heading of a face that is seen alone.
        if places.len() % 16 == 0 {
            let inside_m = point_m - cell.sight * model.size.length_m;
            sights.extend([Vector2::x(), Vector2::y()].map(|way| pair(inside_m, way, SIGHT_SD)));
        }
    }
    let count = sights.len() as f64 / 4.0;
    places.extend(sights.into_iter().map(|sight| Match { weight: sight.weight / count, ..sight }));
    places
}
