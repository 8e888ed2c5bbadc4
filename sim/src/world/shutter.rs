//! When the camera's frames were taken, and from where. Every size here is a guess.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use physics::STEP_S;
use tower::Pose;

use crate::Errors;
use crate::errors::{Dice, Source};
use crate::render::{Exposure, READOUT_S, Scene};

/// From the middle of a frame's time to its arrival: the usual, how cameras differ, and how one's frames do.
const DELAY_S: f64 = 0.08;
const CAMERAS_SD_S: f64 = 0.01;
const FRAMES_SD_S: f64 = 0.01;
const DELAYS_S: [f64; 2] = [0.04, 0.16];
/// Indoors a webcam keeps each row open for much of a frame's period.
const OPEN_S: [f64; 2] = [0.01, 0.03];
/// People at the table brush the camera's mount this often, on average, and leave it this far off about and along each axis.
const NUDGED_EVERY_S: f64 = 1200.0;
const NUDGE_SD_DEG: f64 = 0.1;
const NUDGE_SD_M: f64 = 0.000_3;

pub(super) struct Shutter {
    dice: Dice,
    usual_delay_s: f64,
    /// Of a frame that arrives now.
    delay_s: f64,
    open_s: f64,
    /// Newest first, and never empty after the first step.
    scenes: VecDeque<Arc<Scene>>,
}

impl Shutter {
    pub fn new(seed: u64, errors: Errors) -> Self {
        let mut dice = Dice::new(seed, errors, Source::Shutter);
        let (delay_s, open_s) = (DELAY_S + dice.normal(CAMERAS_SD_S), dice.between(OPEN_S[0], OPEN_S[1]));
        Self { dice, usual_delay_s: delay_s, delay_s, open_s, scenes: VecDeque::new() }
    }

    /// Call after each step.
    pub fn keep(&mut self, scene: Scene) {
        self.scenes.push_front(Arc::new(scene));
        self.scenes.truncate(steps(DELAYS_S[1]) + self.reach() + 1);
        // Frames arrive in order, so the delay grows by no more than the time that passes.
        let drawn_s = (self.usual_delay_s + self.dice.normal(FRAMES_SD_S)).min(self.delay_s + STEP_S);
        self.delay_s = drawn_s.clamp(DELAYS_S[0], DELAYS_S[1]);
    }

    /// Call once a step. How the camera is moved in its own frame, if someone has just nudged it.
    pub fn nudge(&mut self) -> Option<Pose> {
        let is_nudged = self.dice.between(0.0, NUDGED_EVERY_S) < STEP_S && self.dice.scale > 0.0;
        is_nudged
            .then(|| Pose::new(self.dice.normals([NUDGE_SD_M; 3]), self.dice.normals([NUDGE_SD_DEG.to_radians(); 3])))
    }

    /// At the middle of a frame that arrives now.
    pub fn scene(&self) -> &Scene {
        self.ago(steps(self.delay_s))
    }

    pub fn exposure(&self, now: Duration, table_from_camera: Pose) -> Exposure {
        let (middle, reach) = (steps(self.delay_s), self.reach());
        let scenes = (middle - reach..=middle + reach).rev().map(|ago| Arc::clone(self.ago(ago))).collect();
        Exposure { time_s: now.as_secs_f64(), table_from_camera, open_s: self.open_s, scenes }
    }

    /// The steps that a frame spans each side of its middle.
    fn reach(&self) -> usize {
        if self.dice.scale > 0.0 { steps((READOUT_S + OPEN_S[1]) / 2.0) } else { 0 }
    }

    fn ago(&self, steps: usize) -> &Arc<Scene> {
        &self.scenes[steps.min(self.scenes.len() - 1)]
    }
}

fn steps(time_s: f64) -> usize {
    (time_s / STEP_S).round() as usize
}
