//! However a game ends, the program stays with a powered arm until it lies on its rest or in someone's hands.

use std::time::Duration;

use super::grasp::{free_jaws, leave_block_if_borne};
use super::park::put_away;
use crate::event::{Activity, Choice, Command, Fault, Halt, Question, Report};
use crate::robot::{Context, Motion, Robot, Step};

/// A warm arm that could not park tries again after this long.
pub const RETRY_AFTER: Duration = Duration::from_secs(10);
/// Servos that have been silent this long are switched off, or past any help from here.
const OUT_OF_TOUCH_AFTER: Duration = Duration::from_secs(5);

/// Holds still, and watches the servos' heat, until told to park or until that cannot wait. Fails only if it can do neither.
pub async fn shut_down(robot: &mut Robot) -> Result<(), Box<Fault>> {
    if !robot.motion.is_powered() {
        return Ok(());
    }
    robot.cx.report(Report::Ending);
    let (mut obstacle, mut next_try_at) = (None::<Box<Fault>>, Duration::ZERO);
    loop {
        robot.cx.requests().clear();
        let question = Question::HowToEnd { obstacle: obstacle.as_ref().map(ToString::to_string) };
        robot.cx.report(Report::asked(question, [Choice::Park, Choice::LetGo]));
        let wish = await_wish(&robot.cx, &robot.motion, next_try_at, obstacle.is_some()).await;
        robot.cx.report(Report::Answered);
        let done = if wish.ok_or(Fault::OutOfTouch)? == Choice::Park {
            retreat(robot).await
        } else {
            robot.cx.resume();
            robot.motion.release().await
        };
        obstacle = match done {
            Err(Halt::Fault(_)) if !robot.motion.is_powered() => return Err(Fault::OutOfTouch.into()),
            _ if !robot.motion.is_powered() => return Ok(()),
            Err(Halt::Fault(cause)) => Some(cause),
            _ => None,
        };
        robot.cx.hold(obstacle.as_deref().cloned().unwrap_or(Fault::Held));
        next_try_at = robot.cx.now() + RETRY_AFTER;
    }
}

/// None if there is no point in waiting.
async fn await_wish(cx: &Context, motion: &Motion, next_try_at: Duration, has_failed: bool) -> Option<Choice> {
    let (joints, asked_at) = (motion.rig.arm.joints.len(), cx.now());
    let can_watch = || {
        let readings = &motion.readings()[..joints];
        let heard_at = readings.iter().map(|(_, reading)| reading.at).fold(asked_at, Duration::max);
        // An AR4's steppers have no thermometer, and are made to stay powered.
        let has_thermometer = readings.iter().any(|(_, reading)| reading.temperature_limit_c > 0.0);
        cx.now() < heard_at + OUT_OF_TOUCH_AFTER && (has_thermometer || !has_failed)
    };
    let wish = || {
        let is_due = motion.too_warm().is_some() && cx.now() >= next_try_at;
        let is_chosen = |option| cx.requests().contains(&Command::Answer(option));
        match () {
            () if motion.is_braking() => None,
            () if is_chosen(1) => Some(Some(Choice::LetGo)),
            () if !can_watch() => Some(None),
            () => (is_due || is_chosen(0)).then_some(Some(Choice::Park)),
        }
    };
    cx.even_if_halted(wish).await
}

/// From a halt anywhere to the rest. A block that the tower does not bear comes along in the jaws.
pub async fn retreat(robot: &mut Robot) -> Step {
    robot.cx.resume();
    robot.motion.begin_parking();
    // The probe may be pressing on a block.
    robot.touch.expect_contact(true);
    robot.motion.take_hold().await?;
    robot.cx.doing(Activity::Parking);
    leave_block_if_borne(&robot.cx, &robot.motion, &mut robot.belief).await?;
    if robot.motion.is_awake && robot.belief.grasp.is_none() {
        free_jaws(&robot.motion).await?;
    }
    put_away(&mut robot.motion).await
}
