//! What the tower's outer faces look like in this picture, and what a spot's colour says against that.

use super::model::{SlotSet, pattern};
use super::palette::{ANY_COLOUR, Kernel, Palette, Tone};
use super::spot::{Spot, difference, neighbours};

/// Spots on one face are far from independent, so each counts for this much.
const SPOT_WEIGHT: f64 = 0.35;
/// The background may always be of the tower's own colour, so colour alone never proves a block.
const CAMOUFLAGE: f32 = 0.25;

/// How the colour of a surface differs from that of an outer face, or of the background beside the tower.
pub(super) const LIT: Kernel = Kernel { brighter: 0.0, brightness_sd: 0.08, hue_sd: 0.016 };
pub(super) const SHADED: Kernel = Kernel { brighter: -0.45, brightness_sd: 0.35, hue_sd: 0.035 };
const LEVEL: Kernel = Kernel { brighter: -0.05, brightness_sd: 0.3, hue_sd: 0.03 };

/// The colours of outer faces, by the tower's side and then by ends and long sides.
///
/// The present layout may be wrong, and a gap taken for a block must not teach that gaps look like
/// blocks. So a face counts less if it is uneven or looks like the background, and the centre of a
/// full layer, which no outline vouches for, only if it is no shade of the other blocks' colours.
pub(super) fn palettes(
    faces: &[Vec<Spot>],
    backgrounds: &[Vec<f32>],
    usual: [f32; 2],
    filled: SlotSet,
) -> [[Palette; 2]; 2] {
    let mut palettes: [[Palette; 2]; 2] = Default::default();
    let mut unvouched = Vec::new();
    for (spots, backgrounds) in faces.iter().zip(backgrounds) {
        let Some(first) = spots.first().filter(|_| spots.iter().all(|spot| spot.shows_own_face(filled))) else {
            continue;
        };
        let differences = neighbours(spots.len()).map(|pair| difference(spots, pair));
        let uneven = differences.sum::<f32>() / neighbours(spots.len()).count() as f32 / usual[first.axis];
        for (spot, behind) in spots.iter().zip(backgrounds).step_by(3) {
            let weight = 1.0 / ((1.0 + (uneven / 3.0).powi(4)) * (1.0 + behind / 30.0));
            if spot.slot.is_centre() && pattern(filled, spot.slot.layer) == 0b111 {
                unvouched.push((spot, weight));
            } else {
                palettes[spot.side()][spot.axis].add(spot.slot.layer, spot.tone, weight);
            }
        }
    }
    for (spot, weight) in &mut unvouched {
        let shaded: f32 =
            palettes[spot.side()].iter().map(|palette| palette.densities(&spot.tone, None, [SHADED])[0]).sum();
        *weight /= 1.0 + (shaded / ANY_COLOUR).powi(2);
    }
    for (spot, weight) in unvouched {
        palettes[spot.side()][spot.axis].add(spot.slot.layer, spot.tone, weight);
    }
    palettes
}

/// What the tower's faces look like.
pub(super) struct ColourModel {
    palettes: [[Palette; 2]; 2],
    /// Wider than [`LIT`] where faces differ much among themselves.
    lit: [[Kernel; 2]; 2],
    /// How much likelier a hue that no long side has is to be background than a block's end.
    stranger_odds: f32,
}

impl ColourModel {
    pub fn new(palettes: [[Palette; 2]; 2]) -> Self {
        let lit = palettes.each_ref().map(|side| side.each_ref().map(|palette| palette.widened(LIT)));
        let strangeness =
            |tone: &Tone| strangeness(palettes.iter().map(|side| side[1].densities(tone, None, [LEVEL])[0]).sum());
        let strange_share = palettes.iter().map(|side| side[0].mean(strangeness)).sum::<f32>() / 2.0;
        // In a painted set many ends are strangers; in a plain one, none that is real.
        Self { palettes, lit, stranger_odds: 12.0 / (1.0 + (strange_share / 0.25).powi(6)) }
    }

    /// The log odds of an outer face, a recessed one and a floor against background, whose density is `behind`.
    pub fn evidence(&self, spot: &Spot, behind: f32) -> [f64; 3] {
        let (mut lit, mut shaded, mut level, mut like_a_side) = (0.0, 0.0, 0.0, 0.0);
        for (side, axis) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let kernels = [self.lit[side][axis], SHADED, LEVEL];
            let densities = self.palettes[side][axis].densities(&spot.tone, Some(spot.slot.layer), kernels);
            if side == spot.side() {
                lit += densities[0] * if axis == spot.axis { 0.85 } else { 0.15 };
            }
            shaded += densities[1] / 4.0;
            level += densities[2] / 4.0;
            like_a_side += densities[2] * axis as f32;
        }
        let outer = 0.88 * lit + 0.08 * level + 0.15 * ANY_COLOUR;
        let recessed = 0.65 * shaded + 0.1 * level + 0.2 * lit + 0.2 * ANY_COLOUR;
        let level = 0.35 * level + 0.25 * shaded + 0.35 * lit + 0.2 * ANY_COLOUR;
        let unseen = outer * (CAMOUFLAGE + self.stranger_odds * strangeness(like_a_side));
        let background = behind + unseen + 0.05 * recessed + 0.6 * ANY_COLOUR;
        [outer, recessed, level].map(|density| SPOT_WEIGHT * f64::from((density / background).ln()))
    }
}

/// Near one for a colour that has almost no density among the long sides.
fn strangeness(density: f32) -> f32 {
    1.0 / (1.0 + density / ANY_COLOUR)
}
