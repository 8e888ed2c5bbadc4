//! An evening's score, which is kept in its folder beside the logs.

use std::fmt;
use std::path::{Path, PathBuf};

use controller::event::Game;
use serde::{Deserialize, Serialize};
use tower::GameEnd;
use tower::files::{read_bytes, write_atomically};

use crate::commands::play::session::Played;
use crate::failure::Failure;

const FILE_NAME: &str = "score.json";
/// Room for thousands of games.
const LARGEST_FILE_BYTES: u64 = 1_000_000;

#[derive(Serialize, Deserialize)]
pub struct Score {
    #[serde(skip)]
    folder: PathBuf,
    players: Vec<String>,
    /// For each player: the games that someone else lost.
    wins: Vec<u32>,
    games: Vec<Finished>,
}

#[derive(Serialize, Deserialize)]
struct Finished {
    number: u32,
    end: GameEnd,
    loser: Option<usize>,
    log: Option<String>,
}

impl Score {
    pub fn open(folder: &Path, game: &Game) -> Result<Self, Failure> {
        let players: Vec<_> = (0..game.players.len()).map(|player| game.name(player)).collect();
        let path = folder.join(FILE_NAME);
        let refused = |cause: String| Failure::bad_input(format!("{}: {cause}. Give another --dir.", path.display()));
        if !path.exists() {
            std::fs::create_dir_all(folder).map_err(|error| refused(error.to_string()))?;
            let score = Self { folder: folder.into(), wins: vec![0; players.len()], players, games: Vec::new() };
            return score.save().map(|()| score).map_err(refused);
        }
        let bytes = read_bytes(&path, LARGEST_FILE_BYTES).map_err(Failure::bad_input)?;
        let kept: Self = serde_json::from_slice(&bytes).map_err(|error| refused(format!("not a score: {error}")))?;
        if kept.players != players || kept.wins.len() != players.len() {
            return Err(refused(format!("this is the score of {}", kept.players.join(", "))));
        }
        Ok(Self { folder: folder.into(), ..kept })
    }

    pub fn has_games(&self) -> bool {
        !self.games.is_empty()
    }

    /// Its number and its log. A game that crashed has a log and no score, and keeps its number.
    pub fn next_game(&self) -> (u32, PathBuf) {
        let log = |number: u32| self.folder.join(format!("game-{number:03}.mcap"));
        let mut number = self.games.len() as u32 + 1;
        while log(number).exists() || self.games.iter().any(|game| game.number == number) {
            number += 1;
        }
        (number, log(number))
    }

    pub fn add(&mut self, number: u32, played: &Played) {
        let (end, loser) = (played.summary.end, played.summary.loser);
        for (player, wins) in self.wins.iter_mut().enumerate() {
            *wins = wins.saturating_add(loser.is_some_and(|loser| loser != player).into());
        }
        let log = played.log.as_ref().and_then(|log| log.file_name()).map(|name| name.display().to_string());
        self.games.push(Finished { number, end, loser, log });
        if let Err(cause) = self.save() {
            tracing::warn!("{cause} The evening goes on, but its score is not kept.");
        }
    }

    pub fn wins(&self) -> Vec<(String, u32)> {
        self.players.iter().cloned().zip(self.wins.iter().copied()).collect()
    }

    fn save(&self) -> Result<(), String> {
        let text = serde_json::to_vec_pretty(self).map_err(|error| error.to_string())?;
        write_atomically(&self.folder.join(FILE_NAME), &text).map_err(|error| error.to_string())
    }
}

impl fmt::Display for Score {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wins: Vec<_> = self.wins().iter().map(|(name, wins)| format!("{name} {wins}")).collect();
        write!(out, "Games: {}. Wins: {}.", self.games.len(), wins.join(", "))
    }
}
