//! A person's chances and errors. All are assumptions, for a casual player. Lengths are for classic
//! blocks, and grow with the set.

use std::f64::consts::TAU;

use nalgebra::Vector3;
use physics::{Block, End};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use tower::geometry::upright;
use tower::{BlockSize, Pose, Rules, Slot};

use super::sight::View;
use crate::plant::Hand;

pub(super) const NUDGE_S: f64 = 0.5;

/// Keeps the person's random numbers apart from other uses of the seed.
const STREAM: u64 = 201;
const MANNERS_STREAM: u64 = 202;
/// That the next person reaches in before the last one's ten seconds are up.
const EAGER_CHANCE: f64 = 0.3;
/// For each tap: that they overlook the rule about the top of the tower.
const FOUL_CHANCE: f64 = 0.02;
/// For each turn: that they take no notice of which colour or mark they must take.
const FORGETS_DEMAND_CHANCE: f64 = 0.15;
/// That they put their block in any free slot, where a careful player fills the centre first.
const ANY_SLOT_CHANCE: f64 = 0.6;
/// For each of the two waits of a turn: before reaching in, and with the hand in the air.
const DAWDLE_CHANCE: f64 = 0.1;
/// That they still know, a turn later, that a block was stuck.
const MEMORY_CHANCE: f64 = 0.8;
/// That they tap a loose block, leave it where it has slid to, and try another.
const PASS_OVER_CHANCE: f64 = 0.25;
/// That their hand jerks sideways with the block half out.
const BLUNDER_CHANCE: f64 = 0.02;
/// A block feels stuck at about this many times its weight.
pub(super) const STUCK_WEIGHTS: f64 = 1.3;
/// After this many taps, each further one is this much firmer and bolder.
const PATIENT_TAPS: u32 = 5;
const IMPATIENCE: f64 = 1.2;
/// How far they let other blocks move before they stop.
pub(super) const TOLERANCE_M: f64 = 0.0007;
/// The same once they are pulling, and look at their own block.
pub(super) const RIDING_M: f64 = 0.004;
const EXPERT_TREMOR: f64 = 0.3;

pub(super) struct Tap {
    /// In the block's frame.
    pub shift: Pose,
    pub seconds: f64,
    pub limit_n: f64,
    pub tolerance_m: f64,
}

pub(super) struct Habits {
    random: ChaCha8Rng,
    /// For how they treat the rules, which leaves their skill as it is.
    manners: ChaCha8Rng,
    pub blunder_chance: f64,
    pub foul_chance: f64,
    pub any_slot_chance: f64,
    /// Scales every error of the hand.
    tremor: f64,
}

impl Habits {
    pub fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(STREAM);
        let mut manners = random.clone();
        manners.set_stream(MANNERS_STREAM);
        Self {
            random,
            manners,
            blunder_chance: BLUNDER_CHANCE,
            foul_chance: FOUL_CHANCE,
            any_slot_chance: ANY_SLOT_CHANCE,
            tremor: 1.0,
        }
    }

    /// Gives them an expert's hand.
    pub fn steady(&mut self) {
        (self.blunder_chance, self.foul_chance, self.any_slot_chance, self.tremor) = (0.0, 0.0, 0.0, EXPERT_TREMOR);
    }

    /// Across the table from the arm and the camera, but not right behind the tower.
    pub fn seat_rad(&mut self) -> f64 {
        let aside_deg = self.random.random_range(25.0..40.0);
        (45.0 + self.either_way() * aside_deg).to_radians()
    }

    pub fn thinking_s(&mut self) -> f64 {
        let range = if self.random.random_bool(DAWDLE_CHANCE) { 8.0..30.0 } else { 0.5..3.0 };
        self.random.random_range(range)
    }

    pub fn hovering_s(&mut self) -> f64 {
        let range = if self.random.random_bool(DAWDLE_CHANCE) { 4.0..15.0 } else { 0.1..1.0 };
        self.random.random_range(range)
    }

    pub fn pause_s(&mut self) -> f64 {
        self.random.random_range(0.1..0.7)
    }

    pub fn forgets_demand(&mut self) -> bool {
        self.manners.random_bool(FORGETS_DEMAND_CHANCE)
    }

    pub fn is_eager(&mut self) -> bool {
        self.manners.random_bool(EAGER_CHANCE)
    }

    /// Where this turn's block is to go.
    pub fn place(&mut self, free: &[Slot]) -> Option<Slot> {
        if self.manners.random_bool(self.any_slot_chance) {
            free.choose(&mut self.manners).copied()
        } else {
            free.iter().copied().max_by_key(Slot::is_centre)
        }
    }

    pub fn remembers(&mut self) -> bool {
        self.random.random_bool(MEMORY_CHANCE)
    }

    pub fn passes_over(&mut self) -> bool {
        self.random.random_bool(PASS_OVER_CHANCE)
    }

    /// How fast they carry a block, against the ideal hand.
    pub fn pace(&mut self) -> f64 {
        self.random.random_range(0.5..0.9)
    }

    pub fn feel(&mut self, force_n: f64) -> f64 {
        force_n * (0.1 * self.normal()).exp()
    }

    /// The next block to tap, unless the rules allow none.
    pub fn pick(
        &mut self,
        view: &View,
        rules: Rules,
        wrong: &[usize],
        tapped: &[usize],
        felt_stuck: &[usize],
    ) -> Option<usize> {
        let forbidden = Slot::new(rules.first_protected_layer(&view.layout), 1);
        let is_tempting = forbidden.layer + 1 < view.layout.height() && view.layout.stands_without(forbidden);
        if let Some(block) =
            view.block_in(forbidden).filter(|_| is_tempting && self.manners.random_bool(self.foul_chance))
        {
            return Some(block);
        }
        let takes: Vec<(usize, Slot)> = rules
            .legal_takes(&view.layout)
            .filter_map(|slot| Some((view.block_in(slot)?, slot)))
            .filter(|(block, _)| !wrong.contains(block))
            .collect();
        let appeal = |(block, slot): &(usize, Slot)| {
            let dislikes = [
                (!view.layout.stands_without(*slot), 1e-9),
                (tapped.contains(block), 0.03),
                (felt_stuck.contains(block), 0.03),
                (slot.layer == 0, 0.3),
                (!slot.is_centre(), 0.5),
            ];
            dislikes.iter().filter(|(applies, _)| *applies).map(|(_, factor)| factor).product::<f64>()
        };
        takes.choose_weighted(&mut self.random, appeal).ok().map(|&(block, _)| block)
    }

    /// A push on one end, never quite straight.
    pub fn tap(&mut self, size: BlockSize, end: End, taps_so_far: u32) -> Tap {
        let boldness = IMPATIENCE.powi(taps_so_far.saturating_sub(PATIENT_TAPS) as i32);
        let shift_m = Vector3::new(-end.sign() * self.random.random_range(0.002..0.005), 0.0008 * self.normal(), 0.0);
        Tap {
            shift: upright(shift_m * size.scale(), 2.0_f64.to_radians() * self.normal()),
            seconds: self.random.random_range(0.5..0.9) * size.scale().sqrt(),
            limit_n: STUCK_WEIGHTS * Block::nominal(size).weight_n() * boldness * (0.35 * self.normal()).exp(),
            tolerance_m: TOLERANCE_M * size.scale() * boldness * (0.35 * self.normal()).exp(),
        }
    }

    /// Gives the hand the moves of a pull that is a little off line, and now and then far off. True for such a blunder.
    pub fn pull(&mut self, hand: &mut Hand, from: &Pose, size: BlockSize, end: End) -> bool {
        self.pull_with(self.blunder_chance, hand, from, size, end)
    }

    /// The same for a block that sticks out far enough for a firm grip, which does not slip.
    pub fn draw_out(&mut self, hand: &mut Hand, from: &Pose, size: BlockSize, end: End) {
        self.pull_with(0.0, hand, from, size, end);
    }

    fn pull_with(&mut self, blunder_chance: f64, hand: &mut Hand, from: &Pose, size: BlockSize, end: End) -> bool {
        let off_m = Vector3::new(0.0, 0.0007 * self.normal(), 0.0005 * self.normal());
        let start = from * upright(off_m * size.scale(), 0.7_f64.to_radians() * self.normal());
        hand.move_to(&start, NUDGE_S);
        let blunders = self.random.random_bool(blunder_chance);
        if blunders {
            let part_out = start * Pose::translation(end.sign() * size.length_m / 3.0, 0.0, 0.0);
            let jerk_m = Vector3::new(0.0, self.either_way(), 0.5) * self.random.random_range(0.03..0.07);
            hand.move_to(&part_out, NUDGE_S);
            hand.move_to(&(part_out * Pose::from(jerk_m * size.scale())), 0.2);
            hand.move_to(&part_out, NUDGE_S);
        }
        hand.pull_out_at(end, self.random.random_range(0.03..0.07) * size.scale().sqrt());
        blunders
    }

    /// 1–3 mm in any direction, in the slot's frame.
    pub fn placing_error(&mut self, size: BlockSize) -> Pose {
        let (sin, cos) = self.random.random_range(0.0..TAU).sin_cos();
        let off_m = Vector3::new(cos, sin, 0.0) * self.random.random_range(0.001..0.003) * self.tremor * size.scale();
        upright(off_m, 1.2_f64.to_radians() * self.normal())
    }

    fn normal(&mut self) -> f64 {
        self.tremor * self.random.sample::<f64, _>(StandardNormal)
    }

    fn either_way(&mut self) -> f64 {
        if self.random.random() { 1.0 } else { -1.0 }
    }
}
