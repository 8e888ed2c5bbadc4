//! A recorded game to play on from.

use std::path::Path;

use controller::event::{Game, Resumed};
use record::{Header, Reader};
use rig::Rig;
use serde::Deserialize;
use tower::Tower;

use super::players::MAX_PLAYERS;
use crate::failure::Failure;
use crate::output::tell;

pub struct Earlier {
    pub header: Header,
    /// As last believed, for the simulator to build.
    pub tower: Tower,
    /// What is left of the game, if it is the same one that goes on.
    pub rest: Option<Game>,
}

impl Earlier {
    pub fn before_move(path: &Path, wanted_move: Option<u32>, json: bool) -> Result<Self, Failure> {
        let (header, log) = Reader::open(path).map_err(Failure::bad_input)?;
        let (number, tower) = record::tower_before_move(log, wanted_move).map_err(Failure::bad_input)?;
        tell(format!("Starting from the tower before move {number} of {}.", path.display()), json);
        Ok(Self { header, tower, rest: None })
    }

    pub fn interrupted(path: &Path, json: bool) -> Result<Self, Failure> {
        let refused = |cause: &str| Failure::bad_input(format!("cannot resume {}: {cause}", path.display()));
        let (header, log) = Reader::open(path).map_err(Failure::bad_input)?;
        let is_a_game = |game: &Game| game.routine.is_none() && (1..=MAX_PLAYERS).contains(&game.players.len());
        let game = Game::deserialize(&header.game).ok().filter(is_a_game);
        let game = game.ok_or_else(|| refused("it is not the log of a game."))?;
        let stood = record::how_it_stood(&game, log).map_err(|error| refused(&error.to_string()))?;
        let rest = Game {
            first_player: stood.player,
            ends_after_s: game.ends_after_s.map(|after_s| (after_s - stood.played.as_secs_f64()).max(0.0)),
            max_moves: None,
            checks_tower: false,
            resumed: Some(Resumed { layout: stood.layout, fallen: stood.fallen, order: stood.order, bank: stood.bank }),
            ..game
        };
        tell(format!("Resuming {}. {} is to move.", path.display(), rest.name(stood.player)), json);
        Ok(Self { header, tower: stood.tower, rest: Some(rest) })
    }

    pub fn rig(&self) -> Result<Rig, Failure> {
        Rig::from_toml(&self.header.rig)
            .map_err(|error| Failure::bad_input(format!("the log's rig file cannot be used: {error}\nGive --rig.")))
    }
}
