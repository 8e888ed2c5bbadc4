//! What the robot does in place of a game.

mod calibrate;
mod directions;
mod doctor;
mod first_steps;
mod probe_scale;
mod steps;
mod tour;
mod zeros;

use self::calibrate::{calibrate, calibrate_camera};
use self::doctor::examine;
use self::first_steps::{aim_at_each, jog, probe_once, show_force};
use crate::robot::{Robot, Step};
use crate::routine::Routine;
use crate::skills::grasp::suppose_held_block;
use crate::skills::park::{on_swing_rad, put_away};

pub async fn perform(robot: &mut Robot, routine: &Routine) -> Step {
    match *routine {
        Routine::Park => {
            robot.motion.begin_parking();
            robot.motion.take_hold().await?;
            suppose_held_block(&robot.motion, &robot.belief, on_swing_rad(&robot.motion).is_some());
            put_away(&mut robot.motion).await
        }
        Routine::Release => robot.motion.release().await,
        Routine::Doctor => examine(robot).await,
        Routine::Calibrate { weight_kg } => calibrate(robot, weight_kg).await,
        Routine::CalibrateCamera => calibrate_camera(robot).await,
        Routine::Jog { step_m } => jog(&robot.cx, &mut robot.motion, &robot.belief, step_m).await,
        Routine::Feel { seconds } => show_force(&robot.cx, &robot.touch, seconds).await,
        Routine::Aim { ref slots } => aim_at_each(robot, slots).await,
        Routine::Probe { slot } => probe_once(robot, slot).await,
    }
}
