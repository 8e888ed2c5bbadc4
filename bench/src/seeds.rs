//! A range of seeds, as people write it.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// More would take days.
const MOST_SEEDS: u64 = 100_000;

/// `A..B`, which includes both ends, or a single seed. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seeds {
    first: u64,
    last: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SeedsError {
    #[error("seeds are whole numbers from 0 up. Write a range such as 1..40, which includes both ends, or one seed")]
    Unreadable,
    #[error("the range runs backward. Write {last}..{first}")]
    Backward { first: u64, last: u64 },
    #[error("a run takes at most {MOST_SEEDS} seeds. Give a shorter range")]
    TooMany,
}

impl Seeds {
    /// Seeds 1 to `count`, and at least seed 1.
    pub const fn up_to(count: u64) -> Self {
        Self { first: 1, last: if count == 0 { 1 } else { count } }
    }

    pub fn count(&self) -> usize {
        (self.last - self.first) as usize + 1
    }

    pub fn iter(&self) -> RangeInclusive<u64> {
        self.first..=self.last
    }

    /// At most the first `count` of them.
    pub fn take(&self, count: u64) -> Option<Self> {
        Some(Self { last: self.last.min(self.first.saturating_add(count.checked_sub(1)?)), ..*self })
    }
}

impl FromStr for Seeds {
    type Err = SeedsError;

    fn from_str(text: &str) -> Result<Self, SeedsError> {
        let (first, last) = text.split_once("..=").or(text.split_once("..")).unwrap_or((text, text));
        let seed = |text: &str| text.trim().parse::<u64>().map_err(|_| SeedsError::Unreadable);
        let (first, last) = (seed(first)?, seed(last)?);
        match last.checked_sub(first) {
            None => Err(SeedsError::Backward { first, last }),
            Some(MOST_SEEDS..) => Err(SeedsError::TooMany),
            Some(_) => Ok(Self { first, last }),
        }
    }
}

impl fmt::Display for Seeds {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}..{}", self.first, self.last)
    }
}

impl serde::Serialize for Seeds {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_includes_both_ends() {
        let listed = |text: &str| text.parse::<Seeds>().unwrap().iter().collect::<Vec<_>>();
        assert_eq!((listed("3..5"), listed("0..=1"), listed("7")), (vec![3, 4, 5], vec![0, 1], vec![7]));
        let last: Seeds = "18446744073709551615".parse().unwrap();
        assert_eq!((last.count(), last.take(9), last.take(0)), (1, Some(last), None));
    }

    #[test]
    fn a_bad_range_is_refused_with_its_reason() {
        for text in ["", "..", "1..", "-1..3", "1...3", "a..b", "1.5"] {
            assert_eq!(text.parse::<Seeds>(), Err(SeedsError::Unreadable), "{text}");
        }
        assert_eq!("5..1".parse::<Seeds>(), Err(SeedsError::Backward { first: 5, last: 1 }));
        assert_eq!("0..18446744073709551615".parse::<Seeds>(), Err(SeedsError::TooMany));
    }
}
