//! One decision, from the news to the reason.

use physics::statics::Stack;
use tower::{BlockSet, Move, Slot};

use crate::belief::Belief;
use crate::choice::{self, Plan, Touch};
use crate::judge::SEEN_SHIFT_M;
use crate::outlook::Outlook;
use crate::{Attempt, Candidate, Decision, Job, Settings, placement};

const TOWERS: [usize; 2] = [16, 4096];

/// Equal jobs in equal order give equal decisions.
pub struct Planner {
    set: BlockSet,
    settings: Settings,
    belief: Option<Belief>,
}

impl Planner {
    pub fn new(set: BlockSet, settings: Settings) -> Self {
        Self { set, settings, belief: None }
    }

    pub fn decide(&mut self, job: &Job) -> Decision {
        let settings = self.settings;
        let towers = settings.towers.clamp(TOWERS[0], TOWERS[1]);
        let belief = self.belief.get_or_insert_with(|| Belief::new(&job.tower, self.set.size, towers));
        job.news.iter().for_each(|news| belief.hear(news));
        belief.look(&job.tower);

        let (layout, stack) = (belief.tower().layout(), Stack::new(belief.tower()));
        let open = |slot: &Slot| layout.stands_without(*slot) && !job.out_of_reach.contains(slot);
        let slots: Vec<_> = layout.legal_takes().filter(open).collect();
        let outlooks = Outlook::of_all(belief, &stack, &slots);
        let places = placement::places(&layout, settings.precise_hand);

        let mut ranked: Vec<(Candidate, Option<Plan>, Slot)> = vec![];
        for outlook in &outlooks {
            let from = outlook.slot;
            let score = belief.thickness_score(from);
            let options = places.iter().map(|&to| (to, placement::p_topple(belief.tower(), Move { from, to })));
            let worth = |&(to, p_topple): &(Slot, f64)| placement::worth(to, &places, score) - 20.0 * p_topple;
            let Some((to, p_topple)) = options.max_by(|a, b| worth(a).total_cmp(&worth(b))) else { continue };
            let plans = choice::plans(belief, &stack, outlook, p_topple, &settings).into_iter();
            let bearable = plans.filter(|plan| settings.players > 1 || plan.prospect.risk <= settings.max_risk);
            let p_collapse = 1.0 - (1.0 - outlook.p_fall()) * (1.0 - p_topple);
            let candidate = Candidate { slot: from, p_loose: outlook.p_loose(), p_collapse };
            ranked.push((candidate, bearable.max_by(|a, b| a.worth.total_cmp(&b.worth)), to));
        }
        let worth = |(candidate, plan, _): &(Candidate, Option<Plan>, Slot)| {
            plan.map_or(-1e3 - candidate.p_collapse, |plan| plan.worth)
        };
        ranked.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        let candidates = ranked.iter().map(|ranked| ranked.0).collect();
        let Some(&(_, Some(plan), place)) = ranked.first() else {
            return Decision { attempt: None, candidates, reason: "No block is left that is safe to take.".into() };
        };
        let attempt = Attempt {
            take: plan.slot,
            place,
            expected_force_n: plan.prospect.force_n,
            force_limit_n: plan.limit_n,
            shift_limit_m: if plan.touch == Touch::Forced { self.set.size.length_m } else { SEEN_SHIFT_M },
        };
        let reason = format!("Try {}: {:.0}% likely to slide.", plan.slot, 100.0 * plan.prospect.p_slides);
        Decision { attempt: Some(attempt), candidates, reason }
    }
}
