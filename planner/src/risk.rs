//! From the strain of a pull to the chance that it goes wrong.
//!
//! The curves were drawn through about 220 pulls of loaded blocks by the ideal hand, in rapier towers
//! at every stage of a game. Each is a soft step, given by its middle and its width.

use physics::statics::Strain;

/// How far a precise hand lets the layers above move, in widths of a block: 1.5 mm for a classic one.
/// A tower rocks that far and comes back.
pub const ROCKING_WIDTHS: f64 = 0.06;
/// How far it lets them move in a second push, when that has been too little.
pub const SWAYING_WIDTHS: f64 = 0.14;
/// An assumption: the added chance of a fall when a coarse gripper pulls a block that is under load.
pub(crate) const COARSE_PULL: f64 = 0.1;
/// Assumptions: the chance that a coarse gripper carries out an unloaded side block of the layer above, if that rests
/// mainly on the pulled block, and if it does not but may be met as the jaws rise. Only the one at the jaws' end can fall.
const RIDES_OUT_RESTING: f64 = 0.4;
const RIDES_OUT_LIFTED: f64 = 0.015;

/// Rises from 0 to 1 as `value` passes `middle`, most of the way within two widths of it.
pub(crate) fn step(value: f64, middle: f64, width: f64) -> f64 {
    let past = (value - middle) / width;
    if past.abs() > 12.0 { f64::from(past > 0.0) } else { 1.0 / (1.0 + (-past).exp()) }
}

fn either(a: f64, b: f64) -> f64 {
    a + b - a * b
}

/// The chance that the block slides before the layers above have moved by [`ROCKING_WIDTHS`].
pub fn p_clean(strain: &Strain) -> f64 {
    let drags = either(step(strain.drag, 2.6, 0.35), step(strain.share, 0.52, 0.03));
    // How far a rocking tower goes before it is caught depends on gaps that the strain leaves out.
    let tips = either(step(strain.tip, 0.98, 0.08), 0.5 * step(strain.rock, 1.15, 0.15));
    (1.0 - tips) * (1.0 - drags) * (1.0 - step(strain.twist, 1.55, 0.15))
}

/// The chance that it does not, but slides before they have moved by [`SWAYING_WIDTHS`].
pub fn p_sways(strain: &Strain) -> f64 {
    let drags = either(step(strain.drag, 2.8, 0.35), step(strain.share, 0.53, 0.03));
    let within = (1.0 - step(strain.tip, 1.02, 0.08)) * (1.0 - drags) * (1.0 - step(strain.twist, 1.6, 0.15));
    (within - p_clean(strain)).max(0.0)
}

/// The chance that they do not even move as far as a camera can see.
pub(crate) fn p_unseen(strain: &Strain) -> f64 {
    1.0 - step(strain.rock, 0.42, 0.12)
}

/// The chance of a fall once the block has been seen to slide cleanly.
pub fn p_fall_if_clean(strain: &Strain) -> f64 {
    let loaded = step(strain.share, 0.04, 0.008);
    let side = 0.006 * loaded + 0.06 * step(strain.tip, 0.9, 0.12) + 0.06 * loaded * step(strain.drag, 2.2, 0.3);
    // A centre block that is half out carries its load on a lever.
    let centre = if strain.is_centre { 0.7 * loaded * step(strain.tip, 0.4, 0.1) } else { 0.0 };
    either(side, centre)
}

/// The chance of a fall once it has slid with the tower swaying.
pub fn p_fall_if_swaying(strain: &Strain) -> f64 {
    either(0.08, p_fall_if_clean(strain))
}

/// The chance of a fall if the block is pulled on although other things move with it.
pub fn p_fall_if_dragging(strain: &Strain) -> f64 {
    let overturns = either(step(strain.tip, 0.95, 0.12), step(strain.share, 0.5, 0.05));
    either(either(0.15, 0.95 * overturns), p_fall_if_clean(strain))
}

/// The chance that an unloaded side block rides out on a block below it, which bears `resting` of its weight.
pub(crate) fn p_rides_out(resting: f64) -> f64 {
    either(RIDES_OUT_LIFTED, RIDES_OUT_RESTING * step(resting, 0.5, 0.08))
}

/// The chance that a tower falls with its weight this far inside its support, in widths of a block.
pub(crate) fn p_topple(margin_widths: f64) -> f64 {
    1.0 - step(margin_widths, 0.08, 0.025)
}
