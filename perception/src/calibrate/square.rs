//! A marker's black square in perspective: which marker it is, and exactly where.

use nalgebra::{Matrix2, Matrix3, Point2, SMatrix, SVector, Vector2};

use crate::marker::{MARKER_CELLS, marker_cells};
use crate::plane::{Plane, median};

/// In grey levels, between the black border and the white margin.
const LEAST_CONTRAST: f32 = 15.0;
/// Samples across an edge, which reach this share of a cell to each side.
const PROFILE: usize = 17;
const REACH_CELLS: f64 = 0.6;
/// Errors well over these hardly count, in each round of measuring and fitting.
const TOLERANCES_PX: [f64; 3] = [1.5, 0.6, 0.4];
/// A marker is partly hidden, and left out, if more of its edges are farther off than this.
const AGREES_PX: f64 = 0.6;
const LEAST_AGREEING_SHARE: f64 = 0.92;
const SLOPE_STEP_PX: f64 = 1e-3;

/// Clockwise in the picture.
#[derive(Clone, Copy)]
pub struct Square {
    pub corners_px: [Point2<f64>; 4],
}

/// From cells, counted right and down from the square's first corner, to pixels.
struct Perspective(Matrix3<f64>);

impl Perspective {
    fn pixel(&self, cell: Point2<f64>) -> Point2<f64> {
        self.0.transform_point(&(cell / MARKER_CELLS as f64))
    }
}

/// A place between a black cell and a white one, in cells.
struct Edge {
    middle: Point2<f64>,
    to_white: Vector2<f64>,
}

impl Square {
    fn perspective(&self) -> Option<Perspective> {
        let [a, b, c, d] = self.corners_px.map(|corner| corner.coords);
        let lean = Matrix2::from_columns(&[b - c, d - c]).try_inverse()? * (a - b + c - d);
        let columns = [(b - a + b * lean.x).push(lean.x), (d - a + d * lean.y).push(lean.y), a.push(1.0)];
        Some(Perspective(Matrix3::from_columns(&columns)))
    }

    /// The marker's id, and the same square beginning at the marker's top left.
    pub fn identify(mut self, picture: &Plane) -> Option<(u32, Self)> {
        for _ in 0..4 {
            let cells = self.read(picture)?;
            let mut known = (0..).map_while(|id| Some((id, marker_cells(id)?)));
            if let Some((id, _)) = known.find(|(_, pattern)| *pattern == cells) {
                return Some((id, self));
            }
            self.corners_px.rotate_left(1);
        }
        None
    }

    fn read(&self, picture: &Plane) -> Option<[[bool; MARKER_CELLS]; MARKER_CELLS]> {
        let (view, side) = (self.perspective()?, MARKER_CELLS as f64);
        let level = |right: f64, down: f64| picture.at(view.pixel(Point2::new(right, down)));
        let ring = |inset: f64| {
            let places = (0..MARKER_CELLS).map(|cell| cell as f64 + 0.5);
            let levels = places.flat_map(|at| [(at, inset), (at, side - inset), (inset, at), (side - inset, at)]);
            levels.map(|(right, down)| level(right, down)).collect::<Option<Vec<_>>>().map(median)
        };
        let (black, white) = (ring(0.5)?, ring(-0.55)?);
        // Halfway in light and not in grey levels, or a blurred black cell among white ones passes for white.
        let halfway = black.hypot(white) / std::f32::consts::SQRT_2;
        let is_white = |row: usize, column: usize| level(column as f64 + 0.5, row as f64 + 0.5) > Some(halfway);
        (white - black > LEAST_CONTRAST)
            .then(|| std::array::from_fn(|row| std::array::from_fn(|column| is_white(row, column))))
    }

    /// Fits the corners to the edges of all the marker's cells.
    pub fn sharpen(mut self, picture: &Plane, id: u32) -> Option<Self> {
        // The ninth unknown is how far white seems to spread into black, by blur, glare or the printer.
        let (edges, mut swell_px, mut agreeing) = (edges_of(id)?, 0.0, 0);
        for tolerance_px in TOLERANCES_PX {
            let nudged = |unknown: usize| {
                let mut square = self;
                square.corners_px[unknown / 2][unknown % 2] += SLOPE_STEP_PX;
                square.perspective()
            };
            let (view, others) = (self.perspective()?, (0..8).map(nudged).collect::<Option<Vec<_>>>()?);
            let (mut normal, mut pull) = (SMatrix::<f64, 9, 9>::identity() * 0.01, SVector::<f64, 9>::zeros());
            agreeing = 0;
            for edge in &edges {
                let Some((across, offset_px)) = edge.measure(picture, &view) else { continue };
                let (pixel, error_px) = (view.pixel(edge.middle), offset_px + swell_px);
                let slope = |other: &Perspective| across.dot(&(other.pixel(edge.middle) - pixel)) / SLOPE_STEP_PX;
                let row = SVector::<f64, 9>::from_iterator(others.iter().map(slope).chain([-1.0]));
                let weight = (1.0 + (error_px / tolerance_px).powi(2)).powi(-2);
                normal += row * row.transpose() * weight;
                pull += row * (weight * error_px);
                agreeing += usize::from(error_px.abs() < AGREES_PX);
            }
            let step = normal.cholesky()?.solve(&pull);
            (0..8).for_each(|unknown| self.corners_px[unknown / 2][unknown % 2] += step[unknown]);
            swell_px += step[8];
        }
        (agreeing as f64 >= LEAST_AGREEING_SHARE * edges.len() as f64).then_some(self)
    }
}

fn edges_of(id: u32) -> Option<Vec<Edge>> {
    let cells = marker_cells(id)?;
    let is_white =
        |row: isize, column: isize| cells.get(row as usize).and_then(|row| row.get(column as usize)) != Some(&false);
    let (mut edges, span) = (Vec::new(), -1..MARKER_CELLS as isize);
    for (row, column) in span.clone().flat_map(|row| span.clone().map(move |column| (row, column))) {
        for (down, right) in [(0, 1), (1, 0)] {
            let (step, white) = (Vector2::new(right as f64, down as f64), is_white(row + down, column + right));
            if white != is_white(row, column) {
                let middle = Point2::new(column as f64 + 0.5, row as f64 + 0.5) + step / 2.0;
                edges.push(Edge { middle, to_white: if white { step } else { -step } });
            }
        }
    }
    Some(edges)
}

impl Edge {
    /// The direction across the edge toward its white side, and how far that way it lies from where `view` puts it.
    fn measure(&self, picture: &Plane, view: &Perspective) -> Option<(Vector2<f64>, f64)> {
        let pixel = view.pixel(self.middle);
        let [step, along] =
            [self.to_white, self.to_white.yx()].map(|way| (view.pixel(self.middle + way * 0.1) - pixel) * 10.0);
        let place = |sample: f64| step * REACH_CELLS * (2.0 * sample / (PROFILE - 1) as f64 - 1.0);
        let mut light = [0.0; PROFILE];
        for (sample, light) in light.iter_mut().enumerate() {
            for aside in [-0.2, 0.0, 0.2] {
                *light += f64::from(picture.at(pixel + place(sample as f64) + along * aside)?);
            }
            // The square undoes most of the tone curve, which would otherwise shift the edge toward the black.
            *light *= *light;
        }
        let rises = (1..PROFILE).map(|sample| (sample as f64 - 0.5, (light[sample] - light[sample - 1]).max(0.0)));
        let (moment, rise) = rises.fold((0.0, 0.0), |(moment, total), (at, rise)| (moment + at * rise, total + rise));
        let across = Vector2::new(-along.y, along.x).try_normalize(1e-9)?;
        let across = across * across.dot(&step).signum();
        (light[PROFILE - 1] - light[0] > rise / 2.0).then(|| (across, across.dot(&place(moment / rise))))
    }
}
