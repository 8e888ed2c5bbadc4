//! The host's picture of one servo.

use std::ops::Range;

use firmware_proto::feetech::Status;
use firmware_proto::feetech::registers::{self as reg, COUNTS_PER_TURN, Register, Table};
use rig::Servo;

use crate::fault::{FirmwareVersion, ServoName};

/// A status names neither its request nor its address, so each span is known by its length.
pub(super) const SURVEY: Range<u8> = reg::FIRMWARE_MAJOR.through(reg::MOVING);
pub(super) const MOTION: Range<u8> = reg::TORQUE.through(reg::MOVING);

pub(super) const HALF_TURN_COUNTS: i32 = COUNTS_PER_TURN / 2;
/// One and a half times an unloaded servo's speed.
const MAX_COUNTS_PER_TICK: u32 = 50;
/// A late answer may have been measured this long before the next.
const BUNCHED_TICKS: u32 = 3;
/// How much each register may change from one answer to the next and be believed at once.
const STEADY: [(Register, u32); 5] =
    [(reg::TORQUE, 0), (reg::ACCELERATION, 0), (reg::STATUS, 0), (reg::VOLTAGE, 10), (reg::TEMPERATURE, 2)];

#[derive(Clone, Debug)]
pub(super) struct Unit {
    pub name: ServoName,
    pub servo: Servo,
    pub grips: bool,
    /// As last believed.
    pub table: Table,
    /// An answer that disagreed with the one before. The sum misses one damaged packet in 256, so a sudden change
    /// is believed only when the next answer bears it out.
    doubted: Option<Table>,
    /// As the servo counts now. It goes on past the encoder's seam while the servo has torque.
    pub position_counts: i32,
    /// The size of a change of position that no motor could have made.
    pub jump_counts: Option<i32>,
}

impl Unit {
    pub fn new(name: String, servo: Servo, grips: bool) -> Self {
        let name = ServoName { id: servo.id, joint: name, is_twin: false };
        Self { name, servo, grips, table: Table::default(), doubted: None, position_counts: 0, jump_counts: None }
    }

    /// Keeps the status's data, whatever its error bits, and returns the span that it answers if it is believed.
    pub fn absorb(&mut self, status: &Status, silent_ticks: u32) -> Option<Range<u8>> {
        let span = [SURVEY, MOTION].into_iter().find(|span| span.len() == status.data.len())?;
        let mut table = self.table.clone();
        table.bytes_mut(span.start, span.len())?.copy_from_slice(status.data);
        let reach_counts = MAX_COUNTS_PER_TICK * silent_ticks.saturating_add(BUNCHED_TICKS).min(100);
        let follows = |before: &Table| {
            step_counts(before, &table).unsigned_abs() <= reach_counts
                && STEADY.iter().all(|&(register, most)| before.get(register).abs_diff(table.get(register)) <= most)
        };
        if !follows(&self.table) && !self.doubted.as_ref().is_some_and(follows) {
            self.doubted = Some(table);
            return None;
        }
        let step = step_counts(&self.table, &table);
        let held = self.has_torque() && table.get(reg::TORQUE) != 0;
        if held && step.unsigned_abs() > reach_counts {
            self.jump_counts = Some(step);
        }
        self.position_counts = if held { self.position_counts + step } else { table.get(reg::POSITION) };
        (self.table, self.doubted) = (table, None);
        Some(span)
    }

    pub fn get(&self, register: Register) -> i32 {
        self.table.get(register)
    }

    pub fn has_torque(&self) -> bool {
        self.get(reg::TORQUE) != 0
    }

    pub fn volts(&self, register: Register) -> f64 {
        f64::from(self.table.get(register)) * reg::VOLTS_PER_UNIT
    }

    pub fn firmware(&self) -> FirmwareVersion {
        FirmwareVersion(self.get(reg::FIRMWARE_MAJOR), self.get(reg::FIRMWARE_MINOR))
    }
}

fn step_counts(from: &Table, to: &Table) -> i32 {
    wrapped(to.get(reg::POSITION) - from.get(reg::POSITION))
}

/// The shorter way round.
pub(super) fn wrapped(counts: i32) -> i32 {
    (counts + HALF_TURN_COUNTS).rem_euclid(COUNTS_PER_TURN) - HALF_TURN_COUNTS
}
