//! Feeling a block, and pushing it part-way through if it is loose.

use std::time::Duration;

use arm::tool::{self, End};
use nalgebra::Point3;
use perception::Region;
use perception::live::{Answer, Job, LAYERS_MOVED_M};
use planner::{Attempt, News, Probed, PushJudge, PushSample, Verdict};
use tower::{Slot, Tower};

use super::lane::{Lane, Run};
use super::travel::NEAR_PACE;
use super::{Robot, Step};
use crate::body::Body;
use crate::event::Report;
use crate::motion::Pace;
use crate::sight::{Feed, region_around};

/// How far the block must stand out of the far side for the jaws to take it and clear its neighbours.
const STICK_OUT_M: f64 = 0.021;
/// Any farther and the probe's housing would near the tower.
const LONGEST_PUSH_M: f64 = 0.031;
/// The creep starts this far from the block, which covers the errors of arm and camera together.
const RUN_UP_M: f64 = 0.003;
/// The rod has 5 mm to spare, but an off-centre push turns the block.
const AIM_TOLERANCE_M: f64 = 0.0012;
/// Once the block is known to slide.
const PUSH_PACE: Pace = Pace { speed: 0.018, acceleration: 0.2 };
/// Until then, 5 mm/s: sensor and servo lag then add only 0.05 N after the verdict.
const CREEP_THROTTLE: f64 = 0.28;
/// Twelve samples, which leaves 1 mN of noise in the zero.
const TARE_TIME: Duration = Duration::from_millis(150);
/// Less than the lightest block's friction: the probe met nothing.
const LEAST_CONTACT_N: f64 = 0.012;
/// Six times the load cell's noise, and how late it shows a touch.
const SURE_CONTACT_N: f64 = 0.018;
const FORCE_LAG_S: f64 = 0.04;
/// A sliding block may catch for a moment, so it is given up on only well past the limit.
const SLIDING_FORCE_MARGIN: f64 = 1.6;
/// Under the guard's limit, with room for lag.
const HARDEST_PUSH_N: f64 = 0.9;
/// Layers that have shifted this far are being dragged, not just rocked.
const DRAGGING_M: f64 = 0.0012;
/// Layers above the block that are watched. Higher ones move with them.
const WATCHED_LAYERS: f64 = 6.0;
/// The length of the jaws' way in that must be free of other blocks, to each side and up and down.
const JAWS_ROOM_M: [f64; 2] = [0.035, 0.02];

impl Robot {
    /// Pushes the block. Returns its lane if it proved loose and now sticks out of the far side.
    pub(super) async fn probe(&mut self, attempt: &Attempt) -> Step<Option<Lane>> {
        let tower = self.tower();
        let Some((lane, push_m)) = self.way_to_push(&tower, attempt.take) else {
            self.given_up.push(attempt.take);
            return Ok(None);
        };
        self.doing(format!("probing {}", lane.slot));
        let table_rad = self.radial_angle_rad(&lane);
        let run = self.run_at(&lane, table_rad);
        let near_end_m = -tower.size.length_m / 2.0;
        let standoff_m = run.at_x(self.clear_x_m(End::Probe), 0.0);
        self.travel(End::Probe, standoff_m, Some(table_rad)).await?;
        self.align(standoff_m, AIM_TOLERANCE_M).await?;
        self.stroke(run.at(near_end_m - RUN_UP_M, 0.0), NEAR_PACE).await?;

        let gap_m = near_end_m - run.local_m(&self.tip()).x;
        let (probed, samples) = self.push(attempt, &tower, run, near_end_m + push_m).await?;
        if let Some(contact_m) = advance_to_contact_m(&samples) {
            self.depth.add((contact_m - gap_m) / self.line_of_sight().x);
        }
        let pushed_m = run.local_m(&self.tip()).x - near_end_m;
        self.stroke(run.at_x(self.clear_x_m(End::Probe), 0.0), NEAR_PACE).await?;
        self.probes += 1;
        let Some(probed) = probed else {
            self.doing(format!("felt nothing at {}", lane.slot));
            self.given_up.push(lane.slot);
            return self.look(&[lane.slot]).await.map(|()| None);
        };
        self.news.push(News::Probed(probed));
        self.report(Report::Probed { probed, samples });

        let slid_m = (pushed_m - probed.force_n / tool::PROBE_SPRING_N_PER_M).max(0.0);
        if probed.verdict == Verdict::Loose {
            return Ok(Some(self.believe_slid(lane, slid_m)));
        }
        if slid_m > RUN_UP_M || probed.layers_above_moved_m > LAYERS_MOVED_M {
            self.believe_slid(lane, slid_m);
            self.back_clear().await?;
            self.look(&[lane.slot]).await?;
        }
        Ok(None)
    }

    /// Moves a block along its lane in the believed tower.
    pub(super) fn believe_slid(&self, lane: Lane, along_m: f64) -> Lane {
        let shift_m = lane.pose.rotation * nalgebra::Vector3::x() * along_m;
        for block in self.body().tower.blocks.iter_mut().filter(|block| block.slot == lane.slot) {
            block.pose.translation.vector += shift_m;
        }
        Lane { pose: nalgebra::Translation3::from(shift_m) * lane.pose, ..lane }
    }

    /// The end from which to push a block, and how far it must then go.
    fn way_to_push(&self, tower: &Tower, slot: Slot) -> Option<(Lane, f64)> {
        let lane = self.nearer_end(Lane::new(slot, &tower.block(slot)?.pose));
        let possible = |lane: Lane| {
            let push_m = (far_face_m(tower, &lane) + STICK_OUT_M - tower.size.length_m / 2.0).max(RUN_UP_M);
            let sunk_m = (far_face_m(tower, &lane.reversed()) - tower.size.length_m / 2.0).max(0.0);
            (push_m + sunk_m <= LONGEST_PUSH_M).then_some((lane, push_m))
        };
        possible(lane).or_else(|| possible(lane.reversed()))
    }

    /// Creeps into the block until it is judged, and on to `end_m` along the run if it slides.
    async fn push(
        &self,
        attempt: &Attempt,
        tower: &Tower,
        run: Run,
        end_m: f64,
    ) -> Step<(Option<Probed>, Vec<PushSample>)> {
        self.settle_in_view().await?;
        let mut tracker = self.start_tracking(tower, attempt.take, &run).await?;
        let mut push = Push::new(attempt, self.tare().await?, run);
        self.body().arm.throttle = CREEP_THROTTLE;
        self.start_stroke(run.at(end_m, 0.0), PUSH_PACE)?;
        self.until(|body| {
            let view = body.viewer();
            let answer = tracker
                .as_mut()
                .and_then(|feed| feed.poll(body.now, &mut body.mail, |frame| Job::Track { view: view(frame) }));
            if let Some(Answer::Motion(motion)) = answer {
                push.layers_above_moved_m = motion.layers_above_m;
            }
            push.feel(body);
            match push.probed.map(|probed| probed.verdict) {
                Some(Verdict::Loose) => body.arm.throttle = 1.0,
                Some(Verdict::Stuck) => body.arm.abandon(),
                None => {}
            }
            body.arm.is_idle().then(|| body.arm.throttle = 1.0)
        })
        .await?;
        if let Some(feed) = &mut tracker {
            self.until(|body| feed.drain(&mut body.mail).then_some(())).await?;
        }
        Ok(push.finish())
    }

    /// The load cell's zero in this pose, in which the rod's own weight differs from any other.
    async fn tare(&self) -> Step<f64> {
        let end = self.body().now + TARE_TIME;
        let mut forces_n = Vec::new();
        self.until(|body| {
            forces_n.push(body.load_cell.latest()?.force_n);
            (body.now >= end).then(|| forces_n.iter().sum::<f64>() / forces_n.len() as f64)
        })
        .await
    }

    /// A feed of the layers above the block, if the camera can follow them.
    async fn start_tracking(&self, tower: &Tower, pushed: Slot, run: &Run) -> Step<Option<Feed>> {
        let (height_m, thickness_m) = (run.table_from_lane.translation.z, tower.size.thickness_m);
        let heights_m = [height_m - 1.5 * thickness_m, height_m + (WATCHED_LAYERS + 0.5) * thickness_m];
        let side_m = tower.size.length_m * 0.6;
        let corners = heights_m.into_iter().flat_map(|z| {
            [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)].map(|(x, y)| Point3::new(x * side_m, y * side_m, z))
        });
        let region = region_around(&self.camera, corners).unwrap_or(Region::whole(&self.camera.intrinsics));
        let frame = self.frame(region).await?;
        let view = self.body().view(frame);
        let answer = self.ask(Job::StartTracking { view, tower: tower.clone(), pushed }).await?;
        if let Answer::Unable(cause) = &answer {
            self.doing(format!("judging by force alone: {cause}"));
        }
        Ok(matches!(answer, Answer::Motion(_)).then(|| Feed::new(region, Duration::ZERO)))
    }
}

/// How far ahead of a lane's block the tower's far face lies, taking in all that the jaws could hit there.
pub fn far_face_m(tower: &Tower, lane: &Lane) -> f64 {
    let others = tower.blocks.iter().filter(|block| block.slot != lane.slot);
    let near = others.filter(|block| lane.local_m(&block.pose.translation.vector).z.abs() < JAWS_ROOM_M[1]);
    let in_the_way = near.filter(|block| lane.local_m(&block.pose.translation.vector).y.abs() < JAWS_ROOM_M[0]);
    let corners = in_the_way.flat_map(|block| tower.cuboid(block).corners());
    // Neighbours that are missing leave more room, but the grip must still be outside the layer below.
    let middle_m = tower.layer_pose(lane.slot.layer + 1).map_or(0.0, |above| lane.local_m(&above.translation.vector).x);
    corners.map(|corner| lane.local_m(&corner.coords).x).fold(middle_m + tower.size.length_m / 2.0, f64::max)
}

/// A camera knows distance only from apparent size, so it sees the whole tower up to 2 mm too near or
/// too far. Each first contact of the probe measures that, along with the error of its own block.
#[derive(Default)]
pub struct DepthError {
    sum_m: f64,
    contacts: f64,
}

impl DepthError {
    /// Starts from zero as if from this many contacts, since one block's own error is the larger.
    const PRIOR_CONTACTS: f64 = 2.0;
    /// A contact farther off than this says more about its block than about the camera.
    const LARGEST_M: f64 = 0.004;

    pub fn mean_m(&self) -> f64 {
        self.sum_m / (self.contacts + Self::PRIOR_CONTACTS)
    }

    /// `surprise_m` is what was left over with the present mean allowed for.
    fn add(&mut self, surprise_m: f64) {
        self.sum_m += (self.mean_m() + surprise_m).clamp(-Self::LARGEST_M, Self::LARGEST_M);
        self.contacts += 1.0;
    }
}

/// How far the probe went from its first sample until it met the block.
fn advance_to_contact_m(samples: &[PushSample]) -> Option<f64> {
    let touching = samples.iter().find(|sample| sample.force_n > SURE_CONTACT_N)?;
    let overrun_m = SURE_CONTACT_N / tool::PROBE_SPRING_N_PER_M + FORCE_LAG_S * PUSH_PACE.speed * CREEP_THROTTLE;
    Some(touching.advance_m - samples[0].advance_m - overrun_m)
}

/// The samples of one push, and the verdict so far.
struct Push {
    attempt: Attempt,
    judge: PushJudge,
    zero_n: f64,
    run: Run,
    layers_above_moved_m: f64,
    sampled_at: Duration,
    samples: Vec<PushSample>,
    probed: Option<Probed>,
}

impl Push {
    fn new(attempt: &Attempt, zero_n: f64, run: Run) -> Self {
        let attempt = Attempt { force_limit_n: attempt.force_limit_n.min(HARDEST_PUSH_N), ..*attempt };
        let judge = PushJudge::new(&attempt, tool::PROBE_SPRING_N_PER_M);
        Self {
            attempt,
            judge,
            zero_n,
            run,
            layers_above_moved_m: 0.0,
            sampled_at: Duration::ZERO,
            samples: Vec::new(),
            probed: None,
        }
    }

    fn feel(&mut self, body: &Body) {
        let Some(reading) = body.load_cell.latest().filter(|reading| reading.at > self.sampled_at) else { return };
        self.sampled_at = reading.at;
        // The encoders give the advance; the model's fixed offset does not matter to the judge.
        let tip =
            body.model.nominal.stance(&body.servos.measured().arm_rad).table_from_tool * End::Probe.tool_from_tip();
        let (force_n, layers_above_moved_m) = (reading.force_n - self.zero_n, self.layers_above_moved_m);
        let sample = PushSample { advance_m: self.run.local_m(&tip).x, force_n, layers_above_moved_m };
        self.samples.push(sample);
        let jammed = force_n > (self.attempt.force_limit_n * SLIDING_FORCE_MARGIN).min(HARDEST_PUSH_N);
        if jammed || layers_above_moved_m > DRAGGING_M {
            self.probed =
                Some(Probed { slot: self.attempt.take, verdict: Verdict::Stuck, force_n, layers_above_moved_m });
        } else if self.probed.is_none() {
            self.probed = self.judge.add(sample);
        }
    }

    /// A block that went the whole way unjudged did slide, unless the probe never met it.
    fn finish(self) -> (Option<Probed>, Vec<PushSample>) {
        let later = &self.samples[self.samples.len() / 2..];
        let force_n = later.iter().map(|sample| sample.force_n).sum::<f64>() / later.len().max(1) as f64;
        let slid = Probed {
            slot: self.attempt.take,
            verdict: Verdict::Loose,
            force_n,
            layers_above_moved_m: self.layers_above_moved_m,
        };
        (self.probed.or((force_n > LEAST_CONTACT_N).then_some(slid)), self.samples)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contacts_lead_the_depth_error_to_the_truth_and_a_stray_block_hardly_moves_it() {
        let mut depth = DepthError::default();
        for _ in 0..18 {
            depth.add(0.002 - depth.mean_m());
        }
        assert!((depth.mean_m() - 0.0018).abs() < 1e-9);
        depth.add(0.02);
        assert!(depth.mean_m() < 0.002);
    }
}
