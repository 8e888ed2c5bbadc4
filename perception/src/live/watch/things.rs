//! Decides what each changed piece of the picture is.
//!
//! One camera cannot measure distance, so a hand is told from a spectator in two ways: it hides part of the
//! tower, or it is a limb of a hand's thickness that reaches in from the border with no body above or below it.

use super::Zones;
use super::backdrop::{Backdrop, Difference, hue};
use super::mask::Mask;
use crate::live::plane::median;

// Sizes are as they would be at the tower's distance.
/// A forearm is thicker than this, and a spectator's, a metre further off, is thinner.
const LIMB_THICKNESS_M: f64 = 0.032;
/// Changes that spread further up and down than this are a standing person.
const BODY_HEIGHT_M: f64 = 0.15;
/// In a block's thicknesses: more of the tower than a moved block alters.
const HIDING_THICKNESSES: f64 = 1.4;
/// The shares of a piece that must be recoloured, and of its outline that must be sharp and new, for it to be a thing.
const LEAST_RECOLOURED: f64 = 0.2;
const LEAST_OUTLINED: f64 = 0.4;
/// A fallen block shows this much area, in squares of its thickness; several may lie together.
const BLOCK_AREA: std::ops::Range<f64> = 1.0..60.0;
/// How far its warmth and tint may be from the tower's.
const BLOCK_HUE: [f32; 2] = [0.3, 0.06];
/// Counts of frames: for which a place stays suspect after a spectator moved there, after which a still change
/// becomes backdrop, and after which something that only hides the tower does, as a collapse or a new light must.
const SPECTATOR_FRAMES: u8 = 20;
const SETTLE_FRAMES: u8 = 5;
const PATIENCE_FRAMES: u8 = 150;
const STILL_SHARE: f64 = 0.9;

#[derive(Default)]
pub struct Verdict {
    pub intruder: bool,
    pub fallen_block: bool,
}

pub struct Things {
    /// Where an intruder was in the last frame.
    intruder: Mask,
    /// Frames left for which each pixel counts as a spectator's.
    stirred: Vec<u8>,
}

/// One frame's evidence.
struct Evidence<'a> {
    zones: &'a Zones,
    backdrop: &'a Backdrop,
    recoloured: &'a Mask,
    solid: Mask,
    /// The middles of squares that are changed all over.
    thick: Mask,
    hiding: Mask,
    /// How far changes spread up and down in each column.
    heights_px: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Intruder,
    /// Not yet near the tower.
    Limb,
    FallenBlock,
    Other,
}

impl Things {
    pub fn new(empty: Mask) -> Self {
        Self { stirred: vec![0; empty.bits.len()], intruder: empty }
    }

    pub fn saw_intruder(&self) -> bool {
        self.intruder.bits.contains(&true)
    }

    pub fn judge(&mut self, zones: &Zones, backdrop: &mut Backdrop, difference: &Difference) -> Verdict {
        // Shadows come and go on the tower all the time, so there only a change of colour counts.
        let counted = zones.tower.clone().with(&difference.recoloured, |tower, recoloured| !tower | recoloured);
        let solid = counted.with(&difference.changed, |counted, changed| counted & changed).worn(1).grown(1);
        let hiding = difference.recoloured.clone().with(&zones.core, |recoloured, core| recoloured & core);
        let evidence = Evidence {
            zones,
            backdrop,
            recoloured: &difference.recoloured,
            // Closing bridges the gaps where a limb crosses something of its own colour.
            thick: solid.clone().grown(1).worn(1 + zones.px(LIMB_THICKNESS_M / 2.0)),
            hiding: hiding.grown(1).worn(1 + zones.px(HIDING_THICKNESSES * zones.thickness_m / 2.0)),
            heights_px: self.heights_px(&solid, zones),
            solid,
        };
        let pieces = evidence.solid.clone().grown(2).pieces().into_iter().map(|mut piece| {
            piece.retain(|&pixel| evidence.solid.bits[pixel]);
            (evidence.kind(&piece, &self.intruder), piece)
        });
        let pieces: Vec<_> = pieces.collect();
        let loose = difference.changed.clone().with(&evidence.solid.grown(3), |changed, solid| changed & !solid);

        let mut verdict = Verdict::default();
        self.intruder.bits.fill(false);
        self.stirred.iter_mut().for_each(|frames| *frames = frames.saturating_sub(1));
        for (kind, piece) in pieces {
            match kind {
                Kind::Intruder => {
                    verdict.intruder = true;
                    piece.iter().for_each(|&pixel| self.intruder.bits[pixel] = true);
                }
                Kind::FallenBlock => verdict.fallen_block |= is_still(backdrop, &piece, SETTLE_FRAMES / 2),
                Kind::Limb => {}
                Kind::Other => {
                    piece.iter().for_each(|&pixel| self.stirred[pixel] = SPECTATOR_FRAMES);
                    if is_still(backdrop, &piece, SETTLE_FRAMES) {
                        backdrop.adopt(piece);
                    }
                }
            }
        }
        let settled =
            (0..loose.bits.len()).filter(|&pixel| loose.bits[pixel] && backdrop.still[pixel] >= SETTLE_FRAMES);
        backdrop.adopt(settled.collect::<Vec<_>>());
        verdict
    }

    fn heights_px(&self, solid: &Mask, zones: &Zones) -> Vec<usize> {
        let mut spans = vec![(u32::MAX, 0); solid.width];
        for y in 0..solid.height() {
            let row = y * solid.width..(y + 1) * solid.width;
            let changed = solid.bits[row.clone()].iter().zip(&self.stirred[row.clone()]);
            let rig = zones.tower.bits[row.clone()].iter().zip(&zones.desk.bits[row]);
            for ((span, (&solid, &stirred)), (&tower, &desk)) in spans.iter_mut().zip(changed).zip(rig) {
                if (solid | (stirred > 0)) & !tower & !desk {
                    *span = (span.0.min(y as u32), y as u32);
                }
            }
        }
        spans.into_iter().map(|(top, bottom)| bottom.saturating_sub(top) as usize).collect()
    }
}

fn is_still(backdrop: &Backdrop, piece: &[usize], frames: u8) -> bool {
    piece.iter().filter(|&&pixel| backdrop.still[pixel] >= frames).count() as f64 >= STILL_SHARE * piece.len() as f64
}

impl Evidence<'_> {
    fn kind(&self, piece: &[usize], was_intruder: &Mask) -> Kind {
        let (zones, width, height) = (self.zones, self.solid.width, self.solid.height());
        let share = |mask: &Mask| mask.count_in(piece) as f64 / piece.len() as f64;
        if share(self.recoloured) < LEAST_RECOLOURED {
            return Kind::Other;
        }
        let from_above = piece.iter().any(|&pixel| pixel < width);
        let at_border =
            |&pixel: &usize| pixel % width == 0 || pixel % width == width - 1 || pixel / width == height - 1;
        if from_above || piece.iter().any(at_border) {
            let heights = piece
                .iter()
                .filter(|&&pixel| !zones.tower.bits[pixel])
                .map(|pixel| self.heights_px[pixel % width] as f32);
            let bodiless = from_above || median(heights) < zones.px(BODY_HEIGHT_M) as f32;
            let (limb, near) = (bodiless && share(&self.thick) > 0.0, share(&zones.near) > 0.0);
            let in_the_way = share(&self.hiding) > 0.0 || (near && share(was_intruder) > 0.2);
            let in_the_way = in_the_way && !is_still(self.backdrop, piece, PATIENCE_FRAMES);
            if (limb || in_the_way) && self.is_outlined(piece) {
                return if near { Kind::Intruder } else { Kind::Limb };
            }
        }
        let area = piece.len() as f64 / (zones.thickness_m * zones.px_per_m).powi(2);
        let lies_low = share(&zones.ground) > 0.6 && share(&zones.pushed) < 0.3;
        if lies_low && BLOCK_AREA.contains(&area) && self.is_wood(piece) && self.is_outlined(piece) {
            return Kind::FallenBlock;
        }
        Kind::Other
    }

    fn is_outlined(&self, piece: &[usize]) -> bool {
        let (mut outline, mut new) = (0_u32, 0_u32);
        for &pixel in piece {
            for (way, outer) in self.solid.around(pixel).into_iter().enumerate() {
                let Some(outer) = outer.filter(|&outer| !self.solid.bits[outer] && !self.zones.arm.bits[outer]) else {
                    continue;
                };
                let inward = |from: usize| self.solid.around(from)[way ^ 1].unwrap_or(from);
                outline += 1;
                new += u32::from(self.backdrop.has_new_edge(inward(pixel), outer, inward(inward(inward(pixel)))));
            }
        }
        f64::from(new) >= LEAST_OUTLINED * f64::from(outline)
    }

    fn is_wood(&self, piece: &[usize]) -> bool {
        let tower =
            (0..self.solid.bits.len()).step_by(7).filter(|&at| self.zones.core.bits[at] && !self.zones.arm.bits[at]);
        let hues_of =
            |pixels: Vec<usize>| pixels.into_iter().map(|pixel| hue(self.backdrop.colour(pixel))).collect::<Vec<_>>();
        let recoloured = piece.iter().copied().filter(|&pixel| self.recoloured.bits[pixel]);
        let (wood, own) = (hues_of(tower.collect()), hues_of(recoloured.collect()));
        let typical = |hues: &[[f32; 2]], axis: usize| median(hues.iter().map(|hue| hue[axis]));
        (0..2).all(|axis| (typical(&wood, axis) - typical(&own, axis)).abs() < BLOCK_HUE[axis])
    }
}
