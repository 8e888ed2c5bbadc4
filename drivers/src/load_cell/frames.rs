//! A Nano with this project's firmware. Its frames are checked, so each is believed at once.

use std::time::Duration;

use firmware_proto::force_frame::{BadFrame, Decoder, Frame};
use rig::ForceBoardKind;

use super::clock::{BoardClock, Streak};
use super::fault::LoadCellFault;
use super::reading::{ForceReading, Measurement, Report};

/// More than two periods of even a slow HX711.
const NO_CONVERTER_MS: u32 = 250;
/// A slow HX711 takes 400 ms over its first sample.
const FIRST_SAMPLE_BY_MS: u32 = 600;

#[derive(Clone, Debug, Default)]
pub struct FrameBoard {
    newtons_per_count: f64,
    decoder: Decoder,
    clock: BoardClock,
    other_version: Streak,
    previous_counts: Option<i32>,
    /// The stamp of the first frame since the last sample.
    waiting_since_ms: Option<u32>,
}

impl FrameBoard {
    pub fn new(newtons_per_count: f64) -> Self {
        Self { newtons_per_count, ..Self::default() }
    }

    pub(super) fn push(&mut self, now: Duration, byte: u8) -> Option<Report> {
        match self.decoder.push(byte)? {
            Ok(frame) => Some(self.take(now, frame)),
            Err(BadFrame::OtherVersion(version)) => {
                let problem = self.other_version.count(true).then_some(LoadCellFault::OtherVersion(version));
                Some(Report { problem, ..Report::default() })
            }
            Err(BadFrame::Damaged) => None,
        }
    }

    fn take(&mut self, now: Duration, Frame { stamp_ms, counts, stop }: Frame) -> Report {
        self.other_version.count(false);
        let waiting_since_ms = self.waiting_since_ms.map_or(stamp_ms, |since_ms| since_ms.min(stamp_ms));
        self.waiting_since_ms = counts.is_none().then_some(waiting_since_ms);
        let waited_too_long = stamp_ms > FIRST_SAMPLE_BY_MS && stamp_ms - waiting_since_ms > NO_CONVERTER_MS;
        let problems = [
            self.clock.restarted(stamp_ms).then_some(LoadCellFault::Restarted),
            (counts.is_none() && waited_too_long).then_some(LoadCellFault::NoConverter),
            (counts.is_some() && self.clock.too_slow(now, Some(stamp_ms)))
                .then_some(LoadCellFault::Slow { board: ForceBoardKind::Nano }),
        ];
        let measured = counts.map(|counts| Measurement {
            reading: ForceReading { force_n: f64::from(counts) * self.newtons_per_count, at: now },
            units: counts.into(),
            step_n: self.newtons_per_count.abs(),
            repeated: self.previous_counts.replace(counts) == Some(counts),
        });
        Report { measured, stop: Some(stop), problem: problems.into_iter().flatten().next() }
    }
}
