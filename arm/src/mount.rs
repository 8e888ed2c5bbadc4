//! Fixing the tool to an arm, whichever way its URDF draws the flange.

use std::f64::consts::PI;

use nalgebra::{Point3, UnitQuaternion, Vector3};
use tower::Pose;

use crate::urdf::add_mass;
use crate::{Arm, Finger, Joints, Tool, UrdfError};

/// Less than this of a direction, or of a metre, tells nothing.
const NEGLIGIBLE: f64 = 1e-3;
/// The cosine of 45°: two directions are nearer to parallel than to square.
const ALIGNED: f64 = std::f64::consts::FRAC_1_SQRT_2;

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
    pub fn with_tool(mut self, tool: Tool, mount: Mount, facing_rad: &Joints) -> Result<Self, UrdfError> {
        let [waist, .., pitch, roll] = &self.axes[..] else { return Err(UrdfError::AxisCount(self.axes.len())) };
        if (waist.parent_from_link * waist.direction).z.abs() < ALIGNED {
            let problem = "must turn about the vertical, which is z at the URDF's root";
            return Err(UrdfError::BadJoint { name: waist.name.clone(), problem });
        }
        let bad = |problem| UrdfError::BadWrist { name: roll.name.clone(), problem };
        // All in the last link's frame, with its joint at zero.
        let (axis, link_from_wrist) = (roll.direction.into_inner(), roll.parent_from_link.inverse());
        let flange_m = axis * axis.dot(&self.last_link_from_tool.translation.vector);
        let mut from_wrist_m = axis.dot(&(flange_m - link_from_wrist.translation.vector));
        if from_wrist_m.abs() < NEGLIGIBLE {
            // Some URDFs draw every frame of the wrist at its centre. The tool then points the way the forearm does.
            let forearm_m = link_from_wrist * -pitch.parent_from_link.inverse().translation.vector;
            from_wrist_m = axis.dot(&forearm_m);
            if from_wrist_m.abs() <= ALIGNED * forearm_m.norm() {
                return Err(bad("must roll the tool about the line from the wrist to the flange"));
            }
            if mount.offset_m < NEGLIGIBLE {
                return Err(UrdfError::FlangeAtWrist);
            }
        }
        let outward = axis * from_wrist_m.signum();

        let across = link_from_wrist * pitch.direction.into_inner();
        let across = (across - axis * axis.dot(&across)).try_normalize(NEGLIGIBLE);
        let across = across.ok_or_else(|| bad("must turn at right angles to the joint before it"))?;
        let mut unrolled_rad = *facing_rad;
        unrolled_rad[self.axes.len() - 1] = 0.0;
        let last_link = self.link_poses(&unrolled_rad).table_from_tool * self.last_link_from_tool.inverse();
        let shoulder = self.link_poses(&unrolled_rad).jacobian(&Vector3::zeros()).fixed_view::<3, 1>(3, 1).into_owned();
        if (last_link * across).dot(&shoulder).abs() < ALIGNED {
            return Err(bad("must follow a joint that pitches the wrist, parallel to the shoulder in the park pose"));
        }
        let left = across * (last_link * across).y.signum();

        let upright = UnitQuaternion::from_basis_unchecked(&[outward, left, outward.cross(&left)]);
        // A joint that counts the other way round is half a turn out at both ±90°.
        let roll_rad = mount.roll_rad + if from_wrist_m < 0.0 && tool.finger.is_none() { PI } else { 0.0 };
        let flange = Pose::from_parts((flange_m + outward * mount.offset_m).into(), upright)
            * Pose::rotation(Vector3::x() * roll_rad);
        if let (Some(_), Some(last)) = (tool.finger, self.axes.last_mut()) {
            add_mass(last, Finger::GRIPPER_KG, flange * Point3::new(Finger::GRIPPER_CENTRE_M, 0.0, 0.0));
        }
        Ok(Self { last_link_from_tool: flange * tool.flange_from_tool(), tool, ..self })
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

    use super::*;
    use crate::{ToolEnd, built_in_urdf};

    /// Each preset, the yaw that turns it to face +x, and the maker's file with its flange.
    const ARMS: [(&str, f64, &str, &str); 3] = [
        ("wx250s", 0.0, "wx250s.urdf", "wx250s/gripper_link"),
        ("so101", 0.0, "so101_new_calib.urdf", "gripper_link"),
        ("ar4", FRAC_PI_2, "ar4_mk3.urdf", "link_6"),
    ];

    fn mounted(urdf: &str, flange: &str, yaw_rad: f64, mount: Mount) -> Result<Arm, UrdfError> {
        let arm = Arm { table_from_base: Pose::rotation(Vector3::z() * yaw_rad), ..Arm::from_urdf(urdf, flange)? };
        arm.with_tool(Tool::DRAWN, mount, &Joints::zeros())
    }

    fn tip(arm: &Arm, end: ToolEnd, roll_rad: f64) -> Pose {
        let last = arm.axes.len() - 1;
        let joints = Joints::ith(last - 1, FRAC_PI_4) + Joints::ith(last, roll_rad);
        arm.link_poses(&joints).table_from_tool * Tool::DRAWN.tool_from_tip(end)
    }

    #[test]
    fn on_every_preset_each_end_is_level_and_forward_at_its_roll() {
        for (name, yaw_rad, ..) in ARMS {
            let arm = mounted(built_in_urdf(name).unwrap(), "flange", yaw_rad, Mount::default()).unwrap();
            for end in [ToolEnd::Probe, ToolEnd::Jaws] {
                assert!(tip(&arm, end, Tool::DRAWN.roll_rad(end)).rotation.angle() < 1e-6, "{name} {end:?}");
            }
        }
    }

    #[test]
    fn an_adapter_moves_the_tool_out_and_round() {
        let with = |mount| mounted(built_in_urdf("wx250s").unwrap(), "flange", 0.0, mount).unwrap();
        let plain = tip(&with(Mount::default()), ToolEnd::Probe, FRAC_PI_2);
        let adapted = tip(&with(Mount { offset_m: 0.01, roll_rad: 0.3 }), ToolEnd::Probe, FRAC_PI_2 - 0.3);
        let moved_m = adapted.translation.vector - plain.translation.vector;
        assert!(adapted.rotation.angle() < 1e-6 && (moved_m - Vector3::new(0.00707, 0.0, -0.00707)).norm() < 1e-5);
    }

    #[test]
    fn a_last_joint_that_does_not_roll_is_refused() {
        let urdf = built_in_urdf("so101").unwrap().replace("xyz=\"-1 0 0\"", "xyz=\"0 0 1\"");
        let message = mounted(&urdf, "flange", 0.0, Mount::default()).unwrap_err().to_string();
        assert!(message.contains("`wrist_roll` must roll"), "{message}");
    }

    /// A chain of links `l1`, `l2` and so on from each joint's position and axis, with what exporters leave out or add.
    fn drawn(joints: &[(&str, &str)]) -> String {
        let joint = |(index, (xyz, axis)): (usize, &(&str, &str))| {
            let next = index + 1;
            format!(
                "<link name='l{next}'><inertial><mass value='0.1'/></inertial><visual><geometry/></visual></link>
                 <joint name='Revolute {next}' type='revolute'><parent link='l{index}'/><child link='l{next}'/>
                 <origin xyz='{xyz} '/><axis xyz='{axis}'/><limit lower='-3' upper='3'/></joint>
                 <transmission><joint name='Revolute {next}'/></transmission>"
            )
        };
        format!("\n<?xml version='1.0'?><robot>{}</robot>", joints.iter().enumerate().map(joint).collect::<String>())
    }

    const TO_ELBOW: [(&str, &str); 3] = [("0 0 0.05", "0 0 -1"), ("0 0 0.05", "0 1 0"), ("0 0 0.2", "0 -1 0")];

    /// As the Koch arm's, whose limits have no speed, and whose moving finger is one more revolute joint.
    #[test]
    fn a_five_axis_arm_is_read_up_to_its_wrist_and_never_with_its_finger() {
        let (pitch, roll, finger) = (("0.1 0 0", "0 1 0"), ("0.05 0 0", "1 0 0"), ("0.02 0 0.01", "0 0 1"));
        let urdf = drawn(&[&TO_ELBOW[..], &[pitch, roll, finger]].concat());
        let arm = mounted(&urdf, "l5", 0.0, Mount::default()).unwrap();
        let flange = arm.link_poses(&Joints::zeros()).table_from_tool * Tool::DRAWN.flange_from_tool().inverse();
        assert!(flange.inv_mul(&Pose::translation(0.15, 0.0, 0.3)).to_matrix().is_identity(1e-9), "{flange}");
        assert_eq!(arm.axes[4].mass_kg, 0.1);

        let without_pitch = drawn(&[&TO_ELBOW[..], &[roll, finger]].concat());
        for (urdf, flange) in [(&urdf, "l6"), (&without_pitch, "l5")] {
            let message = mounted(urdf, flange, 0.0, Mount::default()).unwrap_err().to_string();
            assert!(message.contains("pitches the wrist") && message.contains("no finger"), "{message}");
        }
        let lying = mounted(&urdf.replace("0 0 -1", "0 1 0"), "l5", 0.0, Mount::default());
        assert!(lying.unwrap_err().to_string().contains("the vertical"));
        let in_mm = mounted(&urdf.replace("0 0 0.2", "0 0 200"), "l5", 0.0, Mount::default());
        assert!(in_mm.unwrap_err().to_string().contains("millimetres"));
    }

    /// As the PAROL6's.
    #[test]
    fn a_flange_drawn_at_the_wrists_centre_needs_its_offset_and_then_points_away_from_the_elbow() {
        for roll_axis in ["1 0 0", "-1 0 0"] {
            let wrist = [("0 0 0.04", "1 0 0"), ("0.18 0 0", "0 1 0"), ("0 0 0", roll_axis)];
            let urdf = drawn(&[TO_ELBOW, wrist].concat());
            assert!(matches!(mounted(&urdf, "l6", 0.0, Mount::default()), Err(UrdfError::FlangeAtWrist)));
            let arm = mounted(&urdf, "l6", 0.0, Mount { offset_m: 0.04, roll_rad: 0.0 }).unwrap();
            let flange = arm.link_poses(&Joints::zeros()).table_from_tool * Tool::DRAWN.flange_from_tool().inverse();
            assert!((flange.translation.vector - Vector3::new(0.22, 0.0, 0.34)).norm() < 1e-9, "{flange}");
            assert!(
                tip(&arm, ToolEnd::Probe, Tool::DRAWN.roll_rad(ToolEnd::Probe)).rotation.angle() < 1e-6,
                "{roll_axis}"
            );
        }
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn the_presets_carry_the_tool_as_the_makers_urdfs_do() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/arms");
        for (name, yaw_rad, file, flange) in ARMS {
            let makers = std::fs::read_to_string(folder.join(file)).unwrap();
            let ours = mounted(built_in_urdf(name).unwrap(), "flange", yaw_rad, Mount::default()).unwrap();
            let theirs = mounted(&makers, flange, yaw_rad, Mount::default()).unwrap();
            for (our, their) in ours.axes.iter().zip(&theirs.axes) {
                assert_eq!(our.name, their.name);
                assert!((0..2).all(|end| (our.limits_rad[end] - their.limits_rad[end]).abs() < 1e-3), "{}", our.name);
            }
            for step in 0..200 {
                let joints = Joints::from_fn(|joint, _| f64::sin((step * (joint + 2)) as f64));
                let error =
                    ours.link_poses(&joints).table_from_tool.inv_mul(&theirs.link_poses(&joints).table_from_tool);
                assert!(error.translation.vector.norm() < 0.0002 && error.rotation.angle() < 1e-4, "{name}: {error}");
            }
        }
    }
}
