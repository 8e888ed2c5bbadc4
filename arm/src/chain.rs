//! A serial arm: where its links are, and what gravity does to its joints.

use nalgebra::{Matrix6, Point3, Unit, UnitQuaternion, Vector3, Vector6};
use tower::{Cuboid, GRAVITY_M_S2, Pose};

use crate::Tool;

pub const MAX_AXES: usize = 6;

/// One value for each joint, from the base outward; a 5-axis arm leaves the last at zero.
pub type Joints = Vector6<f64>;

/// Half the thickness of a link with its servos, on arms of this class.
const LINK_HALF_WIDTH_M: f64 = 0.022;
/// Of a link or the tool about its own centre. Nearly all of an arm's inertia comes from where those centres lie.
const GYRATION_RADIUS_M: f64 = 0.04;

/// A revolute joint and the link that it turns.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub name: String,
    /// At angle zero.
    pub parent_from_link: Pose,
    pub direction: Unit<Vector3<f64>>,
    pub limits_rad: [f64; 2],
    pub mass_kg: f64,
    pub centre_of_mass_m: Point3<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    /// Five or six.
    pub axes: Vec<Axis>,
    pub table_from_base: Pose,
    pub last_link_from_tool: Pose,
    /// Its mass is taken to sit at its origin.
    pub tool: Tool,
}

impl Arm {
    pub fn link_poses(&self, joints_rad: &Joints) -> LinkPoses<'_> {
        let mut links = [Pose::identity(); MAX_AXES];
        let mut pose = self.table_from_base;
        for ((axis, link), &angle_rad) in self.axes.iter().zip(&mut links).zip(joints_rad) {
            pose = pose * axis.parent_from_link * UnitQuaternion::from_axis_angle(&axis.direction, angle_rad);
            *link = pose;
        }
        LinkPoses { arm: self, links, table_from_tool: pose * self.last_link_from_tool }
    }

    /// The first joint outside its limits.
    pub fn joint_past_limit(&self, joints_rad: &Joints) -> Option<&Axis> {
        let outside = |(axis, angle): &(&Axis, &f64)| !(axis.limits_rad[0]..=axis.limits_rad[1]).contains(*angle);
        self.axes.iter().zip(joints_rad).find(outside).map(|(axis, _)| axis)
    }
}

/// An arm at given joint angles, in the table frame.
pub struct LinkPoses<'a> {
    arm: &'a Arm,
    links: [Pose; MAX_AXES],
    pub table_from_tool: Pose,
}

impl LinkPoses<'_> {
    /// How a point carried by the tool moves (rows 0–2) and turns (rows 3–5) with each joint.
    pub fn jacobian(&self, point_m: &Vector3<f64>) -> Matrix6<f64> {
        let mut jacobian = Matrix6::zeros();
        for (joint, (axis, link)) in self.arm.axes.iter().zip(&self.links).enumerate() {
            let direction = link.rotation * axis.direction.into_inner();
            jacobian.fixed_view_mut::<3, 1>(0, joint).copy_from(&direction.cross(&(point_m - link.translation.vector)));
            jacobian.fixed_view_mut::<3, 1>(3, joint).copy_from(&direction);
        }
        jacobian
    }

    /// Gravity's torque on each joint, positive where it would increase the angle.
    pub fn gravity_torques_nm(&self) -> Joints {
        let mut mass_kg = self.arm.tool.mass_kg;
        let mut moment = self.table_from_tool.translation.vector * mass_kg;
        let mut torques = Joints::zeros();
        for (joint, (axis, link)) in self.arm.axes.iter().zip(&self.links).enumerate().rev() {
            mass_kg += axis.mass_kg;
            moment += (link * axis.centre_of_mass_m).coords * axis.mass_kg;
            let torque = (moment - link.translation.vector * mass_kg).cross(&(-GRAVITY_M_S2 * Vector3::z()));
            torques[joint] = torque.dot(&(link.rotation * axis.direction));
        }
        torques
    }

    /// The torques that accelerate the joints, for each unit of their acceleration, without the motors' own rotors.
    pub fn mass_matrix_kg_m2(&self) -> Matrix6<f64> {
        let links = self.arm.axes.iter().zip(&self.links).enumerate();
        let bodies =
            links.map(|(joint, (axis, link))| (joint + 1, axis.mass_kg, (link * axis.centre_of_mass_m).coords));
        let tool = (self.arm.axes.len(), self.arm.tool.mass_kg, self.table_from_tool.translation.vector);
        let mut matrix = Matrix6::zeros();
        for (carriers, mass_kg, centre_m) in bodies.chain([tool]) {
            let mut jacobian = self.jacobian(&centre_m);
            jacobian.columns_range_mut(carriers..).fill(0.0);
            jacobian.fixed_rows_mut::<3>(3).scale_mut(GYRATION_RADIUS_M);
            matrix += jacobian.tr_mul(&jacobian) * mass_kg;
        }
        matrix
    }

    /// A box from each joint to the next, from the base to the tool's origin.
    pub fn link_boxes(&self) -> impl Iterator<Item = Cuboid> + '_ {
        let arm = self.arm;
        let owners = std::iter::once(&arm.table_from_base).chain(&self.links);
        let spans = arm.axes.iter().map(|axis| &axis.parent_from_link).chain([&arm.last_link_from_tool]);
        owners.zip(spans).map(|(owner, span)| {
            let span_m = span.translation.vector;
            let along = UnitQuaternion::rotation_between(&Vector3::x(), &span_m).unwrap_or_default();
            Cuboid {
                pose: owner * Pose::from_parts((span_m / 2.0).into(), along),
                half_extents_m: Vector3::new(span_m.norm() / 2.0, LINK_HALF_WIDTH_M, LINK_HALF_WIDTH_M),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::urdf::tests::widowx;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn jacobian_and_torques_are_the_slopes_of_position_and_energy(
            angles in prop::array::uniform6(-1.5..1.5_f64),
            joint in 0..6_usize,
        ) {
            let mut arm = widowx();
            arm.tool.mass_kg = 0.1;
            let energy = |poses: &LinkPoses| {
                let links = arm.axes.iter().zip(&poses.links).map(|(axis, link)| axis.mass_kg * (link * axis.centre_of_mass_m).z);
                GRAVITY_M_S2 * (links.sum::<f64>() + 0.1 * poses.table_from_tool.translation.z)
            };
            let step = 1e-7;
            let here = arm.link_poses(&angles.into());
            let there = arm.link_poses(&(Joints::from(angles) + Joints::ith(joint, step)));
            let tip = here.table_from_tool.translation.vector;
            let slope = (there.table_from_tool.translation.vector - tip) / step;
            prop_assert!((here.jacobian(&tip).column(joint).xyz() - slope).norm() < 1e-5);
            prop_assert!((here.gravity_torques_nm()[joint] + (energy(&there) - energy(&here)) / step).abs() < 1e-4);
        }
    }
}
