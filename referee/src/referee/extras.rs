//! What the variants add to a game: blocks that are known, colours that are called, chips and tasks.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use tower::{Bank, Bet, Colour, Demand, Identities, Layout, Rules, Seat, Stake, TurnOrder, Variant};

use crate::reading::Play;
use crate::ruling::{Call, Ruling};
use crate::tasks::Task;
use crate::terms::Terms;

pub struct Extras {
    /// In the tower as announced, which is the `layout` that each method takes.
    pub blocks: Identities,
    pub bank: Option<Bank>,
    /// What the robot names, if it has taken a Wild.
    pub robots_colour: Option<Colour>,
    pub wants_reading: bool,
    terms: Terms,
    rules: Rules,
    die: Option<ChaCha8Rng>,
    tasks_given: usize,
    /// What was last announced of the blocks, the order and the bank.
    said: [Option<Ruling>; 3],
}

impl Extras {
    pub fn new(terms: &Terms, rules: Rules) -> Self {
        let (players, resumed) = (terms.players.len(), terms.resumed.as_ref());
        let kept = resumed.and_then(|resumed| resumed.bank.clone()).filter(|bank| bank.chips.len() == players);
        Self {
            blocks: Identities::default(),
            bank: (terms.variant == Variant::Casino).then(|| kept.unwrap_or_else(|| Bank::new(players))),
            robots_colour: None,
            wants_reading: false,
            terms: terms.clone(),
            rules,
            die: terms.die_seed.map(ChaCha8Rng::seed_from_u64),
            tasks_given: 0,
            said: Default::default(),
        }
    }

    pub fn demand(&self, order: TurnOrder, layout: &Layout) -> Demand {
        order.demand.in_tower(self.rules, layout, &self.blocks)
    }

    /// A die is rolled again for a colour of which no block can be taken.
    pub fn callable_colours(&self, layout: &Layout) -> Vec<Colour> {
        self.terms.variant.callable_colours().filter(|&colour| self.count_takes(colour, layout) > 0).collect()
    }

    /// Rolls the die, or has the robot name its colour, and lets the robot stake.
    pub fn open_turn(&mut self, order: &mut TurnOrder, layout: &Layout) -> Option<Ruling> {
        if self.is_robot(order.player) {
            self.wants_reading = true;
            self.bank.iter_mut().for_each(Bank::close);
        } else {
            self.stake_for_robots(layout);
        }
        let colours = self.callable_colours(layout);
        match order.demand {
            demand if demand.is_pending() && colours.is_empty() => {
                order.demand = Demand::Any;
                None
            }
            Demand::Unrolled => call_colour(order, *colours.choose(self.die.as_mut()?)?),
            Demand::Unnamed { by } if self.is_robot(by) => call_colour(order, self.robots_colour.unwrap_or(colours[0])),
            _ => None,
        }
    }

    /// What follows from a move that has been announced.
    pub fn settle(&mut self, player: usize, Play { from, to }: Play, layout: &Layout) -> Option<Ruling> {
        let block = self.blocks.of(from);
        self.blocks.follow(from, to);
        // Others may have slid within their layers meanwhile.
        let known = self.blocks.iter().map(|(slot, _)| slot).collect();
        self.blocks.follow_change(&known, layout);
        self.bank.iter_mut().for_each(|bank| bank.settle_move(player, block));
        (self.terms.variant == Variant::TruthOrDare).then(|| {
            let Task { text, answer, .. } = Task::choose(&self.terms.tasks, block, self.tasks_given);
            self.tasks_given += 1;
            Ruling::Called { player, call: Call::Task { text, answer: answer.filter(|_| self.is_robot(player)) } }
        })
    }

    /// Since the last call. `order` is that of a move that has yet to be made.
    pub fn changes(&mut self, order: Option<TurnOrder>, layout: &Layout) -> Vec<Ruling> {
        let (variant, demanding) =
            (self.terms.variant, |order| TurnOrder { demand: self.demand(order, layout), ..order });
        let now = [
            variant.reads_blocks().then(|| Ruling::Identified(self.blocks.clone())),
            order.filter(|_| variant.makes_demands()).map(demanding).map(Ruling::Order),
            self.bank.clone().map(Ruling::Bank),
        ];
        let said = std::mem::replace(&mut self.said, now.clone());
        now.into_iter().zip(said).filter(|(now, said)| now != said).filter_map(|(now, _)| now).collect()
    }

    fn is_robot(&self, player: usize) -> bool {
        self.terms.players.get(player) == Some(&Seat::Robot)
    }

    fn count_takes(&self, colour: Colour, layout: &Layout) -> usize {
        Demand::Colour(colour).takes(self.rules, layout, &self.blocks).len()
    }

    /// A chip on the colour of which more can be taken.
    fn stake_for_robots(&mut self, layout: &Layout) {
        let count = |colour| self.count_takes(colour, layout);
        let on = if count(Colour::Red) >= count(Colour::Black) { Bet::Red } else { Bet::Black };
        let Some(bank) = &mut self.bank else { return };
        for (player, _) in self.terms.players.iter().enumerate().filter(|(_, seat)| **seat == Seat::Robot) {
            // One that has run out of chips sits the move out.
            let _ = bank.accept(Stake { player, on, chips: 1 });
        }
    }
}

/// A colour that a player names is announced in their name.
pub fn call_colour(order: &mut TurnOrder, colour: Colour) -> Option<Ruling> {
    let Demand::Unnamed { by } = std::mem::replace(&mut order.demand, Demand::Colour(colour)) else { return None };
    Some(Ruling::Called { player: by, call: Call::Names(colour) })
}
