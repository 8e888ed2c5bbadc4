//! The people at the simulated table.

use arm::ToolEnd;
use rig::TICK;
use std::time::Duration;

use controller::event::{Command, Game, Report};
use tower::{Pose, Rules, Seat, Slot, TurnOrder, Variant};

use super::state::World;
use crate::person::{Facts, Offer, TrueMove, Wish};
use crate::plant::Carrier;

/// A person waits for the table to have been still this long.
const PERSON_WAITS: Duration = Duration::from_secs(2);
/// An eager person begins this long after the last one's hand is back.
const EAGER_AFTER: Duration = Duration::from_secs(2);
/// After a fall, people wait this long for the referee to name the loser.
const CALL_AWAITED: Duration = Duration::from_secs(150);
/// The robot has withdrawn once its tool has been still for this long, this far back.
const TOOL_RESTS: Duration = Duration::from_millis(1500);
const WITHDRAWN_X_M: f64 = -0.1;
/// Blocks that have left the game are kept under the floor.
const STOWED_Z_M: f64 = -2.0;

impl World {
    /// Tells the people, and the scorer, the house rules and who begins.
    pub fn seat(&mut self, game: &Game) {
        let fallen = game.resumed.as_ref().map_or(0, |resumed| resumed.fallen);
        let may_fall = self.rig.play.may_fall.saturating_sub(fallen);
        self.person.rules = Rules { may_fall, ..self.rig.play.rules() };
        let (variant, players) = (self.rig.play.variant, self.assembly.setup.seats().len());
        let first = TurnOrder::new(variant, players, game.first_player);
        let kept = game.resumed.as_ref().and_then(|resumed| resumed.order).filter(|kept| kept.players == players);
        self.scorer.agree(self.person.rules, kept.map_or(first, |kept| TurnOrder { player: first.player, ..kept }));
        self.scorer.blocks = self.look.identities();
        self.carrier =
            (variant == Variant::Pass && !game.devices().servos).then(|| Carrier::new(self.look.seed, players));
        self.person.ears.game = game.clone();
    }

    /// People hear all that the player announces.
    pub fn hear(&mut self, report: &Report) {
        if let Report::Saw(tower) = report {
            // A camera alone takes the platter's angle for zero.
            let knows_angle = self.person.ears.game.devices().servos;
            let platter_from_seen = if knows_angle { Pose::identity() } else { self.platter_pose().inverse() };
            self.person.ears.is_mirrored = self.scorer.is_mirrored_in(tower, &platter_from_seen);
        }
        if let Report::Order(order) = report {
            self.scorer.hear(order);
        }
        self.person.ears.hear(self.now, report);
    }

    /// Their answers and objections. A hand that is at the tower presses no button.
    pub fn speak(&mut self) -> Vec<Command> {
        if !self.person.is_done() {
            return Vec::new();
        }
        let (scorer, is_mirrored) = (&self.scorer, self.person.ears.is_mirrored);
        self.person.ears.speak(self.now, || Facts {
            layout: scorer.layout().slots().map(|slot| numbered(slot, is_mirrored)).collect(),
            blocks: if is_mirrored { scorer.identities().half_turned() } else { scorer.identities() },
            to_move: scorer.player(),
            loser: scorer.score().loser,
            has_block_out: scorer.has_block_out(),
            fallen: scorer.fallen(),
            since_persons_move: scorer.since_persons_move(),
        })
    }

    /// Whether the robot holds a block out, which the simulated person takes even from a real one's seat.
    pub fn is_block_offered(&self) -> bool {
        self.person.ears.is_offered_a_block()
    }

    /// Whether the tower has fallen, and people have yet to be told who lost.
    pub fn awaits_call(&self) -> bool {
        let has_rivals = self.scorer.has_person() && self.person.ears.game.players.len() > 1;
        has_rivals && !self.person.ears.is_over && self.scorer.since_fall().is_some_and(|since| since < CALL_AWAITED)
    }

    /// Every move so far, with its slots numbered as the player numbers them.
    pub fn true_moves(&self) -> impl ExactSizeIterator<Item = TrueMove> {
        let numbered = |slot| numbered(slot, self.person.ears.is_mirrored);
        self.scorer.moves().iter().map(move |made| TrueMove {
            from: numbered(made.from),
            to: made.to.map(numbered),
            ..*made
        })
    }

    /// From now on the person does only what [`Self::wish`] asks, in every human seat.
    pub fn guide_person(&mut self) {
        self.person.take_guide();
    }

    /// What the guide sees, and may do now, with slots numbered as the player numbers them. This is the truth, so it is
    /// not for the player.
    pub fn offer(&self) -> Offer {
        let mut offer = self.true_offer();
        for (slot, _) in offer.blocks.iter_mut().chain(&mut offer.places) {
            *slot = numbered(*slot, self.person.ears.is_mirrored);
        }
        offer
    }

    fn true_offer(&self) -> Offer {
        self.person.offer(&self.tower, &self.scorer.slots(), self.is_person_up())
    }

    /// False if that is not on offer.
    pub fn wish(&mut self, wish: Wish) -> bool {
        let wish =
            if let Wish::Place(slot) = wish { Wish::Place(numbered(slot, self.person.ears.is_mirrored)) } else { wish };
        self.person.grant(wish, &self.true_offer())
    }

    pub(super) fn step_person(&mut self) {
        if self.machine.turntable.is_turning() {
            self.table_turned_at = self.now;
        }
        if self.person.is_done() {
            let holder =
                self.person.ears.turn.map(|_| self.scorer.player()).filter(|_| self.scorer.next_to_touch().is_some());
            self.carrier.iter_mut().zip(holder).for_each(|(carrier, holder)| carrier.hand_to(holder));
            self.set_person_going();
        }
        self.person.step(&mut self.tower, &self.machine.turntable.pose());
        self.hand_bodies.follow(&mut self.tower, &self.machine.turntable.pose().inverse(), &self.person.hard_parts());
        self.scorer.note_person(!self.person.is_done());
        if self.person.is_lifting() {
            self.lifting_time += TICK;
        }
        if let Some(block) = self.person.laid_aside.take() {
            self.scorer.lay_aside(block);
            self.stow(block);
        }
        self.scorer.clear_fallen().into_iter().for_each(|block| self.stow(block));
    }

    /// The block that the robot has asked to have lifted. Someone who cannot hear it goes by what sticks out once it has withdrawn.
    fn block_to_lift(&mut self) -> Option<usize> {
        let (ears, slots) = (&mut self.person.ears, self.scorer.slots());
        if let Some(asked) = ears.to_lift.take() {
            return slots
                .into_iter()
                .find(|&(_, slot)| slot == numbered(asked, ears.is_mirrored))
                .map(|(block, _)| block);
        }
        let is_deaf = ears.game.players.is_empty() && self.rig.jaws.is_none();
        let has_just_rested = self.now == self.tool_moved_at + TOOL_RESTS;
        if !is_deaf || !has_just_rested || self.tip(ToolEnd::Probe).translation.x > WITHDRAWN_X_M {
            return None;
        }
        let poses = self.tower.poses();
        slots.into_iter().map(|(block, _)| block).find(|&block| self.scorer.is_pushed_out(block, &poses))
    }

    /// How long the robot has waited for people to lift its blocks.
    pub fn lifting_time(&self) -> Duration {
        self.lifting_time
    }

    /// The weight on the block in a slot, as the player numbers it, over its own. MuJoCo does not tell.
    pub fn load_share(&self, slot: Slot) -> Option<f64> {
        let (block, _) =
            self.scorer.slots().into_iter().find(|&(_, own)| own == numbered(slot, self.person.ears.is_mirrored))?;
        self.mujoco.is_none().then(|| self.tower.load_share(block))
    }

    fn set_person_going(&mut self) {
        if let Some(block) = self.block_to_lift().filter(|_| self.scorer.since_fall().is_none()) {
            self.scorer.note_lift(block, &self.tower.poses());
            return self.person.lift(&self.tower, &self.scorer.slots(), block);
        }
        let ears = &self.person.ears;
        let is_announced = ears.turn.is_some_and(|player| ears.game.players.get(player) == Some(&Seat::Human));
        match self.scorer.block_out().filter(|_| self.scorer.since_fall().is_none()) {
            Some(block) if ears.is_offered_a_block() => self.person.help(&self.tower, &self.scorer.slots(), block),
            Some(_) if is_announced => self.scorer.play_on(),
            _ if self.is_person_up() && !ears.is_asked() => {
                self.person.forbidden = self.scorer.forbidden();
                self.person.begin_turn(&self.tower, &self.scorer.slots());
            }
            _ => {}
        }
    }

    fn is_person_up(&self) -> bool {
        let is_called = self.person.ears.turn == Some(self.scorer.player()) && self.scorer.next_up().is_some();
        let knows_demand = !self.scorer.order().demand.is_pending();
        let has_platform = self.carrier.as_ref().is_none_or(|carrier| carrier.is_held_by(self.scorer.player()));
        let cannot_wait = self.person.is_eager && knows_demand && self.scorer.since_persons_move() > Some(EAGER_AFTER);
        let is_next = self.scorer.next_to_touch() == Some(Seat::Human) && !self.person.ears.is_over;
        let is_still = self.now > self.table_turned_at + PERSON_WAITS;
        is_next && is_still && has_platform && (is_called || cannot_wait || !self.person.is_done())
    }

    fn stow(&mut self, block: usize) {
        let z_m = STOWED_Z_M - block as f64 * self.tower.size().length_m;
        self.tower.fix(block, &Pose::translation(0.0, 0.0, z_m));
    }
}

fn numbered(slot: Slot, is_mirrored: bool) -> Slot {
    if is_mirrored { slot.half_turned() } else { slot }
}
