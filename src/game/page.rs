//! Joins a game to its page.

use std::time::Duration;

use controller::Rig;
use controller::event::{Command, Game, Input, Output};
use sim::World;

use super::Summary;
use crate::failure::Failure;

#[derive(clap::Args)]
#[group(id = "page")]
pub struct Args {
    /// Serve no web page
    #[arg(long)]
    no_page: bool,
}

pub struct LivePage;

impl LivePage {
    pub fn start(_args: &Args, _rig: &Rig, _game: &Game, _simulated: bool, _json: bool) -> Result<Self, Failure> {
        Ok(Self)
    }

    /// Both sides of one tick. This runs on the control thread, and never waits.
    pub fn exchange(&mut self, _now: Duration, _inputs: &[Input], _outputs: &[Output]) {}

    /// What people have asked for since the last tick.
    pub fn commands(&mut self) -> Vec<Command> {
        Vec::new()
    }

    /// Whether someone at the page may clear a fault.
    pub fn is_attended(&self) -> bool {
        false
    }

    /// Once a tick in simulation, before the world steps.
    pub fn attend(&mut self, _world: &mut World) {}

    pub fn show_result(&mut self, _summary: &Summary) {}

    /// After the result has been printed.
    pub fn close(self) {}
}
