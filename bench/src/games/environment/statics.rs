//! The tower in the load solver, with falls drawn from the planner's own curves of risk. It is for tuning:
//! a game takes milliseconds, but it cannot show where those curves are wrong.

use std::collections::BTreeMap;

use nalgebra::Vector3;
use physics::statics::{Loads, Stack, Strain, WarmStart};
use physics::{Block, End, Sloppiness, Variation, draw_set};
use planner::risk::{self, Slide};
use planner::{Attempt, Probed, Verdict};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tower::geometry::upright;
use tower::{BlockSet, Layout, Move, PlacedBlock, Pose, Slot, Tower};

use super::{Environment, FORCE_SD_N, normal, pose_on_top};

const FORCE_SD_SHARE: f64 = 0.08;

#[derive(Clone, Copy)]
struct Piece {
    block: Block,
    /// Even draws that decide how its pull goes, fixed so that asking twice gives one answer.
    luck: [f64; 2],
}

pub struct StaticEnvironment {
    upright: Tower,
    pieces: BTreeMap<Slot, Piece>,
    warm_start: WarmStart,
    solved: (Tower, Stack, Loads),
    random: ChaCha8Rng,
}

impl StaticEnvironment {
    pub fn build(seed: u64) -> Self {
        let (set, sloppiness, mut random) = (BlockSet::CLASSIC, Sloppiness::TYPICAL, ChaCha8Rng::seed_from_u64(seed));
        let blocks = draw_set(set, Variation::draw(set.size, seed), seed);
        let mut tower = Tower::ideal(set.size, &Layout::full(set.layers()), &Pose::identity());
        for block in &mut tower.blocks {
            let slip_m = Vector3::new(normal(&mut random), normal(&mut random), 0.0) * sloppiness.position_sd_m;
            block.pose *= upright(slip_m, sloppiness.yaw_sd_rad * normal(&mut random));
        }
        let mut warm_start = WarmStart::default();
        let solved = Stack::settle(&tower, &blocks, &mut warm_start).expect("a new tower stands");
        let pieces =
            tower.blocks.iter().zip(blocks).map(|(at, block)| (at.slot, Piece { block, luck: random.random() }));
        Self { pieces: pieces.collect(), upright: tower, warm_start, solved, random }
    }

    /// In slot order.
    fn blocks(&self) -> Vec<Block> {
        self.pieces.values().map(|piece| piece.block).collect()
    }

    fn strain(&self, slot: Slot) -> Strain {
        let (_, stack, loads) = &self.solved;
        stack.strains(&self.blocks(), loads, stack.find(slot).as_slice(), Some(End::Plus))[0]
    }

    /// How far the layers above move before the block slides, and the chance of a fall if it is taken.
    fn fate(&self, slot: Slot) -> (f64, f64) {
        let (slide, p_fall) = risk::fate(&self.strain(slot), self.pieces[&slot].luck[0]);
        let widths = match slide {
            Slide::Clean => 0.0,
            Slide::Swaying => (risk::ROCKING_WIDTHS + risk::SWAYING_WIDTHS) / 2.0,
            Slide::Dragging => 1.0,
        };
        (widths * self.upright.size.width_m, p_fall)
    }
}

impl Environment for StaticEnvironment {
    fn tower(&self) -> Tower {
        self.solved.0.clone()
    }

    fn load_weights(&self, slot: Slot) -> f64 {
        let (_, stack, loads) = &self.solved;
        stack.find(slot).map_or(0.0, |at| loads.borne_n(at)) / self.pieces[&slot].block.weight_n()
    }

    fn push(&mut self, attempt: &Attempt) -> Option<Probed> {
        let (slot, strain) = (attempt.take, self.strain(attempt.take));
        let drags = self.fate(slot).0 > attempt.shift_limit_m;
        // Even a block that bears everything must slide on its lower face, which takes half the force.
        let worst = (2.0 * strain.share).max(strain.tip).max(1.0);
        let gives_n = if drags { strain.force_n / worst } else { strain.force_n };
        let force_n =
            gives_n * (1.0 + FORCE_SD_SHARE * normal(&mut self.random)) + FORCE_SD_N * normal(&mut self.random);
        let (verdict, force_n, layers_above_moved_m) = match (force_n < attempt.force_limit_n, drags) {
            (false, _) => (Verdict::Stuck, attempt.force_limit_n, 0.0),
            (true, true) => (Verdict::Stuck, force_n, attempt.shift_limit_m),
            (true, false) => (Verdict::Loose, force_n, 0.0),
        };
        Some(Probed { slot, verdict, force_n, layers_above_moved_m })
    }

    fn make(&mut self, Move { from, to }: Move, flicks: bool) -> bool {
        let p_fall = if flicks {
            risk::p_fall_if_flicked(&self.strain(from), self.solved.1.blocks_above(from.layer))
        } else {
            self.fate(from).1
        };
        let piece = self.pieces[&from];
        self.upright.take(from);
        let Some(pose) = pose_on_top(&self.upright, to) else { return false };
        self.upright.put(PlacedBlock { slot: to, pose });
        self.pieces.remove(&from);
        self.pieces.insert(to, Piece { luck: self.random.random(), ..piece });
        let solved = Stack::settle(&self.upright, &self.blocks(), &mut self.warm_start);
        solved.map(|solved| self.solved = solved).is_some() && piece.luck[1] >= p_fall
    }
}
