//! What a person does in one tick of a turn.

use std::f64::consts::FRAC_PI_2;

use nalgebra::Vector3;
use physics::{Block, End, STEP_S};
use tower::Pose;
use tower::geometry::upright;

use super::body::Body;
use super::expert::{Expert, HARDEST_WEIGHTS, Intent};
use super::guided::{Felt, Guide};
use super::habits::{self, STUCK_WEIGHTS, TOLERANCE_M};
use super::sight::{self, Place};
use super::state::Person;
use super::turn::{Doing, Errand, Touch, Turn};
use crate::plant::{Hand, TowerPhysics};

/// The tower is going once a block that is not in hand has moved this share of a block's length.
const FALLING_SHARE: f64 = 0.3;
/// A block that is out by less than this share of its length can still be pushed back.
const EASED_SHARE: f64 = 0.95;
/// After this many taps they take the next block however it feels.
const MOST_TAPS: u32 = 20;
/// Of making room on top, and of setting a block down.
const MOST_TRIES: u32 = 4;
/// A block is drawn out of the robot's jaws by this share of its length.
const FROM_JAWS_SHARE: f64 = 0.37;
const FROM_JAWS_SPEED_M_S: f64 = 0.04;
/// The middle of a block on top is within this many widths of the axis.
const OVER_TOWER_WIDTHS: f64 = 1.3;
/// A block that is not put back is carried this far, in this time, and is then out of the world.
const ASIDE_M: f64 = 0.25;
const ASIDE_S: f64 = 1.2;
/// A guide's tap goes far enough to see, and little enough that a block can be tapped several times.
/// For classic blocks.
const TAP_M: f64 = 0.004;
const TAP_SPEED_M_S: f64 = 0.004;
/// The finger's spring rings for a few ticks when a block starts to slide, so force is felt as a mean over these.
const FELT_TICKS: usize = 5;
/// An expert's tap goes farther than they let the tower rock.
const GAUGING_M: f64 = 0.003;
const GAUGING_TOLERANCE_M: f64 = 0.0015;
const GAUGING_S: f64 = 0.6;
/// After a tap the hand stays this long for the next wish, before it goes back to the lap.
const LINGER_S: f64 = 4.0;

impl Person {
    /// Call once before each of the world's steps.
    pub fn step(&mut self, world: &mut TowerPhysics, table_from_platter: &Pose) {
        let Some(mut turn) = self.turn.take() else { return };
        let doing = std::mem::replace(&mut turn.doing, Doing::Thinking { seconds: 0.0 });
        let mut moment = Moment { person: self, turn: &mut turn, world, table_from_platter };
        if let Some(doing) = moment.go_on(doing) {
            self.turn = Some(Turn { doing, ..turn });
        }
    }
}

/// One tick of a turn.
struct Moment<'a> {
    person: &'a mut Person,
    turn: &'a mut Turn,
    world: &'a mut TowerPhysics,
    table_from_platter: &'a Pose,
}

impl Moment<'_> {
    /// `None` when the turn is over.
    fn go_on(&mut self, doing: Doing) -> Option<Doing> {
        let (body, guide) = (&mut self.person.body, self.person.guide.as_ref());
        Some(match doing {
            Doing::Thinking { .. } if guide.is_some_and(Guide::has_wish) => self.choose(),
            Doing::Thinking { seconds } if seconds > 0.0 => Doing::Thinking { seconds: seconds - STEP_S },
            Doing::Thinking { .. } => self.choose(),
            Doing::Reaching { mut reach, then } => match (body.follow(&mut reach), then) {
                (true, then) => Doing::Reaching { reach, then },
                (false, Some(errand)) => self.begin(errand),
                (false, None) => Doing::Thinking { seconds: self.person.habits.hovering_s() },
            },
            Doing::Touching { hand, end, touch } => self.touch(hand, end, touch),
            Doing::Leaving { mut reach } => body.follow(&mut reach).then_some(Doing::Leaving { reach })?,
        })
    }

    fn choose(&mut self) -> Doing {
        if self.tower_is_going(None) {
            return self.leave();
        }
        if self.person.body.is_in_lap() {
            let reach = self.person.body.reach_beside(self.turn.view.tower(self.world).top_m(), self.world.size());
            return Doing::Reaching { reach, then: None };
        }
        let mut intent = None;
        let Person { guide, expert, habits, felt_stuck, rules, forbidden, .. } = self.person;
        let makes_room = rules.restack
            && self.turn.tries < MOST_TRIES
            && (self.turn.to_lift.is_some() || guide.as_ref().is_none_or(Guide::wants_to_take));
        let (block, shift_to) = match (self.turn.view.place(self.world, self.turn.place, &Pose::identity()), guide) {
            _ if self.turn.offered.is_some() => (self.turn.offered, None),
            (Some(Place::TooNarrow { neighbour, shift_to, .. }), _) if makes_room => (Some(neighbour), Some(shift_to)),
            _ if self.turn.to_lift.is_some() => (self.turn.to_lift, None),
            (_, Some(guide)) => (guide.wished_block(), None),
            (_, None) if expert.is_some() => {
                let choose = |expert: &Expert| expert.choose(&self.turn.view, *rules, forbidden, self.turn.taps);
                let block;
                (block, intent) = expert.as_ref().and_then(choose).unzip();
                (block, None)
            }
            (_, None) => (habits.pick(&self.turn.view, *rules, forbidden, &self.turn.tapped, felt_stuck), None),
        };
        let Some(block) = block else { return self.leave() };
        let end = Body::nearer_end(&(self.table_from_platter * self.world.pose(block)));
        let reach = self.person.body.reach_for(&self.fingertip(block, end));
        Doing::Reaching { reach, then: Some(Errand { block, end, shift_to, intent }) }
    }

    fn begin(&mut self, Errand { block, end, shift_to, intent }: Errand) -> Doing {
        let mut hand = Box::new(Hand::grip(self.world, block));
        let touch = if let Some(pose) = shift_to {
            self.turn.tries += 1;
            hand.move_to(&pose, habits::NUDGE_S);
            Touch::MakingRoom
        } else if self.turn.offered.is_some() {
            hand.slide(end, FROM_JAWS_SHARE * self.world.size().length_m, FROM_JAWS_SPEED_M_S);
            Touch::Pulling
        } else if self.turn.to_lift.is_some() {
            self.turn.tries = 0;
            self.person.habits.draw_out(&mut hand, &self.world.pose(block), self.world.size(), end);
            Touch::Pulling
        } else if self.person.guide.is_some() {
            self.begin_wish(&mut hand, end)
        } else if let Some(intent) = intent {
            self.begin_as_expert(&mut hand, end, intent)
        } else {
            let tap = self.person.habits.tap(self.world.size(), end, self.turn.taps);
            self.turn.taps += 1;
            self.turn.tapped.push(block);
            hand.move_to(&(self.world.pose(block) * tap.shift), tap.seconds);
            Touch::Tapping { limit_n: tap.limit_n, tolerance_m: tap.tolerance_m, before: self.world.poses() }
        };
        Doing::Touching { hand, end, touch }
    }

    fn touch(&mut self, mut hand: Box<Hand>, end: End, mut touch: Touch) -> Doing {
        let block = hand.block();
        self.person.body.put_fingertip(&self.fingertip(block, end));
        // A guide who has asked for a block gets it, or a fallen tower.
        if self.person.guide.is_none() && self.tower_is_going(Some(block)) {
            hand.release(self.world);
            return self.leave();
        }
        let may_give_up = self.turn.taps < MOST_TAPS;
        if let Touch::Tapping { limit_n, tolerance_m, before } = &touch {
            let resists = self.person.habits.feel(hand.force_n(self.world).x.abs()) > *limit_n;
            if may_give_up && (resists || sight::largest_move_m(self.world, before, Some(block)) > *tolerance_m) {
                self.person.felt_stuck.push(block);
                return self.let_go(*hand);
            }
        }
        if let Touch::Gauging { before, peak_n } = &mut touch {
            let (size, weight_n) = (self.world.size(), Block::nominal(self.world.size()).weight_n());
            *peak_n = peak_n.max(self.person.habits.feel(hand.force_n(self.world).x.abs()));
            let holds = *peak_n > HARDEST_WEIGHTS * weight_n
                || sight::largest_move_m(self.world, before, Some(block)) > GAUGING_TOLERANCE_M * size.scale();
            if holds || !hand.tick(self.world) {
                self.note(block, if holds { f64::INFINITY } else { *peak_n / weight_n });
                hand.stop();
                hand.move_to(&before[block], GAUGING_S / 2.0);
                touch = Touch::PushingBack;
            }
            return Doing::Touching { hand, end, touch };
        }
        if let Touch::Easing { before } = &touch
            && hand.travel_m(self.world).abs() < EASED_SHARE * self.world.size().length_m
            && sight::largest_move_m(self.world, before, Some(block)) > habits::RIDING_M * self.world.size().scale()
        {
            hand.stop();
            hand.move_to(&before[block], 2.0 * habits::NUDGE_S);
            self.person.felt_stuck.push(block);
            self.note(block, f64::INFINITY);
            return Doing::Touching { hand, end, touch: Touch::PushingBack };
        }
        if let Touch::Feeling { before } = &touch
            && self.feel(&hand, before)
        {
            return self.end_tap(*hand, false);
        }
        if hand.tick(self.world) {
            return Doing::Touching { hand, end, touch };
        }
        let touch = match touch {
            Touch::MakingRoom | Touch::PushingBack | Touch::Gauging { .. } => return self.let_go(*hand),
            Touch::Feeling { .. } => return self.end_tap(*hand, true),
            Touch::Pulling if !self.person.rules.restack => self.carry_away(&mut hand, end),
            Touch::CarryingAway => {
                hand.release(self.world);
                self.person.laid_aside = Some(block);
                return self.leave();
            }
            Touch::Pulling
                if self.turn.offered.or(self.turn.to_lift).is_none()
                    && self.person.guide.as_mut().is_some_and(Guide::keeps_holding) =>
            {
                Touch::Pulling
            }
            Touch::Tapping { .. } if may_give_up && self.person.habits.passes_over() => return self.let_go(*hand),
            Touch::Tapping { .. } => {
                self.turn.tries = 0;
                let blunders = self.person.habits.pull(&mut hand, &self.world.pose(block), self.world.size(), end);
                if blunders || !may_give_up { Touch::Pulling } else { Touch::Easing { before: self.world.poses() } }
            }
            Touch::Easing { .. } => Touch::Pulling,
            Touch::Placing { pose } if sight::is_seated(self.world, block, &pose) || self.turn.tries >= MOST_TRIES => {
                hand.release(self.world);
                return self.leave();
            }
            Touch::Pulling | Touch::Placing { .. } => self.carry(&mut hand, end),
        };
        Doing::Touching { hand, end, touch }
    }

    fn begin_as_expert(&mut self, hand: &mut Hand, end: End, intent: Intent) -> Touch {
        let (pose, size, before) = (self.world.pose(hand.block()), self.world.size(), self.world.poses());
        if intent == Intent::Tap {
            self.turn.taps += 1;
            hand.move_to(&(pose * Pose::translation(-end.sign() * GAUGING_M * size.scale(), 0.0, 0.0)), GAUGING_S);
            return Touch::Gauging { before, peak_n: 0.0 };
        }
        self.turn.tries = 0;
        self.person.habits.pull(hand, &pose, size, end);
        if intent == Intent::Ease { Touch::Easing { before } } else { Touch::Pulling }
    }

    fn note(&mut self, block: usize, weights: f64) {
        self.person.expert.iter_mut().for_each(|expert| expert.note(&self.turn.view, block, weights));
    }

    fn carry(&mut self, hand: &mut Hand, end: End) -> Touch {
        self.turn.tries += 1;
        let error = self.person.habits.placing_error(self.world.size());
        let slot = self.person.guide.as_ref().and_then(Guide::wished_slot).or(self.turn.place);
        let place = |slot| self.turn.view.place(self.world, slot, &error);
        // A slot that has stayed too narrow is given up for another, unless a guide has asked for it.
        let others = self.turn.view.layout.legal_places().into_iter().filter(|_| self.person.guide.is_none());
        let free = slot.into_iter().chain(others).find(|&slot| matches!(place(Some(slot)), Some(Place::Free(_))));
        let mut pose = match place(free.or(slot)) {
            Some(Place::Free(pose) | Place::TooNarrow { pose, .. }) => pose,
            None => self.world.pose(hand.block()),
        };
        if Body::nearer_end(&(self.table_from_platter * pose)) != end {
            pose *= sight::half_turn();
        }
        hand.place_at(self.world, &pose, self.person.habits.pace());
        Touch::Placing { pose }
    }

    /// Straight on from the tower, or sideways from between it and the robot.
    fn carry_away(&mut self, hand: &mut Hand, end: End) -> Touch {
        let pose = self.world.pose(hand.block());
        let sideways = Pose::from(self.table_from_platter.inverse_transform_vector(&(Vector3::y() * ASIDE_M))) * pose;
        let onward = pose * Pose::translation(end.sign() * ASIDE_M, 0.0, 0.0);
        hand.move_to(if self.turn.offered.is_some() { &sideways } else { &onward }, ASIDE_S);
        Touch::CarryingAway
    }

    fn let_go(&mut self, hand: Hand) -> Doing {
        hand.release(self.world);
        Doing::Thinking { seconds: self.person.habits.pause_s() }
    }

    fn leave(&mut self) -> Doing {
        if let Some(guide) = &mut self.person.guide {
            guide.forget_wish();
        }
        Doing::Leaving { reach: self.person.body.reach_lap() }
    }

    fn tower_is_going(&self, in_hand: Option<usize>) -> bool {
        sight::largest_move_m(self.world, &self.turn.view.first_poses, in_hand)
            > FALLING_SHARE * self.world.size().length_m
    }

    /// The middle of a block's end in the table frame, with x pointing out of it.
    fn fingertip(&self, block: usize, end: End) -> Pose {
        // A block that the robot holds out is taken from the side, since the tower stands at its free end.
        let (centre_m, size) =
            ((self.table_from_platter * self.world.pose(block)).translation.vector, self.world.size());
        if self.turn.offered == Some(block) && centre_m.xy().norm() > OVER_TOWER_WIDTHS * size.width_m {
            return upright(centre_m + Vector3::y() * size.width_m / 2.0, FRAC_PI_2);
        }
        let outward = if end == End::Plus { Pose::identity() } else { sight::half_turn() };
        let half_m = self.world.cuboid(block).half_extents_m.x;
        self.table_from_platter * self.world.pose(block) * outward * Pose::translation(half_m, 0.0, 0.0)
    }

    /// The hand has just reached the block that was wished for.
    fn begin_wish(&mut self, hand: &mut Hand, end: End) -> Touch {
        let (block, size) = (hand.block(), self.world.size());
        if let Some(guide) = self.person.guide.as_mut().filter(|guide| !guide.wants_to_take()) {
            guide.felt = Some(Felt { block, forces_n: Vec::new(), travel_m: 0.0, others_moved_m: 0.0, loose: None });
            let away = if end == End::Plus { End::Minus } else { End::Plus };
            hand.slide(away, TAP_M * size.scale(), TAP_SPEED_M_S * size.scale());
            return Touch::Feeling { before: self.world.poses() };
        }
        self.turn.tries = 0;
        self.person.habits.pull(hand, &self.world.pose(block), size, end);
        Touch::Pulling
    }

    /// Notes one tick of a tap. True if a careful person would stop here.
    fn feel(&mut self, hand: &Hand, before: &[Pose]) -> bool {
        let Some(Guide { felt: Some(felt), .. }) = &mut self.person.guide else { return true };
        let size = self.world.size();
        felt.forces_n.push(hand.force_n(self.world).x.abs());
        felt.travel_m = hand.travel_m(self.world).abs();
        felt.others_moved_m = sight::largest_move_m(self.world, before, Some(felt.block));
        let lately_n = felt.forces_n.iter().rev().take(FELT_TICKS).sum::<f64>() / FELT_TICKS as f64;
        lately_n > STUCK_WEIGHTS * Block::nominal(size).weight_n() || felt.others_moved_m > TOLERANCE_M * size.scale()
    }

    fn end_tap(&mut self, hand: Hand, loose: bool) -> Doing {
        hand.release(self.world);
        if let Some(guide) = &mut self.person.guide {
            guide.forget_wish();
            guide.felt.iter_mut().for_each(|felt| felt.loose = Some(loose));
        }
        Doing::Thinking { seconds: LINGER_S }
    }
}
