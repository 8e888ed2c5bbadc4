//! Rulings on what people say, which outweighs the camera.

use std::time::Duration;

use tower::{IllegalMove, Layout, SLOTS_PER_LAYER, TurnOrder};

use super::extras::call_colour;
use super::{Referee, Stage};
use crate::question::Meaning;
use crate::reading::{Play, Reading};
use crate::ruling::{Call, Loss, Status};

/// The most that the camera can measure.
const MOST_LAYERS: usize = 40;

impl Referee {
    pub fn resign(&mut self) {
        self.lose(self.order.player, Loss::GaveUp);
    }

    pub fn correct_turn(&mut self, now: Duration, player: usize) {
        if player < self.terms.players.len() {
            // The die is each player's own, but a block must be matched by whoever is next.
            let fresh = TurnOrder::new(self.terms.variant, self.terms.players.len(), player);
            let standing = if self.taken.is_some() { self.order.after(self.taken) } else { self.order };
            let demand = if fresh.demand.is_pending() { fresh.demand } else { standing.demand };
            let moves_again = standing.moves_again && standing.player == player;
            self.begin_turn(TurnOrder { player, demand, moves_again, ..standing }, now);
        }
    }

    /// A correction that differs from the tower by one legal move is that move.
    pub fn correct_tower(&mut self, now: Duration, layout: Layout) {
        if !(2..=MOST_LAYERS).contains(&layout.height()) || layout.layers().contains(&[false; SLOTS_PER_LAYER]) {
            return self.say(Status::IgnoringCorrection { most_layers: MOST_LAYERS });
        }
        self.withdraw_question();
        if let Some((_, before)) = self.unchecked.take() {
            (self.layout, self.stage, self.taken) = (before, Stage::Playing, None);
        }
        self.overrule(&layout);
        let rules = self.rules;
        let play = Reading::between(&self.layout, &layout)
            .play(rules)
            .filter(|play| rules.check(&self.layout, play.from, play.to).is_ok());
        let is_moving = self.stage == Stage::Playing || (self.stage == Stage::Waiting && self.is_persons_turn());
        match play {
            Some(play) if is_moving => self.accept_as_told(play, layout, now),
            _ => self.rewrite(layout),
        }
    }

    /// A move that the camera has missed may still have been of the wrong block.
    fn accept_as_told(&mut self, play: Play, after: Layout, now: Duration) {
        if let Some(foul @ IllegalMove::WrongBlock { .. }) = self.foul(play) {
            self.call(self.order.player, Call::LateFoul(foul));
        }
        self.accept(play, after, now, true);
    }

    pub fn answer(&mut self, now: Duration, option: usize) {
        let Some((_, meaning)) = self.question.as_ref().and_then(|asked| asked.options.get(option)).cloned() else {
            return;
        };
        self.close_question();
        // The time that people took to answer is nobody's.
        self.turn_began = now;
        let seen = self.observed.as_ref().and_then(|observed| observed.layout()).unwrap_or(&self.layout).clone();
        match meaning {
            Meaning::Played(play) => {
                let after = play.after(&self.layout);
                self.overrule(&after);
                self.accept_as_told(play, after, now);
            }
            Meaning::AsSeen { turns } => {
                self.rewrite(seen);
                if turns > 1 {
                    self.pass_turn(now);
                }
                self.stage = if turns > 0 { Stage::Placed { at: now } } else { Stage::Waiting };
            }
            Meaning::Misread => self.overrule(&self.layout.clone()),
            Meaning::Fell => self.rule_fallen(now, seen),
            Meaning::Collapsed { loser } => self.lose(loser, Loss::TowerFell),
            Meaning::Called(colour) => self.rulings.extend(call_colour(&mut self.order, colour)),
            Meaning::Litter => self.table_was_clear = false,
            Meaning::Wait => self.observed.iter_mut().for_each(|observed| observed.is_excused = true),
        }
    }
}
