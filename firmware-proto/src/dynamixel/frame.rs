//! Framing: `FF FF FD 00 id length body crc`, with the header's pattern stuffed out of the body.

use crc::{CRC_16_UMTS, Crc};

pub const BROADCAST_ID: u8 = 0xFE;
/// The highest id that a servo can have.
pub const MAX_ID: u8 = 252;
/// The longest packet that is written or read, with its header, stuffing and CRC.
pub const MAX_PACKET_BYTES: usize = 512;

const HEADER: [u8; 4] = [0xFF, 0xFF, 0xFD, 0x00];
/// Wherever the body holds these bytes, `STUFFING` follows them.
const STUFFED_AFTER: [u8; 3] = [0xFF, 0xFF, 0xFD];
const STUFFING: u8 = 0xFD;
/// The header, the id and the length.
const BODY_START: usize = 7;
const CRC_BYTES: usize = 2;
/// Polynomial 8005, initial 0, unreflected.
static CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_UMTS);

/// The packet would be longer than [`MAX_PACKET_BYTES`]. Nothing was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLong;

/// A sound packet, unstuffed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet<'a> {
    pub id: u8,
    pub instruction: u8,
    pub params: &'a [u8],
}

/// A packet that was cut short or failed its CRC. The id may itself be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damaged {
    pub id: u8,
}

/// Frames a body, which is the instruction followed by its parameters.
pub(super) fn encode(id: u8, body: &[&[u8]], out: &mut impl Extend<u8>) -> Result<(), TooLong> {
    let stuffed = body.iter().copied().flatten().scan([0; 3], |recent, &byte| {
        *recent = [recent[1], recent[2], byte];
        Some([Some(byte), (*recent == STUFFED_AFTER).then_some(STUFFING)])
    });
    let stuffed = stuffed.flatten().flatten();
    let length = stuffed.clone().count() + CRC_BYTES;
    if BODY_START + length > MAX_PACKET_BYTES {
        return Err(TooLong);
    }
    let mut crc = CRC.digest();
    let covered = HEADER.into_iter().chain([id]).chain((length as u16).to_le_bytes()).chain(stuffed);
    out.extend(covered.inspect(|&byte| crc.update(&[byte])));
    out.extend(crc.finalize().to_le_bytes());
    Ok(())
}

/// Finds packets in a stream of bytes.
///
/// Stuffing keeps the header out of every body, so a header always begins a packet: a damaged length
/// never swallows the packets that follow it.
#[derive(Clone, Debug)]
pub struct Decoder {
    recent: [u8; 4],
    packet: [u8; MAX_PACKET_BYTES],
    /// 0 between packets.
    filled: usize,
}

impl Default for Decoder {
    fn default() -> Self {
        Self { recent: [0; 4], packet: [0; MAX_PACKET_BYTES], filled: 0 }
    }
}

impl Decoder {
    /// Takes the next byte, and returns the packet that it ends, if any.
    pub fn push(&mut self, byte: u8) -> Option<Result<Packet<'_>, Damaged>> {
        self.recent = [self.recent[1], self.recent[2], self.recent[3], byte];
        let within_packet = self.filled > 0;
        if within_packet {
            self.packet[self.filled] = byte;
            self.filled += 1;
        }
        let damaged = Damaged { id: self.packet[HEADER.len()] };
        let mut ended = false;
        if self.filled >= BODY_START {
            let end = BODY_START.saturating_add(u16::from_le_bytes([self.packet[5], self.packet[6]]).into());
            let possible = end > BODY_START + CRC_BYTES && end <= MAX_PACKET_BYTES;
            // Judged before the header is looked for, since a body's end and its CRC can spell one.
            if possible && self.filled == end && self.crc_holds() {
                return Some(Ok(self.take()));
            }
            ended = !possible || self.filled == end;
        }
        if self.recent == HEADER {
            self.packet[..HEADER.len()].copy_from_slice(&HEADER);
            self.filled = HEADER.len();
            return within_packet.then_some(Err(damaged));
        }
        if ended {
            self.filled = 0;
        }
        ended.then_some(Err(damaged))
    }

    fn crc_holds(&self) -> bool {
        let (covered, crc) = self.packet[..self.filled].split_at(self.filled - CRC_BYTES);
        CRC.checksum(covered).to_le_bytes() == crc
    }

    fn take(&mut self) -> Packet<'_> {
        let mut recent = [0; 3];
        let mut end = BODY_START;
        for index in BODY_START..self.filled - CRC_BYTES {
            let byte = self.packet[index];
            if recent != STUFFED_AFTER || byte != STUFFING {
                self.packet[end] = byte;
                end += 1;
            }
            recent = [recent[1], recent[2], byte];
        }
        self.filled = 0;
        Packet {
            id: self.packet[HEADER.len()],
            instruction: self.packet[BODY_START],
            params: &self.packet[BODY_START + 1..end],
        }
    }
}
