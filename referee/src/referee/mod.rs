//! The rules of a game between people, with no sensor and no clock: what was seen goes in, and rulings come out.
//!
//! This file keeps the turns, `looks` rules on what the camera saw, `people` on what people say, and
//! `extras` keeps what other games than the classic one add.

mod extras;
mod history;
mod looks;
mod observation;
mod people;
#[cfg(test)]
mod tests;
mod variants;

use std::time::Duration;

use tower::{Bank, Demand, GameEnd, Identity, Layout, Move, Rules, STAND_FOR, Seat, Slot, TurnOrder};

use crate::question::{Inquiry, Question};
use crate::reading::{Play, Reading, differences, half_turned};
use crate::ruling::{Call, GameResult, Loss, Ruling, Status};
use crate::terms::Terms;
use extras::Extras;
use history::ChangeHistory;
use observation::Observation;
pub use observation::{Look, Seen};

const WARNING_BEFORE_LIMIT: Duration = Duration::from_secs(20);
/// Past the turn limit, a player who is at the tower has this long to finish.
const GRACE: Duration = Duration::from_secs(30);
/// A hand that stays at the tower begins the count of ten again all the time, which is announced this often.
const RECOUNTED_AFTER: Duration = Duration::from_secs(1);
/// A hand that was seen this lately is still at the tower.
const HAND_LINGERS: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Waiting,
    Playing,
    /// The move is made, and the tower has been left alone since then.
    Placed {
        at: Duration,
    },
}

pub struct Referee {
    terms: Terms,
    rules: Rules,
    /// After every move that has been ruled on.
    layout: Layout,
    /// A move that is not announced until it has been seen from all round, and the layout before it.
    unchecked: Option<(Play, Layout)>,
    order: TurnOrder,
    /// The block of this turn's move, once that is made.
    taken: Option<Identity>,
    extras: Extras,
    /// When the count of ten that was last announced began.
    counted_from: Option<Duration>,
    stage: Stage,
    turn_began: Duration,
    was_warned: bool,
    clock_rings: Option<Duration>,
    fallen: usize,
    observed: Option<Observation>,
    history: ChangeHistory,
    hand_at: Option<Duration>,
    /// Whether people may have touched the tower since it was seen from all round.
    touched: bool,
    /// Whether a person has taken the robot's block from it, and the tower has not been seen alone since.
    is_handing_over: bool,
    seen_all_round_at: Duration,
    /// When one view first showed a new block that has been neither announced nor looked at from all round.
    topped_at: Option<Duration>,
    /// Whether no block lay beside the tower when it was last whole.
    table_was_clear: bool,
    /// When something was first seen beside a tower that looks whole, and in whose turn.
    lying_since: Option<(Duration, usize)>,
    /// Slots about which a person has contradicted the camera.
    overruled: Vec<Slot>,
    question: Option<Inquiry>,
    rulings: Vec<Ruling>,
    result: Option<GameResult>,
}

impl Referee {
    /// Begins the first turn. The game must have a player.
    pub fn new(terms: &Terms, rules: Rules, surveyed: Layout, now: Duration) -> Self {
        let has_person = terms.players.contains(&Seat::Human);
        // Alone, the robot has nobody to settle a difference with, and takes the tower as it finds it.
        let resumed = terms.resumed.as_ref().filter(|_| has_person);
        let rings_after = terms.ends_after_s.and_then(|after_s| Duration::try_from_secs_f64(after_s).ok());
        let first = TurnOrder::new(terms.variant, terms.players.len(), terms.first_player);
        let is_this_games = |kept: &TurnOrder| {
            (kept.variant, kept.players, kept.player) == (first.variant, first.players, first.player)
        };
        let order = terms.resumed.as_ref().and_then(|resumed| resumed.order).filter(is_this_games).unwrap_or(first);
        let mut referee = Self {
            terms: terms.clone(),
            rules,
            layout: resumed.map_or(&surveyed, |resumed| &resumed.layout).clone(),
            unchecked: None,
            order,
            taken: None,
            extras: Extras::new(terms, rules),
            counted_from: None,
            stage: Stage::Waiting,
            turn_began: now,
            was_warned: false,
            clock_rings: rings_after.map(|after| now.saturating_add(after)),
            fallen: terms.resumed.as_ref().map_or(0, |resumed| resumed.fallen),
            observed: None,
            history: ChangeHistory::default(),
            hand_at: None,
            touched: false,
            is_handing_over: false,
            seen_all_round_at: now,
            topped_at: None,
            table_was_clear: true,
            lying_since: None,
            overruled: Vec::new(),
            question: None,
            rulings: Vec::new(),
            result: None,
        };
        referee.face_like(&surveyed);
        referee.touched = referee.layout != surveyed;
        referee.extras.blocks = terms.blocks.clone();
        referee.begin_turn(order, now);
        referee
    }

    pub fn take_rulings(&mut self) -> Vec<Ruling> {
        self.ask_for_colour();
        let (order, layout) =
            (Some(self.order).filter(|_| !matches!(self.stage, Stage::Placed { .. })), self.layout().clone());
        self.rulings.extend(self.extras.changes(order, &layout));
        std::mem::take(&mut self.rulings)
    }

    pub fn result(&self) -> Option<GameResult> {
        self.result
    }

    /// The tower as announced.
    pub fn layout(&self) -> &Layout {
        self.unchecked.as_ref().map_or(&self.layout, |(_, before)| before)
    }

    /// Whose turn it is.
    pub fn player(&self) -> usize {
        self.order.player
    }

    pub fn is_persons_turn(&self) -> bool {
        self.is_person(self.order.player)
    }

    /// Whether the next hand at the tower may be the next player's.
    pub fn is_between_people(&self) -> bool {
        self.is_persons_turn() && self.is_person(self.next()) && self.terms.players.len() > 1
    }

    /// Whether a block that is out of the tower has yet to be ruled on.
    pub fn is_move_open(&self) -> bool {
        self.stage == Stage::Playing
    }

    pub fn robot_may_start(&self) -> bool {
        let is_settled =
            !self.touched && self.question.is_none() && !self.order.demand.is_pending() && self.result.is_none();
        is_settled && !self.is_persons_turn() && self.stage == Stage::Waiting
    }

    /// When the turn's time is up, by its limit or by the clock.
    pub fn deadline(&self) -> Option<Duration> {
        self.turn_ends().into_iter().chain(self.clock_rings).min()
    }

    /// A tower that is found anew may be numbered from its other side.
    pub fn face_like(&mut self, found: &Layout) {
        let turned = half_turned(&self.layout);
        if self.unchecked.is_none() && differences(&turned, found).count() < differences(&self.layout, found).count() {
            (self.layout, self.observed, self.history) = (turned, None, ChangeHistory::default());
            self.overruled.clear();
            self.extras.blocks = self.extras.blocks.half_turned();
        }
    }

    /// Call every tick.
    pub fn tick(&mut self, now: Duration) {
        if self.clock_rings.is_some_and(|rings| now >= rings) {
            return self.lose(self.order.player, Loss::ClockRang);
        }
        match self.stage {
            _ if self.result.is_some() => {}
            Stage::Placed { .. } if !self.touched && !self.is_person(self.next()) => self.pass_turn(now),
            Stage::Placed { at } if self.counted_from.is_none_or(|from| at >= from + RECOUNTED_AFTER) => {
                self.counted_from = Some(at);
                self.rulings.push(Ruling::Standing { seconds: (at + STAND_FOR).saturating_sub(now).as_secs_f64() });
            }
            Stage::Placed { .. } => {}
            Stage::Waiting | Stage::Playing => self.keep_turn_limit(now),
        }
    }

    /// A hand is at the tower.
    pub fn see_hand(&mut self, now: Duration) {
        (self.hand_at, self.touched) = (Some(now), true);
        match self.stage {
            // It can only be the mover, setting the block straight, or the robot's helper.
            Stage::Placed { .. } if !self.is_person(self.next()) || self.is_handing_over => {
                self.stage = Stage::Placed { at: now }
            }
            Stage::Placed { .. } => self.pass_turn(now),
            Stage::Waiting | Stage::Playing => {}
        }
        self.note_begun();
    }

    /// `believed` is the tower as the robot saw it afterwards.
    pub fn robot_played(&mut self, now: Duration, play: Play, believed: Layout) {
        self.observed = None;
        if play.to.is_none() && self.rules.restack {
            // It is in a person's hand or has fallen, and is watched for like one of their own.
            (self.stage, self.touched, self.turn_began) = (Stage::Playing, true, now);
            return self.say(Status::AwaitingBlock { from: play.from });
        }
        self.taken = Some(self.extras.blocks.of(play.from));
        self.is_handing_over = play.to.is_none();
        let expected = play.after(&self.layout);
        let is_whole = believed.slots().count() == expected.slots().count();
        let is_alone = !self.terms.players.contains(&Seat::Human);
        self.layout = if is_whole || is_alone { believed } else { expected };
        self.touched = play.to.is_none() || !(is_whole || is_alone);
        self.stage = Stage::Placed { at: now };
        self.announce(play);
        if self.is_person(self.next()) {
            self.say(Status::LettingTowerStand { is_robot_next: false });
        }
    }

    pub fn robot_gave_up(&mut self, now: Duration) {
        if self.clock_rings.is_some_and(|rings| now >= rings) {
            self.tick(now);
        } else if self.turn_ends().is_some_and(|ends| now >= ends) {
            self.lose(self.order.player, Loss::OutOfTime);
        } else {
            self.lose(self.order.player, Loss::NoSafeMove);
        }
    }

    /// The tower is known to have fallen at about this time.
    pub fn collapse(&mut self, at: Duration) {
        self.lose(self.turn_at(at), Loss::TowerFell);
    }

    fn next(&self) -> usize {
        self.order.after(self.taken).player
    }

    fn is_person(&self, player: usize) -> bool {
        self.terms.players.get(player) == Some(&Seat::Human)
    }

    fn name(&self) -> String {
        self.terms.name(self.order.player)
    }

    /// Whose turn it was by the rules, which do not wait for the referee's next look.
    fn turn_at(&self, time: Duration) -> usize {
        match self.stage {
            Stage::Placed { at } if time >= at + STAND_FOR => self.next(),
            _ => self.order.player,
        }
    }

    fn turn_ends(&self) -> Option<Duration> {
        Some(self.turn_began + self.rules.turn_limit()?)
    }

    fn keep_turn_limit(&mut self, now: Duration) {
        let Some(ends) = self.turn_ends().filter(|_| self.is_persons_turn() && self.question.is_none()) else { return };
        let reading = self.reading().unwrap_or_default();
        let is_busy = !reading.is_empty() || self.hand_at.is_some_and(|at| now < at + HAND_LINGERS);
        let has_moved = reading.play(self.rules).is_some();
        if now >= ends + if is_busy { GRACE } else { Duration::ZERO } && !has_moved {
            self.lose(self.order.player, Loss::OutOfTime);
        } else if now + WARNING_BEFORE_LIMIT >= ends && !has_moved && !std::mem::replace(&mut self.was_warned, true) {
            self.call(self.order.player, Call::TimeLeft { seconds: ends.saturating_sub(now).as_secs_f64() });
        }
    }

    fn note_begun(&mut self) {
        if self.stage == Stage::Waiting && self.is_persons_turn() {
            self.stage = Stage::Playing;
            self.extras.bank.iter_mut().for_each(Bank::close);
            self.say(Status::Begun { name: self.name() });
        }
    }

    fn begin_turn(&mut self, order: TurnOrder, now: Duration) {
        self.announce_unchecked();
        let player = order.player;
        (self.taken, self.counted_from, self.is_handing_over) = (None, None, false);
        (self.order, self.stage, self.turn_began, self.was_warned) = (order, Stage::Waiting, now, false);
        self.topped_at = None;
        self.rulings.push(Ruling::Turn { player });
        self.rulings.extend(self.extras.open_turn(&mut self.order, &self.layout));
        if self.is_person(player) {
            self.touched = true;
            self.say(Status::AwaitingPlayer { name: self.name() });
        }
    }

    fn pass_turn(&mut self, now: Duration) {
        self.begin_turn(self.order.after(self.taken), now);
    }

    fn announce(&mut self, play @ Play { from, to }: Play) {
        let (player, layout, block) = (self.order.player, self.layout.clone(), self.extras.blocks.of(from));
        self.rulings.push(match to {
            Some(to) => Ruling::Moved { player, made: Move { from, to }, layout, block },
            None => Ruling::LaidAside { player, from, layout, block },
        });
        self.rulings.extend(self.extras.settle(player, play, &self.layout));
    }

    fn announce_unchecked(&mut self) {
        if let Some((play, _)) = self.unchecked.take() {
            self.announce(play);
        }
    }

    /// Takes a layout that no move leads to.
    fn rewrite(&mut self, layout: Layout) {
        self.announce_unchecked();
        self.extras.blocks.follow_change(&self.layout, &layout);
        self.extras.wants_reading = true;
        self.layout = layout.clone();
        self.rulings.push(Ruling::Corrected { layout, fallen: self.fallen });
    }

    /// How the tower now looks, against how it was.
    fn reading(&self) -> Option<Reading> {
        Some(Reading::between(&self.layout, self.observed.as_ref()?.layout()?))
    }

    fn lose(&mut self, player: usize, why: Loss) {
        if self.result.is_some() {
            return;
        }
        self.withdraw_question();
        self.announce_unchecked();
        let (has_rival, end) = (self.terms.players.len() > 1, why.end());
        if has_rival {
            self.call(player, Call::Lost(why));
            self.rulings.push(Ruling::Lost { player });
        }
        self.result = Some(GameResult { end, loser: (has_rival || end == GameEnd::Collapse).then_some(player) });
    }

    fn ask(&mut self, question: Inquiry) {
        // Doubts come and go from look to look, and buttons must not change under a finger.
        if self.question.as_ref().is_some_and(|open| open.question == question.question) {
            return;
        }
        self.close_question();
        let options = question.options.iter().map(|(choice, _)| choice.clone()).collect();
        self.rulings.push(Ruling::Asked { question: question.question.clone(), options });
        self.question = Some(question);
    }

    /// The question for a colour stays open until the move is made, except while the referee has a doubt to settle.
    fn ask_for_colour(&mut self) {
        let question = match self.order.demand {
            _ if self.result.is_some() || matches!(self.stage, Stage::Placed { .. }) => None,
            Demand::Unrolled => Some(Question::WhatWasRolled { name: self.name() }),
            Demand::Unnamed { by } => Some(Question::WhichColour { name: self.terms.name(by) }),
            _ => None,
        };
        match question {
            _ if self.is_in_doubt() => {}
            Some(question) => self.ask(Inquiry::for_a_colour(question, self.extras.callable_colours(self.layout()))),
            None => self.close_question(),
        }
    }

    /// Whether a question is open that is not merely for a colour.
    fn is_in_doubt(&self) -> bool {
        self.question.as_ref().is_some_and(|open| !open.is_for_a_colour())
    }

    /// The tower has answered a doubt.
    fn withdraw_question(&mut self) {
        if self.is_in_doubt() {
            self.close_question();
        }
    }

    fn close_question(&mut self) {
        if self.question.take().is_some() {
            self.rulings.push(Ruling::Answered);
        }
    }

    /// Wherever the camera now disagrees with `truth`, it is ignored until it has come to agree.
    fn overrule(&mut self, truth: &Layout) {
        let Some(observed) = &mut self.observed else { return };
        self.overruled.extend(differences(observed.layout().unwrap_or(truth), truth));
        observed.overrule(truth);
    }

    fn call(&mut self, player: usize, call: Call) {
        self.rulings.push(Ruling::Called { player, call });
    }

    fn say(&mut self, status: Status) {
        self.rulings.push(Ruling::Status(status));
    }
}
