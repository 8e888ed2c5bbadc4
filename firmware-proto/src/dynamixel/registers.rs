//! The control table of the X series, as far as this project uses it.

use core::ops::Range;
use core::time::Duration;

/// A little-endian field of the control table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    address: u16,
    size: u16,
    signed: bool,
}

impl Register {
    const fn unsigned(address: u16, size: u16) -> Self {
        Self { address, size, signed: false }
    }

    const fn signed(address: u16, size: u16) -> Self {
        Self { address, size, signed: true }
    }

    pub const fn address(self) -> u16 {
        self.address
    }

    pub const fn size(self) -> u16 {
        self.size
    }

    /// The addresses from this register to the end of `last`.
    pub const fn through(self, last: Self) -> Range<u16> {
        self.address..last.address + last.size
    }

    pub const fn in_eeprom(self) -> bool {
        self.address < TORQUE.address
    }

    /// The bytes that hold `value`.
    pub fn encode(self, value: i32) -> impl Iterator<Item = u8> {
        value.to_le_bytes().into_iter().take(self.size.into())
    }
}

pub const MODEL: Register = Register::unsigned(0, 2);
pub const FIRMWARE: Register = Register::unsigned(6, 1);
pub const ID: Register = Register::unsigned(7, 1);
/// An index into [`BAUD_RATES`].
pub const BAUD: Register = Register::unsigned(8, 1);
/// In units of 2 µs.
pub const RETURN_DELAY: Register = Register::unsigned(9, 1);
/// See [`drive_mode`].
pub const DRIVE_MODE: Register = Register::unsigned(10, 1);
/// See [`operating_mode`]. Writing it resets the gains and the profile.
pub const OPERATING_MODE: Register = Register::unsigned(11, 1);
/// The servo also obeys writes to this id, outside its EEPROM, and does not answer them.
pub const SHADOW_ID: Register = Register::unsigned(12, 1);
/// Added to the encoder's count.
pub const HOMING_OFFSET: Register = Register::signed(20, 4);
/// In °C. Above it the servo shuts down.
pub const TEMPERATURE_LIMIT: Register = Register::unsigned(31, 1);
pub const PWM_LIMIT: Register = Register::unsigned(36, 2);
pub const CURRENT_LIMIT: Register = Register::unsigned(38, 2);
pub const VELOCITY_LIMIT: Register = Register::signed(44, 4);
pub const MAX_POSITION: Register = Register::signed(48, 4);
pub const MIN_POSITION: Register = Register::signed(52, 4);
/// The bits of [`hardware_error`] that drop the torque until a reboot.
pub const SHUTDOWN: Register = Register::unsigned(63, 1);
/// Everything before this is EEPROM, and can be written only while this is 0.
pub const TORQUE: Register = Register::unsigned(64, 1);
pub const LED: Register = Register::unsigned(65, 1);
/// See [`hardware_error`].
pub const HARDWARE_ERROR: Register = Register::unsigned(70, 1);
pub const D_GAIN: Register = Register::unsigned(80, 2);
pub const I_GAIN: Register = Register::unsigned(82, 2);
pub const P_GAIN: Register = Register::unsigned(84, 2);
/// 0 for none, a time in [`WATCHDOG_UNIT`]s, or [`WATCHDOG_TRIPPED`].
pub const WATCHDOG: Register = Register::signed(98, 1);
pub const GOAL_PWM: Register = Register::signed(100, 2);
pub const GOAL_CURRENT: Register = Register::signed(102, 2);
/// 0 for no limit.
pub const PROFILE_ACCELERATION: Register = Register::signed(108, 4);
/// 0 for no limit.
pub const PROFILE_VELOCITY: Register = Register::signed(112, 4);
pub const GOAL_POSITION: Register = Register::signed(116, 4);
pub const MOVING: Register = Register::unsigned(122, 1);
/// The load in thousandths, on models that sense no current.
pub const CURRENT: Register = Register::signed(126, 2);
pub const VELOCITY: Register = Register::signed(128, 4);
pub const POSITION: Register = Register::signed(132, 4);
pub const VOLTAGE: Register = Register::unsigned(144, 2);
/// In °C.
pub const TEMPERATURE: Register = Register::unsigned(146, 1);

pub const COUNTS_PER_TURN: i32 = 4096;
pub const VOLTS_PER_UNIT: f64 = 0.1;
pub const AMPERES_PER_UNIT: f64 = 0.00269;
pub const RPM_PER_UNIT: f64 = 0.229;
pub const WATCHDOG_UNIT: Duration = Duration::from_millis(20);
/// The servo has stopped, and refuses goals until 0 is written to [`WATCHDOG`].
pub const WATCHDOG_TRIPPED: i32 = -1;
pub const MAX_GAIN: i32 = 16383;
pub const BAUD_RATES: [u32; 8] = [9600, 57_600, 115_200, 1_000_000, 2_000_000, 3_000_000, 4_000_000, 4_500_000];

pub mod model {
    pub const XM430_W350: u16 = 1020;
    pub const XL430_W250: u16 = 1060;
}

pub mod drive_mode {
    pub const REVERSED: i32 = 1 << 0;
    /// The profile registers hold milliseconds instead of rates.
    pub const TIME_BASED: i32 = 1 << 2;
}

pub mod operating_mode {
    pub const POSITION: i32 = 3;
    pub const PWM: i32 = 16;
}

pub mod hardware_error {
    pub const VOLTAGE: i32 = 1 << 0;
    pub const HEAT: i32 = 1 << 2;
    pub const ENCODER: i32 = 1 << 3;
    pub const ELECTRICAL: i32 = 1 << 4;
    pub const OVERLOAD: i32 = 1 << 5;
}

const TABLE_BYTES: usize = MODEL.through(TEMPERATURE).end as usize;

/// A servo's control table, or the host's copy of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table([u8; TABLE_BYTES]);

impl Default for Table {
    fn default() -> Self {
        Self([0; TABLE_BYTES])
    }
}

impl Table {
    #[inline]
    pub fn get(&self, register: Register) -> i32 {
        let bytes = &self.0[register.address.into()..][..register.size.into()];
        let negative = register.signed && bytes[bytes.len() - 1] >= 0x80;
        bytes.iter().rfold(-i32::from(negative), |whole, &byte| whole << 8 | i32::from(byte))
    }

    pub fn set(&mut self, register: Register, value: i32) {
        for (slot, byte) in self.0[register.address.into()..].iter_mut().zip(register.encode(value)) {
            *slot = byte;
        }
    }

    /// `None` past the table's end.
    pub fn bytes(&self, address: u16, length: usize) -> Option<&[u8]> {
        self.0.get(address.into()..)?.get(..length)
    }

    /// `None` past the table's end.
    pub fn bytes_mut(&mut self, address: u16, length: usize) -> Option<&mut [u8]> {
        self.0.get_mut(address.into()..)?.get_mut(..length)
    }
}
