//! What the belief says of each block that the rules allow.

use physics::statics::{Stack, Strain};
use tower::Slot;

use crate::belief::{Belief, p_below};
use crate::risk;

/// A block is loose if it bears less than this share of its own weight.
const LOOSE_BELOW_WEIGHTS: f64 = 0.5;

/// One block in one possible tower.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub weight: f64,
    pub loose: bool,
    pub strain: Strain,
}

#[derive(Clone, Debug)]
pub(crate) struct Outlook {
    pub slot: Slot,
    /// One for each possible tower that stands, with weights that sum to 1.
    pub cases: Vec<Case>,
}

impl Outlook {
    pub fn of_all(belief: &mut Belief, stack: &Stack, slots: &[Slot]) -> Vec<Self> {
        let pulled: Vec<_> = slots.iter().filter_map(|&slot| stack.find(slot)).collect();
        let mut outlooks: Vec<_> = pulled.iter().map(|&at| Self { slot: stack.slots()[at], cases: vec![] }).collect();
        let sliding = belief.sliding;
        belief.solve_each(stack, |tower| {
            let strains = stack.strains(tower.blocks, tower.loads, &pulled);
            for ((outlook, &at), mut strain) in outlooks.iter_mut().zip(&pulled).zip(strains) {
                strain.force_n *= sliding.scale();
                strain.tip *= sliding.friction_scale();
                let loose = tower.loads.borne_n(at) < LOOSE_BELOW_WEIGHTS * tower.blocks[at].weight_n();
                outlook.cases.push(Case { weight: tower.weights[outlook.slot.layer], loose, strain });
            }
        });
        for outlook in &mut outlooks {
            let total: f64 = outlook.cases.iter().map(|case| case.weight).sum();
            outlook.cases.iter_mut().for_each(|case| case.weight /= total);
        }
        outlooks
    }

    pub fn mean(&self, of: impl Fn(&Case) -> f64) -> f64 {
        self.cases.iter().map(|case| case.weight * of(case)).sum()
    }

    pub fn p_loose(&self) -> f64 {
        self.mean(|case| f64::from(case.loose)).min(1.0)
    }

    /// If the block is pulled out whatever happens. A tower that cannot be solved is taken to be about to fall.
    pub fn p_fall(&self) -> f64 {
        (1.0 - self.mean(|case| 1.0 - risk::p_fall(&case.strain))).max(0.0)
    }

    /// What a push that gives up at `limit_n`, or when the layers above move, would bring.
    pub fn push(&self, limit_n: f64) -> Prospect {
        let (mut p_slides, mut p_falls, mut force_n) = (f64::EPSILON, 0.0, 0.0);
        for Case { weight, strain, .. } in &self.cases {
            let p = weight * p_below(strain.force_n, limit_n) * risk::p_clean(strain);
            p_slides += p;
            p_falls += p * risk::p_fall_if_clean(strain);
            force_n += p * strain.force_n;
        }
        Prospect { p_slides, risk: p_falls / p_slides, force_n: force_n / p_slides }
    }

    /// The force below which lie nine in ten of the loaded cases that would slide cleanly.
    pub fn firm_force_n(&self) -> Option<f64> {
        let loaded = self.cases.iter().filter(|case| !case.loose);
        let mut forces: Vec<_> =
            loaded.map(|case| (case.strain.force_n, case.weight * risk::p_clean(&case.strain))).collect();
        forces.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = 0.9 * forces.iter().map(|force| force.1).sum::<f64>();
        forces.into_iter().find_map(|(force_n, weight)| {
            left -= weight;
            (left <= 0.0).then_some(force_n)
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Prospect {
    pub p_slides: f64,
    /// The chance of a fall, and the expected force, if it slides.
    pub risk: f64,
    pub force_n: f64,
}
