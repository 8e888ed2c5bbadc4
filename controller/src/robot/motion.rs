//! Where the arm, the jaws and the table are, and the plainest ways to move them.

use std::cell::{Cell, Ref};
use std::time::Duration;

use arm::{Joints, MAX_AXES, Tool, ToolEnd, solve_level};
use calibration::ArmEstimator;
use nalgebra::{Vector1, Vector3};
use perception::live::ToolSighting;
use rig::Rig;
use tower::{Cuboid, Pose};

use super::{Context, Step, Tilt};
use crate::control::joint_positions::JointPositions;
use crate::control::trajectory::{Pace, Segment};

/// Of what the arm can do, and so of what the guard allows.
const SHARE_OF_LIMITS: f64 = 2.0 / 3.0;
/// Steppers go exactly where they are sent, and so need less in reserve.
const STEPPERS_SHARE_OF_LIMITS: f64 = 0.85;
const JAWS_PACE: Pace = Pace { speed: 2.0, acceleration: 20.0 };
/// A Feetech servo has only a fifth of its voltage at the jaws, which limits its speed as well as its torque.
const FEETECH_JAWS_PACE: Pace = Pace { speed: 0.55, ..JAWS_PACE };
/// For a tower as built, a half turn in 2.3 s. One in 1 s moves no block of a sound tower, and one in 0.7 s slides them 5 mm.
const TABLE_PACE: Pace = Pace { speed: 1.8, acceleration: 4.5 };
/// Each layer left on its centre block alone is a pivot that a turn could twist, and slows the table by this share.
const CARE_PER_PIVOT: f64 = 0.08;
/// For the last of a move, which takes up the backlash. A link that is braked harder than its bearing's friction can
/// brake it coasts on across that backlash.
pub const TAKE_UP_PACE: Pace = Pace { speed: 0.08, acceleration: 0.4 };
/// Servos come to rest within this many times their lag.
const SETTLING_LAGS: f64 = 2.4;

pub struct Motion {
    pub(super) cx: Context,
    /// With what a calibration under way has found so far.
    pub rig: Rig,
    pub rest: Option<Cuboid>,
    /// The end of the tool that is working.
    pub end: ToolEnd,
    /// Level, except while they grip a block in the tower.
    pub jaws_tilt: Tilt,
    /// Whether the jaws may be between two blocks of the top layer.
    pub is_spreading: bool,
    /// Whether the arm has been brought to its park pose since the game began.
    pub is_awake: bool,
    /// Beyond the usual clearance from the tower, for an arm that is not known to be where it is thought to be.
    pub keep_off_m: f64,
    /// Where the joints stood when their backlash was last taken up.
    pub(super) taken_up_rad: Cell<Option<Joints>>,
}

impl Motion {
    pub(super) fn new(cx: Context, rig: &Rig) -> Self {
        let rest = rig.rest_shape(&cx.control().estimator.nominal);
        let (end, jaws_tilt) = (ToolEnd::Probe, Tilt::LEVEL);
        let (rig, taken_up_rad) = (rig.clone(), Cell::new(None));
        Self { cx, rig, rest, end, jaws_tilt, is_spreading: false, is_awake: false, keep_off_m: 0.0, taken_up_rad }
    }

    pub fn tool(&self) -> Tool {
        self.rig.tool()
    }

    /// Jaws that the blocks do not fit count as none.
    pub fn has_jaws(&self) -> bool {
        self.rig.can_grip()
    }

    pub fn can_turn_table(&self) -> bool {
        self.rig.turntable.is_some()
    }

    pub fn estimator(&self) -> Ref<'_, ArmEstimator> {
        Ref::map(self.cx.control(), |control| &control.estimator)
    }

    /// Corrects the estimate of the arm by a sighting of its tool at rest.
    pub fn learn(&self, joints_rad: &Joints, sighting: &ToolSighting) {
        self.cx.control_mut().estimator.learn(joints_rad, sighting);
    }

    pub fn servo_models(&self) -> Vec<calibration::ServoModel> {
        self.cx.control().servos.models()
    }

    /// Where the trajectory has put the joints, which is not rounded to whole counts.
    pub fn joints_rad(&self) -> Joints {
        self.cx.control().arm.at
    }

    pub fn jaws_rad(&self) -> f64 {
        self.cx.control().jaws.at.x
    }

    pub fn table_rad(&self) -> f64 {
        self.cx.control().table.at.x
    }

    pub fn commanded(&self) -> JointPositions {
        self.cx.control().servos.commanded()
    }

    pub fn measured(&self) -> JointPositions {
        self.cx.control().servos.measured()
    }

    pub fn tip_at(&self, joints_rad: &Joints, end: ToolEnd) -> Pose {
        self.estimator().table_from_tool(joints_rad) * self.tool().tool_from_tip(end)
    }

    /// Where the working tip is believed to be.
    pub fn tip(&self) -> Pose {
        let positions = if self.has_settled(Duration::ZERO) { self.measured() } else { self.commanded() };
        self.tip_at(&positions.arm_rad, self.end)
    }

    /// Where the trajectory has put it.
    pub fn planned_tip(&self) -> Pose {
        self.tip_at(&self.joints_rad(), self.end)
    }

    /// Boxes around the arm, the tool and any block that it holds.
    pub fn boxes(&self, joints_rad: &Joints) -> Vec<Cuboid> {
        self.cx.control().boxes(joints_rad)
    }

    /// The block in the jaws, in the tool frame.
    pub fn held(&self) -> Option<Cuboid> {
        self.cx.control().obstacles.held
    }

    pub fn set_held(&self, block: Option<Cuboid>) {
        self.cx.control_mut().obstacles.held = block;
    }

    /// The joints that put an end's tip at a point: the probe level, the jaws at their tilt.
    pub fn solve(&self, end: ToolEnd, start_rad: &Joints, target_m: &Vector3<f64>) -> Option<Joints> {
        let estimator = self.estimator();
        let mut start_rad = *start_rad;
        start_rad[estimator.nominal.axes.len() - 1] = self.tool().roll_rad(end);
        let tilt = if end == ToolEnd::Jaws { self.jaws_tilt } else { Tilt::LEVEL };
        let levelled = self.tool().tool_from_level(end, target_m.z) * tilt.rotation().inverse();
        let tip_at = |joints_rad: &Joints| estimator.table_from_tool(joints_rad) * levelled;
        solve_level(&estimator.nominal, self.rig.held_joint(), &start_rad, target_m, tip_at)
    }

    pub fn joint_pace(&self) -> Pace {
        let arm = &self.rig.arm;
        let share = if arm.protocol == rig::Protocol::Ar4 { STEPPERS_SHARE_OF_LIMITS } else { SHARE_OF_LIMITS };
        Pace { speed: arm.max_speed_rad_s * share, acceleration: arm.max_acceleration_rad_s2 * share }
    }

    pub fn follow(&self, path: Segment<MAX_AXES>) {
        self.cx.control_mut().arm.follow(path);
    }

    /// Adds a straight move of the joints.
    pub fn go_to(&self, goal_rad: Joints, pace: Pace) {
        self.taken_up_rad.set(None);
        self.cx.control_mut().arm.go_to(goal_rad, pace);
    }

    /// Sets the share of its planned speed at which the arm goes.
    pub fn throttle(&self, share: f64) {
        self.cx.control_mut().arm.throttle = share;
    }

    /// The same for everything, and for the whole game.
    pub fn slow_to(&self, share: f64) {
        self.cx.control_mut().slow_to(share);
    }

    pub fn speed_share(&self) -> f64 {
        self.cx.control().arm.top_rate
    }

    /// Brakes the arm, and forgets the rest of its path.
    pub fn abandon(&self) {
        self.cx.control_mut().arm.abandon();
    }

    pub fn set_jaws(&self, gap_m: f64) {
        let Some(protocol) = self.rig.protocol(rig::Role::Jaws) else { return };
        let pace = if protocol == rig::Protocol::Feetech { FEETECH_JAWS_PACE } else { JAWS_PACE };
        self.cx.control_mut().jaws.go_to(Vector1::new(self.tool().jaws.angle_rad(gap_m)), pace);
    }

    pub fn open_jaws(&self) {
        self.set_jaws(self.tool().jaws.open_m);
    }

    pub fn shut_jaws(&self) {
        self.set_jaws(self.tool().jaws.shut_m);
    }

    /// Starts a turn. The tool must be clear.
    pub fn turn_table(&self, angle_rad: f64) {
        let (travel_rad, layout) = (self.rig.table_travel_rad(), self.cx.control().obstacles.tower.layout());
        let pivots = layout.layers().iter().filter(|&&layer| layer == [false, true, false]).count();
        let care = 1.0 + CARE_PER_PIVOT * pivots as f64;
        let pace = Pace { speed: TABLE_PACE.speed / care.sqrt(), acceleration: TABLE_PACE.acceleration / care };
        self.cx.control_mut().table.go_to(Vector1::new(angle_rad.clamp(-travel_rad, travel_rad)), pace);
    }

    /// Calls `each_tick` until the arm's path has ended, and then lifts any throttle.
    pub async fn steer(&self, mut each_tick: impl FnMut()) -> Step {
        let has_ended = || {
            each_tick();
            let is_idle = self.cx.control().arm.is_idle();
            is_idle.then(|| self.throttle(1.0))
        };
        self.cx.until(has_ended).await
    }

    /// Whether all that was commanded has been sent, this long ago.
    pub fn has_been_still(&self, time: Duration) -> bool {
        let control = self.cx.control();
        control.is_idle() && control.still_for() >= time
    }

    /// Whether the turntable is still running down after a halt.
    pub fn is_braking(&self) -> bool {
        self.cx.control().is_braking()
    }

    pub async fn finish(&self) -> Step {
        self.cx.until(|| self.has_been_still(Duration::ZERO).then_some(())).await
    }

    pub async fn settle(&self) -> Step {
        self.cx.until(|| self.has_settled(Duration::ZERO).then_some(())).await
    }

    /// Waits until the frames now arriving show the robot at rest, and no hand.
    pub async fn settle_in_view(&self) -> Step {
        let latency = Duration::from_secs_f64(self.rig.camera.latency_s);
        self.cx.until(|| (self.has_settled(latency) && !self.cx.control().sees_hand()).then_some(())).await
    }

    /// Whether everything came to rest this long ago.
    fn has_settled(&self, ago: Duration) -> bool {
        let lag = Duration::from_secs_f64(self.rig.arm.lag_s);
        self.has_been_still(lag.mul_f64(SETTLING_LAGS) + ago) && self.cx.control().arrived_for() >= lag + ago
    }
}
