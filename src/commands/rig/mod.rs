//! The commands that get a rig ready, and put it away.

mod park;

use record::TraceTap;

use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Lay the arm on its rest, from wherever it is, and take its torque off
    Park(park::Args),
    /// Take the arm's torque off where it is: hold it first
    Release(park::Args),
}

pub fn run(command: Command, json: bool, _trace: &TraceTap) -> Result<(), Failure> {
    match command {
        Command::Park(args) => park::park(args, json),
        Command::Release(args) => park::release(args, json),
    }
}
