//! `jenga doctor`: each device in turn, and the stop before any motion.

use std::collections::BTreeSet;
use std::time::Duration;

use calibration::median_shift_px;
use drivers::BusState;
use rig::{Check, Health};

use super::directions::{
    NUDGE_PACE, around_tool, check_direction, hold_beside_rest, lay_back_on_rest, nudge_rad, shoot_tool_by_rest,
};
use super::steps::{found, have_done, markers_in, refuse, was_refused};
use super::zeros::{check_roll, start_on_rest};
use crate::event::{Diagnosis, Halt};
use crate::robot::{Context, Eyes, Level, Motion, Robot, Step, Touch};
use crate::routine::{Chore, Finding};

const WAIT_FOR_PERSON: Duration = Duration::from_secs(60);
const LISTEN: Duration = Duration::from_secs(1);
/// Many times any usable cell's noise, and a millimetre of the probe's spring.
const PRESSED_N: f64 = 0.1;
/// A loose block takes 0.07 N.
const MOST_NOISE_N: f64 = 0.01;
/// A turn of the table shakes the baseboard as a game does.
const SHAKE_RAD: f64 = 0.5;
/// Still markers are measured to a tenth of this.
pub const LOOSE_CAMERA_PX: f64 = 0.8;
/// Gravity holds this joint against its backlash, so the tool follows its encoder at once.
const SHOULDER: usize = 1;
const DELAY_VIEW_M: f64 = 0.14;
/// For the slowest cameras to catch up with a nudge.
const LONGEST_DELAY: Duration = Duration::from_millis(400);
/// The servos are taken to have settled after a little over twice their `lag_s`.
const LAG_ALLOWANCE: f64 = 2.0;

pub async fn examine(robot: &mut Robot) -> Step {
    robot.cx.devices_ready().await?;
    let readings = robot.motion.readings();
    let warmest_c = readings.iter().map(|(_, reading)| reading.temperature_c).fold(0.0, f64::max);
    let warmth = if warmest_c > 0.0 { format!(", the warmest at {warmest_c:.0} °C") } else { String::new() };
    checked(&robot.cx, "servos", Health::Sound, format!("all {} answer as the rig file says{warmth}", readings.len()));
    start_on_rest(robot, robot.motion.rig.has_unknown_roll()).await?;
    checked(&robot.cx, "rest", Health::Sound, "the arm lies on it");
    if robot.motion.rig.force.is_some() {
        examine_load_cell(&robot.cx, &robot.touch).await?;
    }
    prove_stop(&robot.cx, &robot.motion, &robot.touch).await?;

    have_done(robot, Chore::StandClear).await?;
    hold_beside_rest(&robot.cx, &robot.motion).await?;
    let examined = examine_in_motion(&robot.cx, &robot.motion, &robot.eyes).await;
    if examined.is_ok() || was_refused(&robot.cx, &examined) {
        robot.motion.settle().await?;
        lay_back_on_rest(&robot.motion).await?;
    }
    examined
}

async fn examine_in_motion(cx: &Context, motion: &Motion, eyes: &Eyes) -> Step {
    let (before, table_rad) = (shoot_tool_by_rest(motion, eyes).await?, motion.table_rad());
    checked(cx, "camera", Health::Sound, format!("sees {} of the tool's markers", before.markers.len()));
    check_roll(motion, eyes, &before)?;
    if motion.can_turn_table() {
        for angle_rad in [table_rad - SHAKE_RAD.copysign(table_rad), table_rad] {
            motion.turn_table(angle_rad);
        }
        let after = shoot_tool_by_rest(motion, eyes).await?;
        checked(cx, "turntable", Health::Sound, "follows its commands");
        check_camera_is_tight(median_shift_px(&before, &after).map(|shift| shift.norm()))?;
        checked(cx, "camera", Health::Sound, "stays still while the table turns");
    }
    for (joint, section) in motion.rig.arm.joints.iter().enumerate() {
        check_direction(motion, eyes, joint).await?;
        checked(cx, &section.name, Health::Sound, "turns the right way");
    }
    time_delays(cx, motion, eyes).await
}

fn checked(cx: &Context, part: &str, health: Health, text: impl Into<String>) {
    found(cx, Finding::Checked(Check { part: part.into(), health, text: text.into() }));
}

async fn examine_load_cell(cx: &Context, touch: &Touch) -> Step {
    let Level { mean_n: zero_n, noise_n } = touch.listen(LISTEN).await?;
    let (end, mut times) = (cx.now() + LISTEN, BTreeSet::new());
    cx.until(|| {
        times.extend(touch.latest().map(|reading| reading.at));
        (cx.now() >= end).then_some(())
    })
    .await?;
    let text = format!("{} readings a second, with {:.1} mN of noise", times.len(), noise_n * 1e3);
    if noise_n > MOST_NOISE_N {
        let remedy = "Keep its wires short, twisted and away from the servos', and check `force.newtons_per_unit`.";
        checked(cx, "load cell", Health::Doubtful, format!("{text}, which may hide a loose block. {remedy}"));
    } else {
        checked(cx, "load cell", Health::Sound, text);
    }

    found(cx, Finding::Needs(Chore::PressProbe));
    let (end, least_n) = (cx.now() + WAIT_FOR_PERSON, PRESSED_N.max(6.0 * noise_n));
    let force_n = || touch.latest().map_or(0.0, |reading| reading.force_n - zero_n);
    let pressed_n = cx.until(|| (force_n().abs() > least_n || cx.now() > end).then(force_n)).await?;
    cx.until(|| (force_n().abs() < least_n / 2.0 || cx.now() > end).then_some(())).await?;
    if pressed_n.abs() <= least_n {
        // Nothing would feel the tool hit something, so nothing moves.
        return refuse(Diagnosis::NoPushFelt);
    } else if pressed_n < 0.0 {
        let text = "a push reads as a pull: it is wired backwards. `jenga calibrate` corrects that; or change the sign of \
                    `force.newtons_per_unit`.";
        checked(cx, "load cell", Health::Failed, text);
    } else {
        checked(cx, "load cell", Health::Sound, "feels a push");
    }
    Ok(())
}

/// The stop must halt the player, just as it would in a game. Without a button, the stop is the power switch.
async fn prove_stop(cx: &Context, motion: &Motion, touch: &Touch) -> Step {
    let has_button = motion.rig.has_stop_button();
    let (stop, go) =
        if has_button { (Chore::PressStop, Chore::ReleaseStop) } else { (Chore::SwitchOff, Chore::SwitchOn) };
    found(cx, Finding::Needs(stop));
    let end = cx.now() + WAIT_FOR_PERSON;
    let halted = cx.until(|| (cx.now() > end).then_some(())).await;
    let is_stopped = || match has_button {
        true => touch.is_stop_pressed(),
        false => matches!(motion.bus_state(), BusState::Failed(_)),
    };
    match halted {
        Err(Halt::Fault(_)) if is_stopped() => {}
        Ok(()) if has_button => {
            return refuse(Diagnosis::DeadButton);
        }
        Ok(()) => {
            return refuse(Diagnosis::NoSwitch);
        }
        halted => return halted,
    }
    found(cx, Finding::Needs(go));
    let end = cx.now() + WAIT_FOR_PERSON;
    cx.resume();
    let is_back = || match cx.halt() {
        Some(Halt::Fault(_)) if cx.now() < end => {
            cx.resume();
            None
        }
        Some(halt) => Some(Err(halt)),
        None => cx.is_ready().then_some(Ok(())),
    };
    cx.even_if_halted(is_back).await?;
    checked(
        cx,
        "stop",
        Health::Sound,
        if has_button { "the button halts the robot" } else { "the switch cuts the servos' power" },
    );
    Ok(())
}

/// Films a nudge, and compares when the command, the encoder and the picture were each half way.
async fn time_delays(cx: &Context, motion: &Motion, eyes: &Eyes) -> Step {
    let (start_rad, region) = (motion.joints_rad(), around_tool(motion, eyes, DELAY_VIEW_M));
    let (first, step_rad) = (shoot_tool_by_rest(motion, eyes).await?, nudge_rad(motion, SHOULDER));
    motion.go_to(start_rad + step_rad, NUDGE_PACE);
    let (mut frames, mut commands, mut encoders, mut pictures) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    while !motion.has_been_still(LONGEST_DELAY) {
        let frame = eyes.frame(region).await?;
        let now_s = cx.now().as_secs_f64();
        frames.push((now_s, frame));
        commands.push((now_s, motion.joints_rad()[SHOULDER]));
        encoders.push((now_s, motion.measured().arm_rad[SHOULDER]));
    }
    motion.go_to(start_rad, NUDGE_PACE);
    for (now_s, frame) in frames {
        let shot = markers_in(motion, eyes, frame, first.subject).await?;
        pictures.extend(median_shift_px(&first, &shot).map(|shift| (now_s, shift.norm())));
    }
    let [Some(sent_s), Some(followed_s), Some(seen_s)] = [commands, encoders, pictures].map(|track| half_way_s(&track))
    else {
        checked(
            cx,
            "delay",
            Health::Doubtful,
            "too few frames came to time it. Close other programs, and check the camera's cable.",
        );
        return Ok(());
    };
    let (arm, camera) = (&motion.rig.arm, &motion.rig.camera);
    for (part, key, delay_s, allowed_s, text) in [
        (
            "bus delay",
            "arm.lag_s",
            followed_s - sent_s,
            LAG_ALLOWANCE * arm.lag_s.max(0.05),
            "an encoder's report follows its command",
        ),
        (
            "camera delay",
            "camera.latency_s",
            seen_s - followed_s,
            camera.latency_s,
            "the picture follows the encoder's report",
        ),
    ] {
        let text = format!("{text} by {:.0} ms", delay_s * 1e3);
        if delay_s > allowed_s {
            checked(
                cx,
                part,
                Health::Doubtful,
                format!("{text}. Close other programs, or raise `{key}` to {:.2}.", delay_s + 0.02),
            );
        } else {
            checked(cx, part, Health::Sound, text);
        }
    }
    Ok(())
}

/// `shift_px` is how far something that stood still moved in the picture.
pub fn check_camera_is_tight(shift_px: Option<f64>) -> Step {
    match shift_px {
        Some(shift_px) if shift_px > LOOSE_CAMERA_PX => refuse(Diagnosis::LooseCamera { shift_px }),
        _ => Ok(()),
    }
}

/// When a track of times and values passed the middle of its first and last.
fn half_way_s(track: &[(f64, f64)]) -> Option<f64> {
    let middle = (track.first()?.1 + track.last()?.1) / 2.0;
    let pair = track.windows(2).find(|pair| (pair[0].1 < middle) != (pair[1].1 < middle))?;
    let [(before_s, before), (after_s, after)] = [pair[0], pair[1]];
    Some(before_s + (after_s - before_s) * (middle - before) / (after - before))
}
