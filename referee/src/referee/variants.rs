//! What the variants add to a turn: blocks that are known, colours that are called, chips and tasks.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use tower::Seat;
use tower::{Bank, Bet, Colour, Demand, Identities, Identity, IllegalMove, Slot, Stake, TurnOrder, Variant};

use super::{Referee, Stage};
use crate::question::{Inquiry, Question};
use crate::reading::Play;
use crate::ruling::{Call, Ruling};
use crate::tasks::Task;
use crate::terms::Terms;

/// A new reading that disputes this many fewer colours and marks from the other side is numbered from that side.
const PLAINLY_TURNED: usize = 4;

pub(super) struct Extras {
    /// In the tower as announced.
    pub blocks: Identities,
    die: Option<ChaCha8Rng>,
    pub bank: Option<Bank>,
    tasks_given: usize,
    /// What the robot names, if it has taken a Wild.
    robots_colour: Option<Colour>,
    pub wants_reading: bool,
    /// What was last announced of the blocks, the order and the bank.
    said: [Option<Ruling>; 3],
}

impl Extras {
    pub fn new(terms: &Terms) -> Self {
        let (players, resumed) = (terms.players.len(), terms.resumed.as_ref());
        let kept = resumed.and_then(|resumed| resumed.bank.clone()).filter(|bank| bank.chips.len() == players);
        Self {
            blocks: Identities::default(),
            die: terms.die_seed.map(ChaCha8Rng::seed_from_u64),
            bank: (terms.variant == Variant::Casino).then(|| kept.unwrap_or_else(|| Bank::new(players))),
            tasks_given: 0,
            robots_colour: None,
            wants_reading: false,
            said: Default::default(),
        }
    }
}

impl Referee {
    /// True once for each time that the blocks are worth reading again.
    pub fn take_wish_to_read(&mut self) -> bool {
        self.unchecked.is_none() && std::mem::take(&mut self.extras.wants_reading) && self.terms.variant.reads_blocks()
    }

    /// A later reading only fills in what is not known. It also tells if a survey has numbered the slots from the other
    /// side, which the layout of an even tower does not.
    pub fn see_blocks(&mut self, read: &Identities) {
        let (blocks, turned) = (&self.extras.blocks, self.extras.blocks.half_turned());
        if turned.disputes(read) + PLAINLY_TURNED <= blocks.disputes(read) {
            self.extras.blocks = turned;
        }
        for (slot, block) in read.iter() {
            self.correct_block(slot, self.extras.blocks.of(slot).or(block));
        }
    }

    pub fn correct_block(&mut self, slot: Slot, block: Identity) {
        if self.layout().has(slot) {
            self.extras.blocks.set(slot, self.terms.variant.completed(block));
        }
    }

    pub fn stake(&mut self, stake: Stake) {
        if let Some(Err(why)) = self.extras.bank.as_mut().map(|bank| bank.accept(stake)) {
            self.call(stake.player, Call::BadStake(why));
        }
    }

    /// Before [`Self::robot_played`].
    pub fn hear_robots_colour(&mut self, colour: Option<Colour>) {
        self.extras.robots_colour = colour;
    }

    /// Hands back or pays whatever is still staked.
    pub fn close_bank(&mut self) {
        let loser = self.result.and_then(|result| result.loser);
        self.extras.bank.iter_mut().for_each(|bank| bank.settle_game(loser));
    }

    /// For the move of this turn, in the tower before it.
    fn demand(&self) -> Demand {
        self.order.demand.in_tower(self.rules, self.layout(), &self.extras.blocks)
    }

    pub(super) fn foul(&self, Play { from, to }: Play) -> Option<IllegalMove> {
        let checked = self.rules.check(&self.layout, from, to);
        checked.and_then(|()| self.demand().check(self.extras.blocks.of(from))).err()
    }

    /// Rolls the die, or has the robot name its colour, and lets the robot stake.
    pub(super) fn open_turn(&mut self) {
        let colours = self.callable_colours();
        match self.order.demand {
            demand if demand.is_pending() && colours.is_empty() => self.order.demand = Demand::Any,
            Demand::Unrolled => {
                let rolled = self.extras.die.as_mut().and_then(|die| colours.choose(die));
                rolled.into_iter().for_each(|&colour| self.call_colour(colour));
            }
            Demand::Unnamed { by } if !self.is_person(by) => {
                self.call_colour(self.extras.robots_colour.unwrap_or(colours[0]));
            }
            _ => {}
        }
        self.stake_for_robots();
        if !self.is_persons_turn() {
            self.extras.wants_reading = true;
            self.extras.bank.iter_mut().for_each(Bank::close);
        }
    }

    pub(super) fn call_colour(&mut self, colour: Colour) {
        if let Demand::Unnamed { by } = std::mem::replace(&mut self.order.demand, Demand::Colour(colour)) {
            self.call(by, Call::Names(colour));
        }
    }

    /// The question for a colour stays open until the move is made, except while the referee has a doubt to settle.
    pub(super) fn ask_for_colour(&mut self) {
        let question = match self.order.demand {
            _ if self.result.is_some() || matches!(self.stage, Stage::Placed { .. }) => None,
            Demand::Unrolled => Some(Question::WhatWasRolled { name: self.name() }),
            Demand::Unnamed { by } => Some(Question::WhichColour { name: self.terms.name(by) }),
            _ => None,
        };
        match question {
            _ if self.is_in_doubt() => {}
            Some(question) => self.ask(Inquiry::for_a_colour(question, self.callable_colours())),
            None => self.close_question(),
        }
    }

    /// What follows from an announced move.
    pub(super) fn settle(&mut self, Play { from, to }: Play) {
        let (player, block) = (self.order.player, self.extras.blocks.of(from));
        self.extras.blocks.follow(from, to);
        // Others may have slid within their layers meanwhile.
        let known = self.extras.blocks.iter().map(|(slot, _)| slot).collect();
        self.extras.blocks.follow_change(&known, &self.layout);
        self.extras.bank.iter_mut().for_each(|bank| bank.settle_move(player, block));
        if self.terms.variant == Variant::TruthOrDare {
            let Task { text, answer, .. } = Task::choose(&self.terms.tasks, block, self.extras.tasks_given);
            self.extras.tasks_given += 1;
            self.call(player, Call::Task { text, answer: answer.filter(|_| !self.is_persons_turn()) });
        }
    }

    pub(super) fn announce_changes(&mut self) {
        let variant = self.terms.variant;
        let is_ordered = variant.makes_demands() && !matches!(self.stage, Stage::Placed { .. });
        let now = [
            variant.reads_blocks().then(|| Ruling::Identified(self.extras.blocks.clone())),
            is_ordered.then(|| Ruling::Order(TurnOrder { demand: self.demand(), ..self.order })),
            self.extras.bank.clone().map(Ruling::Bank),
        ];
        for (now, said) in now.into_iter().zip(&mut self.extras.said).filter(|(now, said)| now != *said) {
            self.rulings.extend(now.clone());
            *said = now;
        }
    }

    /// A die is rolled again for a colour of which no block can be taken.
    fn callable_colours(&self) -> Vec<Colour> {
        self.terms.variant.callable_colours().filter(|&colour| self.count_takes(colour) > 0).collect()
    }

    fn count_takes(&self, colour: Colour) -> usize {
        Demand::Colour(colour).takes(self.rules, self.layout(), &self.extras.blocks).len()
    }

    /// A chip on the colour of which more can be taken.
    fn stake_for_robots(&mut self) {
        let count = |colour| self.count_takes(colour);
        let on = if count(Colour::Red) >= count(Colour::Black) { Bet::Red } else { Bet::Black };
        let is_persons_turn = self.is_persons_turn();
        let Some(bank) = self.extras.bank.as_mut().filter(|_| is_persons_turn) else { return };
        for (player, _) in self.terms.players.iter().enumerate().filter(|(_, seat)| **seat == Seat::Robot) {
            // One that has run out of chips sits the move out.
            let _ = bank.accept(Stake { player, on, chips: 1 });
        }
    }
}
