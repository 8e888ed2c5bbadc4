//! The zeros of an SO-101's roll and jaws, which no LeRobot file holds: set by hand, with the torque off.

use std::time::Duration;

use calibration::{Shot, Subject};
use nalgebra::{Complex, Point3};
use rig::{Protocol, Servo};

use super::directions::check_on_rest;
use super::steps::{have_done, refuse};
use crate::event::Diagnosis;
use crate::robot::{Eyes, Motion, Robot, Step};
use crate::routine::Chore;

/// For the tool to hang still, and its servos to say where.
const LETTING_GO: Duration = Duration::from_millis(500);
/// How far a card's shape in the picture may be from what is expected, as a share of its size. A camera and a tool
/// that were both placed by eye leave half of this.
const MOST_CARD_DISTORTION: f64 = 0.16;

/// Has the tool set by hand if its zeros must be found, and refuses an arm that is not on its rest.
pub async fn start_on_rest(robot: &mut Robot, finds_zeros: bool) -> Step {
    let roll = robot.motion.rig.arm.joints.len() - 1;
    if finds_zeros && robot.motion.rig.arm.protocol == Protocol::Feetech {
        check_on_rest(&robot.motion, roll)?;
        robot.motion.release().await?;
        have_done(robot, robot.motion.tool().finger.map_or(Chore::SetTool, |_| Chore::SetFinger)).await?;
        robot.cx.wait(LETTING_GO).await?;
        let (readings, rest_rad) = (robot.motion.readings(), robot.motion.rig.rest_rad()[roll]);
        set_zero(&mut robot.motion.rig.arm.joints[roll].servo, readings[roll].1.position_counts, rest_rad);
        if let Some(jaws) = robot.motion.rig.jaws.as_mut().filter(|jaws| jaws.bus.is_none()) {
            set_zero(&mut jaws.servo, readings[roll + 1].1.position_counts, 0.0);
        }
        robot.motion.adopt_zeros();
        robot.cx.devices_ready().await?;
    }
    check_on_rest(&robot.motion, roll + 1)
}

/// The camera must bear out the roll's zero before any joint but the waist moves.
pub fn check_roll(motion: &Motion, eyes: &Eyes, shot: &Shot) -> Step {
    let Subject::Tool { measured_rad, .. } = shot.subject else { return Ok(()) };
    let table_from_tool = motion.estimator().nominal.link_poses(&measured_rad).table_from_tool;
    let pair = |(corner_m, seen_px): (Point3<f64>, nalgebra::Point2<f64>)| {
        let expected_px = eyes.camera.project(&(table_from_tool * corner_m))?;
        Some([expected_px, seen_px].map(|pixel| Complex::new(pixel.x, pixel.y)))
    };
    let corners = shot.corners(&calibration::printed(&motion.tool(), motion.rig.board(), &motion.rig.as_built()));
    let distortion = distortion(&corners.into_iter().filter_map(pair).collect::<Vec<_>>());
    tracing::debug!(distortion, "checked the tool's roll");
    if (..MOST_CARD_DISTORTION).contains(&distortion) {
        return Ok(());
    }
    refuse(Diagnosis::ToolRolled)
}

/// Makes a servo that reads these counts stand at this angle.
fn set_zero(servo: &mut Servo, counts: i32, angle_rad: f64) {
    let off_counts = counts - servo.counts(angle_rad).round() as i32;
    servo.zero_counts = (servo.zero_counts + off_counts).rem_euclid(servo.counts_per_turn as i32);
}

/// What is left between two sets of points after the best shift, turn and zoom, as a share of their spread.
fn distortion(pairs: &[[Complex<f64>; 2]]) -> f64 {
    let mean = |side: usize| pairs.iter().map(|pair| pair[side]).sum::<Complex<f64>>() / pairs.len() as f64;
    let means = [mean(0), mean(1)];
    let product = |a: usize, b: usize| {
        pairs.iter().map(|pair| (pair[a] - means[a]) * (pair[b] - means[b]).conj()).sum::<Complex<f64>>()
    };
    (1.0 - product(0, 1).norm_sqr() / (product(0, 0).re * product(1, 1).re)).abs().sqrt()
}
