//! How the game stands, for the people at the table.

use std::time::Duration;

use tower::{Layout, Pose, Rules, Seat, Slot, Tower};

use super::placed::is_backward;
use super::{STAND_FOR, Scorer, TrueMove};

impl Scorer {
    pub fn moves(&self) -> &[TrueMove] {
        &self.moves
    }

    pub fn rules(&self) -> Rules {
        self.house.rules()
    }

    /// Who makes the next move.
    pub fn player(&self) -> usize {
        self.player_in(self.turns.len())
    }

    pub fn fallen(&self) -> usize {
        self.fallen + self.down.len()
    }

    pub fn has_person(&self) -> bool {
        self.players.contains(&Seat::Human)
    }

    pub fn since_fall(&self) -> Option<Duration> {
        self.fell_at.map(|at| self.now - at)
    }

    /// How long ago the last turn's block was placed, if that turn was a person's.
    pub fn since_persons_move(&self) -> Option<Duration> {
        let last = self.turns.last().filter(|_| self.seat(self.turns.len() - 1) == Seat::Human)?;
        Some(self.now - last.placed_at)
    }

    /// Whether the tower is up and its last move has yet to stand its time.
    pub fn is_counting(&self) -> bool {
        self.fell_at.is_none() && self.turns.last().is_some_and(|turn| self.now < turn.placed_at + STAND_FOR)
    }

    /// Who may touch the tower next, if nothing is under way.
    pub fn next_to_touch(&self) -> Option<Seat> {
        (self.fell_at.is_none() && self.taken.is_none() && self.down.is_empty()).then(|| self.seat(self.turns.len()))
    }

    /// Who may begin a turn now without cutting the last one short.
    pub fn next_up(&self) -> Option<Seat> {
        self.next_to_touch().filter(|_| !self.is_counting())
    }

    pub fn block_out(&self) -> Option<usize> {
        self.taken.map(|(block, _)| block)
    }

    pub fn has_block_out(&self) -> bool {
        self.taken.is_some()
    }

    /// The blocks that are in the game.
    pub fn slots(&self) -> Vec<(usize, Slot)> {
        self.homes.iter().enumerate().filter_map(|(block, home)| Some((block, home.as_ref()?.slot))).collect()
    }

    pub fn layout(&self) -> Layout {
        self.homes.iter().flatten().map(|home| home.slot).collect()
    }

    /// Whether another tower numbers its slots from the other side.
    pub fn is_mirrored_in(&self, tower: &Tower, platter_from_its: &Pose) -> bool {
        let own = self.homes.iter().flatten().find(|home| home.slot.layer == 0);
        own.zip(tower.layer(0).next())
            .is_some_and(|(own, other)| is_backward(&own.pose, &(platter_from_its * other.pose)))
    }
}
