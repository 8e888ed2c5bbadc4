//! What is measured on one tower.

use physics::{Block, End, Hand, STEP_S, Sloppiness, TowerWorld};
use serde::{Deserialize, Serialize};
use tower::{BlockSet, Pose, SLOTS_PER_LAYER};

use crate::cpu_timed;

/// A loose block carries less than this share of its own weight. Nearly all carry nothing.
const LOOSE_LOAD_SHARE: f64 = 0.1;
const PUSHES: usize = 4;
/// 2 mm for a classic block: the step of the robot that measured the real ones.
const PUSH_PER_LENGTH: f64 = 2.0 / 75.0;
const RESTING_STEPS: u32 = 1000;

/// A tower kept awake and left alone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Stand {
    pub layers: usize,
    pub seconds: f64,
    /// The farthest that any block's corner strayed, at any step.
    pub drift_m: f64,
    /// The worst layer's error in carrying the weight above it, as a share of that weight.
    pub layer_force_error: f64,
    /// Simulated time over processor time.
    pub real_time_factor: f64,
    /// Over the points that touch.
    pub mean_overlap_m: f64,
    pub deepest_overlap_m: f64,
}

/// One seed's tower, with enough to build it again in another engine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    seed: u64,
    blocks: Vec<Block>,
    poses: Vec<Pose>,
    /// For each layer but the top one, which nothing could load.
    pub(super) loose: Vec<[bool; SLOTS_PER_LAYER]>,
    /// The steady force on some of the loose blocks, spread over the tower's height.
    pub(super) loose_forces_n: Vec<f64>,
    pushed: Vec<usize>,
    pub(super) pushing_real_time_factor: Option<f64>,
    /// Processor time of a step at rest, if the tower came to rest.
    pub(super) resting_step_s: Option<f64>,
    pub(super) stand: Stand,
}

impl Trial {
    pub(super) fn run(set: BlockSet, stand_s: f64, seed: u64) -> Self {
        let mut world = TowerWorld::build(set, seed, Sloppiness::TYPICAL);
        let (labels, pushes) = (loose_labels(&world), Pushes::of(&world));
        let resting = world.is_resting().then(|| cpu_timed(|| (0..RESTING_STEPS).for_each(|_| world.step())));
        Self {
            seed,
            blocks: world.blocks().to_vec(),
            poses: world.poses(),
            loose: labels.as_chunks().0.to_vec(),
            loose_forces_n: pushes.forces_n,
            pushed: pushes.blocks,
            pushing_real_time_factor: pushes.real_time_factor,
            resting_step_s: resting.map(|((), cpu_s)| cpu_s / f64::from(RESTING_STEPS)),
            stand: stand(world, stand_s),
        }
    }
}

/// For each block below the top layer.
fn loose_labels(world: &TowerWorld) -> Vec<bool> {
    let is_loose = |block: usize| world.load_n(block) < LOOSE_LOAD_SHARE * world.blocks()[block].weight_n();
    (0..world.blocks().len().saturating_sub(SLOTS_PER_LAYER)).map(is_loose).collect()
}

struct Pushes {
    blocks: Vec<usize>,
    forces_n: Vec<f64>,
    real_time_factor: Option<f64>,
}

impl Pushes {
    fn of(world: &TowerWorld) -> Self {
        let loose: Vec<usize> = (0..).zip(loose_labels(world)).filter_map(|(block, is)| is.then_some(block)).collect();
        let blocks: Vec<_> =
            loose.chunks(loose.len().div_ceil(PUSHES).max(1)).map(|some| some[some.len() / 2]).collect();
        let travel_m = PUSH_PER_LENGTH * world.size().length_m;
        let push = |&block| Hand::probe(&mut world.clone(), block, End::Plus, travel_m, f64::INFINITY);
        let (pushes, cpu_s) = cpu_timed(|| blocks.iter().map(push).collect::<Vec<_>>());
        let pushing_s: f64 = pushes.iter().map(|push| push.duration_s).sum();
        let forces_n = pushes.iter().map(|push| push.last_force_n).collect();
        Self { blocks, forces_n, real_time_factor: (pushing_s > 0.0).then(|| pushing_s / cpu_s) }
    }
}

/// `None` for a tower with no loose block.
pub fn pushing_real_time_factor(set: BlockSet, seed: u64) -> Option<f64> {
    Pushes::of(&TowerWorld::build(set, seed, Sloppiness::TYPICAL)).real_time_factor
}

pub(super) fn long_stand(set: BlockSet, seconds: f64, seed: u64) -> Stand {
    stand(TowerWorld::build(set, seed, Sloppiness::TYPICAL), seconds)
}

fn stand(mut world: TowerWorld, seconds: f64) -> Stand {
    world.keep_awake(true);
    let count = world.blocks().len();
    let start: Vec<_> = (0..count).map(|block| world.cuboid(block).corners()).collect();
    let (mut drift_m, mut cpu_s) = (0.0_f64, 0.0);
    for _ in 0..(seconds / STEP_S).round() as usize {
        cpu_s += cpu_timed(|| world.step()).1;
        for (block, start) in start.iter().enumerate() {
            let strays_m = start.iter().zip(world.cuboid(block).corners()).map(|(start, now)| (now - start).norm());
            drift_m = strays_m.fold(drift_m, f64::max);
        }
    }
    let error = |first_above: usize| {
        let carried_n: f64 = (first_above - SLOTS_PER_LAYER..first_above).map(|block| world.load_n(block)).sum();
        (carried_n / world.blocks()[first_above..].iter().map(Block::weight_n).sum::<f64>() - 1.0).abs()
    };
    let overlaps_m: Vec<f64> = (0..count).flat_map(|block| world.overlaps_m(block)).collect();
    Stand {
        layers: count / SLOTS_PER_LAYER,
        seconds,
        drift_m,
        layer_force_error: (SLOTS_PER_LAYER..count).step_by(SLOTS_PER_LAYER).map(error).fold(0.0, f64::max),
        real_time_factor: seconds / cpu_s,
        mean_overlap_m: overlaps_m.iter().sum::<f64>() / overlaps_m.len().max(1) as f64,
        deepest_overlap_m: overlaps_m.into_iter().fold(0.0, f64::max),
    }
}
