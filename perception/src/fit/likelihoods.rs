//! The evidence for every way of filling a model's slots, measured once so that any layout is a quick sum.

use std::ops::Range;

use tower::{SLOTS_PER_LAYER, Slot};

use super::colour::{Patch, patches};
use super::model::{Model, SlotSet, bit, pattern};
use super::piece::twins;
use super::readings::Readings;
use super::scene::Scene;
use super::shot::Shot;
use super::snap::crookedness;
use crate::reader::PATTERNS;

/// A block that was moved to fit pays for it, or any clutter would pass for a crooked block.
const CROOKED_WEIGHT: f64 = 0.7;
const MOST_CROOKED: f64 = 3.0;
/// Edges seen through gaps are expected this many times as far from their places.
const INNER_TOLERANCE: f64 = 1.2;
/// The reader's odds are honest, while those of many edges add up to too much.
const READER_WEIGHT: f64 = 1.5;

/// A piece shows when its block is there and those in front are not.
#[derive(Clone, Copy)]
struct Shows {
    block: SlotSet,
    hidden_by: SlotSet,
}

impl Shows {
    fn given(&self, filled: SlotSet) -> bool {
        filled & (self.block | self.hidden_by) == self.block
    }
}

struct Edge {
    shows: Shows,
    /// With twins, and alone.
    evidence: [f64; 2],
    twins: Vec<(Shows, f64)>,
}

impl Edge {
    fn evidence(&self, filled: SlotSet) -> f64 {
        let share = self.share(filled);
        share * self.evidence[usize::from(share == 1.0)]
    }

    /// How much of it counts.
    fn share(&self, filled: SlotSet) -> f64 {
        if !self.shows.given(filled) {
            return 0.0;
        }
        1.0 / (1.0 + self.twins.iter().filter(|(twin, _)| twin.given(filled)).map(|twin| twin.1).sum::<f64>())
    }
}

pub(crate) struct SlotLikelihoods {
    /// Each with the slots on which it depends.
    edges: Vec<(SlotSet, Edge)>,
    patches: Vec<(SlotSet, Patch)>,
    /// For each layer, the reader's log odds of each pattern.
    read: Vec<[f64; PATTERNS]>,
    /// What each slot's block costs for lying out of place.
    crooked: Vec<(SlotSet, f64)>,
    /// The slots with a face toward the camera, and not too glancing.
    pub facing: SlotSet,
    pub layers: usize,
}

/// How well the edges of some blocks are borne out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Support {
    /// The number of pieces that should show.
    pub pieces: f64,
    pub evidence: f64,
}

impl Support {
    pub fn per_piece(&self) -> f64 {
        self.evidence / self.pieces.max(1.0)
    }
}

impl SlotLikelihoods {
    pub fn measure(model: &Model, shots: &[Shot], readings: &Readings, tolerance_m: f64) -> Self {
        let cost = |slot| (bit(slot), (CROOKED_WEIGHT * crookedness(model.block(slot))).min(MOST_CROOKED));
        let crooked = model.slots().map(cost).collect();
        let inner_tolerance_m = tolerance_m * INNER_TOLERANCE * model.disorder();
        let mut likelihoods = Self {
            read: (0..model.layers.len()).map(|layer| readings.evidence(layer)).collect(),
            edges: Vec::new(),
            patches: Vec::new(),
            crooked,
            facing: 0,
            layers: model.layers.len(),
        };
        for picture in 0..shots.len() {
            let scene = Scene::new(model, shots, picture);
            let pieces = scene.pieces(SlotSet::MAX, 0, SlotSet::MAX);
            let shows = |index: usize| Shows { block: bit(pieces[index].slot), hidden_by: pieces[index].hidden_by };
            for (index, (piece, twins)) in pieces.iter().zip(twins(&pieces)).enumerate() {
                let edge = Edge {
                    shows: shows(index),
                    evidence: scene
                        .shot
                        .evidence(piece, if piece.hidden_by == 0 { tolerance_m } else { inner_tolerance_m }),
                    twins: twins.iter().map(|twin| (shows(twin.piece), twin.overlap)).collect(),
                };
                let all = edge.twins.iter().map(|twin| twin.0).chain([edge.shows]);
                likelihoods.edges.push((all.fold(0, |slots, shows| slots | shows.block | shows.hidden_by), edge));
            }
            likelihoods.patches.extend(patches(&scene).into_iter().map(|patch| (patch.depends_on(), patch)));
        }
        likelihoods.facing = likelihoods.patches.iter().fold(0, |slots, (_, patch)| slots | patch.slot());
        likelihoods
    }

    /// Adds log odds from elsewhere that a slot is filled.
    pub fn favour(&mut self, slot: Slot, evidence: f64) {
        self.crooked.push((bit(slot), -evidence));
    }

    /// The log odds of a layout against an empty scene.
    pub fn score(&self, filled: SlotSet) -> f64 {
        self.varying(filled, SlotSet::MAX)(filled)
    }

    /// The score, but for a constant, of layouts that differ from `filled` only in `free`.
    pub fn varying(&self, filled: SlotSet, free: SlotSet) -> impl Fn(SlotSet) -> f64 {
        let may_show = |shows: &Shows| (filled | free) & shows.block != 0 && filled & !free & shows.hidden_by == 0;
        let edges: Vec<_> =
            self.edges.iter().filter(|(slots, edge)| slots & free != 0 && may_show(&edge.shows)).collect();
        let patches: Vec<_> = self.patches.iter().filter(|(slots, _)| slots & free != 0).collect();
        let crooked: Vec<_> = self.crooked.iter().filter(|(slot, _)| slot & free != 0).collect();
        move |filled| {
            let by_edges: f64 = edges.iter().map(|(_, edge)| edge.evidence(filled)).sum();
            let by_colour: f64 = patches.iter().map(|(_, patch)| patch.evidence(filled)).sum();
            let read: f64 =
                self.read.iter().enumerate().map(|(layer, odds)| odds[usize::from(pattern(filled, layer))]).sum();
            by_edges + by_colour + READER_WEIGHT * read
                - crooked.iter().filter(|(slot, _)| slot & filled != 0).map(|block| block.1).sum::<f64>()
        }
    }

    pub fn support(&self, filled: SlotSet, of: SlotSet) -> Support {
        let mut support = Support::default();
        for (_, edge) in self.edges.iter().filter(|(_, edge)| edge.shows.block & of != 0) {
            support.pieces += edge.share(filled);
            support.evidence += edge.evidence(filled);
        }
        support
    }
}

/// Every slot of some layers.
pub(crate) fn layers_set(layers: Range<usize>) -> SlotSet {
    layers.map(|layer| 0b111 << (layer * SLOTS_PER_LAYER)).sum()
}
