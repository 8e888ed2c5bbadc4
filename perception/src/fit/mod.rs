//! Fits a tower of boxes to pictures by its edges and colours. Finding a tower, surveying it and
//! looking at it again differ only in where the fit starts and what it believes beforehand.

mod adjust;
mod album;
mod colour;
mod grain;
mod layout;
mod ledger;
mod looks;
mod model;
mod outline;
mod palette;
mod plumb;
mod prior;
mod profile;
mod readings;
mod seek;
mod skyline;
mod slide;
mod snap;
mod stereo;
mod streak;
mod unknowns;

use tower::Cuboid;

pub(crate) use adjust::{Round, adjust};
pub(crate) use album::Album;
pub(crate) use layout::{Expectation, Judge};
pub(crate) use ledger::{Ledger, layers_set};
pub(crate) use model::{Block, Layer, MAX_LAYERS, Model, SlotSet, Stance, bit};
pub(crate) use outline::{Piece, Scene};
pub(crate) use prior::{Doubt, FIXED, FREE, Prior, Slack};
pub(crate) use profile::Profile;
pub(crate) use readings::Readings;
pub(crate) use seek::{Shift, seek, suspects};
pub(crate) use slide::{REACH_M as SLIDE_M, evidence, slide, slide_strays, support};

pub(crate) use snap::snap;
pub(crate) use stereo::gives_scale;

use crate::raster::Raster;

/// How far to each side of a piece the picture is read when judging whether an edge is there by chance.
const EVIDENCE_REACH_M: f64 = 0.006;
/// The chance that a real edge does not show: a seam or crease, and an outline against whatever lies behind.
const SEAM_MISSED: f64 = 0.35;
const OUTLINE_MISSED: f64 = 0.12;
/// The same for edges seen through gaps, which are dim and belong to blocks whose places are poorly known.
const INNER_MISSED: [f64; 2] = [0.6, 0.35];
/// Level pieces seen through a gap are many and err together; upright ones are few, and each says something new.
const INNER_WEIGHT: f64 = 0.6;
const UPRIGHT_WEIGHT: f64 = 1.25;
/// No edge is expected nearer than this to where it should be.
const LEAST_TOLERANCE_PX: f64 = 0.6;

/// From a tower that is only roughly in place to one whose layers are.
pub(crate) const ROUGH: [Round; 2] = [Round::new(0.0018, 0.3, 0.1), Round::new(0.0012, 1.0, 0.3)];
/// From there to every block.
pub(crate) const FINE: [Round; 3] =
    [Round::new(0.001, 1.0, 1.0), Round::new(0.0006, 1.0, 1.0), Round::new(0.0003, 1.0, 1.0)];
/// How far an edge may lie from the model's when judging slots, before and after [`FINE`].
pub(crate) const ROUGH_TOLERANCE_M: f64 = 0.0011;
pub(crate) const FINE_TOLERANCE_M: f64 = 0.0007;

/// One picture to fit to.
pub(crate) struct Shot {
    pub raster: Raster,
    /// What may stand before the tower, in the table frame.
    pub occluders: Vec<Cuboid>,
    /// The strength that an edge must exceed.
    faint: f32,
}

impl Shot {
    pub fn new(raster: Raster, occluders: Vec<Cuboid>) -> Self {
        Self { raster, occluders, faint: 0.0 }
    }

    /// The log odds that the picture has an edge at a piece: if it shares the edge with others, and if not.
    fn evidence(&self, piece: &Piece, tolerance_m: f64) -> [f64; 2] {
        let profile = self.profile(piece, EVIDENCE_REACH_M * piece.px_per_m);
        Self::worth(piece, profile.odds(0.0, tolerance_px(tolerance_m, piece)))
    }

    /// The same, from the odds that its profile gives.
    fn worth(piece: &Piece, odds: f64) -> [f64; 2] {
        let (missed, weight) = match (piece.hidden_by != 0, piece.axis == 2) {
            (true, false) => (INNER_MISSED, INNER_WEIGHT),
            (true, true) => (INNER_MISSED, 1.0),
            (false, false) => ([SEAM_MISSED, OUTLINE_MISSED], 1.0),
            (false, true) => ([SEAM_MISSED, OUTLINE_MISSED], UPRIGHT_WEIGHT),
        };
        [missed[0], missed[usize::from(piece.is_contour)]].map(|missed| weight * (missed + (1.0 - missed) * odds).ln())
    }

    pub fn profile(&self, piece: &Piece, reach_px: f64) -> Profile {
        Profile::measure(&self.raster, piece, reach_px, self.faint)
    }
}

/// Measures grain and noise where a roughly placed model lies.
pub(crate) fn learn_grain(model: &Model, shots: &mut [Shot]) {
    for picture in 0..shots.len() {
        let pieces = Scene::new(model, shots, picture).pieces(model.filled(), model.filled(), 0);
        shots[picture].faint = profile::faint(&shots[picture].raster, &pieces);
    }
}

pub(crate) fn tolerance_px(tolerance_m: f64, piece: &Piece) -> f64 {
    (LEAST_TOLERANCE_PX.powi(2) + (tolerance_m * piece.px_per_m).powi(2)).sqrt()
}

/// [`refill`] with the reader's help, and every slot's block tried a little out of place. The layers must be in place.
pub(crate) fn refill_closely(model: &mut Model, shots: &[Shot], expectation: Expectation, spare: usize) -> f64 {
    model.add_above(spare);
    let readings = Readings::take(model, shots);
    readings.place(model, SlotSet::MAX);
    snap(model, shots, SlotSet::MAX, model.filled());
    fill_by(&Ledger::measure(model, shots, &readings, FINE_TOLERANCE_M), model, expectation)
}

/// Decides which slots are filled, looking `spare` layers higher than the model reaches, and returns the score.
pub(crate) fn refill(
    model: &mut Model,
    shots: &[Shot],
    expectation: Expectation,
    spare: usize,
    tolerance_m: f64,
) -> f64 {
    model.add_above(spare);
    fill_by(&Ledger::measure(model, shots, &Readings::default(), tolerance_m), model, expectation)
}

fn fill_by(ledger: &Ledger, model: &mut Model, expectation: Expectation) -> f64 {
    let judge = Judge { ledger, expectation };
    let filled = judge.best(model.filled());
    model.fill(filled);
    model.trim_above();
    judge.score(filled)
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
