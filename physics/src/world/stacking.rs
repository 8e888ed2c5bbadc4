//! Where blocks lie when a person has stacked them, before their weight has settled them.

use std::f64::consts::TAU;

use nalgebra::{Point3, UnitQuaternion, Vector3};
use rand::Rng;
use serde::{Deserialize, Serialize};
use tower::geometry::{upright, yaw_rad};
use tower::{BlockSet, BlockSize, Layout, PlacedBlock, Pose, SLOTS_PER_LAYER, Tower};

use crate::Block;
use crate::block::{Stream, bounded_normal, stream};
use crate::rigid::slab::{Face, Slab};
use crate::rigid::{Vector, frame_of};

/// Left between neighbours, so that their slight tilts do not wedge them.
const SIDE_GAP_PER_THICKNESS: f64 = 0.006;

/// How carelessly a tower is built. The figures are for classic blocks; lengths grow with the set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sloppiness {
    /// The farthest that the tower's axis lies from the platter's.
    pub off_centre_m: f64,
    pub position_sd_m: f64,
    pub yaw_sd_rad: f64,
}

impl Sloppiness {
    pub const NONE: Self = Self { off_centre_m: 0.0, position_sd_m: 0.0, yaw_sd_rad: 0.0 };
    pub const TYPICAL: Self = Self { off_centre_m: 0.003, position_sd_m: 0.0005, yaw_sd_rad: 0.3_f64.to_radians() };
}

/// Where a person means each block to go, bottom first, in a tower of any yaw.
pub(super) fn plan(set: BlockSet, sloppiness: Sloppiness, seed: u64) -> Tower {
    let random = &mut stream(seed, Stream::Building);
    let scale = set.size.length_m / BlockSize::CLASSIC.length_m;
    let yaw_rad = random.random_range(0.0..TAU);
    let (sin, cos) = random.random_range(0.0..TAU).sin_cos();
    let off_centre_m = sloppiness.off_centre_m * scale * random.random::<f64>().sqrt();
    let base = upright(Vector3::new(cos, sin, 0.0) * off_centre_m, yaw_rad);
    let mut tower = Tower::ideal(set.size, &Layout::full(set.layers()), &base);
    for block in &mut tower.blocks {
        let slip = Vector3::new(bounded_normal(random), bounded_normal(random), 0.0);
        block.pose *= upright(slip * sloppiness.position_sd_m * scale, sloppiness.yaw_sd_rad * bounded_normal(random));
    }
    tower
}

/// Lays each layer of slanted blocks squarely on the top faces of the one below.
pub(super) fn lean(plan: &mut Tower, blocks: &[Block]) {
    let mut lean_m = Vector3::zeros();
    for (layer, blocks) in plan.blocks.chunks_mut(SLOTS_PER_LAYER).zip(blocks.chunks(SLOTS_PER_LAYER)) {
        let half_slant_m = layer[0].pose * Vector3::y() * blocks[0].slant_m / 2.0;
        layer.iter_mut().for_each(|block| block.pose.translation.vector += lean_m + half_slant_m);
        lean_m += 2.0 * half_slant_m;
    }
}

/// Keeps each block's place and heading as seen from above, but parts neighbours that would overlap
/// and lowers each block onto the layer below.
pub(super) fn stack(blocks: &[Block], plan: &Tower) -> Vec<Pose> {
    let level = |placed: &PlacedBlock| upright(placed.pose.translation.vector, yaw_rad(&placed.pose));
    let mut poses: Vec<Pose> = plan.blocks.iter().map(level).collect();
    let mut order: Vec<usize> = (0..poses.len()).collect();
    order.sort_by_key(|&block| (plan.blocks[block].slot.layer, !plan.blocks[block].slot.is_centre()));
    for (done, &block) in order.iter().enumerate() {
        let slot = plan.blocks[block].slot;
        let mut supports = Vec::new();
        for &other in order[..done].iter().rev() {
            let other_slot = plan.blocks[other].slot;
            if other_slot.layer == slot.layer && other_slot.is_centre() {
                poses[block] = parted(&blocks[block], &poses[block], &blocks[other], &poses[other]);
            } else if other_slot.layer + 1 == slot.layer {
                supports.push((&blocks[other], poses[other]));
            }
        }
        poses[block] = lowered(&blocks[block], &poses[block], &supports, slot.layer == 0);
    }
    poses
}

/// Moves a side block away from its layer's centre block until they no longer overlap.
fn parted(side: &Block, pose: &Pose, centre: &Block, centre_pose: &Pose) -> Pose {
    let centre_pose = upright(centre_pose.translation.vector, yaw_rad(centre_pose));
    let relative = centre_pose.inv_mul(pose);
    let across = relative.rotation.inverse() * Vector3::y();
    // Sides that lean opposite ways meet at an edge.
    let clash_m = (centre.slant_m - across.y.signum() * side.slant_m).abs() / 2.0;
    let needed_m = centre.size.width_m / 2.0
        + clash_m
        + across.abs().dot(&side.size.half_extents_m())
        + SIDE_GAP_PER_THICKNESS * side.size.thickness_m;
    let push_m = (needed_m - relative.translation.y.abs()).max(0.0) * relative.translation.y.signum();
    centre_pose * Pose::translation(0.0, push_m, 0.0) * relative
}

/// Sets a block down on three points of its supports, or on the platter.
fn lowered(block: &Block, pose: &Pose, supports: &[(&Block, Pose)], on_platter: bool) -> Pose {
    let footprint = upright(pose.translation.vector.xy().push(0.0), yaw_rad(pose));
    let slab = Slab::of_block(block);
    let mut points: Vec<Vector> = Vec::new();
    if on_platter {
        points.extend(block.corners()[..4].iter().map(|corner| Vector::new(corner.x, corner.y, 0.0)));
    }
    for (support, support_pose) in supports {
        let (below, place) = (Slab::of_block(support), frame_of(&footprint.inv_mul(support_pose)));
        let mut top = below.outline(Face::TOP, &place);
        slab.trim(Face::TOP, &mut top);
        let bowed =
            |&corner: &Vector| place * Point3::from(below.bowed(place.inverse_transform_point(&corner.into()).coords));
        points.extend(top.corners().iter().map(|corner| bowed(corner).coords));
    }
    // From here on they are heights that the block's middle plane must clear.
    for point in &mut points {
        point.z -= slab.bowed(point.xy().push(-block.thickness_at_m(point.x, point.y) / 2.0)).z;
    }
    let highest_m = points.iter().map(|point| point.z).reduce(f64::max).unwrap_or(pose.translation.z);
    let (height_m, up) = resting_plane(&points).unwrap_or((highest_m, Vector::z()));
    let tilt = UnitQuaternion::from_scaled_axis(Vector3::new(-up.y, up.x, 0.0));
    footprint * Pose::from_parts([0.0, 0.0, height_m].into(), tilt)
}

/// The height at the origin and the normal of a triangle of points that covers the origin and has no point above it.
fn resting_plane(points: &[Vector]) -> Option<(f64, Vector)> {
    for (first, &a) in points.iter().enumerate() {
        for (second, &b) in points[..first].iter().enumerate() {
            for &c in &points[..second] {
                let normal = (b - a).cross(&(c - a));
                let covers = [(a, b), (b, c), (c, a)].iter().all(|(from, to)| from.cross(to).z * normal.z >= -1e-18);
                if covers && normal.z.abs() > 1e-6 {
                    let up = normal.normalize() * normal.z.signum();
                    if points.iter().all(|&point| up.dot(&(point - a)) < 1e-9) {
                        return Some((up.dot(&a) / up.z, up));
                    }
                }
            }
        }
    }
    None
}
