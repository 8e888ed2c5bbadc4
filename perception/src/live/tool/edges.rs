//! Measures the edges between a marker's cells, and fits the tool's pose to them.

use nalgebra::{Point2, Point3, SMatrix, SVector, Vector2, Vector3};
use tower::Pose;

use super::pattern::Pattern;
use crate::marker::MARKER_CELLS;
use crate::plane::{Plane, Window, median};

/// Samples across an edge, over two cells: edges of the same sense are never nearer than that.
const PROFILE: usize = 25;
/// An edge is weighed over this many samples each side of its steepest.
const EDGE_HALF_WIDTH: usize = 4;
/// In grey levels.
const LEAST_CONTRAST: f32 = 8.0;
/// An edge with less than this share of the usual contrast is something else.
const LEAST_CONTRAST_SHARE: f32 = 0.35;
/// How far the expected pose is trusted, and an edge. Neighbouring edges err together, hence the large figure.
const PRIOR_M: f64 = 0.02;
const PRIOR_RAD: f64 = 0.07;
const EDGE_PX: f64 = 0.4;
const SWELL_PX: f64 = 0.5;
const SLIDE_M: f64 = 0.01;
const FIT_STEPS: usize = 4;

/// A place on the boundary between a black cell and a white one, in the tool frame.
pub struct Edge {
    point: Point3<f64>,
    /// Each a cell long.
    to_white: Vector3<f64>,
    along: Vector3<f64>,
    pub inner: bool,
    slides: bool,
}

pub fn edges_of(pattern: &Pattern) -> Vec<Edge> {
    let mut edges = Vec::new();
    let cells = -1..MARKER_CELLS as isize;
    for (row, column) in cells.clone().flat_map(|row| cells.clone().map(move |column| (row, column))) {
        for (down, right) in [(0, 1), (1, 0)] {
            let white = pattern.is_white(row + down, column + right);
            if white == pattern.is_white(row, column) {
                continue;
            }
            let point = |row: isize, column: isize| pattern.point(row as f64, column as f64);
            let here = point(row, column);
            let (across, along) = (point(row + down, column + right) - here, point(row + right, column + down) - here);
            let inner = Pattern::is_inner(row, column) || Pattern::is_inner(row + down, column + right);
            let to_white = if white { across } else { -across };
            edges.push(Edge { point: here + across / 2.0, to_white, along, inner, slides: pattern.slides });
        }
    }
    edges
}

/// Where an edge was seen.
pub struct Crossing<'a> {
    pub edge: &'a Edge,
    pixel: Point2<f64>,
    /// Toward the white.
    normal: Vector2<f64>,
    contrast: f32,
}

/// The edges that show within most of a cell of where a fit puts them.
pub fn measure<'a>(picture: &Plane, window: &Window, edges: &'a [Edge], fit: &Fit) -> Vec<Crossing<'a>> {
    let mut crossings: Vec<_> = edges.iter().filter_map(|edge| cross(picture, window, edge, fit)).collect();
    let least = LEAST_CONTRAST_SHARE * median(crossings.iter().map(|crossing| crossing.contrast));
    crossings.retain(|crossing| crossing.contrast >= least);
    crossings
}

fn cross<'a>(picture: &Plane, window: &Window, edge: &'a Edge, fit: &Fit) -> Option<Crossing<'a>> {
    let (point, table_from_tool) = (fit.place(edge), fit.table_from_tool);
    let (pixel, across) = window.project_step(&point, &(table_from_tool * edge.to_white))?;
    let (_, along) = window.project_step(&point, &(table_from_tool * edge.along))?;
    let place = |sample: f64| pixel + across * (2.0 * sample / (PROFILE - 1) as f64 - 1.0);
    let mut levels = [0.0; PROFILE];
    for (sample, level) in levels.iter_mut().enumerate() {
        let place = place(sample as f64);
        *level = (picture.at(place - along * 0.14)? + picture.at(place + along * 0.14)?) / 2.0;
    }
    // The square undoes most of the tone curve, which would otherwise shift the edge toward the black.
    let light = levels.map(|level| level * level);
    let slope = |sample: &usize| light[sample + 1] - light[sample - 1];
    let steepest = (2..PROFILE - 2).max_by(|a, b| slope(a).total_cmp(&slope(b)))?;
    let (first, last) = (steepest.saturating_sub(EDGE_HALF_WIDTH), (steepest + EDGE_HALF_WIDTH).min(PROFILE - 1));
    let contrast = levels[last] - levels[first];
    let rises = (first..last).map(|sample| (sample as f32 + 0.5, (light[sample + 1] - light[sample]).max(0.0)));
    let (moment, rise) = rises.fold((0.0, 0.0), |(moment, total), (at, rise)| (moment + at * rise, total + rise));
    let normal = Vector2::new(-along.y, along.x).try_normalize(1e-9)?;
    let normal = normal * normal.dot(&across).signum();
    (contrast >= LEAST_CONTRAST).then(|| Crossing { edge, pixel: place(f64::from(moment / rise)), normal, contrast })
}

#[derive(Clone, Copy)]
pub struct Fit {
    pub table_from_tool: Pose,
    /// How far white seems to spread into black, by blur, glare or the printer.
    pub swell_px: f64,
    pub slide_m: f64,
}

impl Fit {
    fn place(&self, edge: &Edge) -> Point3<f64> {
        self.table_from_tool * (edge.point + Vector3::y() * self.slide_m * f64::from(edge.slides))
    }

    pub fn error_px(&self, window: &Window, crossing: &Crossing) -> f64 {
        let pixel = window.camera.project(&self.place(crossing.edge));
        pixel.map_or(f64::INFINITY, |pixel| crossing.normal.dot(&(crossing.pixel - pixel)) + self.swell_px)
    }

    /// Least squares in which errors well over `tolerance_px` hardly count.
    pub fn improve(&mut self, window: &Window, crossings: &[Crossing], expected: &Pose, tolerance_px: f64) {
        let camera = &window.camera;
        for _ in 0..FIT_STEPS {
            // The unknowns: a shift of the tool, a turn about its origin, both in the table frame, the swell and the slide.
            let origin = self.table_from_tool.translation.vector;
            let shift = expected.translation.vector - origin;
            let turn = (expected.rotation / self.table_from_tool.rotation).scaled_axis();
            let sigmas = [PRIOR_M, PRIOR_M, PRIOR_M, PRIOR_RAD, PRIOR_RAD, PRIOR_RAD, SWELL_PX, SLIDE_M];
            let mut normal = SMatrix::from_diagonal(&SVector::from(sigmas.map(|sigma| (EDGE_PX / sigma).powi(2))));
            let mut pull =
                normal * SVector::from([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, -self.swell_px, 0.0]);
            for crossing in crossings {
                let error = self.error_px(window, crossing);
                if !error.is_finite() {
                    continue;
                }
                let point = self.place(crossing.edge);
                let seen = camera.table_from_camera.inverse_transform_point(&point);
                let way = crossing.normal.component_mul(&Vector2::from(camera.intrinsics.focal_px)) / seen.z;
                let by_shift = camera.table_from_camera * way.push(-way.dot(&seen.coords.xy()) / seen.z);
                let by_turn = (point.coords - origin).cross(&by_shift);
                let by_slide = by_shift.dot(&(self.table_from_tool * Vector3::y())) * f64::from(crossing.edge.slides);
                let row = SVector::from([
                    by_shift.x, by_shift.y, by_shift.z, by_turn.x, by_turn.y, by_turn.z, -1.0, by_slide,
                ]);
                let weight = (1.0 + (error / tolerance_px).powi(2)).powi(-2);
                normal += row * row.transpose() * weight;
                pull += row * (weight * error);
            }
            let Some(step) = normal.cholesky().map(|normal| normal.solve(&pull)) else { return };
            self.table_from_tool.translation.vector += step.fixed_rows::<3>(0);
            self.table_from_tool.rotation =
                Pose::rotation(step.fixed_rows::<3>(3).into()).rotation * self.table_from_tool.rotation;
            self.swell_px += step[6];
            self.slide_m += step[7];
        }
    }
}
