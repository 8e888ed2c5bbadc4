//! The pinhole camera with OpenCV's lens model. Pixel centres lie on whole numbers.

use nalgebra::{Point2, Point3, Vector3};
use serde::{Deserialize, Serialize};
use tower::Pose;

/// Nothing nearer than this is in focus, and projecting it would divide by almost nothing.
const NEAREST_M: f64 = 0.005;
/// Fixed-point steps that undo a webcam's distortion to a thousandth of a pixel.
const UNDISTORT_STEPS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intrinsics {
    pub width_px: u32,
    pub height_px: u32,
    pub focal_px: [f64; 2],
    pub centre_px: [f64; 2],
    /// k1, k2, p1, p2, k3.
    pub distortion: [f64; 5],
}

impl Intrinsics {
    /// The pixel of a point in the camera's frame (z forward, x right, y down), unless it is behind.
    pub fn project(&self, point_m: &Point3<f64>) -> Option<Point2<f64>> {
        (point_m.z > NEAREST_M).then(|| {
            let (x, y) = (point_m.x / point_m.z, point_m.y / point_m.z);
            let (radial, [dx, dy]) = self.distortion_at(x, y);
            Point2::new(
                (x * radial + dx) * self.focal_px[0] + self.centre_px[0],
                (y * radial + dy) * self.focal_px[1] + self.centre_px[1],
            )
        })
    }

    /// The direction, with z = 1, in which a pixel looks.
    pub fn ray(&self, pixel: &Point2<f64>) -> Vector3<f64> {
        let seen_x = (pixel.x - self.centre_px[0]) / self.focal_px[0];
        let seen_y = (pixel.y - self.centre_px[1]) / self.focal_px[1];
        let (mut x, mut y) = (seen_x, seen_y);
        for _ in 0..UNDISTORT_STEPS {
            let (radial, [dx, dy]) = self.distortion_at(x, y);
            (x, y) = ((seen_x - dx) / radial, (seen_y - dy) / radial);
        }
        Vector3::new(x, y, 1.0)
    }

    /// The same camera, for its picture scaled to another size.
    pub fn resized(&self, width_px: u32, height_px: u32) -> Self {
        let scale = [f64::from(width_px) / f64::from(self.width_px), f64::from(height_px) / f64::from(self.height_px)];
        Self {
            width_px,
            height_px,
            focal_px: [0, 1].map(|axis| self.focal_px[axis] * scale[axis]),
            centre_px: [0, 1].map(|axis| (self.centre_px[axis] + 0.5) * scale[axis] - 0.5),
            distortion: self.distortion,
        }
    }

    /// The camera that would have taken this one's picture turned clockwise by quarter turns.
    pub(crate) fn turned(&self, turns: usize) -> Self {
        (0..turns % 4).fold(*self, |old, _| {
            let [k1, k2, p1, p2, k3] = old.distortion;
            Self {
                width_px: old.height_px,
                height_px: old.width_px,
                focal_px: [old.focal_px[1], old.focal_px[0]],
                centre_px: [f64::from(old.height_px) - 1.0 - old.centre_px[1], old.centre_px[0]],
                distortion: [k1, k2, p2, -p1, k3],
            }
        })
    }

    fn distortion_at(&self, x: f64, y: f64) -> (f64, [f64; 2]) {
        let [k1, k2, p1, p2, k3] = self.distortion;
        let r2 = x * x + y * y;
        let tangential = [2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x), p1 * (r2 + 2.0 * y * y) + 2.0 * p2 * x * y];
        (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3)), tangential)
    }
}

/// A camera standing somewhere.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub intrinsics: Intrinsics,
    pub table_from_camera: Pose,
}

impl Camera {
    /// The camera that would have taken this one's picture turned clockwise by quarter turns.
    pub(crate) fn turned(&self, turns: usize) -> Self {
        let roll = Pose::rotation(Vector3::z() * -(turns as f64) * std::f64::consts::FRAC_PI_2);
        Self { intrinsics: self.intrinsics.turned(turns), table_from_camera: self.table_from_camera * roll }
    }

    /// The pixel of a point in the table frame.
    pub fn project(&self, point_m: &Point3<f64>) -> Option<Point2<f64>> {
        self.intrinsics.project(&self.table_from_camera.inverse_transform_point(point_m))
    }
}
