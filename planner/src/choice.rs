//! The ways in which a block could be tried, and what each is worth.

use physics::Block;
use physics::statics::Stack;
use tower::Slot;

use crate::belief::Belief;
use crate::judge::SEEN_SHIFT_M;
use crate::placement::Place;
use crate::prediction::{Prediction, Prospect};
use crate::rehearsal::Rehearsed;
use crate::style::{self, Touch};
use crate::{Level, Probed, Settings, Skill};

/// A block that held is pushed again only this much harder, unless its load has changed.
const HARDER: f64 = 1.4;
/// Room above the predicted force of a loaded block.
const FIRM_MARGIN: f64 = 1.25;
/// A block that bears more than this share of the weight above takes that weight along.
const DRAGGING_SHARE: f64 = 0.47;
/// A gentle push, a firm one and a forced one. An arm may give up on the last for reasons of its own.
const MOST_PUSHES: usize = 3;
/// High up, even a free block's friction rocks a tower on its tapered blocks, and it comes back. So a coarse arm lets the
/// layers above move by this many widths for each layer past the stiff ones, up to 1 mm for a classic set.
const COARSE_ROCKING_PER_LAYER: f64 = 0.0025;
/// A precise hand allows this much at any height. More fells tall towers in a push.
const PRECISE_ROCKING: f64 = 0.02;
const STIFF_LAYERS: f64 = 8.0;
const MOST_COARSE_ROCKING: f64 = 0.04;
/// One rehearsal is of one possible tower, so it moves an estimate only this share of the way.
const REHEARSAL_WEIGHT: f64 = 0.3;

// The terms of a plan's worth, tuned on seeds from 1000.
/// About the moves that a fall throws away.
const FALLING_ALONE: f64 = 30.0;
/// Less for a hand that pushes back what drags, since the curves of risk are of pulls that nobody watched.
const FALLING_IF_WATCHED: f64 = 15.0;
const FALLING_IN_COMPANY: f64 = 80.0;
/// A push that can give up is tried before a pull that cannot.
const LAST_RESORT: f64 = 4.0;
const WINNING: f64 = 40.0;
/// Where the outcome comes from playouts, which weigh the risk too.
const SEARCHED: f64 = 50.0;
const FORCING: f64 = 0.04;
/// Enough to choose among safe moves, and too little to fell the tower on purpose.
const YIELDING: f64 = 10.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub slot: Slot,
    pub place: Slot,
    pub touch: Touch,
    pub limit_n: f64,
    pub shift_limit_m: f64,
    pub prospect: Prospect,
    /// What it is worth for its place in the tower.
    pub style: f64,
    /// Against people: the chance of not losing, once this move has been made.
    pub outcome: Option<f64>,
    /// Against people, while the end is too far off for that or the variant has tactics of its own.
    pub liking: f64,
    pub rehearsed: Option<Rehearsed>,
}

/// Every way of trying this block that has some hope and has not been tried.
pub(crate) fn plans(
    belief: &Belief,
    stack: &Stack,
    prediction: &Prediction,
    place: Place,
    settings: &Settings,
) -> Vec<Plan> {
    let (slot, blocks_above) = (prediction.slot, stack.blocks_above(prediction.slot.layer));
    let most_n = settings.max_push_weights * Block::nominal(belief.tower().size).weight_n();
    let gentle_n = belief.sliding.gentle_limit_n();
    // A tower that is still swaying from the last push can make a free block seem to drag it.
    let may_have_swayed = |old: &Probed| {
        settings.is_precise() && old.force_n < belief.sliding.force_n() * HARDER && belief.pushes_refused(slot) == 1
    };
    let refusal = belief.refusal(stack, slot).filter(|old| !may_have_swayed(old));
    let size = belief.tower().size;
    let rocking_widths = if settings.is_precise() {
        PRECISE_ROCKING
    } else {
        (COARSE_ROCKING_PER_LAYER * (slot.layer as f64 - STIFF_LAYERS)).min(MOST_COARSE_ROCKING)
    };
    let firm_shift_m = (rocking_widths * size.width_m).max(SEEN_SHIFT_M);
    let moved_m = refusal.map_or(0.0, |old| old.layers_above_moved_m);
    let mut plans = vec![];
    let mut offer = |touch, limit_n, shift_limit_m, mut prospect: Prospect| {
        prospect.risk += (1.0 - prospect.risk) * place.p_topple;
        if prospect.p_slides > hopeless(settings) {
            let (place, outcome, rehearsed) = (place.slot, None, None);
            plans.push(Plan {
                slot,
                place,
                touch,
                limit_n,
                shift_limit_m,
                prospect,
                style: style::worth(stack, slot, touch, prospect.p_slides, settings)
                    + style::fit(prediction.thickness_score(limit_n), place, settings),
                outcome,
                liking: 0.0,
                rehearsed,
            });
        }
    };
    // One push does for both, where a loaded block is wanted as much as a loose one.
    let is_pressed = style::presses(stack, slot, settings);
    if refusal.is_none() && !is_pressed {
        offer(Touch::Gentle, gentle_n, firm_shift_m, prediction.push(gentle_n));
    }
    let least_n = refusal.map_or(gentle_n, |old| (HARDER * old.force_n).max(gentle_n));
    let dragging_n = belief.sliding.force_n() * (1.0 + 2.0 * DRAGGING_SHARE * blocks_above);
    let firm_n = match prediction.firm_force_n() {
        _ if is_pressed => Some(dragging_n.max(HARDER * gentle_n).min(most_n)),
        force_n => force_n.map(|force_n| (force_n * FIRM_MARGIN).min(most_n)),
    };
    // An arm that gives up early, as when a neighbour rides, has tested no force, and would be sent back for ever.
    let is_spent = refusal.is_some() && belief.pushes_refused(slot) >= MOST_PUSHES;
    if let Some(limit_n) = firm_n.filter(|&limit_n| limit_n > least_n && moved_m < firm_shift_m && !is_spent) {
        offer(Touch::Firm, limit_n, firm_shift_m, prediction.push(limit_n));
    }
    if settings.is_precise() {
        let (risk, force_n) = (prediction.p_fall(), prediction.mean(|case| case.force_n));
        let prospect = Prospect { p_slides: 1.0, p_free: prediction.p_loose(), risk, force_n };
        offer(Touch::Flicked, most_n, size.length_m, prospect);
    }
    plans
}

/// The hardest push on this block, for when no plan is safe. None if it has held against that.
pub(crate) fn last_resort(
    belief: &Belief,
    stack: &Stack,
    prediction: &Prediction,
    place: Place,
    settings: &Settings,
) -> Option<Plan> {
    let (slot, size) = (prediction.slot, belief.tower().size);
    let limit_n = settings.max_push_weights * Block::nominal(size).weight_n();
    let refusal = belief.refusal(stack, slot);
    if refusal.is_some_and(|old| old.force_n >= limit_n) || belief.pushes_refused(slot) >= MOST_PUSHES {
        return None;
    }
    let drags = refusal.is_some_and(|old| old.layers_above_moved_m >= SEEN_SHIFT_M);
    let risk = if drags { prediction.p_fall_if_dragging() } else { prediction.p_fall() };
    let force_n = prediction.mean(|case| case.force_n).min(limit_n);
    Some(Plan {
        slot,
        place: place.slot,
        touch: Touch::Forced,
        limit_n,
        shift_limit_m: size.length_m,
        prospect: Prospect {
            p_slides: 1.0,
            p_free: prediction.p_loose(),
            risk: risk + (1.0 - risk) * place.p_topple,
            force_n,
        },
        style: 0.0,
        outcome: None,
        liking: 0.0,
        rehearsed: None,
    })
}

/// A push less likely than this to succeed is not worth its time or its nudge to the tower.
fn hopeless(settings: &Settings) -> f64 {
    match (settings.players > 1, settings.is_precise()) {
        // The other choice is to lose.
        (true, _) => 0.02,
        (false, true) => 0.18,
        // With fewer ways to take a block, each is worth more trouble.
        (false, false) => 0.06,
    }
}

impl Plan {
    /// On a scale where a push that is sure to succeed is worth 1 more than one that is sure to fail.
    pub fn worth(&self, settings: &Settings) -> f64 {
        let Prospect { p_slides, risk, .. } = self.prospect;
        if let Some(outcome) = self.outcome.filter(|_| settings.duels()) {
            // A push that fails costs next to nothing, so the best move is tried first, however unlikely.
            let forced = f64::from(self.touch == Touch::Forced);
            return SEARCHED * (outcome * (1.0 - risk) - FORCING * forced) + p_slides;
        }
        let contest = match (self.outcome, settings.level) {
            (Some(outcome), Level::Hard) => WINNING * outcome * (1.0 - risk),
            (Some(outcome), Level::Easy) => -YIELDING * outcome,
            _ => 0.0,
        };
        let falling = match settings.skill {
            _ if settings.players > 1 => FALLING_IN_COMPANY,
            Skill::Pressing => FALLING_IF_WATCHED,
            _ => FALLING_ALONE,
        };
        p_slides + self.style + self.liking + contest
            - falling * risk
            - LAST_RESORT * f64::from(self.touch == Touch::Forced)
    }

    pub fn learn(&mut self, rehearsed: Rehearsed) {
        let toward = |estimate: &mut f64, seen: f64| *estimate += REHEARSAL_WEIGHT * (seen - *estimate);
        match rehearsed {
            Rehearsed::Stood => toward(&mut self.prospect.risk, 0.0),
            Rehearsed::Fell => toward(&mut self.prospect.risk, 1.0),
            Rehearsed::Dragged => toward(&mut self.prospect.p_slides, 0.0),
        }
        self.rehearsed = Some(rehearsed);
    }

    /// One line for people.
    pub fn reason(&self) -> String {
        let Self { slot, place, limit_n, prospect: Prospect { p_slides, risk, .. }, .. } = self;
        let (slides, risk) = (percent(*p_slides), percent(*risk));
        let mut line = match self.touch {
            Touch::Feeling => format!("Feel {slot}, to count the moves that are left: {slides} likely to be loose"),
            Touch::Gentle => format!("Try {slot}: {slides} likely to be loose, and then {risk} to fell the tower"),
            Touch::Firm => format!(
                "Press {slot} with up to {limit_n:.2} N: {slides} likely to slide, and then {risk} to fell the tower"
            ),
            Touch::Flicked => format!("Flick {slot} out briskly: {risk} likely to fell the tower"),
            Touch::Forced => format!("Pull {slot} whatever it feels like: {risk} likely to fell the tower"),
        };
        line += match self.rehearsed {
            Some(Rehearsed::Stood) => " (it stood in rehearsal)",
            Some(Rehearsed::Dragged) => " (it dragged in rehearsal)",
            Some(Rehearsed::Fell) => " (it fell in rehearsal)",
            None => "",
        };
        line += &if place == slot { ". It is laid aside.".into() } else { format!(". It goes to {place}.") };
        if let Some(outcome) = self.outcome {
            line += &format!(" Someone else is then {} likely to lose.", percent(outcome));
        }
        line
    }
}

/// Never claims certainty.
fn percent(p: f64) -> String {
    match 100.0 * p {
        ..1.0 => "under 1%".into(),
        99.0.. => "over 99%".into(),
        between => format!("{between:.0}%"),
    }
}
