//! The options that every benchmark takes. Add them to its own with `#[command(flatten)]`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bench::robot::games::GamesError;
use bench::{Runner, Seeds};

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct BenchArgs {
    /// The seeds to run, both ends included
    #[arg(long, value_name = "A..B", allow_hyphen_values = true)]
    seeds: Option<Seeds>,
    /// Do a short run, to see that it works
    #[arg(long)]
    pub quick: bool,
    /// How many seeds to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Run every seed again, even those that this build has already run with these options
    #[arg(long)]
    fresh: bool,
    /// Where each seed's result is kept [default: ~/.cache/jenga/bench]
    #[arg(long, value_name = "FOLDER")]
    results: Option<PathBuf>,
}

impl BenchArgs {
    /// The seeds asked for, or else 1 to `full`, or 1 to `quick` in a quick run.
    pub fn seeds(&self, full: u64, quick: u64) -> Seeds {
        self.seeds.unwrap_or(Seeds::up_to(if self.quick { quick } else { full }))
    }

    pub fn runner(&self) -> Runner {
        Runner {
            jobs: self.jobs.and_then(|jobs| NonZeroUsize::new(jobs.into())).unwrap_or(Runner::default().jobs),
            folder: self.results.clone().or_else(|| Some(dirs::cache_dir()?.join("jenga/bench"))),
            resume: !self.fresh,
        }
    }
}

impl From<GamesError> for Failure {
    fn from(error: GamesError) -> Self {
        match error {
            GamesError::Rig(error) => Self::bad_input(error),
            GamesError::Run(error) => Self::not_done(error),
        }
    }
}
