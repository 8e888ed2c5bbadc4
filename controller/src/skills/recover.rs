//! Holding still through a fault, and going on once a person has cleared it.

use std::time::Duration;

use arm::{Joints, ToolEnd};
use nalgebra::Vector3;

use super::ending::{RETRY_AFTER, retreat};
use super::grasp::{free_jaws, leave_block_if_borne};
use super::look::{look_twice, survey};
use super::park::{leave_rest, park};
use crate::control::trajectory::Pace;
use crate::event::{Command, Fault, Halt, Report};
use crate::robot::home::go_home;
use crate::robot::{Belief, Context, Motion, Robot, Step, Tilt};

/// A tool that has strayed less than this from its path creeps back to it. One that strayed more has fallen or been moved.
const STRAYED_M: f64 = 0.025;
const STRAYED_RAD: f64 = 0.15;
const CREEP_BACK_PACE: Pace = Pace { speed: 0.06, acceleration: 0.2 };

/// Does a step, and after each fault waits for a person and begins the step again.
/// First, if a servo is too warm and the jaws are empty, it rests the arm.
pub async fn despite_faults<T>(robot: &mut Robot, mut step: impl AsyncFnMut(&mut Robot) -> Step<T>) -> Step<T> {
    let mut ready = rest_if_warm(&robot.cx, &mut robot.motion, &robot.belief).await;
    loop {
        let halt = match ready {
            Ok(()) => match step(robot).await {
                Err(halt) => halt,
                done => return done,
            },
            Err(halt) => halt,
        };
        let Halt::Fault(cause) = halt else { return Err(halt) };
        wait_for_person(robot, *cause).await?;
        let stopped_at_rad = robot.motion.joints_rad();
        ready = carry_on(robot, &stopped_at_rad).await;
    }
}

/// Raises a fault between two steps, and returns once a person has cleared it.
pub async fn hold_for(robot: &mut Robot, cause: Fault) -> Step {
    let mut fault = Some(Halt::from(cause));
    despite_faults(robot, async |_| fault.take().map_or(Ok(()), Err)).await
}

async fn rest_if_warm(cx: &Context, motion: &mut Motion, belief: &Belief) -> Step {
    let Some(cause) = parked_for_heat(motion).filter(|_| belief.grasp.is_none()) else { return Ok(()) };
    park(cx, motion, belief).await?;
    Err(cause.into())
}

/// What to say once the arm has parked, if a servo needs that.
fn parked_for_heat(motion: &Motion) -> Option<Fault> {
    motion.too_warm().map(|servo| Fault::ParkedHot { servo })
}

/// The arm parks meanwhile if it gets too warm.
async fn wait_for_person(robot: &mut Robot, cause: Fault) -> Step {
    robot.cx.hold(cause.clone());
    // Whoever asked for a hold knows of it, and may lift it at once. Any other fault must be read first.
    if cause != Fault::Held {
        robot.cx.requests().retain(|request| *request != Command::Resume);
    }
    robot.cx.report_fault(cause.clone());
    let mut next_try_at = Duration::ZERO;
    while !is_resumed_before_warm(&robot.cx, &robot.motion, next_try_at).await? {
        let parked = parked_for_heat(&robot.motion);
        match retreat(robot).await {
            Ok(()) => robot.cx.report_fault(parked.unwrap_or_else(|| cause.clone())),
            Err(Halt::Fault(obstacle)) => tracing::warn!("the arm is getting too hot, and cannot park: {obstacle}"),
            Err(halt) => return Err(halt),
        }
        robot.cx.hold(cause.clone());
        next_try_at = robot.cx.now() + RETRY_AFTER;
    }
    robot.cx.requests().retain(|request| *request != Command::Resume);
    robot.cx.resume();
    robot.cx.report(Report::Resumed);
    Ok(())
}

async fn is_resumed_before_warm(cx: &Context, motion: &Motion, next_try_at: Duration) -> Step<bool> {
    let is_resumed = || match cx.halt() {
        Some(Halt::Fault(_)) | None if motion.is_braking() => None,
        Some(Halt::Fault(_)) | None if cx.requests().contains(&Command::Resume) => Some(Ok(true)),
        Some(Halt::Fault(_)) | None => (motion.too_warm().is_some() && cx.now() >= next_try_at).then_some(Ok(false)),
        Some(halt) => Some(Err(halt)),
    };
    cx.even_if_halted(is_resumed).await
}

/// Takes hold of the arm again, and unless it has a block to see to, gets clear of the tower and looks.
async fn carry_on(robot: &mut Robot, stopped_at_rad: &Joints) -> Step {
    if !robot.motion.is_awake {
        return Ok(());
    }
    // The probe may be pressing on a block, which would spoil its zero.
    robot.touch.expect_contact(true);
    robot.motion.take_hold().await?;
    regain_path(&robot.cx, &mut robot.motion, &mut robot.belief, stopped_at_rad).await?;
    if robot.motion.rig.rest_rad() != robot.motion.rig.park_rad() {
        leave_rest(&robot.motion).await?;
    }
    let is_free = robot.belief.grasp.is_none() && !robot.belief.tower().blocks.is_empty();
    if is_free {
        robot.motion.set_held(None);
        back_clear_with_open_jaws(&mut robot.motion).await?;
        robot.motion.jaws_tilt = Tilt::LEVEL;
    }
    robot.motion.settle().await?;
    robot.touch.tare_at_once();
    robot.touch.expect_contact(false);
    if robot.eyes.was_bumped() && is_free {
        survey(robot).await?;
    } else if is_free {
        look_twice(robot).await?;
    }
    Ok(())
}

async fn regain_path(cx: &Context, motion: &mut Motion, belief: &mut Belief, stopped_at_rad: &Joints) -> Step {
    let stopped_at = motion.tip_at(stopped_at_rad, motion.end);
    let strayed = stopped_at.inv_mul(&motion.planned_tip());
    let level = motion.estimator().table_from_tool(stopped_at_rad)
        * motion.tool().tool_from_level(motion.end, stopped_at.translation.z);
    let was_swapping = (level * Vector3::z()).angle(&Vector3::z()) > STRAYED_RAD;
    if strayed.translation.vector.norm() < STRAYED_M && strayed.rotation.angle() < STRAYED_RAD && !was_swapping {
        motion.go_to(*stopped_at_rad, CREEP_BACK_PACE);
        return motion.finish().await;
    }
    leave_block_if_borne(cx, motion, belief).await?;
    if belief.grasp.is_none() {
        free_jaws(motion).await?;
    }
    go_home(motion, if belief.grasp.is_some() { ToolEnd::Jaws } else { ToolEnd::Probe }).await
}

async fn back_clear_with_open_jaws(motion: &mut Motion) -> Step {
    free_jaws(motion).await?;
    motion.back_clear().await?;
    motion.is_spreading = false;
    motion.open_jaws();
    motion.finish().await
}
