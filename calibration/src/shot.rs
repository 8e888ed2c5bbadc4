//! One picture of printed markers, and what the encoders said when it was taken.

use arm::{Joints, Tool};
use nalgebra::{DVector, Point2, Vector2};
use perception::Camera;
use perception::calibrate::SeenMarker;
use perception::live::Marker;
use rig::{MeasuredSection, markers};
use tower::Pose;

/// Stands for a corner that an estimate puts behind the camera.
const BEHIND_PX: f64 = 1e4;

#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Tool { measured_rad: Joints, commanded_rad: Joints },
    Board { table_rad: f64 },
}

#[derive(Clone, Debug)]
pub struct Shot {
    pub subject: Subject,
    /// Only the subject's own.
    pub markers: Vec<SeenMarker>,
}

/// The markers of the tool and of the board, each in its own subject's frame.
pub fn printed(tool: &Tool, board: markers::Board, measured: &MeasuredSection) -> Vec<Marker> {
    markers::on_tool(tool, measured).chain(board.markers(measured.print_scale)).collect()
}

impl Shot {
    pub fn new(rig: &rig::Rig, subject: Subject, mut markers: Vec<SeenMarker>) -> Self {
        let ids: Vec<u32> = match subject {
            Subject::Tool { .. } => rig.tool().markers().map(|(id, _)| id).collect(),
            Subject::Board { .. } => rig.board().markers(1.0).map(|marker| marker.id).collect(),
        };
        markers.retain(|seen| ids.contains(&seen.id));
        Self { subject, markers }
    }

    /// Each corner in the subject's frame, and where it was seen.
    pub fn corners(&self, printed: &[Marker]) -> Vec<(nalgebra::Point3<f64>, Point2<f64>)> {
        let pair = |seen: &SeenMarker| {
            let marker = printed.iter().find(|marker| marker.id == seen.id)?;
            Some(markers::corners(marker).into_iter().zip(seen.corners_px.map(Point2::from)))
        };
        self.markers.iter().filter_map(pair).flatten().collect()
    }

    /// From where each corner should be to where it was seen: eight numbers for each marker.
    pub fn errors_px(&self, camera: &Camera, table_from_subject: &Pose, printed: &[Marker]) -> DVector<f64> {
        let camera_from_subject = camera.table_from_camera.inv_mul(table_from_subject);
        let error = |(point, seen): (_, Point2<f64>)| -> [f64; 2] {
            camera
                .intrinsics
                .project(&(camera_from_subject * point))
                .map_or([BEHIND_PX; 2], |pixel| (seen - pixel).into())
        };
        DVector::from_vec(self.corners(printed).into_iter().flat_map(error).collect())
    }

    /// Which way the board points, roughly, if it lies on the platter.
    pub fn board_yaw_rad(&self, camera: &Camera) -> f64 {
        let on_platter = |pixel: [f64; 2]| {
            let ray = camera.table_from_camera * camera.intrinsics.ray(&pixel.into());
            -ray.xy() * camera.table_from_camera.translation.z / ray.z
        };
        let rightward = |seen: &SeenMarker| {
            let [a, b, c, d] = seen.corners_px.map(on_platter);
            let up = a + b - c - d;
            b + c - a - d + Vector2::new(up.y, -up.x)
        };
        let sum: Vector2<f64> = self.markers.iter().map(rightward).sum();
        sum.y.atan2(sum.x)
    }

    /// This shot with only the markers that the other has too.
    pub fn shared_with(&self, other: &Self) -> Self {
        let is_shared = |seen: &&SeenMarker| other.markers.iter().any(|same| same.id == seen.id);
        Self { markers: self.markers.iter().filter(is_shared).copied().collect(), ..*self }
    }
}

/// How far the markers that show in both shots have moved in the picture. It is the median, since a corner that the
/// tool or its shadow grazes is found a little aside.
pub fn median_shift_px(before: &Shot, after: &Shot) -> Option<Vector2<f64>> {
    let corners = |seen: &SeenMarker| {
        let then = after.markers.iter().find(|same| same.id == seen.id)?;
        Some(then.corners_px.into_iter().zip(seen.corners_px).map(|(to, from)| Vector2::from(to) - Vector2::from(from)))
    };
    let mut shifts_px: Vec<_> = before.markers.iter().filter_map(corners).flatten().collect();
    let mut median = |axis: usize| {
        shifts_px.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        shifts_px.get(shifts_px.len() / 2).map(|shift_px| shift_px[axis])
    };
    Some(Vector2::new(median(0)?, median(1)?))
}
