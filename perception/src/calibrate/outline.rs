//! Dark patches with four corners.

use nalgebra::{Point2, Vector2};
use opencv::core::{Mat, Point, Vector};
use opencv::imgproc;
use opencv::prelude::*;

use super::square::Square;
use crate::plane::Plane;

/// A pixel is dark if it is this many grey levels below the mean of a window a few cells wide.
const DARKER_BY: f64 = 10.0;
const WINDOW_PX: i32 = 25;
/// Three pixels to a cell.
const LEAST_SIDE_PX: f64 = 16.0;

pub fn dark_squares(picture: &Plane) -> opencv::Result<Vec<Square>> {
    let levels: Vec<u8> = picture.values.iter().map(|&level| level as u8).collect();
    let flat = Mat::from_slice(&levels)?;
    let (mut dark, mut outlines) = (Mat::default(), Vector::<Vector<Point>>::new());
    let (mean, inverted) = (imgproc::ADAPTIVE_THRESH_MEAN_C, imgproc::THRESH_BINARY_INV);
    let grey = flat.reshape(1, picture.height as i32)?;
    imgproc::adaptive_threshold(&grey, &mut dark, 255.0, mean, inverted, WINDOW_PX, DARKER_BY)?;
    imgproc::find_contours_def(&dark, &mut outlines, imgproc::RETR_LIST, imgproc::CHAIN_APPROX_NONE)?;
    let long = outlines.into_iter().filter(|outline| outline.len() as f64 > 3.0 * LEAST_SIDE_PX);
    let points = |outline: Vector<Point>| outline.iter().map(|at| Point2::new(at.x.into(), at.y.into())).collect();
    Ok(long.map(points).filter_map(|outline: Vec<_>| corners_of(&outline)).collect())
}

/// The ends of the longest diagonal, and the points farthest to each side of it.
fn corners_of(outline: &[Point2<f64>]) -> Option<Square> {
    let most =
        |score: &dyn Fn(&Point2<f64>) -> f64| outline.iter().max_by(|a, b| score(a).total_cmp(&score(b))).copied();
    let middle = outline.iter().map(|at| at.coords).sum::<Vector2<f64>>() / outline.len() as f64;
    let first = most(&|at| (at.coords - middle).norm_squared())?;
    let third = most(&|at| (at - first).norm_squared())?;
    let aside = |at: &Point2<f64>| (third - first).perp(&(at - first));
    let corners_px = [first, most(&|at| -aside(at))?, third, most(&aside)?];
    // OpenCV runs round a hole the other way.
    let is_outer = outline.windows(2).map(|pair| (pair[0] - first).perp(&(pair[1] - first))).sum::<f64>() < 0.0;
    let is_large = (0..4).all(|corner| (corners_px[corner] - corners_px[(corner + 1) % 4]).norm() >= LEAST_SIDE_PX);
    (is_outer && is_large).then_some(Square { corners_px })
}
