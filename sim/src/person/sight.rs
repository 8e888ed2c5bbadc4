//! What a person can see of the tower.

use std::f64::consts::{FRAC_PI_2, PI};

use nalgebra::Vector3;
use tower::geometry::{upright, wrap, yaw_rad};
use tower::{Cuboid, Layout, PlacedBlock, Pose, Slot, Tower};

use crate::plant::TowerPhysics;

// As shares of a block's width.
/// They set a block down at least this far from its neighbours: 0.5 mm for classic blocks.
const CLEARANCE_SHARE: f64 = 0.02;
/// They shift it at most this far sideways to find that room.
const FARTHEST_SHIFT_SHARE: f64 = 0.24;
/// They nudge a neighbour that is in the way by this much, less what their finger gives.
const NUDGE_SHARE: f64 = 0.14;

/// The tower as the turn began.
pub(super) struct View {
    pub slots: Vec<(usize, Slot)>,
    pub layout: Layout,
    pub first_poses: Vec<Pose>,
}

pub(super) enum Place {
    Free(Pose),
    /// The slot at `pose` is too narrow until a neighbour has been shifted.
    TooNarrow {
        pose: Pose,
        neighbour: usize,
        shift_to: Pose,
    },
}

impl View {
    pub fn new(world: &TowerPhysics, slots: &[(usize, Slot)]) -> Self {
        let slots: Vec<_> = slots.iter().copied().filter(|&(block, _)| block < world.count()).collect();
        Self { layout: slots.iter().map(|&(_, slot)| slot).collect(), slots, first_poses: world.poses() }
    }

    pub fn block_in(&self, wanted: Slot) -> Option<usize> {
        self.slots.iter().find(|&&(_, slot)| slot == wanted).map(|&(block, _)| block)
    }

    /// The two top layers as they lie now. A block may have been put down either way round, so each
    /// is turned to face as [`PlacedBlock`] asks. One that has been taken from them is thought of where it lay.
    pub fn tower(&self, world: &TowerPhysics) -> Tower {
        let pose_of = |block: usize| {
            let (now, first) = (world.pose(block), self.first_poses[block]);
            if first.inv_mul(&now).translation.vector.norm() < world.size().width_m { now } else { first }
        };
        let complete = self.layout.first_protected_layer();
        let at = |index| Some(pose_of(self.block_in(Slot::new(complete, index))?).translation.vector);
        let across = at(2).zip(at(0)).map_or(Vector3::y(), |(high, low)| high - low);
        let even_rad = across.y.atan2(across.x) - FRAC_PI_2 * (1 + complete % 2) as f64;
        let facing = |&(block, slot): &(usize, Slot)| {
            let (pose, wanted_rad) = (pose_of(block), even_rad + FRAC_PI_2 * (slot.layer % 2) as f64);
            let backward = wrap(yaw_rad(&pose) - wanted_rad).abs() > FRAC_PI_2;
            PlacedBlock { slot, pose: if backward { pose * half_turn() } else { pose } }
        };
        let top = self.slots.iter().filter(|(_, slot)| slot.layer >= complete);
        Tower { size: world.size(), blocks: top.map(facing).collect() }
    }

    /// Where the next block goes, if they miss its slot by `error`.
    pub fn place(&self, world: &TowerPhysics, slot: Option<Slot>, error: &Pose) -> Option<Place> {
        let (slot, tower, size) = (slot?, self.tower(world), world.size());
        let square = tower.pose_on_layer_below(slot)?;
        let neighbours = self.slots.iter().filter(|(_, other)| other.layer == slot.layer);
        let gap_m =
            |pose: Pose, block| Cuboid { pose, half_extents_m: size.half_extents_m() }.gap_m(&world.cuboid(block));
        // They leave room for a slanted block whichever way round it is.
        let needed_m = |block| CLEARANCE_SHARE * size.width_m + world.slant_m(block).abs();
        let fits = |pose: &Pose| neighbours.clone().all(|&(block, _)| gap_m(*pose, block) > needed_m(block));

        let steps = (0..=24).flat_map(|step| [step, -step]).map(|step| f64::from(step) / 24.0);
        let shifts = steps.map(|share| Pose::translation(0.0, share * FARTHEST_SHIFT_SHARE * size.width_m, 0.0));
        // In a tight slot they take care to hold the block straight.
        let aims = [square * error, square * Pose::from(error.translation)];
        if let Some(pose) = aims.iter().flat_map(|aim| shifts.clone().map(move |shift| aim * shift)).find(fits) {
            return Some(Place::Free(pose));
        }
        let &(neighbour, other) = neighbours.min_by(|a, b| gap_m(square, a.0).total_cmp(&gap_m(square, b.0)))?;
        let away_m =
            square.rotation * Vector3::y() * (other.side() - slot.side()).signum() * NUDGE_SHARE * size.width_m;
        Some(Place::TooNarrow { pose: square, neighbour, shift_to: Pose::from(away_m) * world.pose(neighbour) })
    }
}

/// The farthest that any block but the one in hand has moved.
pub(super) fn largest_move_m(world: &TowerPhysics, before: &[Pose], in_hand: Option<usize>) -> f64 {
    let others = before.iter().enumerate().filter(|&(block, _)| Some(block) != in_hand);
    others
        .map(|(block, was)| (world.pose(block).translation.vector - was.translation.vector).norm())
        .fold(0.0, f64::max)
}

/// Whether a block has gone down into its layer, and is not perched on a neighbour.
pub(super) fn is_seated(world: &TowerPhysics, block: usize, wanted: &Pose) -> bool {
    world.pose(block).translation.z < wanted.translation.z + world.size().thickness_m / 5.0
}

pub(super) fn half_turn() -> Pose {
    upright(Vector3::zeros(), PI)
}
