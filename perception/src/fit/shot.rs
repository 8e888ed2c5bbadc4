//! A picture to fit to, and what it says of a piece of edge.

use tower::Cuboid;

use super::piece::Piece;
use super::profile::Profile;
use crate::raster::Raster;

/// How far to each side of a piece the picture is read when judging whether an edge is there by chance.
pub(super) const EVIDENCE_REACH_M: f64 = 0.006;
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

/// One picture to fit to.
pub(crate) struct Shot {
    pub raster: Raster,
    /// What may stand before the tower, in the table frame.
    pub occluders: Vec<Cuboid>,
    /// The strength that an edge must exceed.
    pub(super) faint: f32,
}

impl Shot {
    pub fn new(raster: Raster, occluders: Vec<Cuboid>) -> Self {
        Self { raster, occluders, faint: 0.0 }
    }

    /// The log odds that the picture has an edge at a piece: if it shares the edge with others, and if not.
    pub(super) fn evidence(&self, piece: &Piece, tolerance_m: f64) -> [f64; 2] {
        let profile = self.profile(piece, EVIDENCE_REACH_M * piece.px_per_m);
        Self::worth(piece, profile.odds(0.0, tolerance_px(tolerance_m, piece)))
    }

    /// The same, from the odds that its profile gives.
    pub(super) fn worth(piece: &Piece, odds: f64) -> [f64; 2] {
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

pub(crate) fn tolerance_px(tolerance_m: f64, piece: &Piece) -> f64 {
    (LEAST_TOLERANCE_PX.powi(2) + (tolerance_m * piece.px_per_m).powi(2)).sqrt()
}
