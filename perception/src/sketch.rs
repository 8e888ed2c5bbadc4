//! Plain pictures of towers for tests: ray-cast boxes with shade, seams and noise.

use nalgebra::{Point2, Point3, Vector3};
use tower::geometry::upright;
use tower::{BlockSize, Cuboid, Layout, Pose, Slot, Tower};

use crate::jpeg::encode_jpeg;
use crate::{Camera, Intrinsics};

/// Samples to a pixel's side.
const FINE: usize = 2;

pub fn camera() -> Camera {
    let intrinsics = Intrinsics {
        width_px: 360,
        height_px: 480,
        focal_px: [600.0; 2],
        centre_px: [180.0, 240.0],
        distortion: [0.0; 5],
    };
    let (eye, target) = (Point3::new(-0.27, -0.24, 0.16), Point3::new(0.0, 0.0, 0.08));
    Camera { intrinsics, table_from_camera: Pose::face_towards(&eye, &target, &-Vector3::z()) }
}

/// A tower with gaps of every kind, whose blocks are a little out of place.
pub fn tower() -> Tower {
    let rows = ["###", "#.#", "###", ".##", "###", ".#.", "###", "##.", "###", ".#."];
    let filled =
        |(layer, row): (usize, &'static str)| row.match_indices('#').map(move |(index, _)| Slot::new(layer, index));
    let layout: Layout = rows.into_iter().enumerate().flat_map(filled).collect();
    let size = BlockSize { thickness_m: 0.0147, ..BlockSize::CLASSIC };
    let mut tower = Tower::ideal(size, &layout, &upright(Vector3::new(0.002, -0.001, 0.0), 0.15));
    for (index, block) in tower.blocks.iter_mut().enumerate() {
        block.pose *= Pose::translation(0.0006 * scatter(index), 0.0003 * block.slot.side(), 0.0);
    }
    tower
}

/// From -1 to 1, and the same for the same key.
fn scatter(key: usize) -> f64 {
    let mixed = (key as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40) as f64 / f64::from(1 << 23) - 1.0
}

/// The tower, turned with the platter, before a grey-blue wall.
pub fn jpeg(camera: &Camera, tower: &Tower, table_from_platter: &Pose) -> Vec<u8> {
    let (width, height) = (camera.intrinsics.width_px as usize, camera.intrinsics.height_px as usize);
    let mut samples = vec![(f64::MAX, Vector3::new(0.25, 0.2, 0.15)); width * height * FINE * FINE];
    for (index, block) in tower.blocks.iter().enumerate() {
        let cuboid = tower.cuboid(block).moved(table_from_platter);
        let corners = cuboid.corners().map(|corner| camera.project(&corner).unwrap());
        let span = |axis: usize, side: usize| {
            let at = corners.map(|corner| (corner[axis] + 0.5) * FINE as f64);
            at.into_iter().fold(f64::MAX, f64::min) as usize
                ..(side * FINE).min(at.into_iter().fold(0.0, f64::max) as usize + 1)
        };
        for (row, column) in span(1, height).flat_map(|row| span(0, width).map(move |column| (row, column))) {
            let pixel = Point2::new(column, row).map(|at| (at as f64 + 0.5) / FINE as f64 - 0.5);
            let sample = &mut samples[row * width * FINE + column];
            if let Some((depth_m, light)) =
                cast(camera, &pixel, &cuboid, table_from_platter).filter(|hit| hit.0 < sample.0)
            {
                *sample = (depth_m, Vector3::new(0.25, 0.5, 0.7) * light * (1.0 + 0.12 * scatter(index)));
            }
        }
    }
    let pixel = |at: usize| {
        let first = (at / width * width * FINE + at % width) * FINE;
        let light: Vector3<f64> =
            (0..FINE * FINE).map(|part| samples[first + part / FINE * width * FINE + part % FINE].1).sum();
        <[u8; 3]>::from(light.map(|sum| (255.0 * (sum / (FINE * FINE) as f64).sqrt() + 3.0 * scatter(at)) as u8))
    };
    encode_jpeg(&(0..width * height).flat_map(pixel).collect::<Vec<_>>(), width, 90).unwrap().to_vec()
}

/// The depth at which a pixel meets a block, and how much light there is.
fn cast(camera: &Camera, pixel: &Point2<f64>, cuboid: &Cuboid, table_from_platter: &Pose) -> Option<(f64, f64)> {
    let block_from_camera = cuboid.pose.inv_mul(&camera.table_from_camera);
    let (start, step) = (block_from_camera * Point3::origin(), block_from_camera * camera.intrinsics.ray(pixel));
    let half_m = cuboid.half_extents_m;
    let crossing = |axis: usize, side: f64| (side * half_m[axis].copysign(step[axis]) - start[axis]) / step[axis];
    let (depth_m, axis) = (0..3).map(|axis| (crossing(axis, -1.0), axis)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    if (0..3).any(|axis| crossing(axis, 1.0) < depth_m) {
        return None;
    }
    let hit = start + step * depth_m;
    let normal = cuboid.pose * Vector3::ith(axis, -step[axis].signum());
    let is_rim = (0..3).any(|other| other != axis && half_m[other] - hit[other].abs() < 0.0003);
    let in_tower = (table_from_platter * upright(Vector3::zeros(), 0.15)).inverse_transform_point(&(cuboid.pose * hit));
    let shade = 1.0 / (1.0 + 150.0 * (0.034 - in_tower.xy().coords.amax()).max(0.0));
    let lit = 0.7 + 0.3 * normal.dot(&Vector3::new(-0.2, -0.8, 0.55));
    Some((depth_m, lit * shade * if is_rim { 0.7 } else { 1.0 }))
}
