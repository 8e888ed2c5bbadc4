//! Feeling a block, and pushing it part-way through if it is loose.

use super::faces::{far_face_m, middle_m, sunk_m};
use super::line_up::pushing_angle_rad;
use super::look::clear_view;
use super::push::Manner;
use perception::live::LAYERS_MOVED_M;
use planner::{Attempt, News, PushSample, Verdict};
use tower::{Slot, Tower};

use super::line_up::nearer_end;
use super::look::look;
use super::push::{LONGEST_PUSH_M, Pushed, push};
use super::tidy::note_places_around;
use crate::event::{Activity, Report};
use crate::robot::{ApproachAxis, Belief, Effort, Motion, Robot, Step};

/// How far the block must stand out of the far side for the jaws to take it and clear its neighbours.
const STICK_OUT_M: f64 = 0.021;
/// The same for a person's fingers, which need 20 mm. The rest covers the camera's error.
const LIFTED_OUT_M: f64 = 0.0235;
/// A stroke may go this much farther than planned, once the camera has corrected the arm.
const SPARE_REACH_M: f64 = 0.011;
/// A block that has gone less far than this is where it was, for all that the camera can tell.
const STIRRED_M: f64 = 0.003;

/// A block is pushed this much less far than would tip it out, if it then stops no more than this short.
struct Leeway {
    held_m: f64,
    short_m: f64,
}

const FOR_JAWS: Leeway = Leeway { held_m: 0.005, short_m: 0.006 };
const FOR_FINGERS: Leeway = Leeway { held_m: 0.003, short_m: 0.002_5 };

/// Pushes the block. Returns its axis if it proved loose and now sticks out of the far side.
pub async fn probe(robot: &mut Robot, attempt: &Attempt) -> Step<Option<ApproachAxis>> {
    let tower = robot.belief.tower();
    let Some((axis, push_m)) = way_to_push(&robot.motion, &robot.belief, &tower, attempt.take) else {
        robot.belief.postpone(attempt.take);
        return Ok(None);
    };
    robot.cx.begin(Activity::Probing(axis.slot)).await?;
    note_places_around(&mut robot.belief, axis.slot);
    let Pushed { probed, samples, slid_m, surprise_m } =
        push(robot, attempt, &axis, -tower.size.length_m / 2.0, push_m).await?;
    if let Some(surprise_m) = surprise_m {
        robot.belief.note_contact(&robot.belief.posed(&axis), surprise_m);
    }
    robot.belief.probes += 1;
    let most = |of: fn(&PushSample) -> f64| samples.iter().map(of).fold(0.0, f64::max);
    let (force_n, rocking_m) = (most(|it| it.force_n), most(|it| it.layers_above_moved_m));
    robot.belief.effort = Effort { force_n, rocking_m, is_forced: attempt.is_forced(tower.size) };
    let Some(probed) = probed else {
        robot.cx.doing(Activity::FeltNothing(axis.slot));
        robot.belief.given_up.push(axis.slot);
        return look(robot).await.map(|()| None);
    };
    robot.belief.news.push(News::Probed(probed));
    robot.cx.report(Report::Probed { probed, samples });
    if probed.verdict == Verdict::Loose {
        return Ok(Some(axis.slid(slid_m)));
    }
    if Manner::of(&robot.motion.tool()).is_too_weak_for(attempt) && robot.motion.tool().finger.is_some() {
        robot.belief.given_up.push(axis.slot);
    }
    if slid_m > STIRRED_M || probed.layers_above_moved_m > LAYERS_MOVED_M {
        clear_view(&mut robot.motion).await?;
        look(robot).await?;
    } else {
        robot.belief.slide(axis, -slid_m);
        robot.belief.touched.retain(|slot| *slot != axis.slot);
    }
    Ok(None)
}

/// The end from which to push a block, and how far it must then go.
fn way_to_push(motion: &Motion, belief: &Belief, tower: &Tower, slot: Slot) -> Option<(ApproachAxis, f64)> {
    let axis = nearer_end(motion, belief, ApproachAxis::new(slot, &tower.block(slot)?.pose));
    let possible = |axis: ApproachAxis| {
        let out_m = match motion.has_jaws() {
            true => far_face_m(tower, &axis) + STICK_OUT_M - tower.size.length_m / 2.0,
            false => middle_m(tower, &axis) + LIFTED_OUT_M,
        };
        let Leeway { held_m, short_m } = if motion.has_jaws() { FOR_JAWS } else { FOR_FINGERS };
        // The jaws can make do with less of a block, where a ragged tower leaves no room for the whole stroke.
        let room_m = LONGEST_PUSH_M - sunk_m(tower, &axis);
        let push_m = out_m.min(tipping_m(tower, &axis) - held_m).min(room_m.max(out_m - short_m / 2.0)).max(STIRRED_M);
        (push_m + short_m >= out_m && push_m <= room_m && is_in_reach(motion, belief, &axis, push_m))
            .then_some((axis, push_m))
    };
    possible(axis).or_else(|| possible(axis.reversed()).filter(|_| motion.can_turn_table()))
}

/// How far a block can go before its middle has passed the layer below, and its tail has left whatever lies on it.
fn tipping_m(tower: &Tower, axis: &ApproachAxis) -> f64 {
    let Some(below) = axis.slot.layer.checked_sub(1) else { return f64::INFINITY };
    let far_edges_m = |layer| {
        let far_edge_m =
            |block| tower.cuboid(block).corners().iter().map(|at| axis.local_m(&at.coords).x).fold(f64::MIN, f64::max);
        tower.layer(layer).map(far_edge_m).collect::<Vec<_>>()
    };
    let pivot_m = far_edges_m(below).into_iter().fold(f64::MIN, f64::max);
    let behind_pivot = far_edges_m(below + 2).into_iter().filter(|edge_m| edge_m - tower.size.width_m / 2.0 < pivot_m);
    behind_pivot.map(|edge_m| edge_m + tower.size.length_m / 2.0).fold(pivot_m, f64::max)
}

/// A finger's reach differs from slot to slot, and with how far the tower has wandered.
fn is_in_reach(motion: &Motion, belief: &Belief, axis: &ApproachAxis, push_m: f64) -> bool {
    let run = belief.posed_at(axis, pushing_angle_rad(motion, belief, axis));
    let deepest_m = run.at(push_m + SPARE_REACH_M - motion.rig.blocks.length_m / 2.0, 0.0);
    let reaches = |point_m| motion.solve(motion.end_for(&run), &motion.rig.park_rad(), &point_m).is_some();
    motion.tool().finger.is_none() || [motion.standoff_m(&run), deepest_m].into_iter().all(reaches)
}

#[cfg(test)]
mod tests {
    use tower::{BlockSize, Layout, Pose};

    use super::*;

    #[test]
    fn a_block_on_a_lone_centre_tips_once_its_tail_has_left_the_layer_above() {
        let slot = Slot::new(1, 1);
        let tipping_without = |gaps: &[(usize, usize)]| {
            let layout: Layout =
                Layout::full(3).slots().filter(|slot| !gaps.contains(&(slot.layer, slot.index))).collect();
            let tower = Tower::ideal(BlockSize::CLASSIC, &layout, &Pose::identity());
            (tipping_m(&tower, &ApproachAxis::new(slot, &tower.block(slot).unwrap().pose)) * 1e3).round()
        };
        assert!((24.0..=25.0).contains(&tipping_without(&[(0, 0), (0, 2), (2, 1)])));
        assert!(tipping_without(&[(0, 0), (0, 2)]) >= 49.0 && tipping_without(&[(2, 1)]) >= 37.0);
    }
}
