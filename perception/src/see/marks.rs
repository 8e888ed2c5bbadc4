//! Which slots hold a block, and which of them the picture does not decide.
//!
//! Three witnesses err in different ways: the map of faces, the slot reader, and the edges and colours around the block.
//! Their weights follow a logistic regression on practice towers, path-traced scenes and photos.

use tower::{BlockSet, SLOTS_PER_LAYER, Slot};

use super::fitted::Fitted;
use crate::fit::{self, FINE_TOLERANCE_M, Readings, SlotLikelihoods, bit};
use crate::reader::PATTERNS;

/// Each witness's weight, and the log odds beyond which it is believed no more.
const MAP: (f64, f64) = (0.35, 5.0);
const READER: (f64, f64) = (0.7, 8.0);
const EDGES: (f64, f64) = (0.2, 10.0);
/// The log odds against a layer that rests on one side block, and against each gap just under the top layer.
const UNBALANCED: f64 = 6.0;
const AGAINST_RULES: f64 = 1.0;
/// The log odds in favour of a tower of exactly the usual 54 blocks.
const WHOLE_SET: f64 = 2.5;
/// The log odds that a slot needs not to be `?`.
const SURE: f64 = 1.25;
/// Where no face of the slot is in view, and only glimpses and the rest of the tower speak for it.
const SURE_UNSEEN: f64 = 4.5;
/// Where the edges deny it by more than `DENIED`.
const SURE_IF_DENIED: f64 = 6.0;
const DENIED: f64 = 9.0;
/// Face-on, whatever shows through a gap in the middle of a layer can pass for a block's end.
const SURE_OF_CENTRE_FACE_ON: f64 = 3.9;
/// A layer that agrees less than this with the map is partly hidden, and needs up to `SURE_IF_DENIED` more.
const PLAIN: f64 = 0.35;

/// Fills the model with the likeliest blocks, and returns each layer's marks.
pub(super) fn settle(fitted: &mut Fitted) -> Vec<String> {
    let (model, shots) = (&fitted.model, &fitted.shots);
    let (readings, filled, agreements) = (Readings::take(model, shots), model.filled(), fitted.agreements());
    // A block that is thought absent gets its chance to fit as well, or the gap would win by having been fitted.
    let mut snapped = model.clone();
    fit::snap(&mut snapped, shots, !filled, filled);
    let likelihoods = SlotLikelihoods::measure(&snapped, shots, &Readings::default(), FINE_TOLERANCE_M);
    let by_edges = |slot: Slot| {
        let score = likelihoods.varying(filled, bit(slot));
        f64::from(fitted.has_edges) * (score(filled | bit(slot)) - score(filled & !bit(slot)))
    };
    let witnesses: Vec<_> = model.slots().map(|slot| (slot, fitted.filling(slot), by_edges(slot))).collect();
    let weighed = |(weight, most): (f64, f64), odds: f64| weight * odds.clamp(-most, most);
    let alone = witnesses.iter().map(|&(slot, by_map, by_edges)| {
        let by_map: f64 = by_map.into_iter().flatten().map(|odds| weighed(MAP, odds)).sum();
        by_map + weighed(READER, readings.odds(slot)) + EDGES.0 * EDGES.1 * (by_edges / EDGES.1).tanh()
    });
    let odds = together(Vec::from_iter(alone).as_chunks().0);
    let is_face_on = witnesses.iter().filter(|(_, [by_end, _], _)| by_end.is_some()).count() < witnesses.len() * 3 / 4;
    let mark = |(&(slot, by_map, by_edges), &odds): (&(Slot, [Option<f64>; 2], f64), &f64)| {
        let needed = match () {
            _ if by_edges * odds.signum() < -DENIED => SURE_IF_DENIED,
            _ if by_map == [None; 2] => SURE_UNSEEN,
            _ if is_face_on && slot.is_centre() && odds > 0.0 => SURE_OF_CENTRE_FACE_ON,
            _ => SURE,
        };
        tracing::trace!(
            "{slot}: {odds:.1}, by the map {by_map:.1?}, the reader {:.1} and edges {by_edges:.1}",
            readings.odds(slot)
        );
        match odds.abs() - needed - SURE_IF_DENIED * (1.0 - agreements[slot.layer] / PLAIN).max(0.0) {
            ..0.0 => '?',
            _ if odds > 0.0 => '#',
            _ => '.',
        }
    };
    let marks: Vec<char> = witnesses.iter().zip(&odds).map(mark).collect();
    let likeliest = model.slots().filter(|&slot| odds[fit::ordinal(slot)] > 0.0).map(bit).sum();
    fitted.model = snapped;
    fitted.model.fill(likeliest);
    marks.chunks(SLOTS_PER_LAYER).map(String::from_iter).collect()
}

/// Each slot's log odds, given every slot's own and what towers can be.
fn together(alone: &[[f64; SLOTS_PER_LAYER]]) -> Vec<f64> {
    let count = |pattern: usize| pattern.count_ones() as usize;
    let chances_of = |(layer, odds): (usize, &[f64; SLOTS_PER_LAYER])| {
        let weights: [f64; PATTERNS] = std::array::from_fn(|pattern| {
            let cost = match (pattern, alone.len() - layer) {
                (0, _) => f64::INFINITY,
                (0b001 | 0b100, 2..) => UNBALANCED,
                (_, 2) => AGAINST_RULES * (SLOTS_PER_LAYER - count(pattern)) as f64,
                _ => 0.0,
            };
            ((0..SLOTS_PER_LAYER).filter(|index| pattern >> index & 1 == 1).map(|index| odds[index]).sum::<f64>()
                - cost)
                .exp()
        });
        weights.map(|weight| weight / weights.iter().sum::<f64>())
    };
    let chances: Vec<_> = alone.iter().enumerate().map(chances_of).collect();
    let of_layer = |layer: usize| {
        // The chance of each number of blocks in the other layers.
        let mut others = vec![1.0];
        for (_, chances) in chances.iter().enumerate().filter(|&(other, _)| other != layer) {
            let with = |total: usize| {
                (0..PATTERNS)
                    .filter_map(|pattern| Some(others.get(total.checked_sub(count(pattern))?)? * chances[pattern]))
                    .sum::<f64>()
            };
            others = (0..others.len() + SLOTS_PER_LAYER).map(with).collect();
        }
        let weight = |pattern| {
            chances[layer][pattern]
                * (1.0 + WHOLE_SET.exp_m1() * others.get(BlockSet::CLASSIC.count - count(pattern)).unwrap_or(&0.0))
        };
        let total = |index: usize, has: usize| {
            (0..PATTERNS).filter(|pattern| pattern >> index & 1 == has).map(weight).sum::<f64>()
        };
        [0, 1, 2].map(|index| (total(index, 1) / total(index, 0)).ln())
    };
    (0..alone.len()).flat_map(of_layer).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_with_a_side_gone_has_its_centre_and_a_whole_set_fills_its_one_doubtful_slot() {
        assert!(together(&[[9.0, 0.0, -9.0], [9.0; 3], [9.0; 3]])[1] > SURE_UNSEEN);
        let mut full = [[9.0; 3]; 18];
        full[4][0] = 0.0;
        assert!((together(&full)[12] - WHOLE_SET).abs() < 0.1 && together(&full[1..])[9].abs() < 0.1);
    }
}
