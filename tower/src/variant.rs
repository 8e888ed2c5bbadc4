//! The games that come with coloured and numbered sets, and what is in their boxes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Colour::{self, Black, Blue, Green, Purple, Red, Yellow};
use crate::{Identity, Mark};

/// A box of Uno blocks has about one Wild to this many blocks.
const BLOCKS_TO_A_WILD: usize = 17;
/// In each colour.
const UNO_MARKS: [Mark; 11] = {
    use Mark::{DrawTwo, Number, Reverse, Skip};
    [Number(1), Number(2), Reverse, Number(3), Skip, Number(4), DrawTwo, Number(1), Number(2), Number(3), Number(4)]
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variant {
    #[default]
    Classic,
    Dice,
    Uno,
    TruthOrDare,
    Casino,
    Boom,
    Pass,
}

const NAMES: [(Variant, &str); 7] = [
    (Variant::Classic, "classic"),
    (Variant::Dice, "dice"),
    (Variant::Uno, "uno"),
    (Variant::TruthOrDare, "truth-or-dare"),
    (Variant::Casino, "casino"),
    (Variant::Boom, "boom"),
    (Variant::Pass, "pass"),
];

impl Variant {
    /// Between which seconds the clock of `boom` rings, unless the players choose: after two to ten moves or so.
    pub const BOOM_CLOCK_S: [f64; 2] = [90.0, 360.0];
    pub const PASS_BLOCKS: usize = 27;

    pub fn is_classic(&self) -> bool {
        *self == Self::Classic
    }

    /// Whether it matters which block is which.
    pub fn reads_blocks(self) -> bool {
        !self.colours().is_empty()
    }

    /// Whether only some of the blocks may be taken in a turn.
    pub fn makes_demands(self) -> bool {
        matches!(self, Self::Dice | Self::Uno)
    }

    /// Those that its blocks may have.
    pub fn colours(self) -> &'static [Colour] {
        match self {
            Self::Dice => &[Red, Yellow, Green],
            Self::Uno => &[Red, Yellow, Green, Blue, Purple],
            Self::Casino => &[Red, Black],
            Self::TruthOrDare => &Colour::ALL,
            Self::Classic | Self::Boom | Self::Pass => &[],
        }
    }

    /// Those that a die can show, or a player can name.
    pub fn callable_colours(self) -> impl Iterator<Item = Colour> {
        self.colours().iter().copied().filter(|&colour| colour != Purple)
    }

    /// Those that the blocks of a set of this many may have.
    pub fn marks(self, count: usize) -> Vec<Mark> {
        let fits = |mark: &Mark| match (self, *mark) {
            (Self::Uno, Mark::Number(number)) => number <= 9,
            (Self::Uno, _) => true,
            // People may leave some of an ordinary set's blocks in the box.
            (Self::Casino, Mark::Number(number)) => usize::from(number) <= count.max(54),
            (Self::TruthOrDare, Mark::Number(number)) => (1..=count.max(54)).contains(&number.into()),
            _ => false,
        };
        Mark::all().filter(fits).collect()
    }

    /// A block with what the game itself says of it: in Uno the purple ones are the Wilds.
    pub fn completed(self, block: Identity) -> Identity {
        let is_wild = self == Self::Uno && (block.colour == Some(Purple) || block.mark == Some(Mark::Wild));
        if is_wild { Identity { colour: Some(Purple), mark: Some(Mark::Wild) } } else { block }
    }

    /// Whether the game cannot be played without knowing a block's colour.
    pub fn needs_colours(self) -> bool {
        matches!(self, Self::Dice | Self::Uno | Self::Casino)
    }

    pub fn needs_marks(self) -> bool {
        matches!(self, Self::Uno | Self::Casino)
    }

    /// What is in a usual box of this many blocks.
    pub fn blocks(self, count: usize) -> Vec<Identity> {
        let block = |index: usize| {
            let number = Mark::Number((index % usize::from(Mark::HIGHEST_NUMBER)) as u8 + 1);
            let (colour, mark) = match self {
                Self::Dice => (Some(self.colours()[index % 3]), None),
                Self::Uno if index + count.div_ceil(BLOCKS_TO_A_WILD) >= count => (Some(Purple), Some(Mark::Wild)),
                Self::Uno => (Some(self.colours()[index % 4]), Some(UNO_MARKS[index / 4 % UNO_MARKS.len()])),
                Self::Casino => (Some(self.colours()[(index + index / 10) % 2]), Some(number)),
                Self::TruthOrDare => (None, Some(number)),
                Self::Classic | Self::Boom | Self::Pass => (None, None),
            };
            Identity { colour, mark }
        };
        (0..count).map(block).collect()
    }
}

impl FromStr for Variant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(&text.trim().replace(['_', ' '], "-")));
        named.map(|&(variant, _)| variant).ok_or_else(|| format!("use {}", NAMES.map(|(_, name)| name).join(", ")))
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(NAMES[*self as usize].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_box_holds_only_blocks_that_its_game_can_be_played_with() {
        for (variant, name) in NAMES {
            assert_eq!((name.parse(), variant.to_string().as_str()), (Ok(variant), name));
            for count in [9, 27, 54, 108] {
                for block in variant.blocks(count) {
                    assert!(block.colour.map_or(!variant.needs_colours(), |it| variant.colours().contains(&it)));
                    assert!(block.mark.map_or(!variant.needs_marks(), |it| variant.marks(count).contains(&it)));
                    assert_eq!(variant.completed(block), block);
                }
            }
        }
    }
}
