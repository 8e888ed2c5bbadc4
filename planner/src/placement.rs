//! Where on top to put a block.

use physics::statics::Stack;
use tower::{Layout, Move, Slot, Tower};

use crate::belief::after;
use crate::risk;

/// The free slots that this hand can fill.
pub(crate) fn places(layout: &Layout, precise_hand: bool) -> Vec<Slot> {
    let mut places = layout.legal_places();
    if !precise_hand && places.len() == 2 && places.iter().any(Slot::is_centre) {
        places.retain(Slot::is_centre);
    }
    places
}

/// The chance that the tower cannot stand once the move is made.
pub(crate) fn p_topple(tower: &Tower, made: Move) -> f64 {
    let stack = Stack::new(&after(tower, made));
    // The new block alone on top is as safe as the hand makes it.
    let margin_m = stack.margins_m().take(made.to.layer).fold(f64::INFINITY, f64::min);
    risk::p_topple(margin_m / tower.size.width_m)
}

/// What a place is worth, in moves. A layer whose centre is its thickest block yields both its sides.
pub(crate) fn worth(place: Slot, places: &[Slot], thickness_score: f64) -> f64 {
    /// Loose blocks are thin ones: this is the score of a typical block to come.
    const USUAL_SCORE: f64 = -0.55;
    const MOVES_PER_SCORE: f64 = 0.3;
    if place.is_centre() && places.len() > 1 { MOVES_PER_SCORE * (thickness_score - USUAL_SCORE) } else { 0.0 }
}
