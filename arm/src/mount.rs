//! Fixing the tool to an arm, whichever way its URDF draws the flange.

use std::f64::consts::PI;

use nalgebra::{UnitQuaternion, Vector3};
use tower::Pose;

use crate::{Arm, Joints, UrdfError, tool};

/// Less than this of a direction, or of a metre, tells nothing.
const NEGLIGIBLE: f64 = 1e-3;

/// How the tool departs from sitting right on the flange, level when the last joint is at ±90°.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mount {
    /// An adapter's thickness.
    pub offset_m: f64,
    /// About the last joint's axis, clockwise as seen from the arm.
    pub roll_rad: f64,
}

impl Arm {
    /// The bare arm with the tool on its last joint's axis, so that the probe works at +90° and the jaws at -90°.
    /// `facing_rad` is any pose in which the arm faces the tower with its wrist upright.
    pub fn with_tool(self, mount: Mount, facing_rad: &Joints) -> Result<Self, UrdfError> {
        let [.., pitch, roll] = &self.axes[..] else { return Err(UrdfError::AxisCount(self.axes.len())) };
        let bad = |problem| UrdfError::BadJoint { name: roll.name.clone(), problem };
        // All in the last link's frame, with its joint at zero.
        let (axis, link_from_wrist) = (roll.direction.into_inner(), roll.parent_from_link.inverse());
        let flange_m = axis * axis.dot(&self.last_link_from_tool.translation.vector);
        let from_wrist_m = axis.dot(&(flange_m - link_from_wrist.translation.vector));
        if from_wrist_m.abs() < NEGLIGIBLE {
            return Err(bad("must roll the tool about the line from the wrist to the flange"));
        }
        let outward = axis * from_wrist_m.signum();

        let across = link_from_wrist * pitch.direction.into_inner();
        let across = (across - axis * axis.dot(&across)).try_normalize(NEGLIGIBLE);
        let across = across.ok_or_else(|| bad("must turn at right angles to the joint before it"))?;
        let mut unrolled_rad = *facing_rad;
        unrolled_rad[self.axes.len() - 1] = 0.0;
        let last_link = self.stance(&unrolled_rad).table_from_tool * self.last_link_from_tool.inverse();
        let left = across * (last_link * across).y.signum();

        let upright = UnitQuaternion::from_basis_unchecked(&[outward, left, outward.cross(&left)]);
        // A joint that counts the other way round is half a turn out at both ±90°.
        let roll_rad = mount.roll_rad + if from_wrist_m < 0.0 { PI } else { 0.0 };
        let flange = Pose::from_parts((flange_m + outward * mount.offset_m).into(), upright)
            * Pose::rotation(Vector3::x() * roll_rad);
        Ok(Self { last_link_from_tool: flange * tool::flange_from_tool(), tool_mass_kg: tool::MASS_KG, ..self })
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

    use super::*;
    use crate::built_in_urdf;
    use crate::tool::End;

    /// Each preset, the yaw that turns it to face +x, and the maker's file with its flange.
    const ARMS: [(&str, f64, &str, &str); 3] = [
        ("wx250s", 0.0, "wx250s.urdf", "wx250s/gripper_link"),
        ("so101", 0.0, "so101_new_calib.urdf", "gripper_link"),
        ("ar4", FRAC_PI_2, "ar4_mk3.urdf", "link_6"),
    ];

    fn mounted(urdf: &str, flange: &str, yaw_rad: f64, mount: Mount) -> Result<Arm, UrdfError> {
        let arm = Arm { table_from_base: Pose::rotation(Vector3::z() * yaw_rad), ..Arm::from_urdf(urdf, flange)? };
        arm.with_tool(mount, &Joints::zeros())
    }

    fn tip(arm: &Arm, end: End, roll_rad: f64) -> Pose {
        let last = arm.axes.len() - 1;
        let joints = Joints::ith(last - 1, FRAC_PI_4) + Joints::ith(last, roll_rad);
        arm.stance(&joints).table_from_tool * end.tool_from_tip()
    }

    #[test]
    fn on_every_preset_each_end_is_level_and_forward_at_its_roll() {
        for (name, yaw_rad, ..) in ARMS {
            let arm = mounted(built_in_urdf(name).unwrap(), "flange", yaw_rad, Mount::default()).unwrap();
            for end in [End::Probe, End::Jaws] {
                assert!(tip(&arm, end, end.roll_rad()).rotation.angle() < 1e-6, "{name} {end:?}");
            }
        }
    }

    #[test]
    fn an_adapter_moves_the_tool_out_and_round() {
        let with = |mount| mounted(built_in_urdf("wx250s").unwrap(), "flange", 0.0, mount).unwrap();
        let plain = tip(&with(Mount::default()), End::Probe, FRAC_PI_2);
        let adapted = tip(&with(Mount { offset_m: 0.01, roll_rad: 0.3 }), End::Probe, FRAC_PI_2 - 0.3);
        let moved_m = adapted.translation.vector - plain.translation.vector;
        assert!(adapted.rotation.angle() < 1e-6 && (moved_m - Vector3::new(0.00707, 0.0, -0.00707)).norm() < 1e-5);
    }

    #[test]
    fn a_last_joint_that_does_not_roll_is_refused() {
        let urdf = built_in_urdf("so101").unwrap().replace("xyz=\"-1 0 0\"", "xyz=\"0 0 1\"");
        let message = mounted(&urdf, "flange", 0.0, Mount::default()).unwrap_err().to_string();
        assert!(message.contains("`wrist_roll` must roll"), "{message}");
    }

    #[test]
    fn the_presets_carry_the_tool_as_the_makers_urdfs_do() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/arms");
        for (name, yaw_rad, file, flange) in ARMS {
            let Ok(makers) = std::fs::read_to_string(folder.join(file)) else {
                return eprintln!("skipped: the makers' URDFs are not in ../shared");
            };
            let ours = mounted(built_in_urdf(name).unwrap(), "flange", yaw_rad, Mount::default()).unwrap();
            let theirs = mounted(&makers, flange, yaw_rad, Mount::default()).unwrap();
            for (our, their) in ours.axes.iter().zip(&theirs.axes) {
                assert_eq!(our.name, their.name);
                assert!((0..2).all(|end| (our.limits_rad[end] - their.limits_rad[end]).abs() < 1e-3), "{}", our.name);
            }
            for step in 0..200 {
                let joints = Joints::from_fn(|joint, _| f64::sin((step * (joint + 2)) as f64));
                let error = ours.stance(&joints).table_from_tool.inv_mul(&theirs.stance(&joints).table_from_tool);
                assert!(error.translation.vector.norm() < 0.0002 && error.rotation.angle() < 1e-4, "{name}: {error}");
            }
        }
    }
}
