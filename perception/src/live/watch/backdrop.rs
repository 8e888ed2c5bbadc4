//! The scene as it usually looks, and how a frame differs from it.

use std::sync::LazyLock;

use super::mask::Mask;
use crate::live::plane::{Window, median};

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
/// A pixel that changes less than this between frames is still.
const STILL_LEVELS: u8 = 10;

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
}

impl Backdrop {
    pub fn new(window: &Window) -> Self {
        let pixels = window.width * window.height;
        let known = Mask::empty(window);
        Self { colours: vec![[0.0; 3]; pixels], known, latest: vec![[0; 3]; pixels], gain: 1.0, still: vec![0; pixels] }
    }

    pub fn forget(&mut self, pixels: &Mask) {
        self.known.bits.iter_mut().zip(&pixels.bits).for_each(|(known, forgotten)| *known &= !forgotten);
    }

    pub fn colour(&self, pixel: usize) -> [f32; 3] {
        self.latest[pixel].map(f32::from)
    }

    /// Takes a frame in, learning what is new or hardly changed. Nothing is made of the `hidden` pixels.
    pub fn compare(&mut self, bgr: &[[u8; 3]], hidden: &Mask) -> Difference {
        let sample = (0..bgr.len()).step_by(53).filter(|&pixel| self.known.bits[pixel] && !hidden.bits[pixel]);
        let ratios = sample.map(|pixel| (f32::from(bgr[pixel][1]) + 1.0) / (self.colours[pixel][1] + 1.0));
        self.gain = Some(median(ratios)).filter(|&gain| gain > 0.0).unwrap_or(1.0);
        let undo_gain = self.gain.recip();
        let nothing = Mask { width: hidden.width, bits: vec![false; bgr.len()] };
        let mut difference = Difference { changed: nothing.clone(), recoloured: nothing };
        for (pixel, &[blue, green, red]) in bgr.iter().enumerate() {
            let before = std::mem::replace(&mut self.latest[pixel], [blue, green, red]);
            let step = blue.abs_diff(before[0]).max(green.abs_diff(before[1])).max(red.abs_diff(before[2]));
            self.still[pixel] = if step < STILL_LEVELS { self.still[pixel].saturating_add(1) } else { 0 };
            if hidden.bits[pixel] {
                continue;
            }
            let now = [f32::from(blue) * undo_gain, f32::from(green) * undo_gain, f32::from(red) * undo_gain];
            let usual = &mut self.colours[pixel];
            let change = [now[0] - usual[0], now[1] - usual[1], now[2] - usual[2]];
            if !std::mem::replace(&mut self.known.bits[pixel], true) {
                *usual = now;
            } else if change.iter().all(|change| change.abs() < NOISE_LEVELS) {
                (0..3).for_each(|channel| usual[channel] += LEARNING * change[channel]);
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

    /// Accepts these pixels' present look as the usual one.
    pub fn adopt(&mut self, pixels: impl IntoIterator<Item = usize>) {
        for pixel in pixels {
            self.colours[pixel] = self.colour(pixel).map(|level| level / self.gain);
        }
    }

    /// Whether the frame has a sharp edge between two nearby pixels that the backdrop lacks. A shadow's edge is soft,
    /// and where something has gone away it is the backdrop that has the edge.
    pub fn has_new_edge(&self, inner: usize, outer: usize, deep: usize) -> bool {
        let apart = |a: [f32; 3], b: [f32; 3]| (0..3).map(|channel| (a[channel] - b[channel]).abs()).sum::<f32>();
        let now = |pixel| self.colour(pixel).map(|level| level / self.gain);
        let edge = apart(now(inner), now(outer));
        edge > apart(self.colours[inner], self.colours[outer]) && edge > 0.7 * apart(now(deep), self.colours[deep])
    }
}
