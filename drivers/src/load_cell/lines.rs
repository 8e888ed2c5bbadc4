//! A board that prints a line for each sample.

use std::time::Duration;

use firmware_proto::force_line::{Decoder, OtherLine, Sample, Unit};
use rig::ForceBoardKind;

use super::clock::{BoardClock, Streak};
use super::fault::LoadCellFault;
use super::reading::{ForceReading, Measurement, Report};

/// A larger step than this is believed only once the next line bears it out. Noise and a probe's steady push stay under it.
pub const MAX_UNCONFIRMED_STEP_N: f64 = 0.03;
/// Coarser steps cannot show the 0.07 N of a loose block.
const MAX_RESOLUTION_N: f64 = 0.005;
const NEWTONS_PER_POUND: f64 = 4.448;
/// A board's scale is judged by its first lines, while the arm stands still.
const JUDGED_LINES: u32 = 24;
/// Thirty times a cell's noise. An OpenScale that was reset reads about a thousand times too much, and its noise with it.
const WILD_STEP_N: f64 = 0.1;

#[derive(Clone, Debug, Default)]
pub struct LineBoard {
    newtons_per_unit: f64,
    decoder: Decoder,
    /// The last line that parsed, believed or not.
    previous: Option<(Sample, Measurement)>,
    believed_n: Option<f64>,
    clock: BoardClock,
    coarse: Streak,
    no_number: Streak,
    other_unit: Streak,
    lines: u32,
    wild_steps: u32,
}

impl LineBoard {
    pub fn new(newtons_per_unit: f64) -> Self {
        Self { newtons_per_unit, ..Self::default() }
    }

    pub(super) fn push(&mut self, now: Duration, byte: u8) -> Option<Report> {
        let line = self.decoder.push(byte)?;
        if self.no_number.count(line == Err(OtherLine::NoNumber)) {
            return Some(Report { problem: Some(LoadCellFault::Unscaled), ..Report::default() });
        }
        let sample = line.ok()?;
        let reading = ForceReading { force_n: sample.value * self.newtons_per_unit, at: now };
        let step_n = self.newtons_per_unit.abs() / 10f64.powi(sample.decimals.into());
        let repeated = self.previous.is_some_and(|(previous, _)| previous.value == sample.value);
        let new = Measurement { reading, units: sample.value, step_n, repeated };
        // A bare number may have had its trailing zeros trimmed, so its decimals say nothing.
        let layout = |sample: Sample| sample.unit.map(|unit| (unit, sample.decimals, sample.stamp_ms.is_some()));
        let is_coarse = sample.unit.is_some() && step_n > MAX_RESOLUTION_N;
        let is_wild =
            self.previous.is_some_and(|(_, last)| (reading.force_n - last.reading.force_n).abs() > WILD_STEP_N);
        self.lines = self.lines.saturating_add(1);
        self.wild_steps += u32::from(is_wild && self.lines <= JUDGED_LINES);
        let other_unit = sample.unit.filter(|&unit| self.is_set_for_the_other(unit));
        let problems = [
            self.other_unit.count(other_unit.is_some()).then_some(other_unit).flatten().map(LoadCellFault::prints),
            (self.wild_steps > JUDGED_LINES / 2).then_some(LoadCellFault::Unscaled),
            self.coarse.count(is_coarse).then_some(LoadCellFault::Coarse),
            sample.stamp_ms.is_some_and(|stamp_ms| self.clock.restarted(stamp_ms)).then_some(LoadCellFault::Restarted),
            self.clock.too_slow(now, sample.stamp_ms).then_some(LoadCellFault::Slow { board: ForceBoardKind::Lines }),
        ];
        let previous = self.previous.replace((sample, new));
        let alike = previous.filter(|&(previous, _)| !is_coarse && layout(previous) == layout(sample));
        let measured = alike.and_then(|(_, previous)| self.believable(previous, new));
        self.believed_n = measured.map(|measured| measured.reading.force_n).or(self.believed_n);
        Some(Report { measured, stop: None, problem: problems.into_iter().flatten().next() })
    }

    /// A calibrated scale is the cell's own, whatever the board calls its unit.
    fn is_set_for_the_other(&self, unit: Unit) -> bool {
        let other_n = if unit == Unit::Pounds { tower::GRAVITY_M_S2 } else { NEWTONS_PER_POUND };
        (self.newtons_per_unit.abs() / other_n - 1.0).abs() < 0.001
    }

    /// Lines have no checksum, so no single line may move the force far.
    fn believable(&self, previous: Measurement, new: Measurement) -> Option<Measurement> {
        let (previous_n, new_n) = (previous.reading.force_n, new.reading.force_n);
        let near = |other_n: f64| (new_n - other_n).abs() <= MAX_UNCONFIRMED_STEP_N;
        if near(previous_n) || self.believed_n.is_some_and(near) {
            return Some(new);
        }
        // Of two lines that left the believed force in the same direction, at most one is damaged: the nearer is safe.
        let (earlier_step_n, step_n) = (previous_n - self.believed_n?, new_n - self.believed_n?);
        (earlier_step_n * step_n > 0.0).then_some(if step_n.abs() < earlier_step_n.abs() { new } else { previous })
    }
}
