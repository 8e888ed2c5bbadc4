//! What the arm works with: the [`Finger`], or the full tool.
//!
//! The full tool is a right-angled V with floating jaws on one arm and a sprung probe on the other.
//!
//! The last joint's axis halves the V, so half a turn of it swaps the ends. The working end points
//! level at the tower and the idle one straight down, a whole arm's length behind it. The tool
//! frame has its origin where the arms meet, x along the jaws and -z along the probe.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use nalgebra::{UnitQuaternion, Vector3};
use tower::{Cuboid, Pose};

use crate::{Finger, ToolEnd};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tool {
    pub mass_kg: f64,
    pub probe: Probe,
    pub jaws: Jaws,
    pub marker_side_m: f64,
    /// A finger has no jaws, and none of the sizes below.
    pub finger: Option<Finger>,
    /// From the flange to the tool's origin.
    pub(crate) standoff_m: f64,
    /// Each arm of the V is this long up to its moving parts.
    pub(crate) body_length_m: f64,
    pub(crate) body_half_thickness_m: f64,
    /// How far a working end's body lies above its line.
    pub(crate) body_raised_m: f64,
    /// Each flank carries a square card of four markers with their white margins.
    pub(crate) card_half_side_m: f64,
    pub(crate) card_face_m: f64,
    pub(crate) card_thickness_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    pub reach_m: f64,
    pub half_width_m: f64,
    pub spring_n_per_m: f64,
    /// To the overload stop.
    pub travel_m: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Jaws {
    /// To the middle of the pads.
    pub reach_m: f64,
    pub pad_half_extents_m: Vector3<f64>,
    /// Each pad's spring, in series with the servo, so that closing further sets the grip.
    pub pad_spring_n_per_m: f64,
    /// The flexure that carries both pads: along the pull, sideways and vertically.
    pub flexure_n_per_m: [f64; 3],
    /// Its roll, pitch and yaw.
    pub flexure_nm_per_rad: [f64; 3],
    /// To the flexure's stops, each way.
    pub flexure_travel_m: f64,
    pub shut_m: f64,
    pub open_m: f64,
    body_half_width_m: f64,
    /// The servo turns a drum, which moves both pads.
    drum_radius_m: f64,
}

impl Jaws {
    /// The angle of their servo that leaves `gap_m` between unloaded pads.
    pub fn angle_rad(&self, gap_m: f64) -> f64 {
        (gap_m - (self.shut_m + self.open_m) / 2.0) / (2.0 * self.drum_radius_m)
    }

    pub fn gap_m(&self, angle_rad: f64) -> f64 {
        (self.shut_m + self.open_m) / 2.0 + 2.0 * self.drum_radius_m * angle_rad
    }
}

impl Tool {
    /// The tool in `hardware/`.
    pub const DRAWN: Self = Self {
        mass_kg: 0.109,
        probe: Probe {
            reach_m: 0.095,
            // Thin enough to follow a block into its slot while 5 mm off.
            half_width_m: 0.002,
            // One encoder count at the tip then changes the force by less than a loose block's friction.
            spring_n_per_m: 100.0,
            travel_m: 0.015,
        },
        jaws: Jaws {
            reach_m: 0.085,
            pad_half_extents_m: Vector3::new(0.006, 0.002, 0.0045),
            pad_spring_n_per_m: 1000.0,
            flexure_n_per_m: [46000.0, 40.0, 40.0],
            // It holds a block level but lets it keep its own heading.
            flexure_nm_per_rad: [0.6, 13.0, 0.036],
            flexure_travel_m: 0.007,
            shut_m: 0.004,
            open_m: 0.036,
            body_half_width_m: 0.024,
            drum_radius_m: 0.014,
        },
        marker_side_m: 0.028,
        finger: None,
        // Room for the servo that works the jaws.
        standoff_m: 0.055,
        body_length_m: 0.055,
        body_half_thickness_m: 0.009,
        // To clear the platter at the bottom layer.
        body_raised_m: 0.005,
        card_half_side_m: 0.038,
        card_face_m: 0.027,
        card_thickness_m: 0.001,
    };

    /// The finger's spring is as the rods feel it, and its travel is the carriage's.
    pub const FINGER: Self = Self {
        mass_kg: 0.015,
        probe: Probe { reach_m: 0.05, half_width_m: 0.0015, spring_n_per_m: 60.0, travel_m: 0.009 },
        marker_side_m: 0.022,
        finger: Some(Finger::DRAWN),
        ..Self::NONE
    };

    /// It has no mass and no size.
    pub const NONE: Self = Self {
        mass_kg: 0.0,
        probe: Probe { reach_m: 0.0, half_width_m: 0.0, spring_n_per_m: 0.0, travel_m: 0.0 },
        jaws: Self::DRAWN.jaws,
        marker_side_m: 0.0,
        finger: None,
        standoff_m: 0.0,
        body_length_m: 0.0,
        body_half_thickness_m: 0.0,
        body_raised_m: 0.0,
        card_half_side_m: 0.0,
        card_face_m: 0.0,
        card_thickness_m: 0.0,
    };

    /// The last joint's angle while this end works.
    pub fn roll_rad(&self, end: ToolEnd) -> f64 {
        match end {
            _ if self.finger.is_some() => 0.0,
            ToolEnd::Jaws => -FRAC_PI_2,
            _ => FRAC_PI_2,
        }
    }

    /// The frame at an end's tip that is held level while it works at this height.
    pub fn tool_from_level(&self, end: ToolEnd, z_m: f64) -> Pose {
        let mut tip = self.tool_from_tip(end);
        tip.append_rotation_wrt_center_mut(&self.finger.map(|_| Finger::unpitch(z_m)).unwrap_or_default());
        tip
    }

    /// The probe's free tip, or the point between the pads: x forward and z up while this end works.
    pub fn tool_from_tip(&self, end: ToolEnd) -> Pose {
        if let Some(finger) = &self.finger {
            return finger.tool_from_tip(end, self.probe.reach_m);
        }
        let reach_m = if end == ToolEnd::Jaws { self.jaws.reach_m } else { self.probe.reach_m };
        end.tool_from_hub() * Pose::translation(reach_m, 0.0, 0.0)
    }

    /// How far an end's foremost part lies ahead of its tip frame.
    pub fn overhang_m(&self, end: ToolEnd) -> f64 {
        if end == ToolEnd::Jaws { self.jaws.pad_half_extents_m.x } else { 0.0 }
    }

    /// Where it sits on a flange whose x is the last joint's axis.
    pub fn flange_from_tool(&self) -> Pose {
        if let Some(finger) = &self.finger {
            return finger.flange_from_tool();
        }
        Pose::translation(self.standoff_m, 0.0, 0.0)
            * Pose::rotation(Vector3::x() * -self.roll_rad(ToolEnd::Jaws))
            * Pose::rotation(Vector3::y() * -FRAC_PI_4)
    }

    /// The two arms of the V, or what holds a finger, in the tool frame.
    pub fn body(&self) -> [Cuboid; 2] {
        if let Some(finger) = &self.finger {
            return finger.body();
        }
        let half = self.body_half_thickness_m;
        [(ToolEnd::Jaws, self.jaws.body_half_width_m), (ToolEnd::Probe, half)].map(|(end, half_width_m)| {
            let raised = end.tool_from_hub() * Pose::translation(0.0, 0.0, self.body_raised_m);
            Cuboid::between([-half, -half_width_m, -half], [self.body_length_m, half_width_m, half]).moved(&raised)
        })
    }

    /// The cards that carry the markers, in the tool frame.
    pub fn cards(&self) -> [Cuboid; 2] {
        if let Some(finger) = &self.finger {
            return finger.cards();
        }
        let (half, face) = (self.card_half_side_m, self.card_face_m);
        let card = Cuboid::between([-half, -face, -half], [half, self.card_thickness_m - face, half]);
        [ToolEnd::Jaws, ToolEnd::Probe].map(|end| card.moved(&end.tool_from_hub()))
    }

    /// Each marker's id and pose in the tool frame, with z out of the card. The four on the right-hand
    /// flank are 0–3 while the jaws work and 4–7 while the probe does.
    pub fn markers(&self) -> std::vec::IntoIter<(u32, Pose)> {
        if let Some(finger) = &self.finger {
            return finger.markers().into_iter();
        }
        let (half, face) = (self.card_half_side_m, self.card_face_m);
        let facing_right = UnitQuaternion::from_axis_angle(&Vector3::x_axis(), FRAC_PI_2);
        let poses = [ToolEnd::Jaws, ToolEnd::Probe].into_iter().flat_map(move |end| {
            [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(|(forward, up)| {
                end.tool_from_hub()
                    * Pose::from_parts(Vector3::new(forward * half, -face, up * half).into(), facing_right)
            })
        });
        Vec::from_iter((0..).zip(poses)).into_iter()
    }

    /// The probe's rod, in the probe's tip frame.
    pub fn rod(&self) -> Cuboid {
        let half = self.probe.half_width_m;
        Cuboid::between([self.body_length_m - self.probe.reach_m, -half, -half], [0.0, half, half])
    }

    /// The arm behind a pad, in the pad's own frame. It is thinner than the pad, so only the pad grips.
    pub fn pad_arm(&self) -> Cuboid {
        let pad = self.jaws.pad_half_extents_m;
        Cuboid::between([self.body_length_m - self.jaws.reach_m, -pad.y / 2.0, -pad.z], [-pad.x, pad.y / 2.0, pad.z])
    }

    /// Boxes in the tool frame around every part, with the jaws open.
    pub fn envelope(&self) -> [Cuboid; 6] {
        if self.finger.is_some() {
            let ([gripper, socket], [fixed, mut sliding]) = (self.body(), self.cards());
            sliding.half_extents_m.y += self.probe.travel_m;
            let [left, right] =
                [ToolEnd::LeftRod, ToolEnd::RightRod].map(|end| self.rod().moved(&self.tool_from_tip(end)));
            return [gripper, socket, fixed, sliding, left, right];
        }
        let Jaws { reach_m, pad_half_extents_m: pad, open_m, .. } = self.jaws;
        let half_width_m = open_m / 2.0 + 2.0 * pad.y;
        let jaws = Cuboid::between([self.body_length_m, -half_width_m, -pad.z], [reach_m + pad.x, half_width_m, pad.z]);
        let ([jaws_arm, probe_arm], [right_card, left_card]) = (self.body(), self.cards());
        [jaws_arm, probe_arm, right_card, left_card, jaws, self.rod().moved(&self.tool_from_tip(ToolEnd::Probe))]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_roll_puts_the_other_end_level_and_the_idle_one_down() {
        for (working, idle) in [(ToolEnd::Jaws, ToolEnd::Probe), (ToolEnd::Probe, ToolEnd::Jaws)] {
            let flange =
                Pose::rotation(Vector3::y() * FRAC_PI_4) * Pose::rotation(Vector3::x() * Tool::DRAWN.roll_rad(working));
            let tool = flange * Tool::DRAWN.flange_from_tool();
            assert!((tool * Tool::DRAWN.tool_from_tip(working)).rotation.angle() < 1e-7);
            assert!(((tool * Tool::DRAWN.tool_from_tip(idle)).rotation * Vector3::x() + Vector3::z()).norm() < 1e-9);
            let facing_right =
                Tool::DRAWN.markers().filter(|(_, marker)| ((tool * marker).rotation * Vector3::z()).y < -0.99);
            assert_eq!(facing_right.count(), 4);
        }
    }

    #[test]
    fn the_jaws_gap_and_angle_are_inverses() {
        assert!((Tool::DRAWN.jaws.gap_m(Tool::DRAWN.jaws.angle_rad(0.031)) - 0.031).abs() < 1e-12);
    }

    #[test]
    fn a_rod_goes_35_mm_into_a_face_before_anything_else_meets_it() {
        for (end, own) in [(ToolEnd::LeftRod, 4), (ToolEnd::RightRod, 5)] {
            let others = Tool::FINGER.envelope().into_iter().enumerate().filter(|&(part, _)| part != own);
            let corners = others.flat_map(|(_, part)| part.corners());
            let foremost_m = corners
                .map(|at| Tool::FINGER.tool_from_tip(end).inverse_transform_point(&at).x)
                .fold(f64::MIN, f64::max);
            assert!(foremost_m < -0.035, "{end:?} {foremost_m}");
        }
    }

    #[test]
    fn a_push_on_either_rod_reads_as_its_spring_times_its_retreat() {
        let finger = Tool::FINGER.finger.unwrap();
        for (end, slide_m) in [(ToolEnd::LeftRod, -0.002), (ToolEnd::RightRod, 0.002)] {
            let retreat_m = -(Tool::FINGER.tool_from_tip(end) * Vector3::x()).y * slide_m;
            assert!(retreat_m > 0.0 && (finger.force_n(end, 60.0, slide_m) - 60.0 * retreat_m).abs() < 1e-12);
        }
    }
}
