//! Vision against the truth, on simulated frames: `jenga bench sight`.

mod drags;
mod events;
mod eye;
mod glances;
pub mod identities;
mod looks;
mod moves;
mod pushes;
mod report;
mod riders;
mod studio;
mod tools;
mod trial;

#[cfg(test)]
mod tests;

use crate::{RunError, Runner, Seeds};
pub use report::Report;
pub use trial::Settings;
use trial::trial;

pub fn run(runner: &Runner, settings: Settings, seeds: Seeds) -> Result<Report, RunError> {
    Ok(Report::new(seeds, &runner.run("sight", &settings, seeds, |seed| trial(seed, settings))?))
}
