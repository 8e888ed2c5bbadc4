//! Making room in a top layer whose sides were laid first. The shut jaws go in between them and open, from each end in turn.
//! The jaws float, so they centre themselves, and the gap owes nothing to the camera.

use arm::{Tool, ToolEnd};
use tower::{Slot, Tower};

use super::lane::Lane;
use super::probe::far_face_m;
use super::travel::NEAR_PACE;
use super::{Robot, Step};

/// A block comes down this well between two others: the camera's error and the arm's, to both sides together.
const PLAY_M: f64 = 0.004;
/// Of the pads' middles. The fingers are 30 mm long.
const DEPTH_M: f64 = 0.024;
/// Above the blocks' middles, to clear the layer below.
const RAISED_M: f64 = 0.002;
/// Shut, the jaws have 6 mm to spare on each side.
const AIM_TOLERANCE_M: f64 = 0.001;

impl Robot {
    /// The jaws must be empty.
    pub(super) async fn make_room_on_top(&mut self) -> Step {
        let Some(lane) = narrow_gap(&self.tower()) else { return Ok(()) };
        if !self.reaches(ToolEnd::Jaws, DEPTH_M - self.rig.blocks.length_m / 2.0, lane.pose.translation.z + RAISED_M) {
            return Ok(());
        }
        self.begin(format!("making room for {}", lane.slot)).await?;
        let lane = self.nearer_end(lane);
        self.is_spreading = true;
        for lane in [lane, lane.reversed()] {
            self.spread(&lane).await?;
        }
        self.is_spreading = false;
        self.set_jaws(Tool::DRAWN.jaws.open_m);
        self.touched.extend([0, 2].map(|index| Slot::new(lane.slot.layer, index)));
        self.look_twice().await.map(drop)
    }

    async fn spread(&mut self, lane: &Lane) -> Step {
        let (tower, table_rad) = (self.tower(), self.radial_angle_rad(lane));
        let run = self.run_at(lane, table_rad);
        let standoff_m = run.at_x(self.clear_x_m(ToolEnd::Jaws), RAISED_M);
        self.set_jaws(Tool::DRAWN.jaws.shut_m);
        self.travel(ToolEnd::Jaws, standoff_m, Some(table_rad)).await?;
        self.align(standoff_m, AIM_TOLERANCE_M).await?;
        self.stroke(run.at(DEPTH_M - far_face_m(&tower, &lane.reversed()), RAISED_M), NEAR_PACE).await?;
        let pads_m = 4.0 * Tool::DRAWN.jaws.pad_half_extents_m.y;
        for gap_m in [tower.size.width_m + PLAY_M - pads_m, Tool::DRAWN.jaws.shut_m] {
            self.set_jaws(gap_m);
            self.settle().await?;
        }
        self.back_clear().await
    }
}

/// The lane of the top layer's centre, if only that is free and a block would not safely go down into it.
fn narrow_gap(tower: &Tower) -> Option<Lane> {
    let [slot] = tower.layout().legal_places()[..] else { return None };
    let lane = Lane::new(slot, &tower.layer_pose(slot.layer).filter(|_| slot.is_centre())?);
    let clearance_m = |side| {
        let corners = tower.cuboid(side).corners();
        corners.iter().map(|corner| lane.local_m(&corner.coords).y.abs()).fold(f64::INFINITY, f64::min)
    };
    (tower.layer(slot.layer).map(clearance_m).sum::<f64>() < tower.size.width_m + PLAY_M).then_some(lane)
}

#[cfg(test)]
mod tests {
    use tower::{BlockSize, Layout, Pose};

    use super::*;

    fn topped(indices: &[usize], outward_m: f64) -> Option<Slot> {
        let layout: Layout = Layout::full(4).slots().chain(indices.iter().map(|&index| Slot::new(4, index))).collect();
        let mut tower = Tower::ideal(BlockSize::CLASSIC, &layout, &Pose::identity());
        for block in tower.blocks.iter_mut().filter(|block| block.slot.layer == 4) {
            block.pose *= Pose::translation(0.0, outward_m * block.slot.side(), 0.0);
        }
        narrow_gap(&tower).map(|lane| lane.slot)
    }

    #[test]
    fn room_is_made_only_between_two_sides_that_lie_close() {
        assert_eq!(topped(&[0, 2], 0.001), Some(Slot::new(4, 1)));
        assert_eq!([topped(&[0, 2], 0.003), topped(&[0, 1], 0.0), topped(&[0], 0.0), topped(&[], 0.0)], [None; 4]);
    }
}
