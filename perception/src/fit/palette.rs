//! Colours as brightness and hue, and how likely one is among examples.

use nalgebra::{Point3, Vector3};

use super::scene::Scene;
use crate::raster::Colour;

/// The density of a colour about which nothing is known, per unit of brightness and of both hues.
pub(super) const ANY_COLOUR: f32 = 0.5;
/// Half the side of the square that a spot covers.
const SPOT_M: f64 = 0.0018;
/// Added to every channel, so that noise does not decide the hue of black.
const BLACK_LEVEL: f32 = 12.0;

/// The logarithm of brightness, and two coordinates of hue that shade leaves alone.
pub(super) type Tone = Vector3<f32>;

/// How a colour may differ from an example.
#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub brighter: f32,
    pub brightness_sd: f32,
    pub hue_sd: f32,
}

/// Weighted examples, each from a layer.
#[derive(Default)]
pub(super) struct Palette(Vec<(usize, Tone, f32)>);

impl FromIterator<(usize, Tone, f32)> for Palette {
    fn from_iter<I: IntoIterator<Item = (usize, Tone, f32)>>(examples: I) -> Self {
        Self(examples.into_iter().collect())
    }
}

impl Palette {
    pub fn add(&mut self, layer: usize, tone: Tone, weight: f32) {
        self.0.push((layer, tone, weight));
    }

    pub fn mean(&self, value: impl Fn(&Tone) -> f32) -> f32 {
        let weights: f32 = self.0.iter().map(|example| example.2).sum();
        self.0.iter().map(|(_, tone, weight)| weight * value(tone)).sum::<f32>() / weights.max(1e-6)
    }

    /// A kernel widened to match how much the examples differ, up to three times.
    pub fn widened(&self, kernel: Kernel) -> Kernel {
        let spread = |axis: usize| {
            let middle = self.mean(|tone| tone[axis]);
            self.mean(|tone| (tone[axis] - middle).abs())
        };
        let at_least = |least: f32, spread: f32| (0.8 * spread).clamp(least, 3.0 * least);
        Kernel {
            brightness_sd: at_least(kernel.brightness_sd, spread(0)),
            hue_sd: at_least(kernel.hue_sd, spread(1).max(spread(2))),
            ..kernel
        }
    }

    /// A density for each kernel, leaving out one layer's examples so that it cannot vouch for itself.
    pub fn densities<const N: usize>(&self, tone: &Tone, without: Option<usize>, kernels: [Kernel; N]) -> [f32; N] {
        // Student's kernel with five degrees of freedom: cheaper than Gauss's, and kinder to odd colours.
        const PEAK: f32 = 0.0725;
        let sharpness = kernels.map(|kernel| [kernel.brightness_sd, kernel.hue_sd].map(|sd| 0.2 / (sd * sd)));
        let (mut sums, mut weights) = ([0.0; N], 1e-6);
        for (_, example, weight) in self.0.iter().filter(|example| Some(example.0) != without) {
            let apart = tone - example;
            let hue = apart.y * apart.y + apart.z * apart.z;
            for index in 0..N {
                let far =
                    1.0 + (apart.x - kernels[index].brighter).powi(2) * sharpness[index][0] + hue * sharpness[index][1];
                sums[index] += weight / (far * far).powi(2);
            }
            weights += weight;
        }
        std::array::from_fn(|index| {
            PEAK * sums[index] / (weights * kernels[index].brightness_sd * kernels[index].hue_sd.powi(2))
        })
    }
}

/// The colour around a point, without its darkest and brightest parts, which may be print or glints.
pub(super) fn tone_at(scene: &Scene, point_m: &Point3<f64>) -> Option<Tone> {
    let pixel = scene.clear_pixel(point_m)?.cast::<f32>();
    let step_px = (SPOT_M * scene.px_per_m(point_m)) as f32;
    let mut samples: [Colour; 9] = std::array::from_fn(|index| {
        // Turned a little, so that no three samples lie on one line of grain.
        let (right, down) = ((index % 3) as f32 - 1.0, (index / 3) as f32 - 1.0);
        scene
            .shot
            .raster
            .sample(pixel.x + step_px * (0.75 * right + 0.25 * down), pixel.y + step_px * (0.75 * down - 0.25 * right))
    });
    samples.sort_unstable_by_key(|colour| colour.sum() as u32);
    let colour = (samples[3..8].iter().sum::<Colour>() / 5.0).xyz().add_scalar(BLACK_LEVEL);
    let total = colour.sum();
    Some(Tone::new(total.ln(), (colour.z - colour.x) / total, 0.6 * (2.0 * colour.y - colour.x - colour.z) / total))
}
