//! Joins the player to a world: the simulator on virtual time, or real devices on the clock.

pub mod page;
pub mod real;
pub mod simulated;
mod worker;

use std::time::Duration;

use controller::Player;
use controller::event::{End, Input, Output, Report, Seat};
use record::{Narrator, Recorder};
use serde::Serialize;

use crate::output::tell;
use page::LivePage;

/// How a game went. In simulation the first four are the simulator's truth.
#[derive(Serialize)]
pub struct Summary {
    pub robot_moves: u32,
    pub layers: usize,
    pub end: End,
    pub loser: Option<usize>,
    pub probes: u32,
    /// The cause and the remedy, when a fault ended the game.
    pub fault: Option<String>,
    pub game_time_s: f64,
    pub digest: String,
}

/// Ticks the player, and records both sides of the exchange.
fn tick(
    player: &mut Player,
    log: Option<&Recorder>,
    page: &mut LivePage,
    now: Duration,
    mut inputs: Vec<Input>,
) -> Vec<Output> {
    inputs.extend(page.commands().into_iter().map(Input::Command));
    let outputs = player.tick(now, inputs.clone());
    page.exchange(now, &inputs, &outputs);
    if let Some(log) = log {
        log.tick(now, inputs, outputs.clone());
    }
    outputs
}

/// Shows the player's reports in the terminal, and remembers what the summary needs of them.
pub struct Audience {
    narrator: Narrator,
    json: bool,
    probes: u32,
    last_fault: Option<String>,
}

impl Audience {
    pub fn new(players: Vec<Seat>, json: bool) -> Self {
        Self { narrator: Narrator::new(players), json, probes: 0, last_fault: None }
    }

    fn hear(&mut self, now: Duration, report: &Report) {
        match report {
            Report::Doing(step) => tracing::info!("{:.2} s: {step}", now.as_secs_f64()),
            Report::Probed { .. } => self.probes += 1,
            Report::Fault(cause) => self.last_fault = Some(cause.clone()),
            _ => {}
        }
        if let Some(text) = self.narrator.tell(now, report) {
            tell(text, self.json);
        }
    }
}

fn mistake(what: &str) -> String {
    format!(
        "the player {what}. This is a fault in the program: `jenga replay LOG --report OUT.html` shows what it saw."
    )
}
