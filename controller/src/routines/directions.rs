//! Whether each joint turns the way that the rig file says, found before the arm leaves the side of its rest.

use crate::skills::park::swung_to;
use std::time::Duration;

use arm::Joints;
use calibration::{Shot, Subject};
use nalgebra::{DVector, Point3, Vector3};
use perception::Region;
use rig::Protocol;

use super::steps::{refuse, shoot_tool};
use crate::control::feed::region_around;
use crate::control::trajectory::Pace;
use crate::event::{Diagnosis, Suspect};
use crate::robot::{Context, Eyes, Motion, Step};

/// An arm on its rest reads this much farther from its pose there before its zeros are known.
const ZERO_RAD: f64 = 0.05;
const SINKING_TIME: Duration = Duration::from_millis(1500);
/// Well over any joint's play and droop, and under 20 mm at the tool.
const NUDGE_RAD: f64 = 0.05;
pub const NUDGE_PACE: Pace = Pace { speed: 0.12, acceleration: 0.35 };
const SWING_PACE: Pace = Pace { speed: 0.3, acceleration: 0.35 };
/// The cosine between how the markers moved and how they should have, with a camera that is 5° off.
const ALIKE: f64 = 0.6;
/// Of the expected motion. Play takes the rest.
const LEAST_SHARE_MOVED: f64 = 0.25;
/// Around the markers, for a camera that is 5° off.
const NUDGE_VIEW_M: f64 = 0.14;

/// Nothing may move unless the arm's first so many joints are where the rig file says that they start.
pub fn check_on_rest(motion: &Motion, joints: usize) -> Step {
    let measured_rad = motion.measured().arm_rad;
    let (rest_rad, within_rad) = (motion.rig.rest_rad(), motion.rig.on_rest_rad() + ZERO_RAD);
    let Some(off) = (measured_rad - rest_rad).iter().take(joints).position(|off_rad| off_rad.abs() > within_rad) else {
        return Ok(());
    };
    let (joint, angle_rad, rest_rad) = (&motion.rig.arm.joints[off], measured_rad[off], rest_rad[off]);
    let suspect = if (angle_rad + rest_rad).abs() < within_rad {
        Suspect::Reversed(!joint.servo.reversed)
    } else if motion.rig.arm.protocol == Protocol::Feetech {
        Suspect::LeRobotFile
    } else {
        Suspect::Zero
    };
    refuse(Diagnosis::OffRest { joint: joint.name.clone(), angle_rad, rest_rad, suspect })
}

/// Takes hold, lets the arm sink by whatever droop the rig file does not know of, and swings it into the camera's view.
/// The joints that swing can be trusted, since a reversed one reads its rest angle backwards.
pub async fn hold_beside_rest(cx: &Context, motion: &Motion) -> Step {
    motion.take_hold().await?;
    cx.wait(SINKING_TIME).await?;
    swing_to(motion, &motion.rig.beside_rest_rad()).await
}

pub async fn lay_back_on_rest(motion: &Motion) -> Step {
    swing_to(motion, &motion.rig.rest_rad()).await?;
    motion.release().await
}

async fn swing_to(motion: &Motion, goal_rad: &Joints) -> Step {
    motion.go_to(swung_to(motion, goal_rad), SWING_PACE);
    motion.settle().await
}

/// The part of the picture in which the tool should be, even by a rig file that was filled in by eye.
pub fn around_tool(motion: &Motion, eyes: &Eyes, within_m: f64) -> Region {
    let joints_rad = motion.joints_rad();
    let cards_m = motion
        .tool()
        .cards()
        .map(|card| (motion.estimator().table_from_tool(&joints_rad) * card.pose).translation.vector);
    around(eyes, cards_m[0].lerp(&cards_m[1], 0.5), within_m)
}

pub fn around(eyes: &Eyes, point_m: Vector3<f64>, within_m: f64) -> Region {
    let corner = |side: f64| Point3::from(point_m + eyes.camera.table_from_camera * Vector3::new(side, side, 0.0));
    region_around(&eyes.camera, [corner(-within_m), corner(within_m)]).unwrap_or(eyes.whole())
}

pub async fn shoot_tool_by_rest(motion: &Motion, eyes: &Eyes) -> Step<Shot> {
    for region in [around_tool(motion, eyes, NUDGE_VIEW_M), eyes.whole()] {
        let shot = shoot_tool(motion, eyes, region).await?;
        if !shot.markers.is_empty() {
            return Ok(shot);
        }
    }
    refuse(Diagnosis::NoMarkers)
}

/// A small step of one joint, in the direction that lifts the tool off its rest.
pub fn nudge_rad(motion: &Motion, joint: usize) -> Joints {
    let (at_rad, step_rad) = (motion.joints_rad(), Joints::ith(joint, NUDGE_RAD));
    let height_m = |joints_rad: Joints| motion.estimator().table_from_tool(&joints_rad).translation.z;
    if height_m(at_rad + step_rad) < height_m(at_rad - step_rad) - 0.001 { -step_rad } else { step_rad }
}

/// Moves one joint out and back, and compares what the camera saw with what its encoder said.
pub async fn check_direction(motion: &Motion, eyes: &Eyes, joint: usize) -> Step {
    let (start_rad, step_rad) = (motion.joints_rad(), nudge_rad(motion, joint));
    let before = shoot_tool_by_rest(motion, eyes).await?;
    motion.go_to(start_rad + step_rad, NUDGE_PACE);
    let after = shoot_tool_by_rest(motion, eyes).await?;
    motion.go_to(start_rad, NUDGE_PACE);
    motion.finish().await?;

    let (before, after) = (before.shared_with(&after), after.shared_with(&before));
    let printed = calibration::printed(&motion.tool(), motion.rig.board(), &motion.rig.as_built());
    let errors_px = |shot: &Shot, joints_rad: &Joints| {
        shot.errors_px(&eyes.camera, &motion.estimator().nominal.link_poses(joints_rad).table_from_tool, &printed)
    };
    let Subject::Tool { measured_rad, .. } = before.subject else { return Ok(()) };
    // The other joints may have slipped meanwhile, which their encoders show.
    let Subject::Tool { measured_rad: mut others_rad, .. } = after.subject else { return Ok(()) };
    others_rad[joint] = measured_rad[joint];
    let seen_px = errors_px(&after, &others_rad) - errors_px(&before, &measured_rad);
    let expected_px = |joint: usize| -> DVector<f64> {
        errors_px(&before, &measured_rad) - errors_px(&before, &(measured_rad + Joints::ith(joint, step_rad.sum())))
    };
    let likeness = |joint: usize| seen_px.angle(&expected_px(joint)).cos();
    let (joints, name) = (&motion.rig.arm.joints, &motion.rig.arm.joints[joint].name);
    if seen_px.norm() <= LEAST_SHARE_MOVED * expected_px(joint).norm() {
        refuse(Diagnosis::ToolStayed { joint: name.clone() })
    } else if likeness(joint) < -ALIKE {
        let reversed = !joints[joint].servo.reversed;
        refuse(Diagnosis::JointReversed { joint: name.clone(), reversed })
    } else if likeness(joint) < ALIKE {
        let other = (0..joints.len()).max_by(|&a, &b| likeness(a).abs().total_cmp(&likeness(b).abs())).unwrap_or(joint);
        refuse(Diagnosis::WrongJoint {
            joint: name.clone(),
            id: joints[joint].servo.id,
            likest: joints[other].name.clone(),
        })
    } else {
        Ok(())
    }
}
