//! Runs a routine on real devices, with its findings shown and a log kept.

use crate::game::Lines;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use controller::event::{Command, Fault, Game, Report};
use controller::routine::{Chore, Finding, Routine};
use drivers::ports::Port;
use record::TraceTap;
use rig::{Link, Rig, TICK};
use serde_json::{Value, json};
use tower::{GameEnd, Summary};

use crate::failure::Failure;
use crate::game::real::RealGame;
use crate::game::timing::Punctuality;
use crate::game::{Log, OperatorInterface, Relay};
use crate::output::{say, tell};
use crate::terminal::{confirm_motion, is_attended};

/// Building a tower is the simulated owner's longest chore.
const LONGEST_CHORE: Duration = Duration::from_secs(30);
const BAR_N_PER_MARK: f64 = 0.02;
const BAR_MARKS: usize = 50;

#[derive(clap::Args)]
pub struct Args {
    /// The rig file
    #[arg(long, value_name = "FILE")]
    pub rig: PathBuf,
    #[command(flatten)]
    pub manner: Manner,
}

#[derive(clap::Args)]
pub struct Manner {
    /// Do not ask before the arm first moves
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    log: Log,
}

impl Manner {
    pub const UNRECORDED: Self = Self { yes: false, log: Log::NONE };
}

pub struct RoutineRunner<'a> {
    pub rig: &'a Rig,
    pub manner: &'a Manner,
    pub json: bool,
    pub trace: &'a TraceTap,
}

pub struct Performed {
    pub summary: Summary,
    pub findings: Vec<Finding>,
    pub first_fault: Option<Fault>,
    pub punctuality: Punctuality,
}

impl RoutineRunner<'_> {
    pub fn perform(&self, routine: Routine) -> Result<Performed, Failure> {
        self.perform_at(None, routine)
    }

    /// `speed` is a share of the usual.
    pub fn perform_at(&self, speed: Option<f64>, routine: Routine) -> Result<Performed, Failure> {
        let has_chores = matches!(routine, Routine::Doctor | Routine::Calibrate { .. });
        let step = matches!(routine, Routine::Aim { .. }) && is_attended();
        let game = Game { routine: Some(routine), step, speed, ..Game::default() };
        let real = RealGame::open(self.rig, game.clone())?;
        if !self.manner.yes && game.devices().servos {
            confirm_motion(self.rig)?;
        }
        let log = self.manner.log.start(self.rig, &game, Value::Null, self.trace)?;
        let owner = SimulatedOwner::of(self.rig).filter(|_| has_chores);
        let ((reports, heard), (answers, commands)) = (mpsc::channel(), mpsc::channel());
        let mut operator =
            OperatorInterface::open(&game, true, self.json.then_some(Lines::Plain))?.with(log.as_ref(), None);
        operator.relay = Some(Relay { reports, commands, answers: owner.is_some() });
        let json = self.json;
        let listener = std::thread::spawn(move || listen(heard, answers, owner, json));
        let (summary, punctuality) = real.play(operator);
        let (findings, first_fault) = listener.join().unwrap_or_default();
        if let Some(log) = log {
            tell(format!("Recorded in {}.", log.path().display()), true);
            log.finish(json!(summary));
        }
        Ok(Performed { summary, findings, first_fault, punctuality })
    }
}

impl Performed {
    /// Why the routine did not get to its end, if it did not.
    pub fn failure(&self) -> Option<String> {
        match self.summary.end {
            GameEnd::Done => None,
            GameEnd::Stopped if !is_attended() => {
                Some("stopped, by a signal or because nobody was there to answer: this needs a terminal.".into())
            }
            GameEnd::Stopped => Some("stopped.".into()),
            _ => Some(self.summary.fault.clone().unwrap_or_else(|| "the tower fell.".into())),
        }
    }

    pub fn succeeded(&self) -> Result<(), Failure> {
        self.failure().map_or(Ok(()), |cause| Err(Failure::not_done(cause)))
    }
}

/// Shows each finding, off the control loop's thread, and returns them all at the end, with the first fault.
fn listen(
    reports: Receiver<Report>,
    answers: Sender<Command>,
    mut owner: Option<SimulatedOwner>,
    json: bool,
) -> (Vec<Finding>, Option<Fault>) {
    let (mut findings, mut first_fault) = (Vec::new(), None);
    for report in reports {
        match (report, &mut owner) {
            (Report::Found(Finding::Force { force_n }), _) => show_force(force_n, json),
            (Report::Found(finding), owner) => {
                match &finding {
                    Finding::Needs(chore) if !chore.is_asked_about() => tell(chore, json),
                    Finding::Progress(line) => tell(line, true),
                    Finding::Checked(check) => tell(check, json),
                    Finding::Aimed { slot, gap_m } => {
                        tell(format!("The probe stands {:.0} mm before {slot}.", gap_m * 1e3), json)
                    }
                    _ => {}
                }
                if let (Finding::Needs(chore), Some(owner)) = (&finding, owner)
                    && owner.have_done(*chore).is_none()
                {
                    tracing::warn!("the simulated rig's owner did not answer. Is `jenga sim serve` still running?");
                    let _ = answers.send(Command::Stop);
                }
                findings.push(finding);
            }
            (Report::Fault(fault), _) => first_fault = first_fault.or(fault.known().cloned()),
            (Report::Asked { .. }, Some(_)) => drop(answers.send(Command::Answer(0))),
            _ => {}
        }
    }
    (findings, first_fault)
}

fn show_force(force_n: f64, json: bool) {
    let bar = "#".repeat(((force_n.abs() / BAR_N_PER_MARK) as usize).min(BAR_MARKS));
    if json {
        say(json!({ "force_n": force_n }));
    } else if std::io::stdout().is_terminal() {
        let mut out = std::io::stdout();
        let _ = write!(out, "\r{force_n:+7.3} N |{bar:<BAR_MARKS$}|").and_then(|()| out.flush());
    } else {
        say(format!("{force_n:+.3} N"));
    }
}

/// `jenga sim serve` offers one beside the arm's port. It does what a person would, and tells nothing.
struct SimulatedOwner(Port);

impl SimulatedOwner {
    fn of(rig: &Rig) -> Option<Self> {
        let path = Path::new(&rig.arm.port).with_file_name(sim::serve::OWNER_PORT);
        Port::open(Link::Force, path.to_str()?, rig.arm.baud).ok().map(Self)
    }

    fn have_done(&mut self, chore: Chore) -> Option<()> {
        self.0.write(format!("\n{}\n", json!(chore)).as_bytes()).ok()?;
        let asked = Instant::now();
        while !self.0.read().ok()?.contains(&b'\n') {
            (asked.elapsed() < LONGEST_CHORE).then(|| std::thread::sleep(TICK))?;
        }
        Some(())
    }
}
