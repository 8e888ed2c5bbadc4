//! Gripping the end that sticks out, and drawing the block from the tower.

use std::time::Duration;

use arm::tool::{self, End};
use nalgebra::Vector3;
use perception::live::{Answer, Job};
use tower::{Cuboid, PlacedBlock, Pose};

use super::lane::Lane;
use super::probe::far_face_m;
use super::push::is_riding;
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
const GRIP_TIME: Duration = Duration::from_millis(150);
/// A block that is nearer than this to where it was has slipped from the jaws.
const SLIPPED_WITHIN_M: f64 = 0.045;
/// Layers that follow the block this far are being dragged, not just rocked.
const DRAGGING_M: f64 = 0.002;
/// With less of it still inside, a block is better out. A tapered one often tugs as it leaves, and going back would ram the tower.
const LAST_CHANCE_M: f64 = 0.018;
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

/// A block that the jaws have closed on.
#[derive(Clone, Copy, Debug)]
pub struct Grasp {
    lane: Lane,
    /// Where it lay.
    pub block: PlacedBlock,
    pub grip: Grip,
    /// It has been drawn clear of the tower.
    pub is_out: bool,
}

impl Robot {
    /// Turns the pushed block's far end to the arm and takes it. None if it could not be got out.
    pub(super) async fn pull_out(&mut self, pushed: Lane) -> Step<Option<Grasp>> {
        let lane = pushed.reversed();
        if self.grasp.is_none() {
            self.grasp = self.take_end(&lane).await?;
        }
        if let Some(grasp) = self.grasp {
            if self.pull(&grasp).await? {
                self.grasp = Some(Grasp { is_out: true, ..grasp });
                self.touched.retain(|slot| *slot != lane.slot);
                self.to_restore.retain(|noted| noted.slot != lane.slot);
                self.look().await?;
                self.body().tower.take(lane.slot);
                return Ok(self.grasp);
            }
            self.put_back(&grasp).await?;
        }
        self.doing(format!("leaving {}, which could not be taken safely", lane.slot));
        self.given_up.push(lane.slot);
        Ok(None)
    }

    /// None if too little of the block sticks out.
    async fn take_end(&mut self, lane: &Lane) -> Step<Option<Grasp>> {
        self.begin(format!("turning {} to the jaws", lane.slot)).await?;
        self.set_jaws(tool::JAWS_OPEN_M);
        self.face_jaws_to(lane, OUT_OF_THE_WAY_M).await?;
        let Some(block) = self.look_at_end(lane).await? else { return Ok(None) };
        let lane = lane.through(&block.pose);
        Ok(self.grip(&lane).await?.map(|grip| Grasp { lane, block, grip, is_out: false }))
    }

    async fn face_jaws_to(&mut self, lane: &Lane, back_m: f64) -> Step {
        self.back_clear().await?;
        let table_rad = self.radial_angle_rad(lane);
        let standoff_m = self.run_at(lane, table_rad).at_x(self.clear_x_m(End::Jaws) - back_m, 0.0);
        self.travel(End::Jaws, standoff_m, Some(table_rad)).await
    }

    async fn look_at_end(&mut self, lane: &Lane) -> Step<Option<PlacedBlock>> {
        let Some(felt) = self.tower().block(lane.slot).copied() else { return Ok(None) };
        self.touched.push(lane.slot);
        self.look().await?;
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
        self.begin(format!("gripping {}", lane.slot)).await?;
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

    /// Draws the block out, from wherever it has got to. False if it was stopped because the tower came too.
    async fn pull(&mut self, &Grasp { lane, grip, block, .. }: &Grasp) -> Step<bool> {
        self.begin(format!("pulling {}", lane.slot)).await?;
        let (tower, run) = (self.tower(), self.run(&lane));
        self.touched.push(lane.slot);
        let mut tracker = None;
        if tower.block(lane.slot).is_some() {
            tracker = self.start_tracking(&tower, lane.slot, &run).await?;
            let pose = End::Jaws.tool_from_tip() * Pose::translation(grip.ahead_m, 0.0, grip.above_m);
            self.body().held = Some(Cuboid { pose, half_extents_m: tower.size.half_extents_m() });
            self.body().tower.take(block.slot);
            let start_m = self.tip().translation.vector;
            self.stroke(start_m + Vector3::z() * RISE_M + run.at(-RISE_OVER_M, 0.0) - run.at(0.0, 0.0), PULL_PACE)
                .await?;
        }
        let (start_m, back) = (self.planned_tip().translation.vector, run.at(-1.0, 0.0) - run.at(0.0, 0.0));
        self.start_stroke(start_m + back * ((self.clear_x_m(End::Jaws) - start_m.x) / back.x).max(0.0), PULL_PACE)?;
        let (mut dragging, near_face_m) = (false, far_face_m(&tower, &lane.reversed()));
        self.until(|body| {
            let view = body.viewer();
            let job_for = |frame| Job::Track { view: view(frame) };
            if let Some(Answer::Motion(motion)) =
                tracker.as_mut().and_then(|feed| feed.poll(body.now, &mut body.mail, job_for))
            {
                let tip = body.model.table_from_tool(&body.arm.at) * End::Jaws.tool_from_tip();
                let inside_m = run.local_m(&tip).x + grip.ahead_m + tower.size.length_m / 2.0 + near_face_m;
                tracing::debug!("{:.1} mm inside: {motion:?}", inside_m * 1e3);
                if (is_riding(&motion) || motion.layers_above_m > DRAGGING_M) && inside_m > LAST_CHANCE_M {
                    dragging = true;
                    body.arm.abandon();
                }
            }
            body.arm.is_idle().then_some(())
        })
        .await?;
        if let Some(feed) = &mut tracker {
            self.until(|body| feed.drain(&mut body.mail).then_some(())).await?;
        }
        Ok(!dragging)
    }

    /// Slides the block back to where it was gripped, which carries back what it dragged, and lets go.
    async fn put_back(&mut self, &Grasp { lane, grip, block, .. }: &Grasp) -> Step {
        self.doing(format!("{} is dragging the blocks above: putting it back", lane.slot));
        self.stroke(self.run(&lane).at(-grip.ahead_m, -grip.above_m), PULL_PACE).await?;
        self.let_go(block).await?;
        self.back_clear().await?;
        self.look().await
    }

    /// Opens the jaws on a block that lies as given.
    pub(super) async fn let_go(&mut self, block: PlacedBlock) -> Step {
        self.settle().await?;
        self.set_jaws(tool::JAWS_OPEN_M);
        self.grasp = None;
        self.body().held = None;
        self.body().tower.put(block);
        self.touched.push(block.slot);
        self.finish_moving().await?;
        self.wait(GRIP_TIME).await
    }

    /// Whether a block that never reached the top is still where it was gripped, in which case it is believed so.
    /// This is not asked sooner, since a look can mistake an empty slot, and jaws opened on that would drop the block.
    pub(super) async fn has_slipped(&mut self, block: &PlacedBlock) -> Step<bool> {
        self.body().tower.put(*block);
        self.touched.push(block.slot);
        let is_sure = self.look_twice().await?.is_some_and(|doubtful| !doubtful.contains(&block.slot));
        let is_near = |seen: &PlacedBlock| block.pose.inv_mul(&seen.pose).translation.vector.norm() < SLIPPED_WITHIN_M;
        let slipped = is_sure && self.tower().block(block.slot).is_some_and(is_near);
        if slipped {
            self.doing(format!("{} slipped from the jaws", block.slot));
        } else {
            self.body().tower.take(block.slot);
        }
        Ok(slipped)
    }
}
