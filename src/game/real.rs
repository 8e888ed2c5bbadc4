//! The player on real ports and a real camera. The control loop shares its thread with nothing that can wait:
//! the camera, vision, planning, the log and the terminal each have their own.

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use controller::event::{Command, End, Game, Input, Link, Outcome, Output, Report, TICK, Ticket};
use controller::ports::Port;
use controller::{Player, Rig};
use perception::capture::Capture;
use perception::{Frame, Region, live};
use record::{LastSeconds, Recorder};

use super::page::LivePage;
use super::worker::Worker;
use super::{Audience, Summary};
use crate::failure::Failure;
use crate::interrupt::Interrupt;

/// Marks the whole frames that are taken for the log alone. The player's tickets count up from zero.
const LAST_SECONDS_TICKET: u64 = u64::MAX;
/// The share of skipped control periods above which the owner is told.
const TOLERATED_SKIPS: f64 = 0.02;

/// A port that tells the player once when it fails.
struct Wire {
    link: Link,
    port: Port,
    failing: bool,
}

impl Wire {
    fn open(link: Link, path: &str, baud: u32) -> Result<Self, Failure> {
        Ok(Self { link, port: Port::open(link, path, baud).map_err(Failure::bad_input)?, failing: false })
    }

    fn read(&mut self) -> Option<Input> {
        match self.port.read() {
            Ok(bytes) if bytes.is_empty() => None,
            Ok(bytes) => {
                self.failing = false;
                Some(Input::Bytes { link: self.link, bytes })
            }
            Err(error) => self.fail(error),
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Option<Input> {
        self.port.write(bytes).err().and_then(|error| self.fail(error))
    }

    fn fail(&mut self, error: io::Error) -> Option<Input> {
        (!mem::replace(&mut self.failing, true)).then(|| Input::LinkLost { link: self.link, cause: error.to_string() })
    }
}

pub struct RealGame {
    player: Player,
    wires: Vec<Wire>,
    camera: Capture,
    whole_frame: Region,
    vision: Worker<(Ticket, live::Job)>,
    planner: Worker<(Ticket, planner::Job)>,
    last_seconds: LastSeconds<Frame>,
    /// For the next tick.
    inputs: Vec<Input>,
    crashed: Option<&'static str>,
}

impl RealGame {
    /// Opens every device, and sends nothing.
    pub fn open(rig: &Rig, game: Game) -> Result<Self, Failure> {
        let intrinsics = rig.camera.model().intrinsics;
        let (vision_rig, planner_rig, players) = (rig.clone(), rig.clone(), game.players.len());
        Ok(Self {
            player: Player::new(rig, game).map_err(Failure::bad_input)?,
            wires: rig
                .ports()
                .iter()
                .map(|port| Wire::open(port.link, port.path, port.baud))
                .collect::<Result<_, _>>()?,
            camera: Capture::open(&rig.camera.source, &intrinsics).map_err(Failure::bad_input)?,
            whole_frame: Region::whole(&intrinsics),
            vision: Worker::spawn(move || {
                let mut vision = vision_rig.vision();
                move |(ticket, job)| Input::Vision { ticket, answer: vision.run(&job) }
            }),
            planner: Worker::spawn(move || {
                let mut planner = planner_rig.planner(players);
                move |(ticket, job)| Input::Plan { ticket, decision: planner.decide(&job) }
            }),
            last_seconds: LastSeconds::default(),
            inputs: Vec::new(),
            crashed: None,
        })
    }

    pub fn play(
        mut self,
        mut audience: Audience,
        log: Option<&Recorder>,
        interrupt: &Interrupt,
        page: &mut LivePage,
    ) -> Summary {
        let (reports, heard) = mpsc::channel();
        let (game_time, outcome) = thread::scope(|scope| {
            scope.spawn(|| heard.into_iter().for_each(|(now, report)| audience.hear(now, &report)));
            self.control(reports, log, interrupt, page)
        });
        let (end, fault) = match (self.crashed, outcome.end) {
            (Some(thread), _) => (End::Fault, Some(super::mistake(&format!("lost its {thread} thread to a crash")))),
            (None, End::Fault) => {
                let camera = self.camera.problem().map(|problem| format!("\nAlso: {problem}")).unwrap_or_default();
                (End::Fault, audience.last_fault.map(|fault| fault + &camera))
            }
            (None, end) => (end, None),
        };
        if matches!(end, End::Collapse | End::Fault) {
            self.record_last_seconds(log);
        }
        let Outcome { robot_moves, layers, probes, loser, .. } = outcome;
        let (game_time_s, digest) = (game_time.as_secs_f64(), self.player.digest());
        Summary { robot_moves, layers, end, loser, probes, fault, game_time_s, digest }
    }

    fn control(
        &mut self,
        reports: Sender<(Duration, Report)>,
        log: Option<&Recorder>,
        interrupt: &Interrupt,
        page: &mut LivePage,
    ) -> (Duration, Outcome) {
        // What came while a person was being asked is old, and would be taken for new.
        self.wires.iter_mut().for_each(|wire| drop(wire.port.read()));
        let (started, mut ticks) = (Instant::now(), 0_u32);
        loop {
            let now = started.elapsed();
            ticks += 1;
            if interrupt.take() {
                self.inputs.push(Input::Command(Command::Stop));
            }
            self.collect_arrivals(now);
            let mut outcome = None;
            for output in super::tick(&mut self.player, log, page, now, mem::take(&mut self.inputs)) {
                let Some(report) = self.carry_out(output) else { continue };
                match report {
                    Report::Fault(_) => self.record_last_seconds(log),
                    Report::Ended(ended) => outcome = Some(ended),
                    _ => {}
                }
                let _ = reports.send((now, report));
            }
            if log.is_some() && self.last_seconds.wants_one(now) {
                self.camera.request(LAST_SECONDS_TICKET, self.whole_frame);
            }
            thread::sleep(next_tick(now, started.elapsed()).saturating_sub(started.elapsed()));
            if let Some(outcome) = outcome {
                warn_of_skipped_ticks(ticks, now);
                return (now, outcome);
            }
        }
    }

    fn collect_arrivals(&mut self, now: Duration) {
        self.inputs.extend(self.wires.iter_mut().filter_map(Wire::read));
        for (ticket, frame) in self.camera.poll() {
            match ticket {
                LAST_SECONDS_TICKET => self.last_seconds.keep(now, frame),
                _ => self.inputs.push(Input::Frame { ticket: Ticket(ticket), frame }),
            }
        }
        let vision = self.vision.collect(&mut self.inputs).err().map(|_| "vision");
        let planning = self.planner.collect(&mut self.inputs).err().map(|_| "planning");
        if let (None, Some(thread)) = (self.crashed, vision.or(planning)) {
            self.crashed = Some(thread);
            self.inputs.push(Input::Command(Command::Stop));
        }
    }

    /// Does what the player asks, and hands back what it only reports.
    fn carry_out(&mut self, output: Output) -> Option<Report> {
        match output {
            Output::Bytes { link, bytes } => {
                self.inputs
                    .extend(self.wires.iter_mut().find(|wire| wire.link == link).and_then(|wire| wire.write(&bytes)));
            }
            Output::Frame { ticket, region } => self.camera.request(ticket.0, region),
            Output::Vision { ticket, job } => self.vision.give((ticket, job)),
            Output::Plan { ticket, job } => self.planner.give((ticket, job)),
            Output::Report(report) => return Some(report),
        }
        None
    }

    fn record_last_seconds(&mut self, log: Option<&Recorder>) {
        if let Some(log) = log {
            self.last_seconds.take().for_each(|(taken, frame)| log.last_seconds(taken, frame));
        }
    }
}

/// The first whole period that is still to come, and that leaves the servos half a period to answer a late tick.
/// Missed periods are skipped and not made up, which would send the arm a burst of goals.
fn next_tick(last_began: Duration, now: Duration) -> Duration {
    let earliest = now.max(last_began + TICK / 2);
    TICK * (earliest.as_nanos() / TICK.as_nanos() + 1) as u32
}

fn warn_of_skipped_ticks(ticks: u32, last: Duration) {
    let periods = (last.as_nanos() / TICK.as_nanos() + 1) as u32;
    let skipped = periods.saturating_sub(ticks);
    if f64::from(skipped) > f64::from(periods) * TOLERATED_SKIPS {
        tracing::warn!(
            "the control loop missed {skipped} of {periods} periods. Close other programs while the arm plays."
        );
    } else {
        tracing::info!("the control loop missed {skipped} of {periods} periods");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_keep_to_the_period_and_are_never_made_up() {
        let next_ms =
            |began_ms, now_ms| next_tick(Duration::from_millis(began_ms), Duration::from_millis(now_ms)).as_millis();
        assert_eq!(next_ms(20, 21), 30);
        assert_eq!(next_ms(22, 29), 30);
        assert_eq!(next_ms(28, 29), 40);
        assert_eq!(next_ms(20, 74), 80);
    }
}
