//! The scene as it usually looks, and how a frame differs from it.

use std::sync::LazyLock;

use super::mask::Mask;
use crate::plane::{Window, median};
use tower::vectorised;

/// Smaller changes, in grey levels, are noise and JPEG.
const NOISE_LEVELS: f32 = 9.0;
/// The most that a shadow changes the logarithm of a grey level.
const DEEPEST_SHADOW: f32 = 0.8;
/// The change of hue that is only noise, and that a shadow adds for each unit of its depth:
/// from warm to cool, as between a lamp and daylight, and from green to purple.
const WARMTH: (f32, f32) = (0.07, 0.55);
const TINT: (f32, f32) = (0.035, 0.08);
/// The backdrop follows slow changes by this share a frame.
const LEARNING: f32 = 0.06;
/// A pixel is still while the steps of its three colours between frames add up to less than this.
const STILL_LEVELS: i16 = 24;
/// Pixels that are compared at once, with vector instructions.
const RUN: usize = 16;

/// The offset keeps noise in the dark from looking like colour.
static LOGARITHMS: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|level| (level as f32 + 16.0).ln()));

fn logarithms(bgr: [f32; 3]) -> [f32; 3] {
    bgr.map(|level| LOGARITHMS[usize::from((level + 0.5) as u8)])
}

/// Warmth and tint.
pub fn hue(bgr: [f32; 3]) -> [f32; 2] {
    let [blue, green, red] = logarithms(bgr);
    [red - blue, green - 0.55 * red - 0.45 * blue]
}

pub struct Backdrop {
    colours: Vec<[f32; 3]>,
    known: Mask,
    /// Another look that a pixel has had, so that a shadow or a spectator leaves no ghost behind.
    spare: Vec<[f32; 3]>,
    /// For how many frames each pixel has had its usual look, and its spare one.
    ages: Vec<[u16; 2]>,
    latest: Vec<[u8; 3]>,
    /// The latest frame's brightness over the backdrop's, as when the camera changes its exposure.
    gain: f32,
    /// For how many frames each pixel has been still.
    pub still: Vec<u8>,
}

pub struct Difference {
    pub changed: Mask,
    /// Changed as no shadow would change it.
    pub recoloured: Mask,
    /// Gone back to an earlier look.
    pub restored: Mask,
}

impl Backdrop {
    pub fn new(window: &Window) -> Self {
        let pixels = window.width * window.height;
        Self {
            colours: vec![[0.0; 3]; pixels],
            known: Mask::empty(window),
            spare: vec![[0.0; 3]; pixels],
            ages: vec![[0; 2]; pixels],
            latest: vec![[0; 3]; pixels],
            gain: 1.0,
            still: vec![0; pixels],
        }
    }

    pub fn forget(&mut self, pixels: &Mask) {
        self.known.bits.iter_mut().zip(&pixels.bits).for_each(|(known, forgotten)| *known &= !forgotten);
    }

    pub fn colour(&self, pixel: usize) -> [f32; 3] {
        self.latest[pixel].map(f32::from)
    }

    /// Takes a frame in, learning what is new or hardly changed. The `hidden` pixels are learned afresh later.
    pub fn compare(&mut self, bgr: &[[u8; 3]], hidden: &Mask) -> Difference {
        self.forget(hidden);
        let sample = (0..bgr.len()).step_by(53).filter(|&pixel| self.known.bits[pixel]);
        let ratios = sample.map(|pixel| (f32::from(bgr[pixel][1]) + 1.0) / (self.colours[pixel][1] + 1.0));
        self.gain = Some(median(ratios)).filter(|&gain| gain > 0.0).unwrap_or(1.0);
        let undo_gain = self.gain.recip();
        let nothing = Mask { width: hidden.width, bits: vec![false; bgr.len()] };
        let mut difference = Difference { changed: nothing.clone(), recoloured: nothing.clone(), restored: nothing };
        count_still(&mut self.still, self.latest.as_flattened(), bgr.as_flattened());
        self.latest.copy_from_slice(bgr);
        let unusual = learn_usual_runs(self, hidden, undo_gain);
        let pixels = unusual.into_iter().flat_map(|first| first..bgr.len().min(first + RUN));
        for pixel in pixels.filter(|&pixel| !hidden.bits[pixel]) {
            let now = bgr[pixel].map(|level| f32::from(level) * undo_gain);
            let usual = &mut self.colours[pixel];
            let change = [now[0] - usual[0], now[1] - usual[1], now[2] - usual[2]];
            if !std::mem::replace(&mut self.known.bits[pixel], true) {
                (*usual, self.spare[pixel], self.ages[pixel]) = (now, now, [0; 2]);
            } else if change.iter().all(|change| change.abs() < NOISE_LEVELS) {
                (0..3).for_each(|channel| usual[channel] += LEARNING * change[channel]);
                self.ages[pixel][0] = self.ages[pixel][0].saturating_add(1);
            } else if (0..3).all(|channel| (now[channel] - self.spare[pixel][channel]).abs() < NOISE_LEVELS) {
                std::mem::swap(usual, &mut self.spare[pixel]);
                self.ages[pixel].reverse();
                difference.restored.bits[pixel] = true;
            } else {
                let depth = (logarithms(now)[1] - logarithms(*usual)[1]).abs();
                let (now, usual) = (hue(now), hue(*usual));
                let exceeds =
                    |axis: usize, (noise, shadow): (f32, f32)| (now[axis] - usual[axis]).abs() > noise + shadow * depth;
                difference.changed.bits[pixel] = true;
                difference.recoloured.bits[pixel] = depth > DEEPEST_SHADOW || exceeds(0, WARMTH) || exceeds(1, TINT);
            }
        }
        difference
    }

    /// Learns a run of pixels at once, if all are known and hardly changed, as most are.
    #[inline(always)]
    fn learn_run(&mut self, first: usize, undo_gain: f32) -> bool {
        let (Some(known), Some(latest), Some(colours), Some(ages)) = (
            self.known.bits[first..].first_chunk::<RUN>(),
            self.latest.as_flattened()[3 * first..].first_chunk::<{ 3 * RUN }>(),
            self.colours.as_flattened_mut()[3 * first..].first_chunk_mut::<{ 3 * RUN }>(),
            self.ages[first..].first_chunk_mut::<RUN>(),
        ) else {
            return false;
        };
        let (mut changes, mut is_usual) = ([0.0; 3 * RUN], *known == [true; RUN]);
        for at in 0..3 * RUN {
            changes[at] = f32::from(latest[at]) * undo_gain - colours[at];
            is_usual &= changes[at].abs() < NOISE_LEVELS;
        }
        if is_usual {
            colours.iter_mut().zip(changes).for_each(|(usual, change)| *usual += LEARNING * change);
            ages.iter_mut().for_each(|ages| *ages = [ages[0].saturating_add(1), ages[1]]);
        }
        is_usual
    }

    /// Accepts these pixels' present look as the usual one.
    pub fn adopt(&mut self, pixels: impl IntoIterator<Item = usize>) {
        for pixel in pixels {
            let [usual_age, spare_age] = self.ages[pixel];
            if usual_age >= spare_age {
                self.spare[pixel] = self.colours[pixel];
            }
            self.ages[pixel] = [0, usual_age.max(spare_age)];
            self.colours[pixel] = self.colour(pixel).map(|level| level / self.gain);
        }
    }

    /// How much two pixels differ in the frame, and in the backdrop. Under a hand, the first may still have the look of
    /// a spectator who has since moved on, so its earlier look counts too.
    pub fn contrasts(&self, a: usize, b: usize) -> (f32, f32) {
        let apart = |a: [f32; 3], b: [f32; 3]| (0..3).map(|channel| (a[channel] - b[channel]).abs()).sum::<f32>();
        let usual = apart(self.colours[a], self.colours[b]).min(apart(self.spare[a], self.colours[b]));
        (apart(self.colour(a), self.colour(b)) / self.gain, usual)
    }
}

vectorised! {
    /// Returns the first pixel of every other run that shows anything.
    fn learn_usual_runs(backdrop: &mut Backdrop, hidden: &Mask, undo_gain: f32) -> Vec<usize> {
        let mut unusual = Vec::new();
        for (run, hidden) in hidden.bits.chunks(RUN).enumerate() {
            if hidden != [true; RUN] && !backdrop.learn_run(run * RUN, undo_gain) {
                unusual.push(run * RUN);
            }
        }
        unusual
    }
}

vectorised! {
    fn count_still(still: &mut [u8], before: &[u8], now: &[u8]) {
        const PIXELS: usize = 256;
        for ((still, before), now) in still.chunks_mut(PIXELS).zip(before.chunks(3 * PIXELS)).zip(now.chunks(3 * PIXELS)) {
            // Working from every byte, and then keeping each third result, is quicker than parting the colours.
            let (mut steps, mut is_still) = ([0_i16; 3 * PIXELS + 2], [0_u8; 3 * PIXELS]);
            for ((step, &before), &now) in steps.iter_mut().zip(before).zip(now) {
                *step = i16::from(now) - i16::from(before);
            }
            for (at, is_still) in is_still.iter_mut().enumerate() {
                let (blue, green, red) = (steps[at], steps[at + 1], steps[at + 2]);
                // JPEG keeps colour less well than brightness.
                let step = (blue + green + red).abs().max((red - blue).abs()).max((red + blue - 2 * green).abs() >> 1);
                *is_still = if step < STILL_LEVELS { u8::MAX } else { 0 };
            }
            for (still, [is_still, ..]) in still.iter_mut().zip(is_still.as_chunks::<3>().0) {
                *still = still.saturating_add(1) & is_still;
            }
        }
    }
}
