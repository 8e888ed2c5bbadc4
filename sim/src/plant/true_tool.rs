//! The tool as a person has printed and glued it. Every size here is a guess.

use arm::{Tool, ToolEnd};
use nalgebra::Vector3;
use perception::live::Marker;
use rig::{MeasuredSection, markers};
use tower::{Cuboid, Pose};

use crate::errors::Dice;

/// Against the drawing, as shares. A spring's stiffness goes with the cube of its thickness.
const SPRING_SD: f64 = 0.15;
const PRINT_SD: f64 = 0.002;
const MASS_SD: f64 = 0.05;
/// A spring that is farther out than this share is printed again, as the manual asks.
const WORST_SPRING: f64 = 0.4;
/// Of the rod in its socket and the pads on their fingers.
const END_SD_M: [f64; 3] = [0.000_5; 3];
const END_SD_DEG: f64 = 0.5;
/// A sheet of four markers on its card: to its right, to its top and out of it, and then about each of those.
const SHEET_SD_M: [f64; 3] = [0.000_7, 0.000_7, 0.000_2];
const SHEET_SD_DEG: [f64; 3] = [0.4, 0.4, 1.2];
/// The paper curls, which tilts each marker and lifts it.
const CURL_SD_DEG: [f64; 3] = [0.6, 0.6, 0.0];

#[derive(Clone, Debug)]
pub struct TrueTool {
    pub drawn: Tool,
    /// The probe's and the jaws', or a finger's left and right.
    tips: [Pose; 2],
    pub carriage_kg: f64,
    pub probe_spring_n_per_m: f64,
    /// Over the drawn stiffness: the float's leaves, its hinges, and the fingers.
    pub leaves_share: f64,
    pub hinges_share: f64,
    pub fingers_share: f64,
    pub print_scale: f64,
    /// In the tool frame.
    pub cards: [Cuboid; 2],
    pub markers: Vec<Marker>,
}

impl TrueTool {
    /// What was not measured is as it was drawn.
    pub fn as_measured(drawn: Tool, measured: &MeasuredSection) -> Self {
        let longer = Pose::translation(measured.probe_reach_m - drawn.probe.reach_m, 0.0, 0.0);
        let markers: Vec<_> = markers::on_tool(&drawn, measured).collect();
        let mut cards = drawn.cards();
        // Each card lies just behind its markers, or it would hide them.
        for (card, own) in cards.iter_mut().zip(markers.chunks(markers.len() / 2)) {
            let corners =
                own.iter().flat_map(|marker| markers::corners(&Marker { side_m: 1.4 * marker.side_m, ..*marker }));
            let behind = Vector3::ith(card.half_extents_m.imin(), 1.0);
            let sunk_m = corners
                .map(|corner| card.pose.inverse_transform_point(&corner).coords.dot(&behind))
                .fold(f64::MIN, f64::max);
            card.pose *= Pose::from(behind * (sunk_m + card.half_extents_m.min()));
        }
        Self {
            drawn,
            tips: match drawn.finger {
                Some(_) => [ToolEnd::LeftRod, ToolEnd::RightRod].map(|end| drawn.tool_from_tip(end) * longer),
                None => [drawn.tool_from_tip(ToolEnd::Probe) * longer, drawn.tool_from_tip(ToolEnd::Jaws)],
            },
            carriage_kg: drawn.finger.map_or(0.0, |finger| finger.carriage_kg),
            probe_spring_n_per_m: measured.probe_spring_n_per_m,
            leaves_share: 1.0,
            hinges_share: 1.0,
            fingers_share: 1.0,
            print_scale: measured.print_scale,
            cards,
            markers,
        }
    }

    /// `shrunk` multiplies the size at which its markers were printed.
    pub fn by_hand(drawn: Tool, shrunk: f64, dice: &mut Dice) -> Self {
        let mut built = MeasuredSection::as_drawn(&drawn);
        built.print_scale = shrunk * (1.0 + dice.normal(PRINT_SD));
        for card in 0..2 {
            let sheet = Pose::new(dice.normals(SHEET_SD_M), dice.normals(SHEET_SD_DEG.map(f64::to_radians)));
            let curl = || {
                let tilt_rad = dice.normals(CURL_SD_DEG.map(f64::to_radians));
                Pose::new(Vector3::z() * tilt_rad.norm() * drawn.marker_side_m / 2.0, tilt_rad)
            };
            markers::displace(&drawn, &mut built, card, &sheet, curl);
        }
        let mut tool = Self::as_measured(drawn, &built);
        for end in &mut tool.tips {
            *end *= Pose::new(dice.normals(END_SD_M), dice.normals([END_SD_DEG.to_radians(); 3]));
        }
        for stiffness in
            [&mut tool.probe_spring_n_per_m, &mut tool.leaves_share, &mut tool.hinges_share, &mut tool.fingers_share]
        {
            *stiffness *= 1.0 + dice.normal(SPRING_SD).clamp(-WORST_SPRING, WORST_SPRING);
        }
        tool.carriage_kg *= 1.0 + dice.normal(MASS_SD);
        tool
    }

    /// With its springs at rest.
    pub fn tool_from_tip(&self, end: ToolEnd) -> Pose {
        match end {
            ToolEnd::Probe | ToolEnd::Jaws if self.drawn.finger.is_some() => self.drawn.tool_from_tip(end),
            ToolEnd::Probe | ToolEnd::LeftRod => self.tips[0],
            ToolEnd::Jaws | ToolEnd::RightRod => self.tips[1],
        }
    }
}
