//! Why a rig file is refused.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// Says what is wrong with a rig file and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RigError(pub(crate) String);

impl RigError {
    /// For a simulated rig, which is calibrated before it plays.
    pub fn uncalibrated(cause: &str) -> Self {
        Self(format!("the simulated rig could not be calibrated: {cause}"))
    }

    pub fn key(key: &str, problem: impl Display) -> Self {
        Self(format!("`{key}`: {problem}"))
    }
}

pub(super) fn within(
    key: &str,
    values: impl IntoIterator<Item = impl Into<f64>>,
    range: RangeInclusive<f64>,
) -> Result<(), RigError> {
    let Some(value) = values.into_iter().map(Into::into).find(|value| !range.contains(value)) else {
        return Ok(());
    };
    let (low, high) = (*range.start() as f32, *range.end() as f32);
    Err(RigError::key(key, format!("{value} is outside {low} to {high}. Check the unit that the key's name gives.")))
}
