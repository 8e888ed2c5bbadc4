//! The tool: a right-angled V with floating jaws on one arm and a sprung probe on the other.
//!
//! The last joint's axis halves the V, so half a turn of it swaps the ends. The working end points
//! level at the tower and the idle one straight down, a whole arm's length behind it. The tool
//! frame has its origin where the arms meet, x along the jaws and -z along the probe.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, PI};

use nalgebra::{UnitQuaternion, Vector3};
use tower::{Cuboid, Pose};

pub const MASS_KG: f64 = 0.095;
/// From the flange to the tool's origin: room for the servo that works the jaws.
const STANDOFF_M: f64 = 0.055;
/// Each arm of the V is this long up to its moving parts.
const BODY_LENGTH_M: f64 = 0.055;
const BODY_HALF_THICKNESS_M: f64 = 0.009;
/// A working end's body lies mostly above its line, to clear the platter at the bottom layer.
const BODY_RAISED_M: f64 = 0.005;
const JAWS_BODY_HALF_WIDTH_M: f64 = 0.024;

pub const PROBE_REACH_M: f64 = 0.095;
/// Thin enough to follow a block into its slot while 5 mm off.
pub const PROBE_HALF_WIDTH_M: f64 = 0.002;
/// One encoder count at the tip then changes the force by less than a loose block's friction.
pub const PROBE_SPRING_N_PER_M: f64 = 100.0;
/// To the overload stop.
pub const PROBE_TRAVEL_M: f64 = 0.015;

/// To the middle of the pads.
pub const JAWS_REACH_M: f64 = 0.085;
pub const PAD_HALF_EXTENTS_M: Vector3<f64> = Vector3::new(0.006, 0.002, 0.0045);
/// Each pad's spring, in series with the servo, so that closing further sets the grip.
pub const PAD_SPRING_N_PER_M: f64 = 1000.0;
/// The flexure that carries both pads: stiff along the pull, soft sideways and vertically.
pub const FLEXURE_N_PER_M: [f64; 3] = [2000.0, 40.0, 40.0];
/// Its roll, pitch and yaw: it holds a block level but lets it keep its own heading.
pub const FLEXURE_NM_PER_RAD: [f64; 3] = [0.6, 2.0, 0.04];
/// To the flexure's stops, each way.
pub const FLEXURE_TRAVEL_M: f64 = 0.007;
pub const JAWS_SHUT_M: f64 = 0.004;
pub const JAWS_OPEN_M: f64 = 0.036;
/// One pinion drives a rack for each pad.
const PINION_RADIUS_M: f64 = 0.014;

pub const MARKER_SIDE_M: f64 = 0.028;
/// Each flank carries a square card of four markers with their white margins.
const CARD_HALF_SIDE_M: f64 = 0.038;
const CARD_FACE_M: f64 = 0.027;
const CARD_THICKNESS_M: f64 = 0.001;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Probe,
    Jaws,
}

impl End {
    /// The frame at the tool's origin that has x forward and z up while this end works.
    fn tool_from_hub(self) -> Pose {
        match self {
            Self::Jaws => Pose::identity(),
            Self::Probe => Pose::rotation(Vector3::new(FRAC_1_SQRT_2, 0.0, -FRAC_1_SQRT_2) * PI),
        }
    }

    /// The probe's free tip, or the point between the pads: x forward and z up while this end works.
    pub fn tool_from_tip(self) -> Pose {
        let reach_m = match self {
            Self::Probe => PROBE_REACH_M,
            Self::Jaws => JAWS_REACH_M,
        };
        self.tool_from_hub() * Pose::translation(reach_m, 0.0, 0.0)
    }

    /// The last joint's angle while this end works.
    pub fn roll_rad(self) -> f64 {
        match self {
            Self::Probe => FRAC_PI_2,
            Self::Jaws => -FRAC_PI_2,
        }
    }

    /// How far the end's foremost part lies ahead of its tip frame.
    pub fn overhang_m(self) -> f64 {
        match self {
            Self::Probe => 0.0,
            Self::Jaws => PAD_HALF_EXTENTS_M.x,
        }
    }
}

/// Where the tool sits on a flange whose x is the last joint's axis.
pub fn flange_from_tool() -> Pose {
    Pose::translation(STANDOFF_M, 0.0, 0.0)
        * Pose::rotation(Vector3::x() * -End::Jaws.roll_rad())
        * Pose::rotation(Vector3::y() * -FRAC_PI_4)
}

/// The angle of the jaws' servo that leaves `gap_m` between unloaded pads.
pub fn jaws_angle_rad(gap_m: f64) -> f64 {
    (gap_m - (JAWS_SHUT_M + JAWS_OPEN_M) / 2.0) / (2.0 * PINION_RADIUS_M)
}

/// The inverse of [`jaws_angle_rad`].
pub fn jaws_gap_m(angle_rad: f64) -> f64 {
    (JAWS_SHUT_M + JAWS_OPEN_M) / 2.0 + 2.0 * PINION_RADIUS_M * angle_rad
}

/// The two arms of the V, in the tool frame.
pub fn body() -> [Cuboid; 2] {
    [(End::Jaws, JAWS_BODY_HALF_WIDTH_M), (End::Probe, BODY_HALF_THICKNESS_M)].map(|(end, half_width_m)| {
        let (half, raised) = (BODY_HALF_THICKNESS_M, end.tool_from_hub() * Pose::translation(0.0, 0.0, BODY_RAISED_M));
        Cuboid::between([-half, -half_width_m, -half], [BODY_LENGTH_M, half_width_m, half]).moved(&raised)
    })
}

/// The cards that carry the markers, in the tool frame.
pub fn cards() -> [Cuboid; 2] {
    let (half, face) = (CARD_HALF_SIDE_M, CARD_FACE_M);
    let card = Cuboid::between([-half, -face, -half], [half, CARD_THICKNESS_M - face, half]);
    [End::Jaws, End::Probe].map(|end| card.moved(&end.tool_from_hub()))
}

/// Each marker's id and pose in the tool frame, with z out of the card. The four on the right-hand
/// flank are 0–3 while the jaws work and 4–7 while the probe does.
pub fn markers() -> impl Iterator<Item = (u32, Pose)> {
    let facing_right = UnitQuaternion::from_axis_angle(&Vector3::x_axis(), FRAC_PI_2);
    let poses = [End::Jaws, End::Probe].into_iter().flat_map(move |end| {
        [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(|(forward, up)| {
            let centre = Vector3::new(forward * CARD_HALF_SIDE_M, -CARD_FACE_M, up * CARD_HALF_SIDE_M);
            end.tool_from_hub() * Pose::from_parts(centre.into(), facing_right)
        })
    });
    (0..).zip(poses)
}

/// The probe's rod, in the probe's tip frame.
pub fn rod() -> Cuboid {
    let half = PROBE_HALF_WIDTH_M;
    Cuboid::between([BODY_LENGTH_M - PROBE_REACH_M, -half, -half], [0.0, half, half])
}

/// The finger behind a pad, in the pad's own frame. It is thinner than the pad, so only the pad grips.
pub fn finger() -> Cuboid {
    let pad = PAD_HALF_EXTENTS_M;
    Cuboid::between([BODY_LENGTH_M - JAWS_REACH_M, -pad.y / 2.0, -pad.z], [-pad.x, pad.y / 2.0, pad.z])
}

/// Boxes in the tool frame around every part, with the jaws open.
pub fn envelope() -> [Cuboid; 6] {
    let pad = PAD_HALF_EXTENTS_M;
    let half_width_m = JAWS_OPEN_M / 2.0 + 2.0 * pad.y;
    let jaws = Cuboid::between([BODY_LENGTH_M, -half_width_m, -pad.z], [JAWS_REACH_M + pad.x, half_width_m, pad.z]);
    let ([jaws_arm, probe_arm], [right_card, left_card]) = (body(), cards());
    [jaws_arm, probe_arm, right_card, left_card, jaws, rod().moved(&End::Probe.tool_from_tip())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_roll_puts_the_other_end_level_and_the_idle_one_down() {
        for (working, idle) in [(End::Jaws, End::Probe), (End::Probe, End::Jaws)] {
            let flange = Pose::rotation(Vector3::y() * FRAC_PI_4) * Pose::rotation(Vector3::x() * working.roll_rad());
            let tool = flange * flange_from_tool();
            assert!((tool * working.tool_from_tip()).rotation.angle() < 1e-7);
            assert!(((tool * idle.tool_from_tip()).rotation * Vector3::x() + Vector3::z()).norm() < 1e-9);
            let facing_right = markers().filter(|(_, marker)| ((tool * marker).rotation * Vector3::z()).y < -0.99);
            assert_eq!(facing_right.count(), 4);
        }
    }

    #[test]
    fn the_jaws_gap_and_angle_are_inverses() {
        assert!((jaws_gap_m(jaws_angle_rad(0.031)) - 0.031).abs() < 1e-12);
    }
}
