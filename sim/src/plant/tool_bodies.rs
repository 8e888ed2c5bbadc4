//! The arm and tool as bodies in the tower's world, which is in the platter's frame.
//!
//! The links and the tool's body go where the servos put them. The probe's rod and the jaws' carriage hang from the tool
//! on springs, as a finger's carriage does, and the pads from the jaws' carriage. They touch blocks by contact and friction alone.

use arm::ToolEnd;
use nalgebra::Vector3;
use physics::rigid::{Axis, Body, BodyId, Shape, Spring, SpringId};
use tower::{Cuboid, GRAVITY_M_S2, Pose};

use super::engine::TowerPhysics;
use super::true_arm::ArmPose;
use super::true_tool::TrueTool;

// These follow from the drawings.
const ROD_KG: f64 = 0.004;
/// With its finger and its rack.
const PAD_KG: f64 = 0.004;
const CARRIAGE_KG: f64 = 0.026;
/// The float yaws about the middle of its link, this far behind the pads.
const PIVOT_BEHIND_M: f64 = 0.083;
/// From there.
const CARRIAGE_CENTRE_M: [f64; 3] = [0.02, 0.0, 0.0];
const CARRIAGE_GYRATION_M: [f64; 3] = [0.012, 0.03, 0.03];
const FINGER_GYRATION_M: [f64; 3] = [0.03; 3];
const YAW_STOP_RAD: f64 = 0.11;
/// The probe's leaves are bent at rest, so its tip sets out on a slant.
const PROBE_SLANT_RAD: f64 = 0.17;

/// A guess, for printed flexures. The engine's step damps those above 1.6 Hz more than this.
const DAMPING_RATIO: f64 = 0.05;
/// A pair rubs with the mean of its coefficients: with wood these give about 0.35 and 0.8.
const HARD_FRICTION: f64 = 0.4;
const PAD_FRICTION: f64 = 1.3;
/// Contact of less than this is a graze.
const TOUCH_N: f64 = 0.005;
/// The axis along which the jaws close.
const ACROSS: usize = 1;
/// Right, then left.
const SIDES: [f64; 2] = [-1.0, 1.0];

pub struct ToolBodies {
    built: TrueTool,
    links: Vec<BodyId>,
    tool: BodyId,
    /// The probe's rod, or a finger's carriage with both of its own.
    rod: BodyId,
    pads: Vec<(BodyId, SpringId)>,
}

impl ToolBodies {
    pub fn new(
        world: &mut TowerPhysics,
        platter_from_table: &Pose,
        arm: &ArmPose,
        gap_m: f64,
        built: &TrueTool,
    ) -> Self {
        let (bodies, drawn) = (&mut world.0.bodies, &built.drawn);
        let hard = |shape: Cuboid| Shape::robot_part(&shape, HARD_FRICTION);
        let centred = |half_extents_m| Cuboid { pose: Pose::identity(), half_extents_m };
        let link = |link: &Cuboid| {
            bodies.add(Body::driven(platter_from_table * link.pose), [hard(centred(link.half_extents_m))])
        };
        let links = arm.links.iter().map(link).collect();
        let at = platter_from_table * arm.table_from_tool;
        if let Some(finger) = &drawn.finger {
            let tool = bodies.add(Body::driven(at), drawn.body().into_iter().chain([built.cards[0]]).map(hard));
            let (mass_kg, centre_m) = (built.carriage_kg, built.cards[1].pose.translation.vector / 2.0);
            let carriage = Body::free(at, mass_kg, centre_m, FINGER_GYRATION_M.into());
            let rod = bodies.add(carriage, finger_rods(built).into_iter().chain([built.cards[1]]).map(hard));
            let (travel_m, stiffness) = (drawn.probe.travel_m, finger.sideways_n_per_m(built.probe_spring_n_per_m));
            let slide = Axis { limits: Some([-travel_m, travel_m]), ..sprung(stiffness, mass_kg) };
            bodies.add_spring(Spring::new(tool, Pose::identity(), rod, rigid_but(ACROSS, slide)));
            return Self { built: built.clone(), links, tool, rod, pads: Vec::new() };
        }
        let tool = bodies.add(Body::driven(at), drawn.body().into_iter().chain(drawn.cards()).map(hard));

        let (tool_from_slide, shape) = (tool_from_slide(built), rod_on_slide(built));
        let rod = bodies.add(Body::solid(at * tool_from_slide, ROD_KG, &shape), [hard(shape)]);
        let travel_m = drawn.probe.travel_m;
        let slide = Axis { limits: Some([-travel_m, travel_m]), ..sprung(built.probe_spring_n_per_m, ROD_KG) };
        bodies.add_spring(Spring::new(tool, tool_from_slide, rod, rigid_but(0, slide)));

        let carriage_from_jaws = Pose::translation(PIVOT_BEHIND_M, 0.0, 0.0);
        let tool_from_carriage = built.tool_from_tip(ToolEnd::Jaws) * carriage_from_jaws.inverse();
        let carriage =
            Body::free(at * tool_from_carriage, CARRIAGE_KG, CARRIAGE_CENTRE_M.into(), CARRIAGE_GYRATION_M.into());
        let carriage = bodies.add(carriage, []);
        bodies.add_spring(Spring::new(tool, tool_from_carriage, carriage, float(built)));
        let pads = SIDES.map(|side| {
            let aside = Pose::translation(0.0, side * pad_offset_m(built, gap_m), 0.0);
            let shapes =
                [Shape::robot_part(&centred(drawn.jaws.pad_half_extents_m), PAD_FRICTION), hard(drawn.pad_arm())];
            let pad = Body::solid(at * tool_from_carriage * carriage_from_jaws * aside, PAD_KG, &drawn.pad_arm());
            let pad = bodies.add(pad, shapes);
            let finger = sprung(built.fingers_share * drawn.jaws.pad_spring_n_per_m, PAD_KG);
            (pad, bodies.add_spring(Spring::new(carriage, carriage_from_jaws, pad, rigid_but(ACROSS, finger))))
        });

        let bodies = Self { built: built.clone(), links, tool, rod, pads: pads.into() };
        bodies.follow(world, platter_from_table, arm, gap_m);
        bodies
    }

    /// Sets where the driven parts will be after the next step, and how far the jaws' racks are apart.
    pub fn follow(&self, world: &mut TowerPhysics, platter_from_table: &Pose, arm: &ArmPose, gap_m: f64) {
        self.carry(world, platter_from_table, arm);
        for (&(_, spring), side) in self.pads.iter().zip(SIDES) {
            if let Some(Spring { axes, .. }) = world.0.bodies.spring_mut(spring) {
                axes[ACROSS].rest = side * pad_offset_m(&self.built, gap_m);
            }
        }
    }

    pub(super) fn carry(&self, world: &mut TowerPhysics, platter_from_table: &Pose, arm: &ArmPose) {
        let poses = arm.links.iter().map(|link| link.pose).chain([arm.table_from_tool]);
        self.carried().zip(poses).for_each(|(body, pose)| world.0.bodies.drive(body, platter_from_table * pose));
    }

    /// The links from the base outward, and then the tool's body.
    pub(super) fn carried(&self) -> impl Iterator<Item = BodyId> {
        self.links.iter().copied().chain([self.tool])
    }

    /// Of the rod on what it touches, about the platter's middle and in its frame.
    pub fn probe_moment_nm(&self, world: &TowerPhysics) -> Vector3<f64> {
        world.0.bodies.contacts(self.rod).map(|contact| contact.force_n.cross(&contact.point_m)).sum()
    }

    /// What the load cell behind the probe's spring feels, the rod's own weight included.
    pub fn probe_force_n(&self, world: &TowerPhysics) -> f64 {
        let at_rest = pose_of(world, self.tool) * tool_from_slide(&self.built);
        -at_rest.inv_mul(&pose_of(world, self.rod)).translation.x * self.built.probe_spring_n_per_m
    }

    /// How far a finger's carriage has moved, in the tool frame. Nothing else carries a marker on a spring.
    pub fn slide(&self, world: &TowerPhysics) -> Pose {
        let slide_m = pose_of(world, self.tool).inv_mul(&pose_of(world, self.rod)).translation.y;
        Pose::translation(0.0, self.built.drawn.finger.map_or(0.0, |_| slide_m), 0.0)
    }

    /// What blocks put on the rod, in the platter's frame.
    pub fn rod_force_n(&self, world: &TowerPhysics) -> Vector3<f64> {
        world.0.bodies.contact_force_n(self.rod)
    }

    pub fn touches_something(&self, world: &TowerPhysics) -> bool {
        let mut parts = self.carried().chain([self.rod]).chain(self.pads.iter().map(|&(pad, _)| pad));
        parts.any(|part| world.0.bodies.contact_force_n(part).norm() > TOUCH_N)
    }

    /// The rod, pads and fingers, in the platter's frame.
    pub fn sprung_parts(&self, world: &TowerPhysics) -> impl Iterator<Item = Cuboid> {
        let (pads, drawn) = (self.pads.iter().map(|&(pad, _)| pose_of(world, pad)), &self.built.drawn);
        let pads = pads.flat_map(move |pose| {
            [Cuboid { pose, half_extents_m: drawn.jaws.pad_half_extents_m }, drawn.pad_arm().moved(&pose)]
        });
        let rods = drawn.finger.map_or_else(|| vec![rod_on_slide(&self.built)], |_| finger_rods(&self.built).into());
        rods.into_iter().map(|rod| rod.moved(&pose_of(world, self.rod))).chain(pads)
    }
}

fn pose_of(world: &TowerPhysics, body: BodyId) -> Pose {
    world.0.bodies.body(body).pose()
}

/// At the probe's free tip, with x along its path.
fn tool_from_slide(built: &TrueTool) -> Pose {
    built.tool_from_tip(ToolEnd::Probe) * Pose::rotation(Vector3::y() * PROBE_SLANT_RAD)
}

fn rod_on_slide(built: &TrueTool) -> Cuboid {
    built.drawn.rod().moved(&Pose::rotation(Vector3::y() * -PROBE_SLANT_RAD))
}

fn finger_rods(built: &TrueTool) -> [Cuboid; 2] {
    [ToolEnd::LeftRod, ToolEnd::RightRod].map(|end| built.drawn.rod().moved(&built.tool_from_tip(end)))
}

fn pad_offset_m(built: &TrueTool, gap_m: f64) -> f64 {
    gap_m / 2.0 + built.drawn.jaws.pad_half_extents_m.y
}

fn sprung(stiffness: f64, inertia: f64) -> Axis {
    Axis::sprung(stiffness, 2.0 * DAMPING_RATIO * (stiffness * inertia).sqrt())
}

fn rigid_but(index: usize, axis: Axis) -> [Axis; 6] {
    let mut axes = std::array::from_fn(|index| if index < 3 { Axis::NO_SLIDING } else { Axis::NO_TURNING });
    axes[index] = axis;
    axes
}

fn float(built: &TrueTool) -> [Axis; 6] {
    let (jaws, mass_kg) = (&built.drawn.jaws, CARRIAGE_KG + 2.0 * PAD_KG);
    let ([along, across, up], [roll, pitch, yaw]) = (jaws.flexure_n_per_m, jaws.flexure_nm_per_rad);
    let inertia_kg_m2 = mass_kg * (PIVOT_BEHIND_M / 2.0).powi(2);
    let stopped = |axis: Axis, at: f64| Axis { limits: Some([-at, at]), ..axis };
    // The leaves are printed bent by as much as level jaws should sag, so softer ones hang low.
    let lift = Axis { rest: mass_kg * GRAVITY_M_S2 / up, ..sprung(built.leaves_share * up, mass_kg) };
    [
        sprung(along, mass_kg),
        stopped(sprung(built.hinges_share * across, mass_kg), jaws.flexure_travel_m),
        stopped(lift, jaws.flexure_travel_m),
        sprung(built.hinges_share * roll, inertia_kg_m2),
        sprung(built.leaves_share * pitch, inertia_kg_m2),
        stopped(sprung(built.hinges_share * yaw, inertia_kg_m2), YAW_STOP_RAD),
    ]
}
