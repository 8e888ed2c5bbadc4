//! Inverse kinematics for a level tool.
//!
//! The tool's heading is left free, because the turntable lines the tower up with it. Five joints
//! then suffice, and a 6-axis arm that holds its forearm still has no wrist singularity to cross.

use nalgebra::{Matrix5, Vector3, Vector5};
use tower::Pose;

use crate::{Arm, Joints};

const MAX_STEPS: usize = 60;
/// A hundredth of an encoder count at the tip.
const TOLERANCE_M: f64 = 5e-6;
/// Weighs a tilt as the distance that it moves a point this far away.
const TILT_LEVER_M: f64 = 0.2;
/// Keeps steps finite at the edge of reach.
const DAMPING_M: f64 = 0.004;
/// Longer steps can jump to the other elbow.
const MAX_STEP_RAD: f64 = 0.3;

/// Finds joints near `start_rad`, within their limits, that put a tip at `target_m` with its z axis up.
///
/// `tip_at` gives the tip's pose, with whatever corrections the caller knows. The joint `held`, if any, does not move.
pub fn solve_level(
    arm: &Arm,
    held: Option<usize>,
    start_rad: &Joints,
    target_m: &Vector3<f64>,
    tip_at: impl Fn(&Joints) -> Pose,
) -> Option<Joints> {
    let mut joints = *start_rad;
    for _ in 0..MAX_STEPS {
        let tip = tip_at(&joints);
        let offset = target_m - tip.translation.vector;
        let up = tip.rotation * Vector3::z();
        let tilt = up.cross(&Vector3::z()) * TILT_LEVER_M;
        let error = Vector5::new(offset.x, offset.y, offset.z, tilt.x, tilt.y);
        if error.norm() < TOLERANCE_M {
            return (up.z > 0.0 && arm.joint_past_limit(&joints).is_none()).then_some(joints);
        }
        let mut jacobian = arm.link_poses(&joints).jacobian(&tip.translation.vector).fixed_rows::<5>(0).into_owned();
        jacobian.fixed_rows_mut::<2>(3).scale_mut(TILT_LEVER_M);
        if let Some(joint) = held {
            jacobian.column_mut(joint).fill(0.0);
        }
        let normal = jacobian * jacobian.transpose() + Matrix5::identity() * DAMPING_M.powi(2);
        let step = jacobian.transpose() * normal.cholesky()?.solve(&error);
        joints += step.cap_magnitude(MAX_STEP_RAD);
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::urdf::tests::widowx;

    fn solve(target_m: Vector3<f64>) -> Option<(Joints, Pose)> {
        let arm = widowx();
        let tip_at = |joints: &Joints| arm.link_poses(joints).table_from_tool;
        solve_level(&arm, Some(3), &Joints::zeros(), &target_m, tip_at).map(|joints| (joints, tip_at(&joints)))
    }

    #[test]
    fn a_point_out_of_reach_has_no_solution() {
        assert!(solve(Vector3::new(0.7, 0.0, 0.1)).is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn points_in_reach_are_met_level(x in 0.25..0.42_f64, y in -0.05..0.05_f64, z in 0.1..0.4_f64) {
            let (joints, tip) = solve(Vector3::new(x, y, z)).unwrap();
            prop_assert!((tip.translation.vector - Vector3::new(x, y, z)).norm() < 1e-5);
            prop_assert!((tip.rotation * Vector3::z()).z > 0.999_999);
            prop_assert_eq!(joints[3], 0.0);
        }
    }
}
