//! The chips of the casino game. They stand for nothing but themselves.

use serde::{Deserialize, Serialize};

use crate::{Colour, Identity, Mark};

const FIRST_CHIPS: u32 = 20;
/// As at roulette.
const NUMBER_ODDS: u32 = 35;
/// Stakes on the fall close when each player could have moved this often, before the tower shows whose it will be.
const ROUNDS_FOR_FALL: usize = 2;
const MOST_STAKES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bet {
    Red,
    Black,
    Odd,
    Even,
    Number(u8),
    /// That this player loses the game.
    Fells(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stake {
    pub player: usize,
    pub on: Bet,
    pub chips: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadStake {
    #[error("a stake is from 1 chip to the {0} in hand")]
    Chips(u32),
    #[error("a stake on the fall must be on another player")]
    Faller,
    #[error("stakes on the fall closed after {ROUNDS_FOR_FALL} rounds")]
    TooLate,
    #[error("the bank takes {MOST_STAKES} stakes at a time")]
    TooMany,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bank {
    /// In each player's hand.
    pub chips: Vec<u32>,
    /// On the next move to begin, or on the fall.
    pub open: Vec<Stake>,
    /// On the move that has begun.
    pub riding: Vec<Stake>,
    pub moves: usize,
}

impl Bank {
    pub fn new(players: usize) -> Self {
        Self { chips: vec![FIRST_CHIPS; players], open: Vec::new(), riding: Vec::new(), moves: 0 }
    }

    /// What a player has, in hand and staked.
    pub fn worth(&self, player: usize) -> u32 {
        let staked = self.open.iter().chain(&self.riding).filter(|stake| stake.player == player);
        staked.map(|stake| stake.chips).chain(self.chips.get(player).copied()).fold(0, u32::saturating_add)
    }

    pub fn accept(&mut self, stake: Stake) -> Result<(), BadStake> {
        let (players, in_hand) = (self.chips.len(), self.chips.get(stake.player).copied().unwrap_or(0));
        match stake.on {
            _ if !(1..=in_hand).contains(&stake.chips) => return Err(BadStake::Chips(in_hand)),
            _ if self.open.len() + self.riding.len() >= MOST_STAKES => return Err(BadStake::TooMany),
            Bet::Fells(player) if player >= players || player == stake.player => return Err(BadStake::Faller),
            Bet::Fells(_) if self.moves >= ROUNDS_FOR_FALL * players => return Err(BadStake::TooLate),
            _ => {}
        }
        self.chips[stake.player] -= stake.chips;
        self.open.push(stake);
        Ok(())
    }

    /// A move has begun, and later stakes are on the one after it.
    pub fn close(&mut self) {
        self.riding.extend(self.open.extract_if(.., |stake| !matches!(stake.on, Bet::Fells(_))));
    }

    /// A stake on the player's own move, or on what is not known of the block, is handed back.
    pub fn settle_move(&mut self, mover: usize, block: Identity) {
        self.moves = self.moves.saturating_add(1);
        let number = if let Some(Mark::Number(number)) = block.mark { Some(number) } else { None };
        for stake in std::mem::take(&mut self.riding) {
            let (has_won, odds) = match stake.on {
                _ if stake.player == mover => (None, 0),
                Bet::Red => (block.colour.map(|colour| colour == Colour::Red), 1),
                Bet::Black => (block.colour.map(|colour| colour == Colour::Black), 1),
                Bet::Odd => (number.map(|number| number % 2 == 1), 1),
                Bet::Even => (number.map(|number| number % 2 == 0 && number > 0), 1),
                Bet::Number(wanted) => (number.map(|number| number == wanted), NUMBER_ODDS),
                Bet::Fells(_) => (None, 0),
            };
            self.pay(stake, has_won, odds);
        }
    }

    /// The fall pays the true odds, and stakes on a move that was never made are handed back.
    pub fn settle_game(&mut self, loser: Option<usize>) {
        let stakes = [&mut self.open, &mut self.riding].map(std::mem::take).concat();
        for stake in stakes {
            let has_won = if let Bet::Fells(player) = stake.on { loser.map(|loser| loser == player) } else { None };
            self.pay(stake, has_won, self.chips.len().saturating_sub(1) as u32);
        }
    }

    fn pay(&mut self, stake: Stake, has_won: Option<bool>, odds: u32) {
        let times = has_won.map_or(1, |has_won| if has_won { odds + 1 } else { 0 });
        if let Some(chips) = self.chips.get_mut(stake.player) {
            *chips = chips.saturating_add(stake.chips.saturating_mul(times));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const RED_7: Identity = Identity { colour: Some(Colour::Red), mark: Some(Mark::Number(7)) };

    #[test]
    fn stakes_pay_their_odds_and_a_late_one_waits_for_the_next_move() {
        let mut bank = Bank::new(3);
        for (player, on) in [(0, Bet::Black), (1, Bet::Number(7)), (2, Bet::Even), (2, Bet::Fells(1))] {
            bank.accept(Stake { player, on, chips: 2 }).unwrap();
        }
        bank.close();
        bank.accept(Stake { player: 2, on: Bet::Red, chips: 5 }).unwrap();
        bank.settle_move(0, RED_7);
        assert_eq!(bank.chips, [20, 90, 11]);
        bank.settle_game(Some(1));
        assert_eq!(bank.chips, [20, 90, 22]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn staking_changes_nobodys_worth_and_an_undecided_game_hands_all_back(
            stakes in prop::collection::vec((0..5_usize, 0..9_usize, 0..12_u32, any::<bool>()), 0..80),
        ) {
            let mut bank = Bank::new(3);
            for (player, bet, chips, moves) in stakes {
                let on = [Bet::Red, Bet::Black, Bet::Odd, Bet::Even, Bet::Number(7)].get(bet).copied();
                let before = bank.clone();
                let is_taken = bank.accept(Stake { player, on: on.unwrap_or_else(|| Bet::Fells(bet - 5)), chips }).is_ok();
                prop_assert_eq!(is_taken, bank != before);
                if moves {
                    bank.close();
                    bank.settle_move(player, Identity::default());
                }
                prop_assert!((0..3).all(|player| bank.worth(player) == FIRST_CHIPS));
            }
            bank.settle_game(None);
            prop_assert_eq!(bank.chips, [FIRST_CHIPS; 3]);
        }
    }
}
