//! House rules: which blocks may be taken, and whether they go back on top.

use serde::{Deserialize, Serialize};

use crate::{IllegalMove, Layout, Move, Slot};

/// The default is the printed rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Nothing may be taken from this many layers at the top, counting an unfinished one. Whatever the
    /// number, the highest complete layer and all above it are protected.
    pub protected_layers: usize,
    /// Whether a taken block is put on top. Otherwise it is laid aside.
    pub restack: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { protected_layers: 1, restack: true }
    }
}

impl Rules {
    /// The lowest layer from which nothing may be taken.
    pub fn first_protected_layer(&self, layout: &Layout) -> usize {
        layout.first_protected_layer().min(layout.height().saturating_sub(self.protected_layers))
    }

    /// Blocks that a player may take, wise or not, bottom first.
    pub fn legal_takes<'a>(&self, layout: &'a Layout) -> impl Iterator<Item = Slot> + use<'a> {
        let protected = self.first_protected_layer(layout);
        layout.slots().take_while(move |slot| slot.layer < protected)
    }

    /// Where a taken block may go: nowhere, if blocks are laid aside.
    pub fn legal_places(&self, layout: &Layout) -> Vec<Slot> {
        if self.restack { layout.legal_places() } else { vec![] }
    }

    /// Whether this block may be taken, before it is known where it will go.
    pub fn check_take(&self, layout: &Layout, from: Slot) -> Result<(), IllegalMove> {
        if !layout.has(from) {
            return Err(IllegalMove::NoBlock(from));
        }
        if from.layer >= self.first_protected_layer(layout) {
            return Err(IllegalMove::Protected(from));
        }
        Ok(())
    }

    /// Moves a block to the top, if that is allowed. A refused move changes nothing.
    pub fn play(&self, layout: &mut Layout, Move { from, to }: Move) -> Result<(), IllegalMove> {
        self.check_take(layout, from)?;
        if !self.restack {
            return Err(IllegalMove::PutBack(to));
        }
        let places = layout.legal_places();
        if !places.contains(&to) {
            let is_on_unfinished_top = to.layer == layout.height() && places.iter().all(|free| free.layer < to.layer);
            return Err(if is_on_unfinished_top {
                IllegalMove::LayerBegunEarly(to)
            } else {
                IllegalMove::NotOnTop(to)
            });
        }
        layout.set(from, false);
        layout.set(to, true);
        Ok(())
    }

    /// Takes a block and does not put it back, if that is allowed. A refused move changes nothing.
    pub fn lay_aside(&self, layout: &mut Layout, from: Slot) -> Result<(), IllegalMove> {
        self.check_take(layout, from)?;
        if self.restack {
            return Err(IllegalMove::NotPutBack(from));
        }
        layout.set(from, false);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn moved(from: (usize, usize), to: (usize, usize)) -> Move {
        Move { from: Slot::new(from.0, from.1), to: Slot::new(to.0, to.1) }
    }

    #[test]
    fn three_protected_layers_count_an_unfinished_one() {
        let (rules, mut layout) = (Rules { protected_layers: 3, ..Rules::default() }, Layout::full(18));
        assert_eq!(rules.play(&mut layout, moved((15, 0), (18, 1))), Err(IllegalMove::Protected(Slot::new(15, 0))));
        rules.play(&mut layout, moved((14, 0), (18, 1))).unwrap();
        assert_eq!(rules.play(&mut layout, moved((15, 0), (18, 0))), Ok(()));
    }

    #[test]
    fn each_foul_has_its_own_name() {
        let (printed, mut layout) = (Rules::default(), Layout::full(5));
        assert_eq!(printed.play(&mut layout, moved((0, 0), (6, 1))), Err(IllegalMove::NotOnTop(Slot::new(6, 1))));
        printed.play(&mut layout, moved((0, 0), (5, 1))).unwrap();
        let early = printed.play(&mut layout, moved((1, 0), (6, 1)));
        assert_eq!(early, Err(IllegalMove::LayerBegunEarly(Slot::new(6, 1))));
        assert_eq!(printed.lay_aside(&mut layout, Slot::new(1, 0)), Err(IllegalMove::NotPutBack(Slot::new(1, 0))));
        let aside = Rules { restack: false, ..printed };
        assert_eq!(aside.play(&mut layout, moved((1, 0), (5, 0))), Err(IllegalMove::PutBack(Slot::new(5, 0))));
        assert_eq!(aside.lay_aside(&mut layout, Slot::new(0, 0)), Err(IllegalMove::NoBlock(Slot::new(0, 0))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_move_is_played_exactly_when_it_is_listed(
            protected_layers in 0..8_usize,
            restack: bool,
            tries in prop::collection::vec((0..9_usize, 0..4_usize, 0..3_usize, 0..4_usize), 0..120),
        ) {
            let (rules, mut layout) = (Rules { protected_layers, restack }, Layout::full(6));
            for (layer, index, rise, place) in tries {
                let made = moved((layer, index), (layout.height() - 1 + rise, place));
                let (before, takes) = (layout.clone(), rules.legal_takes(&layout).collect::<Vec<_>>());
                prop_assert!(takes.iter().all(|slot| slot.layer + protected_layers < layout.height()));
                prop_assert!(takes.iter().all(|slot| layout.legal_takes().any(|printed| printed == *slot)));
                prop_assert!(protected_layers > 1 || takes.len() == layout.legal_takes().count());

                let listed = takes.contains(&made.from) && (!restack || rules.legal_places(&layout).contains(&made.to));
                let played = if restack { rules.play(&mut layout, made) } else { rules.lay_aside(&mut layout, made.from) };
                prop_assert_eq!(played.is_ok(), listed);
                if listed {
                    prop_assert!(!layout.has(made.from) && (!restack || layout.has(made.to)));
                    prop_assert_eq!(layout.slots().count() + usize::from(!restack), before.slots().count());
                } else {
                    prop_assert_eq!(&layout, &before);
                }
            }
        }
    }
}
