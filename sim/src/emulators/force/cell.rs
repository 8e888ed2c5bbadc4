//! A 1 kg bar load cell and its HX711, at 80 samples a second.

use std::time::Duration;

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::emulators::ForceTrouble;

const SAMPLE_PERIOD: Duration = Duration::from_micros(12_500);
/// The HX711's filter spans four conversions, so a step takes 50 ms to settle.
const SETTLING_SAMPLES: usize = 4;
const NOISE_N: f64 = 0.003;
const DRIFT_N_PER_MINUTE: f64 = 0.003;
const LOOSE_SCREWS_DRIFT_N_PER_S: f64 = 0.02;
/// The board was last tared in some other pose.
const MAX_ZERO_N: f64 = 0.5;

/// Each as a share of what is typical.
#[derive(Clone, Copy, Debug)]
pub struct Flaws {
    pub noise: f64,
    pub drift: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub at: Duration,
    /// Infinite with a broken bridge. Each board cuts it to its own end of scale.
    pub force_n: f64,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub trouble: Option<ForceTrouble>,
    random: ChaCha8Rng,
    noise_n: f64,
    drift_n_per_s: f64,
    /// Which way it drifts, and which way a broken wire sends it.
    direction: f64,
    zero_n: f64,
    force_n: f64,
    converted_n: f64,
    sensed_until: Duration,
    next_sample: Duration,
    /// The force summed over each of the last conversions, the one under way last.
    impulses_ns: [f64; SETTLING_SAMPLES],
}

impl Cell {
    pub fn new(flaws: Flaws, mut random: ChaCha8Rng) -> Self {
        let direction = if random.random() { 1.0 } else { -1.0 };
        let zero_n = random.random_range(-MAX_ZERO_N..MAX_ZERO_N);
        Self {
            trouble: None,
            random,
            noise_n: flaws.noise * NOISE_N,
            drift_n_per_s: flaws.drift * direction * DRIFT_N_PER_MINUTE / 60.0,
            direction,
            zero_n,
            force_n: 0.0,
            converted_n: zero_n,
            sensed_until: Duration::ZERO,
            next_sample: SAMPLE_PERIOD,
            impulses_ns: [0.0; SETTLING_SAMPLES],
        }
    }

    pub fn now(&self) -> Duration {
        self.sensed_until
    }

    /// The force from [`Self::now`] on.
    pub fn press(&mut self, force_n: f64) {
        self.force_n = force_n;
    }

    /// Runs on to the next conversion, or to `limit` if there is none by then.
    pub fn convert_until(&mut self, limit: Duration) -> Option<Conversion> {
        while self.sensed_until < limit {
            let at = limit.min(self.next_sample);
            self.impulses_ns[SETTLING_SAMPLES - 1] += self.force_n * (at - self.sensed_until).as_secs_f64();
            self.sensed_until = at;
            if at == self.next_sample {
                let impulse_ns = self.impulses_ns.iter().sum::<f64>();
                self.impulses_ns.rotate_left(1);
                self.impulses_ns[SETTLING_SAMPLES - 1] = 0.0;
                self.next_sample += SAMPLE_PERIOD;
                // The converter gives nothing until it has settled once.
                if at >= SAMPLE_PERIOD * SETTLING_SAMPLES as u32 {
                    let mean_n = impulse_ns / (SETTLING_SAMPLES as f64 * SAMPLE_PERIOD.as_secs_f64());
                    return Some(Conversion { at, force_n: self.convert(at, mean_n) });
                }
            }
        }
        None
    }

    fn convert(&mut self, at: Duration, mean_n: f64) -> f64 {
        if self.trouble == Some(ForceTrouble::Drifting) {
            // Tightening the screws stops it, but does not bring the zero back.
            self.zero_n += self.direction * LOOSE_SCREWS_DRIFT_N_PER_S * SAMPLE_PERIOD.as_secs_f64();
        }
        let noise_n = self.noise_n * self.random.sample::<f64, _>(StandardNormal);
        self.converted_n = match self.trouble {
            Some(ForceTrouble::Frozen) => self.converted_n,
            Some(ForceTrouble::Saturated) => self.direction * f64::INFINITY,
            _ => mean_n + self.zero_n + self.drift_n_per_s * at.as_secs_f64() + noise_n,
        };
        self.converted_n
    }
}
