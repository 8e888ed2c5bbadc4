//! The people at the simulated table.

use std::time::Duration;

use controller::event::Seat;

use super::World;
use crate::person::{Offer, Wish};

/// A person waits for the table to have been still this long, which is longer than the robot's pauses while it surveys.
const PERSON_WAITS: Duration = Duration::from_secs(5);

impl World {
    /// From now on the person does only what [`Self::wish`] asks, in every human seat.
    pub fn guide_person(&mut self) {
        self.person.take_guide();
    }

    /// What the guide sees, and may do now. This is the truth, so it is not for the player.
    pub fn offer(&self) -> Offer {
        self.person.offer(&self.tower, &self.referee.slots(), self.person_may_begin())
    }

    /// False if that is not on offer.
    pub fn wish(&mut self, wish: Wish) -> bool {
        self.person.grant(wish, &self.offer())
    }

    pub(super) fn step_person(&mut self) {
        if self.machine.turntable.is_turning() {
            self.table_turned_at = self.now;
        }
        if self.person_may_begin() && self.person.is_done() {
            self.person.begin_turn(&self.tower, &self.referee.slots());
        }
        self.person.step(&mut self.tower, &self.machine.turntable.pose());
    }

    fn person_may_begin(&self) -> bool {
        self.referee.next_up() == Some(Seat::Human) && self.now > self.table_turned_at + PERSON_WAITS
    }
}
