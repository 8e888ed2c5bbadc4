//! `jenga doctor`: each device in turn, and the stop before any motion.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use calibration::mean_shift_px;
use drivers::BusState;
use rig::{Check, Health};

use super::nudge::NUDGE_PACE;
use super::{Robot, Step, refuse};
use crate::body::{Body, Halt};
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
pub(super) const LOOSE_CAMERA_PX: f64 = 0.8;
/// Gravity holds this joint against its play, so the tool follows its encoder at once.
const SHOULDER: usize = 1;
const DELAY_VIEW_M: f64 = 0.14;
/// For the slowest cameras to catch up with a nudge.
const LONGEST_DELAY: Duration = Duration::from_millis(400);
/// The servos are taken to have settled after a little over twice their `lag_s`.
const LAG_ALLOWANCE: f64 = 2.0;

impl Robot {
    pub(super) async fn examine(&mut self) -> Step {
        self.until(|body| body.is_ready().then_some(())).await?;
        let readings = self.body().servos.readings();
        let warmest_c = readings.iter().map(|reading| reading.temperature_c).fold(0.0, f64::max);
        let warmth = if warmest_c > 0.0 { format!(", the warmest at {warmest_c:.0} °C") } else { String::new() };
        self.checked("servos", Health::Sound, format!("all {} answer as the rig file says{warmth}", readings.len()));
        self.start_on_rest(self.rig.has_unknown_roll()).await?;
        self.checked("rest", Health::Sound, "the arm lies on it");
        self.examine_load_cell().await?;
        self.prove_stop().await?;

        self.have_done(Chore::StandClear).await?;
        self.hold_beside_rest().await?;
        let examined = self.examine_in_motion().await;
        if examined.is_ok() || self.was_refused(&examined) {
            self.settle().await?;
            self.lay_back_on_rest().await?;
        }
        examined
    }

    async fn examine_in_motion(&self) -> Step {
        let (before, table_rad) = (self.shoot_tool_by_rest().await?, self.body().table.at.x);
        self.checked("camera", Health::Sound, format!("sees {} of the tool's markers", before.markers.len()));
        self.check_roll(&before)?;
        for angle_rad in [table_rad - SHAKE_RAD.copysign(table_rad), table_rad] {
            self.turn_table(angle_rad);
        }
        let after = self.shoot_tool_by_rest().await?;
        self.checked("turntable", Health::Sound, "follows its commands");
        check_camera_is_tight(mean_shift_px(&before, &after).map(|shift| shift.norm()))?;
        self.checked("camera", Health::Sound, "stays still while the table turns");
        for (joint, section) in self.rig.arm.joints.iter().enumerate() {
            self.check_direction(joint).await?;
            self.checked(&section.name, Health::Sound, "turns the right way");
        }
        self.time_delays().await
    }

    fn checked(&self, part: &str, health: Health, text: impl Into<String>) {
        self.found(Finding::Checked(Check { part: part.into(), health, text: text.into() }));
    }

    async fn examine_load_cell(&self) -> Step {
        let (end, mut readings) = (self.body().now + LISTEN, Vec::new());
        self.until(|body| {
            readings.extend(body.load_cell.latest().filter(|reading| readings.last() != Some(reading)));
            (body.now >= end).then_some(())
        })
        .await?;
        let count = readings.len().max(1) as f64;
        let zero_n = readings.iter().map(|reading| reading.force_n).sum::<f64>() / count;
        let noise_n = (readings.iter().map(|reading| (reading.force_n - zero_n).powi(2)).sum::<f64>() / count).sqrt();
        let text = format!("{count} readings a second, with {:.1} mN of noise", noise_n * 1e3);
        if noise_n > MOST_NOISE_N {
            let remedy = "Keep its wires short, twisted and away from the servos', and check `force.newtons_per_unit`.";
            self.checked("load cell", Health::Doubtful, format!("{text}, which may hide a loose block. {remedy}"));
        } else {
            self.checked("load cell", Health::Sound, text);
        }

        self.found(Finding::Needs(Chore::PressProbe));
        let (end, least_n) = (self.body().now + WAIT_FOR_PERSON, PRESSED_N.max(6.0 * noise_n));
        let force_n = |body: &Body| body.load_cell.latest().map_or(0.0, |reading| reading.force_n - zero_n);
        let pressed_n =
            self.until(|body| (force_n(body).abs() > least_n || body.now > end).then(|| force_n(body))).await?;
        self.until(|body| (force_n(body).abs() < least_n / 2.0 || body.now > end).then_some(())).await?;
        if pressed_n.abs() <= least_n {
            // Nothing would feel the tool hit something, so nothing moves.
            return refuse(
                "the load cell felt no push in a minute. Check that the rod slides freely and that its spring bears on the cell.",
            );
        } else if pressed_n < 0.0 {
            let text = "a push reads as a pull: it is wired backwards. `jenga calibrate` corrects that; or change the sign of \
                        `force.newtons_per_unit`.";
            self.checked("load cell", Health::Failed, text);
        } else {
            self.checked("load cell", Health::Sound, "feels a push");
        }
        Ok(())
    }

    /// The stop must halt the player, just as it would in a game. Without a button, the stop is the power switch.
    async fn prove_stop(&self) -> Step {
        let has_button = self.rig.has_stop_button();
        let (stop, go) =
            if has_button { (Chore::PressStop, Chore::ReleaseStop) } else { (Chore::SwitchOff, Chore::SwitchOn) };
        self.found(Finding::Needs(stop));
        let end = self.body().now + WAIT_FOR_PERSON;
        let halted = self.until(|body| (body.now > end).then_some(())).await;
        let is_stopped = |body: &Body| match has_button {
            true => body.load_cell.stop_pressed(),
            false => matches!(body.servos.state(), BusState::Failed(_)),
        };
        match halted {
            Err(Halt::Fault(_)) if is_stopped(&self.body()) => {}
            Ok(()) if has_button => {
                return refuse(
                    "the stop button did nothing for a minute. It must open the circuit between D4 and GND.",
                );
            }
            Ok(()) => {
                return refuse(
                    "the servos still answered after a minute. Put a switch in their supply, within your reach.",
                );
            }
            halted => return halted,
        }
        self.found(Finding::Needs(go));
        let end = self.body().now + WAIT_FOR_PERSON;
        self.body().resume();
        poll_fn(|_| {
            let mut body = self.body();
            match body.halt().cloned() {
                Some(Halt::Fault(_)) if body.now < end => body.resume(),
                Some(halt) => return Poll::Ready(Err(halt)),
                None if body.is_ready() => return Poll::Ready(Ok(())),
                None => {}
            }
            Poll::Pending
        })
        .await?;
        self.checked(
            "stop",
            Health::Sound,
            if has_button { "the button halts the robot" } else { "the switch cuts the servos' power" },
        );
        Ok(())
    }

    /// Films a nudge, and compares when the command, the encoder and the picture were each half way.
    async fn time_delays(&self) -> Step {
        let (start_rad, region) = (self.planned_rad(), self.around_tool(DELAY_VIEW_M));
        let (first, step_rad) = (self.shoot_tool_by_rest().await?, self.nudge_rad(SHOULDER));
        self.body().arm.go_to(start_rad + step_rad, NUDGE_PACE);
        let (mut frames, mut commands, mut encoders, mut pictures) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        while !self.body().is_idle() || self.body().still_for() < LONGEST_DELAY {
            let frame = self.frame(region).await?;
            let body = self.body();
            let now_s = body.now.as_secs_f64();
            frames.push((now_s, frame));
            commands.push((now_s, body.arm.at[SHOULDER]));
            encoders.push((now_s, body.servos.measured().arm_rad[SHOULDER]));
        }
        self.body().arm.go_to(start_rad, NUDGE_PACE);
        for (now_s, frame) in frames {
            let shot = self.markers_in(frame, first.subject).await?;
            pictures.extend(mean_shift_px(&first, &shot).map(|shift| (now_s, shift.norm())));
        }
        let [Some(sent_s), Some(followed_s), Some(seen_s)] =
            [commands, encoders, pictures].map(|track| half_way_s(&track))
        else {
            self.checked(
                "delay",
                Health::Doubtful,
                "too few frames came to time it. Close other programs, and check the camera's cable.",
            );
            return Ok(());
        };
        let (arm, camera) = (&self.rig.arm, &self.rig.camera);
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
                self.checked(
                    part,
                    Health::Doubtful,
                    format!("{text}. Close other programs, or raise `{key}` to {:.2}.", delay_s + 0.02),
                );
            } else {
                self.checked(part, Health::Sound, text);
            }
        }
        Ok(())
    }
}

/// `shift_px` is how far something that stood still moved in the picture.
pub(super) fn check_camera_is_tight(shift_px: Option<f64>) -> Step {
    match shift_px {
        Some(shift_px) if shift_px > LOOSE_CAMERA_PX => refuse(format!(
            "the camera is loose: what stood still moved {shift_px:.1} pixels in its picture. Tighten its mount, tie its cable \
             down, and switch its autofocus off."
        )),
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
