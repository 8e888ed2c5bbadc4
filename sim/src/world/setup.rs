//! What a world begins with.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use controller::event::Game;
use physics::Sloppiness;
use rig::Rig;
use tower::geometry::{table_from_platter, wrap_to, yaw_rad};
use tower::{BlockSet, PlacedBlock, SLOTS_PER_LAYER, Seat, Slot, Tower};

use crate::errors::{Dice, Source};
use crate::plant::{TowerPhysics, Turntable};
use crate::{Errors, Fault};

/// Asked to show the camera a corner, people miss by up to this share of the way to a face: 15°.
const OFF_CORNER_SHARE: f64 = 1.0 / 3.0;

/// How well people build in a printed outline, and how far off it they leave a tower that stands already.
const OUTLINE_SD_RAD: f64 = 0.03;
const LEFT_ASKEW_RAD: f64 = 0.08;

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub seed: u64,
    pub errors: Errors,
    pub engine: crate::Engine,
    /// The robot alone, if empty.
    pub players: Vec<Seat>,
    /// A tower to go on from, in place of a new one. Its blocks are drawn from the seed.
    pub start: Option<Tower>,
    pub faults: Vec<Fault>,
    pub opponent: crate::Opponent,
}

impl Setup {
    pub(crate) fn seats(&self) -> Vec<Seat> {
        if self.players.is_empty() { vec![Seat::Robot] } else { self.players.clone() }
    }

    /// With no table to turn, people build the tower with a corner toward the camera, as the manual asks.
    pub fn for_game(self, rig: &Rig, game: &Game) -> Self {
        if game.devices().servos || rig.turntable.is_none() {
            return self;
        }
        let (world, mut blocks) = build_tower(rig, &self);
        let [x_m, y_m, _] = rig.camera.position_m;
        let platter_rad = Turntable::draw_start_rad(&mut Dice::new(self.seed, self.errors, Source::Turntable));
        let yaw_rad = platter_rad + blocks.first().map_or(0.0, |block| yaw_rad(&block.pose));
        let off_corner_rad = wrap_to(yaw_rad - y_m.atan2(x_m) - FRAC_PI_4, FRAC_PI_2);
        let turn = table_from_platter(-off_corner_rad * (1.0 - OFF_CORNER_SHARE));
        blocks.iter_mut().for_each(|block| block.pose = turn * block.pose);
        Self { start: Some(Tower { size: world.size(), blocks }), ..self }
    }
}

/// The tower, and each block's slot and pose in it.
pub(super) fn build_tower(rig: &Rig, setup: &Setup) -> (TowerPhysics, Vec<PlacedBlock>) {
    let (mut world, mut blocks) = stack(rig, setup);
    if rig.turntable.is_some() {
        return (world, blocks);
    }
    let off_outline_rad = blocks.first().map_or(0.0, |block| wrap_to(yaw_rad(&block.pose) - FRAC_PI_4, FRAC_PI_2));
    if off_outline_rad.abs() > LEFT_ASKEW_RAD {
        let turn = table_from_platter(
            Dice::new(setup.seed, setup.errors, Source::Outline).normal(OUTLINE_SD_RAD) - off_outline_rad,
        );
        blocks.iter_mut().for_each(|block| block.pose = turn * block.pose);
        (world, blocks) = stack(rig, &Setup { start: Some(Tower { size: world.size(), blocks }), ..setup.clone() });
    }
    world.sink_platter();
    (world, blocks)
}

fn stack(rig: &Rig, setup: &Setup) -> (TowerPhysics, Vec<PlacedBlock>) {
    let set = rig.blocks();
    let (world, slots): (_, Vec<_>) = if let Some(start) = &setup.start {
        let set = BlockSet { count: start.blocks.len(), ..set };
        let world = TowerPhysics::stacked(set, setup.seed, &Tower { size: set.size, blocks: start.blocks.clone() });
        (world, start.blocks.iter().map(|block| block.slot).collect())
    } else {
        let sloppiness = if setup.errors == Errors::None { Sloppiness::NONE } else { Sloppiness::TYPICAL };
        (
            TowerPhysics::build(set, setup.seed, sloppiness),
            (0..set.count).map(|block| Slot::new(block / SLOTS_PER_LAYER, block % SLOTS_PER_LAYER)).collect(),
        )
    };
    let homes = slots.into_iter().zip(world.poses()).map(|(slot, pose)| PlacedBlock { slot, pose }).collect();
    (world, homes)
}
