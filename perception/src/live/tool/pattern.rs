//! One marker's cells, and where they lie on the tool.

use nalgebra::Point3;
use tower::Pose;

use crate::marker::MARKER_CELLS;

/// The cosine of the most that a marker may be turned from the camera, 75°.
const LEAST_FACING: f64 = 0.26;

pub struct Pattern {
    pub tool_from_marker: Pose,
    pub slides: bool,
    pub cell_m: f64,
    pub cells: [[bool; MARKER_CELLS]; MARKER_CELLS],
}

impl Pattern {
    /// The centre of a cell in the tool frame. Row and column -1 are the white margin.
    pub fn point(&self, row: f64, column: f64) -> Point3<f64> {
        let middle = (MARKER_CELLS - 1) as f64 / 2.0;
        self.tool_from_marker * (Point3::new(column - middle, middle - row, 0.0) * self.cell_m)
    }

    pub fn is_white(&self, row: isize, column: isize) -> bool {
        self.cells.get(row as usize).and_then(|cells| cells.get(column as usize)) != Some(&false)
    }

    pub fn is_inner(row: isize, column: isize) -> bool {
        [row, column].iter().all(|at| (1..MARKER_CELLS as isize - 1).contains(at))
    }

    pub fn faces(&self, eye: &Point3<f64>, table_from_tool: &Pose) -> bool {
        (table_from_tool * self.tool_from_marker).inverse_transform_point(eye).coords.normalize().z > LEAST_FACING
    }
}
