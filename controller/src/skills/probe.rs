//! Feeling a block, and pushing it part-way through if it is loose.

use super::line_up::pushing_angle_rad;
use super::look::clear_view;
use super::push::Manner;
use perception::live::LAYERS_MOVED_M;
use planner::{Attempt, News, Verdict};
use tower::{Slot, Tower};

use super::line_up::nearer_end;
use super::look::look;
use super::push::{Pushed, push};
use super::tidy::note_places_around;
use crate::event::{Activity, Report};
use crate::robot::{ApproachAxis, Belief, Motion, Robot, Step};

/// How far the block must stand out of the far side for the jaws to take it and clear its neighbours.
const STICK_OUT_M: f64 = 0.021;
/// The same for a person's fingers, which need 20 mm. The rest covers the camera's error.
const LIFTED_OUT_M: f64 = 0.0235;
/// Any farther and the probe's housing would near the tower.
const LONGEST_PUSH_M: f64 = 0.031;
/// A stroke may go this much farther than planned, once the camera has corrected the arm.
const SPARE_REACH_M: f64 = 0.011;
/// A block that has gone less far than this is where it was, for all that the camera can tell.
const STIRRED_M: f64 = 0.003;
/// The length of the jaws' way in that must be free of other blocks, to each side and up and down.
const JAWS_ROOM_M: [f64; 2] = [0.035, 0.02];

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
        robot.belief.given_up.push(attempt.take);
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
        let push_m = out_m.min(tipping_m(tower, &axis) - held_m).max(STIRRED_M);
        let sunk_m = (far_face_m(tower, &axis.reversed()) - tower.size.length_m / 2.0).max(0.0);
        (push_m + short_m >= out_m && push_m + sunk_m <= LONGEST_PUSH_M && is_in_reach(motion, belief, &axis, push_m))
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

/// How far ahead of an axis's block the middle of the layer above it lies.
pub fn middle_m(tower: &Tower, axis: &ApproachAxis) -> f64 {
    tower.layer_pose(axis.slot.layer + 1).map_or(0.0, |above| axis.local_m(&above.translation.vector).x)
}

/// How far ahead of an axis's block the tower's far face lies, taking in all that the jaws could hit there.
pub fn far_face_m(tower: &Tower, axis: &ApproachAxis) -> f64 {
    let others = tower.blocks.iter().filter(|block| block.slot != axis.slot);
    let near = others.filter(|block| axis.local_m(&block.pose.translation.vector).z.abs() < JAWS_ROOM_M[1]);
    let in_the_way = near.filter(|block| axis.local_m(&block.pose.translation.vector).y.abs() < JAWS_ROOM_M[0]);
    let corners = in_the_way.flat_map(|block| tower.cuboid(block).corners());
    // Neighbours that are missing leave more room, but the grip must still be outside the layer below.

    corners
        .map(|corner| axis.local_m(&corner.coords).x)
        .fold(middle_m(tower, axis) + tower.size.length_m / 2.0, f64::max)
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
