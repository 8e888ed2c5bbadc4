//! One stroke of the probe, felt and watched.

use std::time::Duration;

use arm::{Tool, ToolEnd};
use nalgebra::Point3;
use perception::live::{self, Answer, Job, RIDING_M};
use planner::{Attempt, Probed, PushJudge, PushSample, Verdict};
use tower::{Slot, Tower};

use super::line_up::radial_angle_rad;
use super::look::align;
use crate::control::feed::region_around;
use crate::control::trajectory::Pace;
use crate::event::Activity;
use crate::robot::{ApproachAxis, Context, Eyes, Level, Motion, NEAR_PACE, PosedAxis, Robot, Step, Touch, Tracker};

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

/// Pushes the face that lies `face_m` along an axis on by `push_m`, unless it proves stuck, and withdraws.
pub async fn push(robot: &mut Robot, attempt: &Attempt, axis: &ApproachAxis, face_m: f64, push_m: f64) -> Step<Pushed> {
    // A probe that is longer than drawn meets the face that much sooner.
    let face_m = face_m - (robot.motion.rig.as_built().probe_reach_m - robot.motion.tool().probe.reach_m);
    let table_rad = radial_angle_rad(&robot.motion, &robot.belief, axis);
    let run = robot.belief.posed_at(axis, table_rad);
    let standoff_m = run.at_x(robot.motion.clear_x_m(ToolEnd::Probe), 0.0);
    robot.motion.travel(ToolEnd::Probe, standoff_m, Some(table_rad)).await?;
    align(&robot.motion, &robot.eyes, standoff_m, AIM_TOLERANCE_M).await?;
    robot.belief.touched.push(axis.slot);
    robot.motion.stroke(run.at(face_m - RUN_UP_M, 0.0), NEAR_PACE).await?;

    let gap_m = face_m - run.local_m(&robot.motion.tip()).x;
    let (probed, samples) = creep(robot, attempt, run, face_m + push_m).await?;
    let sprung_m =
        probed.map_or(f64::INFINITY, |probed| probed.force_n / robot.motion.rig.as_built().probe_spring_n_per_m);
    let slid_m = (run.local_m(&robot.motion.tip()).x - face_m - sprung_m).max(0.0);
    robot.belief.slide(*axis, slid_m);
    robot.motion.stroke(run.at_x(robot.motion.clear_x_m(ToolEnd::Probe).min(standoff_m.x), 0.0), NEAR_PACE).await?;
    robot.touch.expect_contact(false);
    let surprise_m = advance_to_contact_m(&samples, &robot.motion.tool()).map(|contact_m| contact_m - gap_m);
    Ok(Pushed { probed, samples, slid_m, surprise_m })
}

/// Creeps into the block until it is judged, and on to `end_m` along the run if it slides.
async fn creep(
    robot: &Robot,
    attempt: &Attempt,
    run: PosedAxis,
    end_m: f64,
) -> Step<(Option<Probed>, Vec<PushSample>)> {
    robot.motion.settle_in_view().await?;
    let mut tracker = start_tracking(&robot.cx, &robot.eyes, &robot.belief.tower(), attempt.take, &run).await?;
    // The rod's own weight on the load cell differs from pose to pose.
    let mut push =
        Push::new(attempt, robot.touch.tare(TARE_TIME).await?, run, robot.motion.rig.as_built().probe_spring_n_per_m);
    robot.touch.expect_contact(true);
    robot.motion.throttle(CREEP_THROTTLE);
    robot.motion.start_stroke(run.at(end_m, 0.0), PUSH_PACE)?;
    let feel = || {
        if let Some(seen) = tracker.poll() {
            tracing::debug!("{:?}: {seen:?}", push.samples.last());
            push.layers_above_moved_m = seen.layers_above_m;
            push.has_rider = is_riding(&seen);
        }
        push.feel(&robot.motion, &robot.touch);
        match push.probed.map(|probed| probed.verdict) {
            Some(Verdict::Loose) => robot.motion.throttle(1.0),
            Some(Verdict::Stuck) => robot.motion.abandon(),
            None => {}
        }
    };
    robot.motion.steer(feel).await?;
    tracker.finish().await?;
    Ok(push.finish())
}

/// A feed of the layers above the block, if the camera can follow them.
pub async fn start_tracking(cx: &Context, eyes: &Eyes, tower: &Tower, pushed: Slot, run: &PosedAxis) -> Step<Tracker> {
    if tower.layer(pushed.layer + 1).next().is_none() {
        return Ok(eyes.tracker(None));
    }
    let (height_m, thickness_m) = (run.table_from_axis.translation.z, tower.size.thickness_m);
    let heights_m = [height_m - 1.5 * thickness_m, height_m + (WATCHED_LAYERS + 0.5) * thickness_m];
    let side_m = tower.size.length_m * 0.6;
    let corners = heights_m.into_iter().flat_map(|z| {
        [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)].map(|(x, y)| Point3::new(x * side_m, y * side_m, z))
    });
    let region = region_around(&eyes.camera, corners).unwrap_or(eyes.whole());
    let view = eyes.view(region).await?;
    let answer = eyes.ask(Job::StartTracking { view, tower: tower.clone(), pushed }).await?;
    if let Answer::Unable(cause) = &answer {
        cx.doing(Activity::JudgingByForce { cause: cause.clone() });
    }
    Ok(eyes.tracker(matches!(answer, Answer::Motion(_)).then_some(region)))
}

pub fn is_riding(motion: &live::Motion) -> bool {
    motion.rider.is_some_and(|rider| rider.travel_m.abs() > RIDING_M)
}

/// How far the probe went from its first sample until it met the block.
fn advance_to_contact_m(samples: &[PushSample], tool: &Tool) -> Option<f64> {
    let touching = samples.iter().find(|sample| sample.force_n > SURE_CONTACT_N)?;
    let overrun_m = SURE_CONTACT_N / tool.probe.spring_n_per_m + FORCE_LAG_S * PUSH_PACE.speed * CREEP_THROTTLE;
    Some(touching.advance_m - samples[0].advance_m - overrun_m)
}

/// The samples of one push, and the verdict so far.
struct Push {
    attempt: Attempt,
    judge: PushJudge,
    zero: Level,
    run: PosedAxis,
    layers_above_moved_m: f64,
    has_rider: bool,
    sampled_at: Duration,
    samples: Vec<PushSample>,
    probed: Option<Probed>,
}

impl Push {
    fn new(attempt: &Attempt, zero: Level, run: PosedAxis, spring_n_per_m: f64) -> Self {
        let attempt = Attempt { force_limit_n: attempt.force_limit_n.min(HARDEST_PUSH_N), ..*attempt };
        let judge = PushJudge::new(&attempt, spring_n_per_m).with_noise(zero.noise_n);
        Self {
            attempt,
            judge,
            zero,
            run,
            layers_above_moved_m: 0.0,
            has_rider: false,
            sampled_at: Duration::ZERO,
            samples: Vec::new(),
            probed: None,
        }
    }

    fn feel(&mut self, motion: &Motion, touch: &Touch) {
        let Some(reading) = touch.latest().filter(|reading| reading.at > self.sampled_at) else { return };
        self.sampled_at = reading.at;
        // The encoders give the advance; the model's fixed offset does not matter to the judge.
        let tip = motion.estimator().nominal.link_poses(&motion.measured().arm_rad).table_from_tool
            * motion.tool().tool_from_tip(ToolEnd::Probe);
        let (force_n, layers_above_moved_m) = (reading.force_n - self.zero.mean_n, self.layers_above_moved_m);
        let time_s = Some(reading.at.as_secs_f64());
        let sample = PushSample { time_s, advance_m: self.run.local_m(&tip).x, force_n, layers_above_moved_m };
        self.samples.push(sample);
        let layers_above_moved_m = self.judge.dragged_m(layers_above_moved_m);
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
            layers_above_moved_m: self.judge.dragged_m(self.layers_above_moved_m),
        };
        (self.probed.or((force_n > LEAST_CONTACT_N.max(self.zero.noise_n)).then_some(slid)), self.samples)
    }
}
