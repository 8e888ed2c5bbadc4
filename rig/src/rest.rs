//! The two poses in which the arm waits: parked before the tower, and on its rest to one side.

use arm::{Arm, Joints};
use nalgebra::{Point3, Vector3};
use tower::Cuboid;
use tower::geometry::upright;

use super::{BASEBOARD_Z_M, Rig};

/// The waist swings this share of the way back from the rest before any other joint moves. The camera then sees the tool.
const SWUNG_SHARE: f64 = 2.0 / 3.0;
/// The shelf of `hardware/rest.scad`, from the wrist's joint: along its link, and below that.
const CAUGHT_AT_M: f64 = 0.02;
const BELOW_WRIST_M: f64 = 0.032;
/// From the middle of its front edge: back, toward the work, and away from it to the far side of the dowel.
const SHELF_M: [f64; 3] = [0.044, 0.03, 0.085];

/// How near its pose there an arm lies on a shelf, and one that was folded by hand.
const ON_SHELF_RAD: f64 = 0.15;
const FOLDED_RAD: f64 = 0.4;

impl Rig {
    /// How far each joint of an arm that counts as on its rest may be from [`Self::rest_rad`].
    pub fn on_rest_rad(&self) -> f64 {
        if self.tool().finger.is_some() { FOLDED_RAD } else { ON_SHELF_RAD }
    }

    /// Where the arm lies while its torque is off.
    pub fn rest_rad(&self) -> Joints {
        self.per_joint(|joint| joint.rest_rad.unwrap_or(joint.park_rad))
    }

    /// The first pose off the rest, in which the camera sees the tool. A shelf is left by the waist alone; an arm with a
    /// finger needs none, and unfolds.
    pub fn beside_rest_rad(&self) -> Joints {
        if self.tool().finger.is_some() {
            return self.park_rad();
        }
        let rest_rad = self.rest_rad();
        rest_rad + Joints::x() * SWUNG_SHARE * (self.park_rad().x - rest_rad.x)
    }

    /// A box around the shelf and its dowel, down to the baseboard. None for a rig that gives its rest no place of its own.
    pub fn rest_shape(&self, arm: &Arm) -> Option<Cuboid> {
        if self.rest_rad() == self.park_rad() || self.tool().finger.is_some() {
            return None;
        }
        let wrist = arm.link_poses(&self.rest_rad()).link_boxes().nth(arm.axes.len() - 1)?;
        let along = wrist.pose.rotation * Vector3::x();
        let left = Vector3::z().cross(&along).try_normalize(0.0)?;
        let edge_m = (wrist.pose * Point3::new(CAUGHT_AT_M - wrist.half_extents_m.x, 0.0, 0.0)).coords
            + left.cross(&along) * BELOW_WRIST_M;
        let ([back_m, near_m, far_m], side) = (SHELF_M, edge_m.y.signum());
        let shape = Cuboid::between([-back_m, -side * near_m, BASEBOARD_Z_M - edge_m.z], [0.0, side * far_m, 0.0]);
        Some(shape.moved(&upright(edge_m, along.y.atan2(along.x))))
    }
}
