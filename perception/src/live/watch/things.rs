//! Decides what each changed piece of the picture is.
//!
//! One camera cannot measure distance, so a hand is told from a spectator in two ways: it hides part of the
//! tower, or it is as thick as a forearm and is not part of a standing body. Where a body has been seen, such
//! a limb must also reach in from the side of the picture.

use std::ops::{Div, Range, Rem};

use super::backdrop::{Backdrop, Difference, hue};
use super::mask::Mask;
use super::zones::Zones;
use crate::live::plane::median;

// Sizes are as they would be at the tower's distance.
/// A forearm is thicker than this, and a spectator's, a metre further off, is thinner.
const LIMB_THICKNESS_M: f64 = 0.026;
/// A limb that is not level could be a spectator's hanging arm, unless it is this thick.
const STEEP_LIMB_THICKNESS_M: f64 = 0.036;
/// A level one is at least this long.
const LIMB_LENGTH_M: f64 = 0.04;
/// Changes that spread further up and down than this are a standing person.
const BODY_HEIGHT_M: f64 = 0.19;
/// With no body about, a limb is at least this share of all that changed above the desk.
const LONE_SHARE: f64 = 0.55;
/// In front of a body, a limb is no taller than this, and at least this share of all that changed in its columns.
const LIMB_HEIGHT_M: f64 = 0.11;
const LIMB_SHARE: f64 = 0.5;
/// In a block's thicknesses: more of the tower than a moved block alters.
const HIDING_THICKNESSES: f64 = 1.4;
/// The shares of a piece that must be recoloured, and of its outline that must be sharp and new, for it to be a thing.
const LEAST_RECOLOURED: f64 = 0.2;
const LEAST_OUTLINED: f64 = 0.6;
/// A sharp edge makes this share of its step within three pixels.
const SHARP: f32 = 0.8;
/// What has the colour of a shadow needs this much.
const OUTLINED_ALL_ROUND: f64 = 0.75;
/// A fallen block shows this much area, in squares of its thickness; several may lie together.
const BLOCK_AREA: Range<f64> = 1.0..60.0;
/// How far its warmth and tint may be from the tower's.
const BLOCK_HUE: [f32; 2] = [0.3, 0.06];
/// A body is remembered for this many frames.
const BODY_FRAMES: u16 = 300;
/// Frames of stillness after which a change becomes backdrop: anything, a limb that is not near the tower, and
/// something that is an intruder only by where it is, as a collapse or a new light can be.
const SETTLE_FRAMES: u8 = 5;
const LIMB_FRAMES: u8 = 60;
const PATIENCE_FRAMES: u8 = 150;
/// An intruder that no longer looks like one, as when a spectator passes behind it, is believed for this long.
const BENEFIT_FRAMES: u8 = 45;
const STILL_SHARE: f64 = 0.9;

#[derive(Default)]
pub struct Verdict {
    pub intruder: bool,
    pub fallen_block: bool,
}

pub struct Things {
    /// Where an intruder was in the last frame.
    intruder: Mask,
    /// For how long it has been one only because it was before.
    doubtful_frames: u8,
    /// How much longer a body is taken to be about.
    body_frames: u16,
}

/// One frame's evidence.
struct Evidence<'a> {
    zones: &'a Zones,
    arm: &'a Mask,
    backdrop: &'a Backdrop,
    recoloured: &'a Mask,
    /// The changes without specks, and of those the ones as thick as a limb.
    solid: Mask,
    thick: Mask,
    /// The middles of recoloured squares on the tower.
    hiding: Mask,
    /// The solid changes beside the tower and above the desk.
    upright: Mask,
    body_about: bool,
    was_intruder: &'a Mask,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Intruder,
    /// Where an intruder was.
    Lingering,
    /// Not yet near the tower.
    Limb,
    FallenBlock,
    Other,
}

impl Things {
    pub fn new(empty: Mask) -> Self {
        Self { body_frames: 0, doubtful_frames: 0, intruder: empty }
    }

    pub fn saw_intruder(&self) -> bool {
        self.intruder.bits.contains(&true)
    }

    pub fn judge(&mut self, zones: &Zones, arm: &Mask, backdrop: &mut Backdrop, difference: &Difference) -> Verdict {
        // Shadows come and go on the tower all the time, so there only a change of colour counts.
        let counted = zones.tower.clone().with(&difference.recoloured, |tower, recoloured| !tower | recoloured);
        let solid = counted.with(&difference.changed, |counted, changed| counted & changed).worn(1).grown(1);
        self.note_bodies(zones, difference.restored.clone().worn(1).with(&solid, |restored, solid| restored | solid));
        // Closing bridges the gaps where a limb crosses something of its own colour.
        let wear = |mask: Mask, thickness_m: f64| mask.grown(1).worn(1 + zones.px(thickness_m / 2.0));
        let hiding = difference.recoloured.clone().with(&zones.core, |recoloured, core| recoloured & core);
        let evidence = Evidence {
            zones,
            arm,
            backdrop,
            recoloured: &difference.recoloured,
            thick: wear(solid.clone(), LIMB_THICKNESS_M).grown(zones.px(LIMB_THICKNESS_M / 2.0)),
            hiding: wear(hiding, HIDING_THICKNESSES * zones.thickness_m),
            upright: solid.clone().with(&zones.aloft, |solid, aloft| solid & aloft),
            solid,
            body_about: self.body_frames > 0,
            was_intruder: &self.intruder,
        };
        let pieces = evidence.solid.clone().grown(2).pieces().into_iter().map(|mut piece| {
            piece.retain(|&pixel| evidence.solid.bits[pixel]);
            (evidence.kind(&piece), piece)
        });
        let mut pieces: Vec<_> = pieces.collect();
        let limbs = evidence.thick.clone().pieces().into_iter().map(|piece| (evidence.limb_kind(&piece), piece));
        pieces.extend(limbs.filter(|(kind, _)| *kind != Kind::Other));
        let mut kept = evidence.solid;

        let mut verdict = Verdict::default();
        self.intruder.bits.fill(false);
        let sure = pieces.iter().any(|(kind, _)| *kind == Kind::Intruder);
        self.doubtful_frames = if sure { 0 } else { self.doubtful_frames.saturating_add(1) };
        for (kind, piece) in &pieces {
            let settled = *kind == Kind::Other && is_still(backdrop, piece, SETTLE_FRAMES);
            piece.iter().for_each(|&pixel| kept.bits[pixel] = !settled);
            if *kind == Kind::Intruder || (*kind == Kind::Lingering && self.doubtful_frames < BENEFIT_FRAMES) {
                verdict.intruder = true;
                piece.iter().for_each(|&pixel| self.intruder.bits[pixel] = true);
            }
            verdict.fallen_block |= *kind == Kind::FallenBlock && is_still(backdrop, piece, SETTLE_FRAMES / 2);
        }
        let free = kept.grown(2).with(&difference.changed, |kept, changed| changed & !kept);
        let settled = free.pixels().filter(|&pixel| backdrop.still[pixel] >= SETTLE_FRAMES);
        backdrop.adopt(settled.collect::<Vec<_>>());
        verdict
    }

    fn note_bodies(&mut self, zones: &Zones, stirring: Mask) {
        let heights_px = heights_px(&stirring.with(&zones.aloft, |stirring, aloft| stirring & aloft));
        let tall = heights_px.iter().any(|&height| height > zones.px(BODY_HEIGHT_M));
        self.body_frames = if tall { BODY_FRAMES } else { self.body_frames.saturating_sub(1) };
    }
}

/// From the highest pixel to the lowest in each column.
fn heights_px(mask: &Mask) -> Vec<usize> {
    let mut spans = vec![(u32::MAX, 0); mask.width];
    for (y, row) in (0..).zip(mask.bits.chunks_exact(mask.width)) {
        for (span, &bit) in spans.iter_mut().zip(row) {
            *span = if bit { (span.0.min(y), y) } else { *span };
        }
    }
    spans.into_iter().map(|(top, bottom)| bottom.saturating_sub(top) as usize).collect()
}

fn is_still(backdrop: &Backdrop, piece: &[usize], frames: u8) -> bool {
    piece.iter().filter(|&&pixel| backdrop.still[pixel] >= frames).count() as f64 >= STILL_SHARE * piece.len() as f64
}

fn share(mask: &Mask, piece: &[usize]) -> f64 {
    mask.count_in(piece) as f64 / piece.len() as f64
}

impl Evidence<'_> {
    /// Of a piece of the solid changes.
    fn kind(&self, piece: &[usize]) -> Kind {
        let zones = self.zones;
        let outside = 1.0 - share(&zones.tower, piece);
        let stays = share(self.was_intruder, piece) > 0.3 && share(&zones.near, piece) > 0.0;
        let hides = share(&self.hiding, piece) > 0.0 && outside > 0.1 && share(&zones.ground, piece) < 0.5;
        if (hides || stays) && self.is_thing(piece) && !is_still(self.backdrop, piece, PATIENCE_FRAMES) {
            return if hides { Kind::Intruder } else { Kind::Lingering };
        }
        let area = piece.len() as f64 / (zones.thickness_m * zones.px_per_m).powi(2);
        let lies_low = share(&zones.ground, piece) > 0.6 && share(&zones.pushed, piece) < 0.3 && outside > 0.5;
        let fallen = lies_low && BLOCK_AREA.contains(&area) && self.is_wood(piece) && self.is_thing(piece);
        if fallen { Kind::FallenBlock } else { Kind::Other }
    }

    /// Of a piece of the thick changes.
    fn limb_kind(&self, piece: &[usize]) -> Kind {
        let zones = self.zones;
        let alone = !self.body_about && self.upright.count_in(piece) as f64 > LONE_SHARE * self.upright.count() as f64;
        let raised = share(&zones.ground, piece) < 0.6 && share(&zones.tower, piece) < 0.9;
        let [columns, rows] = self.extent(piece);
        let level = columns.len() >= rows.len().max(zones.px(LIMB_LENGTH_M));
        let stout = || share(&self.thick.clone().worn(zones.px(STEEP_LIMB_THICKNESS_M / 2.0)), piece) > 0.0;
        let from_above = rows.start == 0;
        let limb =
            || if level { alone || from_above || self.reaches_in(piece) } else { (alone || from_above) && stout() };
        if !(raised && limb() && self.is_thing(piece)) {
            Kind::Other
        } else if share(&zones.near, piece) > 0.0 {
            Kind::Intruder
        } else if is_still(self.backdrop, piece, LIMB_FRAMES) {
            Kind::Other
        } else {
            Kind::Limb
        }
    }

    /// A piece's columns and rows.
    fn extent(&self, piece: &[usize]) -> [Range<usize>; 2] {
        [usize::rem, usize::div].map(|part: fn(usize, usize) -> usize| {
            let places = piece.iter().map(|&pixel| part(pixel, self.solid.width));
            places.clone().min().unwrap_or(0)..places.max().map_or(0, |last| last + 1)
        })
    }

    fn reaches_in(&self, piece: &[usize]) -> bool {
        let (width, [columns, _]) = (self.solid.width, self.extent(piece));
        let heights_px = heights_px(&self.thick.clone().with(&self.zones.aloft, |thick, aloft| thick & aloft));
        let changed =
            self.upright.bits.chunks_exact(width).flat_map(|row| &row[columns.clone()]).filter(|&&bit| bit).count();
        (columns.start == 0 || columns.end == width)
            && median(piece.iter().map(|pixel| heights_px[pixel % width] as f32)) < self.zones.px(LIMB_HEIGHT_M) as f32
            && piece.len() as f64 > LIMB_SHARE * changed as f64
    }

    /// Whether a piece is an object, and not a shadow or the place where an object was.
    fn is_thing(&self, piece: &[usize]) -> bool {
        let may_be_shadow = share(self.recoloured, piece) < LEAST_RECOLOURED;
        let (mut outline, mut new) = (0_u32, 0_u32);
        for &pixel in piece.iter().filter(|&&pixel| self.solid.bits[pixel]) {
            for (way, outer) in self.solid.around(pixel).into_iter().enumerate() {
                let is_clear = |&outer: &usize| !self.solid.bits[outer] && !self.arm.bits[outer];
                let Some(outer) = outer.filter(is_clear) else { continue };
                let inward = |from: usize| self.solid.around(from)[way ^ 1].unwrap_or(from);
                outline += 1;
                // Where something has gone away it is the backdrop that has the edge, and a shadow's edge is soft.
                let inner = inward(inward(pixel));
                let (now, usual) = self.backdrop.contrasts(inner, outer);
                let sharp = || now > SHARP * self.backdrop.contrasts(inward(inward(inner)), outer).0;
                new += u32::from(now > usual && (!may_be_shadow || sharp()));
            }
        }
        let least = if may_be_shadow { OUTLINED_ALL_ROUND } else { LEAST_OUTLINED };
        f64::from(new) > least * f64::from(outline)
    }

    fn is_wood(&self, piece: &[usize]) -> bool {
        let shown = |&pixel: &usize| self.zones.core.bits[pixel] && !self.arm.bits[pixel];
        let tower: Vec<_> = (0..self.solid.bits.len()).step_by(7).filter(shown).collect();
        let typical =
            |pixels: &[usize], axis: usize| median(pixels.iter().map(|&at| hue(self.backdrop.colour(at))[axis]));
        (0..2).all(|axis| (typical(&tower, axis) - typical(piece, axis)).abs() < BLOCK_HUE[axis])
    }
}
