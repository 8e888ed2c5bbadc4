//! Moving the tool along straight lines, clear of the tower.

use std::f64::consts::TAU;

use arm::{Joints, MAX_AXES, ToolEnd};
use nalgebra::Vector3;

use super::{ApproachAxis, Motion, Step, TAKE_UP_PACE, Tilt};
use crate::control::trajectory::{Pace, Segment, Timing};
use crate::event::Fault;

/// In free air. The flexure then swings a held block by under a millimetre.
const FREE_PACE: Pace = Pace { speed: 0.24, acceleration: 1.0 };
/// Within reach of the tower but not touching it.
pub const NEAR_PACE: Pace = Pace { speed: 0.085, acceleration: 0.65 };
/// Between the tool and the circle that the tower sweeps.
const CLEARANCE_M: f64 = 0.010;
/// Joints are interpolated between points this far apart, which bends the line by under 0.02 mm.
const POINT_SPACING_M: f64 = 0.004;
/// The floating jaws swing sideways with a period of 0.34 s, and with a block in them of 0.52 s, and take seconds to stop.
/// Sideways moves are ramped over a fifth more than that.
const SWING_RAMP_S: f64 = 0.41;
const LADEN_SWING_RAMP_S: f64 = 0.62;
/// A slower stroke does not set the arm ringing.
const CREEPING_M_S: f64 = 0.02;
/// Hobby servos have been identified at 0.012 to 0.032.
const ROTOR_KG_M2: f64 = 0.025;
/// Enough points to check the sweep of a swap.
const SWAP_POINTS: usize = 24;

impl Motion {
    /// The foremost x at which a tip, and any block that it holds, lets the table turn.
    pub fn clear_x_m(&self, end: ToolEnd) -> f64 {
        let held_m =
            self.held().map(|block| block.pose.translation.x + block.half_extents_m.x - self.tool().jaws.reach_m);
        -(self.cx.control().obstacles.tower.radius_m() + CLEARANCE_M + held_m.unwrap_or(self.tool().overhang_m(end)))
    }

    /// Sets the tilt that the jaws take on their next move, unless that would put the axis out of their reach.
    pub fn tilt_jaws(&mut self, tilt: Tilt, axis: &ApproachAxis) {
        let before = std::mem::replace(&mut self.jaws_tilt, tilt);
        if !self.jaws_reach(axis.pose.translation.z) {
            self.jaws_tilt = before;
        }
    }

    /// Takes the tool to its park pose, out of the way of people and of the camera.
    pub async fn stand_back(&mut self) -> Step {
        let parked = self.tip_at(&self.rig.park_rad(), ToolEnd::Probe);
        self.travel(ToolEnd::Probe, parked.translation.vector, None).await
    }

    /// Backs away from the tower if need be, then takes `end` to a point clear of it while the table turns.
    pub async fn travel(&mut self, end: ToolEnd, target_m: Vector3<f64>, table_rad: Option<f64>) -> Step {
        self.back_clear().await?;
        let path = self.line(end, &target_m, FREE_PACE)?;
        self.check_clear(&path)?;
        self.end = end;
        self.follow_from_one_side(path);
        if let Some(angle_rad) = table_rad {
            self.turn_table(angle_rad);
        }
        self.finish().await
    }

    /// Draws the tool straight back, toward the arm's waist, until the table may turn.
    pub async fn back_clear(&self) -> Step {
        let tip_m = self.tip().translation.vector;
        let too_near_m = tip_m.x - self.clear_x_m(self.end);
        if too_near_m < CLEARANCE_M / 4.0 {
            return Ok(());
        }
        let outward = (tip_m - self.estimator().waist_m()).xy().push(0.0);
        self.stroke(tip_m - outward * too_near_m / outward.x, NEAR_PACE).await
    }

    /// Moves the working tip straight to a point. The caller answers for what is in the way.
    pub async fn stroke(&self, target_m: Vector3<f64>, pace: Pace) -> Step {
        self.start_stroke(target_m, pace)?;
        self.finish().await
    }

    pub fn start_stroke(&self, target_m: Vector3<f64>, pace: Pace) -> Step {
        let path = self.line(self.end, &target_m, pace)?;
        self.follow(path);
        Ok(())
    }

    /// A stroke with a sideways part, which must take up the backlash.
    pub async fn shift(&self, target_m: Vector3<f64>, pace: Pace) -> Step {
        self.follow_from_one_side(self.line(self.end, &target_m, pace)?);
        self.finish().await
    }

    /// A straight path from here to `end` at a point, swapping ends on the way if need be.
    fn line(&self, end: ToolEnd, target_m: &Vector3<f64>, pace: Pace) -> Step<Segment<MAX_AXES>> {
        let unreachable = || Fault::OutOfReach { point_m: (*target_m).into() };
        let start_rad = self.joints_rad();
        let start_m = self.planned_tip().translation.vector;
        let length_m = (target_m - start_m).norm();
        let steps = ((length_m / POINT_SPACING_M) as usize).max(if end == self.end { 1 } else { SWAP_POINTS });
        let share = |step: usize| step as f64 / steps as f64;
        let mut points = vec![start_rad];
        for step in 0..=steps {
            let point_m = start_m.lerp(target_m, share(step));
            points.push(self.solve(self.end, &points[step], &point_m).ok_or_else(unreachable)?);
        }
        points.remove(0);
        // The present pose may be tilted otherwise, and the last may be the other end's: blend both in.
        let from_start = start_rad - points[0];
        let to_end = self.solve(end, &points[steps], target_m).ok_or_else(unreachable)? - points[steps];
        for (step, point) in points.iter_mut().enumerate() {
            *point += from_start.lerp(&to_end, share(step));
        }
        points[0] = start_rad;
        let mut path = Segment::through(points, self.joint_pace());
        let ramp_s = if pace.speed > CREEPING_M_S { self.ringing_period_s(&start_rad) } else { 0.0 };
        path.timing = path.timing.slower_of(Timing::new(length_m, pace)).ramped_over(ramp_s);
        Ok(path)
    }

    /// The longest at which the arm rings on its servos' droop, in this pose.
    fn ringing_period_s(&self, joints_rad: &Joints) -> f64 {
        let inertias_kg_m2 = self.estimator().nominal.link_poses(joints_rad).mass_matrix_kg_m2().diagonal();
        let droops_rad_per_nm = self.rig.per_joint(|joint| joint.droop_rad_per_nm);
        TAU * inertias_kg_m2.add_scalar(ROTOR_KG_M2).component_mul(&droops_rad_per_nm).max().sqrt()
    }

    /// Follows a path so that joints which gravity does not load finish moving upward, with their backlash taken up.
    fn follow_from_one_side(&self, mut path: Segment<MAX_AXES>) {
        let (goal_rad, undershoot_rad) = (path.end(), self.rig.per_joint(|joint| joint.take_up_rad));
        let steps = (path.points.len() - 1) as f64;
        for (step, point) in path.points.iter_mut().enumerate() {
            *point -= undershoot_rad * (step as f64 / steps);
        }
        let take_up = Segment::through(vec![path.end(), goal_rad], TAKE_UP_PACE);
        let ramp_s = match self.end {
            ToolEnd::Probe => 0.0,
            ToolEnd::Jaws if self.held().is_some() => LADEN_SWING_RAMP_S,
            ToolEnd::Jaws => SWING_RAMP_S,
        };
        for mut segment in [path, take_up] {
            segment.timing = segment.timing.ramped_over(ramp_s);
            self.follow(segment);
        }
    }

    fn check_clear(&self, path: &Segment<MAX_AXES>) -> Step {
        let crowding_tower_m = self.crowding_tower();
        if path.points.iter().any(|joints_rad| crowding_tower_m(joints_rad) > 0.0) {
            return Err(Fault::TowerInTheWay.into());
        }
        if path.points.iter().any(|joints_rad| self.crowding_rig_m(joints_rad) > 0.0) {
            return Err(Fault::RigInTheWay.into());
        }
        Ok(())
    }
}
