//! From readings of a tower, some partial and some wrong, to the moves that were made.

use std::collections::BTreeMap;
use std::time::Duration;

use nalgebra::Vector2;
use tower::{Layout, SLOTS_PER_LAYER, Slot};

/// A reading with more slots changed than three moves explain is a misreading, or another tower.
const MOST_CHANGED: usize = 6;
/// Readings in a row that must agree before they are taken for another tower.
const ANOTHER_TOWER_READINGS: u32 = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct SeenMove {
    /// When the block was first seen on top.
    pub time: Duration,
    /// None while the gap that it left has not been seen.
    pub from: Option<Slot>,
    pub to: Slot,
    /// The slots that could not be seen then.
    hidden: Vec<Slot>,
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

impl Reading {
    /// `layers` is bottom first, with `#`, `.` or `?` for each slot.
    pub fn new(layers: &[impl AsRef<str>], camera_m: Vector2<f64>) -> Self {
        let marks = layers.iter().enumerate().flat_map(|(layer, marks)| {
            marks.as_ref().chars().enumerate().map(move |(index, mark)| (Slot::new(layer, index), mark))
        });
        let slots = marks.filter(|(_, mark)| *mark != '?').map(|(slot, mark)| (slot, mark == '#')).collect();
        Self { slots, height: layers.len(), camera_m }
    }

    fn get(&self, slot: Slot) -> Option<bool> {
        if slot.layer >= self.height { Some(false) } else { self.slots.get(&slot).copied() }
    }

    fn slots_up_to(height: usize) -> impl Iterator<Item = Slot> {
        (0..height).flat_map(|layer| (0..SLOTS_PER_LAYER).map(move |index| Slot::new(layer, index)))
    }

    /// The slots that both can see and that differ, each with whether it is filled now.
    fn changes_since(&self, earlier: &Self) -> Vec<(Slot, bool)> {
        let change = |slot| Some((slot, self.get(slot)?)).filter(|&(_, now)| earlier.get(slot) == Some(!now));
        Self::slots_up_to(self.height.max(earlier.height)).filter_map(change).collect()
    }

    /// A picture does not say which way round a tower is. This takes the way that agrees best with `earlier`.
    fn aligned_with(self, earlier: &Self) -> Self {
        let mirrored = |(slot, &filled): (&Slot, _)| (Slot::new(slot.layer, SLOTS_PER_LAYER - 1 - slot.index), filled);
        let turned =
            Self { slots: self.slots.iter().map(mirrored).collect(), height: self.height, camera_m: -self.camera_m };
        let misfit =
            |reading: &Self| (reading.changes_since(earlier).len(), reading.camera_m.dot(&earlier.camera_m) < 0.0);
        if misfit(&turned) < misfit(&self) { turned } else { self }
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    believed: Option<Reading>,
    /// A reading that is not believed yet, with when it was first made and how many times in a row.
    doubted: Option<(Reading, Duration, u32)>,
    /// Blocks that have left their slots and are not on top yet.
    in_hand: Vec<Slot>,
    moves: Vec<SeenMove>,
}

impl Ledger {
    pub fn moves(&self) -> &[SeenMove] {
        &self.moves
    }

    /// Slots that were never seen are taken to be filled, except in the top layer.
    pub fn layout(&self) -> Option<Layout> {
        let believed = self.believed.as_ref()?;
        let filled = |slot: &Slot| believed.get(*slot).unwrap_or(slot.layer + 1 < believed.height);
        Some(Reading::slots_up_to(believed.height).filter(filled).collect())
    }

    pub fn wants_confirmation(&self) -> bool {
        self.doubted.is_some()
    }

    /// Takes in what a picture showed, if anything, and says whether that was the tower.
    pub fn enter(&mut self, time: Duration, reading: Option<Reading>) -> bool {
        let doubted = self.doubted.take();
        let Some(reading) = reading else { return false };
        let Some(believed) = &self.believed else {
            self.believed = Some(reading);
            return true;
        };
        let reading = reading.aligned_with(believed);
        let changes = reading.changes_since(believed);
        let (since, readings) = match doubted {
            Some((earlier, since, readings)) if reading.changes_since(&earlier).is_empty() => (since, readings + 1),
            _ => (time, 1),
        };
        let top = self.layout().unwrap_or_default().first_protected_layer() + 1;
        // A misreading hardly ever looks like exactly one legal move.
        let is_one_move = matches!(changes[..], [(from, false), (to, true)] if from.layer < top && to.layer == top);
        let is_this_tower = changes.len() <= MOST_CHANGED;
        if is_this_tower && (changes.is_empty() || is_one_move || readings > 1) {
            self.believe(since, reading, &changes, top);
        } else if readings >= ANOTHER_TOWER_READINGS {
            self.believed = Some(reading);
            self.in_hand.clear();
            return true;
        } else {
            self.doubted = Some((reading, since, readings));
        }
        is_this_tower
    }

    /// `top` is the lowest layer on which a block may be placed.
    fn believe(&mut self, time: Duration, mut reading: Reading, changes: &[(Slot, bool)], top: usize) {
        let hidden: Vec<_> = Reading::slots_up_to(reading.height).filter(|&slot| reading.get(slot).is_none()).collect();
        for &(slot, _) in changes.iter().filter(|(_, filled)| !filled) {
            self.emptied(slot);
        }
        for &(slot, _) in changes.iter().filter(|(_, filled)| *filled) {
            // With no gap anywhere for it to have come from, a new block was only overlooked before.
            if slot.layer >= top && !(self.in_hand.is_empty() && hidden.is_empty()) {
                self.moves.push(SeenMove { time, from: self.in_hand.pop(), to: slot, hidden: hidden.clone() });
            } else {
                self.in_hand.retain(|taken| *taken != slot);
            }
        }
        if let Some(earlier) = &self.believed {
            reading.slots.extend(hidden.iter().filter_map(|&slot| Some((slot, earlier.get(slot)?))));
        }
        self.believed = Some(reading);
    }

    fn emptied(&mut self, slot: Slot) {
        if let Some(lifted_again) = self.moves.pop_if(|last| last.to == slot) {
            self.in_hand.extend(lifted_again.from);
        } else if let Some(earlier) =
            self.moves.iter_mut().find(|made| made.from.is_none() && made.hidden.contains(&slot))
        {
            earlier.from = Some(slot);
        } else {
            self.in_hand.push(slot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each reading is its layers, bottom first; one that starts with `~` is seen from the other side.
    fn moves(readings: &[&str]) -> Vec<String> {
        let mut ledger = Ledger::default();
        for (second, text) in (0..).zip(readings) {
            let layers: Vec<_> = text.trim_start_matches('~').split_whitespace().collect();
            let camera_m = Vector2::x() * if text.starts_with('~') { -1.0 } else { 1.0 };
            ledger.enter(Duration::from_secs(second), (!layers.is_empty()).then(|| Reading::new(&layers, camera_m)));
        }
        let tell = |made: &SeenMove| {
            let from = made.from.map_or("?".into(), |slot| slot.to_string());
            format!("{}: {from} > {}", made.time.as_secs(), made.to)
        };
        ledger.moves().iter().map(tell).collect()
    }

    const NEW: &str = "### ### ### ###";

    #[test]
    fn a_move_is_found_through_hands_misreadings_and_either_way_round() {
        let seen = moves(&[NEW, "", "#.. ### #.# ###", "### ###", NEW, "~##. ### ### ### ..#"]);
        assert_eq!(seen, ["5: layer 1 left > layer 5 left"]);
    }

    #[test]
    fn a_block_that_is_put_back_or_shifted_on_top_is_no_move_of_its_own() {
        let (out, left, right) = ("### #.# ### ###", "### #.# ### ### #..", "### #.# ### ### .#.");
        assert_eq!(moves(&[NEW, out, out, NEW, NEW]), [""; 0]);
        assert_eq!(moves(&[NEW, out, out, left, left, right, right]), ["5: layer 2 centre > layer 5 centre"]);
    }

    #[test]
    fn a_hidden_gap_is_credited_to_its_move_once_it_shows() {
        let (hidden, shown) = ("### ??? ### ### .#.", "### #.# ### ### .#.");
        assert_eq!(moves(&[NEW, hidden, hidden]), ["1: ? > layer 5 centre"]);
        assert_eq!(moves(&[NEW, hidden, hidden, shown, shown]), ["1: layer 2 centre > layer 5 centre"]);
    }

    #[test]
    fn a_first_reading_that_was_wrong_makes_up_no_move() {
        let (whole, played) = ("### ### ### ### ### ###", "#.# ### ### ### ### ### .#.");
        assert_eq!(moves(&["### ###", whole, whole, whole, played]), ["4: layer 1 centre > layer 7 centre"]);
    }
}
