//! The force on the probe.

use std::time::Duration;

use drivers::ForceReading;

use super::{Context, Step};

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

    pub async fn mean_n(&self, time: Duration) -> Step<f64> {
        let (end, mut forces_n) = (self.cx.now() + time, Vec::new());
        let mean_n = || {
            forces_n.push(self.latest()?.force_n);
            (self.cx.now() >= end).then(|| forces_n.iter().sum::<f64>() / forces_n.len() as f64)
        };
        self.cx.until(mean_n).await
    }

    /// Takes the mean over this time for the zero, and returns it.
    pub async fn tare(&self, time: Duration) -> Step<f64> {
        let end = self.cx.now() + time;
        let zero_n = self.mean_n(time).await?;
        self.cx.control_mut().contact.zero(end, zero_n);
        Ok(zero_n)
    }

    pub fn tare_at_once(&self) {
        self.cx.control_mut().zero_force();
    }
}
