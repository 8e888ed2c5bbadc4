//! The printed markers: a board that lies on the platter, and the tool's two cards.

use arm::{Tool, ToolEnd};
use nalgebra::Point3;
use perception::live::Marker;
use tower::Pose;

/// As large as four of them can be and still lie on the platter, with a white margin.
const SIDE_M: f64 = 0.034;
const PITCH_M: f64 = 0.045;
const FIRST_ID: u32 = 10;
/// Of the paper, once it is cut out.
pub const BOARD_HALF_SIDE_M: f64 = 0.046;

/// The board's markers, printed at this share of their size. Their poses are from its middle, with z up.
pub fn on_board(scale: f64) -> impl Iterator<Item = Marker> {
    let marker = move |(id, (right, up)): (u32, (f64, f64))| Marker {
        id,
        side_m: SIDE_M * scale,
        tool_from_marker: Pose::translation(right * PITCH_M * scale, up * PITCH_M * scale, 0.0),
    };
    (FIRST_ID..).zip([(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)]).map(marker)
}

/// The tool's markers, printed at this share of their size and glued in the middle of each card.
pub fn on_tool(tool: &Tool, scale: f64) -> impl Iterator<Item = Marker> + use<> {
    let side_m = tool.marker_side_m * scale;
    tool.markers().map(move |(id, mut tool_from_marker)| {
        // The middle of a card is the point of its plane that is nearest the tool's origin.
        let (centre_m, out) = (tool_from_marker.translation.vector, tool_from_marker * nalgebra::Vector3::z());
        tool_from_marker.translation.vector += (centre_m - out * out.dot(&centre_m)) * (scale - 1.0);
        Marker { id, side_m, tool_from_marker }
    })
}

/// The markers that face the camera while an end works.
pub fn card(tool: &Tool, end: ToolEnd) -> impl Iterator<Item = Marker> + use<> {
    let tool_from_tip = tool.tool_from_tip(end);
    let is_on_the_right = move |marker: &Marker| tool_from_tip.inv_mul(&marker.tool_from_marker).translation.y < 0.0;
    on_tool(tool, 1.0).filter(is_on_the_right)
}

/// Clockwise from the top left, in the frame of what carries the marker.
pub fn corners(marker: &Marker) -> [Point3<f64>; 4] {
    [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)]
        .map(|(right, up)| marker.tool_from_marker * (Point3::new(right, up, 0.0) * marker.side_m))
}
