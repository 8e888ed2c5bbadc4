use nalgebra::{Point2, Point3, Vector2, Vector3};
use opencv::core::Mat;
use opencv::prelude::*;

use super::axes::axes;
use super::ladder::{Ladder, ladders};
use super::lines::{OrientationField, Segment};
use crate::sketch;

#[test]
fn a_straight_edge_is_found_at_any_angle() {
    const SIDE_PX: usize = 120;
    let centre = Point2::new(60.2, 59.7);
    for angle_rad in [-0.5_f64, 0.1, 0.3, 1.2] {
        let direction = Vector2::new(angle_rad.cos(), angle_rad.sin());
        let level = |at: usize| {
            let aside_px = direction.perp(&(Point2::new((at % SIDE_PX) as f64, (at / SIDE_PX) as f64) - centre));
            [(125.0 + 75.0 * aside_px.clamp(-1.0, 1.0)) as u8; 3]
        };
        let bytes: Vec<u8> = (0..SIDE_PX * SIDE_PX).flat_map(level).collect();
        let bgr = Mat::from_slice(&bytes).unwrap().reshape(3, SIDE_PX as i32).unwrap().try_clone().unwrap();
        let segments = OrientationField::of(&bgr).unwrap().segments();
        let longest = segments.iter().max_by(|a, b| a.length_px.total_cmp(&b.length_px)).unwrap();
        assert!(longest.length_px > 60.0 && direction.perp(&longest.direction).abs() < 0.03, "{longest:?}");
        assert!(direction.perp(&(longest.middle - centre)).abs() < 1.5, "{longest:?}");
    }
}

#[test]
fn a_ladder_is_followed_past_a_missing_rung_and_needs_four() {
    let rung = |step: u8| Segment {
        middle: Point2::new(100.0, 50.0 + 20.0 * f64::from(step)),
        direction: Vector2::new(1.0, 0.1).normalize(),
        length_px: 60.0,
    };
    let best = ladders(&[0, 1, 2, 3, 5, 6, 7].map(rung), 200, 1)[0];
    assert_eq!(best.above + best.below, 7);
    assert!((best.pitch_px - 20.0).abs() < 1e-6 && (best.slope - 0.1).abs() < 1e-6, "{best:?}");
    assert!(ladders(&[0, 1, 2].map(rung), 200, 1).is_empty());
}

#[test]
fn the_edges_of_two_faces_tell_which_way_is_up() {
    const HALF_M: f64 = 0.0375;
    const LAYER_M: f64 = 0.015;
    let camera = sketch::camera();
    let pixel = |[x, y]: [f64; 2], layer: u8| {
        camera.project(&Point3::new(x * HALF_M, y * HALF_M, f64::from(layer) * LAYER_M)).unwrap()
    };
    let segment = |from: Point2<f64>, to: Point2<f64>| Segment {
        middle: from.lerp(&to, 0.5),
        direction: (to - from).normalize() * (to.x - from.x).signum(),
        length_px: (to - from).norm(),
    };
    let [left, near, right] = [[-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
    let mut segments = Vec::new();
    for layer in 0..10 {
        segments.extend([left, right].map(|far| segment(pixel(near, layer), pixel(far, layer))));
        segments.extend([left, near, right].map(|corner| segment(pixel(corner, layer), pixel(corner, layer + 1))));
    }
    let (anchor, pitch_px) = (pixel(near, 5), (pixel(near, 5) - pixel(near, 6)).norm());
    let ladder = Ladder { anchor, slope: 0.0, pitch_px, above: 5, below: 5, score: 0.0 };
    let up = axes(&segments, &ladder, &camera.intrinsics, 1)[0] * Vector3::z();
    assert!((camera.table_from_camera * up).angle(&Vector3::z()) < 0.08, "{up}");
}
