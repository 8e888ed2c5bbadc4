//! Keeping or letting go of the block in the jaws.

use std::time::Duration;

use arm::Tool;
use rig::Protocol;
use tower::PlacedBlock;
use tower::geometry::table_from_platter;

use crate::robot::{Belief, Context, Grasp, Grip, Motion, Step};

/// From the block's end to the middle of the pads, so that all of each pad holds.
pub const GRIP_DEPTH_M: f64 = 0.008;
/// Enough to hold a block level by its end, four times over.
const GRIP_N: f64 = 2.0;
/// For the pads' springs to take up the grip, or to give it up.
pub const GRIP_TIME: Duration = Duration::from_millis(150);
/// A block that has come no farther than this from where it was gripped still has its middle inside the tower.
const BORNE_WITHIN_M: f64 = 0.01;
/// Jaws that grip stand this near to where they were sent, or wider as the pads' springs push them.
const GRIP_READ_WITHIN_M: f64 = 0.0005;

/// Jaws that are found as if they gripped a block are taken to, since nothing can feel it.
pub fn suppose_held_block(motion: &Motion, belief: &Belief, is_by_rest: bool) {
    let (gap_m, width_m) = (motion.tool().jaws.gap_m(motion.jaws_rad()), motion.rig.blocks.width_m);
    // An AR4's gripper board forgets its angle when its port is opened.
    let forgets = motion.rig.protocol(rig::Role::Jaws) == Some(Protocol::Ar4Gripper);
    let grips =
        (gripping_gap_m(&motion.tool(), width_m) - GRIP_READ_WITHIN_M..width_m + GRIP_READ_WITHIN_M).contains(&gap_m);
    if motion.has_jaws() && (grips || (forgets && !is_by_rest)) {
        let grip = Grip { ahead_m: motion.rig.blocks.length_m / 2.0 - GRIP_DEPTH_M, above_m: 0.0 };
        let held = grip.held(&motion.tool(), belief.tower().size);
        motion.set_held(Some(held));
    }
}

/// Before the arm leaves by an unplanned way: lets go of a block that the tower still bears, and keeps any other.
pub async fn leave_block_if_borne(cx: &Context, motion: &Motion, belief: &mut Belief) -> Step {
    let Some(grasp) = belief.grasp.filter(|grasp| !grasp.is_out) else { return Ok(()) };
    let (held, joints_rad) = (grasp.grip.held(&motion.tool(), belief.tower().size), motion.joints_rad());
    let now = motion.estimator().table_from_tool(&joints_rad) * held.pose;
    let gripped = table_from_platter(motion.table_rad()) * grasp.block.pose;
    if gripped.inv_mul(&now).translation.vector.norm() < BORNE_WITHIN_M {
        return let_go(cx, motion, belief, grasp.block).await;
    }
    belief.grasp = Some(Grasp { is_out: true, ..grasp });
    motion.set_held(Some(held));
    belief.tower_mut().take(grasp.block.slot);
    Ok(())
}

/// Opens the jaws on a block that lies as given.
pub async fn let_go(cx: &Context, motion: &Motion, belief: &mut Belief, block: PlacedBlock) -> Step {
    motion.settle().await?;
    motion.open_jaws();
    belief.grasp = None;
    motion.set_held(None);
    belief.tower_mut().put(block);
    belief.touched.push(block.slot);
    motion.finish().await?;
    cx.wait(GRIP_TIME).await
}

/// Readies jaws that carry no block to leave the tower.
pub async fn free_jaws(motion: &Motion) -> Step {
    // Shut jaws were nudging a block, and would sweep its neighbours if they opened there.
    let is_shut = motion.tool().jaws.gap_m(motion.jaws_rad()) < motion.rig.blocks.width_m / 2.0;
    motion.set_jaws(if is_shut || motion.is_spreading { motion.tool().jaws.shut_m } else { motion.tool().jaws.open_m });
    motion.finish().await
}

pub fn gripping_gap_m(tool: &Tool, width_m: f64) -> f64 {
    width_m - 2.0 * GRIP_N / tool.jaws.pad_spring_n_per_m
}
