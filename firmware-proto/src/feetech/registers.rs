//! The memory table of the STS series, as far as this project uses it.

use core::ops::Range;

/// A little-endian field. A sign is one bit beside the size, not two's complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    address: u8,
    size: u8,
    /// 0 if it has none.
    sign_mask: u16,
}

impl Register {
    const fn unsigned(address: u8, size: u8) -> Self {
        Self { address, size, sign_mask: 0 }
    }

    const fn signed(address: u8, sign_bit: u8) -> Self {
        Self { address, size: 2, sign_mask: 1 << sign_bit }
    }

    pub const fn address(self) -> u8 {
        self.address
    }

    pub const fn size(self) -> u8 {
        self.size
    }

    /// The addresses from this register to the end of `last`.
    pub const fn through(self, last: Self) -> Range<u8> {
        self.address..last.address + last.size
    }

    /// The bytes that hold `value`, or the nearest that fits.
    pub fn encode(self, value: i32) -> impl Iterator<Item = u8> {
        let raw = match self.sign_mask {
            0 => value.clamp(0, if self.size == 1 { 0xFF } else { 0xFFFF }) as u16,
            mask => value.unsigned_abs().min(u32::from(mask) - 1) as u16 | if value < 0 { mask } else { 0 },
        };
        raw.to_le_bytes().into_iter().take(self.size.into())
    }
}

pub const FIRMWARE_MAJOR: Register = Register::unsigned(0, 1);
pub const FIRMWARE_MINOR: Register = Register::unsigned(1, 1);
pub const MODEL: Register = Register::unsigned(3, 2);
pub const ID: Register = Register::unsigned(5, 1);
/// 0 is 1 Mbaud.
pub const BAUD: Register = Register::unsigned(6, 1);
/// In units of 2 µs.
pub const RETURN_DELAY: Register = Register::unsigned(7, 1);
/// A goal past either limit is taken for that limit.
pub const MIN_POSITION: Register = Register::unsigned(9, 2);
pub const MAX_POSITION: Register = Register::unsigned(11, 2);
/// In °C. Above it the servo lets go.
pub const TEMPERATURE_LIMIT: Register = Register::unsigned(13, 1);
/// Only where it raises an alarm. Some 7.4 V servos come with 12.0 V here.
pub const MAX_VOLTAGE: Register = Register::unsigned(14, 1);
pub const MIN_VOLTAGE: Register = Register::unsigned(15, 1);
/// What [`TORQUE_LIMIT`] is at power-up.
pub const MAX_TORQUE: Register = Register::unsigned(16, 2);
/// See [`PHASE_MULTI_TURN`].
pub const PHASE: Register = Register::unsigned(18, 1);
pub const P_GAIN: Register = Register::unsigned(21, 1);
/// Taken from the encoder's count.
pub const HOMING_OFFSET: Register = Register::signed(31, 11);
/// 0 is position control.
pub const MODE: Register = Register::unsigned(33, 1);
/// In percent: a load above it, kept up for 2 s, is an overload.
pub const OVERLOAD_TORQUE: Register = Register::unsigned(36, 1);
/// 0 or 1, or [`REZERO`]. Everything before it is EEPROM.
pub const TORQUE: Register = Register::unsigned(40, 1);
/// In units of 100 counts/s², up to [`MAX_ACCELERATION`]; 0, as at power-up, for that limit.
pub const ACCELERATION: Register = Register::unsigned(41, 1);
pub const GOAL_POSITION: Register = Register::signed(42, 15);
pub const GOAL_TIME: Register = Register::unsigned(44, 2);
/// In counts/s; 0 for full speed.
pub const GOAL_SPEED: Register = Register::signed(46, 15);
/// In thousandths.
pub const TORQUE_LIMIT: Register = Register::unsigned(48, 2);
/// While it is 1, what is written to the EEPROM holds only until the power goes.
pub const LOCK: Register = Register::unsigned(55, 1);
pub const POSITION: Register = Register::signed(56, 15);
pub const VELOCITY: Register = Register::signed(58, 15);
/// The PWM's duty in thousandths, not a force.
pub const LOAD: Register = Register::signed(60, 10);
pub const VOLTAGE: Register = Register::unsigned(62, 1);
/// In °C.
pub const TEMPERATURE: Register = Register::unsigned(63, 1);
/// See [`status`].
pub const STATUS: Register = Register::unsigned(65, 1);
pub const MOVING: Register = Register::unsigned(66, 1);
/// 50 from the factory. It is EEPROM, and is missing from the maker's manual.
pub const MAX_ACCELERATION: Register = Register::unsigned(85, 1);

pub const STS3215: u16 = 777;
pub const COUNTS_PER_TURN: i32 = 4096;
pub const VOLTS_PER_UNIT: f64 = 0.1;
/// With this bit of [`PHASE`] set, positions run on past 0 and 4095.
pub const PHASE_MULTI_TURN: i32 = 0x10;
/// Written to [`TORQUE`], it makes the present position 2048.
pub const REZERO: i32 = 128;

pub mod status {
    pub const VOLTAGE: i32 = 0x01;
    pub const ENCODER: i32 = 0x02;
    pub const HEAT: i32 = 0x04;
    pub const CURRENT: i32 = 0x08;
    pub const OVERLOAD: i32 = 0x20;
    pub const ANY: i32 = VOLTAGE | ENCODER | HEAT | CURRENT | OVERLOAD;
}

const TABLE_BYTES: usize = 87;

/// A servo's memory, or a copy of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table([u8; TABLE_BYTES]);

impl Default for Table {
    fn default() -> Self {
        Self([0; TABLE_BYTES])
    }
}

impl Table {
    pub fn get(&self, register: Register) -> i32 {
        let bytes = self.0[register.address.into()..].iter().take(register.size.into());
        let raw = bytes.rev().fold(0, |raw, &byte| raw << 8 | u16::from(byte));
        if raw & register.sign_mask == 0 { raw.into() } else { -i32::from(raw & !register.sign_mask) }
    }

    pub fn set(&mut self, register: Register, value: i32) {
        self.0[register.address.into()..].iter_mut().zip(register.encode(value)).for_each(|(old, new)| *old = new);
    }

    /// `None` past the table's end.
    pub fn bytes(&self, address: u8, length: usize) -> Option<&[u8]> {
        self.0.get(address.into()..)?.get(..length)
    }

    pub fn bytes_mut(&mut self, address: u8, length: usize) -> Option<&mut [u8]> {
        self.0.get_mut(address.into()..)?.get_mut(..length)
    }
}
