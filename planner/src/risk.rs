//! From the strain of a pull to the chance that it goes wrong.
//!
//! Each curve is a soft step, given by its middle and its width. They were fitted by likelihood to 316 pulls of
//! loaded side blocks by the ideal hand, in simulated towers at every stage of a game. 64 centre blocks behaved alike.

use physics::statics::Strain;

use crate::Skill;

/// How far a tower rocks and comes back, in widths of a block: 1.5 mm for a classic one.
pub const ROCKING_WIDTHS: f64 = 0.06;
/// How far it may sway and still stand.
pub const SWAYING_WIDTHS: f64 = 0.14;
/// Past either of these, the curves leave a pull under 1% of hope.
const HOPELESS_SHARE: f64 = 0.71;
const HOPELESS_TIP: f64 = 1.4;
/// The added chance of a fall when a coarse hand pulls a block that is under load, until experience says otherwise:
/// for one that cannot put it back, which is an assumption, and for one that can.
pub(crate) const GENTLE_PULL: f64 = 0.1;
pub(crate) const PRESSING_PULL: f64 = 0.01;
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

/// The chance that neither the block's share of the load nor the strain of tipping is too much.
fn bears(strain: &Strain, share: [f64; 2], tip: [f64; 2]) -> f64 {
    (1.0 - step(strain.share, share[0], share[1])) * (1.0 - step(strain.tip, tip[0], tip[1]))
}

/// How far the layers above move before a block slides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slide {
    /// Less than [`ROCKING_WIDTHS`].
    Clean,
    /// Less than [`SWAYING_WIDTHS`].
    Swaying,
    Dragging,
}

pub(crate) fn p_clean(strain: &Strain) -> f64 {
    bears(strain, [0.472, 0.05], [1.03, 0.07]) * (1.0 - step(strain.rock, 0.95, 0.115))
}

pub(crate) fn p_clean_or_swaying(strain: &Strain) -> f64 {
    bears(strain, [0.47, 0.049], [0.946, 0.053]) * (1.0 - step(strain.rock, 1.94, 0.44))
}

/// The chance that the layers above rock no farther than a coarse hand allows. One that cannot put them right allows
/// no more than a camera can just see.
pub(crate) fn p_steady(strain: &Strain, skill: Skill) -> f64 {
    1.0 - step(strain.rock, if skill == Skill::Gentle { 0.42 } else { 0.9 }, 0.12)
}

/// The chance of a fall if a block that slides in this way is pulled out.
pub(crate) fn p_fall(strain: &Strain, slide: Slide) -> f64 {
    1.0 - match slide {
        Slide::Clean => bears(strain, [0.64, 0.06], [1.03, 0.05]),
        Slide::Swaying => bears(strain, [0.53, 0.054], [0.99, 0.05]),
        Slide::Dragging => bears(strain, [0.495, 0.046], [0.935, 0.097]),
    }
}

/// The chance of a fall if a block is flicked out. The tower has no time to follow, so it bears far more, unless so few
/// blocks lie above that nothing holds them down. This curve was set by eye, from the falls in fifty games.
pub fn p_fall_if_flicked(strain: &Strain, blocks_above: f64) -> f64 {
    let held = step(blocks_above, 4.5, 0.5);
    1.0 - bears(strain, [0.6 + 0.12 * held, 0.05], [2.4, 0.35])
}

/// How a block slides, for an even draw from 0 to 1, and the chance of a fall if it is pulled out.
pub fn fate(strain: &Strain, luck: f64) -> (Slide, f64) {
    if strain.share > HOPELESS_SHARE || strain.tip > HOPELESS_TIP {
        return (Slide::Dragging, 1.0);
    }
    let slide = if luck < p_clean(strain) {
        Slide::Clean
    } else if luck < p_clean_or_swaying(strain) {
        Slide::Swaying
    } else {
        Slide::Dragging
    };
    (slide, p_fall(strain, slide))
}

/// The chance that an unloaded side block rides out on a block below it, which bears `resting` of its weight.
pub(crate) fn p_rides_out(resting: f64) -> f64 {
    either(RIDES_OUT_LIFTED, RIDES_OUT_RESTING * step(resting, 0.5, 0.08))
}

/// The chance that a tower falls with its weight this far inside its support, in widths of a block.
pub(crate) fn p_topple(margin_widths: f64) -> f64 {
    1.0 - step(margin_widths, 0.08, 0.025)
}
