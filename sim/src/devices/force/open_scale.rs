//! A SparkFun OpenScale with a 1 kg bar load cell, set up for probing.

use std::time::Duration;

use firmware_proto::force_line::{Sample, Unit};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::devices::wire::{LinkQuality, Wire};

const SAMPLE_PERIOD: Duration = Duration::from_micros(12_500);
/// The HX711's filter spans four conversions, so a step takes 50 ms to settle.
const SETTLING_SAMPLES: usize = 4;
const NOISE_N: f64 = 0.003;
const DRIFT_N_PER_MINUTE: f64 = 0.003;
/// The board was last tared in some other pose.
const MAX_ZERO_N: f64 = 0.5;
/// The converter's range, at about twice the cell's rating.
const SATURATION_N: f64 = 20.0;
const NEWTONS_PER_KG: f64 = 9.80665;
const DECIMALS: u8 = 4;
const BANNER: &[u8] = b"\r\nSerial Load Cell Converter version 1.2\r\nPress x to bring up settings\r\nReadings:\r\n";

#[derive(Clone, Debug)]
pub struct OpenScale {
    wire: Wire,
    random: ChaCha8Rng,
    noise_n: f64,
    drift_n_per_s: f64,
    zero_n: f64,
    force_n: f64,
    sensed_until: Duration,
    next_sample: Duration,
    /// The force summed over each of the last conversions, the one under way last.
    impulses_ns: [f64; SETTLING_SAMPLES],
}

impl OpenScale {
    /// `noise` scales the noise and the drift: 0 for none, 1 for typical, 2 for harsh. The zero is always off.
    pub fn new(noise: f64, quality: LinkQuality, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut wire = Wire::new(quality, random.random());
        wire.send(Duration::ZERO, BANNER);
        let direction = if random.random() { 1.0 } else { -1.0 };
        Self {
            wire,
            noise_n: noise * NOISE_N,
            drift_n_per_s: noise * direction * DRIFT_N_PER_MINUTE / 60.0,
            zero_n: random.random_range(-MAX_ZERO_N..MAX_ZERO_N),
            random,
            force_n: 0.0,
            sensed_until: Duration::ZERO,
            next_sample: SAMPLE_PERIOD,
            impulses_ns: [0.0; SETTLING_SAMPLES],
        }
    }

    /// The force on the cell from `now` on.
    pub fn sense(&mut self, now: Duration, force_n: f64) {
        self.convert_until(now);
        self.force_n = force_n;
    }

    /// The bytes that have reached the host by `now`.
    pub fn read(&mut self, now: Duration) -> Vec<u8> {
        self.convert_until(now);
        self.wire.arrived(now)
    }

    fn convert_until(&mut self, now: Duration) {
        while self.sensed_until < now {
            let until = now.min(self.next_sample);
            self.impulses_ns[SETTLING_SAMPLES - 1] += self.force_n * (until - self.sensed_until).as_secs_f64();
            self.sensed_until = until;
            if until == self.next_sample {
                // The converter gives nothing until it has settled once.
                if until >= SAMPLE_PERIOD * SETTLING_SAMPLES as u32 {
                    self.print(until);
                }
                self.impulses_ns.rotate_left(1);
                self.impulses_ns[SETTLING_SAMPLES - 1] = 0.0;
                self.next_sample += SAMPLE_PERIOD;
            }
        }
    }

    fn print(&mut self, time: Duration) {
        let mean_n = self.impulses_ns.iter().sum::<f64>() / (SETTLING_SAMPLES as f64 * SAMPLE_PERIOD.as_secs_f64());
        let noise_n = self.noise_n * self.random.sample::<f64, _>(StandardNormal);
        let force_n = mean_n + self.zero_n + self.drift_n_per_s * time.as_secs_f64() + noise_n;
        let sample = Sample {
            value: force_n.clamp(-SATURATION_N, SATURATION_N) / NEWTONS_PER_KG,
            decimals: DECIMALS,
            unit: Some(Unit::Kilograms),
            stamp_ms: Some(time.as_millis() as u32),
        };
        let mut line = sample.to_string().into_bytes();
        if self.wire.mishap() {
            self.wire.damage(&mut line);
        }
        self.wire.send(time, &line);
    }
}
