//! Small things to try before a whole game.

use std::f64::consts::FRAC_PI_8;
use std::time::Duration;

use arm::{Tool, ToolEnd};
use nalgebra::Vector3;
use planner::Attempt;
use tower::Slot;

use super::{Robot, Step, refuse};
use crate::body::Halt;
use crate::event::Report;
use crate::robot::lane::Lane;
use crate::robot::push::{AIM_TOLERANCE_M, RUN_UP_M};
use crate::robot::travel::NEAR_PACE;
use crate::routine::Finding;

const JOG_SHARE_OF_PACE: f64 = 0.3;
/// Until it is calibrated, the tool may be this far from where it is thought to be.
const UNCALIBRATED_M: f64 = 0.05;
const FORCE_PERIOD: Duration = Duration::from_millis(100);
/// Long enough to see where the tip stands.
const AIM_SHOWN_FOR: Duration = Duration::from_millis(500);
/// Far enough to be sure that a block slides, and little enough to leave the tower sound.
const TRIAL_PUSH_M: f64 = 0.005;
/// With no planner to say: what a loose block takes, and when to give up.
const TRIAL_FORCES_N: [f64; 2] = [0.1, 0.3];
const TRIAL_SHIFT_M: f64 = 0.000_5;

#[derive(Clone, Copy)]
enum Jog {
    Shift([f64; 3]),
    Swap,
    Jaws,
    Turn(f64),
    Park,
}

const JOGS: [(&str, Jog); 11] = [
    ("Forward", Jog::Shift([1.0, 0.0, 0.0])),
    ("Back", Jog::Shift([-1.0, 0.0, 0.0])),
    ("Left", Jog::Shift([0.0, 1.0, 0.0])),
    ("Right", Jog::Shift([0.0, -1.0, 0.0])),
    ("Up", Jog::Shift([0.0, 0.0, 1.0])),
    ("Down", Jog::Shift([0.0, 0.0, -1.0])),
    ("Swap the probe and the jaws", Jog::Swap),
    ("Shut or open the jaws", Jog::Jaws),
    ("Turn the table anticlockwise", Jog::Turn(FRAC_PI_8)),
    ("Turn the table clockwise", Jog::Turn(-FRAC_PI_8)),
    ("Park, and end", Jog::Park),
];

impl Robot {
    /// No step enters the space that any tower could take.
    pub(super) async fn jog(&mut self, step_m: f64) -> Step {
        self.body().slow_to(JOG_SHARE_OF_PACE);
        self.wake().await?;
        self.keep_off_m = if self.rig.measured.is_none() { UNCALIBRATED_M } else { 0.0 };
        loop {
            let tip_m = self.planned_tip().translation.vector;
            let [x, y, z] = (tip_m * 1e3).into();
            let question = format!("The tip is at ({x:.0}, {y:.0}, {z:.0}) mm. Which way?");
            let chosen = self.ask_person(question, JOGS.map(|(name, _)| name.into()).into()).await?;
            let stepped = match JOGS[chosen].1 {
                Jog::Shift(way) => self.travel(self.end, tip_m + Vector3::from(way) * step_m, None).await,
                Jog::Swap => {
                    self.travel(if self.end == ToolEnd::Probe { ToolEnd::Jaws } else { ToolEnd::Probe }, tip_m, None)
                        .await
                }
                Jog::Jaws => {
                    let is_open = self.body().jaws.at.x > 0.0;
                    self.set_jaws(if is_open { Tool::DRAWN.jaws.shut_m } else { Tool::DRAWN.jaws.open_m });
                    self.finish_moving().await
                }
                Jog::Turn(by_rad) => {
                    let angle_rad = self.body().table.at.x + by_rad;
                    self.turn_table(angle_rad);
                    self.finish_moving().await
                }
                Jog::Park => break,
            };
            match stepped {
                Err(Halt::Fault(_)) if self.was_refused(&stepped) => {
                    self.progress(
                        "Not that way: it is out of reach, or too near the tower, the baseboard or the arm itself.",
                    );
                }
                stepped => stepped?,
            }
        }
        self.set_jaws(Tool::DRAWN.jaws.open_m);
        self.keep_off_m = 0.0;
        self.body().slow_to(1.0);
        self.go_home(ToolEnd::Probe).await?;
        self.park().await
    }

    pub(super) async fn show_force(&self, seconds: Option<f64>) -> Step {
        self.until(|body| body.load_cell.latest()).await?;
        let zero_n = self.mean_force_n(5 * FORCE_PERIOD).await?;
        let readings = seconds.map_or(u64::MAX, |seconds| (seconds / FORCE_PERIOD.as_secs_f64()).ceil() as u64);
        for _ in 0..readings {
            let force_n = self.mean_force_n(FORCE_PERIOD).await? - zero_n;
            self.found(Finding::Force { force_n });
        }
        Ok(())
    }

    pub(super) async fn aim_at_each(&mut self, slots: &[Slot]) -> Step {
        self.at_tower(async |robot| {
            for &slot in slots {
                let lane = robot.lane_to(slot)?;
                let table_rad = robot.radial_angle_rad(&lane);
                let longer_m = robot.rig.as_built().probe_reach_m - Tool::DRAWN.probe.reach_m;
                let (run, face_m) = (robot.run_at(&lane, table_rad), -robot.tower().size.length_m / 2.0 - longer_m);
                let standoff_m = run.at_x(robot.clear_x_m(ToolEnd::Probe), 0.0);
                robot.travel(ToolEnd::Probe, standoff_m, Some(table_rad)).await?;
                robot.align(standoff_m, AIM_TOLERANCE_M).await?;
                robot.stroke(run.at(face_m - 2.0 * RUN_UP_M, 0.0), NEAR_PACE).await?;
                robot.wait(AIM_SHOWN_FOR).await?;
                robot.found(Finding::Aimed { slot, gap_m: face_m - run.local_m(&robot.tip()).x });
                if robot.steps {
                    robot
                        .ask_person(
                            "The probe should point at the middle of the block's end.".into(),
                            vec!["Go on".into()],
                        )
                        .await?;
                }
            }
            Ok(())
        })
        .await
    }

    pub(super) async fn probe_once(&mut self, slot: Slot) -> Step {
        self.at_tower(async |robot| {
            let ([expected_force_n, force_limit_n], lane) = (TRIAL_FORCES_N, robot.lane_to(slot)?);
            let attempt =
                Attempt { take: slot, place: slot, expected_force_n, force_limit_n, shift_limit_m: TRIAL_SHIFT_M };
            let pushed = robot.push(&attempt, &lane, -robot.tower().size.length_m / 2.0, TRIAL_PUSH_M).await?;
            let Some(probed) = pushed.probed else {
                return refuse(format!(
                    "the probe felt nothing at {slot}. Try `jenga force`, and `jenga probe --air`."
                ));
            };
            robot.probes += 1;
            robot.found(Finding::Probed(probed));
            robot.report(Report::Probed { probed, samples: pushed.samples });
            Ok(())
        })
        .await
    }

    /// Finds the tower, does something at it, and parks.
    async fn at_tower(&mut self, work: impl AsyncFnOnce(&mut Self) -> Step) -> Step {
        self.wake().await?;
        let mut done = self.survey().await;
        if done.is_ok() {
            done = work(self).await;
        }
        if done.is_ok() || self.was_refused(&done) {
            self.park().await?;
        }
        done
    }

    fn lane_to(&self, slot: Slot) -> Step<Lane> {
        let tower = self.tower();
        match tower.block(slot) {
            Some(block) => Ok(self.nearer_end(Lane::new(slot, &block.pose))),
            None => {
                refuse(format!("the camera sees no block at {slot}, in a tower of {} layers.", tower.layout().height()))
            }
        }
    }
}
