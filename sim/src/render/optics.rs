//! The flaws of a cheap webcam: its lens, and its sensor's noise.

use std::f64::consts::TAU;

use nalgebra::{Point2, Vector2};
use perception::{Intrinsics, Region};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::daylight::Moment;
use super::exposure::is_on_its_side;
use super::mesh::Vec3;
use tower::vectorised;

/// A moulded lens departs from the five-coefficient model by about this much toward the picture's corners.
const RIPPLE_PX: f64 = 0.3;
/// Even a flawless camera is given this much noise, in grey levels: equal frames would mean that it had frozen.
const LEAST_NOISE: f32 = 0.7;
/// Gains are kept in these parts of one.
const UNIT_GAIN: f32 = 4096.0;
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
        Self { rng, grain, noise: noise.clamp(LEAST_NOISE, 20.0), jpeg_quality }
    }

    /// Puts the light of the moment, and noise, on the clean pixels of a region.
    pub fn expose(&mut self, picture: &mut [u8], region: &Region, intrinsics: &Intrinsics, light: &Moment) {
        // In 64ths of a grey level.
        let strength = (4.0 * self.noise / (region.shrink as f32).powf(0.7)).round().max(2.0) as i16;
        let share =
            |start_px: u32, index: u32, whole_px: u32| (start_px + index * region.shrink) as f32 / whole_px as f32;
        let bands_run_down = is_on_its_side(intrinsics);
        let column = |index: u32| {
            let across = share(region.x_px, index, intrinsics.width_px);
            let band = if bands_run_down { light.band_gain(across) } else { 1.0 };
            light.gains(across).map(|gain| (gain * band * UNIT_GAIN) as i16)
        };
        let gains: Vec<i16> = (0..region.width_px / region.shrink).flat_map(column).collect();
        for (index, row) in (0..).zip(picture.chunks_exact_mut(gains.len())) {
            let band =
                if bands_run_down { 1.0 } else { light.band_gain(share(region.y_px, index, intrinsics.height_px)) };
            let grain = &self.grain[3 * self.rng.random_range(0..GRAIN_PIXELS)..];
            expose_row(row, &gains, grain, [((band - 1.0) * UNIT_GAIN) as i16, strength]);
        }
    }
}

/// Makes `picture` the mean of these rows and the `earlier` pictures that it is the mean of.
pub fn blend<'a>(rows: impl Iterator<Item = &'a [u8]>, earlier: u16, picture: &mut Vec<u8>) {
    let (share, mut start) = (256 / (earlier + 1), 0);
    for row in rows {
        match picture.get_mut(start..start + row.len()) {
            None => picture.extend_from_slice(row),
            Some(mean) => mean.iter_mut().zip(row).for_each(|(mean, &level)| {
                *mean = ((u16::from(*mean) * (256 - share) + u16::from(level) * share + 128) >> 8) as u8;
            }),
        }
        start += row.len();
    }
}

vectorised! {
    fn expose_row(row: &mut [u8], gains: &[i16], grain: &[i16], scales: [i16; 2]) {
        let [band, strength] = scales;
        for ((level, &gain), &grain) in row.iter_mut().zip(gains).zip(grain) {
            // The high half of a product of 16-bit numbers is one instruction.
            let lit = ((i32::from(i16::from(*level) << 7) * i32::from((gain + band) << 2)) >> 16) as i16;
            *level = ((lit + ((grain * strength) >> 1) + 16) >> 5).clamp(0, 255) as u8;
        }
    }
}
