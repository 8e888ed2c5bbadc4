//! What packets mean: the host's instructions and the servos' statuses.

use super::frame::{Packet, TooLong, encode};

const PING: u8 = 0x01;
const READ: u8 = 0x02;
const WRITE: u8 = 0x03;
const SYNC_READ: u8 = 0x82;
const SYNC_WRITE: u8 = 0x83;

/// The two resets, 06 and 0A, are left out on purpose: they lose a servo's calibration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction<'a> {
    Ping,
    Read {
        address: u8,
        length: u8,
    },
    Write {
        address: u8,
        data: &'a [u8],
    },
    /// The servos answer in the order of `ids`.
    SyncRead {
        address: u8,
        length: u8,
        ids: &'a [u8],
    },
    /// Each entry is an id and `length` bytes. Nothing answers.
    SyncWrite {
        address: u8,
        length: u8,
        entries: &'a [u8],
    },
}

impl<'a> Instruction<'a> {
    /// Appends the packet. Sync instructions go to the broadcast id.
    pub fn encode(&self, id: u8, out: &mut impl Extend<u8>) -> Result<(), TooLong> {
        match *self {
            Self::Ping => encode(id, PING, &[], out),
            Self::Read { address, length } => encode(id, READ, &[&[address, length]], out),
            Self::Write { address, data } => encode(id, WRITE, &[&[address], data], out),
            Self::SyncRead { address, length, ids } => encode(id, SYNC_READ, &[&[address, length], ids], out),
            Self::SyncWrite { address, length, entries } => encode(id, SYNC_WRITE, &[&[address, length], entries], out),
        }
    }

    pub fn parse(packet: &Packet<'a>) -> Option<Self> {
        match (packet.code, packet.params) {
            (PING, []) => Some(Self::Ping),
            (READ, &[address, length]) => Some(Self::Read { address, length }),
            (WRITE, &[address, ref data @ ..]) if !data.is_empty() => Some(Self::Write { address, data }),
            (SYNC_READ, &[address, length, ref ids @ ..]) => Some(Self::SyncRead { address, length, ids }),
            (SYNC_WRITE, &[address, length, ref entries @ ..]) => {
                let whole = entries.len().is_multiple_of(usize::from(length) + 1);
                whole.then_some(Self::SyncWrite { address, length, entries })
            }
            _ => None,
        }
    }
}

/// A servo's answer. It does not say which instruction it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status<'a> {
    pub id: u8,
    /// The bits of [`super::registers::status`]. They tell of the servo, not of the request: the data is good.
    pub errors: u8,
    pub data: &'a [u8],
}

impl Status<'_> {
    /// Appends the packet.
    pub fn encode(&self, out: &mut impl Extend<u8>) -> Result<(), TooLong> {
        encode(self.id, self.errors, &[self.data], out)
    }
}

impl<'a> From<Packet<'a>> for Status<'a> {
    fn from(packet: Packet<'a>) -> Self {
        Self { id: packet.id, errors: packet.code, data: packet.params }
    }
}
