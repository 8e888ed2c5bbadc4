//! Which blocks of a layer are loose.

use serde::{Deserialize, Serialize};
use tower::SLOTS_PER_LAYER;

/// Which blocks of a full layer are loose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patterns<T> {
    pub centre: T,
    pub both_sides: T,
    pub one_side: T,
    pub none: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    Centre,
    BothSides,
    OneSide,
    None,
}

impl Pattern {
    /// A layer whose centre and one side are loose stands on its other side alone, and counts as `Centre`.
    fn of(loose: [bool; SLOTS_PER_LAYER]) -> Self {
        match loose {
            [_, true, _] => Self::Centre,
            [true, false, true] => Self::BothSides,
            [false, false, false] => Self::None,
            _ => Self::OneSide,
        }
    }
}

impl<T> Patterns<T> {
    pub(super) fn from_fn(of: impl Fn(Pattern) -> T) -> Self {
        let [centre, both_sides, one_side, none] =
            [Pattern::Centre, Pattern::BothSides, Pattern::OneSide, Pattern::None].map(of);
        Self { centre, both_sides, one_side, none }
    }

    pub(super) fn map<U>(self, change: impl Fn(T) -> U) -> Patterns<U> {
        let Self { centre, both_sides, one_side, none } = self;
        let [centre, both_sides, one_side, none] = [centre, both_sides, one_side, none].map(change);
        Patterns { centre, both_sides, one_side, none }
    }
}

pub(super) fn loose_share(layers: &[[bool; SLOTS_PER_LAYER]]) -> f64 {
    let blocks = layers.as_flattened();
    blocks.iter().filter(|&&loose| loose).count() as f64 / blocks.len() as f64
}

pub(super) fn pattern_share(layers: &[[bool; SLOTS_PER_LAYER]], pattern: Pattern) -> f64 {
    layers.iter().filter(|&&loose| Pattern::of(loose) == pattern).count() as f64 / layers.len() as f64
}
