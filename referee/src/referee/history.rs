//! The order in which slots changed. When one person's hand follows another's, the tower is never seen alone,
//! and only this tells their moves apart.

use std::time::Duration;

use tower::{Layout, Slot};

use crate::reading::{Play, Reading};

/// A hand can hide a change for this long. After that it has been undone, or was never made.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(10);
/// A block that is in the air above the tower can pass for a placed one in a single look.
const LEAST_LOOKS: usize = 2;

struct Change {
    slot: Slot,
    is_filled: bool,
    first_at: Duration,
    last_at: Duration,
    /// Of the looks since the first, those that showed it and those that did not.
    shown: usize,
    missed: usize,
}

#[derive(Default)]
pub struct ChangeHistory {
    changes: Vec<Change>,
    looked_at: Duration,
}

/// The earliest move that has not been ruled on.
pub struct FirstPlay {
    pub play: Play,
    pub placed_at: Duration,
    /// Whether another block has since been taken or placed.
    pub is_followed: bool,
}

impl ChangeHistory {
    pub fn add(&mut self, now: Duration, ruled: &Layout, seen: &Layout) {
        self.looked_at = now;
        let Reading { emptied, filled } = Reading::between(ruled, seen);
        let mut changed: Vec<_> = emptied.into_iter().chain(filled).collect();
        self.changes
            .retain(|change| change.is_filled != ruled.has(change.slot) && now < change.last_at + FORGOTTEN_AFTER);
        for change in &mut self.changes {
            if changed.contains(&change.slot) {
                (change.last_at, change.shown) = (now, change.shown + 1);
            } else {
                change.missed += 1;
            }
            changed.retain(|&slot| slot != change.slot);
        }
        let new = |slot| Change { slot, is_filled: seen.has(slot), first_at: now, last_at: now, shown: 1, missed: 0 };
        self.changes.extend(changed.into_iter().map(new));
    }

    /// None unless one block came on top first, and just one had gone by then.
    pub fn first_play(&self, ruled: &Layout) -> Option<FirstPlay> {
        // A block on top that no longer shows may have been moved to put a foul right.
        let is_there = |change: &Change| !change.is_filled || change.last_at == self.looked_at;
        let is_steady =
            |change: &&Change| change.shown >= LEAST_LOOKS && change.shown >= change.missed && is_there(change);
        let changes: Vec<_> =
            self.changes.iter().filter(|change| change.is_filled != ruled.has(change.slot)).filter(is_steady).collect();
        let placed_at = changes.iter().filter(|change| change.is_filled).map(|change| change.first_at).min()?;
        let by_then = |is_filled| {
            let mut early =
                changes.iter().filter(|change| change.is_filled == is_filled && change.first_at <= placed_at);
            early.next().filter(|_| early.next().is_none()).map(|change| change.slot)
        };
        let play = Play { from: by_then(false)?, to: Some(by_then(true)?) };
        Some(FirstPlay { play, placed_at, is_followed: changes.iter().any(|change| change.first_at > placed_at) })
    }
}
