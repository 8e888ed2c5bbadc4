//! Feeling a block, and pushing it part-way through if it is loose.

use perception::live::LAYERS_MOVED_M;
use planner::{Attempt, News, Verdict};
use tower::{Slot, Tower};

use super::lane::Lane;
use super::push::{Pushed, RUN_UP_M};
use super::{Robot, Step};
use crate::event::Report;

/// How far the block must stand out of the far side for the jaws to take it and clear its neighbours.
const STICK_OUT_M: f64 = 0.021;
/// Any farther and the probe's housing would near the tower.
const LONGEST_PUSH_M: f64 = 0.031;
/// The length of the jaws' way in that must be free of other blocks, to each side and up and down.
const JAWS_ROOM_M: [f64; 2] = [0.035, 0.02];

impl Robot {
    /// Pushes the block. Returns its lane if it proved loose and now sticks out of the far side.
    pub(super) async fn probe(&mut self, attempt: &Attempt) -> Step<Option<Lane>> {
        let tower = self.tower();
        let Some((lane, push_m)) = self.way_to_push(&tower, attempt.take) else {
            self.given_up.push(attempt.take);
            return Ok(None);
        };
        self.begin(format!("probing {}", lane.slot)).await?;
        self.note_places_around(lane.slot);
        let Pushed { probed, samples, slid_m, surprise_m } =
            self.push(attempt, &lane, -tower.size.length_m / 2.0, push_m).await?;
        if let Some(surprise_m) = surprise_m {
            self.depth.add(surprise_m / self.line_of_sight().x);
        }
        self.probes += 1;
        let Some(probed) = probed else {
            self.doing(format!("felt nothing at {}", lane.slot));
            self.given_up.push(lane.slot);
            return self.look().await.map(|()| None);
        };
        self.news.push(News::Probed(probed));
        self.report(Report::Probed { probed, samples });
        if probed.verdict == Verdict::Loose {
            return Ok(Some(lane.slid(slid_m)));
        }
        if slid_m > RUN_UP_M || probed.layers_above_moved_m > LAYERS_MOVED_M {
            self.back_clear().await?;
            self.look().await?;
        } else {
            self.believe_slid(lane, -slid_m);
            self.touched.retain(|slot| *slot != lane.slot);
        }
        Ok(None)
    }

    /// Moves a block along its lane in the believed tower.
    pub(super) fn believe_slid(&self, lane: Lane, along_m: f64) {
        let shift_m = lane.pose.rotation * nalgebra::Vector3::x() * along_m;
        for block in self.body().tower.blocks.iter_mut().filter(|block| block.slot == lane.slot) {
            block.pose.translation.vector += shift_m;
        }
    }

    /// The end from which to push a block, and how far it must then go.
    fn way_to_push(&self, tower: &Tower, slot: Slot) -> Option<(Lane, f64)> {
        let lane = self.nearer_end(Lane::new(slot, &tower.block(slot)?.pose));
        let possible = |lane: Lane| {
            let push_m = (far_face_m(tower, &lane) + STICK_OUT_M - tower.size.length_m / 2.0).max(RUN_UP_M);
            let sunk_m = (far_face_m(tower, &lane.reversed()) - tower.size.length_m / 2.0).max(0.0);
            (push_m + sunk_m <= LONGEST_PUSH_M).then_some((lane, push_m))
        };
        possible(lane).or_else(|| possible(lane.reversed()))
    }
}

/// How far ahead of a lane's block the tower's far face lies, taking in all that the jaws could hit there.
pub fn far_face_m(tower: &Tower, lane: &Lane) -> f64 {
    let others = tower.blocks.iter().filter(|block| block.slot != lane.slot);
    let near = others.filter(|block| lane.local_m(&block.pose.translation.vector).z.abs() < JAWS_ROOM_M[1]);
    let in_the_way = near.filter(|block| lane.local_m(&block.pose.translation.vector).y.abs() < JAWS_ROOM_M[0]);
    let corners = in_the_way.flat_map(|block| tower.cuboid(block).corners());
    // Neighbours that are missing leave more room, but the grip must still be outside the layer below.
    let middle_m = tower.layer_pose(lane.slot.layer + 1).map_or(0.0, |above| lane.local_m(&above.translation.vector).x);
    corners.map(|corner| lane.local_m(&corner.coords).x).fold(middle_m + tower.size.length_m / 2.0, f64::max)
}

/// A camera knows distance only from apparent size, so it sees the whole tower up to 2 mm too near or
/// too far. Each first contact of the probe measures that, along with the error of its own block.
#[derive(Default)]
pub struct DepthError {
    sum_m: f64,
    contacts: f64,
}

impl DepthError {
    /// Starts from zero as if from this many contacts, since one block's own error is the larger.
    const PRIOR_CONTACTS: f64 = 2.0;
    /// A contact farther off than this says more about its block than about the camera.
    const LARGEST_M: f64 = 0.004;

    pub fn mean_m(&self) -> f64 {
        self.sum_m / (self.contacts + Self::PRIOR_CONTACTS)
    }

    /// `surprise_m` is what was left over with the present mean allowed for.
    fn add(&mut self, surprise_m: f64) {
        self.sum_m += (self.mean_m() + surprise_m).clamp(-Self::LARGEST_M, Self::LARGEST_M);
        self.contacts += 1.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contacts_lead_the_depth_error_to_the_truth_and_a_stray_block_hardly_moves_it() {
        let mut depth = DepthError::default();
        for _ in 0..18 {
            depth.add(0.002 - depth.mean_m());
        }
        assert!((depth.mean_m() - 0.0018).abs() < 1e-9);
        depth.add(0.02);
        assert!(depth.mean_m() < 0.002);
    }
}
