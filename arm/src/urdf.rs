//! Reads an arm from URDF. `k` has its own nalgebra, so its types stay in this file.

use std::f64::consts::PI;

use nalgebra::{Point3, Quaternion, Unit, UnitQuaternion, Vector3};
use tower::Pose;
use urdf_rs::JointType;

use crate::{Arm, Axis, MAX_AXES};

const MIN_AXES: usize = 5;
/// Far more than any URDF nests. The XML parser recurses, so a deeper file would overflow the stack.
const MAX_NESTING: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum UrdfError {
    #[error("the URDF cannot be read ({0}). If it is a xacro file, expand it first.")]
    Malformed(String),
    #[error(
        "the URDF has no chain of joints that ends at a link named `{0}`. Set `flange_link` to the link that carries the tool."
    )]
    NoSuchLink(String),
    #[error("the URDF's joint `{name}` {problem}. Correct it in the URDF.")]
    BadJoint { name: String, problem: &'static str },
    #[error(
        "the URDF has {0} revolute joints between its base and the flange, and jenga drives 5 or 6. Check `flange_link`."
    )]
    AxisCount(usize),
}

/// The URDF of a preset.
pub fn built_in_urdf(preset: &str) -> Option<&'static str> {
    match preset {
        "wx250s" => Some(include_str!("../presets/wx250s.urdf")),
        "so101" => Some(include_str!("../presets/so101.urdf")),
        "ar4" => Some(include_str!("../presets/ar4.urdf")),
        _ => None,
    }
}

impl Arm {
    /// The arm from the URDF's root to `flange_link`, with its base at the origin and the bare flange for a tool.
    pub fn from_urdf(urdf: &str, flange_link: &str) -> Result<Self, UrdfError> {
        let robot = parse(urdf)?;
        let mut axes: Vec<Axis> = Vec::new();
        let mut since_last_axis = Pose::identity();
        for joint in joints_to(&robot, flange_link)? {
            check(joint)?;
            let resolved = k::Joint::<f64>::from(joint);
            since_last_axis *= pose_from(resolved.origin());
            if let k::JointType::Rotational { axis } = resolved.joint_type {
                axes.push(Axis {
                    name: joint.name.clone(),
                    parent_from_link: std::mem::take(&mut since_last_axis),
                    direction: Unit::new_normalize(Vector3::new(axis.x, axis.y, axis.z)),
                    limits_rad: resolved.limits.map_or([-PI, PI], |range| [range.min, range.max]),
                    mass_kg: 0.0,
                    centre_of_mass_m: Point3::origin(),
                });
            }
            let link = robot.links.iter().find(|link| link.name == joint.child.link);
            if let (Some(axis), Some(link)) = (axes.last_mut(), link) {
                add_mass(axis, link.inertial.mass.value, since_last_axis * Point3::from(link.inertial.origin.xyz.0));
            }
        }
        if !(MIN_AXES..=MAX_AXES).contains(&axes.len()) {
            return Err(UrdfError::AxisCount(axes.len()));
        }
        Ok(Self { axes, table_from_base: Pose::identity(), last_link_from_tool: since_last_axis, tool_mass_kg: 0.0 })
    }
}

fn parse(urdf: &str) -> Result<urdf_rs::Robot, UrdfError> {
    let mut depth = 0_usize;
    for tag in urdf.split('<').skip(1) {
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['!', '?']) && !tag.split('>').next().is_some_and(|head| head.ends_with('/')) {
            depth += 1;
        }
        if depth > MAX_NESTING {
            return Err(UrdfError::Malformed(format!("its elements nest more than {MAX_NESTING} deep")));
        }
    }
    urdf_rs::read_from_string(urdf).map_err(|error| UrdfError::Malformed(error.to_string()))
}

/// The joints from the root to a link.
fn joints_to<'a>(robot: &'a urdf_rs::Robot, link: &str) -> Result<Vec<&'a urdf_rs::Joint>, UrdfError> {
    let carrier_of = |link: &str| robot.joints.iter().find(|joint| joint.child.link == link);
    let inward = std::iter::successors(carrier_of(link), |joint| carrier_of(&joint.parent.link));
    let mut joints: Vec<_> = inward.take(robot.joints.len() + 1).collect();
    // More steps than joints means a loop.
    if joints.is_empty() || joints.len() > robot.joints.len() {
        return Err(UrdfError::NoSuchLink(link.to_owned()));
    }
    joints.reverse();
    Ok(joints)
}

/// Refuses what `k` would panic on or silently accept.
fn check(joint: &urdf_rs::Joint) -> Result<(), UrdfError> {
    let turns = matches!(joint.joint_type, JointType::Revolute | JointType::Continuous);
    let limits = [joint.limit.lower, joint.limit.upper];
    let mut numbers =
        joint.origin.xyz.iter().chain(joint.origin.rpy.iter()).chain(joint.axis.xyz.iter()).chain(&limits);
    let problem = if !turns && joint.joint_type != JointType::Fixed {
        "is neither revolute nor fixed"
    } else if !numbers.all(|number| number.is_finite()) {
        "has a number that is not finite"
    } else if limits[0] > limits[1] {
        "has its lower limit above its upper"
    } else if turns && Vector3::from(joint.axis.xyz.0).norm() < 1e-6 {
        "has no axis"
    } else {
        return Ok(());
    };
    Err(UrdfError::BadJoint { name: joint.name.clone(), problem })
}

fn add_mass(axis: &mut Axis, mass_kg: f64, at_m: Point3<f64>) {
    if mass_kg > 0.0 && (mass_kg + at_m.coords.sum()).is_finite() {
        axis.mass_kg += mass_kg;
        axis.centre_of_mass_m = axis.centre_of_mass_m.lerp(&at_m, mass_kg / axis.mass_kg);
    }
}

fn pose_from(pose: &k::Isometry3<f64>) -> Pose {
    let position: [f64; 3] = pose.translation.vector.into();
    let rotation: [f64; 4] = pose.rotation.coords.into();
    Pose::from_parts(position.into(), UnitQuaternion::new_normalize(Quaternion::from(rotation)))
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::Joints;

    pub fn widowx() -> Arm {
        Arm::from_urdf(built_in_urdf("wx250s").unwrap(), "flange").unwrap()
    }

    /// Compares our kinematics with `k`'s own on a URDF, over a spread of poses.
    fn assert_moves_like(arm: &Arm, urdf: &str, last_joint: &str) {
        let chain = k::Chain::<f64>::from(urdf_rs::read_from_string(urdf).unwrap());
        let serial = k::SerialChain::from_end(chain.find(last_joint).unwrap());
        for step in 0..200 {
            let mut joints = Joints::zeros();
            for (joint, axis) in arm.axes.iter().enumerate() {
                let [low, high] = axis.limits_rad;
                joints[joint] = low + (high - low) * (0.5 + 0.49 * f64::sin((step * (joint + 2)) as f64));
            }
            serial.set_joint_positions(&joints.as_slice()[..arm.axes.len()]).unwrap();
            let error = pose_from(&serial.end_transform()).inv_mul(&arm.stance(&joints).table_from_tool);
            assert!(error.translation.vector.norm() < 1e-6 && error.rotation.angle() < 1e-6, "{joints}");
        }
    }

    #[test]
    fn the_preset_moves_as_k_says() {
        assert_moves_like(&widowx(), built_in_urdf("wx250s").unwrap(), "wrist_rotate");
    }

    #[test]
    fn the_preset_matches_the_makers_urdf_and_other_makers_urdfs_load() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/arms");
        let read = |name| std::fs::read_to_string(folder.join(name));
        let Ok(makers) = read("wx250s.urdf") else {
            return eprintln!("skipped: the makers' URDFs are not in ../shared");
        };
        assert_moves_like(&widowx(), &makers, "wrist_rotate");
        for (ours, theirs) in widowx().axes.iter().zip(Arm::from_urdf(&makers, "wx250s/gripper_link").unwrap().axes) {
            assert!((0..2).all(|end| (ours.limits_rad[end] - theirs.limits_rad[end]).abs() < 1e-3), "{}", ours.name);
        }
        for (name, flange, joint) in [
            ("so101_new_calib.urdf", "gripper_link", "wrist_roll"),
            ("ar4_mk3.urdf", "link_6", "joint_6"),
            ("vx300s.urdf", "vx300s/gripper_link", "wrist_rotate"),
        ] {
            let urdf = read(name).unwrap();
            assert_moves_like(&Arm::from_urdf(&urdf, flange).unwrap(), &urdf, joint);
        }
    }

    #[test]
    fn bad_urdfs_are_refused_by_name() {
        let good = built_in_urdf("wx250s").unwrap();
        let cases = [
            (good.replace("lower=\"-1.8849\"", "lower=\"3\""), "flange", "`shoulder` has its lower limit"),
            (good.replace("xyz=\"0 0 1\"", "xyz=\"0 0 0\""), "flange", "`waist` has no axis"),
            (good.replace("parent link=\"base\"", "parent link=\"wrist\""), "flange", "no chain"),
            (good.to_owned(), "hand", "`hand`"),
            (good.to_owned(), "upper_arm", "has 2 revolute"),
            (good[..400].to_owned(), "flange", "cannot be read"),
            ("<a>".repeat(100_000), "flange", "nest"),
        ];
        for (urdf, flange, expected) in cases {
            let message = Arm::from_urdf(&urdf, flange).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
