//! Where two shapes touch, or soon may.
//!
//! Blocks differ by hundredths of a millimetre, so faces are clipped against each other exactly, with no iteration.

use std::f64::consts::TAU;

use nalgebra::Rotation3;

use super::body::Shape;
use super::math::{Frame, Vector, place};
use super::polygon::Polygon;
use super::slab::{Face, Slab};

/// A patch of contact is given by this many of its corners at most.
pub const POINTS: usize = 4;
/// Faces within 2° of each other that overlap by less than this are taken to meet, with no look at their edges.
const FLAT_COSINE: f64 = 0.9994;
const SHALLOW_M: f64 = 50e-6;
/// Crossed edges whose normal is within 18° of a face's are clipped as that face, which gives steadier points.
const NEARLY_FACE_COSINE: f64 = 0.95;
/// A drum's rim is taken as a polygon, which is within 0.5% of its radius.
const RIM_SIDES: usize = 32;

/// All in the first shape's frame.
#[derive(Clone, Copy, Default)]
pub struct Meeting {
    /// The shapes are at least this far apart.
    pub clearance_m: f64,
    /// From the first to the second.
    pub normal: Vector,
    /// Each on the first shape, and then on the second.
    points_m: [[Vector; 2]; POINTS],
    count: usize,
}

impl Meeting {
    /// It has no points if the shapes are farther apart than `margin_m`.
    pub fn of(first: &Shape, second: &Shape, first_from_second: &Frame, margin_m: f64) -> Self {
        if first.is_round {
            on_drum(&first.slab, &second.slab, first_from_second, margin_m)
        } else {
            between_slabs(&first.slab, &second.slab, first_from_second, margin_m)
        }
    }

    pub fn points_m(&self) -> &[[Vector; 2]] {
        &self.points_m[..self.count]
    }

    fn least_gap_m(&self) -> f64 {
        self.points_m().iter().map(|[on, other]| self.normal.dot(&(other - on))).fold(f64::INFINITY, f64::min)
    }

    /// Of a polygon on the second shape, over the plane `normal · point = level_m` of the first.
    fn over_plane(clearance_m: f64, (normal, level_m): (Vector, f64), mut polygon: Polygon) -> Self {
        let deepest = polygon.corners().iter().copied().min_by(|a, b| normal.dot(a).total_cmp(&normal.dot(b)));
        polygon.simplify(POINTS);
        // The corner that adds least to a tilted patch may be the only one that touches.
        let is_lost = |deepest: &Vector| polygon.corners().iter().all(|kept| normal.dot(&(kept - deepest)) > SHALLOW_M);
        let lost = deepest.filter(is_lost);
        let mut meeting = Self { clearance_m, normal, count: polygon.corners().len(), ..Self::default() };
        for (points_m, &corner) in meeting.points_m.iter_mut().zip(lost.iter().chain(polygon.corners())) {
            *points_m = [corner - normal * (normal.dot(&corner) - level_m), corner];
        }
        meeting
    }

    fn moved(self, new_from_old: &Frame) -> Self {
        let points_m = self.points_m.map(|both| both.map(|point| place(new_from_old, &point)));
        Self { normal: new_from_old.rotation * self.normal, points_m, ..self }
    }

    fn reversed(self) -> Self {
        Self { normal: -self.normal, points_m: self.points_m.map(|[first, second]| [second, first]), ..self }
    }
}

fn between_slabs(first: &Slab, second: &Slab, first_from_second: &Frame, margin_m: f64) -> Meeting {
    let second_from_first = first_from_second.inverse();
    let (face, gap_m) = most_separating_face(first, second, first_from_second);
    let (other_face, other_gap_m) = most_separating_face(second, first, &second_from_first);
    let mut clearance_m = gap_m.max(other_gap_m);
    let mut normal = if other_gap_m > gap_m {
        first_from_second.rotation * -second.plane(other_face).0
    } else {
        first.plane(face).0
    };
    // How squarely each has a face toward the other.
    let squareness = |normal: Vector| [normal.amax(), (second_from_first.rotation * normal).amax()];
    let is_flat = clearance_m > -SHALLOW_M && squareness(normal).iter().all(|&cosine| cosine > FLAT_COSINE);
    let mut crossing = None;
    if clearance_m <= margin_m
        && !is_flat
        && let Some((axes, across, gap_m)) = most_separating_edges(first, second, first_from_second)
        && gap_m > clearance_m
    {
        (normal, clearance_m) = (across, gap_m);
        let points_m = [nearest_on_edges(first, second, first_from_second, axes, normal); POINTS];
        crossing = Some(Meeting { clearance_m, normal, points_m, count: 1 });
    }
    let [own, other] = squareness(normal);
    if clearance_m > margin_m {
        return Meeting { clearance_m, ..Meeting::default() };
    }
    let faces = if own > FLAT_COSINE.min(other) {
        on_face(first, second, first_from_second, normal, clearance_m)
    } else {
        let toward_first = second_from_first.rotation * -normal;
        on_face(second, first, &second_from_first, toward_first, clearance_m).moved(first_from_second).reversed()
    };
    // Clipping can lose the very place where the edges cross.
    let has_lost_it = || faces.least_gap_m() > clearance_m + SHALLOW_M + clearance_m.max(0.0) / 10.0;
    crossing.filter(|_| own.max(other) < NEARLY_FACE_COSINE || has_lost_it()).unwrap_or(faces)
}

fn on_face(slab: &Slab, other: &Slab, slab_from_other: &Frame, toward_other: Vector, clearance_m: f64) -> Meeting {
    let face = Face::towards(toward_other);
    let plane = slab.plane(face);
    let against = slab_from_other.inverse_transform_vector(&-plane.0);
    let clipped = |other_face: Face| {
        let mut polygon = other.outline(other_face, slab_from_other);
        slab.trim(face, &mut polygon);
        Meeting::over_plane(clearance_m, plane, polygon)
    };
    let squarest = clipped(Face::towards(against));
    if against.amax() > NEARLY_FACE_COSINE {
        return squarest;
    }
    // Where a tilted block's lowest corner overhangs, it touches with another of its faces.
    let others = (0..3).map(|axis| clipped(Face { axis, sign: against[axis].signum() }));
    others.fold(squarest, |best, next| if next.least_gap_m() < best.least_gap_m() - SHALLOW_M { next } else { best })
}

/// The slab's face that looks most nearly against this normal.
fn facing_outline(slab: &Slab, other_from_slab: &Frame, normal: Vector) -> Polygon {
    slab.outline(Face::towards(other_from_slab.inverse_transform_vector(&-normal)), other_from_slab)
}

fn most_separating_face(slab: &Slab, other: &Slab, slab_from_other: &Frame) -> (Face, f64) {
    let middle_m = slab_from_other.translation.vector;
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let face = Face { axis, sign: middle_m[axis].signum() };
        let (normal, level_m) = slab.plane(face);
        (face, normal.dot(&middle_m) - level_m - other.reach_m(slab_from_other.inverse_transform_vector(&-normal)))
    });
    [x, y].into_iter().fold(z, |best, next| if next.1 > best.1 { next } else { best })
}

/// The axes of the two edges, the direction square to both, and the gap along that.
fn most_separating_edges(first: &Slab, second: &Slab, first_from_second: &Frame) -> Option<([usize; 2], Vector, f64)> {
    let middle_m = first_from_second.translation.vector;
    let crossings = (0..9).filter_map(|both| {
        let axes = [both / 3, both % 3];
        let across = Vector::ith(axes[0], 1.0).cross(&first_from_second.rotation.matrix().column(axes[1]));
        let across = across.try_normalize(1e-3)? * across.dot(&middle_m).signum();
        let reach_m = first.reach_m(across) + second.reach_m(first_from_second.inverse_transform_vector(&-across));
        Some((axes, across, across.dot(&middle_m) - reach_m))
    });
    crossings.max_by(|a, b| a.2.total_cmp(&b.2))
}

fn nearest_on_edges(
    first: &Slab,
    second: &Slab,
    first_from_second: &Frame,
    axes: [usize; 2],
    normal: Vector,
) -> [Vector; 2] {
    let [from, to] = first.edge(axes[0], normal);
    let other = second.edge(axes[1], first_from_second.inverse_transform_vector(&-normal));
    let [other_from, other_to] = other.map(|end| place(first_from_second, &end));
    let (own_way, other_way) = (to - from, other_to - other_from);
    // Seen along the normal, the edges cross.
    let share = |way: Vector| {
        ((other_from - from).cross(&way).dot(&normal) / own_way.cross(&other_way).dot(&normal)).clamp(0.0, 1.0)
    };
    [from + own_way * share(other_way), other_from + other_way * share(own_way)]
}

/// A drum is met as the box around it would be, with one side turned to the slab's nearest point.
fn on_drum(around: &Slab, slab: &Slab, drum_from_slab: &Frame, margin_m: f64) -> Meeting {
    let (radius_m, half_height_m) = (around.half_m.x, around.half_m.z);
    let on_axis = Vector::z() * drum_from_slab.translation.z.clamp(-half_height_m, half_height_m);
    let nearest = drum_from_slab.inverse_transform_point(&on_axis.into()).coords.sup(&-slab.half_m).inf(&slab.half_m);
    let nearest = place(drum_from_slab, &nearest);
    let turn = Rotation3::from_axis_angle(&Vector::z_axis(), nearest.y.atan2(nearest.x));
    let drum_from_box = Frame::from_parts(Vector::zeros().into(), turn);
    let meeting = between_slabs(around, slab, &drum_from_box.inv_mul(drum_from_slab), margin_m).moved(&drum_from_box);
    if meeting.normal.z < NEARLY_FACE_COSINE {
        return meeting;
    }
    let mut polygon = facing_outline(slab, drum_from_slab, Vector::z());
    if polygon.corners().iter().any(|corner| corner.xy().norm() > radius_m) {
        for side in 0..RIM_SIDES {
            let (sin, cos) = (TAU * side as f64 / RIM_SIDES as f64).sin_cos();
            polygon.cut(Vector::new(cos, sin, 0.0), radius_m);
        }
    }
    Meeting::over_plane(meeting.clearance_m, (Vector::z(), half_height_m), polygon)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tower::{BlockSize, Cuboid, Pose};

    use super::*;
    use crate::rigid::math::frame_of;

    proptest! {
        #[test]
        fn boxes_that_overlap_get_a_point_about_as_deep_and_others_get_none_that_overlaps(
            turn in prop::array::uniform3(-3.0..3.0),
            way in prop::array::uniform3(0.05..1.0),
        ) {
            let first = Cuboid { pose: Pose::identity(), half_extents_m: BlockSize::CLASSIC.half_extents_m() };
            let shape = Shape::cuboid(&first, 0.3);
            let at = |distance_m: f64| Pose::new(Vector::from(way).normalize() * distance_m, turn.into());
            let meet = |distance_m: f64| Meeting::of(&shape, &shape, &frame_of(&at(distance_m)), 0.001);
            let (mut inside_m, mut outside_m) = (0.0, 0.1);
            for _ in 0..40 {
                let middle_m = f64::midpoint(inside_m, outside_m);
                *if meet(middle_m).clearance_m > 0.0 { &mut outside_m } else { &mut inside_m } = middle_m;
            }
            prop_assert!(meet(outside_m + 1e-5).least_gap_m() > 0.0);
            let meeting = meet(inside_m - 3e-4);
            let missed_m = meeting.least_gap_m() - meeting.clearance_m;
            // Faces that lie flat may still clear each other by their edges.
            prop_assert!(meeting.clearance_m > 0.0 || (-3e-4..=3.0 * SHALLOW_M).contains(&missed_m), "{missed_m}");
        }
    }
}
