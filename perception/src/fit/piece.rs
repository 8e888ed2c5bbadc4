//! A short piece of a block's edge as it falls in a picture, and the others that fall on it.

use nalgebra::{Point2, Point3, Vector2, Vector3};
use tower::Slot;

use super::model::{Model, SlotSet};

/// Two edges nearer than this, at the least, blur into one.
const TWIN_PX: f64 = 2.5;
const TWIN_M: f64 = 0.0016;
/// The sine of the largest angle between twins.
const TWIN_SINE: f64 = 0.2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub slot: Slot,
    /// The block's axis along which it runs.
    pub axis: usize,
    /// Its middle, as shares of the block's half extents.
    pub at: Vector3<f64>,
    /// Where rounding the edge moves it, for each metre of radius.
    pub inset: Vector3<f64>,
    /// Whether only one of its two faces is turned to the camera.
    pub is_contour: bool,
    pub pixel: Point2<f64>,
    /// A unit vector.
    pub direction: Vector2<f64>,
    pub length_px: f64,
    pub px_per_m: f64,
    /// The slots in front of it.
    pub hidden_by: SlotSet,
}

impl Piece {
    pub fn normal(&self) -> Vector2<f64> {
        Vector2::new(-self.direction.y, self.direction.x)
    }

    /// Its middle in its block's frame.
    pub fn point_m(&self, model: &Model) -> Point3<f64> {
        (self.at.component_mul(&model.size.half_extents_m()) + self.inset * model.bevel_m).into()
    }
}

/// Another piece that falls on the same edge of the picture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Twin {
    pub piece: usize,
    /// The share of the first piece's length that it covers.
    pub overlap: f64,
    pub offset_px: f64,
}

/// For each piece, the others that fall on the same edge of the picture, which must count only once.
pub(crate) fn twins(pieces: &[Piece]) -> Vec<Vec<Twin>> {
    let mut by_row: Vec<usize> = (0..pieces.len()).collect();
    by_row.sort_by(|&a, &b| pieces[a].pixel.y.total_cmp(&pieces[b].pixel.y));
    let mut twins = vec![Vec::new(); pieces.len()];
    for (rank, &index) in by_row.iter().enumerate() {
        let piece = &pieces[index];
        let apart_px = TWIN_PX.max(TWIN_M * piece.px_per_m);
        let last_row = piece.pixel.y + piece.length_px * piece.direction.y.abs() + apart_px;
        for &other_index in by_row[rank + 1..].iter().take_while(|&&other| pieces[other].pixel.y < last_row) {
            let other = &pieces[other_index];
            let between = other.pixel - piece.pixel;
            let offset_px = between.dot(&piece.normal());
            if offset_px.abs() > apart_px || piece.direction.perp(&other.direction).abs() > TWIN_SINE {
                continue;
            }
            let reach_px = (piece.length_px + other.length_px) / 2.0 - between.dot(&piece.direction).abs();
            let shared_px = reach_px.min(piece.length_px).min(other.length_px);
            if shared_px > 0.15 * piece.length_px {
                twins[index].push(Twin { piece: other_index, overlap: shared_px / piece.length_px, offset_px });
                let offset_px = -between.dot(&other.normal());
                twins[other_index].push(Twin { piece: index, overlap: shared_px / other.length_px, offset_px });
            }
        }
    }
    twins
}
