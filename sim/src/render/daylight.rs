//! How the picture's brightness and colour change with time and place. Every size here is a guess.

use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Waves as shares of the light, with their periods in seconds. Daylight drifts with the clouds, and most on the window's side.
const DRIFTS: [(f32, f32); 2] = [(0.12, 420.0), (0.05, 53.0)];
/// Of red against blue, for each share of drift.
const DRIFT_COOLNESS: f32 = 0.3;
/// What a camera's exposure and white balance still hunt by, when it does not let them be fixed.
const EXPOSURE_HUNTS: [(f32, f32); 2] = [(0.015, 2.3), (0.015, 3.1)];
const BALANCE_HUNTS: (f32, f32) = (0.015, 7.0);
/// A lamp on the mains lays bands across a rolling shutter's rows: at most this deep, and this many.
const DEEPEST_BANDS: f32 = 0.025;
const BANDS: f32 = 3.3;
/// In about half of such periods, someone's soft shadow crosses the picture.
const SHADOW_PERIOD_S: f32 = 45.0;
const SHADOW_CROSSES_S: f32 = 3.0;
const SHADOW_DEPTHS: std::ops::Range<f32> = 0.1..0.3;
/// In widths of the picture.
const SHADOW_HALF_WIDTH: f32 = 0.4;
/// A share of the light is this share of a grey level's value.
const GAMMA: f32 = 1.0 / 2.2;

pub struct Daylight {
    seed: u64,
    scale: f32,
    phases: [f32; 5],
    bands: f32,
    window_side: f32,
}

/// The light in one frame.
pub struct Moment {
    drift: f32,
    exposure: f32,
    warmth: f32,
    window_side: f32,
    bands: f32,
    band_phase: f32,
    shadow_depth: f32,
    shadow_at: f32,
}

impl Daylight {
    pub fn new(rng: &mut impl Rng, scale: f64) -> Self {
        let (scale, phases) = (scale as f32, std::array::from_fn(|_| rng.random_range(0.0..TAU)));
        let bands = scale * rng.random_range(0.0..DEEPEST_BANDS);
        Self { seed: rng.random(), scale, phases, bands, window_side: rng.random_range(-1.0..1.0) }
    }

    pub fn at(&self, time_s: f64) -> Moment {
        let wave = |index: usize, (size, period_s): (f32, f32)| {
            self.scale * size * (TAU * time_s as f32 / period_s + self.phases[index]).sin()
        };
        let periods = time_s as f32 / SHADOW_PERIOD_S;
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed.wrapping_add(periods as u64));
        let since_s = periods.fract() * SHADOW_PERIOD_S - rng.random_range(0.0..SHADOW_PERIOD_S - SHADOW_CROSSES_S);
        let across = (2.0 * since_s / SHADOW_CROSSES_S - 1.0) * (0.5 + SHADOW_HALF_WIDTH);
        Moment {
            drift: wave(0, DRIFTS[0]) + wave(1, DRIFTS[1]),
            exposure: wave(2, EXPOSURE_HUNTS[0]) + wave(3, EXPOSURE_HUNTS[1]),
            warmth: wave(4, BALANCE_HUNTS),
            window_side: self.window_side,
            bands: self.bands,
            // The mains do not keep step with the frames.
            band_phase: (time_s * 119.3).fract() as f32 * TAU,
            shadow_depth: if rng.random() { self.scale * rng.random_range(SHADOW_DEPTHS) } else { 0.0 },
            shadow_at: 0.5 + if rng.random() { across } else { -across },
        }
    }
}

impl Moment {
    /// What blue, green and red levels are multiplied by, this share of the way across the picture.
    pub fn gains(&self, across: f32) -> [f32; 3] {
        let within = (1.0 - ((across - self.shadow_at) / SHADOW_HALF_WIDTH).powi(2)).max(0.0);
        let drift = self.drift * (1.0 + self.window_side * (across - 0.5));
        let gain = ((1.0 + drift) * (1.0 + self.exposure) * (1.0 - self.shadow_depth * within * within)).powf(GAMMA);
        let warmth = GAMMA * (self.warmth - DRIFT_COOLNESS * drift) / 2.0;
        [gain * (1.0 - warmth), gain, gain * (1.0 + warmth)]
    }

    /// The same for all colours, this share of the way down the sensor.
    pub fn band_gain(&self, down_sensor: f32) -> f32 {
        1.0 + GAMMA * self.bands * (TAU * BANDS * down_sensor + self.band_phase).sin()
    }
}
