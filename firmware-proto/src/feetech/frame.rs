//! Framing: `FF FF id length code params sum`. Nothing is stuffed, so a header can occur inside a packet.

pub const BROADCAST_ID: u8 = 0xFE;
/// The highest id that a servo can have.
pub const MAX_ID: u8 = 253;
pub const MAX_PARAMS: usize = u8::MAX as usize - 2;

const HEADER: [u8; 2] = [0xFF, 0xFF];
/// The header, the id and the length, which counts all that follows it.
const HEAD_BYTES: usize = 4;
const MAX_PACKET_BYTES: usize = HEAD_BYTES + u8::MAX as usize;

/// The packet would have more than [`MAX_PARAMS`] parameters. Nothing was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLong;

/// A packet whose sum is right. One damaged packet in 256 passes as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet<'a> {
    pub id: u8,
    /// An instruction, or a servo's error bits: only the direction tells which.
    pub code: u8,
    pub params: &'a [u8],
}

pub(super) fn encode(id: u8, code: u8, params: &[&[u8]], out: &mut impl Extend<u8>) -> Result<(), TooLong> {
    let params = params.iter().copied().flatten().copied();
    let length = u8::try_from(params.clone().count() + 2).map_err(|_| TooLong)?;
    let covered = [id, length, code].into_iter().chain(params);
    out.extend(HEADER.into_iter().chain(covered.clone()).chain([checksum(covered)]));
    Ok(())
}

fn checksum(covered: impl Iterator<Item = u8>) -> u8 {
    !covered.fold(0, u8::wrapping_add)
}

/// Finds packets in a stream of bytes.
///
/// Every header is followed up at once, so a damaged length neither swallows nor delays the packets after it.
/// Of two that end together with a right sum, the longer is taken.
#[derive(Clone, Debug)]
pub struct Decoder {
    /// From the earliest header whose packet may still be arriving.
    bytes: [u8; MAX_PACKET_BYTES],
    filled: usize,
}

impl Default for Decoder {
    fn default() -> Self {
        Self { bytes: [0; MAX_PACKET_BYTES], filled: 0 }
    }
}

impl Decoder {
    /// Takes the next byte, and returns the packet that it ends, if any.
    pub fn push(&mut self, byte: u8) -> Option<Packet<'_>> {
        let open = (0..self.filled).find(|&start| is_unfinished(&self.bytes[start..self.filled]));
        let open = open.unwrap_or(self.filled);
        self.bytes.copy_within(open..self.filled, 0);
        let end = self.filled - open + 1;
        self.bytes[end - 1] = byte;
        let start = (0..end).find(|&start| is_whole(&self.bytes[start..end]));
        self.filled = end;
        match &self.bytes[start?..end] {
            [_, _, id, _, code, params @ .., _] => Some(Packet { id: *id, code: *code, params }),
            _ => None,
        }
    }
}

fn is_unfinished(bytes: &[u8]) -> bool {
    match bytes {
        [0xFF] | [0xFF, 0xFF] | [0xFF, 0xFF, 0..=BROADCAST_ID] => true,
        [0xFF, 0xFF, 0..=BROADCAST_ID, length, rest @ ..] => rest.len() < usize::from(*length),
        _ => false,
    }
}

fn is_whole(bytes: &[u8]) -> bool {
    let [0xFF, 0xFF, 0..=BROADCAST_ID, length @ 2..=0xFF, .., sum] = bytes else { return false };
    bytes.len() == HEAD_BYTES + usize::from(*length)
        && checksum(bytes[HEADER.len()..bytes.len() - 1].iter().copied()) == *sum
}
