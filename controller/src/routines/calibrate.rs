//! `jenga calibrate`: the tower's place by a board, the camera and the arm by the tool's markers, and then any load cell.

use arm::ToolEnd;
use calibration::{ArmEstimator, Calibration, Fit, Scope, Shot, Subject, median_shift_px};
use nalgebra::Vector3;
use tower::geometry::wrap;

use super::directions::{around, check_direction, hold_beside_rest, lay_back_on_rest, shoot_tool_by_rest};
use super::doctor::check_camera_is_tight;
use super::probe_scale::{AVERAGE_FOR, measure_probe};
use super::steps::{found, have_done, markers_in, progress, refuse, was_refused};
use super::tour::{Care, Leg, Tour, cool_down, end_tour, walk};
use super::zeros::{check_roll, start_on_rest};
use crate::event::Diagnosis;
use crate::robot::{Belief, Context, Eyes, Motion, Robot, Step};
use crate::routine::{Chore, Finding};
use crate::skills::park::{glide_through, wake};

const BOARD_VIEWS: usize = 8;
const BOARD_SWEEP_RAD: f64 = 2.75;
/// Around the platter, for a camera that is 5° off.
const BOARD_VIEW_M: f64 = 0.17;
/// Each is under a millisecond of work.
const FIT_PIECES_A_TICK: usize = 2;
/// Sound fits are several times better.
const WORST_RESIDUAL_PX: f64 = 0.5;
/// The most that a calibrated arm may miss by, unseen: this, and its allowance for backlash at this distance.
const WORST_ERROR_M: f64 = 0.002;
const BACKLASH_LEVER_M: f64 = 0.25;

const FIRST: Leg = Leg { end: ToolEnd::Probe, poses: 8, wide: true, care: Care::BY_RULER };
const WITH_PROBE: Leg = Leg { end: ToolEnd::Probe, poses: 16, wide: true, care: Care::FITTED };
const WITH_JAWS: Leg = Leg { end: ToolEnd::Jaws, poses: 18, ..WITH_PROBE };
const PROOF: Leg = Leg { end: ToolEnd::Jaws, poses: 4, wide: false, care: Care::FITTED };
const FOR_CAMERA: Leg = Leg { end: ToolEnd::Probe, poses: 8, wide: true, care: Care::BESIDE_TOWER };

pub async fn calibrate(robot: &mut Robot, weight_kg: f64) -> Step {
    robot.cx.devices_ready().await?;
    start_on_rest(robot, true).await?;
    let can_turn = robot.motion.can_turn_table();
    have_done(robot, if can_turn { Chore::LayBoard } else { Chore::ClearSheet }).await?;
    hold_beside_rest(&robot.cx, &robot.motion).await?;
    announce(robot, 1, "Checking each joint's direction");
    let checked = check_joints(&robot.motion, &robot.eyes).await;
    if was_refused(&robot.cx, &checked) {
        lay_back_on_rest(&robot.motion).await?;
    }
    checked?;

    // From beside the rest there may be no clear way to any pose.
    glide_through(&robot.motion, [robot.motion.rig.park_rad()]);
    robot.motion.settle().await?;
    let mut tour = Tour::default();
    let measured = measure_rig(robot, &mut tour, weight_kg).await;
    let care = if measured.is_ok() { Care::FITTED } else { Care::BY_RULER };
    conclude(&robot.cx, &mut robot.motion, &robot.belief, measured, &mut tour, care).await?;
    found(&robot.cx, Finding::Needs(if can_turn { Chore::BuildTower } else { Chore::BuildOnSheet }));
    Ok(())
}

pub async fn calibrate_camera(robot: &mut Robot) -> Step {
    wake(&robot.cx, &mut robot.motion, &robot.belief).await?;
    let mut tour = Tour::default();
    let measured = measure_camera(&robot.cx, &mut robot.motion, &robot.eyes, &mut tour).await;
    conclude(&robot.cx, &mut robot.motion, &robot.belief, measured, &mut tour, Care::BESIDE_TOWER).await
}

fn stages(robot: &Robot) -> usize {
    5 + usize::from(robot.motion.rig.force.is_some())
}

fn announce(robot: &Robot, stage: usize, line: &str) {
    progress(&robot.cx, format!("{stage}/{}  {line}", stages(robot)));
}

async fn check_joints(motion: &Motion, eyes: &Eyes) -> Step {
    check_roll(motion, eyes, &shoot_tool_by_rest(motion, eyes).await?)?;
    for joint in 0..motion.rig.arm.joints.len() {
        check_direction(motion, eyes, joint).await?;
    }
    Ok(())
}

/// Reports a good result, and parks after a poor one too.
async fn conclude(
    cx: &Context,
    motion: &mut Motion,
    belief: &Belief,
    measured: Step<Calibration>,
    tour: &mut Tour,
    care: Care,
) -> Step {
    if let Ok(calibration) = &measured {
        found(cx, Finding::Calibrated(Box::new(calibration.clone())));
    }
    if measured.is_ok() || was_refused(cx, &measured) {
        end_tour(cx, motion, belief, tour, care).await?;
    }
    measured.map(drop)
}

async fn measure_rig(robot: &mut Robot, tour: &mut Tour, weight_kg: f64) -> Step<Calibration> {
    let mut fit = new_fit(&robot.motion, Scope::Everything)?;
    let has_cell = robot.motion.rig.force.is_some();
    let level_force_n = if has_cell { Some(robot.touch.mean_n(AVERAGE_FOR).await?) } else { None };
    // A finger has one side to show, and shows it twice as often.
    let [with_jaws, proof] =
        [WITH_JAWS, PROOF].map(|leg| robot.motion.tool().finger.map_or(leg, |_| Leg { end: ToolEnd::Probe, ..leg }));
    robot.motion.open_jaws();
    announce(robot, 2, "Finding where the tower will stand");
    let board = match robot.motion.can_turn_table() {
        true => sweep_board(&robot.motion, &robot.eyes, &mut fit).await?,
        false => find_sheet(&robot.motion, &robot.eyes, &mut fit).await?,
    };
    for (stage, line, legs) in [
        (3, "Showing the tool to the camera, slowly", &[FIRST][..]),
        (4, "Measuring the arm and the lens", &[WITH_PROBE, with_jaws]),
    ] {
        announce(robot, stage, line);
        for &leg in legs {
            walk(&robot.cx, &mut robot.motion, &robot.eyes, tour, leg)
                .await?
                .into_iter()
                .for_each(|shot| fit.add(shot));
            check_camera_is_tight(
                median_shift_px(&board, &shoot_board(&robot.motion, &robot.eyes).await?).map(|shift| shift.norm()),
            )?;
        }
        let calibration = solve_fit(&robot.cx, &mut fit).await?.with_servos(&robot.motion.servo_models());
        adopt(&mut robot.motion, &mut robot.eyes, &calibration)?;
    }

    let mut calibration = fit.result();
    let mut proofs = walk(&robot.cx, &mut robot.motion, &robot.eyes, tour, proof).await?;
    if !robot.motion.is_cool() {
        cool_down(&robot.cx, &mut robot.motion, tour, Care::FITTED).await?;
    }
    if let Some(level_force_n) = level_force_n {
        announce(robot, 5, "Measuring the load cell and the probe");
        measure_probe(robot, tour, &fit, &mut calibration, weight_kg, level_force_n).await?;
    }
    announce(robot, stages(robot), "Trying the result in new poses");
    proofs.extend(walk(&robot.cx, &mut robot.motion, &robot.eyes, tour, Leg { end: ToolEnd::Probe, ..PROOF }).await?);
    calibration.measured.error_m = judge(&robot.motion, &fit, &proofs)?;
    let calibration = calibration.with_servos(&robot.motion.servo_models()).with_true_roll(&robot.motion.rig);
    calibration
        .applied_to(&robot.motion.rig)
        .check()
        .or_else(|error| refuse(Diagnosis::Impossible { cause: error.to_string() }))?;
    Ok(calibration)
}

async fn measure_camera(cx: &Context, motion: &mut Motion, eyes: &Eyes, tour: &mut Tour) -> Step<Calibration> {
    let mut fit = new_fit(motion, Scope::CameraPose)?;
    progress(cx, "Showing the tool to the camera");
    let shots = walk(cx, motion, eyes, tour, FOR_CAMERA).await?;
    shots.iter().cloned().for_each(|shot| fit.add(shot));
    let Calibration { camera, residual_px, .. } = solve_fit(cx, &mut fit).await?;
    judge(motion, &fit, &shots)?;
    Ok(Calibration { camera, residual_px, ..Calibration::of(&motion.rig) })
}

fn new_fit(motion: &Motion, scope: Scope) -> Step<Fit> {
    Ok(Fit::new(
        &motion.rig,
        motion.rig.kinematics().map_err(|error| Diagnosis::Impossible { cause: error.to_string() })?,
        scope,
    ))
}

/// Shows the board all round. Returns the last shot, after which the table stays still.
async fn sweep_board(motion: &Motion, eyes: &Eyes, fit: &mut Fit) -> Step<Shot> {
    let direction = if motion.table_rad() > 0.0 { -1.0 } else { 1.0 };
    let (mut shots, mut turned_with_servo) = (Vec::<(f64, Shot)>::new(), 0.0);
    for view in 0..BOARD_VIEWS {
        let angle_rad = direction * BOARD_SWEEP_RAD * (2.0 * view as f64 / (BOARD_VIEWS - 1) as f64 - 1.0);
        motion.turn_table(angle_rad);
        shots.extend(Some((angle_rad, shoot_board(motion, eyes).await?)).filter(|(_, shot)| shot.markers.len() >= 2));
    }
    tracing::debug!(markers = ?Vec::from_iter(shots.iter().map(|(_, shot)| shot.markers.len())), "swept the board");
    for pair in shots.windows(2) {
        let seen_rad = wrap(pair[1].1.board_yaw_rad(&eyes.camera) - pair[0].1.board_yaw_rad(&eyes.camera));
        turned_with_servo += seen_rad.sin() * (pair[1].0 - pair[0].0).sin();
    }
    if 2 * shots.len() <= BOARD_VIEWS {
        return refuse(Diagnosis::BoardUnseen);
    }
    if turned_with_servo < 0.0 {
        let reversed = !motion.rig.servo(rig::Role::Turntable).is_some_and(|servo| servo.reversed);
        return refuse(Diagnosis::TableReversed { reversed });
    }
    shots.into_iter().for_each(|(_, shot)| fit.add(shot));
    shoot_board(motion, eyes).await
}

/// A board that is taped to the desk is the table frame, so one view of it will do.
async fn find_sheet(motion: &Motion, eyes: &Eyes, fit: &mut Fit) -> Step<Shot> {
    let shot = shoot_board(motion, eyes).await?;
    if shot.markers.len() < 2 {
        return refuse(Diagnosis::BoardUnseen);
    }
    fit.add(shot.clone());
    Ok(shot)
}

async fn shoot_board(motion: &Motion, eyes: &Eyes) -> Step<Shot> {
    motion.settle_in_view().await?;
    let frame = eyes.frame(around(eyes, Vector3::zeros(), BOARD_VIEW_M)).await?;
    let table_rad = motion.measured().table_rad;
    markers_in(motion, eyes, frame, Subject::Board { table_rad }).await
}

async fn solve_fit(cx: &Context, fit: &mut Fit) -> Step<Calibration> {
    cx.until(|| (0..FIT_PIECES_A_TICK).any(|_| fit.advance()).then_some(())).await?;
    let calibration = fit.result();
    tracing::debug!(?calibration, "fitted");
    if !(..WORST_RESIDUAL_PX).contains(&calibration.residual_px) {
        return refuse(Diagnosis::NoFit { residual_px: calibration.residual_px });
    }
    Ok(calibration)
}

/// Goes on with what has been found so far.
fn adopt(motion: &mut Motion, eyes: &mut Eyes, calibration: &Calibration) -> Step {
    let rig = calibration.applied_to(&motion.rig);
    let arm = rig.check().and_then(|()| rig.kinematics());
    let arm = arm.or_else(|error| refuse(Diagnosis::Impossible { cause: error.to_string() }))?;
    eyes.camera = rig.camera.model();
    let estimator = ArmEstimator::for_rig(&rig, arm);
    motion.adopt_geometry(rig, estimator);
    Ok(())
}

/// How far the tool was from where the arm's model put it: the root of the mean square.
fn judge(motion: &Motion, fit: &Fit, shots: &[Shot]) -> Step<f64> {
    let miss_m = |shot: &Shot| {
        let Subject::Tool { commanded_rad, .. } = shot.subject else { return 0.0 };
        motion.estimator().table_from_tool(&commanded_rad).inv_mul(&fit.locate(shot)).translation.vector.norm()
    };
    let error_m = (shots.iter().map(|shot| miss_m(shot).powi(2)).sum::<f64>() / shots.len() as f64).sqrt();
    let worst_m = WORST_ERROR_M + BACKLASH_LEVER_M * motion.rig.per_joint(|joint| joint.take_up_rad).max();
    if !(..worst_m).contains(&error_m) {
        return refuse(Diagnosis::StillMisses { error_m, worst_m });
    }
    Ok(error_m)
}
