//! From the strain of a pull to the chance that it goes wrong.

use physics::statics::Strain;

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// The chance that the block slides before the camera sees anything else move.
pub fn p_clean(strain: &Strain) -> f64 {
    logistic(-8.0 * strain.worst().ln())
}

/// The chance of a fall if the block is pulled out whatever happens.
pub fn p_fall(strain: &Strain) -> f64 {
    logistic(2.5 * (strain.worst() / 1.6).ln())
}

/// The chance of a fall once the block has been seen to slide cleanly.
pub fn p_fall_if_clean(strain: &Strain) -> f64 {
    0.5 * p_fall(strain)
}

/// The chance that a tower falls with its weight this far inside its support, in widths of a block.
pub fn p_topple(margin_widths: f64) -> f64 {
    logistic((0.06 - margin_widths) / 0.03)
}

pub fn p_fall_if_dragging(strain: &Strain) -> f64 { p_fall(strain) }
