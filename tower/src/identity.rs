//! What tells one block of a set from another.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Layout, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Colour {
    Red,
    Orange,
    Yellow,
    Green,
    Blue,
    Purple,
    Pink,
    Black,
    White,
}

impl Colour {
    pub const ALL: [Self; 9] = {
        use Colour::*;
        [Red, Orange, Yellow, Green, Blue, Purple, Pink, Black, White]
    };

    pub fn named(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|colour| colour.to_string().eq_ignore_ascii_case(text.trim()))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What is printed on a block's ends. In JSON it is always text, such as `"7"` or `"skip"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Mark {
    Number(u8),
    Reverse,
    Skip,
    DrawTwo,
    Wild,
}

impl Mark {
    pub const HIGHEST_NUMBER: u8 = 99;
    pub const SYMBOLS: [Self; 4] = [Self::Reverse, Self::Skip, Self::DrawTwo, Self::Wild];

    pub fn all() -> impl Iterator<Item = Self> {
        (0..=Self::HIGHEST_NUMBER).map(Self::Number).chain(Self::SYMBOLS)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Reverse => out.write_str("reverse"),
            Self::Skip => out.write_str("skip"),
            Self::DrawTwo => out.write_str("draw-two"),
            Self::Wild => out.write_str("wild"),
        }
    }
}

impl FromStr for Mark {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Self::all().find(|mark| mark.to_string() == text);
        named.ok_or("a mark is a number up to 99, or reverse, skip, draw-two or wild")
    }
}

impl From<Mark> for String {
    fn from(mark: Mark) -> Self {
        mark.to_string()
    }
}

impl TryFrom<String> for Mark {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// Either part is `None` if the block lacks it, or if it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub colour: Option<Colour>,
    pub mark: Option<Mark>,
}

impl Identity {
    pub fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    /// With what it lacks taken from another reading.
    pub fn or(self, other: Self) -> Self {
        Self { colour: self.colour.or(other.colour), mark: self.mark.or(other.mark) }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.colour, self.mark) {
            (_, Some(Mark::Wild)) => Mark::Wild.fmt(out),
            (Some(colour), Some(mark)) => write!(out, "{colour} {mark}"),
            (Some(colour), None) => colour.fmt(out),
            (None, Some(mark)) => mark.fmt(out),
            (None, None) => out.write_str("plain"),
        }
    }
}

/// Which block lies in which slot, for those of which anything is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identities(Vec<(Slot, Identity)>);

impl Identities {
    pub fn iter(&self) -> impl Iterator<Item = (Slot, Identity)> + '_ {
        self.0.iter().copied()
    }

    pub fn of(&self, wanted: Slot) -> Identity {
        self.iter().find(|&(slot, _)| slot == wanted).map(|(_, block)| block).unwrap_or_default()
    }

    pub fn set(&mut self, wanted: Slot, block: Identity) {
        self.0.retain(|&(slot, _)| slot != wanted);
        if !block.is_blank() {
            self.0.insert(self.0.partition_point(|&(slot, _)| slot < wanted), (wanted, block));
        }
    }

    /// Follows a block to another slot, or out of the tower.
    pub fn follow(&mut self, from: Slot, to: Option<Slot>) {
        let block = self.of(from);
        self.set(from, Identity::default());
        to.into_iter().for_each(|to| self.set(to, block));
    }

    /// Follows any change of the tower. A block that has slid within its layer, or is the only one to have moved, is
    /// still known.
    pub fn follow_change(&mut self, before: &Layout, after: &Layout) {
        let crate::Changes { emptied, filled, slid } = before.changes_to(after);
        for made in slid {
            self.follow(made.from, Some(made.to));
        }
        if let (&[from], &[to]) = (&emptied[..], &filled[..]) {
            self.follow(from, Some(to));
        }
        self.0.retain(|&(slot, _)| after.has(slot));
    }

    /// The same tower, seen from its other side.
    pub fn half_turned(&self) -> Self {
        self.iter().map(|(slot, block)| (slot.half_turned(), block)).collect()
    }

    /// How many colours and marks two readings both have, and differ on.
    pub fn disputes(&self, other: &Self) -> usize {
        let differ = |(slot, own): (Slot, Identity)| {
            let (first, second) = (own.or(other.of(slot)), other.of(slot).or(own));
            usize::from(first.colour != second.colour) + usize::from(first.mark != second.mark)
        };
        self.iter().map(differ).sum()
    }
}

impl FromIterator<(Slot, Identity)> for Identities {
    fn from_iter<I: IntoIterator<Item = (Slot, Identity)>>(blocks: I) -> Self {
        let mut identities = Self::default();
        blocks.into_iter().for_each(|(slot, block)| identities.set(slot, block));
        identities
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mark_and_colour_reads_back_from_its_name() {
        assert!(Mark::all().all(|mark| mark.to_string().parse() == Ok(mark)) && "100".parse::<Mark>().is_err());
        assert!(
            Colour::ALL.into_iter().all(|colour| Colour::named(&colour.to_string().to_uppercase()) == Some(colour))
        );
    }

    #[test]
    fn blocks_are_followed_through_a_change_only_where_it_says_which_went_where() {
        let mut before = Layout::full(3);
        before.set(Slot::new(0, 1), false);
        let numbered = |(slot, number)| (slot, Identity { colour: None, mark: Some(Mark::Number(number)) });
        let known: Identities = before.slots().zip(1..).map(numbered).collect();
        let marks_after = |emptied: &[Slot], filled: &[Slot]| {
            let (after, mut known) = (before.slots().filter(|slot| !emptied.contains(slot)), known.clone());
            known.follow_change(&before, &after.chain(filled.iter().copied()).collect());
            assert!(emptied.iter().all(|&slot| known.of(slot).is_blank()));
            Vec::from_iter(filled.iter().map(|&slot| known.of(slot).to_string()))
        };
        let at = Slot::new;
        assert_eq!(marks_after(&[at(0, 2), at(1, 1)], &[at(0, 1), at(3, 0)]), ["2", "4"]);
        assert_eq!(marks_after(&[at(1, 0), at(1, 2)], &[at(3, 0), at(3, 1)]), ["plain", "plain"]);
        assert_eq!([known.disputes(&known), known.disputes(&known.half_turned())], [0, 6]);
    }
}
