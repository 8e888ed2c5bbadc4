//! The load cell, behind either kind of board.

mod clock;
mod fault;
mod frames;
mod lines;
mod reading;
mod stillness;
#[cfg(test)]
mod tests;

use std::time::Duration;

use firmware_proto::force_frame::END_OF_SCALE_COUNTS;
use rig::{ForceBoardKind, ForceSection, Rig};

pub use self::fault::LoadCellFault;
use self::frames::FrameBoard;
use self::lines::LineBoard;
pub use self::reading::ForceReading;
use self::reading::{Measurement, Report};
use self::stillness::Stillness;

/// Opening its port restarts an Arduino, so a restart this early is no fault.
const BOOT_TIME: Duration = Duration::from_secs(4);
/// What a board sent before that restart arrives within this time of its first reading.
const LEFTOVER_TIME: Duration = Duration::from_millis(200);
const SILENT_TIME: Duration = Duration::from_secs(1);
/// A stop shows for at least this long, even if its end arrives in the same read.
const STOP_SHOWN_FOR: Duration = Duration::from_millis(50);
/// More than a banner.
const GARBLED_BYTES: usize = 40;
/// The rating of a 1 kg cell. Its overload stop takes the load long before.
const BEYOND_ANY_PUSH_N: f64 = 10.0;

#[derive(Clone, Debug)]
enum Board {
    Lines(LineBoard),
    Frames(FrameBoard),
}

impl Board {
    fn kind(&self) -> ForceBoardKind {
        match self {
            Self::Lines(_) => ForceBoardKind::Lines,
            Self::Frames(_) => ForceBoardKind::Nano,
        }
    }
}

/// The default is no load cell: it never reads and never complains.
#[derive(Clone, Debug, Default)]
pub struct LoadCell {
    /// `None` on a rig without a load cell.
    board: Option<Board>,
    newtons_per_unit: f64,
    started_at: Duration,
    first: Option<ForceReading>,
    latest: Option<ForceReading>,
    bytes_since_reading: usize,
    stillness: Stillness,
    /// The first one found, until [`Self::recover`].
    problem: Option<LoadCellFault>,
    /// When a frame last said stop, until a later one says otherwise.
    stop_at: Option<Duration>,
}

impl LoadCell {
    pub fn for_rig(rig: &Rig) -> Self {
        rig.force.as_ref().map_or_else(Self::default, Self::for_section)
    }

    pub fn for_section(force: &ForceSection) -> Self {
        Self::of_kind(force.board, force.newtons_per_unit)
    }

    /// A board that prints lines. For kilograms, `newtons_per_unit` is 9.80665; negative if pushing lowers the number.
    pub fn new(newtons_per_unit: f64) -> Self {
        Self::of_kind(ForceBoardKind::Lines, newtons_per_unit)
    }

    fn of_kind(kind: ForceBoardKind, newtons_per_unit: f64) -> Self {
        let board = match kind {
            ForceBoardKind::Lines => Board::Lines(LineBoard::new(newtons_per_unit)),
            ForceBoardKind::Nano => Board::Frames(FrameBoard::new(newtons_per_unit)),
        };
        Self { board: Some(board), newtons_per_unit, ..Self::default() }
    }

    /// Takes bytes from the port, split anywhere.
    pub fn receive(&mut self, now: Duration, bytes: &[u8]) {
        for &byte in bytes {
            self.bytes_since_reading = self.bytes_since_reading.saturating_add(1);
            let report = match &mut self.board {
                Some(Board::Lines(board)) => board.push(now, byte),
                Some(Board::Frames(board)) => board.push(now, byte),
                None => None,
            };
            if let Some(report) = report {
                self.take(now, report);
            }
        }
    }

    /// The newest believable force. From a board that prints lines, a sudden change shows one sample late.
    pub fn latest(&self) -> Option<ForceReading> {
        self.latest
    }

    /// Whether the board's stop circuit is open. Only the board can say that it has closed again: silence and
    /// [`Self::recover`] do not. A board that prints lines has none.
    pub fn stop_pressed(&self) -> bool {
        self.stop_at.is_some()
    }

    /// Why the board is of no use, and the remedy. All but silence and garbage last until [`Self::recover`].
    /// `now` counts from the opening of its port, after which it has 4 s to start.
    pub fn problem(&self, now: Duration) -> Option<LoadCellFault> {
        let board = self.board.as_ref()?.kind();
        let booting = !self.under_way() && now <= self.started_at + BOOT_TIME;
        let overdue = !booting && self.latest.is_none_or(|latest| now > latest.at + SILENT_TIME);
        let absence = if self.bytes_since_reading > GARBLED_BYTES {
            LoadCellFault::Garbled { board }
        } else {
            LoadCellFault::Silent
        };
        self.problem.or(overdue.then_some(absence))
    }

    /// Forgets a problem, and gives the board its time to start again.
    pub fn recover(&mut self, now: Duration) {
        let Some(board) = &self.board else { return };
        let fresh = Self::of_kind(board.kind(), self.newtons_per_unit);
        *self = Self { started_at: now, stop_at: self.stop_at, stillness: self.stillness.begin_again(), ..fresh };
    }

    fn under_way(&self) -> bool {
        self.first.zip(self.latest).is_some_and(|(first, latest)| latest.at > first.at + LEFTOVER_TIME)
    }

    fn take(&mut self, now: Duration, report: Report) {
        match report.stop {
            Some(true) => self.stop_at = Some(now),
            Some(false) => self.stop_at = self.stop_at.filter(|&at| now < at + STOP_SHOWN_FOR),
            None => {}
        }
        let expected = report.problem == Some(LoadCellFault::Restarted) && now <= self.started_at + BOOT_TIME;
        self.problem = self.problem.or(report.problem.filter(|_| !expected));
        let Some(measured) = report.measured else { return };
        self.bytes_since_reading = 0;
        let at_an_end = END_OF_SCALE_COUNTS.map(f64::from).contains(&measured.units);
        if self.problem.is_none() {
            self.stillness.take(measured.reading.force_n, measured.step_n);
            self.problem = self.stuck(measured, at_an_end);
        }
        if !at_an_end {
            self.first.get_or_insert(measured.reading);
            self.latest = Some(measured.reading);
        }
    }

    /// A scaled number hides the converter's end of scale. It shows as one that stands still beyond any push.
    fn stuck(&self, measured: Measurement, at_an_end: bool) -> Option<LoadCellFault> {
        let force_n = measured.reading.force_n;
        let leapt = self.first.is_some_and(|first| (force_n - first.force_n).abs() > BEYOND_ANY_PUSH_N);
        let began_there = force_n.abs() > BEYOND_ANY_PUSH_N && self.stillness.has_stood_from_the_start();
        if measured.repeated && (at_an_end || leapt) || began_there {
            Some(LoadCellFault::Saturated)
        } else {
            self.stillness.is_frozen().then_some(LoadCellFault::Frozen)
        }
    }
}
