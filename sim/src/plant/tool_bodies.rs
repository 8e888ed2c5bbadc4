//! The arm and tool as bodies in the tower's world, which is in the platter's frame.
//!
//! The links and the tool's body go where the servos put them. The probe's rod and the two pads
//! hang from the tool on springs, and touch blocks by contact and friction alone.
//!
//! Each pad has half the flexure to itself, and one more spring between them gives the grip. That
//! is the carriage and its two slides, with one body fewer.

use arm::{Tool, ToolEnd};
use nalgebra::Vector3;
use physics::rigid::{Axis, Body, BodyId, Shape, Spring, SpringId};
use tower::{Cuboid, GRAVITY_M_S2, Pose};

use super::engine::TowerPhysics;
use super::true_arm::ArmPose;

const ROD_KG: f64 = 0.004;
/// With its finger and its share of the carriage.
const PAD_KG: f64 = 0.007;
/// That of the carriage.
const PAD_GYRATION_RADIUS_M: f64 = 0.012;
/// Plastic flexures and foam ring for a few cycles.
const DAMPING_RATIO: f64 = 0.3;
/// A pair rubs with the mean of its coefficients: with wood these give about 0.35 and 0.8.
const HARD_FRICTION: f64 = 0.4;
const PAD_FRICTION: f64 = 1.3;
/// Contact of less than this is a graze.
const TOUCH_N: f64 = 0.005;
/// The axis along which the jaws close.
const ACROSS: usize = 1;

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
    links: Vec<BodyId>,
    tool: BodyId,
    rod: BodyId,
    /// Right, then left.
    pads: [(BodyId, SpringId); 2],
    /// The two pads' springs in series.
    grip: SpringId,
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
        let bodies = &mut world.0.bodies;
        let hard = |shape: Cuboid| Shape::robot_part(&shape, HARD_FRICTION);
        let centred = |half_extents_m| Cuboid { pose: Pose::identity(), half_extents_m };
        let link = |link: &Cuboid| {
            bodies.add(Body::driven(platter_from_table * link.pose), [hard(centred(link.half_extents_m))])
        };
        let links = arm.links.iter().map(link).collect();
        let at = platter_from_table * arm.table_from_tool;
        let tool = bodies.add(Body::driven(at), drawn.body().into_iter().chain(drawn.cards()).map(hard));
        let rod = bodies.add(Body::solid(at * probe.tool_from_tip, ROD_KG, &drawn.rod()), [hard(drawn.rod())]);
        bodies.add_spring(Spring::new(tool, probe.tool_from_tip, rod, probe_slide(drawn, &probe)));
        let tool_from_jaws = drawn.tool_from_tip(ToolEnd::Jaws);
        let pads = [-1.0, 1.0].map(|side| {
            let pose = at * tool_from_jaws * Pose::translation(0.0, side * pad_offset_m(drawn, gap_m), 0.0);
            let shapes =
                [Shape::robot_part(&centred(drawn.jaws.pad_half_extents_m), PAD_FRICTION), hard(drawn.finger())];
            let pad =
                bodies.add(Body::free(pose, PAD_KG, Vector3::zeros(), Vector3::repeat(PAD_GYRATION_RADIUS_M)), shapes);
            (pad, bodies.add_spring(Spring::new(tool, tool_from_jaws, pad, half_flexure(drawn))))
        });
        let mut grip = [Axis::FREE; 6];
        grip[ACROSS] = sprung(drawn.jaws.pad_spring_n_per_m / 2.0, PAD_KG);
        let grip = bodies.add_spring(Spring::new(pads[0].0, Pose::identity(), pads[1].0, grip));
        let bodies = Self { drawn: *drawn, probe, links, tool, rod, pads, grip };
        bodies.follow(world, platter_from_table, arm, gap_m);
        bodies
    }

    /// Sets where the driven parts will be after the next step, and how far the jaws' racks are apart.
    pub fn follow(&self, world: &mut TowerPhysics, platter_from_table: &Pose, arm: &ArmPose, gap_m: f64) {
        let poses = arm.links.iter().map(|link| link.pose).chain([arm.table_from_tool]);
        for (&body, pose) in self.links.iter().chain([&self.tool]).zip(poses) {
            world.0.bodies.drive(body, platter_from_table * pose);
        }
        let (offset_m, travel_m) = (pad_offset_m(&self.drawn, gap_m), self.drawn.jaws.flexure_travel_m);
        for (spring, rest_m) in [(self.pads[0].1, -offset_m), (self.pads[1].1, offset_m), (self.grip, 2.0 * offset_m)] {
            if let Some(Spring { axes, .. }) = world.0.bodies.spring_mut(spring) {
                axes[ACROSS] =
                    Axis { rest: rest_m, limits_m: Some([rest_m - travel_m, rest_m + travel_m]), ..axes[ACROSS] };
            }
        }
    }

    /// What the load cell behind the probe's spring feels, the rod's own weight included.
    pub fn probe_force_n(&self, world: &TowerPhysics) -> f64 {
        let free_tip = pose_of(world, self.tool) * self.probe.tool_from_tip;
        -free_tip.inv_mul(&pose_of(world, self.rod)).translation.x * self.probe.spring_n_per_m
    }

    pub fn touches_something(&self, world: &TowerPhysics) -> bool {
        let mut parts = self.links.iter().copied().chain([self.tool, self.rod, self.pads[0].0, self.pads[1].0]);
        parts.any(|part| world.0.bodies.contact_force_n(part).norm() > TOUCH_N)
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

fn pose_of(world: &TowerPhysics, body: BodyId) -> Pose {
    world.0.bodies.body(body).pose()
}

fn pad_offset_m(drawn: &Tool, gap_m: f64) -> f64 {
    gap_m / 2.0 + drawn.jaws.pad_half_extents_m.y
}

fn sprung(stiffness: f64, inertia: f64) -> Axis {
    Axis::sprung(stiffness, 2.0 * DAMPING_RATIO * (stiffness * inertia).sqrt())
}

fn probe_slide(drawn: &Tool, probe: &TrueProbe) -> [Axis; 6] {
    let travel_m = drawn.probe.travel_m;
    let along = Axis { limits_m: Some([-travel_m, travel_m]), ..sprung(probe.spring_n_per_m, ROD_KG) };
    [along, Axis::NO_SLIDING, Axis::NO_SLIDING, Axis::NO_TURNING, Axis::NO_TURNING, Axis::NO_TURNING]
}

fn half_flexure(drawn: &Tool) -> [Axis; 6] {
    let (jaws, inertia_kg_m2) = (&drawn.jaws, PAD_KG * PAD_GYRATION_RADIUS_M.powi(2));
    let [along, across, up] = jaws.flexure_n_per_m.map(|both| sprung(both / 2.0, PAD_KG));
    let [roll, pitch, yaw] = jaws.flexure_nm_per_rad.map(|both| sprung(both / 2.0, inertia_kg_m2));
    // It is built to rest in the middle of its travel under the level jaws' own weight.
    let rest = PAD_KG * GRAVITY_M_S2 / up.stiffness;
    [
        along,
        across,
        Axis { rest, limits_m: Some([-jaws.flexure_travel_m, jaws.flexure_travel_m]), ..up },
        roll,
        pitch,
        yaw,
    ]
}
