//! A person between ticks: what they remember, how a turn begins, and what a guide may ask of them.

use tower::{BlockSize, Rules, Slot};

use super::body::Body;
use super::ears::Ears;
use super::expert::Expert;
use super::guided::{Guide, Offer, Stage, Wish};
use super::habits::Habits;
use super::sight::View;
use super::turn::{Doing, Turn};
use crate::plant::TowerPhysics;
use crate::render::Part;

pub struct Person {
    pub(super) habits: Habits,
    pub(super) body: Body,
    pub(super) turn: Option<Turn>,
    /// Blocks that felt stuck, in this turn or an earlier one.
    pub(super) felt_stuck: Vec<usize>,
    /// Present if they choose as a good player does.
    pub(super) expert: Option<Expert>,
    /// Present once a real person makes the choices.
    pub(super) guide: Option<Guide>,
    pub(crate) rules: Rules,
    /// Blocks of the wrong colour or mark for this turn.
    pub(crate) forbidden: Vec<usize>,
    pub(crate) ears: Ears,
    /// Whether whoever plays next begins without waiting out the ten seconds.
    pub(crate) is_eager: bool,
    /// A block that has just been carried away.
    pub(crate) laid_aside: Option<usize>,
}

impl Person {
    pub fn new(seed: u64, size: BlockSize) -> Self {
        let mut habits = Habits::new(seed);
        Self {
            body: Body::seated_at(habits.seat_rad(), size),
            habits,
            turn: None,
            felt_stuck: Vec::new(),
            guide: None,
            expert: None,
            rules: Rules::default(),
            forbidden: Vec::new(),
            ears: Ears::default(),
            is_eager: false,
            laid_aside: None,
        }
    }

    pub fn become_expert(&mut self, players: usize) {
        self.expert = Some(Expert::new(players));
        self.habits.steady();
    }

    /// `slots` says which block lies in which slot. Does nothing during a turn.
    pub fn begin_turn(&mut self, world: &TowerPhysics, slots: &[(usize, Slot)]) {
        if self.turn.is_none() && self.guide.as_ref().is_none_or(Guide::has_wish) {
            self.felt_stuck.retain(|_| self.habits.remembers());
            self.expert.iter_mut().for_each(Expert::begin_turn);
            self.is_eager = self.habits.is_eager();
            if !self.forbidden.is_empty() && self.expert.is_none() && self.habits.forgets_demand() {
                self.forbidden.clear();
            }
            self.set_out(world, slots, None);
        }
    }

    /// Takes a block from the robot's jaws, and does with it what the rules ask. Does nothing during a turn.
    pub(crate) fn help(&mut self, world: &TowerPhysics, slots: &[(usize, Slot)], block: usize) {
        if self.turn.is_none() {
            self.set_out(world, slots, Some(block));
        }
    }

    /// Draws a block that sticks out from the tower, and does with it what the rules ask. Does nothing during a turn.
    pub(crate) fn lift(&mut self, world: &TowerPhysics, slots: &[(usize, Slot)], block: usize) {
        if self.turn.is_none() {
            self.set_out(world, slots, Some(block));
            self.turn.iter_mut().for_each(|turn| turn.to_lift = turn.offered.take());
        }
    }

    pub(crate) fn is_lifting(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.to_lift.is_some())
    }

    fn set_out(&mut self, world: &TowerPhysics, slots: &[(usize, Slot)], offered: Option<usize>) {
        let doing = Doing::Thinking {
            seconds: if offered.is_some() { self.habits.pause_s() } else { self.habits.thinking_s() },
        };
        let (view, tapped) = (View::new(world, slots), Vec::new());
        let place = self.habits.place(&view.layout.legal_places());
        self.turn = Some(Turn { view, doing, place, tapped, taps: 0, tries: 0, offered, to_lift: None });
    }

    /// Whether their hand is back in their lap.
    pub fn is_done(&self) -> bool {
        self.turn.is_none()
    }

    /// Their hand and arm in the table frame, unless they are out of sight.
    pub fn parts(&self) -> Vec<Part> {
        self.body.parts()
    }

    pub(crate) fn hard_parts(&self) -> Vec<tower::Cuboid> {
        self.body.hard_parts()
    }

    pub(crate) fn take_guide(&mut self) {
        self.habits.blunder_chance = 0.0;
        self.guide.get_or_insert_default();
    }

    /// `is_up` says whether the rules let a person begin.
    pub(crate) fn offer(&self, world: &TowerPhysics, slots: &[(usize, Slot)], is_up: bool) -> Offer {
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
