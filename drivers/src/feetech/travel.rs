//! Makes room for the tool's travel in a servo whose own limits or seam lie inside it.
//!
//! LeRobot centres the wrist's roll and the gripper on wherever their owner held them, which says nothing of the tool.
//! While such a servo drives, its offset is moved so that the tool's zero reads mid-scale, and its limits are opened.
//! Outside the driver every count stays as LeRobot's calibration has it.

use firmware_proto::feetech::registers::{self as reg, COUNTS_PER_TURN};

use super::unit::{HALF_TURN_COUNTS, Unit, wrapped};

pub(super) const WHOLE_TURN: [i32; 2] = [0, COUNTS_PER_TURN - 1];
/// Each way from zero: 90° to either end of the tool, 20° more in calibration, and room for an error in the zero.
const ROLL_TRAVEL_COUNTS: i32 = 1400;
/// The jaws turn 33° each way.
const JAWS_TRAVEL_COUNTS: i32 = 420;
/// The offset's register holds a sign and eleven bits.
const MOST_OFFSET_COUNTS: i32 = 2047;

/// The registers that decide where a servo can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Travel {
    pub offset: i32,
    pub limits_counts: [i32; 2],
}

impl Unit {
    /// As its calibration has it. `None` for a servo whose travel is never changed.
    pub fn own_travel(&self) -> Option<Travel> {
        let offset = self.servo.homing_offset.filter(|_| self.servo.turns_freely)?.into();
        Some(Travel { offset, limits_counts: self.servo.limits_counts.unwrap_or(WHOLE_TURN) })
    }

    pub fn driving_travel(&self) -> Option<Travel> {
        let own = self.own_travel()?;
        let offset = wrapped(own.offset + self.servo.zero_counts - HALF_TURN_COUNTS).max(-MOST_OFFSET_COUNTS);
        Some(if self.has_room_in(own.limits_counts) { own } else { Travel { offset, limits_counts: WHOLE_TURN } })
    }

    fn has_room_in(&self, [least, most]: [i32; 2]) -> bool {
        let needed_counts = if self.grips { JAWS_TRAVEL_COUNTS } else { ROLL_TRAVEL_COUNTS };
        (least + needed_counts..=most - needed_counts).contains(&self.servo.zero_counts)
    }

    /// The goals that it takes while it drives.
    pub fn limits_counts(&self) -> [i32; 2] {
        match self.driving_travel() {
            Some(Travel { offset, limits_counts }) => {
                limits_counts.map(|limit| limit - self.zero_reading(offset) + self.servo.zero_counts)
            }
            None => self.stored_limits_counts(),
        }
    }

    pub fn stored_limits_counts(&self) -> [i32; 2] {
        [self.get(reg::MIN_POSITION), self.get(reg::MAX_POSITION)]
    }

    pub fn counts(&self) -> i32 {
        self.counts_of(self.position_counts)
    }

    /// From a position or goal in the servo's registers.
    pub fn counts_of(&self, register_counts: i32) -> i32 {
        if !self.servo.turns_freely {
            return register_counts;
        }
        self.servo.zero_counts + wrapped(register_counts - self.zero_reading(self.get(reg::HOMING_OFFSET)))
    }

    /// The inverse of [`Self::counts_of`].
    pub fn register_counts(&self, counts: i32) -> i32 {
        counts - self.servo.zero_counts + self.zero_reading(self.get(reg::HOMING_OFFSET))
    }

    /// What the servo reads at its joint's zero, while it has this offset.
    fn zero_reading(&self, offset: i32) -> i32 {
        let moved_counts = self.own_travel().map_or(0, |own| offset - own.offset);
        (self.servo.zero_counts - moved_counts).rem_euclid(COUNTS_PER_TURN)
    }
}
