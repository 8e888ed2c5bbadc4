//! A precise hand's contest. It can take loaded blocks that others dare not, and shift the load by where it puts them.

use physics::statics::Stack;
use tower::{Move, Slot};

use super::habits;
use super::playouts::Playouts;
use super::surrogate::Surrogate;
use crate::belief::Belief;
use crate::choice::Plan;
use crate::judge::SEEN_SHIFT_M;
use crate::prediction::Prediction;
use crate::style::Touch;
use crate::{Settings, placement};

/// With more loose blocks than this, chance washes out whatever a search could find.
const ENDING_LOOSE_BLOCKS: f64 = 7.0;
/// About 0.1 s of one core.
const MOVES_A_SEARCH: usize = 40_000;
/// In the ending, a block is felt before any is chosen if its `p_loose` is this near a half.
const WORTH_FEELING: f64 = 0.3;

pub(crate) struct Duel<'a> {
    pub belief: &'a Belief,
    pub stack: &'a Stack,
    pub predictions: &'a [Prediction],
    pub settings: &'a Settings,
}

impl Duel<'_> {
    fn is_ending(&self) -> bool {
        self.predictions.iter().map(Prediction::p_loose).sum::<f64>() < ENDING_LOOSE_BLOCKS
    }

    /// A push that is made only to learn how many moves are left.
    pub fn worth_feeling(&self, plans: &[Plan]) -> Option<Plan> {
        let doubt = |plan: &Plan| (plan.prospect.p_slides - 0.5).abs();
        let is_new = |plan: &&Plan| plan.touch == Touch::Gentle && !self.belief.was_pushed(plan.slot);
        let most_doubtful = plans.iter().filter(is_new).min_by(|a, b| doubt(a).total_cmp(&doubt(b)))?;
        (self.is_ending() && doubt(most_doubtful) < WORTH_FEELING)
            .then_some(Plan { touch: Touch::Feeling, ..*most_doubtful })
    }

    /// Gives each plan its liking or, in the ending, its outcome and its best place.
    pub fn appraise(&self, plans: &mut [Plan]) {
        let mut tower = self.belief.tower().clone();
        tower.blocks.retain(|block| self.stack.find(block.slot).is_some());
        tower.blocks.sort_by_key(|block| block.slot);
        tower.blocks.dedup_by_key(|block| block.slot);
        let has_dragged = |slot: &Slot| {
            let refusal = self.belief.refusal(self.stack, *slot);
            refusal.is_some_and(|old| old.layers_above_moved_m >= SEEN_SHIFT_M)
        };
        let dragged: Vec<_> = self.predictions.iter().map(|prediction| prediction.slot).filter(has_dragged).collect();
        let sets = self.belief.sets();
        let surrogates: Vec<_> =
            sets.iter().map(|set| Surrogate::new(&tower, set, self.settings.rules, &dragged)).collect();
        if self.is_ending() { self.search(&surrogates, plans) } else { like(&surrogates, plans) }
    }

    fn search(&self, surrogates: &[Surrogate], plans: &mut [Plan]) {
        let open = placement::open_slots(&self.belief.tower().layout(), self.settings);
        let places = |from: Slot| if self.settings.rules.restack { open.clone() } else { vec![from] };
        let mut moves: Vec<_> = plans
            .iter()
            .flat_map(|plan| places(plan.slot).into_iter().map(|to| Move { from: plan.slot, to }))
            .collect();
        moves.dedup();
        let playouts = Playouts::new(surrogates, self.settings.players, MOVES_A_SEARCH, &|made| moves.contains(&made));
        for plan in plans {
            let valued = |to| (playouts.value_after(Move { from: plan.slot, to }, plan.prospect.p_free), to);
            if let Some((outcome, place)) = places(plan.slot).into_iter().map(valued).max_by(|a, b| a.0.total_cmp(&b.0))
            {
                (plan.outcome, plan.place) = (Some(outcome), place);
            }
        }
    }
}

/// Over the towers in which the block would slide.
fn like(surrogates: &[Surrogate], plans: &mut [Plan]) {
    let (mut feels, mut sums) = (vec![], vec![(0.0, f64::EPSILON); plans.len()]);
    for surrogate in surrogates {
        surrogate.feel(&mut feels);
        for (plan, sum) in plans.iter().zip(&mut sums) {
            let Ok(at) = feels.binary_search_by_key(&plan.slot, |feel| feel.slot) else { continue };
            if feels[at].strain.force_n < plan.limit_n {
                *sum = (sum.0 + habits::liking(surrogate, &feels, &feels[at], 0.0), sum.1 + 1.0);
            }
        }
    }
    plans.iter_mut().zip(sums).for_each(|(plan, (sum, count))| plan.liking = sum / count);
}
