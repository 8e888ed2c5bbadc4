//! The rules of the game: what may be taken, where it may go, how a turn ends and who plays next.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::layout::{Layout, Move, Slot, slots_of};
use crate::{Demand, Identities, Identity};

/// A turn ends once the tower has stood this long after its move, unless the next player touches it first.
pub const STAND_FOR: Duration = Duration::from_secs(10);
/// More blocks than this falling together are a collapse, whatever the house rules forgive.
const MOST_FALLING_AT_ONCE: usize = 2;

/// Who sits after this player, as an index into a game's players, of whom there must be one.
pub fn next_player(player: usize, players: usize) -> usize {
    (player % players + 1) % players
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IllegalMove {
    #[error("there is no block at {0}")]
    NoBlock(Slot),
    #[error("{0} is in a protected layer at the top of the tower")]
    Protected(Slot),
    #[error("{0} is not a free slot of the layer being built")]
    NotOnTop(Slot),
    #[error("{0} begins a new layer before the one below it is complete")]
    LayerBegunEarly(Slot),
    #[error("a block was put at {0}, but in this game taken blocks are laid aside")]
    PutBack(Slot),
    #[error("the block from {0} was not put on top")]
    NotPutBack(Slot),
    #[error("the block is {block}, and should be {demand}")]
    WrongBlock { block: Identity, demand: Demand },
}

/// What holds whatever the house rules are.
impl Layout {
    /// Nothing may be taken from the highest complete layer, or from above it.
    pub fn first_protected_layer(&self) -> usize {
        let top_is_complete = self.layers().last().is_some_and(|top| !top.contains(&false));
        self.height().saturating_sub(if top_is_complete { 1 } else { 2 })
    }

    /// Where a block may go on top: the top layer is finished before the next is begun.
    pub fn legal_places(&self) -> Vec<Slot> {
        let layer = if self.height() == 0 { 0 } else { self.first_protected_layer() + 1 };
        slots_of(layer).filter(|&slot| !self.has(slot)).collect()
    }
}

/// The house rules. The default is [`Rules::PRINTED`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Nothing may be taken from this many layers at the top, counting an unfinished one. Whatever the
    /// number, the highest complete layer and all above it are protected.
    pub protected_layers: usize,
    /// Whether a taken block is put on top. Otherwise it is laid aside.
    pub restack: bool,
    /// How many blocks may fall in a game before one loses it.
    pub may_fall: usize,
    /// The game ends at a hidden moment between these.
    pub clock_s: Option<[f64; 2]>,
    pub turn_limit_s: Option<f64>,
}

impl Default for Rules {
    fn default() -> Self {
        Self::PRINTED
    }
}

impl Rules {
    /// The rules on the box.
    pub const PRINTED: Self =
        Self { protected_layers: 1, restack: true, may_fall: 0, clock_s: None, turn_limit_s: None };

    /// The lowest layer from which nothing may be taken.
    pub fn first_protected_layer(&self, layout: &Layout) -> usize {
        layout.first_protected_layer().min(layout.height().saturating_sub(self.protected_layers))
    }

    /// Blocks that a player may take, wise or not, bottom first.
    pub fn legal_takes<'a>(&self, layout: &'a Layout) -> impl Iterator<Item = Slot> + use<'a> {
        let protected = self.first_protected_layer(layout);
        layout.slots().take_while(move |slot| slot.layer < protected)
    }

    /// Those of [`Self::legal_takes`] that their layer can stand without.
    pub fn viable_takes<'a>(&self, layout: &'a Layout) -> impl Iterator<Item = Slot> + use<'a> {
        self.legal_takes(layout).filter(move |&slot| layout.stands_without(slot))
    }

    /// Where a taken block may go: nowhere, if blocks are laid aside.
    pub fn legal_places(&self, layout: &Layout) -> Vec<Slot> {
        if self.restack { layout.legal_places() } else { vec![] }
    }

    /// Whether this block may be taken and put there, or laid aside if there is no `to`.
    pub fn check(&self, layout: &Layout, from: Slot, to: Option<Slot>) -> Result<(), IllegalMove> {
        if !layout.has(from) {
            return Err(IllegalMove::NoBlock(from));
        }
        if from.layer >= self.first_protected_layer(layout) {
            return Err(IllegalMove::Protected(from));
        }
        let places = layout.legal_places();
        match to {
            None if self.restack => Err(IllegalMove::NotPutBack(from)),
            None => Ok(()),
            Some(to) if !self.restack => Err(IllegalMove::PutBack(to)),
            Some(to) if places.contains(&to) => Ok(()),
            Some(to) if to.layer == layout.height() && places.iter().all(|free| free.layer < to.layer) => {
                Err(IllegalMove::LayerBegunEarly(to))
            }
            Some(to) => Err(IllegalMove::NotOnTop(to)),
        }
    }

    /// Moves a block to the top, if that is allowed. A refused move changes nothing.
    pub fn play(&self, layout: &mut Layout, Move { from, to }: Move) -> Result<(), IllegalMove> {
        self.check(layout, from, Some(to))?;
        layout.set(from, false);
        layout.set(to, true);
        Ok(())
    }

    /// Takes a block and does not put it back, if that is allowed. A refused move changes nothing.
    pub fn lay_aside(&self, layout: &mut Layout, from: Slot) -> Result<(), IllegalMove> {
        self.check(layout, from, None)?;
        layout.set(from, false);
        Ok(())
    }

    /// Whether play goes on when `falling` blocks fall and `fallen` have before.
    pub fn forgives(&self, fallen: usize, falling: usize) -> bool {
        falling <= MOST_FALLING_AT_ONCE && fallen.saturating_add(falling) <= self.may_fall
    }

    pub fn turn_limit(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.turn_limit_s?).ok()
    }
}

impl Demand {
    /// The blocks that are known to meet it, and that the tower can stand without.
    pub fn takes(self, rules: Rules, layout: &Layout, blocks: &Identities) -> Vec<Slot> {
        rules.viable_takes(layout).filter(|&slot| self.is_met_by(blocks.of(slot)) == Some(true)).collect()
    }

    /// Nobody is made to fell the tower for want of a block: where none will do, any may be taken.
    pub fn in_tower(self, rules: Rules, layout: &Layout, blocks: &Identities) -> Self {
        if self.takes(rules, layout, blocks).is_empty() { Self::Any } else { self }
    }

    /// A block that is not known is given the benefit of the doubt.
    pub fn check(self, block: Identity) -> Result<(), IllegalMove> {
        if self.is_met_by(block) == Some(false) { Err(IllegalMove::WrongBlock { block, demand: self }) } else { Ok(()) }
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

    #[test]
    fn the_highest_complete_layer_is_protected_until_the_next_is_complete() {
        let mut layout = Layout::full(18);
        assert_eq!(Rules::PRINTED.legal_takes(&layout).count(), 51);
        let guarded = Slot::new(17, 1);
        for index in 0..3 {
            let to = Slot::new(18, index);
            assert_eq!(
                Rules::PRINTED.play(&mut layout, Move { from: guarded, to }),
                Err(IllegalMove::Protected(guarded))
            );
            Rules::PRINTED.play(&mut layout, Move { from: Slot::new(index, 1), to }).unwrap();
        }
        assert_eq!(Rules::PRINTED.play(&mut layout, Move { from: guarded, to: Slot::new(19, 0) }), Ok(()));
    }

    #[test]
    fn a_layer_is_finished_before_the_next_is_begun() {
        let mut layout = Layout::full(3);
        Rules::PRINTED.play(&mut layout, Move { from: Slot::new(0, 0), to: Slot::new(3, 1) }).unwrap();
        let to = Slot::new(4, 1);
        assert_eq!(
            Rules::PRINTED.play(&mut layout, Move { from: Slot::new(1, 0), to }),
            Err(IllegalMove::LayerBegunEarly(to))
        );
        assert_eq!(layout.to_string(), ".#.\n###\n###\n.##\n");
        assert!(layout.stands_without(Slot::new(0, 2)));
        assert!(!layout.stands_without(Slot::new(0, 1)));
    }

    #[test]
    fn falls_are_forgiven_up_to_the_limit_and_two_at_a_time() {
        let lenient = Rules { may_fall: 3, ..Rules::PRINTED };
        assert!(lenient.forgives(1, 2) && !lenient.forgives(2, 2) && !lenient.forgives(0, 3));
        assert!(!Rules::PRINTED.forgives(0, 1));
    }

    #[test]
    fn turns_go_round() {
        assert_eq!([0, 1, 2].map(|player| next_player(player, 3)), [1, 2, 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn legal_play_keeps_every_block_and_a_complete_layer(picks in prop::collection::vec(0..1000_usize, 0..60)) {
            let mut layout = Layout::full(18);
            for pick in picks {
                let takes: Vec<_> = Rules::PRINTED.viable_takes(&layout).collect();
                let places = layout.legal_places();
                prop_assume!(!takes.is_empty());
                Rules::PRINTED.play(&mut layout, Move { from: takes[pick % takes.len()], to: places[pick % places.len()] }).unwrap();
                prop_assert_eq!(layout.slots().count(), 54);
                prop_assert_eq!(layout.layers()[layout.first_protected_layer()], [true; 3]);
            }
        }

        #[test]
        fn a_move_is_played_exactly_when_it_is_listed(
            protected_layers in 0..8_usize,
            restack: bool,
            tries in prop::collection::vec((0..9_usize, 0..4_usize, 0..3_usize, 0..4_usize), 0..120),
        ) {
            let (rules, mut layout) = (Rules { protected_layers, restack, ..Rules::PRINTED }, Layout::full(6));
            for (layer, index, rise, place) in tries {
                let made = moved((layer, index), (layout.height() - 1 + rise, place));
                let (before, takes) = (layout.clone(), rules.legal_takes(&layout).collect::<Vec<_>>());
                prop_assert!(takes.iter().all(|slot| slot.layer + protected_layers < layout.height()));
                prop_assert!(takes.iter().all(|slot| Rules::PRINTED.legal_takes(&layout).any(|printed| printed == *slot)));
                prop_assert!(protected_layers > 1 || takes.len() == Rules::PRINTED.legal_takes(&layout).count());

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
