//! With the probe pointing down: a weight gives the load cell's scale, and the platter gives the spring and the tip.

use std::time::Duration;

use arm::{Joints, Tool, ToolEnd};
use calibration::{Calibration, Fit};
use nalgebra::Vector3;
use tower::GRAVITY_M_S2;

use super::directions::around_tool;
use super::steps::{have_done, refuse, shoot_tool};
use super::tour::{Care, Tour, swing_to};
use crate::control::trajectory::Pace;
use crate::event::Diagnosis;
use crate::robot::{Eyes, Motion, NEAR_PACE, Robot, Step, Touch};
use crate::routine::Chore;

/// Leaves half a millinewton of noise.
pub const AVERAGE_FOR: Duration = Duration::from_millis(500);
/// Places on the platter's edge. The guard does not allow for droop, so a soft arm must touch farther out.
const TOUCH_XS_M: [f64; 4] = [-0.05, -0.053, -0.056, -0.058];
/// Room for the weight to hang.
const WEIGHING_Z_M: f64 = 0.1;
/// The platter is felt for from this far above it to this far below.
const SEARCH_M: f64 = 0.018;
const CREEP_PACE: Pace = Pace { speed: 0.006, acceleration: 0.2 };
const CONTACT_N: f64 = 0.06;
/// An arm that overshoots as it stops keeps only part of that force, and must press on from there.
const FAINTEST_N: f64 = 0.01;
/// Each press adds about 0.12 N, and they end well short of the guard's limit.
const PRESS_M: f64 = 0.001_2;
const PRESSES: usize = 5;
const HARDEST_N: f64 = 0.6;
/// A cell of another rating reads up to this many times too much or too little.
const MOST_SCALE_ERROR: f64 = 5.0;
/// A probe is built better than this, so more is the board's doing.
const MOST_REACH_ERROR_M: f64 = 0.004;
const TOOL_VIEW_M: f64 = 0.07;

/// `level_force_n` is what the cell read with the probe level.
pub async fn measure_probe(
    robot: &mut Robot,
    tour: &mut Tour,
    fit: &Fit,
    calibration: &mut Calibration,
    weight_kg: f64,
    level_force_n: f64,
) -> Step {
    let touching = TOUCH_XS_M.into_iter().find_map(|x_m| Some((x_m, pose_over_platter(&robot.motion, x_m)?)));
    let Some(over_rad) = touching.map(|(_, over_rad)| over_rad).or_else(|| pose_from_riser(&robot.motion)) else {
        return refuse(Diagnosis::PlatterOutOfReach);
    };
    if !swing_to(&robot.cx, &robot.motion, tour, &over_rad, Care::FITTED).await? {
        return refuse(Diagnosis::PlatterOutOfReach);
    }
    robot.motion.end = ToolEnd::Jaws;
    robot.touch.expect_contact(true);
    let (zero_n, gain) = weigh(robot, weight_kg).await?;
    calibration.newtons_per_unit *= gain;
    let Some((x_m, _)) = touching else {
        tracing::warn!(
            "from so high a riser the probe cannot touch the platter, so its length and its spring are taken as drawn."
        );
        robot.touch.expect_contact(false);
        return Ok(());
    };

    let presses =
        press_platter(&robot.motion, &robot.eyes, &robot.touch, fit, x_m, |reading_n| (reading_n - zero_n) * gain)
            .await?;
    robot.motion.stroke(jaws_for_probe_at(&robot.motion.tool(), x_m, WEIGHING_Z_M), NEAR_PACE).await?;
    robot.touch.expect_contact(false);
    let Some((spring_n_per_m, touch_z_m)) = spring_and_touch(&presses) else {
        return refuse(Diagnosis::PlatterNotMet);
    };
    // Pointing down, the rod hangs out by its own weight.
    let longer_m = touch_z_m - (level_force_n - zero_n) * gain / spring_n_per_m;
    if longer_m.abs() > MOST_REACH_ERROR_M {
        let share = 1.0 - longer_m / calibration.camera.table_from_camera.translation.z;
        return refuse(Diagnosis::BoardMisprinted {
            off_m: longer_m.abs(),
            scale: share * calibration.measured.print_scale,
            reach_m: robot.motion.tool().probe.reach_m,
        });
    }
    calibration.measured.probe_reach_m = robot.motion.tool().probe.reach_m + longer_m;
    calibration.measured.probe_spring_n_per_m = spring_n_per_m;
    Ok(())
}

/// The pose for weighing, if the guard would let the probe go from there all the way down.
fn pose_over_platter(motion: &Motion, x_m: f64) -> Option<Joints> {
    let park_rad = motion.rig.park_rad();
    let allowed = |x_m: f64, z_m: f64| {
        let joints_rad = motion.solve(ToolEnd::Jaws, &park_rad, &jaws_for_probe_at(&motion.tool(), x_m, z_m))?;
        (motion.crowding_rig_m(&joints_rad) == 0.0).then_some(joints_rad)
    };
    let has_room = [-SEARCH_M, SEARCH_M, WEIGHING_Z_M].into_iter().all(|z_m| allowed(x_m + PRESS_M, z_m).is_some());
    allowed(x_m, WEIGHING_Z_M).filter(|_| has_room)
}

/// The lowest pose for weighing, for an arm that stands too high to work on the bottom layer.
fn pose_from_riser(motion: &Motion) -> Option<Joints> {
    let over = |z_m: f64| {
        let jaws_m = jaws_for_probe_at(&motion.tool(), TOUCH_XS_M[3], z_m);
        motion
            .solve(ToolEnd::Jaws, &motion.rig.park_rad(), &jaws_m)
            .filter(|over_rad| motion.crowding_rig_m(over_rad) == 0.0)
    };
    let stands_high = !motion.reaches_layer(motion.rig.blocks.thickness_m / 2.0);
    [1.0, 1.5, 2.0].into_iter().find_map(|times| over(times * WEIGHING_Z_M)).filter(|_| stands_high)
}

/// The cell's reading with nothing on it, and what its readings must be multiplied by.
async fn weigh(robot: &mut Robot, weight_kg: f64) -> Step<(f64, f64)> {
    let mut readings_n = [0.0; 3];
    for (reading_n, chore) in
        readings_n.iter_mut().zip([None, Some(Chore::HangWeight { kg: weight_kg }), Some(Chore::TakeWeightOff)])
    {
        if let Some(chore) = chore {
            have_done(robot, chore).await?;
        }
        robot.cx.wait(AVERAGE_FOR).await?;
        *reading_n = robot.touch.mean_n(AVERAGE_FOR).await?;
    }
    let [before_n, loaded_n, after_n] = readings_n;
    let (weight_n, felt_n) = (weight_kg * GRAVITY_M_S2, (before_n + after_n) / 2.0 - loaded_n);
    let gain = weight_n / felt_n;
    let came_back = (before_n - after_n).abs() < 0.1 * felt_n.abs();
    if !came_back || !(1.0 / MOST_SCALE_ERROR..MOST_SCALE_ERROR).contains(&gain.abs()) {
        return refuse(Diagnosis::WeightMisread { weight_n, felt_n, shift_n: (before_n - after_n).abs() });
    }
    Ok((after_n, gain))
}

/// At each of a few depths: the height at which the camera puts a tip of the usual reach, and the force.
async fn press_platter(
    motion: &Motion,
    eyes: &Eyes,
    touch: &Touch,
    fit: &Fit,
    x_m: f64,
    force_n: impl Fn(f64) -> f64,
) -> Step<Vec<(f64, f64)>> {
    motion.stroke(jaws_for_probe_at(&motion.tool(), x_m, SEARCH_M), NEAR_PACE).await?;
    motion.start_stroke(jaws_for_probe_at(&motion.tool(), x_m, -SEARCH_M), CREEP_PACE)?;
    let feel = || {
        if touch.latest().is_some_and(|reading| force_n(reading.force_n) > CONTACT_N) {
            motion.abandon();
        }
    };
    motion.steer(feel).await?;
    let mut presses = Vec::new();
    for _ in 0..PRESSES {
        let shot = shoot_tool(motion, eyes, around_tool(motion, eyes, TOOL_VIEW_M)).await?;
        let felt_n = force_n(touch.mean_n(AVERAGE_FOR).await?);
        if felt_n > CONTACT_N / 2.0 && shot.markers.len() >= 2 {
            presses.push(((fit.locate(&shot) * motion.tool().tool_from_tip(ToolEnd::Probe)).translation.z, felt_n));
        }
        if !(FAINTEST_N..HARDEST_N).contains(&felt_n) {
            break;
        }
        motion.stroke(motion.planned_tip().translation.vector - Vector3::z() * PRESS_M, CREEP_PACE).await?;
    }
    tracing::debug!(?presses, "pressed the platter");
    Ok(presses)
}

/// Where the jaws work while the idle probe's tip is at this point.
fn jaws_for_probe_at(tool: &Tool, x_m: f64, z_m: f64) -> Vector3<f64> {
    Vector3::new(x_m + tool.jaws.reach_m, 0.0, z_m + tool.probe.reach_m)
}

/// The straight line through the presses: its stiffness, and the height at which its force is zero.
fn spring_and_touch(presses: &[(f64, f64)]) -> Option<(f64, f64)> {
    let mean = |of: &dyn Fn(&(f64, f64)) -> f64| presses.iter().map(of).sum::<f64>() / presses.len() as f64;
    let (z_m, force_n) = (mean(&|press| press.0), mean(&|press| press.1));
    let spring_n_per_m =
        -mean(&|press| (press.1 - force_n).powi(2)) / mean(&|press| (press.0 - z_m) * (press.1 - force_n));
    (presses.len() >= 2 && spring_n_per_m > 0.0).then_some((spring_n_per_m, z_m + force_n / spring_n_per_m))
}
