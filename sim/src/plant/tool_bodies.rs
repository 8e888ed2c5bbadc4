//! The arm and tool as bodies in the tower's world, which is in the platter's frame.
//!
//! The links and the tool's body go where the servos put them. The probe's rod and the two pads
//! hang from the tool on springs, and touch blocks by contact and friction alone.
//!
//! Each pad has half the flexure to itself, and one more spring between them gives the grip. That
//! is the carriage and its two slides, without a chain of joints for the solver to converge on.

use arm::{Tool, ToolEnd};
use nalgebra::Vector3;
use physics::rapier::prelude::{
    ColliderBuilder, ColliderHandle, GenericJointBuilder, Group, ImpulseJointHandle, JointAxesMask, JointAxis,
    MassProperties, MotorModel, RigidBodyBuilder, RigidBodyHandle, Vector,
};
use physics::{from_rapier_pose, to_rapier_pose};
use tower::{Cuboid, GRAVITY_M_S2, Pose};

use super::engine::TowerPhysics;
use super::true_arm::ArmPose;

const ROD_KG: f64 = 0.004;
/// With its finger and its share of the carriage.
const PAD_KG: f64 = 0.007;
/// That of the carriage. With a bare pad's tiny inertia the contact chatters, and the block walks out of the grip.
const PAD_GYRATION_RADIUS_M: f64 = 0.012;
/// Plastic flexures and foam ring for a few cycles.
const DAMPING_RATIO: f64 = 0.3;
/// Rapier averages a pair's coefficients: with wood these give about 0.35 and 0.8.
const HARD_FRICTION: f64 = 0.4;
const PAD_FRICTION: f64 = 1.3;
/// Contact of less than this is a graze.
const TOUCH_N: f64 = 0.005;
/// The robot's parts do not collide with each other.
const ROBOT: Group = Group::GROUP_2;

#[derive(Clone, Copy)]
pub struct TrueProbe {
    pub tool_from_tip: Pose,
    pub spring_n_per_m: f64,
}

impl TrueProbe {
    pub fn as_drawn(tool: &Tool) -> Self {
        Self { tool_from_tip: tool.tool_from_tip(ToolEnd::Probe), spring_n_per_m: tool.probe.spring_n_per_m }
    }
}

pub struct ToolBodies {
    drawn: Tool,
    probe: TrueProbe,
    links: Vec<RigidBodyHandle>,
    tool: RigidBodyHandle,
    rod: RigidBodyHandle,
    /// Right, then left.
    pads: [(RigidBodyHandle, ImpulseJointHandle); 2],
    /// The two pads' springs in series.
    grip: ImpulseJointHandle,
    /// Every collider of the arm and the tool.
    colliders: Vec<ColliderHandle>,
}

impl ToolBodies {
    pub fn new(
        world: &mut TowerPhysics,
        platter_from_table: &Pose,
        arm: &ArmPose,
        gap_m: f64,
        drawn: &Tool,
        probe: TrueProbe,
    ) -> Self {
        let mut colliders = Vec::new();
        let mut add = |body: RigidBodyBuilder, pose: Pose, parts: &[(Cuboid, f64, f64)]| {
            let rapier = world.0.rapier_mut();
            let body = rapier.insert_body(body.pose(to_rapier_pose(&pose)).can_sleep(false));
            for &(shape, mass_kg, friction) in parts {
                colliders.push(rapier.insert_collider(collider(&shape).mass(mass_kg).friction(friction), Some(body)));
            }
            body
        };
        let (driven, sprung) = (RigidBodyBuilder::kinematic_position_based, RigidBodyBuilder::dynamic);
        let hard = |shape: Cuboid| (shape, 0.0, HARD_FRICTION);
        let centred = |half_extents_m| Cuboid { pose: Pose::identity(), half_extents_m };

        let link = |link: &Cuboid| add(driven(), platter_from_table * link.pose, &[hard(centred(link.half_extents_m))]);
        let links = arm.links.iter().map(link).collect();
        let at = platter_from_table * arm.table_from_tool;
        let tool = add(driven(), at, &[drawn.body().map(hard), drawn.cards().map(hard)].concat());
        let rod = add(sprung(), at * probe.tool_from_tip, &[(drawn.rod(), ROD_KG, HARD_FRICTION)]);
        let jaws = at * drawn.tool_from_tip(ToolEnd::Jaws);
        let pad_mass = MassProperties::new(Vector::ZERO, PAD_KG, Vector::splat(PAD_KG * PAD_GYRATION_RADIUS_M.powi(2)));
        let pad = [(centred(drawn.jaws.pad_half_extents_m), 0.0, PAD_FRICTION), hard(drawn.finger())];
        let pads = [-1.0, 1.0].map(|side| {
            add(
                sprung().additional_mass_properties(pad_mass),
                jaws * Pose::translation(0.0, side * pad_offset_m(drawn, gap_m), 0.0),
                &pad,
            )
        });

        let rapier = world.0.rapier_mut();
        rapier.insert_impulse_joint(tool, rod, probe_slide(drawn, &probe));
        let grip =
            GenericJointBuilder::new(JointAxesMask::empty()).motor_model(JointAxis::LinY, MotorModel::ForceBased);
        let grip = rapier.insert_impulse_joint(pads[0], pads[1], grip);
        let pads = pads.map(|pad| (pad, rapier.insert_impulse_joint(tool, pad, half_flexure(drawn))));
        let bodies = Self { drawn: *drawn, probe, links, tool, rod, pads, grip, colliders };
        bodies.follow(world, platter_from_table, arm, gap_m);
        bodies
    }

    /// Sets where the driven parts will be after the next step, and how far the jaws' racks are apart.
    pub fn follow(&self, world: &mut TowerPhysics, platter_from_table: &Pose, arm: &ArmPose, gap_m: f64) {
        let (rapier, drawn) = (world.0.rapier_mut(), &self.drawn);
        let poses = arm.links.iter().map(|link| link.pose).chain([arm.table_from_tool]);
        for (&body, pose) in self.links.iter().chain([&self.tool]).zip(poses) {
            rapier.bodies[body].set_next_kinematic_position(to_rapier_pose(&(platter_from_table * pose)));
        }
        let (offset_m, float_n_per_m) = (pad_offset_m(drawn, gap_m), drawn.jaws.flexure_n_per_m[1] / 2.0);
        let springs = [
            (self.pads[0].1, -offset_m, float_n_per_m),
            (self.pads[1].1, offset_m, float_n_per_m),
            (self.grip, 2.0 * offset_m, drawn.jaws.pad_spring_n_per_m / 2.0),
        ];
        for (joint, rest_m, stiffness) in springs {
            if let Some(joint) = rapier.impulse_joints.get_mut(joint, false) {
                joint.data.set_motor_position(JointAxis::LinY, rest_m, stiffness, damping(stiffness, PAD_KG));
                joint.data.set_limits(
                    JointAxis::LinY,
                    [rest_m - drawn.jaws.flexure_travel_m, rest_m + drawn.jaws.flexure_travel_m],
                );
            }
        }
    }

    /// What the load cell behind the probe's spring feels, the rod's own weight included.
    pub fn probe_force_n(&self, world: &TowerPhysics) -> f64 {
        let free_tip = pose_of(world, self.tool) * self.probe.tool_from_tip;
        -free_tip.inv_mul(&pose_of(world, self.rod)).translation.x * self.probe.spring_n_per_m
    }

    pub fn touches_something(&self, world: &TowerPhysics) -> bool {
        self.colliders.iter().any(|&collider| world.0.contact_force_n(collider).norm() > TOUCH_N)
    }

    /// The rod, pads and fingers, in the platter's frame.
    pub fn sprung_parts(&self, world: &TowerPhysics) -> impl Iterator<Item = Cuboid> {
        let (pads, drawn) = (self.pads.map(|(pad, _)| pose_of(world, pad)).into_iter(), &self.drawn);
        let pads = pads.flat_map(move |pose| {
            [Cuboid { pose, half_extents_m: drawn.jaws.pad_half_extents_m }, drawn.finger().moved(&pose)]
        });
        std::iter::once(drawn.rod().moved(&pose_of(world, self.rod))).chain(pads)
    }
}

fn pose_of(world: &TowerPhysics, body: RigidBodyHandle) -> Pose {
    from_rapier_pose(world.0.rapier().bodies[body].position())
}

fn pad_offset_m(drawn: &Tool, gap_m: f64) -> f64 {
    gap_m / 2.0 + drawn.jaws.pad_half_extents_m.y
}

fn collider(shape: &Cuboid) -> ColliderBuilder {
    let half: Vector3<f64> = shape.half_extents_m;
    let builder = ColliderBuilder::cuboid(half.x, half.y, half.z).position(to_rapier_pose(&shape.pose));
    let groups = builder.collision_groups.with_memberships(ROBOT).with_filter(!ROBOT);
    builder.collision_groups(groups)
}

fn damping(stiffness: f64, inertia: f64) -> f64 {
    2.0 * DAMPING_RATIO * (stiffness * inertia).sqrt()
}

fn probe_slide(drawn: &Tool, probe: &TrueProbe) -> GenericJointBuilder {
    let stiffness = probe.spring_n_per_m;
    GenericJointBuilder::new(JointAxesMask::all() - JointAxesMask::LIN_X)
        .motor_model(JointAxis::LinX, MotorModel::ForceBased)
        .local_frame1(to_rapier_pose(&probe.tool_from_tip))
        .motor_position(JointAxis::LinX, 0.0, stiffness, damping(stiffness, ROD_KG))
        .limits(JointAxis::LinX, [-drawn.probe.travel_m, drawn.probe.travel_m])
}

fn half_flexure(drawn: &Tool) -> GenericJointBuilder {
    // It is built to rest in the middle of its travel under the level jaws' own weight.
    let preload_m = 2.0 * PAD_KG * GRAVITY_M_S2 / drawn.jaws.flexure_n_per_m[2];
    let inertia_kg_m2 = PAD_KG * PAD_GYRATION_RADIUS_M.powi(2);
    let shifts = [(JointAxis::LinX, 0.0), (JointAxis::LinY, 0.0), (JointAxis::LinZ, preload_m)];
    let shifts = shifts.map(|(axis, rest_m)| (axis, rest_m, PAD_KG)).into_iter().zip(drawn.jaws.flexure_n_per_m);
    let turns = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ].map(|axis| (axis, 0.0, inertia_kg_m2));
    let joint = GenericJointBuilder::new(JointAxesMask::empty())
        .local_frame1(to_rapier_pose(&drawn.tool_from_tip(ToolEnd::Jaws)))
        .limits(JointAxis::LinZ, [-drawn.jaws.flexure_travel_m, drawn.jaws.flexure_travel_m]);
    shifts.chain(turns.into_iter().zip(drawn.jaws.flexure_nm_per_rad)).fold(
        joint,
        |joint, ((axis, rest, inertia), both)| {
            let stiffness = both / 2.0;
            joint.motor_model(axis, MotorModel::ForceBased).motor_position(
                axis,
                rest,
                stiffness,
                damping(stiffness, inertia),
            )
        },
    )
}
