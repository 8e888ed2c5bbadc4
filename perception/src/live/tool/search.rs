//! Finds a marker to a pixel or two, by sliding its expected look over the picture.

use nalgebra::{Point3, Vector2};
use tower::Pose;

use super::pattern::Pattern;
use crate::marker::MARKER_CELLS;
use crate::plane::{Plane, Window};

/// The tool may be 20 mm from where it is expected, and its markers a little more, since it may also be turned.
const REACH_M: f64 = 0.032;
/// The black border and white margin are the same on every marker, so the cells inside count for more.
const INNER_WEIGHT: f32 = 2.5;
/// Added to the variance of the grey levels, so that faint noise matches nothing.
const LEAST_VARIANCE: f32 = 25.0;
/// Bounds the work when the tool is expected right in front of the lens.
const MOST_REACH_PX: f64 = 150.0;

pub struct Match {
    /// From where the marker was expected.
    pub offset_px: Vector2<f64>,
    pub correlation: f32,
}

/// `halved` is the window's picture at half its size.
pub fn best_match(halved: &Plane, window: &Window, pattern: &Pattern, table_from_tool: &Pose) -> Option<Match> {
    let centre = table_from_tool * pattern.tool_from_marker * Point3::origin();
    let reach = (REACH_M * window.scale_at(&centre) / 2.0).min(MOST_REACH_PX).ceil() as isize;
    let side = 2 * reach as usize + 1;
    // For each offset, weighted sums of 1, the pattern (+1 or -1), the grey level, its square, and level times pattern.
    let mut sums: [Vec<f32>; 5] = std::array::from_fn(|_| vec![0.0; side * side]);
    let mut all_weight = 0.0;
    let cells = -1..=MARKER_CELLS as isize;
    for (row, column) in cells.clone().flat_map(|row| cells.clone().map(move |column| (row, column))) {
        let pixel = window.camera.project(&(table_from_tool * pattern.point(row as f64, column as f64)))?;
        let [x, y] = [pixel.x, pixel.y].map(|at| ((at - 0.5) / 2.0).round().clamp(-1e6, 1e6) as isize - reach);
        let weight = if Pattern::is_inner(row, column) { INNER_WEIGHT } else { 1.0 };
        let signed = if pattern.is_white(row, column) { weight } else { -weight };
        all_weight += weight;
        let within = |start: isize, size: usize| start.max(0)..(start + side as isize).min(size as isize);
        let columns = within(x, halved.width);
        for line in within(y, halved.height).filter(|_| !columns.is_empty()) {
            let levels = &halved.row(line as usize)[columns.start as usize..columns.end as usize];
            let first = (line - y) as usize * side + (columns.start - x) as usize;
            let [count, signs, total, squares, products] = sums.each_mut().map(|sum| &mut sum[first..][..levels.len()]);
            for (at, &level) in levels.iter().enumerate() {
                count[at] += weight;
                signs[at] += signed;
                total[at] += weight * level;
                squares[at] += weight * level * level;
                products[at] += signed * level;
            }
        }
    }
    let correlation = |at: usize| {
        let count = sums[0][at].max(1.0);
        let [sign, level, square, product] = [1, 2, 3, 4].map(|sum| sums[sum][at] / count);
        let spread = (square - level * level + LEAST_VARIANCE) * (1.0 - sign * sign).max(0.1);
        // A marker that is partly outside the picture has less to show for itself.
        (product - sign * level) / spread.sqrt() * (count / all_weight).sqrt()
    };
    let (at, correlation) = (0..side * side).map(|at| (at, correlation(at))).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let offset_px = Vector2::new(at % side, at / side).map(|steps| 2.0 * (steps as f64 - reach as f64));
    Some(Match { offset_px, correlation })
}
