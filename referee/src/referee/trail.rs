//! The order in which slots changed. When one person's hand follows another's, the tower is never seen alone,
//! and only this tells their moves apart.

use std::time::Duration;

use tower::{Layout, Slot};

use crate::reading::{Play, Reading};

/// A hand can hide a change for this long. After that it has been undone, or was never made.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(10);
/// A block that is in the air above the tower can pass for a placed one in a single look.
const LEAST_LOOKS: usize = 2;

struct Mark {
    slot: Slot,
    is_filled: bool,
    first_at: Duration,
    last_at: Duration,
    /// Of the looks since the first, those that showed it and those that did not.
    shown: usize,
    missed: usize,
}

#[derive(Default)]
pub struct Trail {
    marks: Vec<Mark>,
    looked_at: Duration,
}

/// The earliest move that has not been ruled on.
pub struct FirstPlay {
    pub play: Play,
    pub placed_at: Duration,
    /// Whether another block has since been taken or placed.
    pub is_followed: bool,
}

impl Trail {
    pub fn add(&mut self, now: Duration, ruled: &Layout, seen: &Layout) {
        self.looked_at = now;
        let Reading { emptied, filled } = Reading::between(ruled, seen);
        let mut changed: Vec<_> = emptied.into_iter().chain(filled).collect();
        self.marks.retain(|mark| mark.is_filled != ruled.has(mark.slot) && now < mark.last_at + FORGOTTEN_AFTER);
        for mark in &mut self.marks {
            if changed.contains(&mark.slot) {
                (mark.last_at, mark.shown) = (now, mark.shown + 1);
            } else {
                mark.missed += 1;
            }
            changed.retain(|&slot| slot != mark.slot);
        }
        let new = |slot| Mark { slot, is_filled: seen.has(slot), first_at: now, last_at: now, shown: 1, missed: 0 };
        self.marks.extend(changed.into_iter().map(new));
    }

    /// None unless one block came on top first, and just one had gone by then.
    pub fn first_play(&self, ruled: &Layout) -> Option<FirstPlay> {
        // A block on top that no longer shows may have been moved to put a foul right.
        let is_there = |mark: &Mark| !mark.is_filled || mark.last_at == self.looked_at;
        let is_steady = |mark: &&Mark| mark.shown >= LEAST_LOOKS && mark.shown >= mark.missed && is_there(mark);
        let marks: Vec<_> =
            self.marks.iter().filter(|mark| mark.is_filled != ruled.has(mark.slot)).filter(is_steady).collect();
        let placed_at = marks.iter().filter(|mark| mark.is_filled).map(|mark| mark.first_at).min()?;
        let by_then = |is_filled| {
            let mut early = marks.iter().filter(|mark| mark.is_filled == is_filled && mark.first_at <= placed_at);
            early.next().filter(|_| early.next().is_none()).map(|mark| mark.slot)
        };
        let play = Play { from: by_then(false)?, to: Some(by_then(true)?) };
        Some(FirstPlay { play, placed_at, is_followed: marks.iter().any(|mark| mark.first_at > placed_at) })
    }
}
