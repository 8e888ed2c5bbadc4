//! A grey picture, and where its pixels look.

use nalgebra::{Matrix3, Point2, Point3, Vector2, Vector3};
use tower::Cuboid;

use crate::jpeg::decode_grey;
use crate::{Camera, Frame, Region};

/// The camera as it appears to one region of its picture.
#[derive(Clone, Copy)]
pub struct Window {
    pub camera: Camera,
    pub width: usize,
    pub height: usize,
}

impl Window {
    pub fn new(camera: &Camera, region: &Region) -> Self {
        let (mut camera, shrink) = (*camera, region.shrink.max(1));
        let lens = &mut camera.intrinsics;
        for (axis, start_px) in [region.x_px, region.y_px].into_iter().enumerate() {
            lens.focal_px[axis] /= f64::from(shrink);
            lens.centre_px[axis] = (lens.centre_px[axis] - f64::from(start_px) + 0.5) / f64::from(shrink) - 0.5;
        }
        (lens.width_px, lens.height_px) = (region.width_px / shrink, region.height_px / shrink);
        Self { width: lens.width_px as usize, height: lens.height_px as usize, camera }
    }

    pub fn eye(&self) -> Point3<f64> {
        self.camera.table_from_camera.translation.vector.into()
    }

    /// The direction in which a pixel looks, in the table frame.
    pub fn ray(&self, pixel: &Point2<f64>) -> Vector3<f64> {
        self.camera.table_from_camera * self.camera.intrinsics.ray(pixel)
    }

    /// Pixels to a metre, across the line of sight at a point.
    pub fn scale_at(&self, point_m: &Point3<f64>) -> f64 {
        self.camera.intrinsics.focal_px[0] / self.camera.table_from_camera.inverse_transform_point(point_m).z.max(0.01)
    }

    /// A point's pixel, and how far that moves as the point moves by `step_m`.
    pub fn project_step(&self, point_m: &Point3<f64>, step_m: &Vector3<f64>) -> Option<(Point2<f64>, Vector2<f64>)> {
        let pixel = self.camera.project(point_m)?;
        Some((pixel, self.camera.project(&(point_m + step_m))? - pixel))
    }
}

pub fn inflated(cuboid: &Cuboid, by_m: f64) -> Cuboid {
    Cuboid { half_extents_m: cuboid.half_extents_m.add_scalar(by_m), ..*cuboid }
}

/// Boxes that may stand between the camera and a point.
pub struct Screens {
    eye: Point3<f64>,
    /// For each: the turn to its own axes, and its lowest and highest corners along them from the eye.
    boxes: Vec<(Matrix3<f64>, [Vector3<f64>; 2])>,
}

impl Screens {
    /// Each box is inflated by the margin.
    pub fn new(window: &Window, boxes: &[Cuboid], margin_m: f64) -> Self {
        let seen = |cuboid: &Cuboid| {
            let (eye, half_m) =
                (cuboid.pose.inverse_transform_point(&window.eye()), cuboid.half_extents_m.add_scalar(margin_m));
            (
                cuboid.pose.rotation.inverse().to_rotation_matrix().into_inner(),
                [-half_m - eye.coords, half_m - eye.coords],
            )
        };
        Self { eye: window.eye(), boxes: boxes.iter().map(seen).collect() }
    }

    pub fn hide(&self, point: &Point3<f64>) -> bool {
        let sight = point - self.eye;
        self.boxes.iter().any(|(turn, [low, high])| {
            let step = turn * sight;
            // Most lines end short of a box, or pass it, along one of its axes.
            if (0..3).any(|axis| step[axis].max(0.0) < low[axis] || step[axis].min(0.0) > high[axis]) {
                return false;
            }
            let (near, far) = (low.component_div(&step), high.component_div(&step));
            near.inf(&far).max().max(0.0) < near.sup(&far).min().min(1.0)
        })
    }
}

/// The middle value, or zero if there is none.
pub fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    let mut values: Vec<_> = values.into_iter().collect();
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}

#[derive(Clone)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

impl Plane {
    pub fn decode(frame: &Frame) -> Result<Self, String> {
        let values: Vec<_> = decode_grey(frame)?.into_iter().map(f32::from).collect();
        let width = (frame.region.width_px / frame.region.shrink) as usize;
        Ok(Self { width, height: values.len() / width, values })
    }

    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    /// Between pixels, or `None` outside them.
    #[inline]
    pub fn at(&self, pixel: Point2<f64>) -> Option<f32> {
        let (x, y) = (pixel.x as i32, pixel.y as i32);
        if !(pixel.x >= 0.0 && pixel.y >= 0.0 && (x as usize) < self.width - 1) {
            return None;
        }
        let square = self.values.get(y as usize * self.width + x as usize..)?.get(..self.width + 2)?;
        let (s, t) = ((pixel.x - f64::from(x)) as f32, (pixel.y - f64::from(y)) as f32);
        let along = |at: usize| square[at] * (1.0 - s) + square[at + 1] * s;
        Some(along(0) * (1.0 - t) + along(self.width) * t)
    }

    /// Blurred by weights of 1, 2 and 1 each way, but for a border of one pixel.
    pub fn smoothed(mut self) -> Self {
        let mut source = Vec::new();
        for step in [1, self.width] {
            source.clone_from(&self.values);
            let (Some(middle), Some(after)) = (source.get(step..), source.get(2 * step..)) else { continue };
            for (((value, before), middle), after) in self.values[step..].iter_mut().zip(&source).zip(middle).zip(after)
            {
                *value = 0.25 * (before + after) + 0.5 * middle;
            }
        }
        self
    }

    /// Each pixel averages four.
    pub fn halved(&self) -> Self {
        let (width, height) = (self.width / 2, self.height / 2);
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height {
            let pairs = self.row(2 * y).chunks_exact(2).zip(self.row(2 * y + 1).chunks_exact(2));
            values.extend(pairs.map(|(above, below)| (above[0] + above[1] + below[0] + below[1]) / 4.0));
        }
        Self { width, height, values }
    }
}
