//! What the referee is told in a variant: which block is which, stakes, and the robot's colour.

use tower::{Colour, Identities, Identity, IllegalMove, Slot, Stake};

use super::Referee;
use crate::reading::Play;
use crate::ruling::Call;

/// A new reading that disputes this many fewer colours and marks from the other side is numbered from that side.
const PLAINLY_TURNED: usize = 4;

impl Referee {
    /// True once for each time that the blocks are worth reading again.
    pub fn take_wish_to_read(&mut self) -> bool {
        self.unchecked.is_none() && std::mem::take(&mut self.extras.wants_reading) && self.terms.variant.reads_blocks()
    }

    /// A later reading only fills in what is not known. It also tells if a survey has numbered the slots from the other
    /// side, which the layout of an even tower does not.
    pub fn see_blocks(&mut self, read: &Identities) {
        let (blocks, turned) = (&self.extras.blocks, self.extras.blocks.half_turned());
        if turned.disputes(read) + PLAINLY_TURNED <= blocks.disputes(read) {
            self.extras.blocks = turned;
        }
        for (slot, block) in read.iter() {
            self.correct_block(slot, self.extras.blocks.of(slot).or(block));
        }
    }

    pub fn correct_block(&mut self, slot: Slot, block: Identity) {
        if self.layout().has(slot) {
            self.extras.blocks.set(slot, self.terms.variant.completed(block));
        }
    }

    pub fn stake(&mut self, stake: Stake) {
        if let Some(Err(why)) = self.extras.bank.as_mut().map(|bank| bank.accept(stake)) {
            self.call(stake.player, Call::BadStake(why));
        }
    }

    /// Before [`Self::robot_played`].
    pub fn hear_robots_colour(&mut self, colour: Option<Colour>) {
        self.extras.robots_colour = colour;
    }

    /// Hands back or pays whatever is still staked.
    pub fn close_bank(&mut self) {
        let loser = self.result.and_then(|result| result.loser);
        self.extras.bank.iter_mut().for_each(|bank| bank.settle_game(loser));
    }

    pub(super) fn foul(&self, Play { from, to }: Play) -> Option<IllegalMove> {
        let demand = self.extras.demand(self.order, self.layout());
        self.rules.check(&self.layout, from, to).and_then(|()| demand.check(self.extras.blocks.of(from))).err()
    }
}
