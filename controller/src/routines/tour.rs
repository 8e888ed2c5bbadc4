//! Carrying the tool's markers about in front of the camera, so that they are a target as large as the arm's reach.

use crate::skills::park::leave_rest;
use arm::{Joints, ToolEnd};
use calibration::{Shot, markers_shown};
use nalgebra::Vector3;
use rig::{BASEBOARD_Z_M, TICK};
use tower::Cuboid;

use super::directions::around_tool;
use super::steps::{progress, refuse, shoot_tool};
use crate::control::trajectory::Pace;
use crate::event::Diagnosis;
use crate::robot::home::go_home;
use crate::robot::{Belief, Context, Eyes, Motion, Step, TAKE_UP_PACE};
use crate::skills::park::{glide_through, park};

/// The lowest and highest corners of the space in which the tip works, and of one that fills the picture.
const WORKING_M: [[f64; 3]; 2] = [[-0.16, -0.025, 0.02], [-0.01, 0.025, 0.52]];
const WIDE_M: [[f64; 3]; 2] = [[-0.22, -0.24, 0.03], [0.04, 0.12, 0.6]];
/// The same for a finger, which works at both near faces, and whose arm is short.
const FINGER_WORKING_M: [[f64; 3]; 2] = [[-0.08, -0.09, 0.02], [-0.01, 0.09, 0.3]];
const FINGER_WIDE_M: [[f64; 3]; 2] = [[-0.18, -0.17, 0.04], [0.0, 0.15, 0.34]];
/// In the wide space the wrist also pitches and rolls this far, which tells its joints apart.
const TILT_RAD: f64 = 0.35;
const FINGER_ROLL_RAD: f64 = 0.9;
/// Few of them suit a short arm.
const MOST_CANDIDATES: u32 = 500;
const CANDIDATES_A_TICK: u32 = 3;
const PLATTER_RADIUS_M: f64 = 0.06;
const TALLEST_TOWER_M: f64 = 0.7;
/// Paths are checked at points this far apart, which is 12 mm at the tool.
const CHECK_STEP_RAD: f64 = 0.03;
/// A path that starts or ends too near something may come this much nearer on its way.
const WAY_OUT_M: f64 = 0.002;
/// A pose is this far inside its joints' limits, to leave room for taking up their backlash.
const INSIDE_LIMITS_RAD: f64 = 0.05;
/// At so many poses every joint goes the last of its way slowly, which shows its servo's droop and friction.
const SLOW_ARRIVALS: usize = 24;
const SLOW_ARRIVAL_RAD: f64 = 0.035;

/// How far the arm and the camera can be trusted, and what stands in the way.
#[derive(Clone, Copy)]
pub struct Care {
    share_of_pace: f64,
    clearance_m: f64,
    lowest_tip_m: f64,
    /// The height of what stands on the platter.
    obstacle_m: f64,
    /// How far from its expected place the tool is looked for, and kept from the picture's edge.
    view_m: f64,
    margin_px: f64,
}

impl Care {
    /// The rig file may be 10 mm and 5° off, and know nothing of droop.
    pub const BY_RULER: Self = Self {
        share_of_pace: 0.25,
        clearance_m: 0.05,
        lowest_tip_m: 0.1,
        obstacle_m: 0.0,
        view_m: 0.2,
        margin_px: 70.0,
    };
    pub const FITTED: Self = Self {
        share_of_pace: 0.6,
        clearance_m: 0.015,
        lowest_tip_m: 0.0,
        obstacle_m: 0.0,
        view_m: 0.07,
        margin_px: 14.0,
    };
    /// The arm is known, but the camera may be anywhere near and the tower is up.
    pub const BESIDE_TOWER: Self = Self { obstacle_m: TALLEST_TOWER_M, view_m: 1.0, margin_px: 50.0, ..Self::FITTED };
}

/// Where to take the tool.
#[derive(Clone, Copy)]
pub struct Leg {
    pub end: ToolEnd,
    pub poses: usize,
    /// Whether every other pose is tilted, and far from where the tool works.
    pub wide: bool,
    pub care: Care,
}

/// What the legs of one tour share.
#[derive(Default)]
pub struct Tour {
    candidates: u32,
    visited_rad: Vec<Joints>,
}

/// Returns the shots in which the tool showed.
pub async fn walk(cx: &Context, motion: &mut Motion, eyes: &Eyes, tour: &mut Tour, leg: Leg) -> Step<Vec<Shot>> {
    let (mut poses_rad, mut shots) = (plan(cx, motion, eyes, tour, leg).await?, Vec::new());
    let mut blocked_rad = Vec::new();
    if tour.visited_rad.is_empty() {
        tour.visited_rad.push(motion.joints_rad());
    }
    while !poses_rad.is_empty() {
        if motion.too_warm().is_some() {
            cool_down(cx, motion, tour, leg.care).await?;
        }
        let at_rad = motion.joints_rad();
        poses_rad.sort_by(|a, b| (b - at_rad).amax().total_cmp(&(a - at_rad).amax()));
        let Some(goal_rad) = poses_rad.pop() else { break };
        if swing_to(cx, motion, tour, &goal_rad, leg.care).await? {
            motion.end = leg.end;
            shots.push(shoot_tool(motion, eyes, around_tool(motion, eyes, leg.care.view_m)).await?);
            // There may be a way to them from here.
            poses_rad.append(&mut blocked_rad);
        } else {
            blocked_rad.push(goal_rad);
        }
    }
    let markers: Vec<_> = shots.iter().map(|shot| shot.markers.len()).collect();
    tracing::debug!(leg.poses, ?markers, "walked");
    shots.retain(|shot| shot.markers.len() >= 2);
    if 2 * shots.len() < leg.poses {
        return refuse(Diagnosis::TooFewPoses { seen: shots.len(), poses: leg.poses });
    }
    Ok(shots)
}

async fn plan(
    cx: &Context,
    motion: &Motion,
    eyes: &Eyes,
    tour: &mut Tour,
    Leg { end, poses, wide, care }: Leg,
) -> Step<Vec<Joints>> {
    let (mut found_rad, last) = (Vec::new(), tour.candidates + MOST_CANDIDATES);
    while found_rad.len() < poses && tour.candidates < last {
        tour.candidates += 1;
        found_rad.extend(candidate(motion, eyes, tour.candidates, end, wide && found_rad.len() % 2 == 1, care));
        if tour.candidates.is_multiple_of(CANDIDATES_A_TICK) {
            next_tick(cx).await?;
        }
    }
    Ok(found_rad)
}

fn candidate(motion: &Motion, eyes: &Eyes, number: u32, end: ToolEnd, wide: bool, care: Care) -> Option<Joints> {
    let spaces_m = motion.tool().finger.map_or([WORKING_M, WIDE_M], |_| [FINGER_WORKING_M, FINGER_WIDE_M]);
    let [low_m, high_m] = spaces_m[usize::from(wide)].map(Vector3::from);
    let tip_m = low_m + (high_m - low_m).component_mul(&Vector3::from([5, 3, 2].map(|base| halton(number, base))));
    let mut joints_rad = motion.solve(end, &motion.rig.park_rad(), &tip_m)?;
    if wide {
        let last = motion.rig.arm.joints.len() - 1;
        joints_rad[last - 1] += TILT_RAD * (2.0 * halton(number, 7) - 1.0);
        // A finger's carriage then sags by its own weight, which measures its spring.
        joints_rad[last] +=
            motion.tool().finger.map_or(TILT_RAD, |_| FINGER_ROLL_RAD) * (2.0 * halton(number, 11) - 1.0);
    }
    let is_clear = room_m(motion, &joints_rad, care) >= care.clearance_m && motion.crowding_rig_m(&joints_rad) == 0.0;
    let model = &motion.estimator();
    let is_free = |by_rad: f64| model.nominal.joint_past_limit(&joints_rad.add_scalar(by_rad)).is_none();
    let is_usable =
        is_clear && tip_m.z >= care.lowest_tip_m && is_free(INSIDE_LIMITS_RAD) && is_free(-INSIDE_LIMITS_RAD);
    (is_usable && markers_shown(&eyes.camera, model, end, &joints_rad, care.margin_px) == 4).then_some(joints_rad)
}

/// Goes straight to a pose, or by way of an earlier one. False if there is no clear way.
pub async fn swing_to(cx: &Context, motion: &Motion, tour: &mut Tour, goal_rad: &Joints, care: Care) -> Step<bool> {
    let (start_rad, take_up_rad) = (motion.joints_rad(), motion.rig.per_joint(|joint| joint.take_up_rad));
    for via_rad in std::iter::once(&start_rad).chain(tour.visited_rad.iter().rev()) {
        // Joints that gravity does not load finish moving upward, as they do in a game.
        let slow_rad = if tour.visited_rad.len() <= SLOW_ARRIVALS { SLOW_ARRIVAL_RAD } else { 0.0 };
        let short_rad = take_up_rad.zip_map(&(goal_rad - via_rad), |take_up, advance| {
            if take_up > 0.0 { take_up.max(slow_rad) } else { advance.clamp(-slow_rad, slow_rad) }
        });
        if is_way_clear(motion, &start_rad, via_rad, care)
            && is_way_clear(motion, via_rad, &(goal_rad - short_rad), care)
        {
            let Pace { speed, acceleration } = motion.joint_pace();
            // An arm that is slow anyway need not be slower.
            let share = care.share_of_pace.max((care.share_of_pace / speed).min(1.0));
            for stop_rad in [*via_rad, goal_rad - short_rad] {
                motion.go_to(stop_rad, Pace { speed: speed * share, acceleration: acceleration * share });
            }
            motion.go_to(*goal_rad, TAKE_UP_PACE);
            tour.visited_rad.push(*goal_rad);
            return motion.finish().await.map(|()| true);
        }
        next_tick(cx).await?;
    }
    Ok(false)
}

/// Lies on the rest with the torque off until every servo has cooled, and goes back to the park pose.
pub async fn cool_down(cx: &Context, motion: &mut Motion, tour: &mut Tour, care: Care) -> Step {
    if !swing_to(cx, motion, tour, &motion.rig.park_rad(), care).await? {
        return Ok(());
    }
    progress(cx, "Resting for some minutes, since a servo is warm");
    motion.begin_parking();
    glide_through(motion, [motion.rig.beside_rest_rad(), motion.rig.rest_rad()]);
    motion.lie_down().await?;
    cx.until(|| motion.is_cool().then_some(())).await?;
    motion.take_hold().await?;
    motion.end = ToolEnd::Probe;
    leave_rest(motion).await.map(drop)
}

/// Back to the rest, with the torque off.
pub async fn end_tour(cx: &Context, motion: &mut Motion, belief: &Belief, tour: &mut Tour, care: Care) -> Step {
    if !swing_to(cx, motion, tour, &motion.rig.park_rad(), care).await? {
        go_home(motion, ToolEnd::Probe).await?;
    }
    park(cx, motion, belief).await
}

pub async fn next_tick(cx: &Context) -> Step {
    cx.wait(TICK / 2).await
}

fn is_way_clear(motion: &Motion, from_rad: &Joints, to_rad: &Joints, care: Care) -> bool {
    let least_m =
        [from_rad, to_rad].map(|end_rad| room_m(motion, end_rad, care)).into_iter().fold(care.clearance_m, f64::min);
    let crowding_m = motion.crowding_rig_m(from_rad).max(motion.crowding_rig_m(to_rad));
    let steps = ((to_rad - from_rad).amax() / CHECK_STEP_RAD).ceil();
    (1..=steps as usize).map(|step| from_rad.lerp(to_rad, step as f64 / steps)).all(|joints_rad| {
        room_m(motion, &joints_rad, care) > least_m - WAY_OUT_M
            && motion.crowding_rig_m(&joints_rad) <= crowding_m + crowding_m.min(WAY_OUT_M)
    })
}

/// Between the arm and the turntable, with whatever stands on it, and between the tool and the floor.
fn room_m(motion: &Motion, joints_rad: &Joints, care: Care) -> f64 {
    let radius_m = PLATTER_RADIUS_M;
    let obstacle = Cuboid::between([-radius_m, -radius_m, BASEBOARD_Z_M], [radius_m, radius_m, care.obstacle_m]);
    let tool = motion.estimator().nominal.link_poses(joints_rad).table_from_tool;
    let corners = motion.tool().envelope().into_iter().flat_map(|part| part.moved(&tool).corners());
    let above_floor_m = corners.map(|corner| corner.z - motion.rig.floor_z_m()).fold(f64::INFINITY, f64::min);
    motion.boxes(joints_rad).iter().map(|part| part.gap_m(&obstacle)).fold(above_floor_m, f64::min)
}

/// A sequence from 0 to 1 that covers the range evenly however soon it is cut short.
fn halton(mut number: u32, base: u32) -> f64 {
    let (mut value, mut digit_worth) = (0.0, 1.0);
    while number > 0 {
        digit_worth /= f64::from(base);
        value += digit_worth * f64::from(number % base);
        number /= base;
    }
    value
}
