//! `jenga manual`: the man page and shell completions.

use crate::failure::Failure;
use crate::output::say;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, mut program: clap::Command) -> Result<(), Failure> {
    say(program.render_long_help());
    Ok(())
}
