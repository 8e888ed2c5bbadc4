//! Trying a pull in a simulated tower built from the belief, before trying it in the real one.

use physics::{Block, End, Hand, STEP_S, TowerWorld};
use tower::{Slot, Tower};

/// Steps times blocks that one decision may spend on pulls: about three pulls in a new tower.
const BUDGET_BLOCK_STEPS: usize = 26_000;
/// How long the tower is watched after the block is out.
const WATCH_S: f64 = 0.6;
/// The pull starts as a push does: it stops if the layers above move before the block has gone this far.
const TRIAL_WIDTHS: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rehearsed {
    Stood,
    /// The push would have given up, and no harm done.
    Dragged,
    Fell,
}

pub(crate) struct ForwardModel {
    world: TowerWorld,
    slots: Vec<Slot>,
    steps_left: usize,
}

impl ForwardModel {
    /// `blocks` are in slot order. None if that tower does not come to rest.
    pub fn new(tower: &Tower, blocks: Vec<Block>) -> Option<Self> {
        let mut tower = tower.clone();
        tower.blocks.sort_by_key(|block| block.slot);
        let steps_left = BUDGET_BLOCK_STEPS.checked_div(blocks.len())?;
        let world = TowerWorld::stacked(blocks, &tower);
        let top_m = world.poses().iter().map(|pose| pose.translation.z).fold(0.0, f64::max);
        let stands = world.is_resting() && top_m > (tower.layout().height() as f64 - 1.5) * tower.size.thickness_m;
        stands.then(|| Self { world, slots: tower.blocks.iter().map(|block| block.slot).collect(), steps_left })
    }

    /// Pulls a block out of a copy of the tower. None once the budget is spent.
    pub fn pull(&mut self, slot: Slot, shift_limit_m: f64, flicks: bool) -> Option<Rehearsed> {
        let block = self.slots.binary_search(&slot).ok()?;
        let mut world = self.world.clone();
        let (before, size) = (world.poses(), world.size());
        let mut hand = Hand::grip(&mut world, block);
        if flicks {
            hand.flick_out(End::Plus)
        } else {
            hand.pull_out(End::Plus)
        }
        let mut watch_steps = (WATCH_S / STEP_S) as usize;
        while watch_steps > 0 {
            watch_steps -= usize::from(!hand.tick(&mut world));
            self.steps_left = self.steps_left.checked_sub(1)?;
            world.step();
            let others = (0..before.len()).filter(|&other| other != block);
            let shifts_m = others.map(|other| world.pose(other).translation.vector - before[other].translation.vector);
            let (aside_m, down_m) =
                shifts_m.fold((0.0_f64, 0.0_f64), |most, by| (most.0.max(by.xy().norm()), most.1.max(-by.z)));
            if hand.travel_m(&world) < TRIAL_WIDTHS * size.width_m && aside_m > shift_limit_m {
                return Some(Rehearsed::Dragged);
            }
            if down_m > size.thickness_m / 2.0 {
                return Some(Rehearsed::Fell);
            }
        }
        Some(Rehearsed::Stood)
    }
}
