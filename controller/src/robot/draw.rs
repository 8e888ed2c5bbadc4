//! Drawing a gripped block from the tower, and what to do if others come with it.
//!
//! A block that pries against a loose one above takes it along, most often once its tip has left the middle blocks.
//! The jaws then try one tilt after another, under the camera's eye, until it stays behind.

use arm::{Tool, ToolEnd};
use nalgebra::Vector3;
use perception::live::{Answer, Job, Motion, RIDING_M};
use tower::Pose;

use super::lane::Run;
use super::probe::far_face_m;
use super::pull::Grasp;
use super::push::is_riding;
use super::tilt::Tilt;
use super::{Robot, Step};
use crate::motion::Pace;
use crate::sight::Feed;

const PULL_PACE: Pace = Pace { speed: 0.035, acceleration: 0.15 };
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
/// Enough to undo what the camera and the joints' play leave between the jaws and the layer. Twice this pries the other way.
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
    run: Run,
    /// With the jaws at the middle of the lane.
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
        jaws.translation.vector + self.run.table_from_lane * (Vector3::x() * back_m.max(0.0))
    }

    fn throttle(&self, jaws: &Pose) -> f64 {
        let is_wary = !self.may_go_back(jaws) && self.inside_m(jaws) > self.width_m - WARY_PAST_M;
        if is_wary { WARY_THROTTLE } else { 1.0 }
    }
}

/// The least that other blocks have been seen out of place during one stroke. An earlier stroke may have left them so.
struct Drag {
    ride_m: f64,
    layers_m: f64,
}

impl Drag {
    const NONE: Self = Self { ride_m: 0.0, layers_m: 0.0 };
    const UNKNOWN: Self = Self { ride_m: f64::INFINITY, layers_m: f64::INFINITY };

    /// Whether they have surely come along since.
    fn has_grown(&mut self, motion: &Motion) -> bool {
        let ride_m = motion.rider.map_or(0.0, |rider| rider.travel_m.abs());
        (self.ride_m, self.layers_m) = (self.ride_m.min(ride_m), self.layers_m.min(motion.layers_above_m));
        ride_m - self.ride_m > RIDING_M || motion.layers_above_m - self.layers_m > DRAGGING_M
    }
}

impl Robot {
    /// Draws the block out, from wherever it has got to. False if it was stopped, and must go back.
    pub(super) async fn draw_out(&mut self, grasp: &Grasp) -> Step<bool> {
        let &Grasp { lane, grip, block, .. } = grasp;
        self.begin(format!("pulling {}", lane.slot)).await?;
        let (tower, run) = (self.tower(), self.run(&lane));
        self.touched.push(lane.slot);
        let mut tracker = None;
        if tower.block(lane.slot).is_some() {
            tracker = self.start_tracking(&tower, lane.slot, &run).await?;
            self.body().held = Some(grip.held(&tower));
            self.body().tower.take(block.slot);
            let start_m = self.tip().translation.vector;
            self.stroke(start_m + run.at(-RISE_OVER_M, RISE_M) - run.at(0.0, 0.0), PULL_PACE).await?;
        }
        let tip_inside_m = grip.ahead_m + tower.size.length_m / 2.0 + far_face_m(&tower, &lane.reversed());
        let depth = Depth { run, tip_inside_m, width_m: tower.size.width_m };
        let drags = self.draw_until_drag(depth, tracker.as_mut(), Drag::NONE).await?;
        let must_go_back = drags && depth.may_go_back(&self.planned_tip());
        if drags && !must_go_back {
            self.ease_out(grasp, depth, tracker.as_mut()).await?;
        }
        if let Some(feed) = &mut tracker {
            self.until(|body| feed.drain(&mut body.mail).then_some(())).await?;
        }
        Ok(!must_go_back)
    }

    /// Each try begins where the pull was stopped, since going back there carries back what the last one dragged.
    async fn ease_out(&mut self, grasp: &Grasp, depth: Depth, mut tracker: Option<&mut Feed>) -> Step {
        self.doing(format!("easing {} out from under the blocks that it drags", grasp.lane.slot));
        let (stopped, gripped) = (self.planned_tip(), self.jaws_tilt);
        for (tried, trim) in TRIMS.into_iter().enumerate() {
            tracing::debug!("trying {trim:?}");
            let start_m = depth.back_toward_m(&stopped, &self.planned_tip());
            self.stroke(start_m, PULL_PACE).await?;
            self.tilt_jaws(gripped + trim, &grasp.lane);
            self.shift(start_m, PULL_PACE).await?;
            self.settle().await?;
            let watcher = tracker.as_deref_mut().filter(|_| tried + 1 < TRIMS.len());
            if !self.draw_until_drag(depth, watcher, Drag::UNKNOWN).await? {
                break;
            }
        }
        Ok(())
    }

    /// Draws the block clear of the tower, unless other blocks come along. True if it stopped for that.
    async fn draw_until_drag(&mut self, depth: Depth, mut tracker: Option<&mut Feed>, mut drag: Drag) -> Step<bool> {
        let (start_m, back) = (self.planned_tip().translation.vector, depth.run.at(-1.0, 0.0) - depth.run.at(0.0, 0.0));
        self.start_stroke(start_m + back * ((self.clear_x_m(ToolEnd::Jaws) - start_m.x) / back.x).max(0.0), PULL_PACE)?;
        let mut stopped_by: Option<Motion> = None;
        self.until(|body| {
            let jaws = body.model.table_from_tool(&body.arm.at) * Tool::DRAWN.tool_from_tip(ToolEnd::Jaws);
            body.arm.throttle = depth.throttle(&jaws);
            let view = body.viewer();
            let job_for = |frame| Job::Track { view: view(frame) };
            if let Some(Answer::Motion(motion)) =
                tracker.as_mut().and_then(|feed| feed.poll(body.now, &mut body.mail, job_for))
            {
                tracing::debug!("{:.1} mm inside: {motion:?}", depth.inside_m(&jaws) * 1e3);
                if drag.has_grown(&motion) && depth.inside_m(&jaws) > AS_GOOD_AS_OUT_M {
                    stopped_by = Some(motion);
                    body.arm.abandon();
                }
            }
            body.arm.is_idle().then(|| body.arm.throttle = 1.0)
        })
        .await?;
        let rider = stopped_by.filter(is_riding).and_then(|motion| motion.rider);
        self.touched.extend(rider.map(|rider| rider.slot));
        Ok(stopped_by.is_some())
    }

    /// Slides the block back to where it was gripped, which carries back what it dragged, and lets go.
    pub(super) async fn put_back(&mut self, &Grasp { lane, grip, block, .. }: &Grasp) -> Step {
        self.doing(format!("putting {} back, since it drags the blocks above", lane.slot));
        self.stroke(self.run(&lane).at(-grip.ahead_m, -grip.above_m), PULL_PACE).await?;
        self.let_go(block).await?;
        self.back_clear().await?;
        self.look().await
    }
}

#[cfg(test)]
mod tests {
    use perception::live::Rider;
    use tower::Slot;

    use super::*;

    #[test]
    fn a_block_goes_back_only_while_its_tip_is_between_the_middle_blocks_and_slows_as_it_leaves_them() {
        let depth = Depth { run: Run { table_from_lane: Pose::identity() }, tip_inside_m: 0.1, width_m: 0.025 };
        let jaws = [0.04, 0.028, 0.018, 0.012].map(|inside_m: f64| Pose::translation(inside_m - 0.1, 0.0, 0.0));
        assert_eq!(jaws.map(|jaws| depth.may_go_back(&jaws)), [true, false, false, false]);
        assert_eq!(jaws.map(|jaws| depth.throttle(&jaws)), [1.0, WARY_THROTTLE, WARY_THROTTLE, 1.0]);
        let back_to_mm =
            |stopped: usize, now: usize| (depth.back_toward_m(&jaws[stopped], &jaws[now]).x * 1e3 + 100.0).round();
        assert_eq!([back_to_mm(1, 1), back_to_mm(1, 3), back_to_mm(2, 3)], [28.0, 20.0, 18.0]);
    }

    fn first_alarm(mut drag: Drag, rides_mm: &[f64]) -> Option<usize> {
        rides_mm.iter().position(|ride_mm| {
            let rider = Some(Rider { slot: Slot::new(3, 0), travel_m: -ride_mm / 1e3 });
            drag.has_grown(&Motion { layers_above_m: 0.0, block_m: None, rider })
        })
    }

    #[test]
    fn a_rider_that_stays_where_an_earlier_try_left_it_is_shed() {
        assert_eq!(first_alarm(Drag::NONE, &[0.2, 1.4, 2.0]), Some(2));
        assert_eq!(first_alarm(Drag::UNKNOWN, &[4.0, 4.2, 4.1, 4.6]), None);
        // The first frame is from before the jaws carried it back.
        assert_eq!(first_alarm(Drag::UNKNOWN, &[8.0, 4.0, 4.8, 5.6]), Some(3));
    }
}
