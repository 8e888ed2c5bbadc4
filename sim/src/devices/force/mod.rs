//! The load cell's board.

mod open_scale;

use std::time::Duration;

use controller::rig::ForceSection;
pub use open_scale::OpenScale;

use super::{ForceTrouble, LinkQuality};
use crate::Errors;

#[derive(Clone, Debug)]
pub struct ForceBoard {
    scale: OpenScale,
    trouble: Option<ForceTrouble>,
}

impl ForceBoard {
    pub fn new(force: &ForceSection, errors: Errors, seed: u64) -> Self {
        Self { scale: OpenScale::new(errors.scale(), LinkQuality::of(force.baud, errors), seed), trouble: None }
    }

    /// The force on the cell from `now` on.
    pub fn sense(&mut self, now: Duration, force_n: f64) {
        if self.trouble != Some(ForceTrouble::Frozen) {
            self.scale.sense(now, force_n);
        }
    }

    /// The bytes that have reached the host by `now`.
    pub fn read(&mut self, now: Duration) -> Vec<u8> {
        self.scale.read(now)
    }

    /// Starts a trouble, or with `None` ends it.
    pub fn set_trouble(&mut self, trouble: Option<ForceTrouble>) {
        self.trouble = trouble;
    }
}
