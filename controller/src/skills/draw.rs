//! Drawing a gripped block from the tower, and what to do if others come with it.
//!
//! A block that pries against a loose one above takes it along, most often once its tip has left the middle blocks.
//! The jaws then try one tilt after another, under the camera's eye, until it stays behind.

use arm::ToolEnd;
use nalgebra::Vector3;
use perception::live::{self, RIDING_M};
use tower::Pose;

use super::faces::far_face_m;
use super::grasp::let_go;
use super::look::look;
use super::push::{ride_m, start_tracking};
use crate::control::trajectory::Pace;
use crate::event::Activity;
use crate::robot::{Belief, Context, Grasp, Motion, PosedAxis, Robot, Step, Tilt, Tracker};

const PULL_PACE: Pace = Pace { speed: 0.035, acceleration: 0.15 };
/// Once the block is out. Until then the stroke is throttled to the speed of a pull.
const CLEARING_PACE: Pace = Pace { speed: 0.07, acceleration: 0.3 };
/// The jaws rise as the pull starts, because pulling downward tips a tower. Twice this would bear
/// over half of a light block, which by its end is enough to lift it against the layer above.
const RISE_M: f64 = 0.001;
const RISE_OVER_M: f64 = 0.004;
/// Layers that follow the block this far are being dragged, not just rocked.
const DRAGGING_M: f64 = 0.002;
/// With no more than a block's width inside, its tip has left the middle blocks above and below, and would ram them on its
/// way back. This much more covers the gaps between blocks, and the error of the tip's place.
const MIDDLE_MARGIN_M: f64 = 0.005;
/// With so little inside, the block is out before the jaws could be tilted.
const AS_GOOD_AS_OUT_M: f64 = 0.008;
/// At full pace a rider is half off the tower before a slow arm stops, so the pull slows where rides begin:
/// from the tip's leaving the middle blocks until it is this far past them.
const WARY_PAST_M: f64 = 0.009;
const WARY_THROTTLE: f64 = 0.43;
/// Enough to undo what the camera and the joints' backlash leave between the jaws and the layer. Twice this pries the other way.
const TRIM_RAD: f64 = 0.007;
/// Added to the jaws' tilt, in the order of how often each sheds a rider. The last is not watched, since nothing is left to try.
const TRIMS: [Tilt; 5] = [
    Tilt { roll_rad: 0.0, pitch_rad: -TRIM_RAD },
    Tilt { roll_rad: TRIM_RAD, pitch_rad: -TRIM_RAD },
    Tilt { roll_rad: -TRIM_RAD, pitch_rad: -TRIM_RAD },
    Tilt { roll_rad: 0.0, pitch_rad: TRIM_RAD },
    Tilt { roll_rad: 0.0, pitch_rad: -2.0 * TRIM_RAD },
];

/// How much of the block is in the tower.
#[derive(Clone, Copy)]
struct Depth {
    run: PosedAxis,
    /// With the jaws at the middle of the axis.
    tip_inside_m: f64,
    width_m: f64,
}

impl Depth {
    fn inside_m(&self, jaws: &Pose) -> f64 {
        self.run.local_m(jaws).x + self.tip_inside_m
    }

    fn may_go_back(&self, jaws: &Pose) -> bool {
        self.inside_m(jaws) > self.width_m + MIDDLE_MARGIN_M
    }

    /// The point nearest to `stopped` to which the jaws can return without ramming the middle blocks.
    fn back_toward_m(&self, stopped: &Pose, jaws: &Pose) -> Vector3<f64> {
        let back_m = self.inside_m(stopped).min(self.width_m - MIDDLE_MARGIN_M) - self.inside_m(jaws);
        jaws.translation.vector + self.run.table_from_axis * (Vector3::x() * back_m.max(0.0))
    }

    fn throttle(&self, jaws: &Pose) -> f64 {
        let is_wary = !self.may_go_back(jaws) && self.inside_m(jaws) > self.width_m - WARY_PAST_M;
        let pulling = PULL_PACE.speed / CLEARING_PACE.speed;
        if is_wary {
            WARY_THROTTLE * pulling
        } else if self.inside_m(jaws) > 0.0 {
            pulling
        } else {
            1.0
        }
    }
}

/// The least that other blocks have been seen out of place during one stroke. An earlier stroke may have left them so.
struct Drag {
    ride_m: f64,
    layers_m: f64,
    rocking_m: f64,
}

impl Drag {
    const UNKNOWN: Self = Self { ride_m: f64::INFINITY, layers_m: f64::INFINITY, rocking_m: 0.0 };

    /// For the first stroke, on a block whose push rocked the tower this far.
    fn none(rocking_m: f64) -> Self {
        Self { ride_m: 0.0, layers_m: 0.0, rocking_m: rocking_m.min(DRAGGING_M) }
    }

    /// Whether they have surely come along since.
    fn has_grown(&mut self, motion: &live::Motion) -> bool {
        let ride_m = ride_m(motion);
        (self.ride_m, self.layers_m) = (self.ride_m.min(ride_m), self.layers_m.min(motion.layers_above_m));
        ride_m - self.ride_m > RIDING_M || motion.layers_above_m - self.layers_m > DRAGGING_M + self.rocking_m
    }
}

/// Draws the block out, from wherever it has got to. False if it was stopped, and must go back.
pub async fn draw_out(robot: &mut Robot, grasp: &Grasp) -> Step<bool> {
    let &Grasp { axis, grip, block, .. } = grasp;
    robot.cx.begin(Activity::Pulling(axis.slot)).await?;
    let (tower, run) = (robot.belief.tower(), robot.belief.posed(&axis));
    robot.belief.touched.push(axis.slot);
    let mut tracker = robot.eyes.tracker(None);
    if tower.block(axis.slot).is_some() {
        tracker = start_tracking(&robot.cx, &robot.eyes, &tower, axis.slot, &run).await?;
        robot.motion.set_held(Some(grip.held(&robot.motion.tool(), tower.size)));
        robot.belief.tower_mut().take(block.slot);
        let start_m = robot.motion.tip().translation.vector;
        robot.motion.stroke(start_m + run.at(-RISE_OVER_M, RISE_M) - run.at(0.0, 0.0), PULL_PACE).await?;
    } else if !grasp.is_out {
        // A pull that a fault has stopped is watched anew.
        let mut as_gripped = tower.clone();
        as_gripped.put(block);
        tracker = start_tracking(&robot.cx, &robot.eyes, &as_gripped, axis.slot, &run).await?;
    }
    let tip_inside_m = grip.ahead_m + tower.size.length_m / 2.0 + far_face_m(&tower, &axis.reversed());
    let depth = Depth { run, tip_inside_m, width_m: tower.size.width_m };
    let drag = Drag::none(robot.belief.effort.rocking_m);
    let drags = draw_until_drag(&robot.motion, &mut robot.belief, depth, Some(&mut tracker), drag).await?;
    let must_go_back = drags && depth.may_go_back(&robot.motion.planned_tip()) && !robot.belief.effort.is_forced;
    if drags && !must_go_back {
        ease_out(&robot.cx, &mut robot.motion, &mut robot.belief, grasp, depth, &mut tracker).await?;
    }
    tracker.finish().await?;
    Ok(!must_go_back)
}

/// Each try begins where the pull was stopped, since going back there carries back what the last one dragged.
async fn ease_out(
    cx: &Context,
    motion: &mut Motion,
    belief: &mut Belief,
    grasp: &Grasp,
    depth: Depth,
    tracker: &mut Tracker,
) -> Step {
    cx.doing(Activity::EasingOut(grasp.axis.slot));
    let (stopped, gripped) = (motion.planned_tip(), motion.jaws_tilt);
    for (tried, trim) in TRIMS.into_iter().enumerate() {
        tracing::debug!("trying {trim:?}");
        let start_m = depth.back_toward_m(&stopped, &motion.planned_tip());
        motion.stroke(start_m, PULL_PACE).await?;
        motion.tilt_jaws(gripped + trim, &grasp.axis);
        motion.shift(start_m, PULL_PACE).await?;
        motion.settle().await?;
        let watcher = Some(&mut *tracker).filter(|_| tried + 1 < TRIMS.len());
        if !draw_until_drag(motion, belief, depth, watcher, Drag::UNKNOWN).await? {
            break;
        }
    }
    Ok(())
}

/// Draws the block clear of the tower, unless other blocks come along. True if it stopped for that.
async fn draw_until_drag(
    motion: &Motion,
    belief: &mut Belief,
    depth: Depth,
    mut tracker: Option<&mut Tracker>,
    mut drag: Drag,
) -> Step<bool> {
    let (start_m, back) = (motion.planned_tip().translation.vector, depth.run.at(-1.0, 0.0) - depth.run.at(0.0, 0.0));
    motion.start_stroke(
        start_m + back * ((motion.clear_x_m(ToolEnd::Jaws) - start_m.x) / back.x).max(0.0),
        CLEARING_PACE,
    )?;
    let mut stopped_by: Option<live::Motion> = None;
    let watch = || {
        let jaws = motion.tip_at(&motion.joints_rad(), ToolEnd::Jaws);
        motion.throttle(depth.throttle(&jaws));
        if let Some(seen) = tracker.as_mut().and_then(|tracker| tracker.poll()) {
            tracing::debug!("{:.1} mm inside: {seen:?}", depth.inside_m(&jaws) * 1e3);
            if drag.has_grown(&seen) && depth.inside_m(&jaws) > AS_GOOD_AS_OUT_M {
                stopped_by = Some(seen);
                motion.abandon();
            }
        }
    };
    motion.steer(watch).await?;
    let rider = stopped_by.filter(|seen| ride_m(seen) > RIDING_M).and_then(|seen| seen.rider);
    belief.touched.extend(rider.map(|rider| rider.slot));
    Ok(stopped_by.is_some())
}

/// Slides the block back to where it was gripped, which carries back what it dragged, and lets go.
pub async fn put_back(robot: &mut Robot, &Grasp { axis, grip, block, .. }: &Grasp) -> Step {
    robot.cx.doing(Activity::PuttingBack(axis.slot));
    robot.motion.stroke(robot.belief.posed(&axis).at(-grip.ahead_m, -grip.above_m), PULL_PACE).await?;
    let_go(&robot.cx, &robot.motion, &mut robot.belief, block).await?;
    robot.motion.back_clear().await?;
    look(robot).await
}

#[cfg(test)]
mod tests {
    use perception::live::Rider;

    use tower::Slot;

    use super::*;

    #[test]
    fn a_block_goes_back_only_while_its_tip_is_between_the_middle_blocks_and_slows_as_it_leaves_them() {
        let depth = Depth { run: PosedAxis { table_from_axis: Pose::identity() }, tip_inside_m: 0.1, width_m: 0.025 };
        let jaws = [0.04, 0.028, 0.018, 0.012].map(|inside_m: f64| Pose::translation(inside_m - 0.1, 0.0, 0.0));
        assert_eq!(jaws.map(|jaws| depth.may_go_back(&jaws)), [true, false, false, false]);
        assert_eq!(jaws.map(|jaws| depth.throttle(&jaws)), [0.5, WARY_THROTTLE / 2.0, WARY_THROTTLE / 2.0, 0.5]);
        let back_to_mm =
            |stopped: usize, now: usize| (depth.back_toward_m(&jaws[stopped], &jaws[now]).x * 1e3 + 100.0).round();
        assert_eq!([back_to_mm(1, 1), back_to_mm(1, 3), back_to_mm(2, 3)], [28.0, 20.0, 18.0]);
    }

    fn first_alarm(mut drag: Drag, rides_mm: &[f64]) -> Option<usize> {
        rides_mm.iter().position(|ride_mm| {
            let rider = Some(Rider { slot: Slot::new(3, 0), travel_m: -ride_mm / 1e3 });
            drag.has_grown(&live::Motion { layers_above_m: 0.0, rider })
        })
    }

    #[test]
    fn a_rider_that_stays_where_an_earlier_try_left_it_is_shed() {
        assert_eq!(first_alarm(Drag::none(0.0), &[0.2, 1.4, 2.0]), Some(2));
        assert_eq!(first_alarm(Drag::UNKNOWN, &[4.0, 4.2, 4.1, 4.6]), None);
        // The first frame is from before the jaws carried it back.
        assert_eq!(first_alarm(Drag::UNKNOWN, &[8.0, 4.0, 4.8, 5.6]), Some(3));
    }
}
