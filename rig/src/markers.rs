//! The printed markers: a board that lies where the tower stands, and the tool's two cards.

use arm::{Tool, ToolEnd};
use nalgebra::{Point3, Vector3};
use perception::live::Marker;
use tower::Pose;

use crate::MeasuredSection;

/// As large as four of them can be and still lie on the platter, with a white margin.
const SIDE_M: f64 = 0.034;
const FIRST_ID: u32 = 10;

/// Four markers at the corners of a rectangle, on paper.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Board {
    half_pitch_m: [f64; 2],
    /// Of the paper, once it is cut out.
    pub half_m: [f64; 2],
}

impl Board {
    pub const ON_PLATTER: Self = Self { half_pitch_m: [0.0225; 2], half_m: [0.046; 2] };
    /// It stays on the desk, and the tower is built between its markers.
    pub const ON_DESK: Self = Self { half_pitch_m: [0.045, 0.072], half_m: [0.07, 0.097] };

    /// Printed at this share of their size. Their poses are from its middle, with z up.
    pub fn markers(self, scale: f64) -> impl Iterator<Item = Marker> {
        let [x_m, y_m] = self.half_pitch_m.map(|half_m| half_m * scale);
        let marker = move |(id, (x_m, y_m))| Marker {
            id,
            side_m: SIDE_M * scale,
            tool_from_marker: Pose::translation(x_m, y_m, 0.0),
            slides: false,
        };
        (FIRST_ID..).zip([(-x_m, y_m), (x_m, y_m), (-x_m, -y_m), (x_m, -y_m)]).map(marker)
    }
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
pub fn displace(
    tool: &Tool,
    measured: &mut MeasuredSection,
    card: usize,
    sheet: &Pose,
    mut curl: impl FnMut() -> Pose,
) {
    let (places, middle_m) = places_on(tool, card);
    for (marker, place) in (card * places.len()..).zip(&places) {
        let middle_from_marker = Pose::from_parts(middle_m.into(), place.rotation).inv_mul(place);
        let offset = middle_from_marker.inv_mul(&(sheet * middle_from_marker)) * curl();
        measured.marker_shifts_m[marker] = offset.translation.vector.into();
        measured.marker_turns_rad[marker] = offset.rotation.scaled_axis().into();
    }
}

/// The drawn poses of a card's markers, and their middle.
fn places_on(tool: &Tool, card: usize) -> (Vec<Pose>, Vector3<f64>) {
    let count = tool.markers().len() / tool.cards().len();
    let places: Vec<Pose> = tool.markers().skip(card * count).take(count).map(|(_, pose)| pose).collect();
    let middle_m = places.iter().map(|place| place.translation.vector).sum::<Vector3<f64>>() / count as f64;
    (places, middle_m)
}

/// Printed at this share of their size, and glued in the very middle of each card.
fn centred_on_tool(tool: &Tool, scale: f64) -> impl Iterator<Item = Marker> + use<> {
    let (side_m, cards) = (tool.marker_side_m * scale, [0, 1].map(|card| places_on(tool, card)));
    let middles_m = cards.into_iter().flat_map(|(places, middle_m)| std::iter::repeat_n(middle_m, places.len()));
    tool.markers().zip(middles_m).map(move |((id, mut tool_from_marker), middle_m)| {
        tool_from_marker.translation.vector = middle_m.lerp(&tool_from_marker.translation.vector, scale);
        Marker { id, side_m, tool_from_marker, slides: arm::Finger::carries(id) }
    })
}

/// The markers that face the camera while an end works.
pub fn card(tool: &Tool, end: ToolEnd) -> impl Iterator<Item = Marker> + use<> {
    let (tool_from_tip, shows_all) = (tool.tool_from_tip(end), tool.finger.is_some());
    let is_on_the_right =
        move |marker: &Marker| shows_all || tool_from_tip.inv_mul(&marker.tool_from_marker).translation.y < 0.0;
    centred_on_tool(tool, 1.0).filter(is_on_the_right)
}

/// Clockwise from the top left, in the frame of what carries the marker.
pub fn corners(marker: &Marker) -> [Point3<f64>; 4] {
    [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)]
        .map(|(right, up)| marker.tool_from_marker * (Point3::new(right, up, 0.0) * marker.side_m))
}
