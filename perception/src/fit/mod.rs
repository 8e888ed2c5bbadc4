//! Fits a tower of boxes to pictures by its edges and colours. Finding a tower, surveying it and
//! looking at it again differ only in where the fit starts and what it believes beforehand.

mod adjust;
mod align;
mod colour;
mod colour_model;
mod grain;
mod inner_edge;
mod layout;
mod likelihoods;
mod model;
mod palette;
mod piece;
mod plumb;
mod prior;
mod profile;
mod readings;
mod refill;
mod scene;
mod seek;
mod shot;
mod skyline;
mod slide;
mod slopes;
mod snap;
mod spot;
mod stereo;
mod templates;
#[cfg(test)]
mod tests;
mod unknowns;

pub(crate) use adjust::{Posterior, Round, adjust};
pub(crate) use align::{Match, align};
pub(crate) use layout::{Expectation, LayoutSearch};
pub(crate) use likelihoods::{SlotLikelihoods, layers_set};
pub(crate) use model::{Block, Layer, MAX_LAYERS, Model, PlatterPose, SlotSet, bit, ordinal};
pub(crate) use prior::{FIXED, FREE, Prior, Slack, Uncertainty};
pub(crate) use readings::Readings;
pub(crate) use refill::{FINE_TOLERANCE_M, ROUGH_TOLERANCE_M, refill, refill_closely};
pub(crate) use scene::Scene;
pub(crate) use seek::{Shift, seek, suspects};
pub(crate) use shot::{Shot, tolerance_px};
pub(crate) use slide::{REACH_M as SLIDE_M, slide, slide_strays, support};
pub(crate) use snap::snap;
pub(crate) use stereo::gives_scale;
pub(crate) use templates::AppearanceTemplates;

/// From a tower that is only roughly in place to one whose layers are.
pub(crate) const ROUGH: [Round; 2] = [Round::new(0.0018, 0.3, 0.1), Round::new(0.0012, 1.0, 0.3)];
/// From there to every block.
pub(crate) const FINE: [Round; 3] =
    [Round::new(0.001, 1.0, 1.0), Round::new(0.0006, 1.0, 1.0), Round::new(0.0003, 1.0, 1.0)];

/// Measures grain and noise where a roughly placed model lies.
pub(crate) fn learn_grain(model: &Model, shots: &mut [Shot]) {
    for picture in 0..shots.len() {
        let pieces = Scene::new(model, shots, picture).pieces(model.filled(), model.filled(), 0);
        shots[picture].faint = profile::faint(&shots[picture].raster, &pieces);
    }
}

/// Follows a tower upward, a few layers at a time so that the fit never strays far.
pub(crate) fn climb(model: &mut Model, shots: &[Shot], prior: &Prior) -> Option<()> {
    const STRIDE: usize = 5;
    loop {
        let height = model.layers.len();
        refill(model, shots, Expectation::default(), STRIDE, ROUGH_TOLERANCE_M);
        adjust(model, shots, prior, &ROUGH)?;
        if model.layers.len() <= height {
            return Some(());
        }
    }
}
