//! The flaws of a cheap webcam: its lens, and its sensor's noise.

use std::f64::consts::TAU;

use nalgebra::{Point2, Vector2};
use perception::Intrinsics;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::mesh::Vec3;
use tower::vectorised;

/// A moulded lens departs from the five-coefficient model by about this much toward the picture's corners.
const RIPPLE_PX: f64 = 0.3;
/// Even a flawless camera is given this much noise, in grey levels: equal frames would mean that it had frozen.
const LEAST_NOISE: f32 = 0.7;
/// Frame-to-frame change of brightness under mains lighting (sd).
const FLICKER: f32 = 0.004;
const GRAIN_PIXELS: usize = 1 << 15;
pub const TONES: usize = 4096;

pub struct Lens {
    intrinsics: Intrinsics,
    ripple_px: f64,
    ripple_phase_rad: f64,
    /// The share of the light lost 45° from the axis.
    vignette: f32,
    blur_px: f32,
    /// The sRGB byte for each level of light up to white.
    pub tones: Box<[u8; TONES]>,
}

impl Lens {
    pub fn new(rng: &mut impl Rng, intrinsics: Intrinsics, flaws: f64) -> Self {
        let tone = |level: usize| {
            let light = level as f32 / (TONES - 1) as f32;
            let tone = if light < 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
            (255.0 * tone).round() as u8
        };
        Self {
            intrinsics,
            ripple_px: RIPPLE_PX * flaws,
            ripple_phase_rad: rng.random_range(0.0..TAU),
            vignette: rng.random_range(0.1..0.3) * flaws as f32,
            blur_px: 0.35 + rng.random_range(0.25..0.5) * flaws as f32,
            tones: Box::new(std::array::from_fn(tone)),
        }
    }

    pub fn ray(&self, pixel: Point2<f64>) -> Vec3 {
        let corner_px = f64::from(self.intrinsics.width_px).hypot(f64::from(self.intrinsics.height_px)) / 2.0;
        let out = (pixel.coords - Vector2::from(self.intrinsics.centre_px)) / corner_px;
        let ripple = out * self.ripple_px * (1.5 * TAU * out.norm() + self.ripple_phase_rad).sin();
        self.intrinsics.ray(&(pixel + ripple)).cast()
    }

    /// The share of the light that reaches a pixel.
    pub fn passes(&self, x_px: f32, y_px: f32) -> f32 {
        let Intrinsics { centre_px, focal_px, .. } = &self.intrinsics;
        let squared = (x_px - centre_px[0] as f32).powi(2) + (y_px - centre_px[1] as f32).powi(2);
        1.0 / (1.0 + self.vignette * squared * (focal_px[0] as f32).powi(-2))
    }

    /// Weights for a pixel and its neighbours one and two away.
    pub fn blur(&self, shrink: u32) -> [f32; 3] {
        let sigma = self.blur_px / shrink as f32;
        let weights = [0.0, 1.0, 2.0_f32].map(|away| (-0.5 * (away / sigma).powi(2)).exp());
        // Tiny weights are dropped: they would make subnormal numbers, which are slow.
        weights.map(|weight| if weight < 1e-4 { 0.0 } else { weight / (1.0 + 2.0 * (weights[1] + weights[2])) })
    }
}

pub struct Sensor {
    rng: ChaCha8Rng,
    /// Noise of sd 16 for a long row of pixels, from which each row of a frame takes a random stretch.
    grain: Vec<i16>,
    noise: f32,
    flicker: f32,
    pub jpeg_quality: u8,
}

impl Sensor {
    pub fn new(rng: &mut ChaCha8Rng, width_px: u32, flaws: f64) -> Self {
        let flaws = flaws as f32;
        let (noise, loss) = (rng.random_range(1.8..3.5) * flaws, rng.random_range(6.0..14.0) * flaws);
        let mut rng = ChaCha8Rng::from_rng(rng);
        let mut grain = Vec::new();
        let mut normal = || rng.sample::<f32, _>(StandardNormal);
        let mut last = 0.0;
        for _ in 0..GRAIN_PIXELS + width_px as usize {
            // Demosaicing shares noise between neighbours and between colours.
            last = 0.4 * last + 0.8 * normal();
            grain.extend([(); 3].map(|()| (16.0 * (last + 0.5 * normal())) as i16));
        }
        let jpeg_quality = (94.0 - loss).max(30.0) as u8;
        Self { rng, grain, noise: noise.clamp(LEAST_NOISE, 20.0), flicker: FLICKER * flaws, jpeg_quality }
    }

    /// Joins rows of clean pixels into a noisy picture.
    pub fn expose<'a>(&mut self, rows: impl Iterator<Item = &'a [u8]>, shrink: u32, picture: &mut Vec<u8>) {
        // In 64ths of a grey level, so that everything fits in 16 bits.
        let strength = (4.0 * self.noise / (shrink as f32).powf(0.7)).round().max(2.0) as i16;
        let flicker = (4096.0 * self.flicker * self.rng.sample::<f32, _>(StandardNormal)).clamp(-127.0, 127.0) as i16;
        picture.clear();
        for row in rows {
            let grain = &self.grain[3 * self.rng.random_range(0..GRAIN_PIXELS)..];
            add_noise(row, grain, [strength, flicker], picture);
        }
    }
}

vectorised! {
    fn add_noise(row: &[u8], grain: &[i16], scales: [i16; 2], picture: &mut Vec<u8>) {
        let ([strength, flicker], start) = (scales, picture.len());
        picture.resize(start + row.len(), 0);
        for ((noisy, &clean), &grain) in picture[start..].iter_mut().zip(row).zip(grain) {
            let clean = i16::from(clean);
            *noisy = (clean + ((((clean * flicker) >> 6) + grain * strength + 32) >> 6)).clamp(0, 255) as u8;
        }
    }
}
