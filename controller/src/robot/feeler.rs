//! The force on the tip during a push: from a load cell, or from a finger's markers.

use std::time::Duration;

use arm::Finger;
use nalgebra::Vector3;
use perception::live::{Answer, Job, ToolSighting};
use tower::Pose;

use super::context::Step;
use super::eyes::Eyes;
use super::motion::Motion;
use super::touch::{Level, Touch};
use crate::control::feed::{Feed, region_around};
use crate::event::Fault;

/// Twelve samples of a load cell, which leaves 1 mN of noise in the zero.
const TARE_TIME: Duration = Duration::from_millis(150);
const TARE_FRAMES: usize = 3;
/// Three frames say little of the noise, which is seldom less than this.
const LEAST_NOISE_N: f64 = 0.003;
/// Around the cards, which the camera has just found.
const CARDS_MARGIN_M: f64 = 0.012;
/// A finger stops once no frame has shown it for this long, and that is a fault after this long.
const BLIND_AFTER: Duration = Duration::from_millis(300);
const LOST_AFTER: Duration = Duration::from_secs(3);
/// How late a load cell shows a touch.
const CELL_LAG_S: f64 = 0.04;

#[derive(Clone, Copy, Debug)]
pub struct Felt {
    pub at: Duration,
    pub force_n: f64,
    /// Where the tip would be if its spring were at rest. From the encoders, it is off by a fixed amount.
    pub free_tip: Pose,
    /// Where the camera saw it, in the same frame as the force.
    pub seen_tip: Option<Pose>,
}

pub struct Feeler {
    pub zero: Level,
    felt_at: Duration,
    /// None with a load cell.
    finger: Option<(Finger, Feed)>,
}

impl Feeler {
    /// For a stroke that will move the tool by this much. Nothing may touch the tip yet.
    pub async fn tared(motion: &Motion, eyes: &Eyes, touch: &Touch, stroke_m: Vector3<f64>) -> Step<Self> {
        let Some(finger) = motion.tool().finger else {
            // The rod's own weight on the load cell differs from pose to pose.
            return Ok(Self { zero: touch.tare(TARE_TIME).await?, felt_at: Duration::ZERO, finger: None });
        };
        let tool = motion.estimator().table_from_tool(&motion.joints_rad());
        let cards = motion.tool().cards().map(|mut card| {
            card.half_extents_m.add_scalar_mut(CARDS_MARGIN_M);
            card.moved(&tool).corners()
        });
        let corners = cards.into_iter().flatten().flat_map(|corner| [corner, corner + stroke_m]);
        let feed = Feed::new(region_around(&eyes.camera, corners).ok_or(Fault::ToolOutOfView)?, Duration::ZERO);
        let zero = Level { mean_n: 0.0, noise_n: 0.0 };
        let (mut feeler, mut forces_n) =
            (Self { zero, felt_at: motion.cx.now(), finger: Some((finger, feed)) }, Vec::new());
        let has_enough = || {
            forces_n.extend(feeler.poll(motion, touch).map(|felt| felt.force_n));
            motion.cx.control_mut().finger_force_n = 0.0;
            (forces_n.len() == TARE_FRAMES).then_some(())
        };
        motion.cx.until(has_enough).await?;
        let zero = Level::of(forces_n);
        Ok(Self { zero: Level { noise_n: zero.noise_n.max(LEAST_NOISE_N), ..zero }, ..feeler })
    }

    /// Call every tick. It gives each reading once.
    pub fn poll(&mut self, motion: &Motion, touch: &Touch) -> Option<Felt> {
        let (now, joints_rad) = (motion.cx.now(), motion.measured().arm_rad);
        let tool_from_tip = motion.tool().tool_from_tip(motion.end);
        let Some((finger, feed)) = &mut self.finger else {
            let reading = touch.latest().filter(|reading| reading.at > self.felt_at)?;
            self.felt_at = reading.at;
            let free_tip = motion.estimator().nominal.link_poses(&joints_rad).table_from_tool * tool_from_tip;
            return Some(Felt {
                at: reading.at,
                force_n: reading.force_n - self.zero.mean_n,
                free_tip,
                seen_tip: None,
            });
        };
        let expected = motion.estimator().table_from_tool(&joints_rad);
        let answer = feed.poll(now, &mut motion.cx.control_mut().mail, |frame| Job::FindTool { frame, expected });
        let Some(Answer::Tool(ToolSighting { table_from_tool, slide_m, .. })) = answer else {
            if now > self.felt_at + LOST_AFTER {
                motion.cx.hold(Fault::FingerUnseen);
            }
            return None;
        };
        self.felt_at = now;
        let force_n =
            finger.force_n(motion.end, motion.rig.as_built().probe_spring_n_per_m, slide_m) - self.zero.mean_n;
        motion.cx.control_mut().finger_force_n = force_n;
        let seen_tip = Some(table_from_tool * Pose::translation(0.0, slide_m, 0.0) * tool_from_tip);
        Some(Felt { at: now, force_n, free_tip: table_from_tool * tool_from_tip, seen_tip })
    }

    /// The guard watches over a load cell, but a finger must wait for the camera by itself.
    pub fn is_blind(&self, now: Duration) -> bool {
        self.finger.is_some() && now > self.felt_at + BLIND_AFTER
    }

    /// How much later the force is than the tip's place that comes with it.
    pub fn lag_s(&self) -> f64 {
        if self.finger.is_some() { 0.0 } else { CELL_LAG_S }
    }

    /// Waits until no frame of it is on its way.
    pub async fn finish(self, motion: &Motion) -> Step {
        let Some((_, mut feed)) = self.finger else { return Ok(()) };
        motion.cx.control_mut().finger_force_n = 0.0;
        motion.cx.until(|| feed.drain(&mut motion.cx.control_mut().mail).then_some(())).await
    }
}
