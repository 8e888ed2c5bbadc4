//! The people at the simulated table.

use std::time::Duration;

use controller::event::Seat;

use super::World;

/// A person waits for the table to have been still this long, which is longer than the robot's pauses while it surveys.
const PERSON_WAITS: Duration = Duration::from_secs(5);

impl World {
    pub(super) fn step_person(&mut self) {
        if self.machine.turntable.is_turning() {
            self.table_turned_at = self.now;
        }
        let may_begin = self.referee.next_up() == Some(Seat::Human) && self.now > self.table_turned_at + PERSON_WAITS;
        if may_begin && self.person.is_done() {
            self.person.begin_turn(&self.tower, &self.referee.slots());
        }
        self.person.step(&mut self.tower, &self.machine.turntable.pose());
    }
}
