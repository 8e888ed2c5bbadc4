//! The ways in which a block could be tried, and what each is worth.

use physics::Block;
use physics::statics::Stack;
use tower::Slot;

use crate::belief::Belief;
use crate::judge::SEEN_SHIFT_M;
use crate::placement::Place;
use crate::prediction::{Prediction, Prospect};
use crate::rehearsal::Rehearsed;
use crate::risk::{ROCKING_WIDTHS, SWAYING_WIDTHS};
use crate::{Level, Probed, Settings};

/// A block that held is pushed again only this much harder, unless its load has changed.
const HARDER: f64 = 1.4;
/// Room above the predicted force of a loaded block.
const FIRM_MARGIN: f64 = 1.25;
/// A gentle push, a firm one and a forced one. An arm may give up on the last for reasons of its own.
const MOST_PUSHES: usize = 3;
/// High up, even a free block's friction rocks a tower on its tapered blocks, and it comes back. So a coarse arm lets the
/// layers above move by this many widths for each layer past the stiff ones, up to 1 mm for a classic set.
const COARSE_ROCKING_PER_LAYER: f64 = 0.0025;
const STIFF_LAYERS: f64 = 8.0;
const MOST_COARSE_ROCKING: f64 = 0.04;
/// One rehearsal is of one possible tower, so it moves an estimate only this share of the way.
const REHEARSAL_WEIGHT: f64 = 0.3;

// The terms of a plan's worth. Those of the precise hand were tuned in the static tower, on seeds from 1000.
/// About the moves that a fall throws away.
const FALLING_ALONE: f64 = 30.0;
const FALLING_IN_COMPANY: f64 = 80.0;
/// A push that can give up is tried before a pull that cannot.
const LAST_RESORT: f64 = 4.0;
const WINNING: f64 = 40.0;
/// Where the outcome comes from playouts, which weigh the risk too.
const SEARCHED: f64 = 50.0;
const FORCING: f64 = 0.04;
/// Enough to choose among safe moves, and too little to fell the tower on purpose.
const YIELDING: f64 = 10.0;
/// Taking the centre ends a layer; taking a side may leave the other.
const SIDE_FIRST: f64 = 0.3;
/// For each layer. A pull tips the tower over narrow layers below it, so those are narrowed last.
const HIGH_FIRST: f64 = 0.05;
/// A coarse arm drags a top of few blocks with the lightest push. Over the square of their number.
const LIGHT_TOP: f64 = 5.0;
/// It also shakes the tower, which stands better on two sides than on a centre.
const CENTRE_FIRST: f64 = 0.05;
const LOOSE_FIRST: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Touch {
    /// A gentle push, made only to learn from it.
    Feeling,
    /// Moves only a loose block.
    Gentle,
    /// Moves a lightly loaded one too, as long as nothing else moves.
    Firm,
    /// Goes on where a firm push gave up, since the tower may only have been rocking.
    Swaying,
    /// Takes it, whatever else moves.
    Forced,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub slot: Slot,
    pub place: Slot,
    pub touch: Touch,
    pub limit_n: f64,
    pub shift_limit_m: f64,
    pub prospect: Prospect,
    pub blocks_above: f64,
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
        settings.precise_hand && old.force_n < belief.sliding.force_n() * HARDER && belief.pushes_refused(slot) == 1
    };
    let refusal = belief.refusal(stack, slot).filter(|old| !may_have_swayed(old));
    let size = belief.tower().size;
    let rocking_widths = if settings.precise_hand {
        ROCKING_WIDTHS
    } else {
        (COARSE_ROCKING_PER_LAYER * (slot.layer as f64 - STIFF_LAYERS)).min(MOST_COARSE_ROCKING)
    };
    let firm_shift_m = (rocking_widths * size.width_m).max(SEEN_SHIFT_M);
    let swaying_m = SWAYING_WIDTHS * size.width_m;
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
                blocks_above,
                outcome,
                liking: 0.0,
                rehearsed,
            });
        }
    };
    if refusal.is_none() {
        offer(Touch::Gentle, gentle_n, firm_shift_m, prediction.push(gentle_n));
    }
    let least_n = refusal.map_or(gentle_n, |old| (HARDER * old.force_n).max(gentle_n));
    let firm_n = prediction.firm_force_n().map(|force_n| (force_n * FIRM_MARGIN).min(most_n));
    // An arm that gives up early, as when a neighbour rides, has tested no force, and would be sent back for ever.
    let is_spent = refusal.is_some() && belief.pushes_refused(slot) >= MOST_PUSHES;
    if let Some(limit_n) = firm_n.filter(|&limit_n| limit_n > least_n && moved_m < firm_shift_m && !is_spent) {
        offer(Touch::Firm, limit_n, firm_shift_m, prediction.push(limit_n));
    }
    if settings.precise_hand {
        if (firm_shift_m..swaying_m).contains(&moved_m) && refusal.is_some_and(|old| old.force_n < most_n) {
            offer(Touch::Swaying, most_n, swaying_m, prediction.push_on());
        }
        let risk = if moved_m >= firm_shift_m { prediction.p_fall_if_dragging() } else { prediction.p_fall() };
        if refusal.is_none_or(|old| old.force_n < most_n) {
            let force_n = prediction.mean(|case| case.force_n);
            offer(
                Touch::Forced,
                most_n,
                size.length_m,
                Prospect { p_slides: 1.0, p_free: prediction.p_loose(), risk, force_n },
            );
        }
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
        blocks_above: stack.blocks_above(slot.layer),
        outcome: None,
        liking: 0.0,
        rehearsed: None,
    })
}

/// A push less likely than this to succeed is not worth its time or its nudge to the tower.
fn hopeless(settings: &Settings) -> f64 {
    match (settings.players > 1, settings.precise_hand) {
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
        let side = f64::from(!self.slot.is_centre());
        let style = match (settings.precise_hand, settings.players > 1) {
            (true, false) => SIDE_FIRST * side + HIGH_FIRST * self.slot.layer as f64,
            (true, true) => self.liking,
            (false, _) => {
                let loaded = f64::from(self.touch != Touch::Gentle);
                self.liking
                    - LIGHT_TOP / self.blocks_above.max(1.0).powi(2)
                    - CENTRE_FIRST * side
                    - LOOSE_FIRST * loaded
            }
        };
        if let Some(outcome) = self.outcome.filter(|_| settings.precise_hand && settings.level == Level::Hard) {
            // A push that fails costs next to nothing, so the best move is tried first, however unlikely.
            let forced = f64::from(self.touch == Touch::Forced);
            return SEARCHED * (outcome * (1.0 - risk) - FORCING * forced) + p_slides;
        }
        let contest = match (self.outcome, settings.level) {
            (Some(outcome), Level::Hard) => WINNING * outcome * (1.0 - risk),
            (Some(outcome), Level::Easy) => -YIELDING * outcome,
            _ => 0.0,
        };
        let falling = if settings.players > 1 { FALLING_IN_COMPANY } else { FALLING_ALONE };
        p_slides + style + contest - falling * risk - LAST_RESORT * f64::from(self.touch == Touch::Forced)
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
            Touch::Swaying => format!(
                "Press {slot} again and let the tower sway: {slides} likely to slide, and then {risk} to fell it"
            ),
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
