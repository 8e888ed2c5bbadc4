//! The attempts that are open, and which is worth most.

use physics::Block;
use physics::statics::Stack;
use tower::Slot;

use crate::Settings;
use crate::belief::Belief;
use crate::judge::SEEN_SHIFT_M;
use crate::outlook::{Outlook, Prospect};

/// A push less likely than this to succeed is not worth its time or its nudge to the tower.
const HOPELESS: f64 = 0.06;
/// A block that held is pushed again only this much harder, unless its load has changed.
const HARDER: f64 = 1.4;
/// Room above the predicted force of a loaded block.
const FIRM_MARGIN: f64 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Touch {
    /// Moves only a loose block.
    Gentle,
    /// Moves a lightly loaded one too, as long as nothing else moves.
    Firm,
    /// Takes it, whatever else moves.
    Forced,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub slot: Slot,
    pub touch: Touch,
    pub limit_n: f64,
    pub prospect: Prospect,
    pub worth: f64,
}

pub(crate) fn plans(
    belief: &Belief,
    stack: &Stack,
    outlook: &Outlook,
    p_topple: f64,
    settings: &Settings,
) -> Vec<Plan> {
    let slot = outlook.slot;
    let most_n = settings.max_push_weights * Block::nominal(belief.tower().size).weight_n();
    let gentle_n = belief.sliding.gentle_limit_n();
    let refusal = belief.refusal(stack, slot).filter(|&(_, current)| current).map(|(probed, _)| probed);
    let mut plans = vec![];
    let firm_n = outlook.firm_force_n().map(|force_n| (force_n * FIRM_MARGIN).min(most_n)).filter(|&n| n > gentle_n);
    for (touch, limit_n) in [(Touch::Gentle, Some(gentle_n)), (Touch::Firm, firm_n)] {
        let Some(limit_n) = limit_n else { continue };
        let tried = refusal.is_some_and(|old| {
            touch == Touch::Gentle || old.layers_above_moved_m >= SEEN_SHIFT_M || limit_n < HARDER * old.force_n
        });
        let mut prospect = outlook.push(limit_n);
        prospect.risk += (1.0 - prospect.risk) * p_topple;
        if !tried && prospect.p_slides > HOPELESS {
            let above = stack.blocks_above(slot.layer);
            let worth = match touch {
                Touch::Gentle => {
                    2.0 + prospect.p_slides
                        - 10.0 * prospect.risk
                        - 1.5 / above
                        - if slot.is_centre() { 0.0 } else { 0.1 }
                }
                _ => 1.0 + 0.1 * prospect.p_slides - prospect.risk,
            };
            plans.push(Plan { slot, touch, limit_n, prospect, worth });
        }
    }
    if settings.precise_hand {
        let risk = 1.0 - (1.0 - outlook.p_fall()) * (1.0 - p_topple);
        let prospect = Prospect { p_slides: 1.0, risk, force_n: outlook.mean(|case| case.strain.force_n) };
        plans.push(Plan { slot, touch: Touch::Forced, limit_n: most_n, prospect, worth: 0.9 - risk });
    }
    plans
}
