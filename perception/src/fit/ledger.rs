//! The evidence for every way of filling a model's slots, measured once so that any layout is a quick sum.

use std::ops::Range;

use tower::SLOTS_PER_LAYER;

use super::colour::{Spot, spots};
use super::model::{Model, SlotSet, bit};
use super::outline::{Scene, twins};
use super::{EVIDENCE_REACH_M, Shot, tolerance_px};

/// Spots on one face are far from independent, so each counts for this much.
const SPOT_WEIGHT: f64 = 0.25;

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
    evidence: f64,
    twins: Vec<(Shows, f64)>,
}

impl Edge {
    /// How much of it counts.
    fn share(&self, filled: SlotSet) -> f64 {
        if !self.shows.given(filled) {
            return 0.0;
        }
        1.0 / (1.0 + self.twins.iter().filter(|(twin, _)| twin.given(filled)).map(|twin| twin.1).sum::<f64>())
    }
}

pub(crate) struct Ledger {
    /// Each with the slots on which it depends.
    edges: Vec<(SlotSet, Edge)>,
    spots: Vec<(SlotSet, Spot)>,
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

impl Ledger {
    pub fn measure(model: &Model, shots: &[Shot], tolerance_m: f64) -> Self {
        let mut ledger = Self { edges: Vec::new(), spots: Vec::new(), layers: model.layers.len() };
        for picture in 0..shots.len() {
            let scene = Scene::new(model, shots, picture);
            let pieces = scene.pieces(SlotSet::MAX, 0, SlotSet::MAX);
            let shows = |index: usize| Shows { block: bit(pieces[index].slot), hidden_by: pieces[index].hidden_by };
            for (index, (piece, twins)) in pieces.iter().zip(twins(&pieces)).enumerate() {
                let profile = scene.shot.profile(piece, EVIDENCE_REACH_M * piece.px_per_m);
                let edge = Edge {
                    shows: shows(index),
                    evidence: profile.evidence(0.0, tolerance_px(tolerance_m, piece)),
                    twins: twins.iter().map(|twin| (shows(twin.piece), twin.overlap)).collect(),
                };
                let all = edge.twins.iter().map(|twin| twin.0).chain([edge.shows]);
                ledger.edges.push((all.fold(0, |slots, shows| slots | shows.block | shows.hidden_by), edge));
            }
            let depends = |spot: Spot| (spot.blocks.iter().map(|block| block.0).sum(), spot);
            ledger.spots.extend(spots(&scene).into_iter().map(depends));
        }
        ledger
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
        let spots: Vec<_> = self.spots.iter().filter(|(slots, _)| slots & free != 0).collect();
        move |filled| {
            let by_edges: f64 = edges.iter().map(|(_, edge)| edge.share(filled) * edge.evidence).sum();
            let by_colour: f64 = spots.iter().map(|(_, spot)| spot.likelihood(filled) - spot.background).sum();
            by_edges + SPOT_WEIGHT * by_colour
        }
    }

    pub fn support(&self, filled: SlotSet, of: SlotSet) -> Support {
        let mut support = Support::default();
        for (_, edge) in self.edges.iter().filter(|(_, edge)| edge.shows.block & of != 0) {
            let share = edge.share(filled);
            support.pieces += share;
            support.evidence += share * edge.evidence;
        }
        support
    }
}

/// Every slot of some layers.
pub(crate) fn layers_set(layers: Range<usize>) -> SlotSet {
    layers.map(|layer| 0b111 << (layer * SLOTS_PER_LAYER)).sum()
}
