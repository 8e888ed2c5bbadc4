//! Decides anew which of a model's slots are filled.

use super::layout::{Expectation, LayoutSearch};
use super::likelihoods::SlotLikelihoods;
use super::model::{Model, SlotSet};
use super::readings::Readings;
use super::shot::Shot;
use super::snap::snap;

/// How far an edge may lie from the model's when judging slots, before and after the fine rounds.
pub(crate) const ROUGH_TOLERANCE_M: f64 = 0.0011;
pub(crate) const FINE_TOLERANCE_M: f64 = 0.0007;

/// [`refill`] with the reader's help, and every slot's block tried a little out of place. The layers must be in place.
pub(crate) fn refill_closely(model: &mut Model, shots: &[Shot], expectation: Expectation, spare: usize) -> f64 {
    model.add_above(spare);
    let readings = Readings::take(model, shots);
    readings.place(model, SlotSet::MAX);
    snap(model, shots, SlotSet::MAX, model.filled());
    fill_by(&SlotLikelihoods::measure(model, shots, &readings, FINE_TOLERANCE_M), model, expectation)
}

/// Decides which slots are filled, looking `spare` layers higher than the model reaches, and returns the score.
pub(crate) fn refill(
    model: &mut Model,
    shots: &[Shot],
    expectation: Expectation,
    spare: usize,
    tolerance_m: f64,
) -> f64 {
    model.add_above(spare);
    fill_by(&SlotLikelihoods::measure(model, shots, &Readings::default(), tolerance_m), model, expectation)
}

fn fill_by(likelihoods: &SlotLikelihoods, model: &mut Model, expectation: Expectation) -> f64 {
    let search = LayoutSearch { likelihoods, expectation };
    let filled = search.best(model.filled());
    model.fill(filled);
    model.trim_above();
    search.score(filled)
}
