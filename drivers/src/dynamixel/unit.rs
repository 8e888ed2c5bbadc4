//! The host's picture of one physical servo.

use std::ops::Range;

use firmware_proto::dynamixel::Status;
use firmware_proto::dynamixel::registers::{self as reg, Register, Table};

use crate::ServoName;

/// The spans of the control table that are read. A status names neither its request nor its address and
/// may come late, so each span has a length of its own, by which its answer is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Query {
    /// Everything. The answers take more than a tick.
    Survey,
    Motion,
    Watchdog,
    HardwareError,
}

impl Query {
    const ALL: [Self; 4] = [Self::Survey, Self::Motion, Self::Watchdog, Self::HardwareError];

    pub fn span(self) -> Range<u16> {
        match self {
            Self::Survey => reg::MODEL.through(reg::TEMPERATURE),
            Self::Motion => reg::POSITION.through(reg::TEMPERATURE),
            Self::Watchdog => reg::WATCHDOG.through(reg::POSITION),
            Self::HardwareError => reg::TORQUE.through(reg::HARDWARE_ERROR),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Unit {
    pub name: ServoName,
    /// An index into the specs.
    pub joint: usize,
    /// As last read.
    pub table: Table,
    pub alert: bool,
}

impl Unit {
    pub fn new(name: ServoName, joint: usize) -> Self {
        Self { name, joint, table: Table::default(), alert: false }
    }

    pub fn get(&self, register: Register) -> i32 {
        self.table.get(register)
    }

    /// Keeps the status's data, and returns the query that it answers.
    pub fn absorb(&mut self, status: &Status) -> Option<Query> {
        let query = Query::ALL.into_iter().find(|query| query.span().len() == status.data.len())?;
        if status.error.is_some() {
            return None;
        }
        self.table.bytes_mut(query.span().start, status.data.len())?.copy_from_slice(status.data);
        self.alert = status.alert;
        Some(query)
    }

    /// As it will read with the torque on. A limp servo counts on past one turn, and is folded into it at torque-on.
    pub fn position_counts(&self) -> i32 {
        let (counts, offset) = (self.get(reg::POSITION), self.get(reg::HOMING_OFFSET));
        if self.has_torque() {
            counts
        } else {
            counts.wrapping_sub(offset).rem_euclid(reg::COUNTS_PER_TURN).wrapping_add(offset)
        }
    }

    /// It is limp, and its goal is where it is. Some firmware keeps it so, whatever is written.
    pub fn would_stay_put(&self) -> bool {
        !self.has_torque() && self.get(reg::GOAL_POSITION) == self.get(reg::POSITION)
    }

    pub fn voltage_v(&self) -> f64 {
        f64::from(self.get(reg::VOLTAGE)) * reg::VOLTS_PER_UNIT
    }

    pub fn limits_counts(&self) -> [i32; 2] {
        [self.get(reg::MIN_POSITION), self.get(reg::MAX_POSITION)]
    }

    pub fn has_torque(&self) -> bool {
        self.get(reg::TORQUE) != 0
    }

    pub fn has_shut_down(&self) -> bool {
        self.get(reg::HARDWARE_ERROR) != 0
    }

    pub fn is_reversed(&self) -> bool {
        self.get(reg::DRIVE_MODE) & reg::drive_mode::REVERSED != 0
    }
}
