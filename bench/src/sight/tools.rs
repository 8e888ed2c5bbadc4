//! The tool's tip from its markers.

use arm::{Tool, ToolEnd};
use nalgebra::{Point3, Vector3};
use perception::live::{Answer, Job};
use rand::Rng;
use serde::{Deserialize, Serialize};
use sim::render::{Material, Part};
use tower::Pose;

use super::eye::Eye;
use super::studio::{Studio, nudge, rod};

/// The most by which the expected pose is off.
const EXPECTED_M: f64 = 0.02;
const EXPECTED_RAD: f64 = 5.0 * std::f64::consts::PI / 180.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolTrial {
    /// A cable hung in front of the markers.
    pub partly_hidden: bool,
    /// `None` if the tool was not found. With the camera's true pose, and with the one from the survey.
    pub error_m: Option<f64>,
    pub surveyed_error_m: Option<f64>,
}

pub fn trial(studio: &mut Studio, surveyed: &mut Eye, partly_hidden: bool) -> ToolTrial {
    let rng = &mut studio.rng;
    studio.end = if rng.random_bool(0.5) { ToolEnd::Probe } else { ToolEnd::Jaws };
    let tip = [-0.09..-0.045, -0.03..0.03, 0.007..0.5].map(|range| rng.random_range(range));
    studio.tip = Pose::from(tip) * nudge(rng, 0.0, 0.02);
    let [shift_m, turn_rad] = [EXPECTED_M, EXPECTED_RAD].map(|most| rng.random_range(0.0..most));
    let (off, across) = (nudge(rng, shift_m, turn_rad), nudge(rng, 0.03, 0.0).translation.vector);
    let expected = studio.tool() * off;
    if partly_hidden {
        let eye = Point3::from(studio.camera.table_from_camera.translation.vector);
        let middle = (studio.tool() * Point3::origin() + across).lerp(&eye, 0.25);
        let half = Vector3::new(across.z, 0.0, 0.1);
        studio.extras =
            vec![Part { cuboid: rod(middle - half, middle + half, 0.005, 0.005), material: Material::Sleeve }];
    }
    let corners = Tool::DRAWN.markers().map(|(_, marker)| expected * marker * Point3::origin());
    let frame = studio.view(studio.region_around(corners, 0.04)).frame;
    studio.extras.clear();

    let job = Job::FindTool { frame, expected };
    let error_m = |answer| match answer {
        Answer::Tool(seen) => {
            let tip = seen.table_from_tool * Tool::DRAWN.tool_from_tip(studio.end);
            Some((tip.translation.vector - studio.tip.translation.vector).norm())
        }
        _ => None,
    };
    let (alone, surveyed) = (Eye::new(studio.camera).ask(&job), surveyed.ask(&job));
    ToolTrial { partly_hidden, error_m: error_m(alone), surveyed_error_m: error_m(surveyed) }
}
