//! How the game stands.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tower::{
    BlockSize, Demand, Identities, Identity, Layout, PlacedBlock, Pose, Rules, STAND_FOR, Seat, Slot, Tower, TurnOrder,
    Variant,
};

use super::placed::is_backward;

/// A block that was taken, and put on top or laid aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrueMove {
    pub player: usize,
    pub from: Slot,
    pub to: Option<Slot>,
    pub is_foul: bool,
    /// The foul is of its colour or mark.
    pub is_wrong_block: bool,
}

pub(super) struct Turn {
    pub(super) placed_at: Duration,
    pub(super) counts_for_robot: bool,
}

pub struct Scorer {
    pub(super) size: BlockSize,
    pub(super) players: Vec<Seat>,
    /// How each turn began, the one that is open included.
    pub(super) orders: Vec<TurnOrder>,
    /// Empty for a plain set.
    pub blocks: Vec<Identity>,
    pub(super) rules: Rules,
    /// Each block's slot, and its pose when it was put there. None once it has left the game.
    pub(super) homes: Vec<Option<PlacedBlock>>,
    /// Those that have been played, whether they count yet or not.
    pub(super) turns: Vec<Turn>,
    pub(super) moves: Vec<TrueMove>,
    /// The block that is out of the tower, and when it was last in someone's grip.
    pub(super) taken: Option<(usize, Duration)>,
    pub(super) person_is_playing: bool,
    /// Whether a person has had that block in hand.
    pub(super) person_had_it: bool,
    /// The block that a person is lifting for the robot, and whether the robot had pushed it far enough out.
    pub(super) lifted: Option<(usize, bool)>,
    /// The turn in which a fall would now come.
    pub(super) turn_at_stake: usize,
    /// Blocks that have fallen and are forgiven, with when, until they are cleared away. Then they are counted.
    pub(super) down: Vec<(usize, Duration)>,
    pub(super) fallen: usize,
    pub(super) fell_at: Option<Duration>,
    pub first_fallen: Option<Slot>,
    /// The simulator has made the jaws let go, so the block that is out may drop without ending the game.
    pub forgives_drop: bool,
    /// Where each block was when it was last said to have moved.
    pub(super) traced: Vec<Pose>,
    pub(super) now: Duration,
}

impl Scorer {
    pub fn new(size: BlockSize, players: Vec<Seat>, homes: Vec<PlacedBlock>) -> Self {
        Self {
            size,
            orders: vec![TurnOrder::new(Variant::Classic, players.len(), 0)],
            blocks: Vec::new(),
            players,
            rules: Rules::PRINTED,
            homes: homes.into_iter().map(Some).collect(),
            turns: Vec::new(),
            moves: Vec::new(),
            taken: None,
            person_is_playing: false,
            person_had_it: false,
            lifted: None,
            turn_at_stake: 0,
            down: Vec::new(),
            fallen: 0,
            fell_at: None,
            first_fallen: None,
            forgives_drop: false,
            traced: Vec::new(),
            now: Duration::ZERO,
        }
    }

    pub(super) fn player_in(&self, turn: usize) -> usize {
        self.orders[turn].player
    }

    /// Of the next move.
    pub fn order(&self) -> TurnOrder {
        self.orders[self.turns.len()]
    }

    /// A colour that is rolled or named is whatever was announced. All else follows from the true blocks.
    pub fn hear(&mut self, announced: &TurnOrder) {
        let open = &mut self.orders[self.turns.len()];
        let is_called = open.demand.is_pending() || open.variant == Variant::Dice;
        if announced.player == open.player
            && is_called
            && !self.person_is_playing
            && !matches!(announced.demand, Demand::Either(..))
        {
            open.demand = announced.demand;
        }
    }

    pub(super) fn end_turn(&mut self, block: Option<usize>, counts_for_robot: bool) {
        self.orders.push(self.order().after(block.map(|block| self.identity(block))));
        self.turns.push(Turn { placed_at: self.now, counts_for_robot });
    }

    pub(super) fn identity(&self, block: usize) -> Identity {
        self.blocks.get(block).copied().unwrap_or_default()
    }

    pub fn identities(&self) -> Identities {
        self.slots().into_iter().map(|(block, slot)| (slot, self.identity(block))).collect()
    }

    /// The blocks that the next move may not take, for what they are.
    pub fn forbidden(&self) -> Vec<usize> {
        let demand = self.order().demand.in_tower(self.rules, &self.layout(), &self.identities());
        (0..self.homes.len()).filter(|&block| demand.check(self.identity(block)).is_err()).collect()
    }

    pub(super) fn seat(&self, turn: usize) -> Seat {
        self.players[self.player_in(turn)]
    }

    /// All that are neither out nor down.
    pub(super) fn standing(&self) -> impl Iterator<Item = (usize, PlacedBlock)> {
        let is_away = |block| self.block_out() == Some(block) || self.down.iter().any(|&(down, _)| down == block);
        self.homes.iter().enumerate().filter_map(move |(block, home)| Some((block, home.filter(|_| !is_away(block))?)))
    }

    pub fn moves(&self) -> &[TrueMove] {
        &self.moves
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
