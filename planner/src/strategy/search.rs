//! Who runs out of safe moves first: the game, searched over counts of the moves that are left.
//!
//! With [`Odds::IDEAL`] this is the game that Zwick solved (SODA 2002), in which every move that leaves
//! a layer standing is safe. With real odds, layers offer only what their loads allow.

use std::collections::BTreeMap;

use tower::SLOTS_PER_LAYER;

/// Moves that are left, in some layers or in the whole tower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stock {
    /// Layers that give a choice: the centre, which ends the layer, or a side, which may leave the other.
    pub open: u16,
    /// Moves that anyone can make.
    pub sure: u16,
    /// Loaded blocks that come out for a careful hand.
    pub risky: u16,
}

impl Stock {
    pub const NONE: Self = Self::new(0, 0, 0);
    pub const OPEN: Self = Self::new(1, 0, 0);
    pub const SURE: Self = Self::new(0, 1, 0);
    pub const RISKY: Self = Self::new(0, 0, 1);

    pub const fn new(open: u16, sure: u16, risky: u16) -> Self {
        Self { open, sure, risky }
    }

    pub fn plus(self, more: Self) -> Self {
        Self::new(self.open + more.open, self.sure + more.sure, self.risky + more.risky)
    }

    pub fn minus(self, less: Self) -> Option<Self> {
        Some(Self::new(
            self.open.checked_sub(less.open)?,
            self.sure.checked_sub(less.sure)?,
            self.risky.checked_sub(less.risky)?,
        ))
    }
}

/// What chance decides. Pairs are for the planner and for the others.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Odds {
    /// What a layer offers when it stops being the highest complete one.
    pub new_layer: &'static [(f64, Stock)],
    /// What an open layer offers once a side is gone.
    pub after_side: &'static [(f64, Stock)],
    pub risky_fall: [f64; 2],
    /// When nothing is left, and a block must be taken all the same.
    pub forced_fall: f64,
    /// How often the others find the move that is worst for the planner. Otherwise they take the easiest.
    pub cunning: f64,
}

impl Odds {
    #[cfg(test)]
    pub const IDEAL: Self = Self {
        new_layer: &[(1.0, Stock::OPEN)],
        after_side: &[(1.0, Stock::SURE)],
        risky_fall: [0.0; 2],
        forced_fall: 1.0,
        cunning: 1.0,
    };

    /// The layers' shares are those of the load solver, rounded. What people can do is an assumption.
    pub const REAL: Self = Self {
        new_layer: &[
            (0.35, Stock::OPEN),
            (0.2, Stock::SURE),
            (0.3, Stock::new(0, 2, 0)),
            (0.05, Stock::new(0, 1, 1)),
            (0.1, Stock::RISKY),
        ],
        after_side: &[(0.35, Stock::RISKY), (0.65, Stock::NONE)],
        risky_fall: [0.04, 0.2],
        forced_fall: 0.7,
        cunning: 0.3,
    };
}

/// So many moves from the end, chance has washed out whose turn comes last.
const FAR_FROM_THE_END: u16 = 100;

pub(crate) struct Search {
    odds: Odds,
    players: usize,
    known: BTreeMap<(Stock, usize, usize), f64>,
}

impl Search {
    pub fn new(odds: Odds, players: usize) -> Self {
        Self { odds, players, known: BTreeMap::new() }
    }

    pub fn set_their_risk(&mut self, risky_fall: f64) {
        if std::mem::replace(&mut self.odds.risky_fall[1], risky_fall) != risky_fall {
            self.known.clear();
        }
    }

    /// The chance that someone else fells the tower, with `on_top` blocks in the unfinished layer and
    /// player `turn` to move. The planner is player 0.
    pub fn value(&mut self, stock: Stock, on_top: usize, turn: usize) -> f64 {
        if 2 * stock.open + stock.sure + stock.risky > FAR_FROM_THE_END {
            return 1.0 - 1.0 / self.players as f64;
        }
        if let Some(&value) = self.known.get(&(stock, on_top, turn)) {
            return value;
        }
        let (mine, odds) = (turn == 0, self.odds);
        let p_fall = odds.risky_fall[usize::from(!mine)];
        // Easiest first.
        let options = [
            stock.minus(Stock::SURE).map(|left| self.after_move(left, on_top, turn)),
            stock.minus(Stock::OPEN).map(|left| self.after_move(left, on_top, turn)),
            stock.minus(Stock::OPEN).map(|left| self.after_chance(odds.after_side, left, on_top, turn)),
            stock
                .minus(Stock::RISKY)
                .map(|left| p_fall * f64::from(!mine) + (1.0 - p_fall) * self.after_move(left, on_top, turn)),
        ];
        let values = options.into_iter().flatten();
        let value = match values.clone().next() {
            None => self.forced(turn),
            Some(easiest) if mine => values.fold(easiest, f64::max),
            Some(easiest) => odds.cunning * values.fold(easiest, f64::min) + (1.0 - odds.cunning) * easiest,
        };
        self.known.insert((stock, on_top, turn), value);
        value
    }

    /// The value once `turn` has moved, leaving `left` and one of `outcomes`.
    pub fn after_chance(&mut self, outcomes: &[(f64, Stock)], left: Stock, on_top: usize, turn: usize) -> f64 {
        outcomes.iter().map(|&(p, more)| p * self.after_move(left.plus(more), on_top, turn)).sum()
    }

    fn after_move(&mut self, left: Stock, on_top: usize, turn: usize) -> f64 {
        let next = tower::next_player(turn, self.players);
        if on_top + 1 < SLOTS_PER_LAYER {
            return self.value(left, on_top + 1, next);
        }
        self.odds.new_layer.iter().map(|&(p, more)| p * self.value(left.plus(more), 0, next)).sum()
    }

    /// All take their chance in turn until one fails.
    fn forced(&self, turn: usize) -> f64 {
        let survives = 1.0 - self.odds.forced_fall;
        let before_mine = (self.players - turn) % self.players;
        1.0 - survives.powi(before_mine as i32) * self.odds.forced_fall / (1.0 - survives.powi(self.players as i32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ideal_game_is_won_as_zwick_proved() {
        let mut search = Search::new(Odds::IDEAL, 2);
        for layers in 1..=30 {
            let first_player_wins = layers == 2 || (layers >= 4 && layers % 3 != 0);
            assert_eq!(
                search.value(Stock::new(layers - 1, 0, 0), 0, 0),
                f64::from(first_player_wins),
                "{layers} layers"
            );
        }
    }

    #[test]
    fn whoever_faces_an_empty_stock_is_likeliest_to_lose() {
        for players in 2..=4 {
            let mut search = Search::new(Odds::REAL, players);
            let losses: Vec<f64> = (0..players).map(|turn| 1.0 - search.value(Stock::NONE, 0, turn)).collect();
            assert!((losses.iter().sum::<f64>() - 1.0).abs() < 1e-12 && losses[0] >= 0.7, "{losses:?}");
            assert!(search.value(Stock::SURE, 0, 0) > 0.7);
        }
    }
}
