//! What the belief says of each block that the rules allow.

use crate::Skill;
use physics::statics::Stack;
use physics::{Block, End};
use tower::Slot;

use crate::belief::{Belief, Solved, p_below};
use crate::risk::{self, Slide};

/// A block is loose if it bears less than this share of its own weight.
const LOOSE_BELOW_WEIGHTS: f64 = 0.5;

/// One block in one possible tower.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub weight: f64,
    pub loose: bool,
    pub force_n: f64,
    /// How much thicker it is than its set's mean, in standard deviations.
    pub thickness_score: f64,
    /// The chance that it slides before the layers above move too far, and those of a fall if it does and if it does not.
    pub p_clean: f64,
    pub risk_if_clean: f64,
    pub risk_if_dragging: f64,
}

impl Case {
    fn p_fall(&self) -> f64 {
        self.p_clean * self.risk_if_clean + (1.0 - self.p_clean) * self.risk_if_dragging
    }

    /// The chance that it slides cleanly before the force reaches `limit_n`.
    pub fn p_slides(&self, limit_n: f64) -> f64 {
        self.p_clean * p_below(self.force_n, limit_n)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Prediction {
    pub slot: Slot,
    /// One for each possible tower that stands, with weights that sum to 1.
    pub cases: Vec<Case>,
}

impl Prediction {
    /// Also gives the blocks of the possible tower that best explains the pushes.
    /// `loaded_risk` is a coarse hand's own chance of felling the tower with a loaded block.
    pub fn of_all(
        belief: &mut Belief,
        stack: &Stack,
        slots: &[Slot],
        skill: Skill,
        loaded_risk: f64,
    ) -> (Vec<Self>, Vec<Block>) {
        let precise_hand = skill == Skill::Precise;
        let pulled: Vec<_> = slots.iter().filter_map(|&slot| stack.find(slot)).collect();
        let mut predictions: Vec<_> =
            pulled.iter().map(|&at| Self { slot: stack.slots()[at], cases: vec![] }).collect();
        let (sliding, thickness_m) = (belief.sliding, belief.tower().size.thickness_m);
        let (mut best_fit, mut likeliest) = (0.0, vec![]);
        belief.solve_each(stack, |tower| {
            let fit: f64 = tower.weights.iter().product();
            if fit > best_fit {
                (best_fit, likeliest) = (fit, sliding.in_earnest(tower.blocks.iter(), tower.friction_scale));
            }
            let strains = stack.strains(tower.blocks, tower.loads, &pulled, precise_hand.then_some(End::Plus));
            for ((prediction, &at), mut strain) in predictions.iter_mut().zip(&pulled).zip(strains) {
                strain.force_n *= sliding.scale();
                strain.tip *= tower.friction_scale;
                strain.rock *= tower.friction_scale;
                let loose = tower.loads.borne_n(at) < LOOSE_BELOW_WEIGHTS * tower.blocks[at].weight_n();
                let (p_clean, risk_if_clean) = (risk::p_clean(&strain), risk::p_fall(&strain, Slide::Clean));
                let mut case = Case {
                    weight: tower.weights[prediction.slot.layer],
                    loose,
                    force_n: strain.force_n,
                    thickness_score: (tower.blocks[at].size.thickness_m - thickness_m) / tower.thickness_sd_m,
                    p_clean,
                    risk_if_clean,
                    risk_if_dragging: risk::p_fall(&strain, Slide::Dragging),
                };
                if precise_hand && !loose {
                    case.risk_if_clean = risk::p_fall_if_flicked(&strain, stack.blocks_above(prediction.slot.layer));
                    case.risk_if_dragging = case.risk_if_clean;
                } else if !loose {
                    case.p_clean *= risk::p_steady(&strain, skill);
                    case.risk_if_clean += (1.0 - risk_if_clean) * loaded_risk;
                }
                if !precise_hand {
                    case.risk_if_clean += (1.0 - case.risk_if_clean) * p_rider_falls(stack, &tower, at);
                }
                prediction.cases.push(case);
            }
        });
        for prediction in &mut predictions {
            let total: f64 = prediction.cases.iter().map(|case| case.weight).sum();
            prediction.cases.iter_mut().for_each(|case| case.weight /= total);
        }
        (predictions, likeliest)
    }

    pub fn mean(&self, of: impl Fn(&Case) -> f64) -> f64 {
        self.cases.iter().map(|case| case.weight * of(case)).sum()
    }

    pub fn p_loose(&self) -> f64 {
        self.mean(|case| f64::from(case.loose)).min(1.0)
    }

    /// If the block is pulled out whatever happens. A tower that cannot be solved is taken to be about to fall.
    pub fn p_fall(&self) -> f64 {
        (1.0 - self.mean(|case| 1.0 - case.p_fall())).max(0.0)
    }

    /// The same, for a block that has been seen to drag others.
    pub fn p_fall_if_dragging(&self) -> f64 {
        let p_drags = |case: &Case| (1.0 - case.p_clean).max(f64::EPSILON);
        1.0 - self.mean(|case| p_drags(case) * (1.0 - case.risk_if_dragging)) / self.mean(p_drags).max(f64::EPSILON)
    }

    /// What a push that gives up at `limit_n`, or when the layers above move, would bring.
    pub fn push(&self, limit_n: f64) -> Prospect {
        let (mut p_slides, mut p_free, mut p_falls, mut force_n) = (f64::EPSILON, 0.0, 0.0, 0.0);
        for case in &self.cases {
            let p = case.weight * case.p_slides(limit_n);
            p_slides += p;
            p_free += p * f64::from(case.loose);
            p_falls += p * case.risk_if_clean;
            force_n += p * case.force_n;
        }
        Prospect { p_slides, p_free: p_free / p_slides, risk: p_falls / p_slides, force_n: force_n / p_slides }
    }

    /// How thick it is likely to be, if it slides within this force.
    pub fn thickness_score(&self, limit_n: f64) -> f64 {
        let p_slides = |case: &Case| case.p_slides(limit_n) + f64::EPSILON;
        self.mean(|case| p_slides(case) * case.thickness_score) / self.mean(p_slides).max(f64::MIN_POSITIVE)
    }

    /// The force below which lie nine in ten of the loaded cases that would slide cleanly.
    pub fn firm_force_n(&self) -> Option<f64> {
        let loaded = self.cases.iter().filter(|case| !case.loose);
        let mut forces: Vec<_> = loaded.map(|case| (case.force_n, case.weight * case.p_clean)).collect();
        forces.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = 0.9 * forces.iter().map(|force| force.1).sum::<f64>();
        forces.into_iter().find_map(|(force_n, weight)| {
            left -= weight;
            (left <= 0.0).then_some(force_n)
        })
    }
}

/// The chance that a side block of the layer above, with nothing to hold it down, comes out on top of this one.
fn p_rider_falls(stack: &Stack, tower: &Solved, pulled: usize) -> f64 {
    let sides = [0, 2].into_iter().filter_map(|index| stack.find(Slot::new(stack.slots()[pulled].layer + 1, index)));
    let p_stays = |side: usize| {
        let weight_n = tower.blocks[side].weight_n();
        let is_loose = tower.loads.borne_n(side) < LOOSE_BELOW_WEIGHTS * weight_n;
        1.0 - f64::from(is_loose) * risk::p_rides_out(stack.pressing_n(tower.loads, side, pulled) / weight_n)
    };
    1.0 - sides.map(p_stays).product::<f64>()
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Prospect {
    pub p_slides: f64,
    /// The chance that it bears nothing, that of a fall, and the expected force, if it slides.
    pub p_free: f64,
    pub risk: f64,
    pub force_n: f64,
}
