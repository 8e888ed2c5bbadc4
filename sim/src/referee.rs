//! Keeps the score from the true poses of the blocks.

use std::f64::consts::{FRAC_PI_2, PI};
use std::time::Duration;

use controller::event::Seat;
use nalgebra::Vector3;
use serde::{Deserialize, Serialize};
use tower::geometry::{upright, wrap, wrap_to, yaw_rad};
use tower::{BlockSize, Layout, Move, PlacedBlock, Pose, Slot, Tower};

/// A move counts once the tower has stood this long after it.
const STAND_FOR: Duration = Duration::from_secs(10);
/// A block that is out of the tower, in nobody's grip and not on top for this long has been dropped.
const DROPPED_AFTER: Duration = Duration::from_secs(2);
/// A block has left its slot once it is this share of its length away.
const OUT_SHARE: f64 = 0.9;
/// A block has fallen once it is this share of its thickness lower than it was, or tilted this far.
const FALLEN_SHARE: f64 = 0.6;
const FALLEN_TILT_DEG: f64 = 15.0;
/// How far from its slot a block may lie and count as placed, as shares of its length, width and thickness.
const PLACED_WITHIN_SHARES: [f64; 3] = [0.1, 0.3, 0.25];
const PLACED_WITHIN_DEG: f64 = 10.0;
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

pub struct Referee {
    size: BlockSize,
    players: Vec<Seat>,
    /// Each block's slot, and its pose when it was put there.
    homes: Vec<PlacedBlock>,
    /// Moves that were placed, whether they count yet or not, and when.
    placed_at: Vec<Duration>,
    /// The block that is out of the tower, and when it was last in someone's grip.
    taken: Option<(usize, Duration)>,
    /// The turn of whoever touched the tower last.
    touched_in_turn: usize,
    fell_at: Option<Duration>,
    pub first_fallen: Option<Slot>,
    /// The simulator has made the jaws let go, so the block that is out may drop without ending the game.
    pub forgives_drop: bool,
    /// The turns in which that happened, which count for nobody.
    voided_turns: Vec<usize>,
    now: Duration,
}

impl Referee {
    pub fn new(size: BlockSize, players: Vec<Seat>, homes: Vec<PlacedBlock>) -> Self {
        Self {
            size,
            players,
            homes,
            placed_at: Vec::new(),
            taken: None,
            touched_in_turn: 0,
            fell_at: None,
            first_fallen: None,
            forgives_drop: false,
            voided_turns: Vec::new(),
            now: Duration::ZERO,
        }
    }

    /// `touched` says whether the robot or a person has hold of, or is touching, any block.
    pub fn watch(&mut self, now: Duration, poses: &[Pose], touched: bool) {
        self.now = now;
        if self.fell_at.is_some() {
            return;
        }
        if touched {
            self.touched_in_turn = self.placed_at.len();
            let is_out = |block: &usize| {
                (poses[*block].translation.vector - self.homes[*block].pose.translation.vector).norm()
                    > OUT_SHARE * self.size.length_m
            };
            self.taken =
                self.taken.map(|(block, _)| block).or_else(|| (0..poses.len()).find(is_out)).map(|block| (block, now));
        }
        let taken = self.taken.map(|(block, _)| block);
        if let Some(block) =
            (0..poses.len()).find(|&block| Some(block) != taken && self.has_fallen(block, &poses[block]))
        {
            self.fell_at = Some(now);
            self.first_fallen = Some(self.homes[block].slot);
        } else if let Some((block, held_at)) = self.taken.filter(|_| !touched) {
            self.judge_released(block, poses, now - held_at);
        }
    }

    pub fn score(&self) -> Score {
        let stood_until = self.fell_at.unwrap_or(self.now);
        let counted = self.placed_at.iter().take_while(|&&at| at + STAND_FOR <= stood_until).count();
        Score {
            robot_moves: (0..counted)
                .filter(|&turn| self.seat(turn) == Seat::Robot && !self.voided_turns.contains(&turn))
                .count() as u32,
            layers: self.layout().height(),
            standing: self.fell_at.is_none(),
            loser: self.fell_at.map(|_| self.touched_in_turn % self.players.len()),
        }
    }

    /// Whether the tower is up and its last move has yet to stand its time.
    pub fn is_counting(&self) -> bool {
        self.fell_at.is_none() && self.placed_at.last().is_some_and(|&at| self.now < at + STAND_FOR)
    }

    /// Who may begin a turn now without cutting the last one short.
    pub fn next_up(&self) -> Option<Seat> {
        (self.fell_at.is_none() && !self.is_counting() && self.taken.is_none()).then(|| self.seat(self.placed_at.len()))
    }

    pub fn has_block_out(&self) -> bool {
        self.taken.is_some()
    }

    /// If a forgiven block lies dropped, says where a person puts it. The move counts for nobody.
    pub fn put_dropped_on_top(&mut self, poses: &[Pose]) -> Option<(usize, Pose)> {
        let (block, _) = self.taken.filter(|&(_, held_at)| self.forgives_drop && self.now > held_at + DROPPED_AFTER)?;
        let slot = self.layout().legal_places().into_iter().min_by_key(|slot| !slot.is_centre())?;
        let pose = self.standing_tower(poses).pose_on_layer_below(slot)?;
        self.voided_turns.push(self.placed_at.len());
        Some((block, pose * Pose::translation(0.0, slot.side() * PUT_CLEAR_M, PUT_CLEAR_M / 2.0)))
    }

    pub fn slots(&self) -> Vec<(usize, Slot)> {
        self.homes.iter().map(|home| home.slot).enumerate().collect()
    }

    fn seat(&self, turn: usize) -> Seat {
        self.players[turn % self.players.len()]
    }

    fn layout(&self) -> Layout {
        self.homes.iter().map(|home| home.slot).collect()
    }

    fn has_fallen(&self, block: usize, pose: &Pose) -> bool {
        let dropped_m = self.homes[block].pose.translation.z - pose.translation.z;
        dropped_m > FALLEN_SHARE * self.size.thickness_m || tilt_deg(pose) > FALLEN_TILT_DEG
    }

    fn judge_released(&mut self, block: usize, poses: &[Pose], released_for: Duration) {
        let (tower, pose) = (self.standing_tower(poses), poses[block]);
        let lies_in = |to: Slot| {
            let slot_pose = tower.pose_on_layer_below(to)?;
            let off = slot_pose.inv_mul(&pose);
            let allowed_m = self.size.half_extents_m().component_mul(&Vector3::from(PLACED_WITHIN_SHARES)) * 2.0;
            let square = wrap_to(yaw_rad(&off), PI).abs().to_degrees().max(tilt_deg(&pose)) < PLACED_WITHIN_DEG;
            let near = (off.translation.vector.abs() - allowed_m).max() < 0.0;
            let legal = self.layout().play(Move { from: self.homes[block].slot, to }).is_ok();
            (square && near && legal).then(|| PlacedBlock { slot: to, pose: facing_like(&pose, &slot_pose) })
        };
        if let Some(home) = self.layout().legal_places().into_iter().find_map(lies_in) {
            self.homes[block] = home;
            self.placed_at.push(self.now);
            self.taken = None;
            self.forgives_drop = false;
        } else if released_for > DROPPED_AFTER
            && !self.forgives_drop
            && pose.translation.z < tower.top_m() - self.size.thickness_m
        {
            self.fell_at = Some(self.now);
            self.first_fallen = Some(self.homes[block].slot);
        }
    }

    /// All but the block that is out.
    fn standing_tower(&self, poses: &[Pose]) -> Tower {
        let standing = self
            .homes
            .iter()
            .zip(poses)
            .enumerate()
            .filter(|(block, _)| self.taken.is_none_or(|(out, _)| out != *block));
        let blocks =
            standing.map(|(_, (home, pose))| PlacedBlock { slot: home.slot, pose: facing_like(pose, &home.pose) });
        Tower { size: self.size, blocks: blocks.collect() }
    }
}

fn tilt_deg(pose: &Pose) -> f64 {
    (pose.rotation * Vector3::z()).z.abs().min(1.0).acos().to_degrees()
}

/// A block looks the same either way round, so give it the heading nearer to another pose's.
fn facing_like(pose: &Pose, other: &Pose) -> Pose {
    let backward = wrap(yaw_rad(pose) - yaw_rad(other)).abs() > FRAC_PI_2;
    upright(pose.translation.vector, yaw_rad(pose) + if backward { PI } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: BlockSize = BlockSize::CLASSIC;

    /// The referee and the poses at 2 s, after the first player has carried a block to `pose` and let go.
    fn after_carrying(block: usize, pose: Pose) -> (Referee, Vec<Pose>) {
        let tower = Tower::ideal(SIZE, &Layout::full(6), &Pose::identity());
        let mut poses: Vec<_> = tower.blocks.iter().map(|block| block.pose).collect();
        let mut referee = Referee::new(SIZE, vec![Seat::Robot, Seat::Human], tower.blocks);
        poses[block] *= Pose::translation(0.08, 0.0, 0.0);
        referee.watch(Duration::from_secs(1), &poses, true);
        poses[block] = pose;
        referee.watch(Duration::from_secs(2), &poses, false);
        (referee, poses)
    }

    fn on_top() -> Pose {
        Tower::ideal_pose(SIZE, Slot::new(6, 0)) * upright(Vector3::zeros(), PI)
    }

    #[test]
    fn a_move_counts_after_ten_seconds() {
        let (mut referee, poses) = after_carrying(4, on_top());
        referee.watch(Duration::from_millis(11_900), &poses, false);
        assert_eq!((referee.score().robot_moves, referee.next_up()), (0, None));
        referee.watch(Duration::from_secs(12), &poses, false);
        assert_eq!(referee.score(), Score { robot_moves: 1, layers: 7, standing: true, loser: None });
        assert_eq!(referee.next_up(), Some(Seat::Human));
    }

    #[test]
    fn a_fall_within_ten_seconds_voids_the_move_and_is_the_last_toucher_s_loss() {
        for (touched, loser) in [(false, 0), (true, 1)] {
            let (mut referee, mut poses) = after_carrying(4, on_top());
            poses[10].translation.z -= 0.012;
            referee.watch(Duration::from_secs(8), &poses, touched);
            referee.watch(Duration::from_secs(30), &poses, false);
            assert_eq!(referee.score(), Score { robot_moves: 0, layers: 7, standing: false, loser: Some(loser) });
        }
    }

    #[test]
    fn overhanging_protected_and_dropped_blocks_do_not_count() {
        let overhanging = on_top() * Pose::translation(0.02, 0.0, 0.0);
        for (block, pose, standing) in
            [(4, overhanging, true), (16, on_top(), true), (4, Pose::translation(0.1, 0.0, -0.12), false)]
        {
            let (mut referee, poses) = after_carrying(block, pose);
            referee.watch(Duration::from_secs(30), &poses, false);
            assert_eq!((referee.score().robot_moves, referee.score().standing), (0, standing));
        }
    }
}
