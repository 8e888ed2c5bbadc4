//! Small things to try before a whole game.

use crate::skills::push::line_up_with;
use std::f64::consts::FRAC_PI_8;
use std::time::Duration;

use arm::ToolEnd;
use nalgebra::Vector3;
use planner::Attempt;
use tower::Slot;

use super::steps::{found, progress, refuse, was_refused};
use crate::event::{Choice, Diagnosis, Halt, Question, Report};
use crate::robot::home::go_home;
use crate::robot::{ApproachAxis, Belief, Context, Motion, NEAR_PACE, Robot, Step, Touch};
use crate::routine::{Finding, Jog};
use crate::skills::line_up::nearer_end;
use crate::skills::look::survey;
use crate::skills::park::{park, wake};
use crate::skills::push::push;

const JOG_SHARE_OF_PACE: f64 = 0.3;
/// Until it is calibrated, the tool may be this far from where it is thought to be.
const UNCALIBRATED_M: f64 = 0.05;
const FORCE_PERIOD: Duration = Duration::from_millis(100);
/// More than the errors of arm and camera together.
const AIMED_GAP_M: f64 = 0.006;
/// Long enough to see where the tip stands.
const AIM_SHOWN_FOR: Duration = Duration::from_millis(500);
/// Far enough to be sure that a block slides, and little enough to leave the tower sound.
const TRIAL_PUSH_M: f64 = 0.005;
/// With no planner to say: what a loose block takes, and when to give up.
const TRIAL_FORCES_N: [f64; 2] = [0.1, 0.3];
const TRIAL_SHIFT_M: f64 = 0.000_5;

const JOGS: [Jog; 11] = [
    Jog::Forward,
    Jog::Back,
    Jog::Left,
    Jog::Right,
    Jog::Up,
    Jog::Down,
    Jog::Swap,
    Jog::Jaws,
    Jog::Anticlockwise,
    Jog::Clockwise,
    Jog::Park,
];

/// No step enters the space that any tower could take.
pub async fn jog(cx: &Context, motion: &mut Motion, belief: &Belief, step_m: f64) -> Step {
    motion.slow_to(JOG_SHARE_OF_PACE);
    wake(cx, motion, belief).await?;
    motion.keep_off_m = if motion.rig.measured.is_none() { UNCALIBRATED_M } else { 0.0 };
    let is_possible = |jog: &Jog| match jog {
        Jog::Swap | Jog::Jaws => motion.rig.jaws.is_some(),
        Jog::Anticlockwise | Jog::Clockwise => motion.can_turn_table(),
        _ => true,
    };
    let jogs: Vec<_> = JOGS.into_iter().filter(is_possible).map(Choice::Jog).collect();
    loop {
        let question = Question::WhichWay { tip_m: motion.planned_tip().translation.vector.into() };
        let stepped = match cx.ask(question, &jogs).await? {
            Choice::Jog(jog) if jog != Jog::Park => take_step(motion, jog, step_m).await,
            _ => break,
        };
        match stepped {
            Err(Halt::Fault(_)) if was_refused(cx, &stepped) => {
                progress(
                    cx,
                    "Not that way: it is out of reach, or too near the tower, the baseboard or the arm itself.",
                );
            }
            stepped => stepped?,
        }
    }
    motion.open_jaws();
    motion.keep_off_m = 0.0;
    motion.slow_to(1.0);
    go_home(motion, ToolEnd::Probe).await?;
    park(cx, motion, belief).await
}

async fn take_step(motion: &mut Motion, jog: Jog, step_m: f64) -> Step {
    let (tip_m, end) = (motion.planned_tip().translation.vector, motion.end);
    let shifted_m = |way: [f64; 3]| tip_m + Vector3::from(way) * step_m;
    match jog {
        Jog::Forward => return motion.travel(end, shifted_m([1.0, 0.0, 0.0]), None).await,
        Jog::Back => return motion.travel(end, shifted_m([-1.0, 0.0, 0.0]), None).await,
        Jog::Left => return motion.travel(end, shifted_m([0.0, 1.0, 0.0]), None).await,
        Jog::Right => return motion.travel(end, shifted_m([0.0, -1.0, 0.0]), None).await,
        Jog::Up => return motion.travel(end, shifted_m([0.0, 0.0, 1.0]), None).await,
        Jog::Down => return motion.travel(end, shifted_m([0.0, 0.0, -1.0]), None).await,
        Jog::Swap if end == ToolEnd::Probe => return motion.travel(ToolEnd::Jaws, tip_m, None).await,
        Jog::Swap => return motion.travel(ToolEnd::Probe, tip_m, None).await,
        Jog::Jaws if motion.jaws_rad() > 0.0 => motion.shut_jaws(),
        Jog::Jaws => motion.open_jaws(),
        Jog::Anticlockwise => motion.turn_table(motion.table_rad() + FRAC_PI_8),
        Jog::Clockwise => motion.turn_table(motion.table_rad() - FRAC_PI_8),
        Jog::Park => {}
    }
    motion.finish().await
}

pub async fn show_force(cx: &Context, touch: &Touch, seconds: Option<f64>) -> Step {
    cx.until(|| touch.latest()).await?;
    let zero_n = touch.mean_n(5 * FORCE_PERIOD).await?;
    let readings = seconds.map_or(u64::MAX, |seconds| (seconds / FORCE_PERIOD.as_secs_f64()).ceil() as u64);
    for _ in 0..readings {
        let force_n = touch.mean_n(FORCE_PERIOD).await? - zero_n;
        found(cx, Finding::Force { force_n });
    }
    Ok(())
}

pub async fn aim_at_each(robot: &mut Robot, slots: &[Slot]) -> Step {
    at_tower(robot, async |robot| {
        for &slot in slots {
            let axis = axis_of(&robot.motion, &robot.belief, slot)?;
            let longer_m = robot.motion.rig.as_built().probe_reach_m - robot.motion.tool().probe.reach_m;
            let (run, face_m) =
                (line_up_with(robot, &axis).await?, -robot.belief.tower().size.length_m / 2.0 - longer_m);
            robot.motion.stroke(run.at(face_m - AIMED_GAP_M, 0.0), NEAR_PACE).await?;
            robot.cx.wait(AIM_SHOWN_FOR).await?;
            found(&robot.cx, Finding::Aimed { slot, gap_m: face_m - run.local_m(&robot.motion.tip()).x });
            if robot.cx.asks_first {
                robot.cx.ask(Question::IsItAimed, &[Choice::GoOn]).await?;
            }
        }
        Ok(())
    })
    .await
}

pub async fn probe_once(robot: &mut Robot, slot: Slot) -> Step {
    at_tower(robot, async |robot| {
        let ([expected_force_n, force_limit_n], axis) = (TRIAL_FORCES_N, axis_of(&robot.motion, &robot.belief, slot)?);
        let attempt =
            Attempt { take: slot, place: slot, expected_force_n, force_limit_n, shift_limit_m: TRIAL_SHIFT_M };
        let face_m = -robot.belief.tower().size.length_m / 2.0;
        let pushed = push(robot, &attempt, &axis, face_m, TRIAL_PUSH_M).await?;
        let Some(probed) = pushed.probed else {
            return refuse(Diagnosis::NothingFelt { slot });
        };
        robot.belief.probes += 1;
        found(&robot.cx, Finding::Probed(probed));
        robot.cx.report(Report::Probed { probed, samples: pushed.samples });
        Ok(())
    })
    .await
}

/// Finds the tower, does something at it, and parks.
async fn at_tower(robot: &mut Robot, work: impl AsyncFnOnce(&mut Robot) -> Step) -> Step {
    wake(&robot.cx, &mut robot.motion, &robot.belief).await?;
    let mut done = survey(robot).await;
    if done.is_ok() {
        done = work(robot).await;
    }
    if done.is_ok() || was_refused(&robot.cx, &done) {
        park(&robot.cx, &mut robot.motion, &robot.belief).await?;
    }
    done
}

fn axis_of(motion: &Motion, belief: &Belief, slot: Slot) -> Step<ApproachAxis> {
    let tower = belief.tower();
    match tower.block(slot) {
        Some(block) => Ok(nearer_end(motion, belief, ApproachAxis::new(slot, &block.pose))),
        None => refuse(Diagnosis::NoBlock { slot, layers: tower.layout().height() }),
    }
}
