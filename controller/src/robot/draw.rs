//! Drawing a gripped block from the tower, and what to do if others come with it.
//!
//! The jaws hold a block stiffly level, so a tool that tilts by a third of a degree after the grip pries it against a
//! loose block above, which then rides along. The jaws' height trims that: they pull on the block's end through their flexure.

use arm::tool::End;
use nalgebra::Vector3;
use perception::live::{Answer, Job, Motion};
use tower::{Cuboid, Pose};

use super::lane::Run;
use super::probe::far_face_m;
use super::pull::Grasp;
use super::push::is_riding;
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
/// A drag that the tip's leaving starts is dated up to this much too early.
const ONSET_MARGIN_M: f64 = 0.009;
/// With so little inside, the block is out before the jaws could be trimmed.
const AS_GOOD_AS_OUT_M: f64 = 0.008;
/// Each undoes the torque of about half a degree of tilt.
const TRIM_UP_M: f64 = 0.002;
const TRIM_DOWN_M: f64 = -0.003;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Remedy {
    PutBack,
    /// Go on, with the jaws this much higher.
    Trim(f64),
}

/// For a drag that began with `began_m` of the block inside, and was stopped with `stopped_m`.
/// A tip that pries upward is held down until it leaves the middle block, so a drag that began sooner is of the other kind.
fn remedy(began_m: f64, stopped_m: f64, width_m: f64) -> Remedy {
    match (stopped_m > width_m + MIDDLE_MARGIN_M, began_m > width_m + ONSET_MARGIN_M) {
        (true, _) => Remedy::PutBack,
        (false, true) => Remedy::Trim(TRIM_DOWN_M),
        (false, false) => Remedy::Trim(TRIM_UP_M),
    }
}

/// How far the other blocks have come along, once that is sure.
fn drag_m(motion: &Motion) -> Option<f64> {
    let ride_m = motion.rider.map_or(0.0, |rider| rider.travel_m.abs());
    (is_riding(motion) || motion.layers_above_m > DRAGGING_M).then_some(ride_m.max(motion.layers_above_m))
}

impl Robot {
    /// Draws the block out, from wherever it has got to. False if it was stopped, and must go back.
    pub(super) async fn draw_out(&mut self, &Grasp { lane, grip, block, .. }: &Grasp) -> Step<bool> {
        self.begin(format!("pulling {}", lane.slot)).await?;
        let (tower, run) = (self.tower(), self.run(&lane));
        self.touched.push(lane.slot);
        let mut tracker = None;
        if tower.block(lane.slot).is_some() {
            tracker = self.start_tracking(&tower, lane.slot, &run).await?;
            let pose = End::Jaws.tool_from_tip() * Pose::translation(grip.ahead_m, 0.0, grip.above_m);
            self.body().held = Some(Cuboid { pose, half_extents_m: tower.size.half_extents_m() });
            self.body().tower.take(block.slot);
            let start_m = self.tip().translation.vector;
            self.stroke(start_m + run.at(-RISE_OVER_M, RISE_M) - run.at(0.0, 0.0), PULL_PACE).await?;
        }
        let tip_inside_m = grip.ahead_m + tower.size.length_m / 2.0 + far_face_m(&tower, &lane.reversed());
        let inside_m = |jaws: &Pose| run.local_m(jaws).x + tip_inside_m;
        self.start_drawing_clear(&run)?;
        let Some(began_m) = self.watch_for_drag(tracker, inside_m).await? else { return Ok(true) };
        let stopped = self.planned_tip();
        let Remedy::Trim(trim_m) = remedy(began_m, inside_m(&stopped), tower.size.width_m) else { return Ok(false) };
        self.doing(format!("easing {} out from under the blocks that it drags", lane.slot));
        self.stroke(stopped.translation.vector + Vector3::z() * trim_m, PULL_PACE).await?;
        self.start_drawing_clear(&run)?;
        self.finish_moving().await.map(|()| true)
    }

    fn start_drawing_clear(&self, run: &Run) -> Step {
        let (start_m, back) = (self.planned_tip().translation.vector, run.at(-1.0, 0.0) - run.at(0.0, 0.0));
        self.start_stroke(start_m + back * ((self.clear_x_m(End::Jaws) - start_m.x) / back.x).max(0.0), PULL_PACE)
    }

    /// Waits out the stroke. If other blocks come along it stops it, and says how much was inside when they began to.
    async fn watch_for_drag(&self, mut tracker: Option<Feed>, inside_m: impl Fn(&Pose) -> f64) -> Step<Option<f64>> {
        let unseen_m = PULL_PACE.speed * (self.rig.camera.latency_s + self.rig.arm.lag_s);
        let mut began_m = None;
        self.until(|body| {
            let view = body.viewer();
            let job_for = |frame| Job::Track { view: view(frame) };
            if let Some(Answer::Motion(motion)) =
                tracker.as_mut().and_then(|feed| feed.poll(body.now, &mut body.mail, job_for))
            {
                let inside_m = inside_m(&(body.model.table_from_tool(&body.arm.at) * End::Jaws.tool_from_tip()));
                tracing::debug!("{:.1} mm inside: {motion:?}", inside_m * 1e3);
                if let Some(drag_m) = drag_m(&motion).filter(|_| inside_m > AS_GOOD_AS_OUT_M) {
                    began_m.get_or_insert(inside_m + unseen_m + drag_m);
                    body.arm.abandon();
                }
            }
            body.arm.is_idle().then_some(())
        })
        .await?;
        if let Some(feed) = &mut tracker {
            self.until(|body| feed.drain(&mut body.mail).then_some(())).await?;
        }
        Ok(began_m)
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
    use super::*;

    #[test]
    fn a_block_goes_back_only_while_its_tip_is_between_the_middle_blocks() {
        assert_eq!(remedy(0.047, 0.04, 0.025), Remedy::PutBack);
        assert_eq!(remedy(0.036, 0.028, 0.025), Remedy::Trim(TRIM_DOWN_M));
        assert_eq!(remedy(0.031, 0.023, 0.025), Remedy::Trim(TRIM_UP_M));
    }
}
