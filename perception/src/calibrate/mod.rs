//! Finds printed markers from nothing, for a camera and an arm that are not yet known.

mod outline;
mod square;

use serde::{Deserialize, Serialize};

use crate::Frame;
use crate::plane::Plane;
use square::Square;

/// A marker that shows whole.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenMarker {
    pub id: u32,
    /// Of the black square, clockwise from its top left, in the camera's whole picture.
    pub corners_px: [[f64; 2]; 4],
}

/// In the order of their ids. An id that shows twice is left out, since either could be a reflection.
pub fn find_markers(frame: &Frame) -> Result<Vec<SeenMarker>, String> {
    let mut markers = markers_in(&Plane::decode(frame)?).map_err(|error| error.to_string())?;
    let (region, shrink) = (frame.region, f64::from(frame.region.shrink));
    for corner in markers.iter_mut().flat_map(|marker| &mut marker.corners_px) {
        for (at_px, start_px) in corner.iter_mut().zip([region.x_px, region.y_px]) {
            *at_px = (*at_px + 0.5) * shrink - 0.5 + f64::from(start_px);
        }
    }
    Ok(markers)
}

fn markers_in(picture: &Plane) -> opencv::Result<Vec<SeenMarker>> {
    let measure = |rough: Square| {
        let (id, upright) = rough.identify(picture)?;
        Some(SeenMarker { id, corners_px: upright.sharpen(picture, id)?.corners_px.map(Into::into) })
    };
    let mut markers: Vec<_> = outline::dark_squares(picture)?.into_iter().filter_map(measure).collect();
    markers.sort_by_key(|marker| marker.id);
    Ok(markers.chunk_by(|a, b| a.id == b.id).filter(|same| same.len() == 1).map(|same| same[0]).collect())
}

#[cfg(test)]
mod tests {
    use nalgebra::Point2;

    use super::*;
    use crate::marker::marker_cells;

    /// A marker on white paper, sheared and turned, with 25 samples to a pixel.
    fn picture_of(id: u32, origin: Point2<f64>, right: [f64; 2], down: [f64; 2]) -> Plane {
        let cells = marker_cells(id).unwrap();
        let to_cells = nalgebra::Matrix2::new(right[0], down[0], right[1], down[1]).try_inverse().unwrap() * 6.0;
        let light = |x: f64, y: f64| {
            let cell = to_cells * (Point2::new(x, y) - origin);
            let inside = cell.min() >= 0.0 && cell.max() < 6.0;
            if inside && !cells[cell.y as usize][cell.x as usize] { 0.02 } else { 0.8 }
        };
        let level = |at: usize| {
            let offset = |step: usize| (step % 5) as f64 / 5.0 - 0.4;
            let samples =
                (0..25).map(|step| light((at % 160) as f64 + offset(step), (at / 160) as f64 + offset(step / 5)));
            255.0 * (samples.sum::<f32>() / 25.0).sqrt()
        };
        Plane { width: 160, height: 160, values: (0..160 * 160).map(level).collect() }
    }

    #[test]
    fn a_marker_is_named_and_measured_to_a_tenth_of_a_pixel_any_way_up() {
        for (id, turn) in [(0, 0.2_f64), (5, 1.9), (11, 3.3), (49, 5.0)] {
            let (sin, cos) = turn.sin_cos();
            let (origin, right, down) = (Point2::new(80.3, 79.6), [45.0 * cos, 30.0 * sin], [-45.0 * sin, 30.0 * cos]);
            let [marker] = markers_in(&picture_of(id, origin, right, down)).unwrap()[..] else { panic!("{id}") };
            assert_eq!(marker.id, id);
            for (seen, [across, along]) in
                marker.corners_px.iter().zip([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
            {
                let off = |axis: usize| seen[axis] - origin[axis] - across * right[axis] - along * down[axis];
                assert!(off(0).hypot(off(1)) < 0.1, "{id}: {} {}", off(0), off(1));
            }
        }
    }

    #[test]
    fn a_marker_cut_by_the_edge_is_left_out() {
        let cut = picture_of(3, Point2::new(125.0, 40.0), [45.0, 0.0], [0.0, 45.0]);
        assert_eq!(markers_in(&cut).unwrap(), []);
    }
}
