//! Which blocks a move may take, by their colours and marks.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Colour, Identity, Mark};

/// What a move's block must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Demand {
    #[default]
    Any,
    /// A die has yet to be rolled.
    Unrolled,
    /// This player has taken a Wild, and has yet to name a colour.
    Unnamed {
        by: usize,
    },
    Colour(Colour),
    Either(Colour, Mark),
}

impl Demand {
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Unrolled | Self::Unnamed { .. })
    }

    pub fn colour(self) -> Option<Colour> {
        if let Self::Colour(colour) | Self::Either(colour, _) = self { Some(colour) } else { None }
    }

    /// `None` if too little is known of the block to say.
    pub fn is_met_by(self, block: Identity) -> Option<bool> {
        match self {
            Self::Any | Self::Unrolled | Self::Unnamed { .. } => Some(true),
            _ if block.mark == Some(Mark::Wild) => Some(true),
            Self::Colour(colour) => Some(block.colour? == colour),
            Self::Either(colour, mark) if block.colour == Some(colour) || block.mark == Some(mark) => Some(true),
            Self::Either(..) => block.colour.and(block.mark).map(|_| false),
        }
    }
}

impl fmt::Display for Demand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => write!(out, "any block"),
            Self::Unrolled => write!(out, "what the die shows"),
            Self::Unnamed { .. } => write!(out, "the colour that is named"),
            Self::Colour(colour) => colour.fmt(out),
            Self::Either(colour, mark) => write!(out, "{colour} or {mark}"),
        }
    }
}
