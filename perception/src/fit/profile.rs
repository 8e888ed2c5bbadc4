//! What a picture shows across a piece of edge: steps of colour and thin dark seams, to a fraction of a pixel.

use nalgebra::{Point2, Vector2};

use super::piece::Piece;
use crate::raster::{Colour, Raster, Sum};

/// Samples beyond the reach on each side, used up by smoothing, differences and finding peaks.
const MARGIN: usize = 3;
const LONGEST_REACH_PX: usize = 40;
const MOST_SAMPLES: usize = 2 * (LONGEST_REACH_PX + MARGIN) + 1;
const FEW_SAMPLES: usize = 32;
/// Weighs curvature against slope so that a step and a thin line each give one peak, at their middle.
const LINE_WEIGHT: f32 = 1.3;
/// Contrast is judged against brightness plus this, since noise does not vanish in the dark.
const DARK_LEVEL: f32 = 60.0;
/// Slope per pixel, as a share of brightness, below which an edge is lost in JPEG's rounding.
const FAINTEST: f32 = 0.004;
/// An edge is as likely real as not at these multiples of the usual grain and of the usual edge.
const ABOVE_GRAIN: f32 = 1.6;
const BELOW_EDGES: f32 = 0.25;
/// The chance of a stray edge at any place, however clean the profile looks.
const STRAY: f64 = 0.06;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Peak {
    /// Along the piece's normal.
    pub offset_px: f64,
    strength: f32,
    /// From 0 to 1: how far it looks like the edge of a block.
    pub belief: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub peaks: Vec<Peak>,
    reach_px: f64,
}

/// A line in the picture, and the way in which it is moved to read a profile.
pub(crate) struct Strip {
    pub middle: Point2<f64>,
    /// From the middle to one end.
    pub half: Vector2<f64>,
    /// The share of the line, around its middle, that is not read.
    pub skipped: f64,
    /// A unit vector.
    pub step: Vector2<f64>,
}

impl Profile {
    pub fn measure(raster: &Raster, piece: &Piece, reach_px: f64, faint: f32) -> Self {
        let half = piece.direction * piece.length_px / 2.0;
        Self::along(raster, &Strip { middle: piece.pixel, half, skipped: 0.0, step: piece.normal() }, reach_px, faint)
    }

    pub fn strongest(&self) -> f32 {
        self.peaks.iter().map(|peak| peak.strength).fold(0.0, f32::max)
    }
    /// Averages along each half of the strip and keeps what both halves agree on, which grain,
    /// noise and edges that cross at an angle do not.
    pub fn along(raster: &Raster, strip: &Strip, reach_px: f64, faint: f32) -> Self {
        let reach = (reach_px.ceil() as usize).clamp(2, LONGEST_REACH_PX);
        let count = 2 * (reach + MARGIN) + 1;
        // Most profiles are short, and clearing the room for a long one would take as long as reading them.
        if count <= FEW_SAMPLES {
            Self::read::<FEW_SAMPLES>(raster, strip, reach, faint)
        } else {
            Self::read::<MOST_SAMPLES>(raster, strip, reach, faint)
        }
    }

    fn read<const SAMPLES: usize>(raster: &Raster, strip: &Strip, reach: usize, faint: f32) -> Self {
        let count = (2 * (reach + MARGIN) + 1).min(SAMPLES);
        let first = half_profile::<SAMPLES>(raster, strip, -1.0, count);
        let second = half_profile::<SAMPLES>(raster, strip, 1.0, count);
        let (mut steps, mut energy) = ([0.0_f32; SAMPLES], [0.0_f32; SAMPLES]);
        for at in 2..count - 2 {
            let slope = |row: &[Colour]| (row[at + 2] - row[at - 2] + (row[at + 1] - row[at - 1]) * 2.0) / 8.0;
            let bend = |row: &[Colour]| (row[at + 2] + row[at - 2] - row[at] * 2.0) / 4.0;
            steps[at] = slope(&first).dot(&slope(&second));
            energy[at] = steps[at] + LINE_WEIGHT * bend(&first).dot(&bend(&second));
        }
        let mut peaks = Vec::new();
        for at in MARGIN..count - MARGIN {
            if energy[at] > 0.0 && energy[at] > energy[at - 1] && energy[at] >= energy[at + 1] {
                let brightness = (first[at] + second[at]).sum() / 6.0;
                let is_step = steps[at] > 0.6 * energy[at];
                let shift = if is_step { step_middle(&first, &second, at) } else { summit(&energy[at - 1..=at + 1]) };
                peaks.push(Peak {
                    offset_px: at as f64 - (reach + MARGIN) as f64 + f64::from(shift),
                    strength: (energy[at] / 3.0).sqrt() / (brightness + DARK_LEVEL),
                    belief: 0.0,
                });
            }
        }
        let strongest = peaks.iter().map(|peak| peak.strength).fold(0.0, f32::max);
        for peak in &mut peaks {
            let clear = (peak.strength / FAINTEST.max(faint)).powi(3);
            peak.belief = f64::from(clear / (1.0 + clear) * (peak.strength / strongest).sqrt());
        }
        Self { peaks, reach_px: reach as f64 }
    }

    /// The peak that best fits an edge expected at `offset_px`, and how well from 0 to 1.
    pub fn nearest(&self, offset_px: f64, sd_px: f64) -> Option<(&Peak, f64)> {
        let near = self.peaks.iter().filter(|peak| (peak.offset_px - offset_px).abs() < 3.5 * sd_px);
        near.map(|peak| (peak, peak.belief * bell((peak.offset_px - offset_px) / sd_px)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The odds that an edge lies at `offset_px`, against the profile's peaks lying where they do by chance.
    pub fn odds(&self, offset_px: f64, sd_px: f64) -> f64 {
        let fit = self.nearest(offset_px, sd_px).map_or(0.0, |(_, fit)| fit);
        let clutter: f64 = self.peaks.iter().map(|peak| peak.belief).sum();
        let chance = STRAY + clutter * 2.5 * sd_px / (2.0 * self.reach_px + 1.0);
        fit / chance
    }
}

/// Gauss's bell curve to within 0.01, at a fraction of the cost of `exp`.
fn bell(sds: f64) -> f64 {
    (1.0 - sds * sds / 64.0).max(0.0).powi(32)
}

/// The strength at which an edge is as likely real as not: above the tower's grain, and not far below its edges.
pub(crate) fn faint(raster: &Raster, pieces: &[Piece]) -> f32 {
    let (mut edges, mut grain) = (Vec::new(), Vec::new());
    for piece in pieces.iter().step_by(1 + pieces.len() / 300) {
        let mut peaks = Profile::measure(raster, piece, 0.005 * piece.px_per_m, 0.0).peaks;
        peaks.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        edges.extend(peaks.first().map(|peak| peak.strength));
        grain.extend(peaks.iter().skip(1).map(|peak| peak.strength));
    }
    let median = |mut strengths: Vec<f32>| {
        strengths.sort_by(f32::total_cmp);
        strengths.get(strengths.len() / 2).copied().unwrap_or(0.0)
    };
    (ABOVE_GRAIN * median(grain)).max(BELOW_EDGES * median(edges))
}

#[inline]
fn half_profile<const SAMPLES: usize>(raster: &Raster, strip: &Strip, half: f64, count: usize) -> [Colour; SAMPLES] {
    let lines = ((strip.half.norm() * (1.0 - strip.skipped) / 1.75).round() as usize).clamp(2, 4);
    let mut sums = [Sum::default(); SAMPLES];
    for line in 0..lines {
        let share = strip.skipped + (1.0 - strip.skipped) * (line as f64 + 0.5) / lines as f64;
        let start = strip.middle + strip.half * half * share - strip.step * (count / 2) as f64;
        raster.add_line(start, strip.step, &mut sums[..count]);
    }
    let mut colours = [Colour::zeros(); SAMPLES];
    colours.iter_mut().zip(&sums[..count]).for_each(|(colour, sum)| *colour = sum.mean(lines));
    colours
}

/// How far from `at` a step is steepest. A lens blurs light, not grey levels, so this is judged with the
/// camera's gamma undone; otherwise bright things measure a few tenths of a pixel too large.
fn step_middle(first: &[Colour], second: &[Colour], at: usize) -> f32 {
    let light: [Colour; 7] = std::array::from_fn(|index| {
        let colour = first[at + index - 3] + second[at + index - 3];
        colour.component_mul(&colour)
    });
    summit(&[2, 3, 4].map(|at| (light[at + 2] - light[at - 2] + (light[at + 1] - light[at - 1]) * 2.0).norm_squared()))
}

/// How far from the middle of three energies the parabola through their roots peaks.
fn summit(energies: &[f32]) -> f32 {
    let [before, middle, after] = [0, 1, 2].map(|at| energies[at].max(0.0).sqrt());
    let bend = 2.0 * middle - before - after;
    if bend > 0.0 { (0.5 * (after - before) / bend).clamp(-1.0, 1.0) } else { 0.0 }
}
