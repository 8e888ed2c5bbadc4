//! From readings of a tower, some partial and some wrong, to the moves that were made.
//!
//! Each slot gets the history that contradicts the fewest readings with the fewest changes (a Viterbi path).
//! Moves are then the slots filled on top, each paired with one that was emptied.

use std::collections::BTreeMap;
use std::time::Duration;

use nalgebra::Vector2;
use tower::{Layout, SLOTS_PER_LAYER, Slot};

/// What it costs to contradict a reading of a restless picture and of a still one, and to change a slot.
/// So a lasting change needs one still reading or two restless ones, and a passing one over twice that.
const RESTLESS_COST: u32 = 2;
const STILL_COST: u32 = 4;
const CHANGE_COST: u32 = 3;
/// A reading with more slots changed than three moves explain is a misreading, or another tower.
const MOST_CHANGED: usize = 6;
/// Such readings in a row, all alike, after which it is taken for another tower.
const ANOTHER_TOWER_READINGS: u32 = 3;
/// Higher than any tower has stood.
const MAX_LAYERS: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct SeenMove {
    /// When the block was first seen on top.
    pub time: Duration,
    /// None if the gap that it left was never seen.
    pub from: Option<Slot>,
    pub to: Slot,
}

/// What one picture shows.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    /// Whether each slot that can be seen is filled.
    slots: BTreeMap<Slot, bool>,
    height: usize,
    /// Where the camera stands, seen from above the tower.
    camera_m: Vector2<f64>,
}

fn all_slots() -> impl Iterator<Item = Slot> {
    (0..MAX_LAYERS).flat_map(|layer| (0..SLOTS_PER_LAYER).map(move |index| Slot::new(layer, index)))
}

impl Reading {
    /// `layers` is bottom first, with `#`, `.` or `?` for each slot.
    pub fn new(layers: &[impl AsRef<str>], camera_m: Vector2<f64>) -> Self {
        let marks = layers.iter().enumerate().flat_map(|(layer, marks)| {
            marks.as_ref().chars().enumerate().map(move |(index, mark)| (Slot::new(layer, index), mark))
        });
        let slots = marks.filter(|(_, mark)| *mark != '?').map(|(slot, mark)| (slot, mark == '#')).collect();
        Self { slots, height: layers.len(), camera_m }
    }

    /// Whether it shows a block above the highest complete layer of `layout` that is not in it, either way round.
    pub fn adds_to(&self, layout: &Layout) -> bool {
        let is_high = |slot: &Slot| slot.layer > layout.first_protected_layer();
        let adds =
            |reading: &Self| reading.slots.iter().any(|(slot, &filled)| filled && is_high(slot) && !layout.has(*slot));
        adds(self) || adds(&self.half_turned())
    }

    fn get(&self, slot: Slot) -> Option<bool> {
        if slot.layer >= self.height { Some(false) } else { self.slots.get(&slot).copied() }
    }

    fn slots_unlike(&self, other: impl Fn(Slot) -> Option<bool>) -> usize {
        all_slots().filter(|&slot| self.get(slot).zip(other(slot)).is_some_and(|(mine, theirs)| mine != theirs)).count()
    }

    fn half_turned(&self) -> Self {
        let mirrored = |(slot, &filled): (&Slot, _)| (Slot::new(slot.layer, SLOTS_PER_LAYER - 1 - slot.index), filled);
        Self { slots: self.slots.iter().map(mirrored).collect(), height: self.height, camera_m: -self.camera_m }
    }
}

#[derive(Clone, Default)]
struct History {
    cost: u32,
    changed_at: Vec<Duration>,
}

#[derive(Default)]
struct SlotRecord {
    /// The best history that ends empty, and the best that ends filled.
    ending: [History; 2],
    seen_filled_at: Duration,
}

impl SlotRecord {
    fn enter(&mut self, time: Duration, filled: bool, cost: u32) {
        let [empty, full] = &mut self.ending;
        let (agrees, contradicts) = if filled { (full, empty) } else { (empty, full) };
        if contradicts.cost + CHANGE_COST < agrees.cost {
            let changed_at = [&contradicts.changed_at[..], &[time]].concat();
            *agrees = History { cost: contradicts.cost + CHANGE_COST, changed_at };
        }
        contradicts.cost += cost;
        if filled {
            self.seen_filled_at = time;
        }
    }

    fn is_filled(&self) -> bool {
        self.ending[1].cost < self.ending[0].cost
    }

    /// Latest first, each with whether it filled the slot.
    fn changes(&self) -> impl Iterator<Item = (Duration, bool)> {
        let filled = self.is_filled();
        self.ending[usize::from(filled)].changed_at.iter().rev().copied().zip([filled, !filled].into_iter().cycle())
    }
}

#[derive(Default)]
pub(super) struct MoveDecoder {
    slots: BTreeMap<Slot, SlotRecord>,
    latest: Option<Reading>,
    /// A reading that is not of this tower, and how many like it have come in a row.
    stranger: Option<(Reading, u32)>,
    earlier_towers_moves: Vec<SeenMove>,
}

impl MoveDecoder {
    /// Takes in what a picture showed, and says whether that was the tower.
    pub fn enter(&mut self, time: Duration, reading: Reading, is_still: bool) -> bool {
        let believed = |slot| self.slots.get(&slot).map(SlotRecord::is_filled);
        // A picture does not say which way round a tower is.
        let camera_m = self.latest.as_ref().map_or(reading.camera_m, |latest| latest.camera_m);
        let misfit = |reading: &Reading| (reading.slots_unlike(believed), reading.camera_m.dot(&camera_m) < 0.0);
        let turned = reading.half_turned();
        let reading = if misfit(&turned) < misfit(&reading) { turned } else { reading };
        let (changed, _) = misfit(&reading);
        let stranger = self.stranger.take();
        if changed > MOST_CHANGED {
            let alike = stranger.filter(|(earlier, _)| reading.slots_unlike(|slot| earlier.get(slot)) == 0);
            let in_a_row = alike.map_or(1, |(_, count)| count + 1);
            if in_a_row < ANOTHER_TOWER_READINGS {
                self.stranger = Some((reading, in_a_row));
                return false;
            }
            *self = Self { earlier_towers_moves: self.moves(), ..Self::default() };
        }
        let cost = if is_still || self.latest.is_none() { STILL_COST } else { RESTLESS_COST };
        for (slot, filled) in all_slots().filter_map(|slot| Some((slot, reading.get(slot)?))) {
            self.slots.entry(slot).or_default().enter(time, filled, cost);
        }
        self.latest = Some(reading);
        true
    }

    pub fn wants_another_look(&self) -> bool {
        self.stranger.is_some()
    }

    /// Slots that were never seen are taken to be filled, except in the top layer.
    pub fn layout(&self) -> Option<Layout> {
        let height = self.latest.as_ref()?.height;
        let filled = |slot: &Slot| self.slots.get(slot).map_or(slot.layer + 1 < height, SlotRecord::is_filled);
        Some(all_slots().filter(filled).collect())
    }

    pub fn moves(&self) -> Vec<SeenMove> {
        let changes_of = |(&slot, record): (&Slot, &SlotRecord)| -> Vec<_> {
            record.changes().map(|(time, filled)| (time, filled, slot)).collect()
        };
        let mut changes: Vec<_> = self.slots.iter().flat_map(changes_of).collect();
        changes.sort();
        let mut layout = self.layout().unwrap_or_default();
        changes.iter().rev().for_each(|&(_, filled, slot)| layout.set(slot, !filled));

        // A move whose block leaves the top again stays listed, and follows the block if it comes back elsewhere.
        let (mut moves, mut in_hand, mut lifted) = (Vec::<SeenMove>::new(), Vec::new(), Vec::<usize>::new());
        for (time, filled, slot) in changes {
            let was_hidden = |made: &&mut SeenMove| made.from.is_none() && self.slots[&slot].seen_filled_at < made.time;
            let protected = layout.first_protected_layer();
            let placed_here = moves.iter().rposition(|made| made.to == slot).filter(|_| slot.layer >= protected);
            if let Some(index) = placed_here {
                lifted.retain(|&other| other != index);
                lifted.extend((!filled).then_some(index));
            } else if filled && slot.layer > protected {
                match lifted.pop_if(|_| in_hand.is_empty()) {
                    Some(index) => (moves[index].time, moves[index].to) = (time, slot),
                    None => moves.push(SeenMove { time, from: in_hand.pop(), to: slot }),
                }
            } else if filled {
                in_hand.retain(|taken| *taken != slot);
            } else if let Some(earlier) = moves.iter_mut().find(was_hidden) {
                earlier.from = Some(slot);
            } else {
                in_hand.push(slot);
            }
            layout.set(slot, filled);
        }
        // With no slot out of sight for it to have come from, a new block was only overlooked before.
        let some_hidden = self.latest.iter().any(|latest| all_slots().any(|slot| latest.get(slot).is_none()));
        moves.retain(|made| made.from.is_some() || some_hidden);
        [self.earlier_towers_moves.clone(), moves].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each still reading is its layers, bottom first; one that starts with `~` is seen from the other side.
    fn moves(readings: &[&str]) -> Vec<String> {
        let mut decoder = MoveDecoder::default();
        for (second, text) in (0..).zip(readings) {
            let layers: Vec<_> = text.trim_start_matches('~').split_whitespace().collect();
            let camera_m = Vector2::x() * if text.starts_with('~') { -1.0 } else { 1.0 };
            decoder.enter(Duration::from_secs(second), Reading::new(&layers, camera_m), true);
        }
        let tell = |made: &SeenMove| {
            let from = made.from.map_or("?".into(), |slot| slot.to_string());
            format!("{}: {from} > {}", made.time.as_secs(), made.to)
        };
        decoder.moves().iter().map(tell).collect()
    }

    const NEW: &str = "### ### ### ###";

    #[test]
    fn a_move_is_found_through_misreadings_and_either_way_round() {
        let seen = moves(&[NEW, "#.. ### #.# ###", NEW, "###", NEW, "~##. ### ### ### ..#"]);
        assert_eq!(seen, ["5: layer 1 left > layer 5 left"]);
    }

    #[test]
    fn a_block_that_is_put_back_or_shifted_on_top_is_no_move_of_its_own() {
        let (out, left, centre) = ("### #.# ### ###", "### #.# ### ### #..", "### #.# ### ### .#.");
        assert_eq!(moves(&[NEW, out, out, NEW, NEW]), [""; 0]);
        assert_eq!(moves(&[NEW, out, out, left, left, centre, centre]), ["5: layer 2 centre > layer 5 centre"]);
    }

    #[test]
    fn a_top_that_is_missed_at_the_end_takes_back_no_move() {
        let (played, topless) = ("### #.# ### ### .#.", "### #.# ### ###");
        assert_eq!(moves(&[NEW, played, played, topless]), ["1: layer 2 centre > layer 5 centre"]);
    }

    #[test]
    fn a_hidden_gap_is_credited_to_its_move_once_it_shows() {
        let (hidden, shown) = ("### ??? ### ### .#.", "### #.# ### ### .#.");
        assert_eq!(moves(&[NEW, hidden]), ["1: ? > layer 5 centre"]);
        assert_eq!(moves(&[NEW, hidden, shown]), ["1: layer 2 centre > layer 5 centre"]);
    }

    #[test]
    fn a_gap_that_proves_to_be_a_misreading_loses_its_move() {
        let (misread, right) = ("#?# .## ### ### .#.", "#.# ### ### ### .#.");
        assert_eq!(moves(&[NEW, misread, right, right]), ["1: layer 1 centre > layer 5 centre"]);
    }

    #[test]
    fn a_first_reading_that_was_wrong_makes_up_no_move() {
        let (whole, played) = ("### ### ### ### ### ###", "#.# ### ### ### ### ### .#.");
        for first in ["### ###", "### ### ### ### ###"] {
            assert_eq!(moves(&[first, whole, whole, whole, played]), ["4: layer 1 centre > layer 7 centre"]);
        }
    }
}
