//! Rulings on what the camera saw. Nothing is ruled on one frame, and nobody loses while a hand may hide the tower.

use std::time::Duration;

use tower::{Layout, STAND_FOR, Seat, Slot};

use super::history::FirstPlay;
use super::observation::{Look, Observation, Seen};
use super::{Referee, Stage};
use crate::question::Inquiry;
use crate::reading::{Play, Reading};
use crate::ruling::{Call, Loss, Status};

// How long the tower must have looked the same, with no hand at it.
/// For a block on top to be a move.
const MOVE_SHOWN: Duration = Duration::from_secs(1);
/// For a block or the tower to be gone, which a hand that went unseen can also make it seem.
const LOSS_SHOWN: Duration = Duration::from_secs(3);
/// Before a question: most doubts clear when the person finishes their move.
const PATIENCE: Duration = Duration::from_secs(20);
/// A person who has touched the tower and then keeps away this long may have dropped a block that one view does not miss.
const LONG_PAUSE: Duration = Duration::from_secs(30);
/// For weighing doubts about where a new block on top came from.
const SOURCE_SOUGHT: Duration = Duration::from_secs(6);
/// For putting a foul right.
const FOUL_STANDS_AFTER: Duration = Duration::from_secs(15);
/// A tower that has stood this long seldom falls untouched.
const STOOD: Duration = Duration::from_secs(3);
/// A rocking tower seems still at each end of its swing, but not for this long.
const AT_REST_FOR: Duration = Duration::from_secs(1);
/// A slot is in doubt once this share of looks doubts it. Noise does that to a few looks.
const IN_DOUBT_SHARE: f64 = 0.5;

impl Referee {
    /// Whether the table should be turned now, to see the tower from four sides.
    pub fn wants_all_round(&self, now: Duration) -> bool {
        let (Some(observed), Some(reading)) = (&self.observed, self.reading()) else { return false };
        if !self.can_turn() || self.is_in_doubt() || observed.is_excused {
            return false;
        }
        let quiet = now.saturating_sub(self.left_alone_at());
        match self.stage {
            Stage::Placed { at } if reading.is_empty() => !self.is_person(self.next()) && now >= at + STAND_FOR,
            Stage::Playing if reading.is_empty() && self.is_persons_turn() => {
                quiet >= LONG_PAUSE && self.hand_at > Some(self.seen_all_round_at)
            }
            Stage::Waiting | Stage::Playing if reading.is_empty() => !self.is_persons_turn() && quiet >= LOSS_SHOWN,
            _ if observed.look.all_round => false,
            // A view that wavers is never quiet.
            _ if self.topped_at.is_some_and(|at| now >= at.max(self.hand_at.unwrap_or(at)) + STAND_FOR) => true,
            _ if !reading.filled.is_empty() || reading.play(self.rules).is_some() => quiet >= STAND_FOR,
            _ => quiet >= PATIENCE,
        }
    }

    /// Whether a ruling may hang on the next look.
    pub fn is_deciding(&self, now: Duration) -> bool {
        let is_due = matches!(self.stage, Stage::Placed { at } if now >= at + STAND_FOR);
        is_due || (!self.is_in_doubt() && self.reading().is_none_or(|reading| !reading.is_empty()))
    }

    pub fn see(&mut self, now: Duration, mut look: Look) {
        if let Seen::Tower(layout) = &mut look.seen {
            self.follow_history(now, layout, look.with_hand);
            if look.with_hand {
                // It stands, and no more can be said.
                return drop(self.observed.take_if(|observed| observed.layout().is_none()));
            }
            // One view of a block that lies askew comes and goes, so only the best view there is can end a dispute.
            let is_best_view = look.all_round || !self.can_turn();
            let is_settled = |slot| layout.has(slot) == self.layout.has(slot) && !look.doubtful.contains(&slot);
            self.overruled.retain(|&slot| !(is_best_view && is_settled(slot)));
            self.overruled.iter().for_each(|&slot| layout.set(slot, self.layout.has(slot)));
            let untouched = self.observed.as_ref().filter(|_| self.hand_at < Some(self.seen_all_round_at));
            let has_stirred = look.stirred_at >= self.seen_all_round_at;
            if let Some(seen) = untouched.and_then(|observed| observed.outweighing(layout, &self.layout, has_stirred))
                && !look.all_round
            {
                *layout = seen.clone();
            }
            if !Reading::between(self.layout(), layout).filled.is_empty() {
                self.topped_at.get_or_insert(now);
            }
        }
        let is_fresh_all_round = look.all_round;
        if look.all_round {
            (self.seen_all_round_at, self.topped_at) = (now, None);
        }
        self.note(now, look);
        match self.observed.as_ref().map(|observed| observed.look.seen.clone()) {
            Some(Seen::Tower(seen)) => self.rule_on_tower(now, seen, is_fresh_all_round),
            _ => self.rule_on_no_tower(now),
        }
    }

    /// The missing blocks fell.
    pub(super) fn rule_fallen(&mut self, now: Duration, seen: Layout) {
        let lost = Reading::between(&self.layout, &seen).lost(self.rules);
        let at_fault = self.observed.as_ref().map_or(self.order.player, |observed| self.turn_at(observed.since));
        if !self.rules.forgives(self.fallen, lost) {
            return self.lose(at_fault, Loss::BlocksFell(lost));
        }
        self.fallen += lost;
        self.call(at_fault, Call::Forgiven { blocks: lost, in_all: self.fallen, allowed: self.rules.may_fall });
        self.rewrite(seen);
        (self.stage, self.table_was_clear) = (Stage::Placed { at: now }, false);
    }

    /// The turn's move is made. The robot's turn must wait for a look from all round anyway, so then the move does too.
    pub(super) fn accept(&mut self, play: Play, after: Layout, at: Duration, is_certain: bool) {
        self.withdraw_question();
        self.announce_unchecked();
        self.taken = Some(self.extras.blocks.of(play.from));
        let before = std::mem::replace(&mut self.layout, after);
        self.stage = Stage::Placed { at };
        if is_certain || self.is_person(self.next()) {
            self.announce(play);
            self.say(Status::LettingTowerStand { is_robot_next: false });
        } else {
            self.unchecked = Some((play, before));
            self.say(Status::LettingTowerStand { is_robot_next: true });
        }
    }

    /// Rules on a move that the next person followed too quickly for the tower to be seen alone.
    fn follow_history(&mut self, now: Duration, seen: &Layout, with_hand: bool) {
        let mut seen = seen.clone();
        self.overruled.iter().for_each(|&slot| seen.set(slot, self.layout.has(slot)));
        self.history.add(now, &self.layout, &seen);
        while self.is_between_people()
            && !matches!(self.stage, Stage::Placed { .. })
            && self.observed.as_ref().is_none_or(|observed| observed.foul_called_at.is_none())
            && let Some(FirstPlay { play, placed_at, is_followed }) = self.history.first_play(&self.layout)
            && (is_followed || (with_hand && now >= placed_at + STAND_FOR))
        {
            if let Some(foul) = self.foul(play) {
                self.call(self.order.player, Call::LateFoul(foul));
            }
            self.observed = None;
            self.accept(play, play.after(&self.layout), placed_at, true);
            self.pass_turn(now);
            self.note_begun();
        }
    }

    fn can_turn(&self) -> bool {
        self.terms.players.contains(&Seat::Robot)
    }

    /// Since when the tower has looked as it does with no hand at it.
    fn left_alone_at(&self) -> Duration {
        self.observed.as_ref().map(|observed| observed.since).max(self.hand_at).unwrap_or_default()
    }

    fn note(&mut self, now: Duration, look: Look) {
        match &mut self.observed {
            Some(observed) if observed.look.seen == look.seen => observed.add(look),
            _ => {
                // The tower that four views show was there before the table turned.
                let since =
                    if look.all_round && matches!(look.seen, Seen::Tower(_)) { self.left_alone_at() } else { now };
                self.observed = Some(Observation::new(look, since));
            }
        }
    }

    fn rule_on_no_tower(&mut self, now: Duration) {
        let Some(observed) = self.observed.as_ref().filter(|observed| !observed.is_excused) else { return };
        // A tall tower that rocks after a tap is not where it was either.
        let (since, is_calm) =
            (observed.since, !observed.look.with_hand && now >= observed.look.stirred_at + AT_REST_FOR);
        let is_plain = observed.look.seen == Seen::Collapsed && is_calm;
        // A heap of blocks can pass for a hand that never leaves.
        let is_lasting = observed.look.seen == Seen::Collapsed && now >= since + STAND_FOR;
        if (is_plain && now >= since + LOSS_SHOWN) || is_lasting {
            let between_people = self.is_between_people() && self.next() != self.order.player;
            match self.stage {
                Stage::Placed { at } if between_people && (at + STOOD..at + STAND_FOR).contains(&since) => {
                    self.ask(Inquiry::who_felled_it(
                        [self.order.player, self.next()].map(|player| (player, self.terms.name(player))),
                    ))
                }
                _ => self.collapse(since),
            }
        } else if now >= since + PATIENCE {
            self.ask(Inquiry::has_it_fallen(self.turn_at(since)));
        }
    }

    fn rule_on_tower(&mut self, now: Duration, seen: Layout, all_round: bool) {
        let quiet = now.saturating_sub(self.left_alone_at());
        self.is_handing_over = false;
        let mut reading = Reading::between(&self.layout, &seen);
        if reading.is_empty() {
            return self.rule_on_same_tower(now, seen, all_round);
        }
        if quiet < MOVE_SHOWN && !all_round {
            return;
        }
        if let Some((_, before)) = self.unchecked.take() {
            // The move was misread, or has been changed since.
            (self.layout, self.stage, self.taken) = (before, Stage::Playing, None);
            reading = Reading::between(&self.layout, &seen);
        }
        let top = self.layout.height().saturating_sub(1);
        let is_next_players = reading.emptied.iter().any(|slot| slot.layer < top) && self.is_person(self.next());
        if matches!(self.stage, Stage::Placed { .. }) && is_next_players {
            self.pass_turn(now);
        }
        self.note_begun();
        match reading.play(self.rules) {
            Some(play) if !matches!(self.stage, Stage::Placed { .. }) => self.rule_on_play(now, play, seen),
            _ if reading.is_empty() => {}
            _ => self.rule_on_no_play(now, &reading, seen),
        }
    }

    /// One view can miss the gap that a fallen block has left.
    fn rule_on_table(&mut self, now: Duration) {
        let is_littered = self.observed.as_ref().is_some_and(|observed| observed.look.block_on_table);
        let would_lose = self.is_persons_turn() && self.rules.restack && !self.rules.forgives(self.fallen, 1);
        if is_littered && self.table_was_clear && would_lose {
            let (since, player) = *self.lying_since.get_or_insert((now, self.order.player));
            if now >= since + STAND_FOR {
                self.ask(Inquiry::is_that_a_block(player));
            }
        } else {
            self.withdraw_question();
            (self.table_was_clear, self.lying_since) = (!is_littered, None);
        }
    }

    fn rule_on_same_tower(&mut self, now: Duration, seen: Layout, all_round: bool) {
        self.rule_on_table(now);
        if all_round {
            self.announce_unchecked();
            self.touched = self.is_persons_turn() && !matches!(self.stage, Stage::Placed { .. });
            if seen != self.layout {
                self.rewrite(seen);
            }
        }
        match self.stage {
            Stage::Placed { at } if now >= at + STAND_FOR && (all_round || self.is_person(self.next())) => {
                self.pass_turn(now)
            }
            // The block that the robot handed over has been put back where it was.
            Stage::Playing if all_round && !self.is_persons_turn() => self.stage = Stage::Waiting,
            _ => {}
        }
    }

    fn rule_on_play(&mut self, now: Duration, play: Play, seen: Layout) {
        let left_alone_at = self.left_alone_at();
        let Some(observed) = &self.observed else { return };
        let (quiet, all_round) = (now.saturating_sub(left_alone_at), observed.look.all_round);
        let is_last_word = all_round || (!self.can_turn() && quiet >= LOSS_SHOWN);
        if play.to.is_none() && quiet < LOSS_SHOWN && !all_round {
            return;
        }
        let suspects = self.chief_suspects();
        let is_in_doubt = suspects.len() > 1 && suspects.contains(&play.from);
        match (self.foul(play), observed.foul_called_at) {
            // The robot's own look comes soon enough to settle it.
            (None, _) if !is_in_doubt || (!self.is_person(self.next()) && !all_round) => {
                self.accept(play, seen, left_alone_at, all_round)
            }
            _ if !is_last_word => {}
            (None, _) => {
                let others = suspects.into_iter().filter(|&slot| slot != play.from);
                let suspects: Vec<_> = [play.from].into_iter().chain(others).collect();
                self.ask(Inquiry::which_block(self.name(), &suspects, play.to));
            }
            (Some(foul), None) => {
                self.withdraw_question();
                self.observed.iter_mut().for_each(|observed| observed.foul_called_at = Some(now));
                self.call(self.order.player, Call::Foul(foul));
            }
            (Some(_), Some(called_at)) if now >= called_at.max(left_alone_at) + FOUL_STANDS_AFTER => {
                self.accept(play, seen, left_alone_at, true)
            }
            (Some(_), Some(_)) => {}
        }
    }

    fn rule_on_no_play(&mut self, now: Duration, reading: &Reading, seen: Layout) {
        let (rules, quiet) = (self.rules, now.saturating_sub(self.left_alone_at()));
        let Some(observed) = &self.observed else { return };
        // Blocks that are laid aside lie on the table too.
        let has_fallen = observed.look.block_on_table && self.table_was_clear && rules.restack;
        if reading.lost(rules) > 0 && has_fallen && quiet >= LOSS_SHOWN {
            self.withdraw_question();
            return self.rule_fallen(now, seen);
        }
        let is_sourceless = reading.emptied.is_empty() && reading.filled.len() == 1 && rules.restack;
        let patience = if is_sourceless { SOURCE_SOUGHT } else { PATIENCE };
        if quiet < patience || observed.is_excused || (self.can_turn() && !observed.look.all_round) {
            return;
        }
        // The new block came from somewhere, and one view can all but miss a gap in the middle of a layer.
        if let (true, &[from], Stage::Playing) = (is_sourceless, &self.chief_suspects()[..], self.stage) {
            let play = Play { from, to: Some(reading.filled[0]) };
            if self.foul(play).is_none() {
                let (after, at) = (play.after(&self.layout), self.left_alone_at());
                self.overrule(&after);
                return self.accept(play, after, at, true);
            }
        }
        let suspects = self.suspects();
        let question = match (&reading.emptied[..], &reading.filled[..]) {
            (&[from], []) => Inquiry::where_is(from, rules, &self.layout),
            ([], &[to]) if !suspects.is_empty() => Inquiry::which_block(self.name(), &suspects, Some(to)),
            _ => {
                let next = Some(self.next()).filter(|&next| self.is_person(next) && next != self.order.player);
                Inquiry::what_happened(reading, rules, self.name(), next.map(|next| self.terms.name(next)))
            }
        };
        if let (&[from], [], true) =
            (&reading.emptied[..], &reading.filled[..], self.question.as_ref() != Some(&question))
        {
            self.call(self.order.player, Call::NotPutBack(from));
        }
        self.ask(question);
    }

    fn doubted_share(&self, slot: Slot) -> f64 {
        self.observed.as_ref().map_or(0.0, |observed| observed.doubted_share(slot))
    }

    /// Blocks that could have been taken, and whose slots the camera is unsure or has been wrong about. Likeliest first.
    fn suspects(&self) -> Vec<Slot> {
        let takes = self.rules.viable_takes(&self.layout);
        let mut suspects: Vec<_> =
            takes.filter(|&slot| self.doubted_share(slot) > 0.0 || self.overruled.contains(&slot)).collect();
        suspects.sort_by(|&one, &other| self.doubted_share(other).total_cmp(&self.doubted_share(one)));
        suspects
    }

    fn chief_suspects(&self) -> Vec<Slot> {
        let is_chief = |slot: &Slot| self.doubted_share(*slot) > IN_DOUBT_SHARE || self.overruled.contains(slot);
        self.suspects().into_iter().filter(is_chief).collect()
    }
}
