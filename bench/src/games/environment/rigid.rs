//! The tower as rigid bodies: what every reported figure comes from.

use std::collections::{BTreeMap, VecDeque};

use nalgebra::{UnitQuaternion, Vector3};
use physics::rigid::{Axis, Body, Spring};
use physics::{End, Hand, STEP_S, Sloppiness, TowerWorld};
use planner::{Attempt, Probed, PushJudge, PushSample, Verdict};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tower::{BlockSet, Move, PlacedBlock, Pose, Slot, Tower};

use super::{Environment, FORCE_SD_N, normal, pose_on_top};

const PUSH_SPEED_M_S: f64 = 0.008;
const SOFTEST_SPRING_N_M: f64 = 100.0;
/// A firm push gets a spring that reaches its limit in this far, so that it takes no longer than a gentle one.
const SPRING_TRAVEL_M: f64 = 0.005;
const FINGER_DAMPING_N_S_M: f64 = 1.0;
const FORCE_LATE_STEPS: usize = 5;
const CAMERA_LATE_STEPS: usize = 10;
const CAMERA_SD_M: f64 = 0.04e-3;
/// A block that bears less than this share of its own weight cannot disturb another. To save most of the
/// benchmark's time it is pushed faster, and lifted out of its slot without being drawn along it.
const FREE_BELOW_WEIGHTS: f64 = 0.02;
const FREE_PUSH_SPEED_M_S: f64 = 0.025;
/// The hand lets go this far above the layer below.
const DROP_M: f64 = 0.05e-3;
/// The rules wait 10 s. A tower that is going to fall moves within this time, and is then given them.
const WATCH_S: f64 = 0.3;
/// A tower that moves less than this in [`WATCH_S`] only rocks.
const ROCKING_M: f64 = 0.4e-3;

pub struct RigidEnvironment {
    world: TowerWorld,
    blocks: BTreeMap<Slot, usize>,
    random: ChaCha8Rng,
}

impl RigidEnvironment {
    pub fn build(seed: u64) -> Self {
        let world = TowerWorld::build(BlockSet::CLASSIC, seed, Sloppiness::TYPICAL);
        let blocks = (0..BlockSet::CLASSIC.count).map(|block| (TowerWorld::first_slot(block), block)).collect();
        Self { world, blocks, random: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// Whether any block but the one in hand has dropped out of its layer.
    fn has_fallen(&self, before: &[Pose], in_hand: Option<usize>) -> bool {
        let dropped = |&(block, was): &(usize, &Pose)| {
            was.translation.z - self.world.pose(block).translation.z > 0.7 * self.world.size().thickness_m
        };
        before.iter().enumerate().filter(dropped).any(|(block, _)| Some(block) != in_hand)
    }

    fn shift_m(&self, before: &[Pose], blocks: impl Iterator<Item = usize>) -> f64 {
        let shift_m =
            |block: usize| (self.world.pose(block).translation.vector - before[block].translation.vector).xy().norm();
        blocks.map(shift_m).fold(0.0, f64::max)
    }

    fn is_free(&self, slot: Slot) -> bool {
        self.load_weights(slot) < FREE_BELOW_WEIGHTS
    }

    fn pull_out(&mut self, block: usize, before: &[Pose], flicks: bool) -> bool {
        let mut hand = Hand::grip(&mut self.world, block);
        if flicks {
            hand.flick_out(End::Plus)
        } else {
            hand.pull_out(End::Plus)
        }
        let mut stands = true;
        while stands && hand.tick(&mut self.world) {
            self.world.step();
            stands = !self.has_fallen(before, Some(block));
        }
        hand.release(&mut self.world);
        stands
    }

    /// Where a block lies just above the layer below, and parallel to it.
    fn pose_over(&self, block: usize, to: Slot) -> Option<Pose> {
        let mut pose = pose_on_top(&self.tower(), to)?;
        let below: Vec<_> =
            self.blocks.range(Slot::new(to.layer - 1, 0)..Slot::new(to.layer, 0)).map(|(_, &it)| it).collect();
        let up: Vector3<f64> = below.iter().map(|&lower| self.world.pose(lower) * Vector3::z()).sum();
        pose.rotation = UnitQuaternion::rotation_between(&(pose * Vector3::z()), &up)? * pose.rotation;
        let corners =
            below.iter().flat_map(|&lower| self.world.blocks()[lower].corners().map(|at| self.world.pose(lower) * at));
        let highest_m = corners.map(|corner| pose.inverse_transform_point(&corner).z).fold(f64::MIN, f64::max);
        Some(pose * Pose::translation(0.0, 0.0, highest_m + self.world.blocks()[block].size.thickness_m / 2.0 + DROP_M))
    }

    fn comes_to_rest(&mut self, before: &[Pose]) -> bool {
        for _ in 0..(tower::STAND_FOR.as_secs_f64() / WATCH_S) as usize {
            let (start, mut stirred_m) = (self.world.poses(), 0.0_f64);
            for _ in 0..(WATCH_S / STEP_S) as usize {
                self.world.step();
                if self.has_fallen(before, None) {
                    return false;
                }
                if self.world.is_resting() {
                    return true;
                }
                stirred_m = stirred_m.max(self.shift_m(&start, 0..start.len()));
            }
            if stirred_m < ROCKING_M {
                break;
            }
        }
        true
    }
}

impl Environment for RigidEnvironment {
    fn tower(&self) -> Tower {
        let blocks = self.blocks.iter().map(|(&slot, &block)| PlacedBlock { slot, pose: self.world.pose(block) });
        Tower { size: self.world.size(), blocks: blocks.collect() }
    }

    fn load_weights(&self, slot: Slot) -> f64 {
        self.world.load_n(self.blocks[&slot]) / self.world.blocks()[self.blocks[&slot]].weight_n()
    }

    fn push(&mut self, attempt: &Attempt) -> Option<Probed> {
        let (block, before) = (self.blocks[&attempt.take], self.world.poses());
        let above: Vec<_> =
            self.blocks.range(Slot::new(attempt.take.layer + 1, 0)..).map(|(_, &block)| block).collect();
        let spring_n_m = SOFTEST_SPRING_N_M.max(attempt.force_limit_n / SPRING_TRAVEL_M);
        let mut axes = [Axis::FREE; 6];
        axes[0] = Axis::sprung(spring_n_m, FINGER_DAMPING_N_S_M);
        let finger = self.world.bodies.add(Body::driven(before[block]), []);
        let spring = self.world.bodies.add_spring(Spring::new(finger, Pose::identity(), self.world.body(block), axes));

        let mut judge = PushJudge::new(attempt, spring_n_m);
        let mut forces_n = VecDeque::from([0.0; FORCE_LATE_STEPS]);
        let mut shifts_m = VecDeque::from([0.0; CAMERA_LATE_STEPS]);
        let speed_m_s = if self.is_free(attempt.take) { FREE_PUSH_SPEED_M_S } else { PUSH_SPEED_M_S };
        let mut advance_m = 0.0;
        let probed = loop {
            advance_m += speed_m_s * STEP_S;
            self.world.bodies.drive(finger, before[block] * Pose::translation(advance_m, 0.0, 0.0));
            self.world.step();
            forces_n.push_back(self.world.bodies.spring(spring)?.force_n().x);
            shifts_m.push_back(self.shift_m(&before, above.iter().copied()));
            let sample = PushSample {
                time_s: None,
                advance_m,
                force_n: forces_n.pop_front()? + FORCE_SD_N * normal(&mut self.random),
                layers_above_moved_m: shifts_m.pop_front()? + CAMERA_SD_M * normal(&mut self.random),
            };
            if self.has_fallen(&before, None) || advance_m > self.world.size().length_m {
                return None;
            }
            if let Some(probed) = judge.add(sample) {
                break probed;
            }
        };
        self.world.bodies.remove_with_anchor(spring);
        // An undisturbed tower need not be waited for: whatever comes next goes on simulating it.
        let disturbed = self.shift_m(&before, above.into_iter()) > ROCKING_M && probed.verdict == Verdict::Stuck;
        (!disturbed || self.comes_to_rest(&before)).then_some(probed)
    }

    fn make(&mut self, Move { from, to }: Move, flicks: bool) -> bool {
        let (block, before) = (self.blocks[&from], self.world.poses());
        if !self.is_free(from) && !self.pull_out(block, &before, flicks) {
            return false;
        }
        self.blocks.remove(&from);
        let Some(pose) = self.pose_over(block, to) else { return false };
        self.world.bodies.put(self.world.body(block), pose);
        self.blocks.insert(to, block);
        let mut placed = before;
        placed[block] = pose;
        self.comes_to_rest(&placed)
    }
}
