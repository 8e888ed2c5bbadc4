//! `jenga event`: an evening of games, with a score and nobody at the keyboard.

mod score;

use std::path::PathBuf;
use std::time::Duration;

use controller::event::Game;
use planner::Experience;
use record::TraceTap;
use serde_json::json;
use sim::Fault;
use tower::Seat;

use super::play::options;
use super::play::session::Session;
use crate::failure::Failure;
use crate::game::Log;
use crate::game::page::LivePage;
use crate::interrupt::Interrupt;
use crate::output::{say, tell};
use crate::terminal;
use score::Score;

/// Among people who do not know the arm.
const SPEED_SHARE: f64 = 0.6;
/// Twice what the robot usually takes at that speed.
const TURN_LIMIT_S: f64 = 180.0;
/// Simulated people never go home.
const SIMULATED_GAMES: u32 = 3;
const BUTTON_POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[group(id = "event")]
pub struct Args {
    /// Keep the score and one log a game here. An evening that is already there goes on
    #[arg(long, value_name = "FOLDER", default_value = "event")]
    dir: PathBuf,
    /// End the evening after this many more games [default: when people end it, or 3 with simulated people]
    #[arg(long, value_name = "N")]
    games: Option<u32>,
    /// With --sim: begin no game once this many hours of game time have been played
    #[arg(long, value_name = "H", requires = "sim", value_parser = hours)]
    hours: Option<f64>,
    /// With --sim: make faults of every kind happen at random, this many times an hour on average
    #[arg(long, value_name = "N", requires = "sim", value_parser = clap::value_parser!(u8).range(1..=60))]
    faults_an_hour: Option<u8>,
    #[command(flatten)]
    options: options::Args,
}

fn hours(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|hours| (0.001..=24.0).contains(hours)).ok_or("give a number of hours, up to 24")
}

pub fn run(args: Args, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    let game = args.options.new_game(vec![Seat::Human, Seat::Robot])?;
    let mut session = args.options.seat_anew(Game { speed: Some(SPEED_SHARE), checks_tower: true, ..game }, json)?;
    session.rig.play.turn_limit_s.get_or_insert(TURN_LIMIT_S);
    let page = LivePage::start(&args.options.page, &session.rig, &session.game, session.setup.is_some(), json)?;
    if session.setup.is_none() && !page.is_served() && !terminal::is_attended() {
        return Err(Failure::bad_input(
            "nobody could start a game, with no page and no terminal. Leave out --no-page.",
        ));
    }
    let is_simulated = session.setup.is_some() && !page.is_seated();
    let score = Score::open(&args.dir, &session.game)?;
    let (interrupt, faults_an_hour) = (Interrupt::catch()?, args.faults_an_hour);
    let left_s = args.hours.map_or(f64::INFINITY, |hours| hours * 3600.0);
    let mut evening = Evening { session, page, score, interrupt, left_s, faults_an_hour, is_simulated, json };
    let held = evening.hold(args.games.or((is_simulated && args.hours.is_none()).then_some(SIMULATED_GAMES)), trace);
    evening.page.show_scoreboard(&evening.score.wins(), "The evening is over");
    say(if json { json!(evening.score).to_string() } else { evening.score.to_string() });
    evening.page.close();
    held
}

struct Evening {
    /// What all its games have in common.
    session: Session,
    page: LivePage,
    score: Score,
    interrupt: Interrupt,
    /// Of game time.
    left_s: f64,
    faults_an_hour: Option<u8>,
    /// Whether simulated people rebuild the tower and press the buttons.
    is_simulated: bool,
    json: bool,
}

impl Evening {
    fn hold(&mut self, games: Option<u32>, trace: &TraceTap) -> Result<(), Failure> {
        for _ in 0..games.unwrap_or(u32::MAX) {
            let (number, log) = self.score.next_game();
            self.page.show_scoreboard(&self.score.wins(), &format!("Game {number}"));
            let clear = if self.session.game.devices().servos {
                " and stand clear: the arm and the table will move"
            } else {
                ""
            };
            if !self.wait_for_button(&format!("Build the tower for game {number}{clear}."), "It is built") {
                break;
            }
            let session = self.session_of(number);
            self.page.begin_game(&session.rig, &session.game);
            let played = match session.play(&Log::at(log), false, &mut self.page, self.json, trace) {
                Ok(played) => played,
                // A cable that has come out need not end the evening.
                Err(Failure::BadInput(cause)) if self.score.has_games() && session.setup.is_none() => {
                    tracing::warn!("{cause}");
                    if self.wait_for_button(&format!("The game could not begin: {cause}"), "Try again") {
                        continue;
                    }
                    break;
                }
                Err(failure) => return Err(failure),
            };
            played.print(&session.game, self.json);
            self.score.add(number, &played);
            tell(&self.score, self.json);
            self.left_s -= played.summary.game_time_s;
            self.session.game.experience = match self.session.setup {
                // Each simulated game has other blocks.
                Some(_) => Experience { slides_n: Vec::new(), ..played.experience },
                None => played.experience,
            };
            if self.interrupt.take() || self.left_s <= 0.0 {
                break;
            }
        }
        Ok(())
    }

    /// Each player begins in turn.
    fn session_of(&self, number: u32) -> Session {
        let (mut session, earlier_games) = (self.session.clone(), number - 1);
        session.game.first_player = earlier_games as usize % session.game.players.len();
        if let Some(setup) = &mut session.setup {
            setup.seed = setup.seed.wrapping_add(earlier_games.into());
            let drawn = self.faults_an_hour.map(|rate| Fault::at_random(rate.into(), &session.rig, setup.seed));
            setup.faults.extend(drawn.into_iter().flatten());
        }
        session
    }

    /// The button is on the page, and Enter is the same. False if the evening is to end instead.
    fn wait_for_button(&mut self, request: &str, button: &str) -> bool {
        if self.is_simulated {
            return !self.interrupt.take();
        }
        let keyboard = terminal::is_attended();
        // A line typed earlier was not meant for this.
        while keyboard && terminal::typed().is_some() {}
        let how = if keyboard {
            "Then press Enter, or the button on the page."
        } else {
            "Then press the button on the page."
        };
        tell(format!("{request} {how}"), self.json);
        self.page.ask(request, &[button, "End the evening"]);
        let goes_on = loop {
            match self.page.answer() {
                _ if self.interrupt.take() => break false,
                Some(option) => break option == 0,
                None if keyboard && terminal::typed().is_some() => break true,
                None => std::thread::sleep(BUTTON_POLL),
            }
        };
        self.page.withdraw_question();
        goes_on
    }
}
