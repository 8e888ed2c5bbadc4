//! The printed markers: a board that lies on the platter, and the tool's two cards.

use arm::{Tool, ToolEnd};
use nalgebra::Point3;
use perception::live::Marker;
use tower::Pose;

use crate::MeasuredSection;

/// As large as four of them can be and still lie on the platter, with a white margin.
const SIDE_M: f64 = 0.034;
const PITCH_M: f64 = 0.045;
const FIRST_ID: u32 = 10;
const ON_A_CARD: usize = 4;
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

/// The tool's markers, where they were measured to be.
pub fn on_tool(tool: &Tool, measured: &MeasuredSection) -> impl Iterator<Item = Marker> + use<> {
    let offsets = measured.marker_shifts_m.into_iter().zip(measured.marker_turns_rad);
    centred_on_tool(tool, measured.print_scale).zip(offsets).map(|(marker, (shift_m, turn_rad))| Marker {
        tool_from_marker: marker.tool_from_marker * Pose::new(shift_m.into(), turn_rad.into()),
        ..marker
    })
}

/// Notes that a card's sheet lies off by `sheet`, about its middle, and that each of its markers lies off that by its curl.
pub fn displace(tool: &Tool, measured: &mut MeasuredSection, card: usize, sheet: &Pose, curls: [Pose; ON_A_CARD]) {
    let first = card * ON_A_CARD;
    let places: Vec<Pose> = tool.markers().skip(first).take(ON_A_CARD).map(|(_, pose)| pose).collect();
    let middle_m =
        places.iter().map(|place| place.translation.vector).sum::<nalgebra::Vector3<f64>>() / ON_A_CARD as f64;
    for (marker, (place, curl)) in (first..).zip(places.iter().zip(curls)) {
        let middle_from_marker = Pose::from_parts(middle_m.into(), place.rotation).inv_mul(place);
        let offset = middle_from_marker.inv_mul(&(sheet * middle_from_marker)) * curl;
        measured.marker_shifts_m[marker] = offset.translation.vector.into();
        measured.marker_turns_rad[marker] = offset.rotation.scaled_axis().into();
    }
}

/// Printed at this share of their size, and glued in the very middle of each card.
fn centred_on_tool(tool: &Tool, scale: f64) -> impl Iterator<Item = Marker> + use<> {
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
    centred_on_tool(tool, 1.0).filter(is_on_the_right)
}

/// Clockwise from the top left, in the frame of what carries the marker.
pub fn corners(marker: &Marker) -> [Point3<f64>; 4] {
    [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)]
        .map(|(right, up)| marker.tool_from_marker * (Point3::new(right, up, 0.0) * marker.side_m))
}
