//! How each side plays in a surrogate, without looking ahead.

use rand::Rng;
use rand::seq::IteratorRandom;
use tower::{SLOTS_PER_LAYER, Slot};

use super::surrogate::{Feel, Surrogate};
use crate::risk::Slide;

/// Assumptions about the others, in weights of a block: they take the first block that slides cleanly under the
/// first of these forces, and otherwise the lightest that does under the second.
const THEIR_EASY_WEIGHTS: f64 = 1.3;
const THEIR_HARDEST_WEIGHTS: f64 = 6.4;

// The terms of the planner's liking, rounded from a tuning in surrogates.
const FALLING: f64 = 30.0;
/// A block that only the planner can find will keep.
const ANYONE_CAN_TAKE: f64 = 1.1;
/// A loaded side beside a free centre would be lost with that centre. Taking it may leave the other for later.
const SIDE_BEFORE_CENTRE: f64 = 1.4;
/// Higher up, the tower tips before that other side slides.
const USEFUL_LAYERS: usize = 15;
/// A layer that keeps the side toward which pushes tip it stays steady.
const STAYS_STEADY: f64 = 0.8;
/// The low layers hold the blocks that can be taken under load.
const LOW_LAYERS: f64 = 10.0;
const SPARING_THE_LOW: f64 = 0.6;

/// The block that someone else takes, and the chance that it fells the tower.
pub(super) fn their_take(surrogate: &Surrogate, feels: &[Feel], random: &mut impl Rng) -> Option<(Slot, f64)> {
    let easy = feels.iter().filter(|feel| slides_under(surrogate, feel, THEIR_EASY_WEIGHTS)).choose(random);
    let lightest = || {
        let slid = feels.iter().filter(|feel| slides_under(surrogate, feel, THEIR_HARDEST_WEIGHTS));
        slid.min_by(|a, b| a.strain.force_n.total_cmp(&b.strain.force_n))
    };
    // With nothing to go by, a low side block is the best guess, since it cannot tip the tower.
    let taken = easy.or_else(lightest).or_else(|| feels.iter().find(|feel| !feel.slot.is_centre()))?;
    Some((taken.slot, taken.fate().1))
}

fn slides_under(surrogate: &Surrogate, feel: &Feel, weights: f64) -> bool {
    feel.strain.force_n < weights * surrogate.weight_n && feel.fate().0 == Slide::Clean
}

/// Others put a block where it balances the tower best.
pub(super) fn their_place(surrogate: &Surrogate, from: Slot, random: &mut impl Rng) -> Slot {
    let steadiness_m = |to: Slot| (surrogate.margin_with_m(to) + 1e-6 * random.random::<f64>(), to);
    surrogate.places().map(steadiness_m).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(from, |(_, to)| to)
}

/// How much the planner likes taking a block, while the end is too far off to search.
pub(super) fn liking(surrogate: &Surrogate, feels: &[Feel], feel: &Feel, p_fall: f64) -> f64 {
    let Slot { layer, index } = feel.slot;
    let low = (1.0 - layer as f64 / LOW_LAYERS).max(0.0);
    let is_common = slides_under(surrogate, feel, THEIR_HARDEST_WEIGHTS);
    let mut liking = ANYONE_CAN_TAKE * f64::from(is_common) - SPARING_THE_LOW * low - FALLING * p_fall;
    let is_free_centre = |other: &Feel| other.slot == Slot::new(layer, 1) && other.is_free();
    if index != 1
        && layer < USEFUL_LAYERS
        && surrogate.filled(layer) == [true; SLOTS_PER_LAYER]
        && feels.iter().any(is_free_centre)
    {
        liking += SIDE_BEFORE_CENTRE + STAYS_STEADY * low * f64::from((index == 0) == (layer % 2 == 0));
    }
    liking
}

pub(super) fn my_take(surrogate: &Surrogate, feels: &[Feel]) -> Option<(Slot, f64)> {
    let liked = |feel: &Feel| {
        let p_fall = feel.fate().1;
        (liking(surrogate, feels, feel, p_fall), (feel.slot, p_fall))
    };
    feels.iter().map(liked).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, taken)| taken)
}

pub(super) fn my_place(surrogate: &Surrogate, from: Slot) -> Slot {
    surrogate.places().max_by_key(Slot::is_centre).unwrap_or(from)
}
