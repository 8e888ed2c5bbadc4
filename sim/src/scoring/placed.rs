//! Whether a block lies in a slot.

use std::f64::consts::{FRAC_PI_2, PI};

use nalgebra::Vector3;
use tower::geometry::{upright, wrap, wrap_to, yaw_rad};
use tower::{PlacedBlock, Pose, Slot, Tower};

/// How far from its slot a block may lie and count as placed.
#[derive(Clone, Copy)]
pub struct Leeway {
    /// Of its length, width and thickness.
    shares: [f64; 3],
    angle_deg: f64,
}

/// What is asked of the robot.
pub const SQUARELY: Leeway = Leeway { shares: [0.1, 0.3, 0.25], angle_deg: 10.0 };
/// People play on from any block that stays on top, so it is given to the nearest slot.
pub const ROUGHLY: Leeway = Leeway { shares: [0.4, 0.5, 0.5], angle_deg: 30.0 };

pub fn lies_in(tower: &Tower, slot: Slot, pose: &Pose, leeway: Leeway) -> Option<PlacedBlock> {
    let slot_pose = tower.pose_on_layer_below(slot)?;
    let off = slot_pose.inv_mul(pose);
    let allowed_m = tower.size.half_extents_m().component_mul(&Vector3::from(leeway.shares)) * 2.0;
    let square = wrap_to(yaw_rad(&off), PI).abs().to_degrees().max(tilt_deg(pose)) < leeway.angle_deg;
    let near = (off.translation.vector.abs() - allowed_m).max() < 0.0;
    (square && near).then(|| PlacedBlock { slot, pose: facing_like(pose, &slot_pose) })
}

pub fn tilt_deg(pose: &Pose) -> f64 {
    (pose.rotation * Vector3::z()).z.abs().min(1.0).acos().to_degrees()
}

pub fn is_backward(pose: &Pose, other: &Pose) -> bool {
    wrap(yaw_rad(pose) - yaw_rad(other)).abs() > FRAC_PI_2
}

/// A block looks the same either way round, so give it the heading nearer to another pose's.
pub fn facing_like(pose: &Pose, other: &Pose) -> Pose {
    upright(pose.translation.vector, yaw_rad(pose) + if is_backward(pose, other) { PI } else { 0.0 })
}
