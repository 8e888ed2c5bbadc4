//! Small motions of rigid bodies, and the forces that go with them.

use nalgebra::{IsometryMatrix3, Matrix3, Matrix6, UnitQuaternion, Vector3, Vector6};
use tower::Pose;

pub type Vector = Vector3<f64>;
/// A pose that is quick to apply to many points.
pub type Frame = IsometryMatrix3<f64>;
/// The shift of the point at the origin, and then the turn. All bodies share that origin, so that the motion of one
/// against another is a plain difference.
pub type Twist = Vector6<f64>;
/// A force, and then its moment about the origin.
pub type Wrench = Vector6<f64>;

pub fn frame_of(pose: &Pose) -> Frame {
    Frame::from_parts(pose.translation, pose.rotation.to_rotation_matrix())
}

#[inline]
pub fn place(frame: &Frame, point: &Vector) -> Vector {
    frame.rotation * point + frame.translation.vector
}

#[inline]
pub fn join(linear: Vector, angular: Vector) -> Vector6<f64> {
    Vector6::new(linear.x, linear.y, linear.z, angular.x, angular.y, angular.z)
}

#[inline]
pub fn split(both: &Vector6<f64>) -> (Vector, Vector) {
    (Vector::new(both[0], both[1], both[2]), Vector::new(both[3], both[4], both[5]))
}

#[inline]
pub fn shift_at(twist: &Twist, point: &Vector) -> Vector {
    let (shift, turn) = split(twist);
    shift + turn.cross(point)
}

#[inline]
pub fn wrench_at(force: Vector, point: &Vector) -> Wrench {
    join(force, point.cross(&force))
}

/// The wrench for each twist, given the force at a point for each shift of it, which must be symmetric.
#[inline]
pub fn stiffness_at(at_point: &Matrix3<f64>, point: &Vector) -> Matrix6<f64> {
    let moments = [0, 1, 2].map(|axis| point.cross(&at_point.column(axis)));
    let mut whole = Matrix6::zeros();
    for axis in 0..3 {
        whole.set_column(axis, &join(at_point.column(axis).into(), moments[axis]));
        whole.set_column(3 + axis, &wrench_at(Vector::from(moments.map(|moment| moment[axis])), point));
    }
    whole
}

/// Adds the stiffness of a spring whose stretch is this direction's part of a twist.
#[inline]
pub fn add_outer(sum: &mut Matrix6<f64>, direction: &Twist, stiffness: f64) {
    for (column, part) in sum.data.0.iter_mut().zip(direction.data.0[0]) {
        column.iter_mut().zip(direction.data.0[0]).for_each(|(entry, own)| *entry += own * (part * stiffness));
    }
}

/// The screw motion of a twist. Bodies that share a twist keep their places on each other exactly.
pub fn screw(twist: &Twist) -> Pose {
    let (shift, turn) = split(twist);
    let (squared, across) = (turn.norm_squared(), turn.cross(&shift));
    // The series are good to a millionth, for the turn of any one step.
    let shift = shift + across * (0.5 - squared / 24.0) + turn.cross(&across) * (1.0 / 6.0 - squared / 120.0);
    Pose::from_parts(shift.into(), UnitQuaternion::new(turn))
}

/// The inverse of [`screw`].
pub fn twist_of(motion: &Pose) -> Twist {
    let (shift, turn) = (motion.translation.vector, motion.rotation.scaled_axis());
    let across = turn.cross(&shift);
    join(shift - across / 2.0 + turn.cross(&across) * (1.0 / 12.0 + turn.norm_squared() / 720.0), turn)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn two_half_screws_make_a_whole_one_and_give_back_its_twist(parts in prop::array::uniform6(-0.05..0.05)) {
            let twist = Twist::from(parts);
            let whole = screw(&(twist / 2.0)) * screw(&(twist / 2.0));
            prop_assert!((twist_of(&whole) - twist).amax() < 1e-8);
        }

        #[test]
        fn a_stiffness_gives_the_wrench_of_its_force(parts in prop::array::uniform12(-1.0..1.0)) {
            let (twist, [along, point]) = (Twist::from_row_slice(&parts[..6]), [6, 9].map(|at| Vector::from_row_slice(&parts[at..at + 3])));
            let at_point = Matrix3::identity() + along * along.transpose();
            let expected = wrench_at(at_point * shift_at(&twist, &point), &point);
            prop_assert!((stiffness_at(&at_point, &point) * twist - expected).amax() < 1e-12);
        }
    }
}
