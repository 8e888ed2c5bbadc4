//! Whether what was found is a tower, and where it begins and ends.

use super::seen::SeeError;
use crate::find::{Found, length_px};
use crate::fit::{Model, Readings, Shot, SlotSet};

const FEWEST_LAYERS: usize = 4;
/// The least mean agreement of its layers with the map of faces.
const LEAST_AGREEMENT: f64 = 0.4;
/// The same for the slot reader's log odds that each is a layer at all.
const LEAST_READ: f64 = 3.0;
const LEAST_LAYER_PX: f64 = 8.0;
/// A layer's presence on the map that makes it as likely as not, and the log odds that each unit more adds.
const EVEN_PRESENCE: f64 = 0.27;
const ODDS_PER_PRESENCE: f64 = 11.0;
/// The slot reader's weight, and the log odds beyond which it is believed no more.
const READER: (f64, f64) = (0.3, 6.0);
/// The log odds that the last layer at each end, and the empty place beyond it, must each have.
const SURE: f64 = 0.8;
/// Places that are looked at beyond each end, since a hand may hide the layers between.
const BEYOND: usize = 4;
const PRESENT_BEYOND: f64 = 0.35;
/// Under this agreement a layer is hidden or blurred. More of those in a row could be one more or fewer, or two.
const HIDDEN: f64 = 0.2;
const MOST_HIDDEN: usize = 2;

pub(super) fn is_a_tower(found: &Found) -> bool {
    let agreements = found.agreements(&found.model);
    tracing::debug!("agreements {agreements:.2?}");
    agreements.len() >= FEWEST_LAYERS && agreements.iter().sum::<f64>() > LEAST_AGREEMENT * agreements.len() as f64
}

/// Adds or drops a layer at either end, where the map and the slot reader together are sure of it.
/// `turns` are the clockwise quarter turns that were made of the owner's picture.
pub(super) fn settle(model: &mut Model, found: &Found, shots: &[Shot], turns: usize) -> Result<(), SeeError> {
    if length_px(&found.model) * model.size.thickness_m / model.size.length_m < LEAST_LAYER_PX {
        return Err(SeeError::TooSmall);
    }
    let height = model.layers.len();
    model.add_below(BEYOND as isize);
    model.add_above(BEYOND);
    model.fill(SlotSet::MAX);
    let (below, readings) = (BEYOND.min(model.layers.len() - height), Readings::take(model, shots));
    let read = |layer: usize| readings.evidence(layer)[1..].iter().copied().fold(f64::MIN, f64::max);
    if (below..below + height).map(read).sum::<f64>() < LEAST_READ * height as f64 {
        return Err(SeeError::NoTower);
    }
    let odds = |layer: usize| {
        let by_reader = read(layer);
        let presence = found.presence(model, layer)?;
        tracing::debug!("layer {}: presence {presence:.2}, read {by_reader:.1}", layer as isize + 1 - below as isize);
        Some(ODDS_PER_PRESENCE * (presence - EVEN_PRESENCE) + READER.0 * by_reader.clamp(-READER.1, READER.1))
    };
    // `outward` begins with the last layer but one.
    let end = |outward: Vec<usize>, name, side: usize| {
        let side = ["top", "right", "bottom", "left"][(side + 8 - turns) % 4];
        for (step, &layer) in outward.iter().enumerate().skip(1) {
            let is_more =
                || outward[step + 1..].iter().any(|&layer| found.presence(model, layer) > Some(PRESENT_BEYOND));
            match odds(layer) {
                Some(odds) if odds > SURE => {}
                Some(odds) if odds < -SURE && !is_more() => return Ok(outward[step - 1]),
                Some(_) => break,
                None if step > 1 && found.is_clear_of(model, layer, layer > outward[0]) => return Ok(outward[step - 1]),
                None => return Err(SeeError::CutOff(side)),
            }
        }
        Err(SeeError::Uncounted(name))
    };
    let top = end((below + height - 2..model.layers.len()).collect(), "top", 0)?;
    let foot = end((0..below + 2).rev().collect(), "foot", 2)?;
    model.layers.truncate(top + 1);
    model.add_below(-(foot as isize));
    model.stand_at_origin();
    let is_hidden = |run: &[f64]| run.iter().all(|&agreement| agreement < HIDDEN);
    match found.agreements(model) {
        agreements if agreements.len() < FEWEST_LAYERS => Err(SeeError::NoTower),
        agreements if agreements.windows(MOST_HIDDEN + 1).any(is_hidden) => Err(SeeError::Uncounted("middle")),
        _ => Ok(()),
    }
}
