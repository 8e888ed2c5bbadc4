//! Whether a part of the picture has kept still.

use super::mask::Mask;
use crate::plane::Plane;

/// A part is still while less than this share of it changes by so many grey levels between frames.
const RESTLESS_SHARE: f64 = 0.005;
const RESTLESS_LEVELS: f32 = 5.0;
/// Three seconds, for which few people hold a hand quite still in the air.
const SETTLED_FRAMES: u8 = 45;

/// Each pixel of a zone, and whether it has changed between two frames by more than the light has.
fn restless<'a>(before: &'a Plane, now: &'a Plane, zone: &'a Mask) -> impl Iterator<Item = (usize, bool)> + 'a {
    let step = |pixel: usize| now.values[pixel] - before.values[pixel];
    let flicker = zone.pixels().map(step).sum::<f32>() / zone.count() as f32;
    zone.pixels().map(move |pixel| (pixel, (step(pixel) - flicker).abs() > RESTLESS_LEVELS))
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
