//! One stroke of the probe, felt and watched.

use std::time::Duration;

use arm::{Tool, ToolEnd};
use nalgebra::Point3;
use perception::Region;
use perception::live::{Answer, Job, Motion, RIDING_M};
use planner::{Attempt, Probed, PushJudge, PushSample, Verdict};
use tower::{Slot, Tower};

use super::lane::{Lane, Run};
use super::travel::NEAR_PACE;
use super::{Robot, Step};
use crate::body::Body;
use crate::motion::Pace;
use crate::sight::{Feed, region_around};

/// The creep starts this far from the block, which covers the errors of arm and camera together.
pub const RUN_UP_M: f64 = 0.003;
/// The rod has 5 mm to spare, but an off-centre push turns the block.
pub const AIM_TOLERANCE_M: f64 = 0.0012;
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
const DRAGGING_M: f64 = 0.0015;
/// Layers above the block that are watched. Higher ones move with them.
const WATCHED_LAYERS: f64 = 6.0;

/// What a stroke of the probe did.
pub struct Pushed {
    /// None if it met nothing.
    pub probed: Option<Probed>,
    pub samples: Vec<PushSample>,
    pub slid_m: f64,
    /// How much farther off than believed it met the block.
    pub surprise_m: Option<f64>,
}

impl Robot {
    /// Pushes the face that lies `face_m` along a lane on by `push_m`, unless it proves stuck, and withdraws.
    pub(super) async fn push(&mut self, attempt: &Attempt, lane: &Lane, face_m: f64, push_m: f64) -> Step<Pushed> {
        // A probe that is longer than drawn meets the face that much sooner.
        let face_m = face_m - (self.rig.as_built().probe_reach_m - Tool::DRAWN.probe.reach_m);
        let table_rad = self.radial_angle_rad(lane);
        let run = self.run_at(lane, table_rad);
        let standoff_m = run.at_x(self.clear_x_m(ToolEnd::Probe), 0.0);
        self.travel(ToolEnd::Probe, standoff_m, Some(table_rad)).await?;
        self.align(standoff_m, AIM_TOLERANCE_M).await?;
        self.touched.push(lane.slot);
        self.stroke(run.at(face_m - RUN_UP_M, 0.0), NEAR_PACE).await?;

        let gap_m = face_m - run.local_m(&self.tip()).x;
        let (probed, samples) = self.creep(attempt, run, face_m + push_m).await?;
        let sprung_m = probed.map_or(f64::INFINITY, |probed| probed.force_n / self.rig.as_built().probe_spring_n_per_m);
        let slid_m = (run.local_m(&self.tip()).x - face_m - sprung_m).max(0.0);
        self.believe_slid(*lane, slid_m);
        self.stroke(run.at_x(self.clear_x_m(ToolEnd::Probe).min(standoff_m.x), 0.0), NEAR_PACE).await?;
        self.body().touch.is_expected = false;
        let surprise_m = advance_to_contact_m(&samples).map(|contact_m| contact_m - gap_m);
        Ok(Pushed { probed, samples, slid_m, surprise_m })
    }

    /// Creeps into the block until it is judged, and on to `end_m` along the run if it slides.
    async fn creep(&self, attempt: &Attempt, run: Run, end_m: f64) -> Step<(Option<Probed>, Vec<PushSample>)> {
        self.settle_in_view().await?;
        let mut tracker = self.start_tracking(&self.tower(), attempt.take, &run).await?;
        let mut push = Push::new(attempt, self.tare().await?, run, self.rig.as_built().probe_spring_n_per_m);
        self.body().touch.is_expected = true;
        self.body().arm.throttle = CREEP_THROTTLE;
        self.start_stroke(run.at(end_m, 0.0), PUSH_PACE)?;
        self.until(|body| {
            let view = body.viewer();
            let answer = tracker
                .as_mut()
                .and_then(|feed| feed.poll(body.now, &mut body.mail, |frame| Job::Track { view: view(frame) }));
            if let Some(Answer::Motion(motion)) = answer {
                tracing::debug!("{:?}: {motion:?}", push.samples.last());
                push.layers_above_moved_m = motion.layers_above_m;
                push.has_rider = is_riding(&motion);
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
        let zero_n = self
            .until(|body| {
                forces_n.push(body.load_cell.latest()?.force_n);
                (body.now >= end).then(|| forces_n.iter().sum::<f64>() / forces_n.len() as f64)
            })
            .await?;
        self.body().touch.zero(end, zero_n);
        Ok(zero_n)
    }

    /// A feed of the layers above the block, if the camera can follow them.
    pub(super) async fn start_tracking(&self, tower: &Tower, pushed: Slot, run: &Run) -> Step<Option<Feed>> {
        if tower.layer(pushed.layer + 1).next().is_none() {
            return Ok(None);
        }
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

pub fn is_riding(motion: &Motion) -> bool {
    motion.rider.is_some_and(|rider| rider.travel_m.abs() > RIDING_M)
}

/// How far the probe went from its first sample until it met the block.
fn advance_to_contact_m(samples: &[PushSample]) -> Option<f64> {
    let touching = samples.iter().find(|sample| sample.force_n > SURE_CONTACT_N)?;
    let overrun_m = SURE_CONTACT_N / Tool::DRAWN.probe.spring_n_per_m + FORCE_LAG_S * PUSH_PACE.speed * CREEP_THROTTLE;
    Some(touching.advance_m - samples[0].advance_m - overrun_m)
}

/// The samples of one push, and the verdict so far.
struct Push {
    attempt: Attempt,
    judge: PushJudge,
    zero_n: f64,
    run: Run,
    layers_above_moved_m: f64,
    has_rider: bool,
    sampled_at: Duration,
    samples: Vec<PushSample>,
    probed: Option<Probed>,
}

impl Push {
    fn new(attempt: &Attempt, zero_n: f64, run: Run, spring_n_per_m: f64) -> Self {
        let attempt = Attempt { force_limit_n: attempt.force_limit_n.min(HARDEST_PUSH_N), ..*attempt };
        let judge = PushJudge::new(&attempt, spring_n_per_m);
        Self {
            attempt,
            judge,
            zero_n,
            run,
            layers_above_moved_m: 0.0,
            has_rider: false,
            sampled_at: Duration::ZERO,
            samples: Vec::new(),
            probed: None,
        }
    }

    fn feel(&mut self, body: &Body) {
        let Some(reading) = body.load_cell.latest().filter(|reading| reading.at > self.sampled_at) else { return };
        self.sampled_at = reading.at;
        // The encoders give the advance; the model's fixed offset does not matter to the judge.
        let tip = body.model.nominal.link_poses(&body.servos.measured().arm_rad).table_from_tool
            * Tool::DRAWN.tool_from_tip(ToolEnd::Probe);
        let (force_n, layers_above_moved_m) = (reading.force_n - self.zero_n, self.layers_above_moved_m);
        let time_s = Some(reading.at.as_secs_f64());
        let sample = PushSample { time_s, advance_m: self.run.local_m(&tip).x, force_n, layers_above_moved_m };
        self.samples.push(sample);
        let jammed = force_n > (self.attempt.force_limit_n * SLIDING_FORCE_MARGIN).min(HARDEST_PUSH_N);
        if jammed || self.has_rider || layers_above_moved_m > DRAGGING_M {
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
