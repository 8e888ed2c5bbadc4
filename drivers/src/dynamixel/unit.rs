//! The host's picture of one physical servo.

use std::fmt;
use std::ops::Range;

use firmware_proto::dynamixel::Status;
use firmware_proto::dynamixel::registers::{self as reg, Table};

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
    pub name: String,
    pub id: u8,
    /// An index into the specs.
    pub joint: usize,
    pub is_twin: bool,
    /// As last read.
    pub table: Table,
    /// The whole table has been read since the last change was sent.
    pub surveyed: bool,
    pub alert: bool,
    /// Ticks spent waiting for it. Time would also count the host's own stalls.
    pub silent_ticks: u32,
}

impl Unit {
    pub fn new(name: String, id: u8, joint: usize, is_twin: bool) -> Self {
        Self { name, id, joint, is_twin, table: Table::default(), surveyed: false, alert: false, silent_ticks: 0 }
    }

    /// Keeps the status's data, and returns the query that it answers.
    pub fn absorb(&mut self, status: &Status) -> Option<Query> {
        let query = Query::ALL.into_iter().find(|query| query.span().len() == status.data.len())?;
        if status.error.is_some() {
            return None;
        }
        self.table.bytes_mut(query.span().start, status.data.len())?.copy_from_slice(status.data);
        self.surveyed |= query == Query::Survey;
        self.alert = status.alert;
        self.silent_ticks = 0;
        Some(query)
    }

    /// As it will read with the torque on. A limp servo counts on past one turn, and is folded into it at torque-on.
    pub fn position_counts(&self) -> i32 {
        let (counts, offset) = (self.table.get(reg::POSITION), self.table.get(reg::HOMING_OFFSET));
        if self.has_torque() {
            counts
        } else {
            counts.wrapping_sub(offset).rem_euclid(reg::COUNTS_PER_TURN).wrapping_add(offset)
        }
    }

    /// It is limp, and its goal is where it is. Some firmware keeps it so, whatever is written.
    pub fn would_stay_put(&self) -> bool {
        !self.has_torque() && self.table.get(reg::GOAL_POSITION) == self.table.get(reg::POSITION)
    }

    pub fn voltage_v(&self) -> f64 {
        f64::from(self.table.get(reg::VOLTAGE)) * reg::VOLTS_PER_UNIT
    }

    pub fn limits_counts(&self) -> [i32; 2] {
        [self.table.get(reg::MIN_POSITION), self.table.get(reg::MAX_POSITION)]
    }

    pub fn has_torque(&self) -> bool {
        self.table.get(reg::TORQUE) != 0
    }

    pub fn has_shut_down(&self) -> bool {
        self.table.get(reg::HARDWARE_ERROR) != 0
    }

    pub fn is_reversed(&self) -> bool {
        self.table.get(reg::DRIVE_MODE) & reg::drive_mode::REVERSED != 0
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "servo {} ({}{})", self.id, self.name, if self.is_twin { " twin" } else { "" })
    }
}
