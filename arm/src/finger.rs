//! The finger: one print that is pushed onto the shut jaws of a stock SO-101.
//!
//! Two rods point out from a carriage like the arms of a Y, one for each near face of a tower that stands corner-on. The
//! carriage slides sideways on two leaf springs. It carries one card of markers and the socket another, so the camera reads the force.
//! The tool frame has its origin at the socket's front, with x forward and z up.

use nalgebra::{UnitQuaternion, Vector3};
use tower::{Cuboid, Pose};

use crate::ToolEnd;

/// The wrist pitches down for low layers, to keep the gripper off the desk, and up for high ones, to reach them.
/// The rods then slope by half as much, which their slots have room for.
const LEVEL_AT_Z_M: f64 = 0.16;
const PITCH_RAD_PER_M: f64 = 1.4;
const PITCHES_RAD: [f64; 2] = [-0.2, 0.17];
const FIRST_MARKER_ID: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finger {
    /// Of each rod from straight ahead. The waist's own turn brings that to a block's 45°.
    pub splay_rad: f64,
    /// Where the rods meet.
    fork_m: [f64; 3],
    /// With the rods and its card.
    pub carriage_kg: f64,
    /// Of the card on the socket. The carriage's is its mirror image, on the right.
    card_middle_m: [f64; 3],
    card_half_m: [f64; 2],
    card_thickness_m: f64,
    origin_from_flange_m: [f64; 3],
}

impl Finger {
    /// As in `hardware/finger.scad`.
    pub(crate) const DRAWN: Self = Self {
        splay_rad: 0.96,
        fork_m: [0.042, 0.0, -0.008],
        carriage_kg: 0.0064,
        card_middle_m: [0.0, 0.0195, 0.051],
        card_half_m: [0.015, 0.029],
        card_thickness_m: 0.0012,
        origin_from_flange_m: [0.106, -0.008, 0.0],
    };

    /// The stock gripper, less the flange that the arm's URDF has: its mass, and how far out that lies.
    pub(crate) const GRIPPER_KG: f64 = 0.069;
    pub(crate) const GRIPPER_CENTRE_M: f64 = 0.035;

    /// For each face: where a push begins on the block nearest the corner, and where one ends on the farthest.
    pub const STATIONS: [(ToolEnd, [f64; 2]); 4] = [
        (ToolEnd::RightRod, [-0.058, 0.023]),
        (ToolEnd::RightRod, [0.008, 0.027]),
        (ToolEnd::LeftRod, [-0.058, -0.023]),
        (ToolEnd::LeftRod, [0.008, -0.027]),
    ];

    pub(crate) fn flange_from_tool(&self) -> Pose {
        Pose::from(self.origin_from_flange_m)
    }

    /// A rod's tip, with x along it. Any other end is the point between the tips.
    pub(crate) fn tool_from_tip(&self, end: ToolEnd, rod_m: f64) -> Pose {
        let fork = Pose::from(self.fork_m);
        match end.side() {
            Some(side) => {
                fork * Pose::rotation(Vector3::z() * side * self.splay_rad) * Pose::translation(rod_m, 0.0, 0.0)
            }
            None => fork * Pose::translation(rod_m * self.splay_rad.cos(), 0.0, 0.0),
        }
    }

    /// The turn, in the tool frame, from the tool to what is level while it works at this height.
    pub(crate) fn unpitch(z_m: f64) -> UnitQuaternion<f64> {
        UnitQuaternion::new(
            Vector3::y() * -((LEVEL_AT_Z_M - z_m) * PITCH_RAD_PER_M).clamp(PITCHES_RAD[0], PITCHES_RAD[1]),
        )
    }

    /// The carriage's own stiffness, from that which a rod feels.
    pub fn sideways_n_per_m(&self, rod_n_per_m: f64) -> f64 {
        rod_n_per_m * self.splay_rad.sin().powi(2)
    }

    /// The push on a rod that has moved the carriage this far to the left.
    pub fn force_n(&self, end: ToolEnd, rod_n_per_m: f64, slide_m: f64) -> f64 {
        -end.side().unwrap_or(0.0) * slide_m * rod_n_per_m * self.splay_rad.sin()
    }

    /// How far to the left its own weight moves the carriage of a tool that is rolled.
    pub fn sag_m(&self, table_from_tool: &Pose, rod_n_per_m: f64) -> f64 {
        -(table_from_tool * Vector3::y()).z * self.carriage_kg * tower::GRAVITY_M_S2
            / self.sideways_n_per_m(rod_n_per_m)
    }

    /// The stock gripper, and the socket with the leaves before it.
    pub(crate) fn body(&self) -> [Cuboid; 2] {
        let [flange_m, aside_m, _] = self.origin_from_flange_m.map(|from_flange_m| -from_flange_m);
        let [fork_m, _, rods_m] = self.fork_m;
        [
            Cuboid::between([flange_m, aside_m - 0.033, -0.024], [flange_m + 0.05, aside_m + 0.033, 0.024]),
            Cuboid::between([flange_m + 0.05, -0.012, rods_m - 0.0015], [fork_m - 0.004, 0.012, 0.0]),
        ]
    }

    /// The socket's and the carriage's. Both face back along the arm.
    pub(crate) fn cards(&self) -> [Cuboid; 2] {
        let ([x_m, y_m, z_m], [across_m, up_m]) = (self.card_middle_m, self.card_half_m);
        let half_extents_m = Vector3::new(self.card_thickness_m / 2.0, across_m, up_m);
        [y_m, -y_m]
            .map(|y_m| Cuboid { pose: Pose::translation(x_m + self.card_thickness_m / 2.0, y_m, z_m), half_extents_m })
    }

    /// Two on each card, the upper first.
    pub(crate) fn markers(&self) -> Vec<(u32, Pose)> {
        let ([x_m, y_m, z_m], up_m) = (self.card_middle_m, self.card_half_m[1] / 2.0);
        let facing_back = UnitQuaternion::from_basis_unchecked(&[-Vector3::y(), Vector3::z(), -Vector3::x()]);
        let places = [[y_m, up_m], [y_m, -up_m], [-y_m, up_m], [-y_m, -up_m]];
        let poses = places.map(|[y_m, up_m]| Pose::from_parts([x_m, y_m, z_m + up_m].into(), facing_back));
        (FIRST_MARKER_ID..).zip(poses).collect()
    }

    /// Whether a marker is on the carriage.
    pub fn carries(id: u32) -> bool {
        (FIRST_MARKER_ID + 2..FIRST_MARKER_ID + 4).contains(&id)
    }
}
