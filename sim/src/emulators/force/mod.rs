//! The load cell's board.

mod cell;
mod nano;
mod open_scale;
#[cfg(test)]
mod tests;

use std::time::Duration;

use rig::{ForceBoardKind, ForceSection};

use self::cell::Flaws;
use self::nano::Nano;
use super::{ForceTrouble, LinkQuality};
use crate::Errors;
pub use open_scale::OpenScale;

/// A cell with no noise at all could not be told from a frozen one, so `--errors none` keeps this share of it.
const LEAST_NOISE: f64 = 0.5;

#[derive(Clone, Debug)]
enum Board {
    Lines(OpenScale),
    Nano(Nano),
}

#[derive(Clone, Debug)]
pub struct ForceBoard(Board);

impl ForceBoard {
    /// The board that `force` describes, whose true scale and sign are its `newtons_per_unit`.
    pub fn new(force: &ForceSection, errors: Errors, seed: u64) -> Self {
        let scale = errors.scale(crate::errors::Part::Signals);
        let flaws = Flaws { noise: scale.max(LEAST_NOISE), drift: scale };
        let quality = LinkQuality::of(force.baud, errors);
        Self(match force.board {
            ForceBoardKind::Lines => Board::Lines(OpenScale::scaled(force.newtons_per_unit, flaws, quality, seed)),
            ForceBoardKind::Nano => Board::Nano(Nano::new(force.newtons_per_unit, flaws, quality, seed)),
        })
    }

    /// The force on the cell from `now` on.
    pub fn sense(&mut self, now: Duration, force_n: f64) {
        match &mut self.0 {
            Board::Lines(board) => board.sense(now, force_n),
            Board::Nano(board) => board.sense(now, force_n),
        }
    }

    /// The bytes that have reached the host by `now`.
    pub fn read(&mut self, now: Duration) -> Vec<u8> {
        match &mut self.0 {
            Board::Lines(board) => board.read(now),
            Board::Nano(board) => board.read(now),
        }
    }

    /// Starts a trouble, or with `None` ends it, at the last time that the board was given.
    pub fn set_trouble(&mut self, trouble: Option<ForceTrouble>) {
        match &mut self.0 {
            Board::Lines(board) => board.set_trouble(trouble),
            Board::Nano(board) => board.set_trouble(trouble),
        }
    }
}
