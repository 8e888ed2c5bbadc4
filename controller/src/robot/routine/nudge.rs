//! Whether each joint turns the way that the rig file says, found before the arm leaves the side of its rest.

use std::time::Duration;

use arm::Joints;
use calibration::{Shot, Subject};
use nalgebra::{DVector, Point3, Vector3};
use perception::Region;
use rig::Protocol;

use super::{Robot, Step, refuse};
use crate::motion::Pace;
use crate::sight::region_around;

/// An arm on its rest reads this near its pose there, even before its zeros are known.
const ON_REST_RAD: f64 = 0.2;
const SINKING_TIME: Duration = Duration::from_millis(1500);
/// Well over any joint's play and droop, and under 20 mm at the tool.
const NUDGE_RAD: f64 = 0.05;
pub(super) const NUDGE_PACE: Pace = Pace { speed: 0.12, acceleration: 0.35 };
const SWING_PACE: Pace = Pace { speed: 0.3, acceleration: 0.35 };
/// The cosine between how the markers moved and how they should have, with a camera that is 5° off.
const ALIKE: f64 = 0.6;
/// Of the expected motion. Play takes the rest.
const LEAST_SHARE_MOVED: f64 = 0.25;
/// Around the markers, for a camera that is 5° off.
const NUDGE_VIEW_M: f64 = 0.14;

impl Robot {
    /// Nothing may move unless the arm's first so many joints are where the rig file says that they start.
    pub(super) fn check_on_rest(&self, joints: usize) -> Step {
        let measured_rad = self.body().servos.measured().arm_rad;
        let rest_rad = self.rig.rest_rad();
        let Some(off) = (measured_rad - rest_rad).iter().take(joints).position(|off_rad| off_rad.abs() > ON_REST_RAD)
        else {
            return Ok(());
        };
        let (joint, angle_rad, rest_rad) = (&self.rig.arm.joints[off], measured_rad[off], rest_rad[off]);
        let remedy = if (angle_rad + rest_rad).abs() < ON_REST_RAD {
            format!("the joint is reversed: set `reversed = {}` in its `servo`", !joint.servo.reversed)
        } else if self.rig.arm.protocol == Protocol::Feetech {
            "check that `arm.calibration` is this arm's latest LeRobot file".into()
        } else {
            "check that servo's id, and its `zero_counts`".into()
        };
        refuse(format!(
            "the {} reads {:.0}°, where the rest holds it at {:.0}°. Lay the arm on its rest with the probe forward, by hand \
             or with `jenga park`. If it lies so already, {remedy}.",
            joint.name,
            angle_rad.to_degrees(),
            rest_rad.to_degrees(),
        ))
    }

    /// Takes hold, lets the arm sink by whatever droop the rig file does not know of, and swings it into the camera's view.
    /// The waist alone is trusted for that, since a reversed one reads its rest angle backwards.
    pub(super) async fn hold_beside_rest(&mut self) -> Step {
        self.take_hold().await?;
        self.wait(SINKING_TIME).await?;
        self.swing_waist_to(self.rig.beside_rest_rad().x).await
    }

    pub(super) async fn lay_back_on_rest(&self) -> Step {
        self.swing_waist_to(self.rig.rest_rad().x).await?;
        self.release().await
    }

    async fn swing_waist_to(&self, angle_rad: f64) -> Step {
        let mut goal_rad = self.planned_rad();
        goal_rad.x = angle_rad;
        self.body().arm.go_to(goal_rad, SWING_PACE);
        self.settle().await
    }

    /// The part of the picture in which the tool should be, even by a rig file that was filled in by eye.
    pub(super) fn around_tool(&self, within_m: f64) -> Region {
        let joints_rad = self.planned_rad();
        let tool_m = self.body().model.table_from_tool(&joints_rad).translation.vector;
        self.around(tool_m, within_m)
    }

    pub(super) fn around(&self, point_m: Vector3<f64>, within_m: f64) -> Region {
        let corner = |side: f64| Point3::from(point_m + self.camera.table_from_camera * Vector3::new(side, side, 0.0));
        region_around(&self.camera, [corner(-within_m), corner(within_m)])
            .unwrap_or(Region::whole(&self.camera.intrinsics))
    }

    pub(super) fn planned_rad(&self) -> Joints {
        self.body().arm.at
    }

    pub(super) async fn shoot_tool_by_rest(&self) -> Step<Shot> {
        for region in [self.around_tool(NUDGE_VIEW_M), Region::whole(&self.camera.intrinsics)] {
            let shot = self.shoot_tool(region).await?;
            if !shot.markers.is_empty() {
                return Ok(shot);
            }
        }
        refuse(
            "the camera sees none of the tool's markers while the arm is beside its rest. Aim it as docs/rig.md shows, check \
             the `#rotate` in `camera.source` and the light, and glue on the cards from `jenga print`. On the rest the \
             probe must point level and forward.",
        )
    }

    /// A small step of one joint, in the direction that lifts the tool off its rest.
    pub(super) fn nudge_rad(&self, joint: usize) -> Joints {
        let (body, step_rad) = (self.body(), Joints::ith(joint, NUDGE_RAD));
        let height_m = |joints_rad: Joints| body.model.table_from_tool(&joints_rad).translation.z;
        if height_m(body.arm.at + step_rad) < height_m(body.arm.at - step_rad) - 0.001 { -step_rad } else { step_rad }
    }

    /// Moves one joint out and back, and compares what the camera saw with what its encoder said.
    pub(super) async fn check_direction(&self, joint: usize) -> Step {
        let (start_rad, step_rad) = (self.planned_rad(), self.nudge_rad(joint));
        let before = self.shoot_tool_by_rest().await?;
        self.body().arm.go_to(start_rad + step_rad, NUDGE_PACE);
        let after = self.shoot_tool_by_rest().await?;
        self.body().arm.go_to(start_rad, NUDGE_PACE);
        self.finish_moving().await?;

        let (before, after) = (before.shared_with(&after), after.shared_with(&before));
        let errors_px = |shot: &Shot, joints_rad: &Joints| {
            shot.errors_px(&self.camera, &self.body().model.nominal.link_poses(joints_rad).table_from_tool, 1.0)
        };
        let Subject::Tool { measured_rad, .. } = before.subject else { return Ok(()) };
        let seen_px = errors_px(&after, &measured_rad) - errors_px(&before, &measured_rad);
        let expected_px = |joint: usize| -> DVector<f64> {
            errors_px(&before, &measured_rad) - errors_px(&before, &(measured_rad + Joints::ith(joint, step_rad.sum())))
        };
        let likeness = |joint: usize| seen_px.angle(&expected_px(joint)).cos();
        let (joints, name) = (&self.rig.arm.joints, &self.rig.arm.joints[joint].name);
        if seen_px.norm() <= LEAST_SHARE_MOVED * expected_px(joint).norm() {
            refuse(format!(
                "the tool hardly moved when the {name} did. Check that servo's id, and that its horn and the tool are tight."
            ))
        } else if likeness(joint) < -ALIKE {
            let reversed = !joints[joint].servo.reversed;
            refuse(format!(
                "the {name} turns the wrong way: the joint is reversed. Set `reversed = {reversed}` in its `servo`."
            ))
        } else if likeness(joint) < ALIKE {
            let other =
                (0..joints.len()).max_by(|&a, &b| likeness(a).abs().total_cmp(&likeness(b).abs())).unwrap_or(joint);
            refuse(format!(
                "the {name} (id {}) did not move the tool as it should; it looked most like the {}. Check the servos' ids, \
                 and that the camera is tight and stands as the rig file says.",
                joints[joint].servo.id, joints[other].name
            ))
        } else {
            Ok(())
        }
    }
}
