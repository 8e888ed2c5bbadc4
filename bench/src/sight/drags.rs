//! Looks between the robot's touches: at a block that was dragged unawares, and at one just set on top.
//! Each is judged from the view in which the robot works, and from that and one a quarter turn on.

use nalgebra::Vector3;
use perception::live::{Change, Sighting};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tower::geometry::{upright, wrap_to, yaw_rad};
use tower::{Cuboid, PlacedBlock, Pose, Slot, Tower};

use super::eye::Eye;
use super::looks::look;
use super::studio::Studio;

const DRAG_M: std::ops::Range<f64> = 0.003..0.015;
const TURN_DEG: std::ops::Range<f64> = 3.0..15.0;
/// A block is found if it is put this near to where it lies.
const FOUND_M: f64 = 0.002;
const FOUND_DEG: f64 = 2.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Drag {
    pub found: [bool; 2],
    pub errors_m: [Option<f64>; 2],
    /// A slot was said to have changed, or another block to have moved.
    pub false_move: [bool; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Placing {
    pub errors_m: [Option<f64>; 2],
}

/// The error of a block's place and heading, against the other blocks of the layers next to it.
fn error(seen: &Tower, truth: &Tower, slot: Slot) -> Option<(f64, f64)> {
    let off_m = |block: &PlacedBlock| {
        Some((block.pose.translation.vector - truth.block(block.slot)?.pose.translation.vector).xy())
    };
    let near: Vec<_> =
        seen.blocks.iter().filter(|block| block.slot.layer.abs_diff(slot.layer) == 1).filter_map(off_m).collect();
    let shared_m = near.iter().sum::<nalgebra::Vector2<f64>>() / near.len().max(1) as f64;
    let turn_rad = yaw_rad(&seen.block(slot)?.pose) - yaw_rad(&truth.block(slot)?.pose);
    Some(((off_m(seen.block(slot)?)? - shared_m).norm(), wrap_to(turn_rad, std::f64::consts::PI).abs()))
}

fn both_looks(studio: &mut Studio, eye: &mut Eye, believed: &Tower, unsure: &[Slot]) -> [Option<Sighting>; 2] {
    studio.withdraw();
    let views = studio.views_around(2);
    [1, 2].map(|count| look(eye, &views[..count], believed, unsure))
}

/// Whether a block could lie there without going through a neighbour.
pub fn has_room(tower: &Tower, block: &PlacedBlock) -> bool {
    let slim = Cuboid { half_extents_m: tower.size.half_extents_m().add_scalar(-0.0002), pose: block.pose };
    tower.layer(block.slot.layer).all(|other| other.slot == block.slot || tower.cuboid(other).gap_m(&slim) > 0.0)
}

/// Any block, slid along, slid across, or turned and slid, wherever its neighbours leave room.
fn any_drag(studio: &mut Studio) -> (usize, PlacedBlock) {
    let (rng, tower) = (&mut studio.rng, &studio.tower);
    let kind = rng.random_range(0..3);
    loop {
        let index = rng.random_range(0..tower.blocks.len());
        let mut signed = |sizes| rng.random_range(sizes) * if rng.random_bool(0.5) { 1.0 } else { -1.0 };
        let [along_m, across_m, turn_deg] = match kind {
            0 => [signed(DRAG_M), 0.0, 0.0],
            1 => [0.0, signed(DRAG_M), 0.0],
            _ => [signed(0.0..DRAG_M.start), signed(0.0..DRAG_M.end), signed(TURN_DEG)],
        };
        let PlacedBlock { slot, pose } = tower.blocks[index];
        let block =
            PlacedBlock { slot, pose: pose * upright(Vector3::new(along_m, across_m, 0.0), turn_deg.to_radians()) };
        if has_room(tower, &block) {
            return (index, block);
        }
    }
}

/// The tower is put back afterwards.
pub fn drag(studio: &mut Studio, eye: &mut Eye, believed: &Tower) -> Drag {
    let (before, worked_on) = (studio.tower.clone(), studio.any_take());
    studio.line_up(worked_on);
    let (index, block) = any_drag(studio);
    studio.tower.blocks[index] = block;
    let looks = both_looks(studio, eye, believed, &[]);
    let errors = looks.each_ref().map(|seen| error(&seen.as_ref()?.tower, &studio.tower, block.slot));
    studio.tower = before;
    let is_false = |seen: Sighting| seen.change != Change::None || seen.moved.iter().any(|&slot| slot != block.slot);
    Drag {
        found: errors.map(|error| error.is_some_and(|(m, rad)| m < FOUND_M && rad.to_degrees() < FOUND_DEG)),
        errors_m: errors.map(|error| error.map(|error| error.0)),
        false_move: looks.map(|seen| seen.is_none_or(is_false)),
    }
}

/// The robot sets a block on top, up to 3 mm and 3° from where it means to. The tower is put back afterwards.
pub fn placing(studio: &mut Studio, eye: &mut Eye, believed: &Tower) -> Placing {
    let (before, from, mut believed) = (studio.tower.clone(), studio.any_take(), believed.clone());
    let places = studio.tower.layout().legal_places();
    let slot = places[studio.rng.random_range(0..places.len())];
    let (Some(meant), Some(place)) = (believed.pose_on_layer_below(slot), before.pose_on_layer_below(slot)) else {
        return Placing::default();
    };
    believed.take(from);
    believed.put(PlacedBlock { slot, pose: meant });
    studio.move_block(from, slot, &place, [0.003, 0.003, 3.0_f64.to_radians()]);
    studio.line_up(slot);
    let looks = both_looks(studio, eye, &believed, &[slot]);
    let errors_m = looks.map(|seen| Some(error(&seen?.tower, &studio.tower, slot)?.0));
    studio.tower = before;
    Placing { errors_m }
}

impl Studio {
    /// Lays a block down where there is room, at most this far from `place` along, across and in yaw.
    pub fn move_block(&mut self, from: Slot, slot: Slot, place: &Pose, most: [f64; 3]) {
        const TRIES: usize = 200;
        let mut any = || {
            let [along_m, across_m, yaw_rad] = most.map(|most| self.rng.random_range(-most..most));
            PlacedBlock { slot, pose: place * upright(Vector3::new(along_m, across_m, 0.0), yaw_rad) }
        };
        let roomy = (0..TRIES).map(|_| any()).find(|block| has_room(&self.tower, block));
        let laid = roomy.unwrap_or(PlacedBlock { slot, pose: *place });
        self.tower.blocks.iter_mut().filter(|block| block.slot == from).for_each(|block| *block = laid);
    }
}
