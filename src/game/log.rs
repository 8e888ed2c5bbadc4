//! Where a game or a routine is recorded.

use std::path::{Path, PathBuf};

use controller::event::Game;
use record::{CreateError, Header, LogFile, Recorder, TraceTap};
use rig::Rig;
use serde_json::Value;

use crate::failure::Failure;

const USUAL_FOLDER: &str = "logs";

#[derive(clap::Args)]
pub struct Log {
    /// Record to this new file [default: logs/game-TIME.mcap]
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Record nothing
    #[arg(long, conflicts_with = "log")]
    no_log: bool,
}

impl Log {
    pub const NONE: Self = Self { log: None, no_log: true };

    pub fn at(path: PathBuf) -> Self {
        Self { log: Some(path), no_log: false }
    }

    pub fn start(
        &self,
        rig: &Rig,
        game: &Game,
        simulation: Value,
        trace: &TraceTap,
    ) -> Result<Option<Recorder>, Failure> {
        let created = match &self.log {
            _ if self.no_log => return Ok(None),
            None => LogFile::create_in(Path::new(USUAL_FOLDER)),
            Some(path) => LogFile::create(path),
        };
        let is_game = game.routine.is_none();
        match created {
            Ok(file) => {
                let recorder = Recorder::start(file, Header::new(rig.to_toml(), game, simulation), rig.camera.model());
                trace.connect(&recorder);
                Ok(Some(recorder))
            }
            Err(error) if self.log.is_none() || (is_game && matches!(error, CreateError::DiskFull(_))) => {
                tracing::warn!("{error} {} is not recorded.", if is_game { "This game" } else { "This" });
                Ok(None)
            }
            Err(error) => Err(Failure::bad_input(error)),
        }
    }
}
