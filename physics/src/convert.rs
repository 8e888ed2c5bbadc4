//! Between nalgebra, which the project speaks, and glam, which rapier speaks.

use nalgebra::Vector3;
use rapier3d_f64::math;
use tower::Pose;

pub fn to_rapier_pose(pose: &Pose) -> math::Pose {
    (*pose).into()
}

pub fn from_rapier_pose(pose: &math::Pose) -> Pose {
    (*pose).into()
}

pub fn to_rapier_vector(vector: &Vector3<f64>) -> math::Vector {
    math::Vector::new(vector.x, vector.y, vector.z)
}

pub fn from_rapier_vector(vector: math::Vector) -> Vector3<f64> {
    Vector3::new(vector.x, vector.y, vector.z)
}
