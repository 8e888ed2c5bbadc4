//! Tells a frozen number from a quiet one, by the noise that this board has shown.

use std::f64::consts::TAU;

/// 0.3 s of samples. No board is called frozen sooner.
const MIN_REPEATS: u32 = 24;
/// A healthy board repeats itself by this chance less than once in a year of play.
const FALSE_ALARM_CHANCE: f64 = 1e-10;
/// Noise is measured over half a second at a time.
const STRETCH_SAMPLES: u32 = 40;
/// Until it is measured: about what the converter alone gives with a 1 kg cell.
const LEAST_LIKELY_NOISE_N: f64 = 0.0002;

#[derive(Clone, Copy, Debug, Default)]
pub struct Stillness {
    previous_n: Option<f64>,
    repeats: u32,
    /// What the last digit of the latest number is worth.
    digit_n: f64,
    /// The smallest change so far. It is the board's true step, whatever digits it prints.
    step_n: Option<f64>,
    stretch_samples: u32,
    stretch_squares_n2: f64,
    /// The variance of the quietest stretch, since motion only adds to it.
    quietest_n2: Option<f64>,
}

impl Stillness {
    /// Keeps only what is known of the board's noise.
    pub fn begin_again(&self) -> Self {
        Self { step_n: self.step_n, quietest_n2: self.quietest_n2, ..Self::default() }
    }

    pub fn take(&mut self, force_n: f64, digit_n: f64) {
        self.digit_n = digit_n;
        let Some(previous_n) = self.previous_n.replace(force_n) else { return };
        let change_n = (force_n - previous_n).abs();
        self.stretch_samples = self.stretch_samples.saturating_add(1);
        if change_n == 0.0 {
            self.repeats = self.repeats.saturating_add(1);
            return;
        }
        self.repeats = 0;
        self.step_n = Some(self.step_n.map_or(change_n, |step_n| step_n.min(change_n)));
        self.stretch_squares_n2 += change_n.powi(2);
        // A stretch ends only on a change, so that a frozen number is never taken for the board's own quiet.
        if self.stretch_samples >= STRETCH_SAMPLES {
            let variance_n2 = self.stretch_squares_n2 / f64::from(self.stretch_samples) / 2.0;
            self.quietest_n2 = Some(self.quietest_n2.map_or(variance_n2, |least_n2| least_n2.min(variance_n2)));
            (self.stretch_samples, self.stretch_squares_n2) = (0, 0.0);
        }
    }

    pub fn has_stood_from_the_start(&self) -> bool {
        self.repeats >= MIN_REPEATS && self.repeats == self.stretch_samples
    }

    pub fn is_frozen(&self) -> bool {
        self.repeats >= MIN_REPEATS && self.chance_of_a_repeat().powf(self.repeats.into()) < FALSE_ALARM_CHANCE
    }

    /// At its highest, with the true force in the middle of a step.
    fn chance_of_a_repeat(&self) -> f64 {
        let (step_n, noise_n2) = match self.step_n.zip(self.quietest_n2) {
            // Flicker between two numbers takes next to no noise, yet its variance is up to half a squared step.
            Some((step_n, quietest_n2)) => (step_n, quietest_n2 - step_n.powi(2) / 2.0),
            None => (self.digit_n, LEAST_LIKELY_NOISE_N.powi(2)),
        };
        if noise_n2 <= 0.0 {
            return 1.0;
        }
        // Pólya's upper bound on the normal distribution's share within half a step.
        (1.0 - (-step_n.powi(2) / (TAU * noise_n2)).exp()).sqrt()
    }
}
