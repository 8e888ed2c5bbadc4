//! Whose move it is, and what is demanded of it, in every variant.

use serde::{Deserialize, Serialize};

use crate::{Demand, Identity, Mark, Variant};

/// How a game stands as a move begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnOrder {
    pub variant: Variant,
    pub players: usize,
    /// An index into the players.
    pub player: usize,
    pub is_reversed: bool,
    /// The first of the two moves that a Draw Two asks for.
    pub moves_again: bool,
    pub demand: Demand,
}

impl TurnOrder {
    pub fn new(variant: Variant, players: usize, first_player: usize) -> Self {
        let (players, demand) = (players.max(1), if variant == Variant::Dice { Demand::Unrolled } else { Demand::Any });
        Self { variant, players, player: first_player % players, is_reversed: false, moves_again: false, demand }
    }

    /// The next move, once this block has been taken, or none has, as when one fell.
    pub fn after(self, taken: Option<Identity>) -> Self {
        let block = taken.filter(|_| self.variant == Variant::Uno);
        let demand = match block.map(|block| (block.colour, block.mark)) {
            _ if self.variant == Variant::Dice => Demand::Unrolled,
            Some((_, Some(Mark::Wild))) => Demand::Unnamed { by: self.player },
            Some((Some(colour), Some(mark))) => Demand::Either(colour, mark),
            Some(_) => Demand::Any,
            None => self.demand,
        };
        // Of two moves, only the second's symbol acts.
        if self.moves_again && taken.is_some() {
            return Self { demand, moves_again: false, ..self };
        }
        let (mark, players) = (block.and_then(|block| block.mark), self.players.max(1));
        let is_reversed = self.is_reversed != (mark == Some(Mark::Reverse));
        let step = |player: usize| (player % players + if is_reversed { players - 1 } else { 1 }) % players;
        let player = if mark == Some(Mark::Skip) { step(step(self.player)) } else { step(self.player) };
        Self { player, is_reversed, moves_again: mark == Some(Mark::DrawTwo), demand, ..self }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Colour::{self, Blue, Red};
    use crate::{Identities, Layout, Rules};

    fn block(colour: Colour, mark: Mark) -> Identity {
        Identity { colour: Some(colour), mark: Some(mark) }
    }

    #[test]
    fn uno_symbols_reverse_skip_and_double_a_turn() {
        let marks =
            [Mark::Number(1), Mark::Reverse, Mark::Skip, Mark::DrawTwo, Mark::Skip, Mark::Number(2), Mark::Wild];
        let mut order = TurnOrder::new(Variant::Uno, 4, 0);
        let movers = marks.map(|mark| {
            order = order.after(Some(block(Red, mark)));
            order.player
        });
        assert_eq!((movers, order.demand), ([1, 0, 2, 1, 1, 0, 3], Demand::Unnamed { by: 0 }));
    }

    #[test]
    fn a_block_matches_by_colour_or_mark_and_is_no_foul_while_it_may() {
        let demand = Demand::Either(Red, Mark::Number(3));
        let blocks = [block(Red, Mark::Skip), block(Blue, Mark::Number(3)), block(Blue, Mark::Wild)];
        assert!(blocks.iter().all(|&block| demand.is_met_by(block) == Some(true)));
        assert_eq!(demand.is_met_by(Identity { colour: Some(Blue), mark: None }), None);
        let foul = demand.check(block(Blue, Mark::Number(2))).unwrap_err();
        assert_eq!(foul.to_string(), "the block is blue 2, and should be red or 3");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn while_the_tower_offers_a_move_every_variant_allows_one(
            variant in prop::sample::select(&[
                Variant::Classic, Variant::Dice, Variant::Uno, Variant::TruthOrDare, Variant::Casino, Variant::Boom, Variant::Pass,
            ][..]),
            players in 1..=4_usize,
            set in Just(Vec::from_iter(0..27_usize)).prop_shuffle(),
            picks in prop::collection::vec(0..1000_usize, 0..40),
        ) {
            let (rules, mut layout) = (Rules { restack: variant != Variant::Dice, ..Rules::PRINTED }, Layout::full(9));
            let mut blocks: Identities = layout.slots().zip(set.iter().map(|&index| variant.blocks(27)[index])).collect();
            let mut order = TurnOrder::new(variant, players, 0);
            for (turn, pick) in picks.into_iter().enumerate() {
                prop_assert!(order.player < players && (variant == Variant::Uno || order.player == turn % players));
                prop_assert!(variant.makes_demands() || order.demand == Demand::Any);
                prop_assert!(variant != Variant::Dice || order.demand == Demand::Unrolled);
                if order.demand.is_pending() {
                    order.demand = Demand::Colour(variant.colours()[pick % 3]);
                }
                let demand = order.demand.in_tower(rules, &layout, &blocks);
                let takes = demand.takes(rules, &layout, &blocks);
                prop_assert_eq!(takes.is_empty(), rules.viable_takes(&layout).next().is_none());
                for slot in rules.viable_takes(&layout) {
                    prop_assert_eq!(demand.check(blocks.of(slot)).is_ok(), takes.contains(&slot));
                }
                let Some(&from) = takes.get(pick % takes.len().max(1)) else { break };
                let (to, taken) = (rules.legal_places(&layout).first().copied(), blocks.of(from));
                layout = layout.slots().filter(|&slot| slot != from).chain(to).collect();
                blocks.follow(from, to);
                prop_assert!(to.is_none_or(|to| blocks.of(to) == taken) && blocks.iter().all(|(slot, _)| layout.has(slot)));
                order = order.after(Some(taken));
                prop_assert!(order.demand.is_met_by(taken) == Some(true));
            }
        }
    }
}
