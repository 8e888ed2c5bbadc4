//! Moving the tool along straight lines, clear of the tower.

use super::approach::PosedAxis;
use std::f64::consts::TAU;
use tower::Pose;
use tower::geometry::yaw_rad;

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
/// As shares of a joint's take-up: a move that leaves it where it is, and one too short for its link to coast.
const STILL_SHARE: f64 = 0.15;
const GENTLE_SHARE: f64 = 2.0;
/// A slower stroke does not set the arm ringing.
const CREEPING_M_S: f64 = 0.02;
/// Hobby servos have been identified at 0.012 to 0.032.
const ROTOR_KG_M2: f64 = 0.025;
/// Twice a rod's length, in those spacings.
const BACKING_STEPS: u32 = 25;
/// Enough points to check the sweep of a swap.
const SWAP_POINTS: usize = 24;

/// How far back a finger's path may bow, to get round the corner of a tower that does not turn.
const BOWS_M: [f64; 5] = [0.0, 0.02, 0.04, 0.06, 0.08];

impl Motion {
    /// The end that pushes along a run.
    pub fn end_for(&self, run: &PosedAxis) -> ToolEnd {
        match self.tool().finger {
            None => ToolEnd::Probe,
            Some(_) if yaw_rad(&run.table_from_axis) > 0.0 => ToolEnd::LeftRod,
            Some(_) => ToolEnd::RightRod,
        }
    }

    /// The point of a run at which the tip that pushes is clear of the tower.
    pub fn standoff_m(&self, run: &PosedAxis) -> Vector3<f64> {
        if self.can_turn_table() {
            return run.at_x(self.clear_x_m(ToolEnd::Probe), 0.0);
        }
        let corners = self.cx.control().obstacles.swept_by_tower().moved(&run.table_from_axis.inverse()).corners();
        run.at(corners.iter().map(|corner| corner.x).fold(0.0, f64::min) - CLEARANCE_M, 0.0)
    }

    /// The level direction of whichever of a finger's rods points at the tower.
    pub(super) fn along_rod(&self) -> Option<Vector3<f64>> {
        self.tool().finger?;
        let is_on_the_left = self.tip_at(&self.joints_rad(), ToolEnd::Probe).translation.y > 0.0;
        let rod = self.tip_at(&self.joints_rad(), if is_on_the_left { ToolEnd::RightRod } else { ToolEnd::LeftRod });
        Some((rod * Vector3::x()).xy().try_normalize(0.0)?.push(0.0))
    }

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
        let is_finger = self.tool().finger.is_some();
        if is_finger {
            self.end = end;
            let is_reversed = self.waist_direction() < 0.0;
            self.cx.control_mut().estimator.is_waist_reversed = is_reversed;
        }
        let clear_path = |bow_m: f64| {
            let path = self.path(end, &target_m, FREE_PACE, bow_m)?;
            self.check_clear(&path).map(|()| path)
        };
        let bows_m = BOWS_M.into_iter().skip(1).filter(|_| is_finger);
        let path =
            bows_m.fold(clear_path(BOWS_M[0]), |path, bow_m| path.or_else(|halt| clear_path(bow_m).or(Err(halt))))?;
        self.end = end;
        self.follow_from_one_side(path);
        if let Some(angle_rad) = table_rad {
            self.turn_table(angle_rad);
        }
        self.finish().await
    }

    /// Draws the tool straight back, along its rod or toward the arm's waist, until it is clear of the tower.
    pub async fn back_clear(&self) -> Step {
        let tip_m = self.tip().translation.vector;
        if let Some(forward) = self.along_rod() {
            let tower = self.cx.control().obstacles.swept_by_tower();
            let parts = self.boxes(&self.joints_rad());
            let is_clear = |back_m: &f64| {
                parts.iter().all(|part| part.moved(&Pose::from(forward * -*back_m)).gap_m(&tower) > CLEARANCE_M / 2.0)
            };
            let back_m = (0..BACKING_STEPS).map(|step| f64::from(step) * POINT_SPACING_M).find(is_clear);
            return match back_m.ok_or(Fault::TowerInTheWay)? {
                0.0 => Ok(()),
                back_m => {
                    self.stroke(
                        self.planned_tip().translation.vector - forward * (back_m + CLEARANCE_M / 2.0),
                        NEAR_PACE,
                    )
                    .await
                }
            };
        }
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
        let path = self.path(self.end, &target_m, pace, 0.0)?;
        self.follow(path);
        Ok(())
    }

    /// A stroke with a sideways part, which must take up the backlash.
    pub async fn shift(&self, target_m: Vector3<f64>, pace: Pace) -> Step {
        self.follow_from_one_side(self.path(self.end, &target_m, pace, 0.0)?);
        self.finish().await
    }

    /// A path from here to `end` at a point, swapping ends on the way if need be. It is straight, or bows back from the tower.
    fn path(&self, end: ToolEnd, target_m: &Vector3<f64>, pace: Pace, bow_m: f64) -> Step<Segment<MAX_AXES>> {
        let unreachable = || Fault::OutOfReach { point_m: (*target_m).into() };
        let start_rad = self.joints_rad();
        let start_m = self.planned_tip().translation.vector;
        let length_m = (target_m - start_m).norm() + 2.0 * bow_m;
        let steps = ((length_m / POINT_SPACING_M) as usize).max(if end == self.end { 1 } else { SWAP_POINTS });
        let share = |step: usize| step as f64 / steps as f64;
        let mut points = vec![start_rad];
        for step in 0..=steps {
            let (gone, left) = (share(step), 1.0 - share(step));
            // A bowed path sets out and arrives along the x axis.
            let across = if bow_m > 0.0 { gone * gone * (1.0 + 2.0 * left) } else { gone };
            let point_m = start_m.lerp(target_m, across) - Vector3::x() * 4.0 * gone * left * bow_m;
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

    /// The way in which the waist must finish: upward, unless it is about to push a rod the other way.
    fn waist_direction(&self) -> f64 {
        let waist = self.estimator().nominal.link_poses(&self.joints_rad()).jacobian(&Vector3::zeros())[(5, 0)];
        self.end.side().map_or(1.0, |side| side * waist.signum())
    }

    /// Follows a path so that joints which gravity does not load finish with their backlash taken up.
    fn follow_from_one_side(&self, mut path: Segment<MAX_AXES>) {
        let (start_rad, goal_rad) = (path.points[0], path.end());
        let mut undershoot_rad = self.rig.per_joint(|joint| joint.take_up_rad);
        let is_still = |joint: usize, from_rad: &Joints, to_rad: &Joints| {
            (to_rad[joint] - from_rad[joint]).abs() <= STILL_SHARE * undershoot_rad[joint]
        };
        // A joint that is taken up stays so if it keeps still, or goes gently on the same way.
        let taken_up_rad = self.taken_up_rad.replace(Some(goal_rad)).filter(|_| self.tool().finger.is_none());
        let stays_taken_up = Joints::from_fn(|joint, _| {
            let goes_on = (0.0..GENTLE_SHARE * undershoot_rad[joint]).contains(&(goal_rad[joint] - start_rad[joint]));
            let is_taken_up = taken_up_rad.is_some_and(|taken_up_rad| is_still(joint, &taken_up_rad, &start_rad));
            f64::from(is_taken_up && (goes_on || is_still(joint, &start_rad, &goal_rad)))
        });
        let is_straight_on = stays_taken_up.x > 0.0 && is_still(0, &start_rad, &goal_rad);
        undershoot_rad -= undershoot_rad.component_mul(&stays_taken_up);
        undershoot_rad.x *= self.waist_direction();
        let steps = (path.points.len() - 1) as f64;
        for (step, point) in path.points.iter_mut().enumerate() {
            *point -= undershoot_rad * (step as f64 / steps);
        }
        let swing_ramp_s = match self.end {
            ToolEnd::Probe | ToolEnd::LeftRod | ToolEnd::RightRod => 0.0,
            ToolEnd::Jaws if self.held().is_some() => LADEN_SWING_RAMP_S,
            ToolEnd::Jaws => SWING_RAMP_S,
        };
        let mut take_up = Segment::through(vec![path.end(), goal_rad], TAKE_UP_PACE);
        path.timing = path.timing.ramped_over(if is_straight_on { 0.0 } else { swing_ramp_s });
        take_up.timing = take_up.timing.ramped_over(if undershoot_rad.x == 0.0 { 0.0 } else { swing_ramp_s });
        self.follow(path);
        if undershoot_rad != Joints::zeros() {
            self.follow(take_up);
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
