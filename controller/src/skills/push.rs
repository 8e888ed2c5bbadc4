//! One stroke of the probe, felt and watched.

use super::line_up::pushing_angle_rad;
use super::look::see_tool;
use crate::robot::{Feeler, Felt};
use tower::geometry::yaw_rad;

use arm::Tool;
use nalgebra::Point3;
use perception::live::{self, Answer, Job, RIDING_M};
use planner::{Attempt, Probed, PushJudge, PushSample, Verdict};
use tower::{Slot, Tower};

use super::faces::sunk_m;
use super::look::align;
use crate::control::feed::region_around;
use crate::control::trajectory::Pace;
use crate::event::Activity;
use crate::robot::{ApproachAxis, Context, Eyes, Level, NEAR_PACE, PosedAxis, Robot, Step, Tracker};

/// How a tool pushes.
#[derive(Clone, Copy)]
pub struct Manner {
    /// The creep starts this far from the block, which covers the errors of arm and camera together.
    pub run_up_m: f64,
    /// Once the block is known to slide.
    pace: Pace,
    hardest_n: f64,
    /// A sliding block may catch for a moment, so it is given up on only at this many times its limit.
    sliding_margin: f64,
    /// And never below this, which a free block that is bowed can take as its thick end goes through.
    wedging_n: f64,
}

/// The hardest push is under the guard's limit, with room for lag.
const WITH_LOAD_CELL: Manner = Manner {
    run_up_m: 0.003,
    pace: Pace { speed: 0.018, acceleration: 0.2 },
    hardest_n: 0.9,
    sliding_margin: 1.6,
    wedging_n: 0.3,
};
/// The camera is late by a fifth of a second, in which a block that jams must not bring the carriage to its stop.
/// The margin is wider, since friction at the tip adds to what a carriage reads, and no block can be pushed back.
const WITH_FINGER: Manner = Manner {
    run_up_m: 0.005,
    pace: Pace { speed: 0.013, acceleration: 0.2 },
    hardest_n: 0.28,
    sliding_margin: 2.2,
    wedging_n: 0.0,
};
/// Until a block is judged. Sensor and servo lag then add only 0.05 N after the verdict.
const CREEP_M_S: f64 = 0.005;
/// The rod has 5 mm to spare, but an off-centre push turns the block.
const AIM_TOLERANCE_M: f64 = 0.0012;
/// Where the camera sees how far the block has gone, the stroke may be this much longer than planned.
const RESERVE_M: f64 = 0.005;
/// From the tower's nearest corner. The probe's housing is then 6 mm from it.
pub const LONGEST_PUSH_M: f64 = 0.034;
/// What the spring gives at most behind a free block, for which every stroke allows.
const FREE_GIVE_M: f64 = 0.0015;
/// Less than the lightest block's friction: the probe met nothing.
const LEAST_CONTACT_N: f64 = 0.012;
/// Six times the sensor's noise.
const SURE_CONTACT_N: f64 = 0.018;
/// Layers that have shifted this far are being dragged, not just rocked.
const DRAGGING_M: f64 = 0.0015;
/// Even a forced block is given up once they have gone this far, since they would not stand.
const FORCED_DRAGGING_M: f64 = 0.006;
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

impl Manner {
    pub fn of(tool: &Tool) -> Self {
        if tool.finger.is_some() { WITH_FINGER } else { WITH_LOAD_CELL }
    }

    /// Whether the tool has to give up sooner than the attempt asks.
    pub fn is_too_weak_for(&self, attempt: &Attempt) -> bool {
        attempt.force_limit_n > self.hardest_n
    }
}

/// Brings the tip onto an axis, clear of the tower, and corrects it by the camera. Returns the axis as it then lies.
pub async fn line_up_with(robot: &mut Robot, axis: &ApproachAxis) -> Step<PosedAxis> {
    let table_rad = pushing_angle_rad(&robot.motion, &robot.belief, axis);
    let run = robot.belief.posed_at(axis, table_rad);
    let standoff_m = robot.motion.standoff_m(&run);
    robot.motion.travel(robot.motion.end_for(&run), standoff_m, Some(table_rad)).await?;
    if robot.motion.tool().finger.is_some() {
        // The waist turns on through the whole stroke, and so corrects the aim on the way.
        see_tool(&robot.motion, &robot.eyes).await?;
    } else {
        align(&robot.motion, &robot.eyes, standoff_m, AIM_TOLERANCE_M).await?;
    }
    Ok(run)
}

/// Pushes the face that lies `face_m` along an axis on by `push_m`, unless it proves stuck, and withdraws.
pub async fn push(robot: &mut Robot, attempt: &Attempt, axis: &ApproachAxis, face_m: f64, push_m: f64) -> Step<Pushed> {
    // A probe that is longer than drawn meets the face that much sooner.
    let face_m = face_m - (robot.motion.rig.as_built().probe_reach_m - robot.motion.tool().probe.reach_m);
    let run = line_up_with(robot, axis).await?;
    let standoff_m = robot.motion.standoff_m(&run);
    robot.belief.touched.push(axis.slot);
    robot.motion.stroke(run.at(face_m - Manner::of(&robot.motion.tool()).run_up_m, 0.0), NEAR_PACE).await?;
    let pushed = creep(robot, attempt, axis, run, face_m, push_m).await?;
    robot.belief.slide(*axis, pushed.slid_m);
    let clear_m = robot.motion.standoff_m(&run);
    robot.motion.stroke(if clear_m.x < standoff_m.x { clear_m } else { standoff_m }, NEAR_PACE).await?;
    robot.touch.expect_contact(false);
    Ok(pushed)
}

/// Creeps into the block until it is judged, and pushes it on if it slides.
async fn creep(
    robot: &Robot,
    attempt: &Attempt,
    axis: &ApproachAxis,
    run: PosedAxis,
    face_m: f64,
    push_m: f64,
) -> Step<Pushed> {
    let Robot { cx, motion, eyes, touch, belief } = robot;
    let gap_m = face_m - run.local_m(&motion.tip()).x;
    let (manner, spring_n_per_m) = (Manner::of(&motion.tool()), motion.rig.as_built().probe_spring_n_per_m);
    // A loaded block lags behind the stroke by what the spring gives, so the stroke is longer, and is ended by feel.
    let give_m = (attempt.force_limit_n.min(manner.hardest_n) / spring_n_per_m - FREE_GIVE_M).max(0.0);
    let sunk_m = sunk_m(&belief.tower(), axis);
    let reserve_m = motion.tool().finger.map_or(give_m.min(LONGEST_PUSH_M - push_m - sunk_m).max(0.0), |_| RESERVE_M);
    let end_m = run.at(face_m + push_m + reserve_m, 0.0);
    motion.settle_in_view().await?;
    let mut tracker = start_tracking(cx, eyes, &belief.tower(), attempt.take, &run).await?;
    let mut feeler = Feeler::tared(motion, eyes, touch, end_m - motion.tip().translation.vector).await?;
    let mut push =
        Push::new(attempt, manner, feeler.zero, run, spring_n_per_m, attempt.is_forced(motion.rig.blocks().size));
    let coasting_m = manner.pace.speed * (motion.rig.camera.latency_s + motion.rig.arm.lag_s) * motion.speed_share();
    let braking_m = manner.pace.speed * motion.rig.arm.lag_s * motion.speed_share();
    touch.expect_contact(true);
    motion.throttle(CREEP_M_S / manner.pace.speed);
    motion.start_stroke(end_m, manner.pace)?;
    let feel = || {
        if let Some(seen) = tracker.poll() {
            tracing::debug!("{:?}: {seen:?}", push.samples.last());
            push.layers_above_moved_m = seen.layers_above_m;
            push.has_rider = ride_m(&seen) > push.dragging_m.max(RIDING_M);
        }
        if let Some(felt) = feeler.poll(motion, touch) {
            push.add(felt);
        }
        match push.probed.map(|probed| probed.verdict) {
            Some(Verdict::Stuck) => motion.abandon(),
            _ if push.seen_slide_m() > Some(push_m - coasting_m) => motion.abandon(),
            _ if push.seen_m.is_none() && reserve_m > 0.0 && push.felt_slide_m(gap_m) > push_m - braking_m => {
                motion.abandon()
            }
            _ if feeler.is_blind(cx.now()) => motion.throttle(0.0),
            Some(Verdict::Loose) => motion.throttle(1.0),
            None => motion.throttle(CREEP_M_S / manner.pace.speed),
        }
    };
    motion.steer(feel).await?;
    tracker.finish().await?;
    let overrun_m = SURE_CONTACT_N / motion.tool().probe.spring_n_per_m + feeler.lag_s() * CREEP_M_S;
    feeler.finish(motion).await?;

    let (probed, touching) = (push.verdict(), push.samples.iter().find(|sample| sample.force_n > SURE_CONTACT_N));
    let surprise_m = match push.seen_m {
        Some([contact_m, _]) => Some(contact_m - face_m),
        None => touching.map(|touching| touching.advance_m - push.samples[0].advance_m - overrun_m - gap_m),
    };
    let met_m = push.seen_m.map_or(face_m, |[contact_m, _]| contact_m);
    let last_n = push.samples.last().map_or(0.0, |sample| sample.force_n);
    let held_n = |probed: Probed| if probed.verdict == Verdict::Loose { last_n } else { probed.force_n };
    let sprung_m = probed.map_or(f64::INFINITY, |probed| held_n(probed) / spring_n_per_m);
    let slid_m = (run.local_m(&motion.tip()).x - met_m - sprung_m).max(0.0);
    Ok(Pushed { probed, samples: push.samples, slid_m, surprise_m })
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
    let answer = eyes
        .ask(Job::StartTracking { view, tower: tower.clone(), pushed, heading_rad: yaw_rad(&run.table_from_axis) })
        .await?;
    if let Answer::Unable(cause) = &answer {
        cx.doing(Activity::JudgingByForce { cause: cause.clone() });
    }
    Ok(eyes.tracker(matches!(answer, Answer::Motion(_)).then_some(region)))
}

/// How much farther a block that touches the pushed one has gone than the tower has rocked.
pub fn ride_m(motion: &live::Motion) -> f64 {
    motion.rider.map_or(0.0, |rider| (rider.travel_m.abs() - motion.layers_above_m).max(0.0))
}

/// The samples of one push, and the verdict so far.
struct Push {
    attempt: Attempt,
    manner: Manner,
    judge: PushJudge,
    zero: Level,
    run: PosedAxis,
    spring_n_per_m: f64,
    layers_above_moved_m: f64,
    has_rider: bool,
    /// How far it lets other blocks be dragged.
    dragging_m: f64,
    /// Along the run, where the camera saw the tip as it met the block, and where it saw it last.
    seen_m: Option<[f64; 2]>,
    samples: Vec<PushSample>,
    probed: Option<Probed>,
}

impl Push {
    fn new(
        attempt: &Attempt,
        manner: Manner,
        zero: Level,
        run: PosedAxis,
        spring_n_per_m: f64,
        is_forced: bool,
    ) -> Self {
        let attempt = Attempt { force_limit_n: attempt.force_limit_n.min(manner.hardest_n), ..*attempt };
        let judge = PushJudge::new(&attempt, spring_n_per_m).with_noise(zero.noise_n);
        Self {
            attempt,
            judge,
            zero,
            run,
            spring_n_per_m,
            layers_above_moved_m: 0.0,
            has_rider: false,
            dragging_m: if is_forced { FORCED_DRAGGING_M } else { DRAGGING_M },
            seen_m: None,
            manner,
            samples: Vec::new(),
            probed: None,
        }
    }

    /// How far the block has gone, if it lay `gap_m` from where the stroke began.
    fn felt_slide_m(&self, gap_m: f64) -> f64 {
        let Some((first, last)) = self.samples.first().zip(self.samples.last()) else { return 0.0 };
        last.advance_m - first.advance_m - gap_m - last.force_n / self.spring_n_per_m
    }

    fn seen_slide_m(&self) -> Option<f64> {
        self.seen_m.map(|[contact_m, last_m]| last_m - contact_m)
    }

    fn add(&mut self, Felt { at, force_n, free_tip, seen_tip }: Felt) {
        if let Some(along_m) = seen_tip.map(|tip| self.run.local_m(&tip).x) {
            let contact_m =
                self.seen_m.map(|[contact_m, _]| contact_m).or((force_n > SURE_CONTACT_N).then_some(along_m));
            self.seen_m = contact_m.map(|contact_m| [contact_m, along_m]);
        }
        let (time_s, layers_above_moved_m) = (Some(at.as_secs_f64()), self.layers_above_moved_m);
        let sample = PushSample { time_s, advance_m: self.run.local_m(&free_tip).x, force_n, layers_above_moved_m };
        self.samples.push(sample);
        let layers_above_moved_m = self.judge.dragged_m(layers_above_moved_m);
        let catching_n = (self.attempt.force_limit_n * self.manner.sliding_margin).max(self.manner.wedging_n);
        let jammed = force_n > catching_n.min(self.manner.hardest_n);
        if jammed || self.has_rider || layers_above_moved_m > self.dragging_m {
            self.probed =
                Some(Probed { slot: self.attempt.take, verdict: Verdict::Stuck, force_n, layers_above_moved_m });
        } else if self.probed.is_none() {
            self.probed = self.judge.add(sample);
        }
    }

    /// A block that went the whole way unjudged did slide, unless the probe never met it.
    fn verdict(&self) -> Option<Probed> {
        let later = &self.samples[self.samples.len() / 2..];
        let force_n = later.iter().map(|sample| sample.force_n).sum::<f64>() / later.len().max(1) as f64;
        let slid = Probed {
            slot: self.attempt.take,
            verdict: Verdict::Loose,
            force_n,
            layers_above_moved_m: self.judge.dragged_m(self.layers_above_moved_m),
        };
        self.probed.or((force_n > LEAST_CONTACT_N.max(self.zero.noise_n)).then_some(slid))
    }
}
