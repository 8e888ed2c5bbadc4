//! A real person makes the choices, and the simulated hand carries them out.

use physics::{Block, End, Hand, TowerWorld};
use tower::{Pose, Slot};

use super::habits::{STUCK_WEIGHTS, TOLERANCE_M, scale};
use super::sight::{self, View};
use super::{Doing, Moment, Person, Touch};

/// Far enough to see, and little enough that a block can be tapped several times. For classic blocks.
const TAP_M: f64 = 0.004;
const TAP_SPEED_M_S: f64 = 0.004;
/// The finger's spring rings for a few ticks when a block starts to slide, so force is felt as a mean over these.
const FELT_TICKS: usize = 5;
/// After a tap the hand stays this long for the next wish, before it goes back to the lap.
const LINGER_S: f64 = 4.0;

/// A block is named by its place in [`Offer::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    Tap(usize),
    Take(usize),
    Place(Slot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It is not a person's turn, or the table is not yet still.
    Watching,
    Choosing,
    /// The hand is carrying out a wish.
    Busy,
    /// This block is out, and waits for its place.
    Holding(usize),
}

/// What the last tap felt.
#[derive(Clone, Debug, PartialEq)]
pub struct Felt {
    pub block: usize,
    /// One for each tick.
    pub forces_n: Vec<f64>,
    pub travel_m: f64,
    pub others_moved_m: f64,
    /// Whether it went the whole way lightly and alone. None while the tap lasts.
    pub loose: Option<bool>,
}

/// Poses are in the platter frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub stage: Stage,
    /// Each block's slot, and where it is now.
    pub blocks: Vec<(Slot, Pose)>,
    /// The blocks that may be tapped or taken now.
    pub takes: Vec<usize>,
    /// Where the block in hand may go.
    pub places: Vec<(Slot, Pose)>,
    pub felt: Option<Felt>,
}

#[derive(Default)]
pub(super) struct Guide {
    wish: Option<Wish>,
    holding: bool,
    felt: Option<Felt>,
}

impl Guide {
    pub fn has_wish(&self) -> bool {
        self.wish.is_some()
    }

    pub fn wants_to_take(&self) -> bool {
        matches!(self.wish, Some(Wish::Take(_)))
    }

    pub fn wished_block(&self) -> Option<usize> {
        match self.wish? {
            Wish::Tap(block) | Wish::Take(block) => Some(block),
            Wish::Place(_) => None,
        }
    }

    pub fn wished_slot(&self) -> Option<Slot> {
        match self.wish? {
            Wish::Place(slot) => Some(slot),
            Wish::Tap(_) | Wish::Take(_) => None,
        }
    }

    /// Asked each tick once the block is out: true until its place has been chosen.
    pub fn keeps_holding(&mut self) -> bool {
        self.holding = self.wished_slot().is_none();
        self.holding
    }

    pub fn forget_wish(&mut self) {
        (self.wish, self.holding) = (None, false);
    }
}

impl Person {
    pub(crate) fn take_guide(&mut self) {
        self.habits.blunder_chance = 0.0;
        self.guide.get_or_insert_default();
    }

    /// `is_up` says whether the rules let a person begin.
    pub(crate) fn offer(&self, world: &TowerWorld, slots: &[(usize, Slot)], is_up: bool) -> Offer {
        let stage = match self.guide.as_ref().map(|guide| (guide.wish, guide.holding)) {
            Some((Some(Wish::Take(block)), true)) => Stage::Holding(block),
            Some((Some(_), _)) => Stage::Busy,
            // The move is not scored until the hand is back.
            Some((None, _)) if matches!(self.turn.as_ref().map(|turn| &turn.doing), Some(Doing::Leaving { .. })) => {
                Stage::Busy
            }
            Some((None, _)) if is_up => Stage::Choosing,
            _ => Stage::Watching,
        };
        let view = View::new(world, slots);
        let layout = &view.layout;
        let (mut takes, mut places) = (Vec::new(), Vec::new());
        match stage {
            Stage::Choosing => takes.extend(self.rules.legal_takes(layout).filter_map(|slot| view.block_in(slot))),
            Stage::Holding(_) => {
                let top = view.tower(world);
                let posed = |slot| Some((slot, top.pose_on_layer_below(slot)?));
                places.extend(layout.legal_places().into_iter().filter_map(posed));
            }
            Stage::Watching | Stage::Busy => {}
        }
        let blocks = view.slots.iter().map(|&(block, slot)| (slot, world.pose(block))).collect();
        Offer { stage, blocks, takes, places, felt: self.guide.as_ref().and_then(|guide| guide.felt.clone()) }
    }

    pub(crate) fn grant(&mut self, wish: Wish, offer: &Offer) -> bool {
        let offered = match wish {
            Wish::Tap(block) | Wish::Take(block) => offer.takes.contains(&block),
            Wish::Place(wanted) => offer.places.iter().any(|&(slot, _)| slot == wanted),
        };
        let Some(guide) = self.guide.as_mut().filter(|_| offered) else { return false };
        (guide.wish, guide.felt) = (Some(wish), None);
        true
    }
}

impl Moment<'_> {
    /// The hand has just reached the block that was wished for.
    pub(super) fn begin_wish(&mut self, hand: &mut Hand, end: End) -> Touch {
        let (block, size) = (hand.block(), self.world.size());
        if let Some(guide) = self.person.guide.as_mut().filter(|guide| !guide.wants_to_take()) {
            guide.felt = Some(Felt { block, forces_n: Vec::new(), travel_m: 0.0, others_moved_m: 0.0, loose: None });
            let away = if end == End::Plus { End::Minus } else { End::Plus };
            hand.slide(away, TAP_M * scale(size), TAP_SPEED_M_S * scale(size));
            return Touch::Feeling { before: self.world.poses() };
        }
        self.turn.tries = 0;
        self.person.habits.pull(hand, &self.world.pose(block), size, end);
        Touch::Pulling
    }

    /// Notes one tick of a tap. True if a careful person would stop here.
    pub(super) fn feel(&mut self, hand: &Hand, before: &[Pose]) -> bool {
        let Some(Guide { felt: Some(felt), .. }) = &mut self.person.guide else { return true };
        let size = self.world.size();
        felt.forces_n.push(hand.force_n(self.world).x.abs());
        felt.travel_m = hand.travel_m(self.world).abs();
        felt.others_moved_m = sight::largest_move_m(self.world, before, Some(felt.block));
        let lately_n = felt.forces_n.iter().rev().take(FELT_TICKS).sum::<f64>() / FELT_TICKS as f64;
        lately_n > STUCK_WEIGHTS * Block::nominal(size).weight_n() || felt.others_moved_m > TOLERANCE_M * scale(size)
    }

    pub(super) fn end_tap(&mut self, hand: Hand, loose: bool) -> Doing {
        hand.release(self.world);
        if let Some(guide) = &mut self.person.guide {
            guide.forget_wish();
            guide.felt.iter_mut().for_each(|felt| felt.loose = Some(loose));
        }
        Doing::Thinking { seconds: LINGER_S }
    }
}
