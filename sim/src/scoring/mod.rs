//! Keeps the score from the true poses of the blocks.

mod placed;
mod state;
#[cfg(test)]
mod tests;
mod trace;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tower::{PlacedBlock, Pose, Rules, STAND_FOR, Seat, Slot, Tower, TurnOrder};

use placed::{facing_like, tilt_deg};
use state::Turn;
pub use state::{Scorer, TrueMove};

/// A block that is out of the tower, in nobody's grip and not on top for this long has been dropped.
const DROPPED_AFTER: Duration = Duration::from_secs(2);
/// A block has left its slot once it is this share of its length away.
const OUT_SHARE: f64 = 0.9;
/// A block has fallen once it is this share of its thickness lower than it was, or tilted this far.
const FALLEN_SHARE: f64 = 0.6;
const FALLEN_TILT_DEG: f64 = 15.0;
/// A block that a person lifts is the robot's move if it stuck this far out.
const PUSHED_OUT_M: f64 = 0.02;
/// A forgiven block lies on the table this long.
const CLEARED_AFTER: Duration = Duration::from_secs(8);
/// A person lays a block this far from its neighbour.
const PUT_CLEAR_M: f64 = 0.0015;

/// The truth about a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    pub robot_moves: u32,
    pub layers: usize,
    pub standing: bool,
    /// An index into the players.
    pub loser: Option<usize>,
}

impl Scorer {
    /// Before the game.
    pub fn agree(&mut self, rules: Rules, first: TurnOrder) {
        (self.rules, self.orders[0]) = (rules, first);
    }

    /// Says whose the next touch is.
    pub fn note_person(&mut self, is_playing: bool) {
        self.person_is_playing = is_playing;
    }

    /// `touched` says whether the robot or a person has hold of, or is touching, any block.
    pub fn watch(&mut self, now: Duration, poses: &[Pose], touched: bool) {
        self.now = now;
        self.trace_motion(poses);
        if self.fell_at.is_some() {
            return;
        }
        let open = self.turns.len();
        // The robot may still be setting its last block straight, and is never excused by the clock.
        let has_begun = self.person_is_playing || (touched && self.seat(open) == Seat::Robot);
        if has_begun || (open > 0 && self.seat(open - 1) == Seat::Human && !self.is_counting()) {
            self.turn_at_stake = open;
        }
        if touched {
            let is_out = |&(block, home): &(usize, PlacedBlock)| {
                (poses[block].translation.vector - home.pose.translation.vector).norm() > OUT_SHARE * self.size.length_m
            };
            let out = self.taken.map(|(block, _)| block).or_else(|| Some(self.standing().find(is_out)?.0));
            self.taken = out.map(|block| (block, now));
            self.person_had_it |= self.person_is_playing && out.is_some();
        }
        let falling: Vec<_> = self.standing().filter(|(block, home)| self.has_fallen(home, &poses[*block])).collect();
        for (block, home) in falling {
            self.trace_fall(&home, &poses[block]);
            self.fall(block);
        }
        if let Some((block, held_at)) = self.taken.filter(|_| !touched && self.fell_at.is_none()) {
            self.judge_released(block, poses, now - held_at);
        }
    }

    pub fn score(&self) -> Score {
        let stood_until = self.fell_at.unwrap_or(self.now);
        let counts = |turn: &&Turn| turn.counts_for_robot && turn.placed_at + STAND_FOR <= stood_until;
        Score {
            robot_moves: self.turns.iter().filter(counts).count() as u32,
            layers: self.layout().height(),
            standing: self.fell_at.is_none(),
            loser: self.fell_at.map(|_| self.player_in(self.turn_at_stake)),
        }
    }

    /// If a forgiven block lies dropped, says where a person puts it. The move counts for nobody.
    pub fn put_dropped_on_top(&mut self, poses: &[Pose]) -> Option<(usize, Pose)> {
        let (block, _) = self.taken.filter(|&(_, held_at)| self.forgives_drop && self.now > held_at + DROPPED_AFTER)?;
        let slot = self.layout().legal_places().into_iter().min_by_key(|slot| !slot.is_centre())?;
        let pose = self.standing_tower(poses).pose_on_layer_below(slot)?;
        self.person_had_it = true;
        Some((block, pose * Pose::translation(0.0, slot.side() * PUT_CLEAR_M, PUT_CLEAR_M / 2.0)))
    }

    /// Whether a block sticks far enough out from under the layer above it for a person to lift.
    pub fn is_pushed_out(&self, block: usize, poses: &[Pose]) -> bool {
        let above = self.homes[block].and_then(|home| self.standing_tower(poses).layer_pose(home.slot.layer + 1));
        above.is_some_and(|above| poses[block].inv_mul(&above).translation.x.abs() >= PUSHED_OUT_M)
    }

    /// A person is about to lift this block for the robot.
    pub fn note_lift(&mut self, block: usize, poses: &[Pose]) {
        self.lifted = Some((block, self.is_pushed_out(block, poses)));
    }

    /// People play on from a block that the robot has left askew on top. The move counts for nobody.
    pub fn play_on(&mut self) {
        self.person_had_it = true;
    }

    /// A person has carried this block away.
    pub fn lay_aside(&mut self, block: usize) {
        self.record(block, None);
    }

    /// The forgiven blocks that a person now picks up. A fall ends a person's turn.
    pub fn clear_fallen(&mut self) -> Vec<usize> {
        let has_lain = self.down.last().is_some_and(|&(_, at)| self.now > at + CLEARED_AFTER);
        if !has_lain || self.person_is_playing || self.fell_at.is_some() {
            return Vec::new();
        }
        let cleared: Vec<_> = self.down.drain(..).map(|(block, _)| block).collect();
        cleared.iter().for_each(|&block| self.homes[block] = None);
        self.fallen += cleared.len();
        if self.turn_at_stake == self.turns.len() && self.seat(self.turn_at_stake) == Seat::Human {
            self.end_turn(None, false);
        }
        cleared
    }

    fn has_fallen(&self, home: &PlacedBlock, pose: &Pose) -> bool {
        let dropped_m = home.pose.translation.z - pose.translation.z;
        // A block that a person's hand tips up may drop back into its place.
        let is_upset = tilt_deg(pose) > FALLEN_TILT_DEG && !self.person_is_playing;
        dropped_m > FALLEN_SHARE * self.size.thickness_m || is_upset
    }

    fn fall(&mut self, block: usize) {
        self.down.push((block, self.now));
        if self.fell_at.is_none() && !self.rules.forgives(self.fallen, self.down.len()) {
            self.fell_at = Some(self.now);
            self.first_fallen = self.homes[self.down[0].0].map(|home| home.slot);
        }
    }

    fn record(&mut self, block: usize, home: Option<PlacedBlock>) {
        let Some(from) = self.homes[block].map(|home| home.slot) else { return };
        let to = home.map(|home| home.slot);
        let is_wrong_block = self.forbidden().contains(&block);
        let is_foul = is_wrong_block || self.rules.check(&self.layout(), from, to).is_err();
        let is_own_work =
            self.lifted.take().map_or(!self.person_had_it || to.is_none(), |lifted| lifted == (block, true));
        let counts_for_robot = self.seat(self.turns.len()) == Seat::Robot && is_own_work && !is_foul;
        self.moves.push(TrueMove { player: self.player(), from, to, is_foul, is_wrong_block });
        self.end_turn(Some(block), counts_for_robot);
        self.homes[block] = home;
        (self.taken, self.forgives_drop, self.person_had_it) = (None, false, false);
    }

    fn judge_released(&mut self, block: usize, poses: &[Pose], released_for: Duration) {
        let (tower, pose, layout) = (self.standing_tower(poses), poses[block], self.layout());
        let by_person = self.seat(self.turns.len()) == Seat::Human || (self.person_had_it && !self.forgives_drop);
        let is_allowed = |&to: &Slot| {
            let is_legal = |home: PlacedBlock| self.rules.check(&layout, home.slot, Some(to)).is_ok();
            by_person || self.homes[block].is_some_and(is_legal)
        };
        let lies_in =
            |to| placed::lies_in(&tower, to, &pose, if by_person { placed::ROUGHLY } else { placed::SQUARELY });
        if let Some(home) = layout.legal_places().into_iter().filter(is_allowed).find_map(lies_in) {
            let off = tower.pose_on_layer_below(home.slot).unwrap_or_default().inv_mul(&home.pose);
            tracing::debug!("{:.2} s: {} truly lies {} off", self.now.as_secs_f64(), home.slot, trace::described(&off));
            self.traced.get_mut(block).into_iter().for_each(|traced| *traced = pose);
            self.record(block, Some(home));
        } else if released_for > DROPPED_AFTER
            && !self.forgives_drop
            && pose.translation.z < tower.top_m() - self.size.thickness_m
        {
            (self.taken, self.person_had_it) = (None, false);
            self.fall(block);
        }
    }

    fn standing_tower(&self, poses: &[Pose]) -> Tower {
        let now =
            |(block, home): (usize, PlacedBlock)| PlacedBlock { pose: facing_like(&poses[block], &home.pose), ..home };
        Tower { size: self.size, blocks: self.standing().map(now).collect() }
    }
}
