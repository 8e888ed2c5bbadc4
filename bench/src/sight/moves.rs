//! A person's turn, fair or foul, with the untidiness that fingers leave.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use perception::live::{Change, Sighting};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tower::geometry::upright;
use tower::{Pose, SLOTS_PER_LAYER, Slot, Tower};

use super::eye::Eye;
use super::looks::{VIEWS, look};
use super::studio::Studio;

/// How far from its place a person lays a block: along, across and in yaw.
const ASKEW: [f64; 3] = [0.005, 0.004, 0.09];
/// How far a block that was tried and left may stick out.
const TRIED_M: f64 = 0.008;
/// How far the layers above the taken block may slide and turn.
const JOLT: (f64, f64) = (0.0015, 0.02);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub legal: bool,
    /// From four views a quarter turn apart at any heading, and from the first two of them.
    pub four: Grade,
    pub two: Grade,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Grade {
    pub right: bool,
    /// The look named doubtful slots, or gave no answer.
    pub doubted: bool,
}

impl Grade {
    pub fn of(seen: Option<Sighting>, change: &Change) -> Self {
        let right = seen.as_ref().is_some_and(|seen| seen.change == *change);
        Self { right, doubted: seen.is_none_or(|seen| !seen.doubtful.is_empty()) }
    }

    pub fn is_misread(&self) -> bool {
        !self.right && !self.doubted
    }
}

/// The slots emptied and filled. Half are legal; the rest take from a protected layer, begin a layer
/// early, keep the block, or do nothing.
fn any_turn(studio: &mut Studio) -> (bool, Option<Slot>, Option<Slot>) {
    let (layout, take) = (studio.tower.layout(), studio.any_take());
    let kind = studio.rng.random_range(0..8);
    let mut any = |slots: Vec<Slot>| slots.get(studio.rng.random_range(0..slots.len().max(1))).copied();
    let place = any(layout.legal_places());
    let is_protected = |slot: &Slot| slot.layer >= layout.first_protected_layer() && layout.stands_without(*slot);
    let protected = any(layout.slots().filter(|slot| is_protected(slot) && slot.layer + 1 < layout.height()).collect());
    let can_bear = layout.layers().last().is_some_and(|top| top.iter().filter(|&&has| has).count() == 2);
    let early = any((0..SLOTS_PER_LAYER).map(|index| Slot::new(layout.height(), index)).collect());
    match kind {
        0 if protected.is_some() => (false, protected, place),
        1 if can_bear => (false, Some(take), early),
        2 => (false, Some(take), None),
        3 => (false, None, None),
        _ => (true, Some(take), place),
    }
}

/// Leaves another block pushed part of the way, and jolts the layers above `layer`, each half of the time.
fn disturb(studio: &mut Studio, layer: usize) {
    let (tried, rng) = (studio.any_take(), &mut studio.rng);
    let [push_m, x_m, y_m, turn_rad] = [TRIED_M, JOLT.0, JOLT.0, JOLT.1].map(|most| rng.random_range(-most..most));
    let (is_tried, is_jolted) = (rng.random_bool(0.5), rng.random_bool(0.5));
    for block in &mut studio.tower.blocks {
        if is_tried && block.slot == tried {
            block.pose *= Pose::translation(push_m, 0.0, 0.0);
        }
        if is_jolted && block.slot.layer > layer {
            block.pose = upright(Vector3::new(x_m, y_m, 0.0), turn_rad) * block.pose;
        }
    }
}

/// Plays a turn, and says whether it was legal and what it changed.
pub fn turn(studio: &mut Studio) -> (bool, Change) {
    let (legal, from, to) = any_turn(studio);
    disturb(studio, from.map_or(usize::MAX, |from| from.layer));
    match (from, to.and_then(|to| Some((to, studio.tower.pose_on_layer_below(to)?)))) {
        (Some(from), Some((to, place))) => studio.move_block(from, to, &place, ASKEW),
        // Out of sight, where it keeps its index and so the others their grain.
        (Some(from), None) => studio.move_block(from, from, &Pose::translation(0.0, 0.0, -5.0), ASKEW),
        _ => {}
    }
    let change = match from {
        Some(from) => Change::Blocks { emptied: vec![from], filled: to.into_iter().collect() },
        None => Change::None,
    };
    (legal, change)
}

/// The tower is put back afterwards.
pub fn reading(studio: &mut Studio, eye: &mut Eye, believed: &Tower) -> Reading {
    let before = studio.tower.clone();
    let (legal, change) = turn(studio);
    studio.withdraw();
    studio.table_angle_rad = studio.rng.random_range(0.0..TAU);
    let views = studio.views_around(VIEWS);
    studio.tower = before;
    let [four, two] = [VIEWS, 2].map(|count| Grade::of(look(eye, &views[..count], believed, &[]), &change));
    Reading { legal, four, two }
}
