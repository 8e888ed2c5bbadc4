//! The whole program, through its command line.

mod bad_input;
#[path = "../common/mod.rs"]
mod common;
mod faults;
mod games;
mod imports;
mod other_tools;
mod people;
mod rig_commands;
mod samples;
mod workspace;
