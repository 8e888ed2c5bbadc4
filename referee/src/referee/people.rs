//! Rulings on what people say, which outweighs the camera.

use std::time::Duration;

use tower::{Layout, SLOTS_PER_LAYER};

use super::{Referee, Stage};
use crate::question::Meaning;
use crate::reading::Reading;
use crate::ruling::{Loss, Status};

/// The most that the camera can measure.
const MOST_LAYERS: usize = 40;

impl Referee {
    pub fn resign(&mut self) {
        self.lose(self.turn, Loss::GaveUp);
    }

    pub fn correct_turn(&mut self, now: Duration, player: usize) {
        if player < self.terms.players.len() {
            self.begin_turn(player, now);
        }
    }

    /// A correction that differs from the tower by one legal move is that move.
    pub fn correct_tower(&mut self, now: Duration, layout: Layout) {
        if !(2..=MOST_LAYERS).contains(&layout.height()) || layout.layers().contains(&[false; SLOTS_PER_LAYER]) {
            return self.say(Status::IgnoringCorrection { most_layers: MOST_LAYERS });
        }
        self.withdraw_question();
        if let Some((_, before)) = self.unchecked.take() {
            (self.layout, self.stage) = (before, Stage::Playing);
        }
        self.overrule(&layout);
        let rules = self.rules;
        let play =
            Reading::between(&self.layout, &layout).play(rules).filter(|play| play.foul(rules, &self.layout).is_none());
        let is_moving = self.stage == Stage::Playing || (self.stage == Stage::Waiting && self.is_persons_turn());
        match play {
            Some(play) if is_moving => self.accept(play, layout, now, true),
            _ => self.rewrite(layout),
        }
    }

    pub fn answer(&mut self, now: Duration, option: usize) {
        let Some((_, meaning)) = self.question.as_ref().and_then(|asked| asked.options.get(option)).cloned() else {
            return;
        };
        self.withdraw_question();
        // The time that people took to answer is nobody's.
        self.turn_began = now;
        let seen = self.observed.as_ref().and_then(|observed| observed.layout()).unwrap_or(&self.layout).clone();
        match meaning {
            Meaning::Played(play) => {
                let after = play.after(&self.layout);
                self.overrule(&after);
                self.accept(play, after, now, true);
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
            Meaning::Litter => self.table_was_clear = false,
            Meaning::Wait => self.observed.iter_mut().for_each(|observed| observed.is_excused = true),
        }
    }
}
