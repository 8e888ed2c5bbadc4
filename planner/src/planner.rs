//! One decision, from the news to the reason.

use physics::Block;
use physics::statics::Stack;
use tower::{BlockSet, Slot, Tower};

use crate::belief::Belief;
use crate::choice::{self, Plan, Touch};
use crate::outlook::Outlook;
use crate::rehearsal::Stage;
use crate::strategy::Strategy;
use crate::{Attempt, Candidate, Decision, Job, Level, NoSafeMove, Settings, placement};

const TOWERS: [usize; 2] = [16, 4096];
/// A best plan that is safer than this is not worth seconds of rehearsal.
const REHEARSE_ABOVE_RISK: f64 = 0.1;

/// Equal jobs in equal order give equal decisions.
pub struct Planner {
    set: BlockSet,
    settings: Settings,
    belief: Option<Belief>,
    strategy: Option<Strategy>,
}

impl Planner {
    pub fn new(set: BlockSet, settings: Settings) -> Self {
        let competes = settings.players > 1 && settings.level != Level::Medium;
        Self {
            set,
            settings,
            belief: None,
            strategy: competes.then(|| Strategy::new(settings.players, settings.rules)),
        }
    }

    pub fn decide(&mut self, job: &Job) -> Decision {
        let settings = self.settings;
        let towers = settings.towers.clamp(TOWERS[0], TOWERS[1]);
        let belief = self.belief.get_or_insert_with(|| Belief::new(&job.tower, self.set.size, towers));
        job.news.iter().for_each(|news| belief.hear(news));
        belief.look(&job.tower);

        let (layout, stack) = (belief.tower().layout(), Stack::new(belief.tower()));
        let slots: Vec<_> = settings.rules.legal_takes(&layout).filter(|&slot| layout.stands_without(slot)).collect();
        let (outlooks, likeliest) = Outlook::of_all(belief, &stack, &slots, settings.precise_hand);
        if let Some(strategy) = &mut self.strategy {
            strategy.survey(&layout, &outlooks);
        }

        let (mut candidates, mut plans, mut last_resorts) = (vec![], vec![], vec![]);
        for outlook in outlooks.iter().filter(|outlook| !job.out_of_reach.contains(&outlook.slot)) {
            let Some(place) = placement::best(belief, outlook.slot, &outlooks, &settings) else { continue };
            let p_collapse = 1.0 - (1.0 - outlook.p_fall()) * (1.0 - place.p_topple);
            candidates.push(Candidate { slot: outlook.slot, p_loose: outlook.p_loose(), p_collapse });
            for mut plan in choice::plans(belief, &stack, outlook, place, &settings) {
                plan.outcome = self.strategy.as_mut().map(|strategy| strategy.value_after(outlook, plan.limit_n));
                plans.push(plan);
            }
            if settings.when_no_safe_move == NoSafeMove::BestRisk {
                last_resorts.extend(choice::last_resort(belief, &stack, outlook, place, &settings));
            }
        }
        if settings.when_no_safe_move == NoSafeMove::BestRisk {
            last_resorts.extend(plans.iter().filter(|plan| plan.prospect.risk > settings.max_risk));
        }
        rank(&mut plans, &settings);
        rehearse(&mut plans, belief.tower(), likeliest, &settings);
        let is_desperate = plans.is_empty();
        if is_desperate {
            plans = last_resorts;
            plans.sort_by(|a, b| a.prospect.risk.total_cmp(&b.prospect.risk));
        }

        let place_of = |slot: Slot| plans.iter().position(|plan| plan.slot == slot).unwrap_or(usize::MAX);
        candidates.sort_by(|a, b| place_of(a.slot).cmp(&place_of(b.slot)).then(a.p_collapse.total_cmp(&b.p_collapse)));
        let attempt = plans.first().map(|plan| Attempt {
            take: plan.slot,
            place: plan.place,
            expected_force_n: plan.prospect.force_n,
            force_limit_n: plan.limit_n,
            shift_limit_m: plan.shift_limit_m,
        });
        let reason = match plans.first() {
            Some(plan) if is_desperate => format!("No move is safe, so this is the best risk. {}", plan.reason()),
            Some(plan) => plan.reason(),
            None => why_not(slots.len(), candidates.len()),
        };
        Decision { attempt, candidates, reason }
    }
}

/// Best first. Alone, a game can end with the tower standing; against people, stopping is losing.
fn rank(plans: &mut Vec<Plan>, settings: &Settings) {
    plans.retain(|plan| settings.players > 1 || plan.prospect.risk <= settings.max_risk);
    plans.sort_by(|a, b| b.worth(settings).total_cmp(&a.worth(settings)));
}

/// Rehearses whichever plan leads, until one that has been rehearsed still does.
fn rehearse(plans: &mut Vec<Plan>, tower: &Tower, blocks: Vec<Block>, settings: &Settings) {
    let doubtful = |plan: &&mut Plan| {
        plan.touch != Touch::Gentle && plan.prospect.risk > REHEARSE_ABOVE_RISK && plan.rehearsed.is_none()
    };
    if settings.rehearsals == 0 || settings.level == Level::Easy || plans.first_mut().filter(doubtful).is_none() {
        return;
    }
    let Some(mut stage) = Stage::new(tower, blocks) else { return };
    for _ in 0..settings.rehearsals {
        let Some(plan) = plans.first_mut().filter(doubtful) else { return };
        let Some(rehearsed) = stage.pull(plan.slot, plan.shift_limit_m) else { return };
        plan.learn(rehearsed);
        rank(plans, settings);
    }
}

fn why_not(allowed: usize, within_reach: usize) -> String {
    match (allowed, within_reach) {
        (0, _) => "No block is left that the rules allow and the tower could stand without.".into(),
        (_, 0) => "Every block that could be taken is out of reach.".into(),
        _ => "No move is safe: every block within reach is stuck, or too likely to fell the tower.".into(),
    }
}
