//! A stepper under the AccelStepper library, with the encoder on its shaft.

use firmware_proto::ar4::{ACCELERATION_DEG_S2, SPEED_DEG_S};

/// A goal this near the encoder's reading is ignored, and the one before it stands.
const IGNORED_STEPS: f64 = 2.0;
/// A motor that is held this far back skips steps.
const SLIP_DEG: f64 = 1.5;
/// Farther than any joint goes.
const ENDLESS_DEG: f64 = 1e6;
const SUBSTEP_S: f64 = 0.001;

/// Its angles are the URDF's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stepper {
    /// The angle at which the encoder reads zero.
    pub origin_deg: f64,
    pub shaft_deg: f64,
    /// As its driver's switches are set.
    steps_per_deg: f64,
    /// How far it truly goes for each degree that the firmware means.
    gain: f64,
    /// How far the pulses have got, and where they are to end.
    pulsed_deg: f64,
    target_deg: f64,
    speed_deg_s: f64,
    top_speed_deg_s: f64,
}

impl Stepper {
    pub fn new(angle_deg: f64, origin_deg: f64, steps_per_deg: f64) -> Self {
        Self {
            origin_deg,
            shaft_deg: angle_deg,
            steps_per_deg,
            gain: 1.0,
            pulsed_deg: angle_deg,
            target_deg: angle_deg,
            speed_deg_s: 0.0,
            top_speed_deg_s: SPEED_DEG_S,
        }
    }

    pub fn firmware_steps_per_deg(&self) -> f64 {
        self.steps_per_deg * self.gain.abs()
    }

    pub fn assume_steps(&mut self, steps_per_deg: f64, is_inverted: bool) {
        self.gain = steps_per_deg / self.steps_per_deg * if is_inverted { -1.0 } else { 1.0 };
    }

    /// At a speed as the firmware means it, until it is told otherwise.
    pub fn run_on(&mut self, speed_deg_s: f64) {
        self.target_deg = ENDLESS_DEG.copysign(speed_deg_s * self.gain);
        self.top_speed_deg_s = speed_deg_s.abs().min(SPEED_DEG_S);
    }

    fn encoder_steps(&self) -> f64 {
        ((self.shaft_deg - self.origin_deg) * self.firmware_steps_per_deg()).trunc()
    }

    pub fn reported_deg(&self) -> f64 {
        self.encoder_steps() / self.firmware_steps_per_deg()
    }

    /// Takes a goal counted as [`Self::reported_deg`] is.
    pub fn aim(&mut self, goal_deg: f64) {
        self.top_speed_deg_s = SPEED_DEG_S;
        let steps = (goal_deg * self.firmware_steps_per_deg()).trunc() - self.encoder_steps();
        if steps.abs() > IGNORED_STEPS {
            self.target_deg = self.setpoint_deg() + self.gain.signum() * steps / self.steps_per_deg;
        }
    }

    pub fn stop_dead(&mut self) {
        (self.target_deg, self.speed_deg_s) = (self.pulsed_deg, 0.0);
    }

    pub fn is_still(&self) -> bool {
        self.pulsed_deg == self.target_deg
    }

    /// It goes as fast as still lets it stop at its target, and overshoots one that comes too near.
    pub fn run(&mut self, elapsed_s: f64) {
        let skipped_deg = self.pulsed_deg - self.pulsed_deg.clamp(self.shaft_deg - SLIP_DEG, self.shaft_deg + SLIP_DEG);
        (self.pulsed_deg, self.target_deg) = (self.pulsed_deg - skipped_deg, self.target_deg - skipped_deg);
        let (acceleration_deg_s2, top_speed_deg_s) =
            (ACCELERATION_DEG_S2 * self.gain.abs(), self.top_speed_deg_s * self.gain.abs());
        let change_deg_s = acceleration_deg_s2 * SUBSTEP_S;
        for _ in 0..(elapsed_s / SUBSTEP_S).round() as usize {
            let left_deg = self.target_deg - self.pulsed_deg;
            // The first and last steps need no ramp.
            let starting_speed_deg_s = (acceleration_deg_s2 / self.steps_per_deg).sqrt();
            if left_deg.abs() * self.steps_per_deg < 0.1 && self.speed_deg_s.abs() < starting_speed_deg_s {
                (self.pulsed_deg, self.speed_deg_s) = (self.target_deg, 0.0);
                return;
            }
            let stoppable_deg_s = (2.0 * acceleration_deg_s2 * left_deg.abs()).sqrt() - change_deg_s;
            let wanted_deg_s = stoppable_deg_s.max(0.0).min(top_speed_deg_s).copysign(left_deg);
            self.speed_deg_s += (wanted_deg_s - self.speed_deg_s).clamp(-change_deg_s, change_deg_s);
            self.pulsed_deg += self.speed_deg_s * SUBSTEP_S;
        }
    }

    /// In whole steps.
    pub fn setpoint_deg(&self) -> f64 {
        (self.pulsed_deg * self.steps_per_deg).round() / self.steps_per_deg
    }
}
