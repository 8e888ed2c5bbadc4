//! The edges that a model would show in a picture, cut into short pieces, and what hides each piece.

use std::f64::consts::FRAC_1_SQRT_2;

use nalgebra::{IsometryMatrix3, Point2, Point3, Vector2, Vector3};
use tower::{Pose, SLOTS_PER_LAYER, Slot};

use super::model::{Model, SlotSet, bit, ordinal};
use super::piece::Piece;
use super::shot::Shot;

/// Pieces to an edge along a block's length, width and thickness: short enough to be hidden or seen as a whole.
const PIECES_PER_EDGE: [usize; 3] = [6, 2, 2];
/// Left off both ends of an edge, where other edges meet it.
const CORNER_M: f64 = 0.0012;
/// A piece shorter than this has no direction to speak of.
const SHORTEST_PX: f64 = 3.0;
/// A line of sight is free for this far, or a block would hide the seam that it shares with its neighbour.
const SEAM_DEPTH_M: f64 = 0.0018;
/// Blocks hide this much more than themselves, so that nothing is seen through a crack.
const CRACK_M: f64 = 0.0002;
/// No line of sight runs farther than this through a tower, even one with blocks sticking out.
const TOWER_DEPTH_M: f64 = 0.14;

/// Where a line of sight enters a block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub slot: Slot,
    pub distance_m: f64,
    /// The block's axis that is normal to the face.
    pub axis: usize,
}

/// A model as one picture's camera sees it.
pub(crate) struct Scene<'a> {
    pub model: &'a Model,
    pub shot: &'a Shot,
    /// The camera's place in the platter frame.
    pub eye_m: Point3<f64>,
    camera_from_platter: IsometryMatrix3<f64>,
    table_from_platter: Pose,
    /// For every slot.
    block_from_platter: Vec<IsometryMatrix3<f64>>,
}

impl<'a> Scene<'a> {
    pub fn new(model: &'a Model, shots: &'a [Shot], picture: usize) -> Self {
        let camera_from_platter = as_matrix(&model.camera_from_platter(picture));
        Self {
            model,
            shot: &shots[picture],
            eye_m: camera_from_platter.inverse_transform_point(&Point3::origin()),
            camera_from_platter,
            table_from_platter: model.platter_poses[picture].table_from_platter(),
            block_from_platter: model.slots().map(|slot| as_matrix(&model.block_pose(slot).inverse())).collect(),
        }
    }

    pub fn block_from_platter(&self, slot: Slot) -> &IsometryMatrix3<f64> {
        &self.block_from_platter[ordinal(slot)]
    }

    pub fn project(&self, point_m: &Point3<f64>) -> Option<Point2<f64>> {
        self.model.camera.intrinsics.project(&(self.camera_from_platter * point_m))
    }

    /// The pixel of a point, if that is in the picture and clear of the arm.
    pub fn clear_pixel(&self, point_m: &Point3<f64>) -> Option<Point2<f64>> {
        let pixel = self.project(point_m).filter(|pixel| self.shot.raster.contains(pixel))?;
        let (from, to) = (self.table_from_platter * point_m, self.table_from_platter * self.eye_m);
        (!self.shot.occluders.iter().any(|occluder| occluder.blocks_line(&from, &to))).then_some(pixel)
    }

    pub fn px_per_m(&self, point_m: &Point3<f64>) -> f64 {
        self.model.camera.intrinsics.focal_px[0] / (self.camera_from_platter * point_m).z
    }

    /// The blocks among `slots` that a ray meets within the tower, in no order.
    pub fn hits(&self, from_m: Point3<f64>, direction: Vector3<f64>, slots: SlotSet) -> impl Iterator<Item = Hit> {
        let half_m = self.model.size.half_extents_m().add_scalar(CRACK_M);
        let end_m = from_m.z + direction.z * TOWER_DEPTH_M;
        let (low_m, high_m) = (from_m.z.min(end_m) - 1.5 * half_m.z, from_m.z.max(end_m) + 1.5 * half_m.z);
        let layers = &self.model.layers;
        let crossed = layers.partition_point(|layer| layer.centre_m.z < low_m)
            ..layers.partition_point(|layer| layer.centre_m.z < high_m);
        let near = crossed.flat_map(|layer| (0..SLOTS_PER_LAYER).map(move |index| Slot::new(layer, index)));
        near.filter(move |&slot| slots & bit(slot) != 0).filter_map(move |slot| {
            let block_from_platter = self.block_from_platter(slot);
            let (start, step) = (block_from_platter * from_m, block_from_platter * direction);
            let (mut hit, mut leave_m) = (Hit { slot, distance_m: 0.0, axis: 0 }, f64::INFINITY);
            for axis in 0..3 {
                let per_step = 1.0 / step[axis];
                let (middle_m, reach_m) = (-start[axis] * per_step, half_m[axis] * per_step.abs());
                if middle_m - reach_m > hit.distance_m {
                    (hit.distance_m, hit.axis) = (middle_m - reach_m, axis);
                }
                leave_m = leave_m.min(middle_m + reach_m);
            }
            (hit.distance_m < leave_m).then_some(hit)
        })
    }

    /// The pieces of the blocks in `slots` that no block in `solid` hides; those in `possible` are only noted.
    pub fn pieces(&self, slots: SlotSet, solid: SlotSet, possible: SlotSet) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for slot in self.model.slots().filter(|&slot| slots & bit(slot) != 0) {
            for mut piece in self.edge_pieces(slot) {
                let point_m = self.block_from_platter(slot).inverse_transform_point(&piece.point_m(self.model));
                let sight = (self.eye_m - point_m).normalize();
                let start_m = point_m + sight * SEAM_DEPTH_M;
                if self.hits(start_m, sight, solid & !bit(slot)).next().is_some() {
                    continue;
                }
                if self.place(&mut piece, &point_m).is_some() {
                    if possible != 0 {
                        piece.hidden_by =
                            self.hits(start_m, sight, possible & !bit(slot)).map(|hit| bit(hit.slot)).sum();
                    }
                    pieces.push(piece);
                }
            }
        }
        pieces
    }

    /// The pieces of the edges that a block alone would show, not yet placed in the picture.
    fn edge_pieces(&self, slot: Slot) -> impl Iterator<Item = Piece> {
        let half_m = self.model.size.half_extents_m();
        let eye_m = self.block_from_platter(slot) * self.eye_m;
        let edges = (0..3).flat_map(|axis| [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].map(|to| (axis, to)));
        let shown = edges.filter_map(move |(axis, signs)| {
            let (first, second) = ((axis + 1) % 3, (axis + 2) % 3);
            let corner = Vector3::ith(first, signs[0]) + Vector3::ith(second, signs[1]);
            let sight = eye_m.coords - corner.component_mul(&half_m);
            let outward = match (sight[first] * signs[0] > 0.0, sight[second] * signs[1] > 0.0) {
                (false, false) => return None,
                (true, true) => corner * FRAC_1_SQRT_2,
                _ => {
                    let grazing = sight.cross(&Vector3::ith(axis, 1.0)).normalize();
                    grazing * grazing.dot(&corner).signum()
                }
            };
            Some((axis, corner, outward - corner, outward != corner * FRAC_1_SQRT_2))
        });
        shown.flat_map(move |(axis, corner, inset, is_contour)| {
            let count = PIECES_PER_EDGE[axis];
            (0..count).map(move |index| {
                let share = ((2 * index + 1) as f64 / count as f64 - 1.0) * (1.0 - CORNER_M / half_m[axis]);
                Piece {
                    slot,
                    axis,
                    at: corner + Vector3::ith(axis, share),
                    inset,
                    is_contour,
                    pixel: Point2::origin(),
                    direction: Vector2::zeros(),
                    length_px: 0.0,
                    px_per_m: 0.0,
                    hidden_by: 0,
                }
            })
        })
    }

    fn place(&self, piece: &mut Piece, point_m: &Point3<f64>) -> Option<()> {
        let half_m = (self.model.size.half_extents_m()[piece.axis] - CORNER_M) / PIECES_PER_EDGE[piece.axis] as f64;
        let step_m = self.block_from_platter(piece.slot).inverse_transform_vector(&Vector3::ith(piece.axis, half_m));
        piece.pixel = self.clear_pixel(point_m)?;
        let half_px = self.project(&(point_m + step_m))? - piece.pixel;
        piece.length_px = 2.0 * half_px.norm();
        piece.direction = half_px.normalize();
        piece.px_per_m = self.px_per_m(point_m);
        (piece.length_px >= SHORTEST_PX).then_some(())
    }
}

fn as_matrix(pose: &Pose) -> IsometryMatrix3<f64> {
    IsometryMatrix3::from_parts(pose.translation, pose.rotation.to_rotation_matrix())
}
