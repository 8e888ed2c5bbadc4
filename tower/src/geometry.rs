//! Poses and boxes.

use std::f64::consts::TAU;

use nalgebra::{Isometry3, Point3, Vector3};
use serde::{Deserialize, Serialize};

/// A rigid transform. One named `a_from_b` takes coordinates in frame b to frame a.
pub type Pose = Isometry3<f64>;

/// An upright pose at `position_m`, turned by `yaw_rad` about z.
pub fn upright(position_m: Vector3<f64>, yaw_rad: f64) -> Pose {
    Pose::new(position_m, Vector3::z() * yaw_rad)
}

/// The platter's pose when the turntable stands at `angle_rad`, anticlockwise from above.
pub fn table_from_platter(angle_rad: f64) -> Pose {
    upright(Vector3::zeros(), angle_rad)
}

/// The heading of a pose's x axis.
pub fn yaw_rad(pose: &Pose) -> f64 {
    let x = pose.rotation * Vector3::x();
    x.y.atan2(x.x)
}

/// The value nearest zero that differs from `angle_rad` by a whole number of `period_rad`.
pub fn wrap_to(angle_rad: f64, period_rad: f64) -> f64 {
    angle_rad - period_rad * (angle_rad / period_rad).round()
}

/// The same direction, within half a turn of zero.
pub fn wrap(angle_rad: f64) -> f64 {
    wrap_to(angle_rad, TAU)
}

/// A box, centred on its pose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cuboid {
    pub pose: Pose,
    pub half_extents_m: Vector3<f64>,
}

impl Cuboid {
    /// The box along the frame's axes between two opposite corners.
    pub fn between(low_m: [f64; 3], high_m: [f64; 3]) -> Self {
        let (low, high) = (Vector3::from(low_m), Vector3::from(high_m));
        Self { pose: Pose::from((low + high) / 2.0), half_extents_m: (high - low).abs() / 2.0 }
    }

    /// The same box in another frame.
    pub fn moved(&self, new_from_old: &Pose) -> Self {
        Self { pose: new_from_old * self.pose, ..*self }
    }

    pub fn corners(&self) -> [Point3<f64>; 8] {
        std::array::from_fn(|corner| {
            let signs = Vector3::from_fn(|axis, _| if corner >> axis & 1 == 0 { -1.0 } else { 1.0 });
            self.pose * Point3::from(self.half_extents_m.component_mul(&signs))
        })
    }

    /// The widest gap along any separating axis: never more than the true distance, and negative
    /// exactly when the boxes overlap.
    pub fn gap_m(&self, other: &Self) -> f64 {
        let relative = self.pose.inv_mul(&other.pose);
        let turn = relative.rotation.to_rotation_matrix().into_inner();
        let gap_along = |axis: Vector3<f64>| {
            axis.dot(&relative.translation.vector).abs()
                - axis.abs().dot(&self.half_extents_m)
                - turn.tr_mul(&axis).abs().dot(&other.half_extents_m)
        };
        let mut widest = f64::NEG_INFINITY;
        for mine in 0..3 {
            let axis = Vector3::ith(mine, 1.0);
            widest = widest.max(gap_along(axis)).max(gap_along(turn.column(mine).into()));
            for theirs in turn.column_iter() {
                if let Some(across) = axis.cross(&theirs).try_normalize(1e-6) {
                    widest = widest.max(gap_along(across));
                }
            }
        }
        widest
    }

    /// Whether the straight line between two points passes through the box.
    pub fn blocks_line(&self, from: &Point3<f64>, to: &Point3<f64>) -> bool {
        let start = self.pose.inverse_transform_point(from);
        let step = self.pose.inverse_transform_vector(&(to - from));
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for axis in 0..3 {
            let near = (-self.half_extents_m[axis] - start[axis]) / step[axis];
            let far = (self.half_extents_m[axis] - start[axis]) / step[axis];
            enter = enter.max(near.min(far));
            leave = leave.min(near.max(far));
        }
        enter < leave
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_cuboid() -> impl Strategy<Value = Cuboid> {
        let triple = |range: std::ops::Range<f64>| prop::array::uniform3(range).prop_map(Vector3::from);
        (triple(-0.1..0.1), triple(-2.0..2.0), triple(0.005..0.05))
            .prop_map(|(at, turn, half_extents_m)| Cuboid { pose: Pose::new(at, turn), half_extents_m })
    }

    #[test]
    fn gap_between_aligned_boxes_is_their_distance() {
        let low = Cuboid::between([0.0; 3], [1.0; 3]);
        let high = Cuboid::between([0.0, 0.0, 1.25], [1.0, 1.0, 2.0]);
        assert!((low.gap_m(&high) - 0.25).abs() < 1e-12);
        assert!(low.blocks_line(&Point3::new(0.5, 0.5, -1.0), &Point3::new(0.5, 0.5, 2.0)));
        assert!(!high.blocks_line(&Point3::new(0.5, 0.5, -1.0), &Point3::new(0.5, 0.5, 1.2)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn gap_is_symmetric_and_never_overstated(a in any_cuboid(), b in any_cuboid()) {
            prop_assert!((a.gap_m(&b) - b.gap_m(&a)).abs() < 1e-9);
            for (p, q) in a.corners().iter().flat_map(|p| b.corners().map(|q| (*p, q))) {
                prop_assert!(a.gap_m(&b) <= (p - q).norm() + 1e-9);
                prop_assert!(a.blocks_line(&q, &a.pose.translation.vector.into()));
            }
        }

        #[test]
        fn wrapping_keeps_the_direction(angle in -50.0..50.0_f64) {
            prop_assert!(wrap(angle).abs() <= TAU / 2.0 + 1e-12);
            prop_assert!(wrap(yaw_rad(&table_from_platter(angle)) - angle).abs() < 1e-9);
        }
    }
}
