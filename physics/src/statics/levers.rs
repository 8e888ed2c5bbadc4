//! The arithmetic of an overlap's four corners.

use std::array::from_fn;

use nalgebra::Point2;

use super::banded::{Cell, Column};

/// The levers of four corners about the origin, laid out so that the compiler works on four numbers at once.
#[derive(Clone, Debug)]
pub(super) struct Levers {
    x: [f64; 4],
    y: [f64; 4],
    /// For each corner: 1, x and y.
    columns: [Column; 4],
}

impl Levers {
    pub fn new(corners: &[Point2<f64>; 4], origin: &Point2<f64>) -> Self {
        let at = corners.map(|corner| corner - origin);
        Self { x: at.map(|at| at.x), y: at.map(|at| at.y), columns: at.map(|at| [1.0, at.x, at.y, 0.0]) }
    }

    /// Of a plane, given by its height and slopes, at each corner.
    #[inline(always)]
    pub fn heights(&self, plane: Column) -> [f64; 4] {
        from_fn(|at| plane[0] + plane[1] * self.x[at] + plane[2] * self.y[at])
    }

    /// The total of four forces, and their moments.
    #[inline(always)]
    pub fn sum(&self, of: [f64; 4]) -> Column {
        let [a, b, c, d] = &self.columns;
        from_fn(|at| (a[at] * of[0] + b[at] * of[1]) + (c[at] * of[2] + d[at] * of[3]))
    }

    /// How four springs resist a rise and two tilts.
    #[inline(always)]
    pub fn moments(&self, stiffness: [f64; 4]) -> Cell {
        let about = |lever: &[f64; 4]| self.sum(from_fn(|at| stiffness[at] * lever[at]));
        [self.sum(stiffness), about(&self.x), about(&self.y)]
    }
}
