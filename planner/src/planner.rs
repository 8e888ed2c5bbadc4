//! One decision, from the news to the reason.

use physics::Block;
use physics::statics::Stack;
use tower::{BlockSet, Slot, Tower};

use crate::belief::Belief;
use crate::choice::{self, Plan};
use crate::prediction::Prediction;
use crate::rehearsal::{ForwardModel, Rehearsed};
use crate::strategy::{Counts, Duel};
use crate::style::Touch;
use crate::{
    Attempt, Candidate, Decision, Experience, Job, Level, News, NoSafeMove, Settings, Skill, Verdict, placement, risk,
};

const TOWERS: [usize; 2] = [16, 4096];
/// A best plan that is safer than this is not worth seconds of rehearsal.
const REHEARSE_ABOVE_RISK: f64 = 0.1;

/// What is assumed of the hand's skill counts for this many loaded blocks.
const LOADED_PRIOR_TRIES: f64 = 30.0;
/// From so many moves of its own, an easy player gives up after so many stuck blocks in one turn.
const EASY_PATIENCE: [(usize, usize); 2] = [(4, 3), (7, 2)];

/// Equal jobs in equal order give equal decisions.
pub struct Planner {
    set: BlockSet,
    settings: Settings,
    belief: Option<Belief>,
    counts: Option<Counts>,
    experience: Experience,
    /// Of the last decision.
    touch: Option<Touch>,
    seemed_stuck: Vec<Slot>,
    /// The block that has just slid, until it is moved.
    slid: Option<Slot>,
    own_moves: usize,
    stuck_in_a_row: usize,
}

impl Planner {
    pub fn new(set: BlockSet, settings: Settings) -> Self {
        let counts = settings.players > 1 && settings.level != Level::Medium && !settings.duels();
        Self {
            set,
            settings,
            belief: None,
            counts: counts.then(|| Counts::new(settings.players, settings.rules)),
            experience: Experience::default(),
            touch: None,
            seemed_stuck: vec![],
            slid: None,
            own_moves: 0,
            stuck_in_a_row: 0,
        }
    }

    /// Call it before the first decision.
    pub fn with_experience(self, experience: &Experience) -> Self {
        Self { experience: experience.clone(), ..self }
    }

    /// Keeps count of its own moves, and of the bold ones of others.
    fn hear(&mut self, news: &News) {
        match *news {
            News::Probed(probed) if probed.verdict == Verdict::Loose => self.slid = Some(probed.slot),
            News::Probed(_) => self.stuck_in_a_row += 1,
            News::Moved(tower::Move { from, .. }) | News::LaidAside(from) => {
                if self.slid.take() == Some(from) {
                    self.own_moves += 1;
                } else if self.seemed_stuck.contains(&from) {
                    self.experience.people.add(false);
                }
                self.stuck_in_a_row = 0;
            }
            News::Corrected => {}
        }
    }

    /// At the easy level it gives up as a beginner does, and sooner as the game goes on, so that it need fell no tower.
    fn has_lost_patience(&self) -> bool {
        let patience = EASY_PATIENCE.iter().rev().find(|(moves, _)| self.own_moves >= *moves);
        let is_easy = self.settings.players > 1 && self.settings.level == Level::Easy;
        is_easy && patience.is_some_and(|&(_, stuck)| self.stuck_in_a_row >= stuck)
    }

    pub fn decide(&mut self, job: &Job) -> Decision {
        job.news.iter().for_each(|news| self.hear(news));
        let has_lost_patience = self.has_lost_patience();
        let settings = self.settings;
        let towers = settings.towers.clamp(TOWERS[0], TOWERS[1]);
        let belief = self.belief.get_or_insert_with(|| {
            let mut belief = Belief::new(&job.tower, self.set.size, towers);
            self.experience.free_force_n().into_iter().for_each(|force_n| belief.sliding.recall(force_n));
            belief
        });
        job.news.iter().for_each(|news| belief.hear(news));
        belief.look(&job.tower);

        let (layout, stack) = (belief.tower().layout(), Stack::new(belief.tower()));
        let slots: Vec<_> = settings.rules.viable_takes(&layout).collect();
        let usual_risk = if settings.skill == Skill::Gentle { risk::GENTLE_PULL } else { risk::PRESSING_PULL };
        let loaded_risk = self.experience.loaded.risk(usual_risk, LOADED_PRIOR_TRIES);
        let (predictions, likeliest) = Prediction::of_all(belief, &stack, &slots, settings.skill, loaded_risk);
        if let Some(counts) = &mut self.counts {
            counts.expect(self.experience.people);
            counts.survey(&layout, &predictions);
        }

        let (mut candidates, mut plans, mut last_resorts) = (vec![], vec![], vec![]);
        let is_allowed = |slot| job.matching.as_ref().is_none_or(|matching| matching.allows(slot));
        let tactics = |slot| job.matching.as_ref().map(|it| it.tactics(slot, &layout, &predictions, &settings));
        for prediction in predictions.iter().filter(|it| is_allowed(it.slot) && !job.out_of_reach.contains(&it.slot)) {
            let Some(place) = placement::best(belief, prediction.slot, &predictions, &settings) else { continue };
            let p_collapse = 1.0 - (1.0 - prediction.p_fall()) * (1.0 - place.p_topple);
            candidates.push(Candidate { slot: prediction.slot, p_loose: prediction.p_loose(), p_collapse });
            for mut plan in choice::plans(belief, &stack, prediction, place, &settings) {
                // Counting the moves that are left assumes that anyone may make any of them.
                let counts = self.counts.as_mut().filter(|_| job.matching.is_none());
                plan.outcome = counts.map(|counts| counts.value_after(prediction, plan.limit_n));
                plan.liking = tactics(plan.slot).map_or(0.0, |(worth, _)| worth);
                plans.push(plan);
            }
            if settings.when_no_safe_move == NoSafeMove::BestRisk {
                last_resorts.extend(choice::last_resort(belief, &stack, prediction, place, &settings));
            }
        }
        if settings.duels() && !plans.is_empty() {
            let duel = Duel { belief, stack: &stack, predictions: &predictions, settings: &settings };
            match duel.worth_feeling(&plans) {
                Some(feeling) => plans = vec![feeling],
                None => duel.appraise(&mut plans),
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

        if has_lost_patience {
            plans.clear();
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
            None if has_lost_patience => format!("It has tried {} blocks, and gives up.", self.stuck_in_a_row),
            None => why_not(slots.len(), candidates.len()),
        };
        self.touch = plans.first().map(|plan| plan.touch);
        self.seemed_stuck = candidates.iter().filter(|it| it.seems_stuck()).map(|it| it.slot).collect();
        let names = attempt.and_then(|attempt| tactics(attempt.take)?.1);
        Decision { attempt, candidates, reason, names }
    }

    /// Whether the last attempt was only to learn, so that a block that slides is best left, and the planner
    /// asked again. Only a precise hand in company makes such attempts, and taking the block is safe all the same.
    pub fn is_only_feeling(&self) -> bool {
        self.touch == Some(Touch::Feeling)
    }

    /// Whether the last attempt's block is to be flicked out with no push first. Only a precise hand is asked to.
    pub fn is_flicking(&self) -> bool {
        self.touch == Some(Touch::Flicked)
    }
}

/// Best first. Alone, a game can end with the tower standing; against people, stopping is losing.
fn rank(plans: &mut Vec<Plan>, settings: &Settings) {
    plans.retain(|plan| settings.players > 1 || plan.prospect.risk <= settings.max_risk);
    plans.sort_by(|a, b| b.worth(settings).total_cmp(&a.worth(settings)));
}

/// Rehearses whichever plan leads, until one that has been rehearsed still does.
fn rehearse(plans: &mut Vec<Plan>, tower: &Tower, blocks: Vec<Block>, settings: &Settings) {
    if settings.rehearsals == 0 || settings.level == Level::Easy || !is_in_doubt(plans, settings) {
        return;
    }
    let Some(mut model) = ForwardModel::new(tower, blocks) else { return };
    for _ in 0..settings.rehearsals {
        let Some(rehearsed) = model.pull(plans[0].slot, plans[0].shift_limit_m, settings.is_precise()) else { return };
        plans[0].learn(rehearsed);
        rank(plans, settings);
        if !is_in_doubt(plans, settings) {
            return;
        }
    }
}

/// Whether the leading plan is risky, and a fall in rehearsal would put another block or none in its place.
fn is_in_doubt(plans: &[Plan], settings: &Settings) -> bool {
    let is_risky = |plan: &&Plan| {
        let is_loaded = !matches!(plan.touch, Touch::Feeling | Touch::Gentle);
        is_loaded && plan.prospect.risk > REHEARSE_ABOVE_RISK && plan.rehearsed.is_none()
    };
    let Some(leader) = plans.first().filter(is_risky) else { return false };
    let mut if_it_fell = plans.to_vec();
    if_it_fell[0].learn(Rehearsed::Fell);
    rank(&mut if_it_fell, settings);
    if_it_fell.first().is_none_or(|plan| plan.slot != leader.slot)
}

fn why_not(allowed: usize, within_reach: usize) -> String {
    match (allowed, within_reach) {
        (0, _) => "No block is left that the rules allow and the tower could stand without.".into(),
        (_, 0) => "Every block that could be taken is out of reach.".into(),
        _ => "No move is safe: every block within reach is stuck, or too likely to fell the tower.".into(),
    }
}
