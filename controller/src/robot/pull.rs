//! Gripping the end that sticks out, and drawing the block from the tower.

use std::time::Duration;

use arm::tool::{self, End};
use nalgebra::Vector3;
use tower::{Cuboid, PlacedBlock, Pose};

use super::lane::Lane;
use super::probe::far_face_m;
use super::travel::NEAR_PACE;
use super::{Robot, Step};
use crate::motion::Pace;

/// To each side of a block, between the open pads and it.
pub const JAWS_CLEARANCE_M: f64 = 0.004;
/// From the block's end to the middle of the pads, so that all of each pad holds.
const GRIP_DEPTH_M: f64 = 0.008;
/// Between the pads and the other blocks.
const FACE_CLEARANCE_M: f64 = 0.003;
/// Enough to hold a block level by its end, four times over.
const GRIP_N: f64 = 2.0;
/// The floating jaws forgive 2 mm.
const AIM_TOLERANCE_M: f64 = 0.0007;
/// The jaws rise as the pull starts, because pulling downward tips a tower. Twice this would bear
/// over half of a light block, which by its end is enough to lift it against the layer above.
const RISE_M: f64 = 0.001;
const RISE_OVER_M: f64 = 0.004;
const PULL_PACE: Pace = Pace { speed: 0.035, acceleration: 0.15 };
/// For the pads' springs to take up the grip, or to give it up.
pub const GRIP_TIME: Duration = Duration::from_millis(150);
/// A block that is nearer than this to where it was has slipped from the jaws.
const SLIPPED_WITHIN_M: f64 = 0.03;
const TRIES: usize = 2;
/// The jaws stand this much farther back while the camera measures the block's end, so as not to hide it.
const OUT_OF_THE_WAY_M: f64 = 0.02;
/// The probe knows how far it pushed to within this, so a look that says otherwise is mistaken.
const PUSH_KNOWN_WITHIN_M: f64 = 0.004;

/// How a block lies in the jaws while they carry none of its weight.
#[derive(Clone, Copy, Debug)]
pub struct Grip {
    /// The block's centre, from the point between the pads.
    pub ahead_m: f64,
    pub above_m: f64,
}

impl Robot {
    /// Turns the pushed block's far end to the arm and takes it. None if it could not be got out.
    pub(super) async fn pull_out(&mut self, pushed: Lane) -> Step<Option<Grip>> {
        let mut lane = pushed.reversed();
        self.doing(format!("turning {} to the jaws", lane.slot));
        for _ in 0..TRIES {
            self.set_jaws(tool::JAWS_OPEN_M);
            self.face_jaws_to(&lane, OUT_OF_THE_WAY_M).await?;
            let Some(block) = self.look_at_end(&lane).await? else { break };
            lane = lane.through(&block.pose);
            let Some(grip) = self.grip(&lane).await? else { break };
            self.pull(&lane, grip).await?;
            if self.came_out(&block).await? {
                return Ok(Some(grip));
            }
        }
        self.doing(format!("leaving {}, which the jaws could not take", lane.slot));
        self.given_up.push(lane.slot);
        Ok(None)
    }

    async fn face_jaws_to(&mut self, lane: &Lane, back_m: f64) -> Step {
        self.back_clear().await?;
        let table_rad = self.radial_angle_rad(lane);
        let standoff_m = self.run_at(lane, table_rad).at_x(self.clear_x_m(End::Jaws) - back_m, 0.0);
        self.travel(End::Jaws, standoff_m, Some(table_rad)).await
    }

    async fn look_at_end(&mut self, lane: &Lane) -> Step<Option<PlacedBlock>> {
        let Some(felt) = self.tower().block(lane.slot).copied() else { return Ok(None) };
        self.look(&[lane.slot]).await?;
        let agrees = |seen: &PlacedBlock| felt.pose.inv_mul(&seen.pose).translation.x.abs() < PUSH_KNOWN_WITHIN_M;
        let block = self.tower().block(lane.slot).copied().filter(agrees).unwrap_or(felt);
        self.body().tower.put(block);
        Ok(Some(block))
    }

    /// None if too little of the block sticks out.
    async fn grip(&mut self, lane: &Lane) -> Step<Option<Grip>> {
        let tower = self.tower();
        let half_length_m = tower.size.length_m / 2.0;
        let sticks_out_m = half_length_m - far_face_m(&tower, &lane.reversed());
        let depth_m = GRIP_DEPTH_M.min(sticks_out_m - FACE_CLEARANCE_M - End::Jaws.overhang_m());
        if depth_m < GRIP_DEPTH_M / 2.0 {
            return Ok(None);
        }
        self.doing(format!("gripping {}", lane.slot));
        self.see_tool().await?;
        self.face_jaws_to(lane, 0.0).await?;
        let run = self.run(lane);
        let grip_m = run.at(depth_m - half_length_m, 0.0);
        self.stroke(grip_m, NEAR_PACE).await?;
        self.align(grip_m, AIM_TOLERANCE_M).await?;
        self.set_jaws(tower.size.width_m - 2.0 * GRIP_N / tool::PAD_SPRING_N_PER_M);
        self.finish_moving().await?;
        self.wait(GRIP_TIME).await?;
        let pads_m = run.local_m(&self.tip());
        Ok(Some(Grip { ahead_m: -pads_m.x, above_m: -pads_m.z }))
    }

    async fn pull(&self, lane: &Lane, grip: Grip) -> Step {
        self.doing(format!("pulling {}", lane.slot));
        let size = self.tower().size;
        let pose = End::Jaws.tool_from_tip() * Pose::translation(grip.ahead_m, 0.0, grip.above_m);
        self.body().held = Some(Cuboid { pose, half_extents_m: size.half_extents_m() });
        self.body().tower.take(lane.slot);
        let (run, start_m) = (self.run(lane), self.tip().translation.vector);
        let back = run.at(-1.0, 0.0) - run.at(0.0, 0.0);
        let risen_m = start_m + Vector3::z() * RISE_M;
        self.stroke(risen_m + back * RISE_OVER_M, PULL_PACE).await?;
        self.stroke(risen_m + back * (self.clear_x_m(End::Jaws) - start_m.x) / back.x, PULL_PACE).await
    }

    /// Checks by eye that the block has left the tower, and puts it back in the belief if not.
    async fn came_out(&mut self, block: &PlacedBlock) -> Step<bool> {
        self.look(&[]).await?;
        let near_where_it_was =
            |seen: &PlacedBlock| block.pose.inv_mul(&seen.pose).translation.vector.norm() < SLIPPED_WITHIN_M;
        let slipped = self.tower().block(block.slot).is_some_and(near_where_it_was);
        if slipped {
            self.body().held = None;
        } else {
            self.body().tower.take(block.slot);
        }
        Ok(!slipped)
    }
}
