//! What one picture toward a corner tells: with nothing known, after a person's turn, and after the robot's own
//! move has gone otherwise than it believes.

use std::path::Path;

use perception::input::Picture;
use perception::live::Change;
use perception::see::{Known, see};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tower::{PlacedBlock, Pose, Tower};

use super::eye::{Eye, timed};
use super::looks::look;
use super::moves::{Grade, turn};
use super::studio::Studio;

/// How far a block sticks out that the jaws have lost.
const LEFT_OUT_M: std::ops::Range<f64> = 0.0..0.03;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Glance {
    pub from_nothing: Grade,
    pub turn: Grade,
    /// The block is believed on top and is still in its slot, and the other way round.
    pub left_behind: Grade,
    pub taken_along: Grade,
}

/// The tower is put back afterwards.
pub fn glance(studio: &mut Studio, eye: &mut Eye, believed: &Tower) -> Glance {
    let (before, from) = (studio.tower.clone(), studio.any_take());
    studio.withdraw();
    studio.line_up(from);
    let from_nothing = from_nothing(studio, eye);
    let mut judge = |studio: &mut Studio, believed: &Tower, unsure, change: Change| {
        let views = studio.views_around(1);
        studio.tower = before.clone();
        Grade::of(look(eye, &views, believed, &Vec::from_iter(unsure)), &change)
    };
    let change = turn(studio).1;
    let turn = judge(studio, believed, None, change);

    let places = before.layout().legal_places();
    let to = places[studio.rng.random_range(0..places.len())];
    let (Some(meant), Some(place)) = (believed.pose_on_layer_below(to), before.pose_on_layer_below(to)) else {
        return Glance { from_nothing, turn, ..Glance::default() };
    };
    let mut hoped = believed.clone();
    hoped.take(from);
    hoped.put(PlacedBlock { slot: to, pose: meant });
    let out = Pose::translation(-studio.rng.random_range(LEFT_OUT_M), 0.0, 0.0);
    studio.tower.blocks.iter_mut().filter(|block| block.slot == from).for_each(|block| block.pose *= out);
    let left_behind = judge(studio, &hoped, Some(to), Change::Blocks { emptied: vec![to], filled: vec![from] });
    studio.move_block(from, to, &place, [0.003, 0.003, 0.05]);
    let taken_along = judge(studio, believed, Some(from), Change::Blocks { emptied: vec![from], filled: vec![to] });
    Glance { from_nothing, turn, left_behind, taken_along }
}

/// As `jenga see` would, with the lens known and the arm's boxes not.
fn from_nothing(studio: &mut Studio, eye: &mut Eye) -> Grade {
    let known = Known { intrinsics: Some(studio.believed_camera.intrinsics), table_from_camera: None };
    let jpeg = studio.view(studio.whole()).frame.jpeg;
    let seen = timed(&mut eye.times, "see", || see(&Picture::decode(&jpeg, Path::new("frame")).ok()?, &known).ok());
    let (layers, truth) = (seen.map(|seen| seen.layers).unwrap_or_default(), studio.tower.layout().rows());
    // Even and odd layers may each be counted from either side.
    let agrees = |parity: usize| {
        let pairs = || layers.iter().zip(&truth).skip(parity).step_by(2);
        pairs().all(|(seen, truth)| seen == truth) || pairs().all(|(seen, truth)| seen.chars().rev().eq(truth.chars()))
    };
    let right = layers.len() == truth.len() && agrees(0) && agrees(1);
    Grade { right, doubted: layers.is_empty() || layers.concat().contains('?') }
}
