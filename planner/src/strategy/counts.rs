//! A coarse hand's contest. It takes the same blocks as anyone else, so counting them tells how the game stands.

use tower::{Layout, Rules, SLOTS_PER_LAYER, Slot};

use super::search::{Odds, Search, Stock};
use crate::prediction::{Case, Prediction};

/// A loaded block counts as a move if it is this likely to slide cleanly, and no likelier than the next to fell the tower.
const LIKELY_CLEAN: f64 = 0.5;
const BEARABLE_RISK: f64 = 0.2;
/// People differ so much that what is assumed of them counts for no more tries than this.
const PEOPLE_PRIOR_TRIES: f64 = 5.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Grade {
    Loose,
    Light,
    /// Or missing, or out of reach.
    #[default]
    Heavy,
}

type Grades = [Grade; SLOTS_PER_LAYER];

pub(crate) struct Counts {
    search: Search,
    on_top: usize,
    /// For each possible tower: its blocks layer by layer, and all the moves that they offer.
    towers: Vec<(Vec<Grades>, Stock)>,
}

impl Counts {
    pub fn new(players: usize, rules: Rules) -> Self {
        let odds = if rules.restack { Odds::REAL } else { Odds { new_layer: &[(1.0, Stock::NONE)], ..Odds::REAL } };
        Self { search: Search::new(odds, players), on_top: 0, towers: vec![] }
    }

    /// Allows for how the others have fared with blocks that seemed stuck.
    pub fn expect(&mut self, people: crate::Tally) {
        self.search.set_their_risk(people.risk(Odds::REAL.risky_fall[1], PEOPLE_PRIOR_TRIES));
    }

    /// Counts the moves that can really be made in each possible tower.
    pub fn survey(&mut self, layout: &Layout, predictions: &[Prediction]) {
        self.on_top = SLOTS_PER_LAYER - layout.legal_places().len();
        let tower = |at: usize| {
            let mut layers = vec![Grades::default(); layout.height()];
            for Prediction { slot, cases } in predictions {
                layers[slot.layer][slot.index] = grade(&cases[at]);
            }
            let stock = layers.iter().map(stock_of).fold(Stock::NONE, Stock::plus);
            (layers, stock)
        };
        self.towers = (0..predictions.first().map_or(0, |prediction| prediction.cases.len())).map(tower).collect();
    }

    /// The chance of not losing, if this block slides within `limit_n` and the tower survives the move.
    pub fn value_after(&mut self, prediction: &Prediction, limit_n: f64) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (case, (layers, stock)) in prediction.cases.iter().zip(&self.towers) {
            let grades = &layers[prediction.slot.layer];
            let elsewhere = stock.minus(stock_of(grades)).unwrap_or_default();
            let weight = case.weight * (case.p_slides(limit_n) + f64::EPSILON);
            sum += weight * self.search.after_chance(left_in_layer(grades, prediction.slot), elsewhere, self.on_top, 0);
            total += weight;
        }
        if total > 0.0 { sum / total } else { 0.0 }
    }
}

fn grade(case: &Case) -> Grade {
    match (case.p_clean > LIKELY_CLEAN && case.risk_if_clean < BEARABLE_RISK, case.loose) {
        (false, _) => Grade::Heavy,
        (true, true) => Grade::Loose,
        (true, false) => Grade::Light,
    }
}

fn stock_of(&[left, centre, right]: &Grades) -> Stock {
    let sides = |grade| u16::from(left == grade) + u16::from(right == grade);
    match (centre, sides(Grade::Loose), sides(Grade::Light)) {
        (Grade::Loose, 0, 0) => Stock::SURE,
        (Grade::Loose, ..) => Stock::OPEN,
        (Grade::Light, 0, 0) => Stock::RISKY,
        (_, loose, light) => Stock::new(0, loose, light.min(1)),
    }
}

fn left_in_layer(grades: &Grades, taken: Slot) -> &'static [(f64, Stock)] {
    match (taken.is_centre(), grades[1], grades[2 - taken.index]) {
        (false, Grade::Loose, _) => Odds::REAL.after_side,
        (false, _, Grade::Loose) => &[(1.0, Stock::SURE)],
        (false, _, Grade::Light) => &[(1.0, Stock::RISKY)],
        _ => &[(1.0, Stock::NONE)],
    }
}
