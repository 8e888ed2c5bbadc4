//! The player and the simulator in lock-step. Nothing here reads a clock, so one seed gives one game.

use std::collections::VecDeque;
use std::time::Duration;

use controller::Player;
use controller::event::{Command, Fault, Game, Input, Outcome, Output, Report, Ticket, Worded};
use perception::live::{Job, Vision};
use perception::{Frame, Region};
use planner::Planner;
use rig::{Link, Rig, RigError, TICK};
use tower::{GameEnd, Seat, Summary};

use crate::render::{Exposure, Renderer};
use crate::{FaultKind, World};

const FRAMES_A_SECOND: u128 = 30;
/// The simulated person clears a fault this long after it is named, and confirms a second later.
const CLEARED_AFTER: Duration = Duration::from_secs(3);
const CONFIRMED_AFTER: Duration = Duration::from_secs(4);
/// Told to let a servo cool, they wait this long first.
const COOLING: Duration = Duration::from_secs(600);
/// They give up at this many faults with no probe or move between them.
const FAULTS_IN_A_ROW: usize = 4;
/// And when the arm has failed to park this often.
const PARKING_TRIES: u32 = 3;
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
        Job::LookAfresh { .. } => 1000,
        Job::Identify { views, .. } => 300 * views.len() as u64,
        Job::StartTracking { .. } | Job::FindMarkers { .. } => 30,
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

/// A part of what a dry run computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// The emulated devices and all that moves.
    World,
    Drawing(Region),
    Player,
    Onlooking,
    /// With the job's name.
    Vision(&'static str),
    Planning,
}

/// Whoever records, shows or measures a dry run.
pub trait Onlooker {
    fn commands(&mut self) -> Vec<Command> {
        Vec::new()
    }

    /// Both sides of one tick.
    fn exchange(&mut self, now: Duration, inputs: Vec<Input>, outputs: &[Output]);

    /// After each tick, before the world steps.
    fn attend(&mut self, _world: &mut World) {}

    /// Called as each piece of work ends, for whoever times them.
    fn did(&mut self, _work: Work) {}

    /// Whether a real person is there to confirm faults and answer questions, in place of the simulated one.
    fn confirms_faults(&self) -> bool {
        false
    }
}

pub struct DryRun {
    pub world: World,
    player: Player,
    links: Vec<Link>,
    renderer: Renderer,
    vision: Vision,
    planner: Planner,
    wanted_frames: Vec<(Ticket, Region)>,
    /// What a frozen camera saw last, and each part of it that has been asked for.
    frozen: Option<(Exposure, Vec<Frame>)>,
    lost_link: Option<Link>,
    answers: Delayed,
    decisions: Delayed,
    probes: u32,
    progress_at: Duration,
    /// Since the last progress, with when the person began to see to each.
    faults: Vec<(Duration, String)>,
    /// Once the game is over: how often the player has asked whether to park, and how often that was answered.
    parking: Option<(u32, u32)>,
}

impl DryRun {
    pub fn new(mut world: World, game: Game) -> Result<Self, RigError> {
        world.seat(&game);
        let links =
            world.rig().ports().iter().map(|port| port.link).filter(|&link| game.devices().uses(link)).collect();
        Ok(Self {
            links,
            planner: world.rig().planner(game.players.len(), &game.experience),
            vision: world.rig().vision(game.devices().servos),
            player: Player::new(world.rig(), game)?,
            renderer: world.renderer(),
            world,
            wanted_frames: Vec::new(),
            frozen: None,
            lost_link: None,
            answers: Delayed::default(),
            decisions: Delayed::default(),
            probes: 0,
            progress_at: Duration::ZERO,
            faults: Vec::new(),
            parking: None,
        })
    }

    /// Refuses a rig that no seed could play on.
    pub fn check(rig: &Rig, players: &[Seat]) -> Result<(), RigError> {
        Player::check(rig, &Game { players: players.into(), ..Game::default() })
    }

    pub fn play(&mut self, onlooker: &mut impl Onlooker) -> Summary {
        let (mut outcome, mut fell_at, began_at) = (None, None, self.world.now());
        while outcome.is_none() {
            let now = self.world.now();
            let mut inputs = self.arrivals(onlooker);
            let mut said = Vec::from_iter(self.see_to_fault());
            said.extend(self.world.speak());
            said.retain(|_| !onlooker.confirms_faults() || (self.world.is_block_offered() && self.faults.is_empty()));
            if let Some((asked, answered)) = &mut self.parking {
                said = Vec::from_iter((std::mem::replace(answered, *asked) < *asked).then_some(Command::Answer(0)));
            }
            inputs.extend(onlooker.commands().into_iter().chain(said).map(Input::Command));
            let outputs = self.player.tick(now - began_at, inputs.clone());
            onlooker.did(Work::Player);
            onlooker.exchange(now, inputs, &outputs);
            onlooker.did(Work::Onlooking);
            for output in outputs {
                let work = match &output {
                    Output::Vision { job, .. } => Work::Vision(job.name()),
                    Output::Plan { .. } => Work::Planning,
                    _ => Work::World,
                };
                outcome = outcome.or(self.carry_out(output));
                onlooker.did(work);
            }
            onlooker.attend(&mut self.world);
            onlooker.did(Work::Onlooking);
            if fell_at.is_none() && self.world.first_fallen().is_some() {
                tracing::info!("{:.2} s: the simulated tower is falling", now.as_secs_f64());
                fell_at = Some(now);
            }
            let stalled = now > self.progress_at + STALLED_AFTER && !onlooker.confirms_faults();
            if stalled
                || self.world.failure().is_some()
                || fell_at.is_some_and(|fell_at| now >= fell_at + FALL_SHOWN && !self.world.awaits_call())
            {
                break;
            }
            self.world.step();
        }
        self.score(outcome)
    }

    /// What the simulated person does about the latest fault.
    fn see_to_fault(&mut self) -> Option<Command> {
        let waited = self.world.now().checked_sub(self.faults.last()?.0)?;
        if waited == CLEARED_AFTER {
            self.world.clear_faults();
        }
        (waited == CONFIRMED_AFTER).then_some(if self.faults.len() < FAULTS_IN_A_ROW {
            Command::Resume
        } else {
            Command::Stop
        })
    }

    fn arrivals(&mut self, onlooker: &mut impl Onlooker) -> Vec<Input> {
        let now = self.world.now();
        let mut inputs = Vec::new();
        for &link in &self.links {
            let bytes = self.world.read(link);
            if !bytes.is_empty() {
                inputs.push(Input::Bytes { link, bytes });
            }
        }
        let unplugged = self.world.unplugged();
        if let (None, Some(link)) = (std::mem::replace(&mut self.lost_link, unplugged), unplugged) {
            inputs.push(Input::LinkLost { link, cause: "its device has gone".into() });
        }
        onlooker.did(Work::World);
        if frame_number(now) > frame_number(now.saturating_sub(TICK)) && !self.world.has_fault(FaultKind::CameraGone) {
            for (ticket, region) in std::mem::take(&mut self.wanted_frames) {
                inputs.push(Input::Frame { ticket, frame: self.frame(region) });
                onlooker.did(Work::Drawing(region));
            }
        }
        inputs.extend(self.answers.done(now).chain(self.decisions.done(now)));
        inputs
    }

    fn frame(&mut self, region: Region) -> Frame {
        if !self.world.has_fault(FaultKind::CameraFrozen) {
            self.frozen = None;
            return self.renderer.capture(&self.world.exposure(), region);
        }
        let (exposure, frames) = self.frozen.get_or_insert_with(|| (self.world.exposure(), Vec::new()));
        frames.iter().find(|frame| frame.region == region).cloned().unwrap_or_else(|| {
            let frame = self.renderer.capture(exposure, region);
            frames.push(frame.clone());
            frame
        })
    }

    /// Does what the player asks. Returns its outcome, when that comes.
    fn carry_out(&mut self, output: Output) -> Option<Outcome> {
        let now = self.world.now();
        if let Output::Report(report) = &output {
            self.world.hear(report);
        }
        match output {
            Output::Bytes { link, bytes } => self.world.write(link, &bytes),
            Output::Frame { ticket, region } => self.wanted_frames.push((ticket, region)),
            Output::Vision { ticket, job } => {
                self.answers.push(now, vision_delay(&job), Input::Vision { ticket, answer: self.vision.run(&job) });
            }
            Output::Plan { ticket, job } => {
                self.decisions.push(now, PLANNING_DELAY, Input::Plan { ticket, decision: self.planner.decide(&job) });
            }
            Output::Report(report @ (Report::Probed { .. } | Report::Moved { .. } | Report::LaidAside { .. })) => {
                self.probes += u32::from(matches!(report, Report::Probed { .. }));
                self.progress_at = now;
                self.faults.clear();
            }
            Output::Report(Report::Fault(cause @ Worded::Known(Fault::ParkedHot { .. }))) => {
                self.faults.push((now + COOLING, cause.to_string()));
            }
            Output::Report(Report::Fault(cause)) => self.faults.push((now, cause.to_string())),
            Output::Report(Report::Found(_)) => self.progress_at = now,
            Output::Report(Report::Ending) => self.parking = Some((0, 0)),
            Output::Report(Report::Asked { question, .. }) => {
                let (asked, _) = self.parking.as_mut()?;
                *asked += 1;
                if *asked > PARKING_TRIES {
                    self.faults.push((now, question.to_string()));
                    return Some(Outcome { end: GameEnd::Fault, robot_moves: 0, layers: 0, probes: 0, loser: None });
                }
                self.world.clear_faults();
            }
            Output::Report(Report::Ended(outcome)) => return Some(outcome),
            Output::Report(_) => {}
        }
        None
    }

    fn score(&mut self, outcome: Option<Outcome>) -> Summary {
        let game_time_s = self.world.now().as_secs_f64();
        self.world.settle();
        let truth = self.world.score();
        let mistake = |what| {
            Some(format!(
                "the player {what}. This is a fault in the program: `jenga replay LOG --report OUT.html` shows what it saw."
            ))
        };
        let (end, fault) = match outcome.map(|outcome| outcome.end) {
            _ if self.world.failure().is_some() => (GameEnd::Fault, self.world.failure().map(String::from)),
            _ if !truth.standing => (GameEnd::Collapse, None),
            Some(GameEnd::Fault) => (GameEnd::Fault, self.faults.pop().map(|(_, cause)| cause)),
            Some(GameEnd::Collapse) => (GameEnd::Fault, mistake("took the tower for fallen, but it stands")),
            Some(end) => (end, None),
            None => (GameEnd::Fault, mistake("made no probe or move for a quarter of an hour")),
        };
        // Giving up and running out of time are the player's to say; who felled the tower is not.
        let resigned = outcome
            .filter(|_| matches!(end, GameEnd::NoSafeMove | GameEnd::Stopped | GameEnd::Time))
            .and_then(|outcome| outcome.loser);
        Summary {
            robot_moves: truth.robot_moves,
            layers: truth.layers,
            end,
            loser: truth.loser.or(resigned),
            probes: self.probes,
            fault,
            game_time_s,
            digest: self.player.digest(),
        }
    }
}

/// Whether a log keeps the blocks' true poses in this tick.
pub fn is_truth_due(world: &World) -> bool {
    const TICKS_BETWEEN: u128 = 10;
    (world.now().as_nanos() / TICK.as_nanos()).is_multiple_of(TICKS_BETWEEN)
}

fn frame_number(time: Duration) -> u128 {
    time.as_nanos() * FRAMES_A_SECOND / Duration::from_secs(1).as_nanos()
}
