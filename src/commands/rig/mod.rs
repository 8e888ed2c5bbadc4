//! The commands that get a rig ready, and put it away.

mod calibrate;
mod doctor;
mod first_steps;
mod park;
mod print;
mod runner;
mod setup;

use record::TraceTap;

use crate::failure::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write all that a rig needs printed: its markers as a PDF at true size, and its parts as STL files
    Print(print::Args),
    /// Find the devices, prepare the servos, and write a rig file
    Setup(setup::Args),
    /// Check each device, the stop, each joint's direction, and the layout
    Doctor(doctor::Args),
    /// Measure the camera, the arm, the turntable and the probe, and write them into the rig file
    Calibrate(calibrate::Args),
    /// Move the tool through the air, a step at a time
    Jog(first_steps::JogArgs),
    /// Show the force on the probe
    Force(first_steps::ForceArgs),
    /// Feel whether one block is loose
    Probe(first_steps::ProbeArgs),
    /// Lay the arm on its rest, from wherever it is, and take its torque off
    Park(park::Args),
    /// Take the arm's torque off where it is: hold it first
    Release(park::Args),
    /// Give the servos back the settings that `jenga setup` found
    Restore(setup::RestoreArgs),
}

pub fn run(command: Command, json: bool, trace: &TraceTap) -> Result<(), Failure> {
    match command {
        Command::Print(args) => print::run(args, json),
        Command::Setup(args) => setup::run(args, json),
        Command::Doctor(args) => doctor::run(args, json, trace),
        Command::Calibrate(args) => calibrate::run(args, json, trace),
        Command::Jog(args) => first_steps::jog(args, json, trace),
        Command::Force(args) => first_steps::force(args, json, trace),
        Command::Probe(args) => first_steps::probe(args, json, trace),
        Command::Park(args) => park::park(args, json),
        Command::Release(args) => park::release(args, json),
        Command::Restore(args) => setup::restore(args, json),
    }
}
