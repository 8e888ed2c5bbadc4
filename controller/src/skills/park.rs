//! Leaving the rest at the start of a game, and lying down on it at the end.

use arm::{Joints, ToolEnd};

use super::grasp::suppose_held_block;
use crate::control::trajectory::Pace;
use crate::event::{Activity, Choice, Question};
use crate::robot::home::go_home;
use crate::robot::{Belief, Context, Motion, Step};

/// The wrist clears the shelf by only 5 mm.
const REST_PACE: Pace = Pace { speed: 0.8, acceleration: 1.6 };

/// Checks the devices, takes hold of the arm wherever it is, and brings it to its park pose with empty, open jaws.
pub async fn wake(cx: &Context, motion: &mut Motion, belief: &Belief) -> Step {
    motion.take_hold().await?;
    suppose_held_block(motion, belief, on_swing_rad(motion).is_some());
    if !leave_rest(motion).await? {
        go_home(motion, ToolEnd::Probe).await?;
    }
    if motion.held().is_some() {
        cx.insist(Question::EmptyJaws, &[Choice::JawsAreEmpty]).await?;
        motion.set_held(None);
    }
    // They now point down at the baseboard, well away from the tower.
    motion.open_jaws();
    motion.finish().await?;
    motion.is_awake = true;
    Ok(())
}

/// The nearest pose on the swing between the rest and the place beside it, if the arm is near that and clear of the tower.
pub fn on_swing_rad(motion: &Motion) -> Option<Joints> {
    let (beside_rad, rest_rad, at_rad) = (motion.rig.beside_rest_rad(), motion.rig.rest_rad(), motion.joints_rad());
    let swing_rad = beside_rad - rest_rad;
    let share = (at_rad - rest_rad).dot(&swing_rad) / swing_rad.norm_squared().max(f64::EPSILON);
    let on_swing_rad = rest_rad + swing_rad * share.clamp(0.0, 1.0);
    let is_near = (at_rad - on_swing_rad).amax() <= motion.rig.on_rest_rad();
    (is_near && motion.crowding_tower()(&at_rad) == 0.0).then_some(on_swing_rad)
}

/// The present pose, with the joints that swing to and from the rest at their angles in `goal_rad`.
pub fn swung_to(motion: &Motion, goal_rad: &Joints) -> Joints {
    let swing_rad = motion.rig.beside_rest_rad() - motion.rig.rest_rad();
    motion.joints_rad().zip_zip_map(goal_rad, &swing_rad, |now, goal, swing| if swing == 0.0 { now } else { goal })
}

/// Takes an arm that is on its rest, or swinging to it, to its park pose. False if it is elsewhere.
pub async fn leave_rest(motion: &Motion) -> Step<bool> {
    let Some(on_swing_rad) = on_swing_rad(motion) else { return Ok(false) };
    glide_through(motion, [on_swing_rad, motion.rig.beside_rest_rad(), motion.rig.park_rad()]);
    motion.finish().await.map(|()| true)
}

/// Lays the arm on its rest, and only then takes the torque off.
pub async fn park(cx: &Context, motion: &mut Motion, belief: &Belief) -> Step {
    cx.doing(Activity::Parking);
    motion.begin_parking();
    if !belief.tower().blocks.is_empty() {
        motion.stand_back().await?;
    }
    glide_through(motion, [motion.rig.park_rad(), motion.rig.beside_rest_rad(), motion.rig.rest_rad()]);
    motion.lie_down().await
}

/// The same from any pose, with the jaws as they are.
pub async fn put_away(motion: &mut Motion) -> Step {
    let rest_rad = motion.rig.rest_rad();
    match on_swing_rad(motion) {
        // Until it is calibrated, only the joints that swing are known to turn the right way.
        Some(_) if motion.rig.measured.is_none() => glide_through(motion, [swung_to(motion, &rest_rad)]),
        Some(on_swing_rad) => glide_through(motion, [on_swing_rad, rest_rad]),
        None => {
            go_home(motion, ToolEnd::Probe).await?;
            glide_through(motion, [motion.rig.beside_rest_rad(), rest_rad]);
        }
    }
    motion.end = ToolEnd::Probe;
    if motion.held().is_some() {
        tracing::warn!("the jaws may hold a block. Pull it from them once the arm is on its rest.");
    }
    motion.lie_down().await
}

pub fn glide_through(motion: &Motion, poses_rad: impl IntoIterator<Item = Joints>) {
    let Pace { speed, acceleration } = motion.joint_pace();
    let pace = Pace { speed: speed.min(REST_PACE.speed), acceleration: acceleration.min(REST_PACE.acceleration) };
    poses_rad.into_iter().for_each(|pose_rad| motion.go_to(pose_rad, pace));
}
