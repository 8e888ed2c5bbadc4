//! The tower from four turntable views: how exactly, and whether a person's move and a collapse are read.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use perception::live::{Answer, Change, Job, Sighting};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tower::geometry::{table_from_platter, upright};
use tower::{SLOTS_PER_LAYER, Tower};

use super::eye::Eye;
use super::studio::{BASEBOARD_Z_M, Studio};

const VIEWS: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Looks {
    /// The survey found exactly the right slots filled.
    pub layout_right: bool,
    pub block_errors_m: Vec<f64>,
    pub move_read: bool,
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
pub fn survey(studio: &mut Studio, eye: &mut Eye, looks: &mut Looks) -> Option<Tower> {
    let mut seen = sighting(eye.ask(&Job::Survey { views: studio.views_around(VIEWS) }))?;
    number_like(&mut seen.tower, &studio.tower);
    looks.layout_right = seen.tower.layout() == studio.tower.layout();
    let [believed, truly] = [seen.table_angle_rad, studio.table_angle_rad].map(table_from_platter);
    let errors = seen.tower.blocks.iter().filter_map(|block| {
        let truth = truly * studio.tower.block(block.slot)?.pose;
        Some(((believed * block.pose).translation.vector - truth.translation.vector).norm())
    });
    looks.block_errors_m = errors.collect();
    Some(seen.tower)
}

/// A person moves a block, and then the tower falls. It is left fallen.
pub fn changes(studio: &mut Studio, eye: &mut Eye, believed: &Tower, looks: &mut Looks) {
    let mut change = |studio: &mut Studio| {
        let job = Job::Look { views: studio.views_around(VIEWS), expected: believed.clone(), unsure: Vec::new() };
        sighting(eye.ask(&job)).map(|seen| seen.change)
    };
    studio.withdraw();
    let (from, places) = (studio.any_take(), studio.tower.layout().legal_places());
    let to = places[studio.rng.random_range(0..places.len())];
    let rng = &mut studio.rng;
    let along_m = rng.random_range(0.001..0.003) * if rng.random_bool(0.5) { 1.0 } else { -1.0 };
    let aside_m = to.side() * rng.random_range(0.0..0.002);
    let askew = upright(Vector3::new(along_m, aside_m, 0.0), rng.random_range(-0.03..0.03));
    let place = studio.tower.pose_on_layer_below(to);
    if let (Some(block), Some(place)) = (studio.tower.blocks.iter_mut().find(|block| block.slot == from), place) {
        (block.slot, block.pose) = (to, place * askew);
    }
    looks.move_read = change(studio) == Some(Change::Blocks { emptied: vec![from], filled: vec![to] });

    let stump = studio.rng.random_range(1..14);
    let z_m = BASEBOARD_Z_M + studio.tower.size.thickness_m / 2.0;
    for block in studio.tower.blocks.iter_mut().filter(|block| block.slot.layer >= stump) {
        let out = Vector3::new(studio.rng.random_range(0.09..0.35), 0.0, z_m);
        let [heading_rad, yaw_rad] = [(); 2].map(|()| studio.rng.random_range(0.0..TAU));
        block.pose = table_from_platter(heading_rad) * upright(out, yaw_rad);
    }
    looks.collapse_read = change(studio) == Some(Change::Collapsed);
}
