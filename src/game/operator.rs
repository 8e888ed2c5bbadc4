//! All that stands between a game and its people: the terminal, the page, Ctrl-C and the log.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use controller::event::{Command, Game, Input, Output, Report};
use record::{Narrator, Recorder};
use serde_json::json;

use super::page::LivePage;
use crate::failure::Failure;
use crate::interrupt::{self, Interrupt};
use crate::output::{say, tell};
use crate::terminal;

/// With nobody there, an arm that could not park tries again after this long.
const PARK_AGAIN_AFTER: Duration = Duration::from_secs(10);

type Timed = (Duration, Report);

/// What goes before the result on standard output, when that is kept for JSON.
#[derive(Clone, Copy, PartialEq)]
pub enum Lines {
    Plain,
    WithMoves,
}

/// A thread that hears every report, and may give commands.
pub struct Relay {
    pub reports: Sender<Report>,
    pub commands: Receiver<Command>,
    /// Whether it answers questions, in place of a person.
    pub answers: bool,
}

pub struct OperatorInterface<'a> {
    pub log: Option<&'a Recorder>,
    pub page: Option<&'a mut LivePage>,
    pub relay: Option<Relay>,
    pub learner: Option<&'a mut record::Learner>,
    /// The cause and the remedy of the fault that now holds the arm, or that ended the game.
    pub fault: Option<String>,
    /// How many options the open question has.
    options: Option<usize>,
    /// Once the game is over: when the arm is next to be told to park, if nobody is there to do so.
    parks_at: Option<Duration>,
    interrupt: Interrupt,
    /// Whether typed lines are heard.
    keyboard: bool,
    /// The terminal may block, so it has a thread of its own.
    teller: Option<(Sender<Timed>, JoinHandle<()>)>,
}

impl<'a> OperatorInterface<'a> {
    /// From here on Ctrl-C is a command. `real` says that faults and questions are for a real person.
    pub fn open(game: &Game, real: bool, lines: Option<Lines>) -> Result<Self, Failure> {
        let json = lines.is_some();
        let keyboard = real && terminal::is_attended();
        let may_resume = game.routine.is_none();
        let (reports, heard) = mpsc::channel::<Timed>();
        let mut narrator = Narrator::new(game.players.clone()).with_names(game.names.clone());
        let teller = std::thread::spawn(move || {
            let (mut is_ending, mut moves) = (false, 0);
            for (now, report) in heard {
                is_ending |= report == Report::Ending;
                if let Report::Doing(step) = &report {
                    tracing::info!("{:.2} s: {step}", now.as_secs_f64());
                }
                if let Some(line) = move_line(moves + 1, &report).filter(|_| lines == Some(Lines::WithMoves)) {
                    moves += 1;
                    say(line);
                }
                if let Some(text) = narrator.tell(now, &report) {
                    tell(text, json);
                }
                if keyboard && may_resume && !is_ending && matches!(report, Report::Fault(_)) {
                    tell("       When that is done and all is clear, press Enter. Ctrl-C ends the game.", json);
                }
            }
        });
        Ok(Self {
            log: None,
            page: None,
            relay: None,
            learner: None,
            fault: None,
            options: None,
            parks_at: None,
            interrupt: Interrupt::catch()?,
            keyboard,
            teller: Some((reports, teller)),
        })
    }

    pub fn with(mut self, log: Option<&'a Recorder>, page: Option<&'a mut LivePage>) -> Self {
        (self.log, self.page) = (log, page);
        self
    }

    pub fn teaching(mut self, learner: &'a mut record::Learner) -> Self {
        self.learner = Some(learner);
        self
    }

    /// Whether anyone is there who could clear a fault.
    pub fn is_attended(&self) -> bool {
        let is_relayed = self.relay.as_ref().is_some_and(|relay| relay.answers);
        let is_watched = self.keyboard || self.page.as_ref().is_some_and(|page| page.is_attended());
        (is_relayed || is_watched) && !interrupt::is_deserted()
    }

    /// What must be said when the player waits for a person, and there is none: the game ends, and the arm parks.
    pub fn in_place_of_person(&self, now: Duration) -> Option<Command> {
        match self.parks_at {
            _ if self.is_attended() => None,
            Some(parks_at) => (self.options.is_some() && now >= parks_at).then_some(Command::Answer(0)),
            None => (self.fault.is_some() || self.options.is_some()).then_some(Command::Stop),
        }
    }

    /// What people have asked for since the last tick.
    pub fn commands(&mut self) -> Vec<Command> {
        let mut commands = Vec::from_iter(self.interrupt.take().then_some(Command::Stop));
        commands.extend(self.page.as_mut().map(|page| page.commands()).unwrap_or_default());
        commands.extend(self.relay.iter().flat_map(|relay| relay.commands.try_iter()));
        // A line is taken even when it means nothing, or it would confirm the next fault before anyone had read it.
        commands.extend(self.keyboard.then(terminal::typed).flatten().and_then(|line| self.meaning(&line)));
        commands
    }

    fn meaning(&self, line: &str) -> Option<Command> {
        match (line.trim().to_lowercase().as_str(), self.options) {
            _ if self.fault.is_some() && self.parks_at.is_none() => Some(Command::Resume),
            ("hint", _) => Some(Command::Hint),
            ("turn", _) => Some(Command::TurnTable),
            ("resign", _) => Some(Command::Resign),
            (_, Some(1)) => Some(Command::Answer(0)),
            (number, options) => options.and(number.parse::<usize>().ok()?.checked_sub(1)).map(Command::Answer),
        }
    }

    /// Shows and records both sides of a tick. It never waits.
    pub fn exchange(&mut self, now: Duration, inputs: Vec<Input>, outputs: &[Output]) {
        if let Some(page) = &mut self.page {
            page.exchange(now, &inputs, outputs);
        }
        if let Some(log) = self.log {
            log.tick(now, inputs, outputs.to_vec());
        }
        for output in outputs {
            let Output::Report(report) = output else { continue };
            self.learner.iter_mut().for_each(|learner| learner.hear(report));
            if let Some(relay) = &self.relay {
                let _ = relay.reports.send(report.clone());
            }
            match report {
                Report::State(_) => continue,
                Report::Fault(cause) => {
                    let first = self.fault.take().filter(|_| self.parks_at.is_some());
                    self.fault = Some(first.map_or(cause.to_string(), |first| format!("{first}\nThen {cause}")));
                }
                Report::Ending => self.parks_at = Some(now),
                Report::Resumed => self.fault = None,
                Report::Asked { options, .. } => {
                    self.options = Some(options.len());
                    self.parks_at = self.parks_at.map(|at| if at < now { now + PARK_AGAIN_AFTER } else { at });
                }
                Report::Answered => self.options = None,
                _ => {}
            }
            if let Some((reports, _)) = &self.teller {
                let _ = reports.send((now, report.clone()));
            }
        }
    }
}

fn move_line(number: u32, report: &Report) -> Option<serde_json::Value> {
    let (player, from, to, block) = match *report {
        Report::Moved { player, made, block, .. } => (player, made.from, Some(made.to), block),
        Report::LaidAside { player, from, block, .. } => (player, from, None, block),
        _ => return None,
    };
    Some(
        json!({ "move": number, "player": player, "from": from, "to": to, "colour": block.colour, "mark": block.mark }),
    )
}

impl Drop for OperatorInterface<'_> {
    /// Lets the terminal catch up, so that the result comes last.
    fn drop(&mut self) {
        if let Some((reports, teller)) = self.teller.take() {
            drop(reports);
            let _ = teller.join();
        }
    }
}
