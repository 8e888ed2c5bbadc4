//! Joins a game to its page.

mod browser;
mod pace;
mod seat;
pub mod serving;

use std::io::IsTerminal;
use std::time::Duration;

use controller::event::{Command, Game, Input, Output, Report};
use rig::Rig;
use sim::World;
use tower::Seat;
use web::{Ending, Live, Scoreboard, Server, Setting};

use crate::failure::Failure;
use crate::interrupt::Interrupt;
use crate::output::tell;
use browser::Launcher;
use pace::Pace;

/// A page in a background tab asks once a second.
const LAST_VIEW_WITHIN: Duration = Duration::from_millis(1200);
/// How often a simulator that stands still looks for a reason to go on.
const WAITING_STEP: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
#[group(id = "page")]
pub struct Args {
    /// Serve no web page
    #[arg(long, conflicts_with_all = ["take_seat", "port", "guests", "open"])]
    no_page: bool,
    /// With --sim: play the human seats yourself, at the page
    #[arg(long)]
    take_seat: bool,
    /// With --sim: play against the robot in a browser, or where there is none, watch it in the terminal
    #[arg(long)]
    demo: bool,
    #[command(flatten)]
    serving: serving::Args,
}

impl Args {
    /// Who plays, if this is the demo and a person can join it.
    pub fn demo_players(&self, json: bool) -> Option<Vec<Seat>> {
        let has_person = self.demo && !self.no_page && !json && std::io::stdout().is_terminal();
        (has_person && browser::is_at_hand()).then(|| vec![Seat::Human, Seat::Robot])
    }
}

/// Does nothing when there is no page.
pub struct LivePage(Option<Served>);

struct Served {
    live: Live,
    _server: Server,
    _launcher: Option<Launcher>,
    simulated: bool,
    /// Whether the person at the page plays the human seats.
    seated: bool,
    pace: Pace,
    /// Commands that ended a wait, for the next tick.
    commands: Vec<Command>,
    /// Its own, since the game cannot look at the other while the simulator waits here. None once it has come.
    interrupt: Option<Interrupt>,
}

impl Served {
    fn is_attended(&self) -> bool {
        self.seated || self.live.is_attended()
    }
}

impl LivePage {
    pub fn start(args: &Args, rig: &Rig, game: &Game, simulated: bool, json: bool) -> Result<Self, Failure> {
        let has_human = game.players.contains(&Seat::Human);
        if (args.take_seat || args.demo) && !simulated {
            return Err(Failure::bad_input("--take-seat and --demo are for the simulator. Add --sim."));
        }
        if args.take_seat && !has_human {
            return Err(Failure::bad_input("--take-seat needs a seat to take. Add --players human,robot."));
        }
        if args.no_page {
            return Ok(Self(None));
        }
        let demo = args.demo_players(json).is_some();
        let (seated, open) = (args.take_seat || (demo && has_human), args.serving.open || demo);
        let hurry = simulated.then_some(!seated && !open);
        let (live, server) = match Live::serve(Setting::new(rig, game, simulated), hurry, args.serving.doors()) {
            Ok(served) => served,
            Err(cause) => {
                let seat = if seated { ", and the simulated person takes your seat" } else { "" };
                tracing::warn!("cannot serve the page: {cause}. The game goes on without it{seat}.");
                return Ok(Self(None));
            }
        };
        let _launcher = serving::announce(&server, open, json);
        if seated {
            tell("You play at the page, and the game waits for you there.", json);
        }
        let interrupt = simulated.then(Interrupt::catch).transpose()?;
        let (pace, commands) = (Pace::default(), Vec::new());
        Ok(Self(Some(Served { live, _server: server, _launcher, simulated, seated, pace, commands, interrupt })))
    }

    /// Both sides of one tick. This runs on the control thread, and never waits.
    pub fn exchange(&mut self, now: Duration, inputs: &[Input], outputs: &[Output]) {
        let Some(page) = &mut self.0 else { return };
        page.live.exchange(now, inputs, outputs);
        let is_news = |output: &Output| matches!(output, Output::Report(report) if !matches!(report, Report::State(_) | Report::Saw(_)));
        if outputs.iter().any(is_news) || inputs.iter().any(|input| matches!(input, Input::Command(_))) {
            page.pace.stir(now);
        }
    }

    /// What people have asked for since the last tick.
    pub fn commands(&mut self) -> Vec<Command> {
        let Some(page) = &mut self.0 else { return Vec::new() };
        let mut commands = std::mem::take(&mut page.commands);
        commands.extend(page.live.commands());
        commands
    }

    /// Whether someone at the page may clear a fault. One who has a seat is waited for, even with the page closed.
    pub fn is_attended(&self) -> bool {
        self.0.as_ref().is_some_and(Served::is_attended)
    }

    /// Once a tick in simulation, before the world steps. It keeps the world to real time for those who watch, and
    /// holds it still for as long as only a person can move the game on.
    pub fn attend(&mut self, world: &mut World) {
        let Some(page) = &mut self.0 else { return };
        loop {
            let persons_move = page.seated && seat::attend(&page.live, world);
            let operators_move = page.live.awaits_operator() && page.is_attended();
            if !(persons_move || operators_move) {
                page.pace.stir(world.now());
            }
            page.interrupt.take_if(|interrupt| interrupt.take());
            if page.pace.is_stirred(world.now()) || page.interrupt.is_none() || !page.commands.is_empty() {
                let real_time = operators_move || persons_move || !page.live.is_hurried();
                return page.pace.keep(real_time && page.live.is_watched());
            }
            std::thread::sleep(WAITING_STEP);
            page.commands = page.live.commands();
        }
    }

    pub fn show_result(&mut self, summary: &tower::Summary) {
        if let Some(page) = &self.0 {
            page.live.show_ending(Ending { end: summary.end, loser: summary.loser }, summary.fault.clone());
        }
    }

    /// After the result has been printed. An open page is given time to fetch it.
    pub fn close(self) {
        if self.0.as_ref().is_some_and(|page| page.live.is_watched()) {
            std::thread::sleep(LAST_VIEW_WITHIN);
        }
    }
}

/// For several games on one page.
impl LivePage {
    pub fn is_served(&self) -> bool {
        self.0.is_some()
    }

    /// Whether the person at the page plays the simulator's human seats.
    pub fn is_seated(&self) -> bool {
        self.0.as_ref().is_some_and(|page| page.seated)
    }

    /// Clears the last game away. The address and the scoreboard stay.
    pub fn begin_game(&mut self, rig: &Rig, game: &Game) {
        if let Some(page) = &mut self.0 {
            page.live.begin_game(Setting::new(rig, game, page.simulated));
            page.pace = Pace::default();
        }
    }

    /// Each name with its wins, and a line of text under them.
    pub fn show_scoreboard(&mut self, wins: &[(String, u32)], line: &str) {
        if let Some(page) = &self.0 {
            page.live.show_scoreboard(Scoreboard { wins: wins.to_vec(), line: line.into() });
        }
    }

    /// Opens a question with a button for each option, in place of the last one opened here.
    pub fn ask(&mut self, question: &str, options: &[&str]) {
        if let Some(page) = &mut self.0 {
            page.live.ask(question.into(), options.iter().map(ToString::to_string).collect());
        }
    }

    /// The operator's choice, once. It never reaches the player.
    pub fn answer(&mut self) -> Option<usize> {
        self.0.as_ref()?.live.answer()
    }

    pub fn withdraw_question(&mut self) {
        if let Some(page) = &mut self.0 {
            page.live.withdraw_question();
        }
    }
}
