//! Moving the tool: along straight lines, clear of the tower, and finishing under the camera's eye.

use arm::{Joints, MAX_AXES, Tool, ToolEnd, solve_level};
use nalgebra::{Vector1, Vector3};
use tower::Pose;

use super::tilt::Tilt;
use super::{Robot, Step};
use crate::body::Halt;
use crate::motion::{Pace, Segment, Timing};

/// In free air. The flexure then swings a held block by under a millimetre.
pub const FREE_PACE: Pace = Pace { speed: 0.24, acceleration: 1.0 };
/// Within reach of the tower but not touching it.
pub const NEAR_PACE: Pace = Pace { speed: 0.085, acceleration: 0.65 };
/// Of what the arm can do, and so of what the guard allows.
const SHARE_OF_LIMITS: f64 = 2.0 / 3.0;
const JAWS_PACE: Pace = Pace { speed: 2.0, acceleration: 20.0 };
/// For a tower as built, a half turn in 2.3 s. One in 1 s moves no block of a sound tower, and one in 0.7 s slides them 5 mm.
const TABLE_PACE: Pace = Pace { speed: 1.8, acceleration: 4.5 };
/// Each layer left on its centre block alone is a pivot that a turn could twist, and slows the table by this share.
const CARE_PER_PIVOT: f64 = 0.08;

/// Between the tool and the circle that the tower sweeps.
const CLEARANCE_M: f64 = 0.010;
/// Joints are interpolated between points this far apart, which bends the line by under 0.02 mm.
const POINT_SPACING_M: f64 = 0.004;
/// Enough points to check the sweep of a swap.
const SWAP_POINTS: usize = 24;
/// Past this, whole counts and play make more corrections pointless.
const MAX_CORRECTIONS: usize = 3;

impl Robot {
    /// Where the working tip is believed to be.
    pub(super) fn tip(&self) -> Pose {
        let body = self.body();
        body.model.table_from_tool(&body.servos.commanded().arm_rad) * Tool::DRAWN.tool_from_tip(self.end)
    }

    /// Where the path has put it, which is not rounded to whole counts.
    pub(super) fn planned_tip(&self) -> Pose {
        let body = self.body();
        body.model.table_from_tool(&body.arm.at) * Tool::DRAWN.tool_from_tip(self.end)
    }

    pub(super) fn joint_pace(&self) -> Pace {
        let arm = &self.rig.arm;
        Pace {
            speed: arm.max_speed_rad_s * SHARE_OF_LIMITS,
            acceleration: arm.max_acceleration_rad_s2 * SHARE_OF_LIMITS,
        }
    }

    /// The foremost x at which a tip, and any block that it holds, lets the table turn.
    pub(super) fn clear_x_m(&self, end: ToolEnd) -> f64 {
        let body = self.body();
        let held_m =
            body.held.map(|block| block.pose.translation.x + block.half_extents_m.x - Tool::DRAWN.jaws.reach_m);
        -(body.tower.radius_m() + CLEARANCE_M + held_m.unwrap_or(Tool::DRAWN.overhang_m(end)))
    }

    pub(super) fn set_jaws(&self, gap_m: f64) {
        self.body().jaws.go_to(Vector1::new(Tool::DRAWN.jaws.angle_rad(gap_m)), JAWS_PACE);
    }

    /// Starts a turn. The tool must be clear.
    pub(super) fn turn_table(&self, angle_rad: f64) {
        let travel_rad = self.rig.table_travel_rad();
        let pivots = self.tower().layout().layers().iter().filter(|&&layer| layer == [false, true, false]).count();
        let care = 1.0 + CARE_PER_PIVOT * pivots as f64;
        let pace = Pace { speed: TABLE_PACE.speed / care.sqrt(), acceleration: TABLE_PACE.acceleration / care };
        self.body().table.go_to(Vector1::new(angle_rad.clamp(-travel_rad, travel_rad)), pace);
    }

    /// Backs away from the tower if need be, then takes `end` to a point clear of it while the table turns.
    pub(super) async fn travel(&mut self, end: ToolEnd, target_m: Vector3<f64>, table_rad: Option<f64>) -> Step {
        self.back_clear().await?;
        let path = self.line(end, &target_m, FREE_PACE)?;
        self.check_clear(&path)?;
        self.end = end;
        self.follow_from_one_side(path);
        if let Some(angle_rad) = table_rad {
            self.turn_table(angle_rad);
        }
        self.finish_moving().await
    }

    /// Draws the tool straight back, toward the arm's waist, until the table may turn.
    pub(super) async fn back_clear(&self) -> Step {
        let tip_m = self.tip().translation.vector;
        let too_near_m = tip_m.x - self.clear_x_m(self.end);
        if too_near_m < CLEARANCE_M / 4.0 {
            return Ok(());
        }
        let outward = (tip_m - self.body().model.waist_m()).xy().push(0.0);
        self.stroke(tip_m - outward * too_near_m / outward.x, NEAR_PACE).await
    }

    /// Moves the working tip straight to a point. The caller answers for what is in the way.
    pub(super) async fn stroke(&self, target_m: Vector3<f64>, pace: Pace) -> Step {
        self.start_stroke(target_m, pace)?;
        self.finish_moving().await
    }

    pub(super) fn start_stroke(&self, target_m: Vector3<f64>, pace: Pace) -> Step {
        let path = self.line(self.end, &target_m, pace)?;
        self.body().arm.follow(path);
        Ok(())
    }

    /// A stroke with a sideways part, which must take up the play.
    pub(super) async fn shift(&self, target_m: Vector3<f64>, pace: Pace) -> Step {
        self.follow_from_one_side(self.line(self.end, &target_m, pace)?);
        self.finish_moving().await
    }

    /// Looks at the tool and corrects it until its tip is within `tolerance_m` of a nearby point, sideways and up.
    pub(super) async fn align(&self, target_m: Vector3<f64>, tolerance_m: f64) -> Step {
        self.see_tool().await?;
        for _ in 0..MAX_CORRECTIONS {
            if (self.tip().translation.vector - target_m).yz().amax() < tolerance_m {
                break;
            }
            self.shift(target_m, NEAR_PACE).await?;
            self.see_tool().await?;
        }
        Ok(())
    }

    /// The joints that put an end's tip at a point: the probe level, the jaws at their tilt.
    pub(super) fn solve(&self, end: ToolEnd, start_rad: &Joints, target_m: &Vector3<f64>) -> Option<Joints> {
        let model = &self.body().model;
        let held = self.rig.arm.joints.iter().position(|joint| Some(&joint.name) == self.rig.arm.held_joint.as_ref());
        let mut start_rad = *start_rad;
        start_rad[model.nominal.axes.len() - 1] = end.roll_rad();
        let tilt = if end == ToolEnd::Jaws { self.jaws_tilt } else { Tilt::LEVEL };
        let levelled = Tool::DRAWN.tool_from_tip(end) * tilt.rotation().inverse();
        solve_level(&model.nominal, held, &start_rad, target_m, |joints| model.table_from_tool(joints) * levelled)
    }

    /// A straight path from here to `end` at a point, swapping ends on the way if need be.
    fn line(&self, end: ToolEnd, target_m: &Vector3<f64>, pace: Pace) -> Step<Segment<MAX_AXES>> {
        let unreachable = || {
            let [x, y, z] = (target_m * 1e3).into();
            let point = format!("({x:.0}, {y:.0}, {z:.0}) mm");
            Halt::Fault(format!("the arm cannot reach {point}. Check `arm.base_position_m` against docs/rig.md."))
        };
        let start_rad = self.body().arm.at;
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
        path.timing = path.timing.slower_of(Timing::new(length_m, pace));
        Ok(path)
    }

    /// Follows a path so that joints which gravity does not load finish moving upward, with their play taken up.
    fn follow_from_one_side(&self, mut path: Segment<MAX_AXES>) {
        let (goal_rad, take_up_rad) = (path.end(), self.rig.per_joint(|joint| joint.take_up_rad));
        let advance_rad = goal_rad - path.points[0];
        let undershoot_rad =
            take_up_rad.zip_map(&advance_rad, |take_up, advance| if advance < take_up { take_up } else { 0.0 });
        let steps = (path.points.len() - 1) as f64;
        for (step, point) in path.points.iter_mut().enumerate() {
            *point -= undershoot_rad * (step as f64 / steps);
        }
        let arm = &mut self.body().arm;
        arm.follow(path);
        arm.go_to(goal_rad, self.joint_pace());
    }

    fn check_clear(&self, path: &Segment<MAX_AXES>) -> Step {
        let crowding_tower_m = self.crowding_tower();
        if path.points.iter().any(|joints_rad| crowding_tower_m(joints_rad) > 0.0) {
            let cause = "the arm has no clear way past the tower. Push in any block that sticks far out, and check that the tower stands in the middle of the platter.";
            return Err(Halt::Fault(cause.into()));
        }
        if path.points.iter().any(|joints_rad| self.crowding_rig_m(joints_rad) > 0.0) {
            let cause =
                "the tool would hit the baseboard or the arm itself. Check `arm.base_position_m` against docs/rig.md.";
            return Err(Halt::Fault(cause.into()));
        }
        Ok(())
    }
}
