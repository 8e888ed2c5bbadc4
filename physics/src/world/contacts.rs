//! Contacts between faces that lie flat on each other.
//!
//! Rapier's general method finds a normal by iteration, keeps points until they have slid 1 mm, and
//! picks four of five anew at each step. Between blocks that differ by hundredths of a millimetre,
//! that is noise. Here flat faces are clipped exactly at every step; all else goes to rapier.

use std::f64::consts::TAU;

use rapier3d_f64::geometry::{ContactData, ContactManifold, ContactManifoldData};
use rapier3d_f64::math::{Pose, Vector};
use rapier3d_f64::parry::query::details::NormalConstraints;
use rapier3d_f64::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher, NonlinearRigidMotion,
    PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection,
    TrackedContact, Unsupported,
};
use rapier3d_f64::parry::shape::{Cylinder, PackedFeatureId, Shape};

use super::polygon::Polygon;
use super::slab::{Face, Slab};

/// Faces within 2° of each other count as flat: either one's normal then serves for both.
const FLAT_COSINE: f64 = 0.9994;
/// The platter's rim is taken as a polygon, which is within 0.5% of its radius.
const RIM_SIDES: usize = 32;
/// Rapier solves at most this many points of a pair.
const POINTS: usize = 4;

/// Part of the second shape's face that lies over a face of the first, in the first's frame.
struct Patch {
    normal: Vector,
    /// The first shape's face is at `normal · point = level_m`.
    level_m: f64,
    polygon: Polygon,
}

#[expect(clippy::large_enum_variant, reason = "it is only returned, and boxing would allocate for every pair")]
enum Meeting {
    Apart,
    Flat(Patch),
}

/// `None` where the shapes meet at an angle.
fn slab_on_slab(first: &Slab, second: &Slab, first_from_second: &Pose, prediction_m: f64) -> Option<Meeting> {
    let (face, gap_m) = most_separating_face(first, second, first_from_second);
    if gap_m > prediction_m {
        return Some(Meeting::Apart);
    }
    let (other_face, other_gap_m) = most_separating_face(second, first, &first_from_second.inverse());
    if other_gap_m > prediction_m {
        return Some(Meeting::Apart);
    }
    let face = if other_gap_m > gap_m {
        Face::towards(first_from_second.rotation * -second.plane(other_face).0)
    } else {
        face
    };
    let (normal, level_m) = first.plane(face);
    let mut polygon = facing_outline(second, first_from_second, normal)?;
    first.trim(face, &mut polygon);
    Some(Meeting::Flat(Patch { normal, level_m, polygon }))
}

fn most_separating_face(slab: &Slab, other: &Slab, slab_from_other: &Pose) -> (Face, f64) {
    let turn_back = slab_from_other.rotation.inverse();
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let face = Face { axis, sign: slab_from_other.translation[axis].signum() };
        let (normal, level_m) = slab.plane(face);
        (face, normal.dot(slab_from_other.translation) - level_m - other.reach_m(turn_back * -normal))
    });
    [x, y].into_iter().fold(z, |best, next| if next.1 > best.1 { next } else { best })
}

/// The slab's face that lies flat against a face with this normal, if one does.
fn facing_outline(slab: &Slab, other_from_slab: &Pose, normal: Vector) -> Option<Polygon> {
    let against = other_from_slab.rotation.inverse() * -normal;
    let face = Face::towards(against);
    (slab.plane(face).0.dot(against) > FLAT_COSINE).then(|| slab.outline(face, other_from_slab))
}

/// A slab on a cylinder's +y end, which rapier would treat as a square inside the circle.
fn slab_on_disc(disc: &Cylinder, slab: &Slab, disc_from_slab: &Pose) -> Option<Meeting> {
    let mut polygon = facing_outline(slab, disc_from_slab, Vector::Y)?;
    if polygon.corners().iter().any(|corner| corner.x.hypot(corner.z) > disc.radius) {
        for side in 0..RIM_SIDES {
            let (sin, cos) = (TAU * side as f64 / RIM_SIDES as f64).sin_cos();
            polygon.cut(Vector::new(cos, 0.0, sin), disc.radius);
        }
    }
    // Anything deeper has come in from the side.
    let on_top = polygon.corners().iter().any(|corner| corner.y > disc.half_height - slab.half_m.min_element() / 4.0);
    on_top.then_some(Meeting::Flat(Patch { normal: Vector::Y, level_m: disc.half_height, polygon }))
}

/// Writes a patch into the manifold. `flipped` says that the patch's first shape is the manifold's second.
fn record(mut patch: Patch, first_from_second: &Pose, flipped: bool, manifold: &mut ContactManifold) {
    patch.polygon.simplify(POINTS);
    let mut normals = [patch.normal, first_from_second.rotation.inverse() * -patch.normal];
    if flipped {
        normals.reverse();
    }
    let old_count = manifold.points.len();
    for (index, &corner) in patch.polygon.corners().iter().enumerate() {
        let gap_m = patch.normal.dot(corner) - patch.level_m;
        let (on_first, on_second) = (corner - patch.normal * gap_m, first_from_second.inverse_transform_point(corner));
        let id = PackedFeatureId::vertex(index as u32);
        manifold.points.push(TrackedContact::flipped(on_first, on_second, id, id, gap_m, flipped));
    }
    if manifold.local_n1.dot(normals[0]) > 0.9 {
        let (old, new) = manifold.points.split_at_mut(old_count);
        let solved =
            manifold.data.solver_contacts.iter().filter_map(|contact| old.get(contact.contact_indices()[0] as usize));
        carry_impulses(solved, new);
    }
    manifold.points.drain(..old_count);
    [manifold.local_n1, manifold.local_n2] = normals;
}

/// Hands each old point's load to the nearest new one, so that none is lost when the corners change.
fn carry_impulses<'a>(
    old: impl Iterator<Item = &'a TrackedContact<ContactData>>,
    new: &mut [TrackedContact<ContactData>],
) {
    for (index, old) in old.enumerate() {
        if index == 0 {
            // Friction belongs to the whole patch, and rapier keeps a copy of it at every point.
            let friction = ContactData { impulse: 0.0, warmstart_impulse: 0.0, ..old.data };
            new.iter_mut().for_each(|point| point.data = friction);
        }
        let distance = |point: &TrackedContact<ContactData>| point.local_p1.distance_squared(old.local_p1);
        if let Some(nearest) = new.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            nearest.data.impulse += old.data.impulse;
            nearest.data.warmstart_impulse += old.data.warmstart_impulse;
        }
    }
}

/// Returns false, having changed nothing, unless the shapes are apart or meet face to face.
fn update_flat(pos12: &Pose, shapes: [&dyn Shape; 2], prediction_m: f64, manifold: &mut ContactManifold) -> bool {
    let [first, second] = shapes;
    let (meeting, pose, flipped) = match shapes.map(Slab::of_shape) {
        [Some(first), Some(second)] => (slab_on_slab(&first, &second, pos12, prediction_m), *pos12, false),
        [None, Some(slab)] => (first.as_cylinder().and_then(|disc| slab_on_disc(disc, &slab, pos12)), *pos12, false),
        [Some(slab), None] => {
            let pos21 = pos12.inverse();
            (second.as_cylinder().and_then(|disc| slab_on_disc(disc, &slab, &pos21)), pos21, true)
        }
        [None, None] => return false,
    };
    match meeting {
        Some(Meeting::Apart) => manifold.points.clear(),
        Some(Meeting::Flat(patch)) => record(patch, &pose, flipped, manifold),
        None => return false,
    }
    true
}

/// Rapier's geometry, but for flat faces.
pub(super) struct FlatFaces;

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for FlatFaces {
    fn contact_manifolds(
        &self,
        pos12: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        prediction: f64,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        if !(first.is_convex() && second.is_convex()) {
            return DefaultQueryDispatcher.contact_manifolds(pos12, first, second, prediction, manifolds, workspace);
        }
        if manifolds.is_empty() {
            manifolds.push(ContactManifold::new());
        }
        self.contact_manifold_convex_convex(pos12, first, second, None, None, prediction, &mut manifolds[0])
    }

    fn contact_manifold_convex_convex(
        &self,
        pos12: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        first_normals: Option<&dyn NormalConstraints>,
        second_normals: Option<&dyn NormalConstraints>,
        prediction: f64,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        if update_flat(pos12, [first, second], prediction, manifold) {
            return Ok(());
        }
        DefaultQueryDispatcher.contact_manifold_convex_convex(
            pos12,
            first,
            second,
            first_normals,
            second_normals,
            prediction,
            manifold,
        )
    }
}

macro_rules! as_in_rapier {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $type),*) -> Result<$result, Unsupported> {
            DefaultQueryDispatcher.$name($($argument),*)
        }
    )*};
}

impl QueryDispatcher for FlatFaces {
    as_in_rapier! {
        intersection_test(pos12: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeIntersection;
        distance(pos12: &Pose, first: &dyn Shape, second: &dyn Shape) -> ShapeDistance;
        contact(pos12: &Pose, first: &dyn Shape, second: &dyn Shape, prediction: f64) -> Option<Contact>;
        closest_points(pos12: &Pose, first: &dyn Shape, second: &dyn Shape, limit: f64) -> ClosestPoints;
        cast_shapes(
            pos12: &Pose, velocity: Vector, first: &dyn Shape, second: &dyn Shape, options: ShapeCastOptions
        ) -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            first_motion: &NonlinearRigidMotion, first: &dyn Shape,
            second_motion: &NonlinearRigidMotion, second: &dyn Shape,
            start: f64, end: f64, stop_at_penetration: bool
        ) -> Option<ShapeCastHit>;
    }
}
