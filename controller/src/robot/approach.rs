//! The straight lines along which blocks are pushed, pulled and placed.

use std::f64::consts::PI;

use nalgebra::{Translation3, Vector3};
use tower::geometry::{upright, wrap, yaw_rad};
use tower::{Pose, Slot};

/// A slot's line of travel.
#[derive(Clone, Copy, Debug)]
pub struct ApproachAxis {
    pub slot: Slot,
    /// Upright, at the block's centre, in the platter frame. Its x points away from the arm.
    pub pose: Pose,
}

impl ApproachAxis {
    pub fn new(slot: Slot, block: &Pose) -> Self {
        Self { slot, pose: upright(block.translation.vector, yaw_rad(block)) }
    }

    /// The same line, entered from its other end.
    pub fn reversed(self) -> Self {
        Self { pose: self.pose * upright(Vector3::zeros(), PI), ..self }
    }

    /// The same line, about a block that has slid along it.
    pub fn slid(self, along_m: f64) -> Self {
        Self { pose: self.pose * Translation3::new(along_m, 0.0, 0.0), ..self }
    }

    /// The axis of a block that has been seen again, entered from the same end as this one.
    pub fn through(self, block: &Pose) -> Self {
        let axis = Self::new(self.slot, block);
        if wrap(yaw_rad(block) - yaw_rad(&self.pose)).abs() < PI / 2.0 { axis } else { axis.reversed() }
    }

    /// A point of the platter frame, in the axis's.
    pub fn local_m(&self, point_m: &Vector3<f64>) -> Vector3<f64> {
        self.pose.inverse_transform_point(&(*point_m).into()).coords
    }
}

/// An axis as it lies with the table at some angle.
#[derive(Clone, Copy, Debug)]
pub struct PosedAxis {
    pub table_from_axis: Pose,
}

impl PosedAxis {
    /// The point this far ahead of the block's centre and this far above it.
    pub fn at(&self, along_m: f64, up_m: f64) -> Vector3<f64> {
        (self.table_from_axis * Pose::translation(along_m, 0.0, up_m)).translation.vector
    }

    /// The point of the axis that has this x in the table frame.
    pub fn at_x(&self, x_m: f64, up_m: f64) -> Vector3<f64> {
        self.at((x_m - self.table_from_axis.translation.x) / yaw_rad(&self.table_from_axis).cos(), up_m)
    }

    pub fn local_m(&self, tip: &Pose) -> Vector3<f64> {
        self.table_from_axis.inv_mul(tip).translation.vector
    }
}
