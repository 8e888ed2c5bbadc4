//! Decides what each changed piece of the picture is.
//!
//! One camera cannot measure distance, so a hand is told from a spectator in two ways: it hides part of the
//! tower, or it is as thick as a forearm and is not part of a standing body. While a body is moving, such
//! a limb must also reach in from the side of the picture, or lie over the desk.

use std::ops::{Div, Range, Rem};

use super::backdrop::{Backdrop, Difference};
use super::fallen;
use super::mask::{Mask, any, share};
use super::reach::{is_free_standing, level_pieces, reaches};
use super::zones::Zones;
use crate::plane::median;

// Sizes are as they would be at the tower's distance.
/// A forearm is thicker than this, and a spectator's, a metre further off, is thinner.
const LIMB_THICKNESS_M: f64 = 0.026;
/// A piece less wide than this share of its height could be a spectator's hanging arm, unless it is this stout.
const HANGING_WIDTH: f64 = 0.65;
const STOUT_M: f64 = 0.036;
/// One that is less wide than this could be the same arm, raised in a gesture.
const UPRIGHT_WIDTH: f64 = 0.8;
/// A hand shows at least this much area, as a square, and is no taller than this.
const HAND_M: f64 = 0.022;
const HAND_HEIGHT_M: f64 = 0.07;
/// Cables hang up to this far outside the boxes of the arm.
const CABLES_M: f64 = 0.015;
/// And a block that has been pushed shows this far outside the tower and its margin.
const STICKING_OUT_M: f64 = 0.014;
/// A level limb is at least this long.
const LIMB_LENGTH_M: f64 = 0.04;
/// Changes that spread further up and down than this are a standing person.
const BODY_HEIGHT_M: f64 = 0.19;
/// A limb that is alone is at least this share of all that changed above the desk.
const LONE_SHARE: f64 = 0.55;
/// In front of a body, a limb is no taller than this, and at least this share of all that changed in its columns.
const LIMB_HEIGHT_M: f64 = 0.11;
const LIMB_SHARE: f64 = 0.5;
/// In a block's thicknesses: more of the tower than a moved block alters.
const HIDING_THICKNESSES: f64 = 1.4;
/// The same for something that lies mostly outside the tower.
const OVERLAP_THICKNESSES: f64 = 1.0;
/// The shares of a piece that must be recoloured, and of its outline that must be sharp and new, for it to be a thing.
const LEAST_RECOLOURED: f64 = 0.2;
const LEAST_OUTLINED: f64 = 0.6;
/// A sharp edge makes this share of its step within three pixels.
const SHARP: f32 = 0.8;
/// What has the colour of a shadow needs this much.
const OUTLINED_ALL_ROUND: f64 = 0.75;
/// For so many frames after a body moved it is taken to be moving still, and then to be standing about.
const STIRRING_FRAMES: u16 = 15;
const BODY_FRAMES: u16 = 300;
/// Frames of stillness after which a change becomes backdrop: anything, a limb that is not near the tower, and
/// something that is an intruder only by where it is, as a collapse or a new light can be.
const SETTLE_FRAMES: u8 = 5;
const LIMB_FRAMES: u8 = 60;
const PATIENCE_FRAMES: u8 = 150;
/// An intruder that no longer looks like one, as when a spectator passes behind it, is believed for this long.
const BENEFIT_FRAMES: u8 = 45;
/// And no longer than this many times as long as it did look like one, since a spectator's gesture does for a moment.
const BENEFIT_PER_FRAME: u8 = 5;
/// Changes as tall as a body are an arm that reaches in steeply, if it proves an intruder within this many frames.
const ARRIVING_FRAMES: u16 = 15;
/// JPEG makes some pixels of anything flicker.
const STILL_SHARE: f64 = 0.8;

#[derive(Default)]
pub struct Detections {
    pub intruder: bool,
    pub fallen_block: bool,
}

pub struct Things {
    /// Where an intruder was in the last frame.
    intruder: Mask,
    /// For how long it has been one only because it was before.
    doubtful_frames: u8,
    /// For how long no limb or intruder has moved.
    motionless_frames: u8,
    frames_since_body: u16,
    /// For how long it has plainly been one.
    sure_frames: u8,
    /// Since a tall change that has yet to prove a body or an intruder, and since the last that proved a body.
    frames_since_tall: Option<u16>,
    frames_since_spectator: u16,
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
    /// The same for smaller squares.
    overlapping: Mask,
    /// The solid changes beside the tower and above the desk.
    upright: Mask,
    frames_since_body: u16,
    has_spectator: bool,
    was_intruder: &'a Mask,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// A limb near the tower.
    Intruder,
    /// Something in front of the tower, or unexplained beside it or the arm.
    Hiding,
    /// Where an intruder was, and neither a block that it left nor the upright parts of a body behind it.
    Remaining,
    /// Anything else where an intruder was.
    Lingering,
    /// Not yet near the tower.
    Limb,
    FallenBlock,
    Other,
}

impl Things {
    pub fn new(empty: Mask) -> Self {
        Self {
            frames_since_body: u16::MAX,
            doubtful_frames: 0,
            sure_frames: 0,
            frames_since_tall: None,
            frames_since_spectator: u16::MAX,
            motionless_frames: 0,
            intruder: empty,
        }
    }

    pub fn saw_intruder(&self) -> bool {
        self.intruder.bits.contains(&true)
    }

    pub fn judge(&mut self, zones: &Zones, arm: &Mask, backdrop: &mut Backdrop, difference: &Difference) -> Detections {
        // Shadows come and go on the tower all the time, so there only a change of colour counts.
        let counted = zones.tower.clone().with(&difference.recoloured, |tower, recoloured| !tower | recoloured);
        let solid = counted.with(&difference.changed, |counted, changed| counted & changed).erode(1).dilate(1);
        self.note_bodies(zones, difference.restored.clone().erode(1).with(&solid, |restored, solid| restored | solid));
        if !any(&solid.bits) {
            let mut kept = solid;
            let detections = self.conclude(&[], backdrop, &mut kept);
            adopt_settled(backdrop, kept, difference);
            return detections;
        }
        // Closing bridges the gaps where a limb crosses something of its own colour.
        let cores = |mask: Mask, thickness_m: f64| mask.dilate(1).erode(1 + zones.px(thickness_m / 2.0));
        let hiding = difference.recoloured.clone().with(&zones.core, |recoloured, core| recoloured & core);
        let evidence = Evidence {
            zones,
            arm,
            backdrop,
            recoloured: &difference.recoloured,
            thick: cores(solid.clone(), LIMB_THICKNESS_M).dilate(zones.px(LIMB_THICKNESS_M / 2.0)),
            overlapping: cores(hiding.clone(), OVERLAP_THICKNESSES * zones.thickness_m),
            hiding: cores(hiding, HIDING_THICKNESSES * zones.thickness_m),
            upright: solid.clone().with(&zones.aloft, |solid, aloft| solid & aloft),
            solid,
            frames_since_body: self.frames_since_body,
            has_spectator: self.frames_since_spectator < BODY_FRAMES,
            was_intruder: &self.intruder,
        };
        let pieces = evidence.solid.clone().dilate(2).pieces().into_iter().map(|mut piece| {
            piece.retain(|&pixel| evidence.solid.bits[pixel]);
            (evidence.kind(&piece), piece)
        });
        let mut pieces: Vec<_> = pieces.collect();
        let limbs = evidence.thick.clone().pieces().into_iter().map(|piece| (evidence.limb_kind(&piece), piece));
        pieces.extend(limbs.filter(|(kind, _)| *kind != Kind::Other));
        // A hand's shadow can spoil its shape, and skin can pass for shade, so both ways are tried.
        for changes in [evidence.solid.clone(), evidence.solid.clone().with(&difference.recoloured, |a, b| a & b)] {
            let found = reaches(zones, &changes, &evidence.upright).into_iter();
            let arms = found.filter(|piece| {
                share(&zones.built, piece) < 0.7 && share(&zones.pushed, piece) < 0.5 && evidence.is_thing(piece)
            });
            pieces.extend(arms.map(|piece| (Kind::Intruder, piece)));
        }
        pieces.extend(evidence.lone_hands().into_iter().map(|piece| (Kind::Hiding, piece)));
        let (possible_arms, mut kept) = (evidence.upright, evidence.solid);
        let detections = self.conclude(&pieces, backdrop, &mut kept);
        keep_possible_arms(zones, possible_arms, backdrop, &mut kept);
        adopt_settled(backdrop, kept, difference);
        detections
    }

    /// Takes the pieces that have become backdrop out of `kept`.
    fn conclude(&mut self, pieces: &[(Kind, Vec<usize>)], backdrop: &Backdrop, kept: &mut Mask) -> Detections {
        let sure = pieces.iter().any(|(kind, _)| matches!(kind, Kind::Intruder | Kind::Hiding));
        self.doubtful_frames = if sure { 0 } else { self.doubtful_frames.saturating_add(1) };
        self.sure_frames = if self.saw_intruder() { self.sure_frames } else { 0 }.saturating_add(u8::from(sure));
        let benefit_frames = self.sure_frames.saturating_mul(BENEFIT_PER_FRAME).min(BENEFIT_FRAMES);
        let suspects = || pieces.iter().filter(|(kind, _)| !matches!(kind, Kind::Other | Kind::FallenBlock));
        let motionless = suspects().count() > 0 && suspects().all(|(_, piece)| is_still(backdrop, piece, 1));
        self.motionless_frames = if motionless { self.motionless_frames.saturating_add(1) } else { 0 };

        let mut detections = Detections::default();
        self.intruder.bits.fill(false);
        for (kind, piece) in pieces {
            let (intrudes, settled) = match kind {
                Kind::Intruder => (true, false),
                Kind::Hiding => (true, self.motionless_frames > PATIENCE_FRAMES),
                Kind::Remaining => (self.motionless_frames <= PATIENCE_FRAMES, false),
                Kind::Lingering => (self.doubtful_frames < benefit_frames, false),
                Kind::Limb => (false, self.motionless_frames > LIMB_FRAMES),
                Kind::FallenBlock => (false, false),
                Kind::Other => (false, is_still(backdrop, piece, SETTLE_FRAMES)),
            };
            if intrudes {
                let (width, first) = (kept.width, piece[0]);
                tracing::trace!(
                    "{kind:?}: {} pixels from column {}, row {}",
                    piece.len(),
                    first % width,
                    first / width
                );
            }
            for &pixel in piece {
                kept.bits[pixel] = !settled;
                self.intruder.bits[pixel] |= intrudes;
            }
            detections.intruder |= intrudes;
            detections.fallen_block |= *kind == Kind::FallenBlock && is_still(backdrop, piece, 1);
        }
        detections
    }

    fn note_bodies(&mut self, zones: &Zones, stirring: Mask) {
        let heights_px = heights_px(&stirring.with(&zones.aloft, |stirring, aloft| stirring & aloft));
        let tall = heights_px.iter().any(|&height| height > zones.px(BODY_HEIGHT_M));
        self.frames_since_body = if tall { 0 } else { self.frames_since_body.saturating_add(1) };
        let is_alone = self.doubtful_frames > ARRIVING_FRAMES as u8;
        self.frames_since_tall =
            self.frames_since_tall.map(|frames| frames + 1).or(tall.then_some(0)).filter(|_| is_alone);
        let has_proved = self.frames_since_tall.take_if(|frames| *frames >= ARRIVING_FRAMES).is_some();
        self.frames_since_spectator = if has_proved { 0 } else { self.frames_since_spectator.saturating_add(1) };
    }
}

fn adopt_settled(backdrop: &mut Backdrop, kept: Mask, difference: &Difference) {
    let free = kept.dilate(2).with(&difference.changed, |kept, changed| changed & !kept);
    let settled = free.pixels().filter(|&pixel| backdrop.still[pixel] >= SETTLE_FRAMES);
    backdrop.adopt(settled.collect::<Vec<_>>());
}

/// A hand that arrives in front of a spectator cannot be told from them. So that it shows once they have moved on,
/// whatever lies level beside the tower is slow to become backdrop.
fn keep_possible_arms(zones: &Zones, upright: Mask, backdrop: &Backdrop, kept: &mut Mask) {
    let mut pieces = level_pieces(zones, upright);
    pieces.retain(|piece| !is_still(backdrop, piece, BENEFIT_FRAMES));
    pieces.into_iter().flatten().for_each(|pixel| kept.bits[pixel] = true);
}

/// From the highest pixel to the lowest in each column.
fn heights_px(mask: &Mask) -> Vec<usize> {
    let mut spans = vec![(u32::MAX, 0); mask.width];
    for (y, row) in (0..).zip(mask.bits.chunks_exact(mask.width)).filter(|(_, row)| any(row)) {
        for (span, &bit) in spans.iter_mut().zip(row) {
            *span = if bit { (span.0.min(y), y) } else { *span };
        }
    }
    spans.into_iter().map(|(top, bottom)| bottom.saturating_sub(top) as usize).collect()
}

fn is_still(backdrop: &Backdrop, piece: &[usize], frames: u8) -> bool {
    piece.iter().filter(|&&pixel| backdrop.still[pixel] >= frames).count() as f64 >= STILL_SHARE * piece.len() as f64
}

impl Evidence<'_> {
    /// Of a piece of the solid changes.
    fn kind(&self, piece: &[usize]) -> Kind {
        let zones = self.zones;
        let outside = 1.0 - share(&zones.tower, piece);
        let stays = share(self.was_intruder, piece) > 0.3 && share(&zones.near, piece) > 0.0;
        let hides = share(&self.hiding, piece) > 0.0 && outside > 0.1 && share(&zones.ground, piece) < 0.5;
        // A hand has gone only when its place looks as it did before: its outline comes and goes with the background.
        let is_apart =
            share(&zones.built, piece).max(share(&zones.tower, piece)).max(share(&zones.ground, piece)) < 0.5;
        let [columns, rows] = self.extent(piece);
        let is_no_body = is_apart && rows.len() < zones.px(BODY_HEIGHT_M).min(columns.len());
        let is_from_a_side = columns.start == 0 || columns.end == self.solid.width;
        // Behind the robot's arm, the rest of a spectator is hidden.
        let may_be_spectator = || self.has_spectator && self.touches_arm(piece, 2);
        if is_no_body
            && is_from_a_side
            && !may_be_spectator()
            && share(&zones.beside, piece) > 0.0
            && self.is_thing(piece)
        {
            return Kind::Intruder;
        }
        if is_no_body && stays && !hides {
            return Kind::Remaining;
        }
        // Whatever hides the tower is nearer than any spectator, whose outline it may have merged with.
        if outside > 0.5 && share(&zones.ground, piece) < 0.5 && share(&self.overlapping, piece) > 0.0 {
            return Kind::Hiding;
        }
        if (hides || stays) && self.is_thing(piece) {
            return if hides { Kind::Hiding } else { Kind::Lingering };
        }
        if self.is_unexplained(piece) {
            return Kind::Hiding;
        }
        let fallen = fallen::is_placed_like_a_block(zones, piece)
            && fallen::is_wood(zones, self.arm, self.backdrop, piece)
            && (self.is_thing(piece) || fallen::has_new_edges(&self.solid, self.backdrop, piece));
        if fallen { Kind::FallenBlock } else { Kind::Other }
    }

    /// Whether a piece is a new thing by the tower or the arm, of any shape, and is neither a block nor part of a body.
    fn is_unexplained(&self, piece: &[usize]) -> bool {
        let zones = self.zones;
        let [columns, rows] = self.extent(piece);
        // An arm that reaches down comes in at the top of the picture.
        let is_upright = rows.start > 0 && columns.len() as f64 <= UPRIGHT_WIDTH * rows.len() as f64;
        let is_of_a_body = is_upright || self.has_spectator || self.frames_since_body < STIRRING_FRAMES;
        if is_of_a_body || piece.len() < zones.px(HAND_M).pow(2) {
            return false;
        }
        let by_the_arm = self.arm.clone().dilate(zones.px(CABLES_M));
        let by_the_tower = zones.built.clone().dilate(zones.px(STICKING_OUT_M));
        let is_beyond =
            |&&pixel: &&usize| !by_the_tower.bits[pixel] && !by_the_arm.bits[pixel] && !zones.ground.bits[pixel];
        piece.iter().filter(is_beyond).count() > zones.px(HAND_M).pow(2) / 3
            && share(&zones.near, piece).max(share(&by_the_arm, piece)) > 0.0
            && self.is_thing(piece)
    }

    /// Hands that lie level beside the tower, and whose sleeves are lost against the wall. They are sought among the
    /// changes of colour, since a hand's shadow on things behind it can give it a body's height.
    fn lone_hands(&self) -> Vec<Vec<usize>> {
        let zones = self.zones;
        let coloured = self.upright.clone().with(self.recoloured, |upright, recoloured| upright & recoloured);
        let mut pieces = coloured.clone().dilate(1).erode(2).dilate(1).pieces();
        pieces.retain(|piece| {
            let [columns, rows] = self.extent(piece);
            let is_by_the_tower = |row: usize| any(&zones.core.bits[row * coloured.width..][..coloured.width]);
            piece.len() > zones.px(HAND_M).pow(2)
                && rows.len() < columns.len().min(zones.px(HAND_HEIGHT_M))
                && share(&zones.beside, piece) > 0.1
                && share(&zones.pushed, piece).max(share(&zones.built, piece)) < 0.5
                && is_by_the_tower(rows.start)
                && is_free_standing(piece, &coloured)
                && !self.touches_arm(piece, 2)
                && self.is_thing(piece)
        });
        pieces
    }

    /// Whether a piece of the thick changes could not well be part of a spectator.
    fn is_limb(&self, piece: &[usize]) -> bool {
        let (zones, [columns, rows]) = (self.zones, self.extent(piece));
        if share(&zones.ground, piece) > 0.6 || share(&zones.tower, piece) > 0.9 {
            return false;
        }
        let over_the_desk = share(&zones.aloft, piece) + share(&zones.tower, piece) < 0.5;
        if over_the_desk && share(self.recoloured, piece) > 0.5 {
            return true;
        }
        let level = columns.len() >= rows.len().max(zones.px(LIMB_LENGTH_M));
        let hanging = (columns.len() as f64) < HANGING_WIDTH * rows.len() as f64;
        let stout = || share(&self.thick.clone().erode(zones.px(STOUT_M / 2.0)), piece) > 0.0;
        // What shows past the robot's arm may be any part of something larger.
        let whole = || !self.touches_arm(piece, 1);
        let alone = self.upright.count_in(piece) as f64 > LONE_SHARE * self.upright.count() as f64;
        let at_a_side = columns.start == 0 || columns.end == self.solid.width;
        let entering = at_a_side && columns.len() < zones.px(LIMB_LENGTH_M);
        let by_itself = match self.frames_since_body {
            _ if !alone || entering => false,
            ..STIRRING_FRAMES => false,
            STIRRING_FRAMES..BODY_FRAMES => !hanging && whole() && stout(),
            BODY_FRAMES.. => (!hanging && whole()) || stout(),
        };
        by_itself || (level && at_a_side && self.stands_out(piece)) || (rows.start == 0 && stout())
    }

    fn limb_kind(&self, piece: &[usize]) -> Kind {
        let zones = self.zones;
        if !(self.is_limb(piece) && self.is_thing(piece)) {
            Kind::Other
        } else if share(&zones.near, piece) > 0.0
            || (!self.has_spectator
                && self.frames_since_body > STIRRING_FRAMES
                && self.touches_arm(piece, zones.px(CABLES_M)))
        {
            Kind::Intruder
        } else {
            Kind::Limb
        }
    }

    fn touches_arm(&self, piece: &[usize], within_px: usize) -> bool {
        share(&self.arm.clone().dilate(within_px), piece) > 0.0
    }

    /// A piece's columns and rows.
    fn extent(&self, piece: &[usize]) -> [Range<usize>; 2] {
        [usize::rem, usize::div].map(|part: fn(usize, usize) -> usize| {
            let places = piece.iter().map(|&pixel| part(pixel, self.solid.width));
            places.clone().min().unwrap_or(0)..places.max().map_or(0, |last| last + 1)
        })
    }

    /// Whether it is more than a slice of a body that moves behind it.
    fn stands_out(&self, piece: &[usize]) -> bool {
        let (width, [columns, _]) = (self.solid.width, self.extent(piece));
        let heights_px = heights_px(&self.thick.clone().with(&self.zones.aloft, |thick, aloft| thick & aloft));
        let changed =
            self.upright.bits.chunks_exact(width).flat_map(|row| &row[columns.clone()]).filter(|&&bit| bit).count();
        median(piece.iter().map(|pixel| heights_px[pixel % width] as f32)) < self.zones.px(LIMB_HEIGHT_M) as f32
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
}
