//! Gripping the end that sticks out, and keeping or letting go of the block. `draw` gets it out of the tower.

use std::time::Duration;

use arm::{Tool, ToolEnd};
use rig::Protocol;
use tower::geometry::table_from_platter;
use tower::{Cuboid, PlacedBlock, Pose};

use super::lane::Lane;
use super::probe::far_face_m;
use super::tilt::Tilt;
use super::travel::NEAR_PACE;
use super::{Robot, Step};

/// From the block's end to the middle of the pads, so that all of each pad holds.
const GRIP_DEPTH_M: f64 = 0.008;
/// Between the pads and the other blocks.
const FACE_CLEARANCE_M: f64 = 0.003;
/// Enough to hold a block level by its end, four times over.
const GRIP_N: f64 = 2.0;
/// The floating jaws forgive 2 mm.
const AIM_TOLERANCE_M: f64 = 0.0007;
/// For the pads' springs to take up the grip, or to give it up.
const GRIP_TIME: Duration = Duration::from_millis(150);
/// A block that is nearer than this to where it was has slipped from the jaws.
const SLIPPED_WITHIN_M: f64 = 0.045;
/// The jaws stand this much farther back while the camera measures the block's end, so as not to hide it.
const OUT_OF_THE_WAY_M: f64 = 0.02;
/// The probe knows how far it pushed to within this, so a look that says otherwise is mistaken.
const PUSH_KNOWN_WITHIN_M: f64 = 0.004;
/// A block that has come no farther than this from where it was gripped still has its middle inside the tower.
const BORNE_WITHIN_M: f64 = 0.01;
/// Jaws that grip stand this near to where they were sent, or wider as the pads' springs push them.
const GRIP_READ_WITHIN_M: f64 = 0.0005;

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
    pub(super) lane: Lane,
    /// Where it lay.
    pub block: PlacedBlock,
    pub grip: Grip,
    /// It has been drawn clear of the tower.
    pub is_out: bool,
}

impl Grip {
    /// The block, in the tool frame.
    pub(super) fn held(self, tower: &tower::Tower) -> Cuboid {
        let pose = Tool::DRAWN.tool_from_tip(ToolEnd::Jaws) * Pose::translation(self.ahead_m, 0.0, self.above_m);
        Cuboid { pose, half_extents_m: tower.size.half_extents_m() }
    }
}

impl Robot {
    /// Turns the pushed block's far end to the arm and takes it. None if it could not be got out.
    pub(super) async fn pull_out(&mut self, pushed: Lane) -> Step<Option<Grasp>> {
        let lane = pushed.reversed();
        if self.grasp.is_none() {
            self.grasp = self.take_end(&lane).await?;
        }
        if let Some(grasp) = self.grasp {
            if self.draw_out(&grasp).await? {
                self.grasp = Some(Grasp { is_out: true, ..grasp });
                self.jaws_tilt = Tilt::LEVEL;
                self.touched.retain(|slot| *slot != lane.slot);
                self.to_restore.retain(|noted| noted.slot != lane.slot);
                self.look().await?;
                self.body().tower.take(lane.slot);
                return Ok(self.grasp);
            }
            self.put_back(&grasp).await?;
        }
        self.jaws_tilt = Tilt::LEVEL;
        self.doing(format!("leaving {}, which could not be taken safely", lane.slot));
        self.given_up.push(lane.slot);
        Ok(None)
    }

    /// None if too little of the block sticks out.
    async fn take_end(&mut self, lane: &Lane) -> Step<Option<Grasp>> {
        self.begin(format!("turning {} to the jaws", lane.slot)).await?;
        self.set_jaws(Tool::DRAWN.jaws.open_m);
        self.face_jaws_to(lane, OUT_OF_THE_WAY_M).await?;
        let Some(block) = self.look_at_end(lane).await? else { return Ok(None) };
        let lane = lane.through(&block.pose);
        self.tilt_jaws(Tilt::of(&block.pose, &lane), &lane);
        Ok(self.grip(&lane).await?.map(|grip| Grasp { lane, block, grip, is_out: false }))
    }

    async fn face_jaws_to(&mut self, lane: &Lane, back_m: f64) -> Step {
        self.back_clear().await?;
        let table_rad = self.radial_angle_rad(lane);
        let standoff_m = self.run_at(lane, table_rad).at_x(self.clear_x_m(ToolEnd::Jaws) - back_m, 0.0);
        self.travel(ToolEnd::Jaws, standoff_m, Some(table_rad)).await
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
        let depth_m = GRIP_DEPTH_M.min(sticks_out_m - FACE_CLEARANCE_M - Tool::DRAWN.overhang_m(ToolEnd::Jaws));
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
        self.set_jaws(gripping_gap_m(tower.size.width_m));
        self.finish_moving().await?;
        self.wait(GRIP_TIME).await?;
        let pads_m = run.local_m(&self.tip());
        Ok(Some(Grip { ahead_m: -pads_m.x, above_m: -pads_m.z }))
    }

    /// Jaws that are found as if they gripped a block are taken to, since nothing can feel it.
    pub(super) fn suppose_held_block(&self) {
        let (gap_m, width_m) = (Tool::DRAWN.jaws.gap_m(self.body().jaws.at.x), self.rig.blocks.width_m);
        // An AR4's gripper board forgets its angle when its port is opened.
        let forgets = self.rig.protocol(rig::Role::Jaws) == Some(Protocol::Ar4Gripper);
        let grips = (gripping_gap_m(width_m) - GRIP_READ_WITHIN_M..width_m + GRIP_READ_WITHIN_M).contains(&gap_m);
        if grips || (forgets && self.on_swing_rad().is_none()) {
            let grip = Grip { ahead_m: self.rig.blocks.length_m / 2.0 - GRIP_DEPTH_M, above_m: 0.0 };
            let held = grip.held(&self.tower());
            self.body().held = Some(held);
        }
    }

    /// Before the arm leaves by an unplanned way: lets go of a block that the tower still bears, and keeps any other.
    pub(super) async fn leave_block_if_borne(&mut self) -> Step {
        let Some(grasp) = self.grasp.filter(|grasp| !grasp.is_out) else { return Ok(()) };
        let (held, joints_rad) = (grasp.grip.held(&self.tower()), self.body().arm.at);
        let now = self.body().model.table_from_tool(&joints_rad) * held.pose;
        let gripped = table_from_platter(self.body().table.at.x) * grasp.block.pose;
        if gripped.inv_mul(&now).translation.vector.norm() < BORNE_WITHIN_M {
            return self.let_go(grasp.block).await;
        }
        self.grasp = Some(Grasp { is_out: true, ..grasp });
        self.body().held = Some(held);
        self.body().tower.take(grasp.block.slot);
        Ok(())
    }

    /// Opens the jaws on a block that lies as given.
    pub(super) async fn let_go(&mut self, block: PlacedBlock) -> Step {
        self.settle().await?;
        self.set_jaws(Tool::DRAWN.jaws.open_m);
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

fn gripping_gap_m(width_m: f64) -> f64 {
    width_m - 2.0 * GRIP_N / Tool::DRAWN.jaws.pad_spring_n_per_m
}
