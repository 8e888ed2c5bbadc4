//! Whether a part of the picture has kept still.

use super::mask::Mask;
use crate::plane::{Plane, median};

/// A part is still while less than this share of it changes by so many grey levels between frames.
const RESTLESS_SHARE: f64 = 0.005;
const RESTLESS_LEVELS: f32 = 5.0;
/// Three seconds, for which few people hold a hand quite still in the air.
const SETTLED_FRAMES: u8 = 45;

/// A larger step between two frames says nothing of the light.
const LIGHT_LEVELS: f32 = 20.0;
/// A brighter pixel may be clipped in one of its colours, and then follows only part of a change in the light.
const CLIPPED_LEVEL: f32 = 215.0;
/// On a noisy camera a change must also be this many times the usual one, which is four standard deviations.
const NOISE_MEDIANS: f32 = 6.0;
/// But no more than this, lest a hand that fills the zone pass for noise.
const MOST_RESTLESS_LEVELS: f32 = 10.0;

/// By what share the light has changed between two frames, in each column and then in each row. Mains flicker lies in bands
/// along one or the other, and a passing shadow is wide enough to look like one.
fn changes_of_light(before: &Plane, now: &Plane) -> [Vec<f32>; 2] {
    let (mut steps, mut levels) = (vec![0.0_f32; now.width], vec![1.0_f32; now.width]);
    let rows = || (0..now.height).map(|y| before.row(y).iter().zip(now.row(y)));
    for row in rows().step_by(3) {
        for ((step, level), (before, now)) in steps.iter_mut().zip(&mut levels).zip(row) {
            let counts = f32::from(((now - before).abs() < LIGHT_LEVELS) & (*before < CLIPPED_LEVEL));
            (*step, *level) = (*step + counts * (now - before), *level + counts * before);
        }
    }
    let columns: Vec<f32> = steps.iter().zip(levels).map(|(step, level)| step / level).collect();
    let left_in = |row: std::iter::Zip<std::slice::Iter<f32>, std::slice::Iter<f32>>| {
        let left = row.zip(&columns).step_by(4).map(|((before, now), share)| (now - before * (1.0 + share), before));
        let (step, level) = left
            .filter(|&(step, &before)| step.abs() < LIGHT_LEVELS && before < CLIPPED_LEVEL)
            .fold((0.0, 1.0), |(steps, levels), (step, level)| (steps + step, levels + level));
        step / level
    };
    let rows = rows().map(left_in).collect();
    [columns, rows]
}

/// Each pixel of a zone, and whether it has changed between two frames by more than the light has.
fn restless<'a>(before: &'a Plane, now: &'a Plane, zone: &'a Mask) -> impl Iterator<Item = (usize, bool)> + 'a {
    let [columns, rows] = changes_of_light(before, now);
    let change = move |pixel: usize| {
        let (before, now, share) =
            (before.values[pixel], now.values[pixel], columns[pixel % now.width] + rows[pixel / now.width]);
        let lit = before * (1.0 + share);
        let unlit = if before < CLIPPED_LEVEL { lit } else { before };
        (now - now.clamp(lit.min(unlit), lit.max(unlit))).abs()
    };
    let most =
        (NOISE_MEDIANS * median(zone.pixels().step_by(7).map(&change))).clamp(RESTLESS_LEVELS, MOST_RESTLESS_LEVELS);
    zone.pixels().map(move |pixel| (pixel, change(pixel) > most))
}

fn is_few(pixels: usize, zone: &Mask) -> bool {
    pixels as f64 <= RESTLESS_SHARE * zone.count() as f64
}

pub fn is_at_rest(before: &Plane, now: &Plane, zone: &Mask) -> bool {
    is_few(restless(before, now, zone).filter(|&(_, is_restless)| is_restless).count(), zone)
}

/// A hand that was there before the first frame is part of the backdrop, and shows only by never keeping still.
/// The pixels need not all be still at once, so that someone who walks by in the background only delays it.
#[derive(Default)]
pub struct Settling {
    /// For how many frames each pixel has been still, up to the first time that this was enough.
    still_frames: Vec<u8>,
    is_settled: bool,
}

impl Settling {
    /// Whether all of the zone has been still for long enough by now.
    pub fn add(&mut self, before: &Plane, now: &Plane, zone: &Mask) -> bool {
        if !self.is_settled {
            self.still_frames.resize(now.values.len(), 0);
            for (pixel, is_restless) in restless(before, now, zone) {
                let frames = &mut self.still_frames[pixel];
                if *frames < SETTLED_FRAMES {
                    *frames = if is_restless { 0 } else { *frames + 1 };
                }
            }
            self.is_settled =
                is_few(zone.pixels().filter(|&pixel| self.still_frames[pixel] < SETTLED_FRAMES).count(), zone);
        }
        self.is_settled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frame at which a scene has settled, if a bright bar stands at this column in each.
    fn settles_at(column_in: impl Fn(usize) -> usize) -> Option<usize> {
        let frame = |number| {
            let values = (0..400).map(|pixel| if pixel % 40 == column_in(number) { 200.0 } else { 100.0 }).collect();
            Plane { width: 40, height: 10, values }
        };
        let (zone, mut settling) = (Mask { width: 40, bits: vec![true; 400] }, Settling::default());
        (1..300).find(|&number| settling.add(&frame(number - 1), &frame(number), &zone))
    }

    #[test]
    fn what_trembles_in_one_place_never_settles_and_what_passes_by_only_delays_it() {
        assert_eq!(settles_at(|_| 5), Some(45));
        assert_eq!(settles_at(|number| 5 + number / 20 % 2), None);
        // The last column to be disturbed before it has settled is the twelfth, which the bar leaves at frame 48.
        assert_eq!(settles_at(|number| number / 4 % 40), Some(48 + 45));
    }
}
