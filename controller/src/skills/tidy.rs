//! Putting back what the robot has disturbed: a block that it gave up on, dragged along, or set down badly.

use std::f64::consts::FRAC_PI_2;

use nalgebra::Vector3;
use planner::Attempt;
use tower::geometry::upright;
use tower::{PlacedBlock, Pose, Slot, Tower};

use super::look::look_twice;
use super::push::push;
use crate::event::Activity;
use crate::robot::{ApproachAxis, Belief, NEAR_PACE, Robot, Step};

/// Less than this does no harm, and may be only the camera's error.
const OUT_ALONG_M: f64 = 0.004;
const OUT_ACROSS_M: f64 = 0.004;
/// The first block of a layer passes its error on to the two that are laid against it.
const ALONE_ACROSS_M: f64 = 0.0025;
/// These blocks have slid before, so they should take no more than any loose one.
const EXPECTED_FORCE_N: f64 = 0.07;
const FORCE_LIMIT_N: f64 = 0.22;
/// A loaded one goes back with about the force that it came out with.
const LOADED_MARGIN: f64 = 1.2;
const SHIFT_LIMIT_M: f64 = 0.0006;
/// A push across a turned block goes this share of its length from the middle, toward the end that is farther out.
const OFF_CENTRE_SHARE: f64 = 0.22;
/// A push may have turned the layers above instead of moving its block, so the table turns with the probe this much farther off.
const WIDE_BERTH_M: f64 = 0.015;
/// Across and along, and once more for a block that turned as it went.
const MAX_PUSHES: usize = 3;

/// A push that brings a block nearer to its place.
#[derive(Debug)]
struct Correction {
    axis: ApproachAxis,
    face_m: f64,
    push_m: f64,
}

/// Remembers where a block lies before it is pushed, and where those lie that it could carry along.
pub fn note_places_around(belief: &mut Belief, pushed: Slot) {
    for block in belief.tower().blocks {
        let may_move = block.slot.layer == pushed.layer || block.slot.layer == pushed.layer + 1;
        if may_move && !belief.to_restore.iter().any(|noted| noted.slot == block.slot) {
            belief.to_restore.push(block);
        }
    }
}

pub async fn tidy(robot: &mut Robot) -> Step {
    // A block is put back from its far side, and only a turntable brings that round.
    if !robot.motion.can_turn_table() {
        robot.belief.to_restore.clear();
    }
    while let Some(&home) = robot.belief.to_restore.last() {
        for _ in 0..MAX_PUSHES {
            let Some(Correction { axis, face_m, push_m }) = correction(&robot.belief.tower(), &home) else { break };
            robot.cx.begin(Activity::PushingBack { slot: home.slot, by_m: push_m }).await?;
            let attempt = Attempt {
                take: home.slot,
                place: home.slot,
                expected_force_n: EXPECTED_FORCE_N,
                force_limit_n: FORCE_LIMIT_N.max(LOADED_MARGIN * robot.belief.effort.force_n),
                shift_limit_m: SHIFT_LIMIT_M,
            };
            let sprung_m = EXPECTED_FORCE_N / robot.motion.tool().probe.spring_n_per_m;
            let pushed = push(robot, &attempt, &axis, face_m, push_m + sprung_m).await?;
            let back_m = robot.motion.planned_tip().translation.vector - Vector3::x() * WIDE_BERTH_M;
            if robot.motion.reaches(robot.motion.end, back_m.x, back_m.z) {
                robot.motion.stroke(back_m, NEAR_PACE).await?;
            }
            robot.motion.back_clear().await?;
            look_twice(robot).await?;
            if pushed.slid_m < push_m / 2.0 {
                break;
            }
        }
        robot.belief.to_restore.pop();
    }
    Ok(())
}

fn correction(tower: &Tower, home: &PlacedBlock) -> Option<Correction> {
    let block = ApproachAxis::new(home.slot, &tower.block(home.slot)?.pose);
    let (length_m, width_m) = (tower.size.length_m, tower.size.width_m);
    let off_m =
        |along_m: f64| home.pose.inv_mul(&(block.pose * Pose::translation(along_m, 0.0, 0.0))).translation.vector;
    let facing = |turn_rad: f64, along_m: f64| ApproachAxis {
        pose: block.pose * upright(Vector3::x() * along_m, turn_rad),
        ..block
    };

    // A side block can only be pushed inward, and a centre one only while it lies alone on top.
    let is_alone = home.slot.is_centre()
        && tower.blocks.iter().all(|other| other.slot == home.slot || other.slot.layer < home.slot.layer);
    let (outward, out_m) =
        if is_alone { (off_m(0.0).y.signum(), ALONE_ACROSS_M) } else { (home.slot.side(), OUT_ACROSS_M) };
    let [back_m, front_m] = [-1.0, 1.0].map(|end| outward * off_m(end * OFF_CENTRE_SHARE * length_m).y);
    if back_m.max(front_m) > out_m {
        let is_turned = (front_m - back_m).abs() > out_m;
        let along_m = if is_turned { (OFF_CENTRE_SHARE * length_m).copysign(front_m - back_m) } else { 0.0 };
        let push_m = outward * off_m(along_m).y;
        return Some(Correction { axis: facing(-outward * FRAC_PI_2, along_m), face_m: -width_m / 2.0, push_m });
    }
    let along_m = off_m(0.0).x;
    (along_m.abs() > OUT_ALONG_M).then(|| Correction {
        axis: if along_m > 0.0 { block.reversed() } else { block },
        face_m: -length_m / 2.0,
        push_m: along_m.abs(),
    })
}

#[cfg(test)]
mod tests {
    use tower::{BlockSize, Layout};

    use super::*;

    #[test]
    fn each_push_carries_a_block_toward_its_place_and_a_block_in_place_gets_none() {
        let ideal = Tower::ideal(BlockSize::CLASSIC, &Layout::full(4), &upright(Vector3::zeros(), 1.0));
        for (slot, off_m, left_m) in [
            (Slot::new(1, 1), [0.021, 0.0], 0.0),
            (Slot::new(2, 0), [-0.008, 0.0], 0.0),
            (Slot::new(1, 0), [0.0, -0.007], 0.0),
            (Slot::new(2, 2), [0.006, 0.007], 0.006),
        ] {
            let (mut tower, home) = (ideal.clone(), *ideal.block(slot).unwrap());
            assert!(correction(&tower, &home).is_none());
            let pose = home.pose * Pose::translation(off_m[0], off_m[1], 0.0);
            tower.put(PlacedBlock { slot, pose });
            let Correction { axis, push_m, .. } = correction(&tower, &home).unwrap();
            let pushed_m = pose.translation.vector + axis.pose.rotation * Vector3::x() * push_m;
            assert!(((pushed_m - home.pose.translation.vector).norm() - left_m).abs() < 1e-9, "{slot}");
        }
    }

    #[test]
    fn a_centre_block_is_pushed_sideways_only_while_it_lies_alone_on_top() {
        let layout: Layout = Layout::full(4).slots().chain([Slot::new(4, 1)]).collect();
        for (layer, aside_m) in [(4, 0.003), (4, -0.003), (3, 0.003)] {
            let mut tower = Tower::ideal(BlockSize::CLASSIC, &layout, &upright(Vector3::zeros(), 1.0));
            let home = *tower.block(Slot::new(layer, 1)).unwrap();
            tower.put(PlacedBlock { pose: home.pose * Pose::translation(0.0, aside_m, 0.0), ..home });
            let pushed_m = correction(&tower, &home)
                .map(|push| (home.pose.inv_mul(&push.axis.pose) * Vector3::x()).y * push.push_m);
            assert_eq!(pushed_m.map(|pushed_m| (pushed_m + aside_m).abs() < 1e-9), (layer == 4).then_some(true));
        }
    }
}
