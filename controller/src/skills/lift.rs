//! A robot without jaws has pushed a block out, and a person lifts it.

use std::time::Duration;

use perception::live::{Change, Sighting};
use referee::Call;
use tower::{Layout, Slot};

use super::faces::middle_m;
use super::look::{believe, glance, look};
use crate::event::{Activity, Command, Report, Worded};
use crate::robot::{ApproachAxis, Robot, Step};

/// Between looks once a hand has been there, and until then.
const KEEN_PERIOD: Duration = Duration::from_millis(700);
const IDLE_PERIOD: Duration = Duration::from_secs(4);
/// A tower that has shown something other than the move for this long, with no hand at it, is the referee's affair.
const PATIENCE: Duration = Duration::from_secs(8);
/// A block that is this near its place again has been refused.
const PUSHED_BACK_M: f64 = 0.008;

/// What the person did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lift {
    Placed(Slot),
    /// The block is not on top, as far as the camera can tell.
    Gone,
    Refused,
}

/// Stands back and asks, in the name of this player. Then it watches until two looks agree on what was done
/// to the layout of `before`, which may be during a fault.
pub async fn have_lifted(robot: &mut Robot, axis: ApproachAxis, before: &Layout, player: usize) -> Step<Lift> {
    let (from, restack) = (axis.slot, robot.motion.rig.play.restack);
    robot.motion.stand_back().await?;
    robot.motion.settle().await?;
    robot.cx.report(Report::Called { player, call: Worded::Known(Call::LiftBlock { from, restack }) });
    robot.cx.doing(Activity::AwaitingLift(from));
    let (mut hand_at, mut last) = ((robot.belief.tower().layout() != *before).then(|| robot.cx.now()), None);
    loop {
        let (cx, eyes, began) = (&robot.cx, &robot.eyes, robot.cx.now());
        let is_due = || {
            hand_at = if eyes.sees_hand() { Some(cx.now()) } else { hand_at };
            let period = if last.is_some() || hand_at >= Some(began) { KEEN_PERIOD } else { IDLE_PERIOD };
            (eyes.is_clear() && cx.now() >= began + period).then_some(())
        };
        cx.until(is_due).await?;
        if cx.requests().iter().any(Command::interrupts_robot) {
            return Ok(Lift::Refused);
        }
        let sighting = glance(&robot.motion, &robot.eyes, &robot.belief, &[from]).await?;
        if sighting.change == Change::Collapsed {
            look(robot).await?;
            continue;
        }
        let seen = read(&sighting, axis, before, hand_at.is_some());
        tracing::debug!("{:?}, doubting {:?}: {seen:?}", sighting.change, sighting.doubtful);
        let held = last.filter(|&(lift, since)| Some(lift) == seen && hand_at < Some(since));
        last = held.or(seen.map(|lift| (lift, robot.cx.now())));
        match held {
            Some((Lift::Gone, since)) if restack && robot.cx.now() < since + PATIENCE => {}
            Some((lift, _)) => {
                adopt(robot, sighting, from, lift);
                return Ok(lift);
            }
            None => {}
        }
    }
}

/// A block that has been pushed in looks much like a gap, so it is the top of the tower that tells of the move.
fn read(sighting: &Sighting, axis: ApproachAxis, before: &Layout, saw_hand: bool) -> Option<Lift> {
    let after = sighting.tower.layout();
    if after == *before {
        let now = axis.through(&sighting.tower.block(axis.slot)?.pose);
        return (saw_hand && middle_m(&sighting.tower, &now).abs() < PUSHED_BACK_M).then_some(Lift::Refused);
    }
    let filled: Vec<_> = after.slots().filter(|&slot| !before.has(slot)).collect();
    let is_rest_there = before.slots().all(|slot| after.has(slot) || slot == axis.slot);
    match filled[..] {
        [to] if before.legal_places().contains(&to) && is_rest_there => Some(Lift::Placed(to)),
        _ => (saw_hand || !filled.is_empty()).then_some(Lift::Gone),
    }
}

fn adopt(robot: &mut Robot, mut sighting: Sighting, from: Slot, lift: Lift) {
    robot.belief.touched.clear();
    match lift {
        Lift::Refused => robot.belief.given_up.push(from),
        // The referee reads the tower for itself.
        Lift::Gone if robot.motion.rig.play.restack => return,
        Lift::Placed(_) | Lift::Gone => drop(sighting.tower.take(from)),
    }
    believe(&mut robot.eyes, &mut robot.belief, sighting);
}
