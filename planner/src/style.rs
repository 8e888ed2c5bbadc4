//! Which blocks a hand should take first, for the game to be a long one.
//!
//! A layer yields two blocks if its sides are taken, and one if its centre is. The last side usually bears half the weight
//! above, which is too much. So it is taken just under the top, where the next two blocks can be laid to lighten it.

use physics::statics::Stack;
use tower::Slot;

use crate::{Level, Settings, Skill};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Touch {
    /// A gentle push, made only to learn from it.
    Feeling,
    /// Moves only a loose block.
    Gentle,
    /// Moves a lightly loaded one too, as long as nothing else moves.
    Firm,
    /// Takes it in one brisk stroke, with no push first.
    Flicked,
    /// Takes it, whatever else moves.
    Forced,
}

// The terms were tuned on seeds from 1000: a pressing hand's in the static tower, and a precise one's with rigid bodies.
/// With fewer blocks above a layer, nothing holds them down, so it is left for later.
const HELD_DOWN_BY: f64 = 5.0;
const HELD_DOWN_IF_FLICKED_BY: f64 = 4.0;
const TOO_SOON: f64 = 1.75;
/// With this many above, a first side takes more than an arm's probe can give. A last one bears less.
const TOO_HEAVY: f64 = 13.0;
const TOO_HEAVY_FOR_LAST_SIDE: f64 = 30.0;
/// For each layer. A pull tips the tower over narrow layers below it, so those are narrowed last.
const HIGH_FIRST: f64 = 0.02;
const HIGH_FIRST_IF_FLICKED: f64 = 0.1;
/// Taking the centre ends a layer; taking a side may leave the other.
const SIDE_FIRST: f64 = 0.1;
const SIDE_FIRST_IF_FLICKED: f64 = 0.6;
/// A push tells which side is the lighter.
const PUSH_FIRST: f64 = 0.3;
/// For a layer near the top, which the next layers will bury.
const WHILE_LIGHT: f64 = 0.5;
/// A last side is taken when the load has shifted off it, which does not last.
const WHILE_FREED: f64 = 3.0;
/// A tower stands better on two sides than on a centre.
const CENTRE_FIRST: f64 = 0.2;
const LOOSE_FIRST: f64 = 1.0;
/// For each standard deviation of a block's thickness.
const THICK_FOR_CENTRE: f64 = 5.0;
const THIN_FOR_SIDE: f64 = 3.0;
/// A hand that is not building for height drags a top of few blocks with the lightest push. Over the square of their number.
const LIGHT_TOP: f64 = 5.0;
const CAUTIOUS_CENTRE_FIRST: f64 = 0.05;
const CAUTIOUS_LOOSE_FIRST: f64 = 2.0;
/// Against people a loaded block is a move that the robot can keep for the end.
const IN_RESERVE: f64 = 6.0;

/// Whether a side block is pushed firmly at once.
pub(crate) fn presses(stack: &Stack, slot: Slot, settings: &Settings) -> bool {
    let is_keen = settings.skill == Skill::Pressing && (settings.players == 1 || settings.level != Level::Easy);
    let too_heavy = if is_last_side(stack, slot) { TOO_HEAVY_FOR_LAST_SIDE } else { TOO_HEAVY };
    is_keen && !slot.is_centre() && stack.blocks_above(slot.layer) < too_heavy
}

fn is_last_side(stack: &Stack, slot: Slot) -> bool {
    stack.find(slot.half_turned()).is_none()
}

/// On a scale where a push that is sure to succeed is worth 1 more than one that is sure to fail.
pub(crate) fn worth(stack: &Stack, slot: Slot, touch: Touch, p_slides: f64, settings: &Settings) -> f64 {
    let (side, layer, above) = (f64::from(!slot.is_centre()), slot.layer as f64, stack.blocks_above(slot.layer));
    let loaded = f64::from(touch != Touch::Gentle);
    let too_soon = |held_down_by: f64| TOO_SOON * f64::from(above < held_down_by);
    match (settings.skill, settings.players > 1) {
        (Skill::Precise, false) => {
            SIDE_FIRST_IF_FLICKED * side + HIGH_FIRST_IF_FLICKED * layer
                - PUSH_FIRST * f64::from(touch == Touch::Flicked)
                - too_soon(HELD_DOWN_IF_FLICKED_BY)
        }
        (Skill::Precise, true) => 0.0,
        (Skill::Pressing, false) => {
            let in_layer = if is_last_side(stack, slot) {
                WHILE_FREED * p_slides - CENTRE_FIRST
            } else if above < TOO_HEAVY {
                WHILE_LIGHT + SIDE_FIRST * side
            } else {
                -CENTRE_FIRST * side - LOOSE_FIRST * loaded
            };
            in_layer + HIGH_FIRST * layer - too_soon(HELD_DOWN_BY)
        }
        (skill, _) => {
            let loose_first = if skill == Skill::Pressing { IN_RESERVE } else { CAUTIOUS_LOOSE_FIRST };
            -LIGHT_TOP / above.max(1.0).powi(2) - CAUTIOUS_CENTRE_FIRST * side - loose_first * loaded
        }
    }
}

/// A new layer yields both its sides if its centre is its thickest block, so thick blocks are taken when a centre is due.
pub(crate) fn fit(thickness_score: f64, place: Slot, settings: &Settings) -> f64 {
    let builds = settings.skill == Skill::Pressing && settings.players == 1 && settings.rules.restack;
    f64::from(builds) * thickness_score * if place.is_centre() { THICK_FOR_CENTRE } else { -THIN_FOR_SIDE }
}
