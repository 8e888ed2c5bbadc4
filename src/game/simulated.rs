//! The player and the simulator in lock-step. Nothing here reads a clock, so one seed gives one game.

use std::collections::VecDeque;
use std::time::Duration;

use controller::Player;
use controller::event::{Command, End, Game, Input, Outcome, Output, Report, TICK, Ticket};
use perception::Region;
use perception::live::{Job, Vision};
use planner::Planner;
use record::{LastSeconds, Recorder};
use sim::World;
use sim::render::{Renderer, Scene};

use super::page::LivePage;
use super::{Audience, Summary, mistake};
use crate::failure::Failure;
use crate::interrupt::Interrupt;

const FRAMES_A_SECOND: u128 = 30;
const TICKS_BETWEEN_TRUTHS: u128 = 10;
/// The game runs on this long after the tower has begun to fall, so that the log shows the fall.
const FALL_SHOWN: Duration = Duration::from_secs(1);
/// A player that neither probes nor moves for this long is stuck, and the simulator would run for ever.
const STALLED_AFTER: Duration = Duration::from_secs(900);
/// The time within which the planner is meant to make nearly every decision on one core.
const PLANNING_DELAY: Duration = Duration::from_millis(200);

/// What each job is assumed to take on one core of a small computer.
fn vision_delay(job: &Job) -> Duration {
    Duration::from_millis(match job {
        Job::Survey { views } => 500 * views.len() as u64,
        Job::Look { views, .. } => 150 * views.len() as u64,
        Job::StartTracking { .. } => 30,
        Job::FindTool { .. } => 20,
        Job::Track { .. } | Job::Watch { .. } => 10,
    })
}

/// A modelled thread: it does its jobs in order, and each result is held back until the job would be done.
#[derive(Default)]
struct Delayed(VecDeque<(Duration, Input)>);

impl Delayed {
    fn push(&mut self, now: Duration, takes: Duration, result: Input) {
        let free_at = self.0.back().map_or(now, |(done_at, _)| now.max(*done_at));
        self.0.push_back((free_at + takes, result));
    }

    fn done(&mut self, now: Duration) -> impl Iterator<Item = Input> {
        std::iter::from_fn(move || self.0.pop_front_if(|(done_at, _)| *done_at <= now)).map(|(_, result)| result)
    }
}

pub struct SimulatedGame {
    world: World,
    player: Player,
    renderer: Renderer,
    vision: Vision,
    planner: Planner,
    wanted_frames: Vec<(Ticket, Region)>,
    answers: Delayed,
    decisions: Delayed,
    /// Scenes are only drawn if something goes wrong.
    last_seconds: LastSeconds<Scene>,
}

impl SimulatedGame {
    pub fn new(world: World, game: Game) -> Result<Self, Failure> {
        Ok(Self {
            planner: world.rig().planner(game.players.len()),
            player: Player::new(world.rig(), game).map_err(Failure::bad_input)?,
            renderer: world.renderer(),
            vision: world.rig().vision(),
            world,
            wanted_frames: Vec::new(),
            answers: Delayed::default(),
            decisions: Delayed::default(),
            last_seconds: LastSeconds::default(),
        })
    }

    pub fn play(
        mut self,
        mut audience: Audience,
        log: Option<&Recorder>,
        interrupt: &Interrupt,
        page: &mut LivePage,
    ) -> Summary {
        let (mut outcome, mut fell_at, mut progress_at) = (None, None, Duration::ZERO);
        while outcome.is_none() {
            let now = self.world.now();
            let mut inputs = self.arrivals();
            if interrupt.take() {
                inputs.push(Input::Command(Command::Stop));
            }
            for output in super::tick(&mut self.player, log, page, now, inputs) {
                let Some(report) = self.carry_out(output) else { continue };
                audience.hear(now, &report);
                match report {
                    Report::Probed { .. } | Report::Moved { .. } => progress_at = now,
                    Report::Fault(_) => self.record_last_seconds(log),
                    Report::Ended(ended) => outcome = Some(ended),
                    _ => {}
                }
            }
            if (now.as_nanos() / TICK.as_nanos()).is_multiple_of(TICKS_BETWEEN_TRUTHS) {
                if fell_at.is_none() && !self.world.score().standing {
                    tracing::info!("{:.2} s: the simulated tower is falling", now.as_secs_f64());
                    fell_at = Some(now);
                }
                self.record_truth(log);
            }
            if fell_at.is_some_and(|fell_at| now >= fell_at + FALL_SHOWN) || now > progress_at + STALLED_AFTER {
                break;
            }
            page.attend(&mut self.world);
            self.world.step();
        }
        self.score(outcome, audience, log)
    }

    fn arrivals(&mut self) -> Vec<Input> {
        let now = self.world.now();
        let mut inputs = Vec::new();
        let links: Vec<_> = self.world.rig().ports().iter().map(|port| port.link).collect();
        for link in links {
            let bytes = self.world.read(link);
            if !bytes.is_empty() {
                inputs.push(Input::Bytes { link, bytes });
            }
        }
        if !self.wanted_frames.is_empty() && frame_number(now) > frame_number(now.saturating_sub(TICK)) {
            let scene = self.world.scene();
            for (ticket, region) in self.wanted_frames.drain(..) {
                inputs.push(Input::Frame { ticket, frame: self.renderer.frame(&scene, region) });
            }
        }
        inputs.extend(self.answers.done(now).chain(self.decisions.done(now)));
        inputs
    }

    /// Does what the player asks, and hands back what it only reports.
    fn carry_out(&mut self, output: Output) -> Option<Report> {
        let now = self.world.now();
        match output {
            Output::Bytes { link, bytes } => self.world.write(link, &bytes),
            Output::Frame { ticket, region } => self.wanted_frames.push((ticket, region)),
            Output::Vision { ticket, job } => {
                self.answers.push(now, vision_delay(&job), Input::Vision { ticket, answer: self.vision.run(&job) });
            }
            Output::Plan { ticket, job } => {
                self.decisions.push(now, PLANNING_DELAY, Input::Plan { ticket, decision: self.planner.decide(&job) });
            }
            Output::Report(report) => return Some(report),
        }
        None
    }

    fn record_truth(&mut self, log: Option<&Recorder>) {
        let Some(log) = log else { return };
        let now = self.world.now();
        log.truth(now, self.world.blocks());
        if self.last_seconds.wants_one(now) {
            self.last_seconds.keep(now, self.world.scene());
        }
    }

    fn record_last_seconds(&mut self, log: Option<&Recorder>) {
        let Some(log) = log else { return };
        // A renderer of its own, so that recording cannot change the noise in the player's frames.
        let mut renderer = self.world.renderer();
        let whole = Region::whole(&self.world.rig().camera.model().intrinsics);
        for (taken, scene) in self.last_seconds.take() {
            log.last_seconds(taken, renderer.frame(&scene, whole));
        }
    }

    fn score(mut self, outcome: Option<Outcome>, audience: Audience, log: Option<&Recorder>) -> Summary {
        let game_time_s = self.world.now().as_secs_f64();
        self.world.settle();
        self.record_truth(log);
        let truth = self.world.score();
        let (end, fault) = match outcome.map(|outcome| outcome.end) {
            _ if !truth.standing => (End::Collapse, None),
            Some(End::Fault) => (End::Fault, audience.last_fault),
            Some(End::Collapse) => (End::Fault, Some(mistake("took the tower for fallen, but it stands"))),
            Some(end) => (end, None),
            None => (End::Fault, Some(mistake("made no probe or move for a quarter of an hour"))),
        };
        if matches!(end, End::Collapse | End::Fault) {
            self.record_last_seconds(log);
        }
        // Giving up is the player's to say; who felled the tower is not.
        let resigned = outcome.filter(|_| end == End::NoSafeMove).and_then(|outcome| outcome.loser);
        Summary {
            robot_moves: truth.robot_moves,
            layers: truth.layers,
            end,
            loser: truth.loser.or(resigned),
            probes: audience.probes,
            fault,
            game_time_s,
            digest: self.player.digest(),
        }
    }
}

fn frame_number(time: Duration) -> u128 {
    time.as_nanos() * FRAMES_A_SECOND / Duration::from_secs(1).as_nanos()
}
