//! Reads an arm from URDF: only the joints and masses on the way to the flange, so that nothing else can be in the way.

use std::f64::consts::PI;

use nalgebra::{Point3, Quaternion, Unit, UnitQuaternion, Vector3};
use roxmltree::{Document, Node};
use tower::Pose;

use crate::{Arm, Axis, MAX_AXES, Tool};

const MIN_AXES: usize = 5;
/// Far more than any URDF nests. The XML parser recurses, so a deeper file would overflow the stack.
const MAX_NESTING: usize = 64;
/// Over three turns. A limit beyond it is in degrees.
const FARTHEST_LIMIT_RAD: f64 = 20.0;
/// No arm for a table has such a link, unless its lengths are in millimetres.
const LONGEST_LINK_M: f64 = 3.0;

#[derive(Debug, thiserror::Error)]
pub enum UrdfError {
    #[error("the URDF cannot be read ({0}). If it is a xacro file, expand it first.")]
    Malformed(String),
    #[error(
        "the URDF has no chain of joints that ends at a link named `{name}`. Set `flange_link` to the link that carries \
         the tool. The joints carry: {links}."
    )]
    NoSuchLink { name: String, links: String },
    #[error("the URDF's joint `{name}` {problem}. Correct it in the URDF.")]
    BadJoint { name: String, problem: &'static str },
    #[error(
        "the URDF has {0} revolute joints between its base and the flange, and jenga drives 5 or 6. Check `flange_link`."
    )]
    AxisCount(usize),
    #[error(
        "the URDF's joint `{name}` {problem}. Check that `flange_link` is the link that the wrist rolls, and no finger."
    )]
    BadWrist { name: String, problem: &'static str },
    #[error(
        "the URDF puts the flange at the centre of the wrist. Set `tool_offset_m` to the distance from there to the tool's face."
    )]
    FlangeAtWrist,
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
        let document = parse(urdf)?;
        let robot = document.root_element();
        let mut axes: Vec<Axis> = Vec::new();
        let mut since_last_axis = Pose::identity();
        for joint in joints_to(robot, flange_link)? {
            let name = joint.attribute("name").unwrap_or_default();
            let bad = |problem| UrdfError::BadJoint { name: name.to_owned(), problem };
            since_last_axis *= origin(joint).map_err(bad)?;
            if let Some((direction, limits_rad)) = motion(joint).map_err(bad)? {
                axes.push(Axis {
                    name: name.to_owned(),
                    parent_from_link: std::mem::take(&mut since_last_axis),
                    direction,
                    limits_rad,
                    mass_kg: 0.0,
                    centre_of_mass_m: Point3::origin(),
                });
            }
            let link = children(robot, "link").find(|link| link.attribute("name") == end(joint, "child"));
            if let (Some(axis), Some((mass_kg, at_m))) = (axes.last_mut(), link.and_then(mass)) {
                add_mass(axis, mass_kg, since_last_axis * at_m);
            }
        }
        if !(MIN_AXES..=MAX_AXES).contains(&axes.len()) {
            return Err(UrdfError::AxisCount(axes.len()));
        }
        Ok(Self { axes, table_from_base: Pose::identity(), last_link_from_tool: since_last_axis, tool: Tool::NONE })
    }
}

fn parse(urdf: &str) -> Result<Document<'_>, UrdfError> {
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
    let document = Document::parse(urdf.trim_start()).map_err(|error| UrdfError::Malformed(error.to_string()))?;
    let root = document.root_element();
    if !root.has_tag_name("robot") {
        return Err(UrdfError::Malformed(format!("it begins with <{}>, and not with <robot>", root.tag_name().name())));
    }
    if children(root, "joint").next().is_none() {
        return Err(UrdfError::Malformed("it has no joints".into()));
    }
    Ok(document)
}

fn children<'a>(parent: Node<'a, 'a>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(move |child| child.has_tag_name(tag))
}

/// The link at a joint's `parent` or `child` end.
fn end<'a>(joint: Node<'a, 'a>, which: &'static str) -> Option<&'a str> {
    children(joint, which).next()?.attribute("link")
}

/// The joints from the root to a link.
fn joints_to<'a>(robot: Node<'a, 'a>, link: &str) -> Result<Vec<Node<'a, 'a>>, UrdfError> {
    let all: Vec<_> = children(robot, "joint").collect();
    let carrier_of = |link: &str| all.iter().copied().find(|&joint| end(joint, "child") == Some(link));
    let inward = std::iter::successors(carrier_of(link), |&joint| carrier_of(end(joint, "parent")?));
    let mut joints: Vec<_> = inward.take(all.len() + 1).collect();
    // More steps than joints means a loop.
    if joints.is_empty() || joints.len() > all.len() {
        let links: Vec<_> = all.iter().filter_map(|&joint| end(joint, "child")).take(20).collect();
        return Err(UrdfError::NoSuchLink { name: link.to_owned(), links: links.join(", ") });
    }
    joints.reverse();
    Ok(joints)
}

/// An attribute of a child, such as the `xyz` of a joint's `origin`, if both are there.
fn numbers<const N: usize>(parent: Node, tag: &'static str, key: &str) -> Result<Option<[f64; N]>, &'static str> {
    let Some(text) = parent.children().find(|child| child.has_tag_name(tag)).and_then(|child| child.attribute(key))
    else {
        return Ok(None);
    };
    if text.contains('$') {
        return Err("holds a xacro expression, which `xacro` must expand first");
    }
    let finite = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<_>> = text.split_whitespace().map(finite).collect();
    let numbers = numbers.ok_or("has a value that is not a finite number with a decimal point")?;
    numbers.try_into().map(Some).map_err(|_| "has too many or too few numbers in one attribute")
}

fn origin(joint: Node) -> Result<Pose, &'static str> {
    let position_m = Vector3::from(numbers(joint, "origin", "xyz")?.unwrap_or([0.0; 3]));
    if position_m.norm() > LONGEST_LINK_M {
        return Err("lies metres from the one before it, so its lengths are probably millimetres and must be metres");
    }
    let rotation = match (numbers::<3>(joint, "origin", "rpy")?, numbers::<4>(joint, "origin", "quat_xyzw")?) {
        (Some(_), Some(_)) => return Err("has both `rpy` and `quat_xyzw`"),
        (Some(rpy), None) if rpy.iter().any(|angle| angle.abs() > FARTHEST_LIMIT_RAD) => {
            return Err("has its `rpy` in degrees, which must be radians");
        }
        (Some([roll, pitch, yaw]), None) => UnitQuaternion::from_euler_angles(roll, pitch, yaw),
        (None, Some(xyzw)) => Unit::try_new(Quaternion::from(xyzw), 1e-6).ok_or("has a quaternion of no length")?,
        (None, None) => UnitQuaternion::identity(),
    };
    Ok(Pose::from_parts(position_m.into(), rotation))
}

type Motion = (Unit<Vector3<f64>>, [f64; 2]);

/// A joint's axis and limits, or none if it is fixed.
fn motion(joint: Node) -> Result<Option<Motion>, &'static str> {
    let is_endless = match joint.attribute("type") {
        Some("fixed") => return Ok(None),
        Some("continuous") => true,
        Some("revolute") => false,
        _ => return Err("is neither revolute nor fixed"),
    };
    if joint.children().any(|child| child.has_tag_name("mimic")) {
        return Err(
            "mimics another, as in a linkage or a gripper, and each joint up to the flange needs a servo of its own",
        );
    }
    let axis = numbers(joint, "axis", "xyz")?.unwrap_or([1.0, 0.0, 0.0]);
    let direction = Unit::try_new(Vector3::from(axis), 1e-6).ok_or("has no axis")?;
    let ([lower], [upper]) =
        (numbers(joint, "limit", "lower")?.unwrap_or([0.0]), numbers(joint, "limit", "upper")?.unwrap_or([0.0]));
    if lower > upper {
        Err("has its lower limit above its upper")
    } else if lower.abs().max(upper.abs()) > FARTHEST_LIMIT_RAD {
        Err("has its limits in degrees, which must be radians")
    } else if lower < upper {
        Ok(Some((direction, [lower, upper])))
    } else if is_endless {
        Ok(Some((direction, [-PI, PI])))
    } else {
        Err("has no range between its limits, as a CAD exporter leaves them")
    }
}

/// A link's mass and its centre, if the URDF has them.
fn mass(link: Node) -> Option<(f64, Point3<f64>)> {
    let inertial = link.children().find(|child| child.has_tag_name("inertial"))?;
    let [mass_kg] = numbers(inertial, "mass", "value").ok()??;
    Some((mass_kg, numbers(inertial, "origin", "xyz").ok()?.unwrap_or([0.0; 3]).into()))
}

pub(crate) fn add_mass(axis: &mut Axis, mass_kg: f64, at_m: Point3<f64>) {
    if mass_kg > 0.0 {
        axis.mass_kg += mass_kg;
        axis.centre_of_mass_m = axis.centre_of_mass_m.lerp(&at_m, mass_kg / axis.mass_kg);
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::Joints;

    pub fn widowx() -> Arm {
        Arm::from_urdf(built_in_urdf("wx250s").unwrap(), "flange").unwrap()
    }

    fn pose_from(pose: &k::Isometry3<f64>) -> Pose {
        let position: [f64; 3] = pose.translation.vector.into();
        let rotation: [f64; 4] = pose.rotation.coords.into();
        Pose::from_parts(position.into(), UnitQuaternion::new_normalize(Quaternion::from(rotation)))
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
            let error = pose_from(&serial.end_transform()).inv_mul(&arm.link_poses(&joints).table_from_tool);
            assert!(error.translation.vector.norm() < 1e-6 && error.rotation.angle() < 1e-6, "{joints}");
        }
    }

    #[test]
    fn the_preset_moves_as_k_says() {
        assert_moves_like(&widowx(), built_in_urdf("wx250s").unwrap(), "wrist_rotate");
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn the_preset_matches_the_makers_urdf_and_other_makers_urdfs_load() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/arms");
        let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
        let makers = read("wx250s.urdf");
        assert_moves_like(&widowx(), &makers, "wrist_rotate");
        for (ours, theirs) in widowx().axes.iter().zip(Arm::from_urdf(&makers, "wx250s/gripper_link").unwrap().axes) {
            assert!((0..2).all(|end| (ours.limits_rad[end] - theirs.limits_rad[end]).abs() < 1e-3), "{}", ours.name);
        }
        for (name, flange, joint) in [
            ("so101_new_calib.urdf", "gripper_link", "wrist_roll"),
            ("ar4_mk3.urdf", "link_6", "joint_6"),
            ("vx300s.urdf", "vx300s/gripper_link", "wrist_rotate"),
        ] {
            let urdf = read(name);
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
            (good.to_owned(), "hand", "upper_arm, "),
            (good.replace("lower=\"-1.8849\"", "lower=\"-108\""), "flange", "`shoulder` has its limits in degrees"),
            (good.replace("lower=\"-1.8849\"", "lower=\"${-pi}\""), "flange", "xacro"),
            (good.replace("lower=\"-1.8849\"", "lower=\"-1,8849\""), "flange", "decimal point"),
            (good.replace(" lower=", " a=").replace(" upper=", " b="), "flange", "`waist` has no range"),
            (good.replacen("<axis", "<mimic joint=\"elbow\"/><axis", 1), "flange", "`waist` mimics"),
            (good.replacen("revolute", "prismatic", 1), "flange", "neither revolute nor fixed"),
            ("<mujoco/>".into(), "flange", "<mujoco>"),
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
