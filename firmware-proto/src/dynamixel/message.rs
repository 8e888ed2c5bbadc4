//! What packets mean: the host's instructions and the servos' statuses.

use super::frame::{Packet, TooLong, encode};

const PING: u8 = 0x01;
const READ: u8 = 0x02;
const WRITE: u8 = 0x03;
const REBOOT: u8 = 0x08;
const STATUS: u8 = 0x55;
const SYNC_READ: u8 = 0x82;
const SYNC_WRITE: u8 = 0x83;
const ALERT_BIT: u8 = 0x80;

/// Why a servo refused an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    Failed = 1,
    Instruction = 2,
    Crc = 3,
    Range = 4,
    Length = 5,
    Limit = 6,
    Access = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction<'a> {
    Ping,
    Read {
        address: u16,
        length: u16,
    },
    Write {
        address: u16,
        data: &'a [u8],
    },
    Reboot,
    /// The servos answer in the order of `ids`.
    SyncRead {
        address: u16,
        length: u16,
        ids: &'a [u8],
    },
    /// Each entry is an id and `length` bytes. Nothing answers.
    SyncWrite {
        address: u16,
        length: u16,
        entries: &'a [u8],
    },
}

impl<'a> Instruction<'a> {
    /// Appends the packet. Sync instructions go to the broadcast id.
    pub fn encode(&self, id: u8, out: &mut impl Extend<u8>) -> Result<(), TooLong> {
        let mut spanning = |code: u8, address: u16, length: u16, rest: &[u8]| {
            encode(id, &[&[code], &address.to_le_bytes(), &length.to_le_bytes(), rest], out)
        };
        match *self {
            Self::Read { address, length } => spanning(READ, address, length, &[]),
            Self::SyncRead { address, length, ids } => spanning(SYNC_READ, address, length, ids),
            Self::SyncWrite { address, length, entries } => spanning(SYNC_WRITE, address, length, entries),
            Self::Write { address, data } => encode(id, &[&[WRITE], &address.to_le_bytes(), data], out),
            Self::Ping => encode(id, &[&[PING]], out),
            Self::Reboot => encode(id, &[&[REBOOT]], out),
        }
    }

    /// The error is the one with which a servo would answer.
    pub fn parse(packet: &Packet<'a>) -> Result<Self, ErrorCode> {
        let word = |low: &u8, high: &u8| u16::from_le_bytes([*low, *high]);
        match (packet.instruction, packet.params) {
            (PING, []) => Ok(Self::Ping),
            (REBOOT, []) => Ok(Self::Reboot),
            (READ, [a, b, c, d]) => Ok(Self::Read { address: word(a, b), length: word(c, d) }),
            (WRITE, [a, b, data @ ..]) if !data.is_empty() => Ok(Self::Write { address: word(a, b), data }),
            (SYNC_READ, [a, b, c, d, ids @ ..]) => Ok(Self::SyncRead { address: word(a, b), length: word(c, d), ids }),
            (SYNC_WRITE, [a, b, c, d, entries @ ..])
                if entries.len().is_multiple_of(usize::from(word(c, d)).saturating_add(1)) =>
            {
                Ok(Self::SyncWrite { address: word(a, b), length: word(c, d), entries })
            }
            (PING | REBOOT | READ | WRITE | SYNC_READ | SYNC_WRITE, _) => Err(ErrorCode::Length),
            _ => Err(ErrorCode::Instruction),
        }
    }
}

/// A servo's answer. It does not say which instruction it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status<'a> {
    pub id: u8,
    /// The servo has a hardware error. The data is good all the same.
    pub alert: bool,
    pub error: Option<ErrorCode>,
    pub data: &'a [u8],
}

impl<'a> Status<'a> {
    /// Appends the packet.
    pub fn encode(&self, out: &mut impl Extend<u8>) -> Result<(), TooLong> {
        let error = self.error.map_or(0, |code| code as u8) | if self.alert { ALERT_BIT } else { 0 };
        encode(self.id, &[&[STATUS, error], self.data], out)
    }

    /// `None` for any other packet, such as the host's own, which some adapters echo.
    pub fn parse(packet: &Packet<'a>) -> Option<Self> {
        let (STATUS, [error, data @ ..]) = (packet.instruction, packet.params) else { return None };
        let code = match error & !ALERT_BIT {
            0 => None,
            2 => Some(ErrorCode::Instruction),
            3 => Some(ErrorCode::Crc),
            4 => Some(ErrorCode::Range),
            5 => Some(ErrorCode::Length),
            6 => Some(ErrorCode::Limit),
            7 => Some(ErrorCode::Access),
            _ => Some(ErrorCode::Failed),
        };
        Some(Self { id: packet.id, alert: error & ALERT_BIT != 0, error: code, data })
    }
}
