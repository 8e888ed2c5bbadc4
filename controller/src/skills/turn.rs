//! The robot's turn.

use super::lift::{Lift, have_lifted};
use arm::ToolEnd;
use nalgebra::Vector3;
use planner::Attempt;
use tower::Slot;

use super::place::{find_on_top, find_place, nudge_home, set_on_top};
use super::probe::probe;
use super::pull::{has_slipped, pull_out};
use super::recover::{despite_faults, hold_for};
use super::room::make_room_on_top;
use super::stuck::StuckProbeDetector;
use super::tidy::tidy;
use crate::event::{Choice, Command, Fault, Question};
use crate::robot::{ApproachAxis, Belief, Context, Motion, Robot, Step};

/// Farther from the tower than the end of a pull, to leave room for fingers.
const HELD_OUT_M: f64 = 0.02;

/// A block that slips this often is left.
const GRIPS: usize = 2;

/// A block that the robot has taken.
pub struct Taken {
    pub from: Slot,
    /// None if it was handed to a person, or is for the referee to find.
    pub to: Option<Slot>,
}

/// One whole move, or None if no block can be taken safely. Each step can be begun again after a fault.
/// `has_helper` says that a person is there to take a block which the robot cannot place.
pub async fn play_turn(robot: &mut Robot, player: usize, has_helper: bool) -> Step<Option<Taken>> {
    let mut stuck = StuckProbeDetector::default();
    // A bump that came while the jaws held a block has not been measured yet.
    if robot.eyes.was_bumped() {
        despite_faults(robot, async |robot| {
            robot.motion.stand_back().await?;
            super::look::survey(robot).await
        })
        .await?;
    }
    if robot.motion.rig.play.restack && robot.motion.reaches_top() {
        despite_faults(robot, make_room_on_top).await?;
    }
    loop {
        despite_faults(robot, tidy).await?;
        if robot.cx.requests().iter().any(Command::interrupts_robot) {
            return Ok(None);
        }
        let Some((attempt, p_loose)) =
            despite_faults(robot, async |robot| choose(&robot.motion, &mut robot.belief, has_helper).await).await?
        else {
            return Ok(None);
        };
        let Some(pushed) = despite_faults(robot, async |robot| probe(robot, &attempt).await).await? else {
            if let Some(cause) = stuck.add_stuck(p_loose) {
                hold_for(robot, cause).await?;
            }
            continue;
        };
        stuck = StuckProbeDetector::default();
        let taken = match robot.motion.has_jaws() {
            true => take(robot, &attempt, pushed, has_helper).await?,
            false => leave_to_person(robot, pushed, player).await?,
        };
        if let Some(taken) = taken {
            despite_faults(robot, tidy).await?;
            return Ok(Some(taken));
        }
    }
}

async fn leave_to_person(robot: &mut Robot, pushed: ApproachAxis, player: usize) -> Step<Option<Taken>> {
    let before = robot.belief.tower().layout();
    let to = match despite_faults(robot, async |robot| have_lifted(robot, pushed, &before, player).await).await? {
        Lift::Placed(to) => Some(to),
        Lift::Gone => None,
        Lift::Refused => return Ok(None),
    };
    robot.belief.moves += 1;
    Ok(Some(Taken { from: pushed.slot, to }))
}

/// Moves a block that sticks out to the top, or to a person. None if it stays in the tower.
async fn take(robot: &mut Robot, attempt: &Attempt, pushed: ApproachAxis, has_helper: bool) -> Step<Option<Taken>> {
    let (from, may_place) = (attempt.take, attempt.destination().is_some() && robot.motion.reaches_top());
    for _ in 0..GRIPS {
        let Some(grasp) = despite_faults(robot, async |robot| pull_out(robot, pushed).await).await? else {
            return Ok(None);
        };
        if !may_place {
            despite_faults(robot, async |robot| hand_over(&robot.cx, &mut robot.motion, &mut robot.belief).await)
                .await?;
            return Ok(Some(Taken { from, to: None }));
        }
        let place = find_place(&robot.motion, &robot.belief, attempt.place, grasp.grip)?;
        despite_faults(robot, async |robot| set_on_top(robot, &place).await).await?;
        despite_faults(robot, async |robot| nudge_home(robot, &place).await).await?;
        let find =
            async |robot: &mut Robot| match find_on_top(&robot.motion, &mut robot.eyes, &mut robot.belief, &place)
                .await?
            {
                Some(to) => Ok(Some(Taken { from, to: Some(to) })),
                None if has_slipped(robot, &grasp.block).await? => Ok(None),
                // Among people a dropped block is no fault, but a matter for the rules.
                None if has_helper => Ok(Some(Taken { from, to: None })),
                None => Err(Fault::Dropped.into()),
            };
        if let Some(taken) = despite_faults(robot, find).await? {
            robot.belief.moves += u32::from(taken.to.is_some());
            return Ok(Some(taken));
        }
    }
    robot.belief.given_up.push(from);
    Ok(None)
}

/// Holds the block out, still, for a person to pull from the jaws. They do not open while a hand is near.
async fn hand_over(cx: &Context, motion: &mut Motion, belief: &mut Belief) -> Step {
    if belief.grasp.is_some() {
        let tip_m = motion.tip().translation.vector;
        motion.travel(ToolEnd::Jaws, tip_m - Vector3::x() * HELD_OUT_M, None).await?;
        cx.ask(Question::TakeBlock, &[Choice::HasBlock]).await?;
        belief.grasp = None;
        motion.set_held(None);
        belief.moves += 1;
    }
    motion.open_jaws();
    motion.finish().await
}

/// The block to try, and its chance of being loose.
async fn choose(motion: &Motion, belief: &mut Belief, has_helper: bool) -> Step<Option<(Attempt, f64)>> {
    let unreached = out_of_reach(motion, belief, has_helper);
    let postponed: Vec<_> = belief.postponed().collect();
    let mut decision = belief.plan([&unreached[..], &postponed].concat()).await?;
    if decision.attempt.is_none() && !postponed.is_empty() {
        decision = belief.plan(unreached).await?;
    }
    belief.announce(&decision);
    let p_loose = |slot| decision.candidates.iter().find(|it| it.slot == slot).map_or(0.0, |it| it.p_loose);
    Ok(decision.attempt.map(|attempt| (attempt, p_loose(attempt.take))))
}

/// The blocks that the arm cannot take: all of them once it cannot reach the top, unless a person places for it.
fn out_of_reach(motion: &Motion, belief: &Belief, has_helper: bool) -> Vec<Slot> {
    let (tower, can_place) = (belief.tower(), has_helper || motion.reaches_top());
    let is_in_reach = |layer| tower.layer_pose(layer).is_some_and(|pose| motion.reaches_layer(pose.translation.z));
    let layer_in_reach: Vec<bool> = (0..tower.layout().height()).map(|layer| can_place && is_in_reach(layer)).collect();
    let slots = tower.blocks.iter().map(|block| block.slot);
    slots.filter(|slot| !layer_in_reach[slot.layer] || belief.given_up.contains(slot)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_preset_builds_to_33_layers_and_no_higher() {
        let unreached = |layers, has_helper| {
            let Robot { motion, belief, .. } = Robot::with_tower("wx250s", layers).0;
            out_of_reach(&motion, &belief, has_helper).len()
        };
        assert_eq!([unreached(32, false), unreached(33, false), unreached(33, true)], [0, 33 * 3, 0]);
    }
}
