//! A value that programs match on, and that people and logs get as a sentence.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A log keeps only the sentence, so that it can still be shown after the value's type has changed.
#[derive(Clone, Debug, PartialEq)]
pub enum Worded<T> {
    Known(T),
    Recorded(String),
}

impl<T> Worded<T> {
    pub fn known(&self) -> Option<&T> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

impl<T> From<&str> for Worded<T> {
    fn from(sentence: &str) -> Self {
        Self::Recorded(sentence.into())
    }
}

impl<T: fmt::Display> fmt::Display for Worded<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(value) => value.fmt(out),
            Self::Recorded(sentence) => sentence.fmt(out),
        }
    }
}

impl<T: fmt::Display> Serialize for Worded<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de, T> Deserialize<'de> for Worded<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        String::deserialize(source).map(Self::Recorded)
    }
}
