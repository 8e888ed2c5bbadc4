//! The force on the probe.

use std::time::Duration;

use drivers::ForceReading;
use nalgebra::DVector;

use super::{Context, Step};

/// What the sensor read over some time.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub mean_n: f64,
    /// The readings' standard deviation.
    pub noise_n: f64,
}

impl Level {
    pub(super) fn of(forces_n: Vec<f64>) -> Self {
        let forces_n = DVector::from_vec(forces_n);
        Self { mean_n: forces_n.mean(), noise_n: forces_n.variance().sqrt() }
    }
}

pub struct Touch {
    pub(super) cx: Context,
}

impl Touch {
    /// By the rig file's scale, and from the board's own zero.
    pub fn latest(&self) -> Option<ForceReading> {
        self.cx.control().load_cell.latest()
    }

    pub fn is_stop_pressed(&self) -> bool {
        self.cx.control().load_cell.stop_pressed()
    }

    /// While the probe is meant to be touching something, a sudden force is no knock.
    pub fn expect_contact(&self, is_expected: bool) {
        self.cx.control_mut().contact.is_expected = is_expected;
    }

    pub async fn listen(&self, time: Duration) -> Step<Level> {
        let (end, mut forces_n) = (self.cx.now() + time, Vec::new());
        let has_heard = || {
            forces_n.push(self.latest()?.force_n);
            (self.cx.now() >= end).then_some(())
        };
        self.cx.until(has_heard).await?;
        Ok(Level::of(forces_n))
    }

    pub async fn mean_n(&self, time: Duration) -> Step<f64> {
        Ok(self.listen(time).await?.mean_n)
    }

    /// Takes the mean over this time for the zero.
    pub async fn tare(&self, time: Duration) -> Step<Level> {
        let zero = self.listen(time).await?;
        let now = self.cx.now();
        self.cx.control_mut().contact.zero(now, zero.mean_n);
        Ok(zero)
    }

    pub fn tare_at_once(&self) {
        self.cx.control_mut().zero_force();
    }
}
