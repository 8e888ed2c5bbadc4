//! The player on real ports and a real camera. The control loop shares its thread with nothing that can wait:
//! the camera, vision, planning, the log and the terminal each have their own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use std::{mem, thread};

use controller::Player;
use controller::event::{Command, Game, Input, Outcome, Output, Report, Ticket};
use controller::routine::Routine;
use perception::capture::Capture;
use perception::{Frame, Region, live};
use record::{LastSeconds, Recorder};
use rig::Rig;
use tower::{GameEnd, Summary};

use super::operator::OperatorInterface;
use super::priority::ahead_of_others;
use super::timing::{Lateness, Punctuality, next_tick};
use super::wire::Wire;
use super::worker::Worker;
use crate::failure::Failure;
use crate::interrupt::ArmInPlay;

/// Marks the whole frames that are taken for the log alone. The player's tickets count up from zero.
const LAST_SECONDS_TICKET: u64 = u64::MAX;

pub struct RealGame {
    rig: Rig,
    has_arm: bool,
    player: Player,
    wires: Vec<Wire>,
    camera: Option<Capture>,
    whole_frame: Region,
    vision: Worker<(Ticket, live::Job), Input>,
    planner: Worker<(Ticket, planner::Job), Input>,
    last_seconds: LastSeconds<Frame>,
    /// For the next tick.
    inputs: Vec<Input>,
    crashed: Option<&'static str>,
}

impl RealGame {
    /// Opens every device, and sends nothing.
    pub fn open(rig: &Rig, game: Game) -> Result<Self, Failure> {
        let intrinsics = rig.camera.model().intrinsics;
        let devices = game.devices();
        let ports = rig.ports().into_iter().filter(|port| devices.uses(port.link));
        let open = |port| match Wire::open(&port) {
            Err(_) if !devices.needs(port.link) => None,
            opened => Some(opened),
        };
        let (planner_rig, players) = (rig.clone(), game.players.len());
        let experience = game.experience.clone();
        Ok(Self {
            rig: rig.clone(),
            has_arm: devices.servos,
            player: Player::new(rig, game).map_err(Failure::bad_input)?,
            wires: ports.filter_map(open).collect::<Result<_, _>>()?,
            camera: devices
                .camera
                .then(|| Capture::open(&rig.camera.source, &intrinsics))
                .transpose()
                .map_err(Failure::bad_input)?,
            whole_frame: Region::whole(&intrinsics),
            vision: start_vision(rig.clone(), devices.servos),
            planner: Worker::spawn(move || {
                let mut planner = planner_rig.planner(players, &experience);
                move |(ticket, job)| Input::Plan { ticket, decision: planner.decide(&job) }
            }),
            last_seconds: LastSeconds::default(),
            inputs: Vec::new(),
            crashed: None,
        })
    }

    pub fn play(mut self, mut operator: OperatorInterface) -> (Summary, Punctuality) {
        let (mut lateness, _in_play) = (Lateness::default(), self.has_arm.then(ArmInPlay::begin));
        let ((game_time, outcome), priority) = ahead_of_others(|| self.control(&mut operator, &mut lateness));
        let (end, fault) = match (self.crashed, outcome.end) {
            (Some(thread), _) => (
                GameEnd::Fault,
                Some(format!("the {thread} thread crashed. This is a fault in jenga: please report it with the log.")),
            ),
            (None, GameEnd::Fault) => {
                let camera = self.camera.as_ref().and_then(Capture::problem);
                let camera = camera.map(|problem| format!("\nAlso: {problem}")).unwrap_or_default();
                (GameEnd::Fault, operator.fault.take().map(|fault| fault + &camera))
            }
            (None, end) => (end, None),
        };
        if matches!(end, GameEnd::Collapse | GameEnd::Fault) {
            self.record_last_seconds(operator.log);
        }
        let Outcome { robot_moves, layers, probes, loser, .. } = outcome;
        let (game_time_s, digest) = (game_time.as_secs_f64(), self.player.digest());
        (
            Summary { robot_moves, layers, end, loser, probes, fault, game_time_s, digest },
            lateness.sum_up(game_time, priority),
        )
    }

    fn control(&mut self, operator: &mut OperatorInterface, lateness: &mut Lateness) -> (Duration, Outcome) {
        // What came while a person was being asked is old, and would be taken for new.
        let lost = self.wires.iter_mut().filter_map(Wire::read).filter(|input| matches!(input, Input::LinkLost { .. }));
        self.inputs.extend(lost);
        let (started, mut due) = (Instant::now(), Duration::ZERO);
        loop {
            let now = started.elapsed();
            lateness.add(now.saturating_sub(due));
            self.collect_arrivals(now);
            self.inputs.extend(operator.commands().into_iter().map(Input::Command));
            self.inputs.extend(operator.in_place_of_person(now).map(Input::Command));
            let inputs = mem::take(&mut self.inputs);
            let outputs = self.tick(now, inputs.clone());
            // The servos hear first.
            let reports: Vec<_> = outputs.iter().cloned().filter_map(|output| self.carry_out(output)).collect();
            operator.exchange(now, inputs, &outputs);
            if reports.iter().any(|report| matches!(report, Report::Fault(_))) {
                self.record_last_seconds(operator.log);
            }
            if let Some(camera) =
                self.camera.as_mut().filter(|_| operator.log.is_some() && self.last_seconds.wants_one(now))
            {
                camera.request(LAST_SECONDS_TICKET, self.whole_frame);
            }
            due = next_tick(now, started.elapsed());
            thread::sleep(due.saturating_sub(started.elapsed()));
            if let Some(&Report::Ended(outcome)) = reports.last() {
                return (now, outcome);
            }
        }
    }

    /// A player that crashes is replaced, once, by one that only parks the arm.
    fn tick(&mut self, now: Duration, inputs: Vec<Input>) -> Vec<Output> {
        catch_unwind(AssertUnwindSafe(|| self.player.tick(now, inputs))).unwrap_or_else(|panic| {
            match Player::new(&self.rig, Game { routine: Some(Routine::Park), ..Game::default() }) {
                Ok(player) if self.has_arm && self.crashed.replace("control").is_none() => self.player = player,
                _ => std::panic::resume_unwind(panic),
            }
            Vec::new()
        })
    }

    fn collect_arrivals(&mut self, now: Duration) {
        self.inputs.extend(self.wires.iter_mut().filter_map(Wire::read));
        for (ticket, frame) in self.camera.as_mut().map(Capture::poll).unwrap_or_default() {
            match ticket {
                LAST_SECONDS_TICKET => self.last_seconds.keep(now, frame),
                _ => self.inputs.push(Input::Frame { ticket: Ticket(ticket), frame }),
            }
        }
        let vision = self.vision.collect(&mut self.inputs).err().map(|_| "vision");
        let planning = self.planner.collect(&mut self.inputs).err().map(|_| "planning");
        if vision.is_some() {
            // The arm cannot park without it.
            self.vision = start_vision(self.rig.clone(), self.has_arm);
        }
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
            Output::Frame { ticket, region } => {
                self.camera.iter_mut().for_each(|camera| camera.request(ticket.0, region))
            }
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

fn start_vision(rig: Rig, has_arm: bool) -> Worker<(Ticket, live::Job), Input> {
    Worker::spawn(move || {
        let mut vision = rig.vision(has_arm);
        move |(ticket, job)| Input::Vision { ticket, answer: vision.run(&job) }
    })
}
