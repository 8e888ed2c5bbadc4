//! The frames of this project's own load-cell firmware (`hardware/firmware`). `docs/load-cell.md` gives the layout.

use crc::{CRC_16_IBM_3740, Crc};

/// Every version keeps this byte first and the checksum last, so that any host can name any firmware.
pub const VERSION: u8 = 1;
pub const BAUD: u32 = 115_200;
/// The HX711 reads one of these for anything beyond them.
pub const END_OF_SCALE_COUNTS: [i32; 2] = [-0x80_0000, 0x7F_FFFF];
/// With no sample to send for this long, the board sends a frame without one.
pub const HEARTBEAT_MS: u32 = 20;
/// The board reports a stop for this long after its circuit has closed again, so a lost frame cannot hide one.
pub const STOP_HOLD_MS: u32 = 100;

const PAYLOAD_BYTES: usize = 9;
const CHECKSUM_BYTES: usize = 2;
/// Stuffing adds a byte, and there is a zero at each end.
const WIRE_BYTES: usize = PAYLOAD_BYTES + CHECKSUM_BYTES + 3;
/// Room for the frames of later versions.
const MAX_STUFFED_BYTES: usize = 64;
const CHECKSUM: Crc<u16> = Crc::<u16>::new(&CRC_16_IBM_3740);
const STOP_FLAG: u8 = 1 << 0;
const SAMPLE_FLAG: u8 = 1 << 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Since the board started.
    pub stamp_ms: u32,
    /// A new conversion, within [`END_OF_SCALE_COUNTS`]. A heartbeat or a sudden stop has none.
    pub counts: Option<i32>,
    /// The stop circuit is open: a pressed button, a broken beam or a broken wire.
    pub stop: bool,
}

impl Frame {
    /// Counts past an end of scale are sent as that end, as the converter would give them.
    pub fn encode(&self) -> [u8; WIRE_BYTES] {
        let [least, most] = END_OF_SCALE_COUNTS;
        let flags = if self.stop { STOP_FLAG } else { 0 } | if self.counts.is_some() { SAMPLE_FLAG } else { 0 };
        let [s0, s1, s2, s3] = self.stamp_ms.to_le_bytes();
        let [c0, c1, c2, _] = self.counts.unwrap_or(0).clamp(least, most).to_le_bytes();
        seal([VERSION, flags, s0, s1, s2, s3, c0, c1, c2])
    }

    fn decode(stuffed: &mut [u8]) -> Result<Self, BadFrame> {
        let length = cobs::decode_in_place(stuffed).map_err(|_| BadFrame::Damaged)?;
        let (payload, checksum) = stuffed[..length].split_last_chunk().ok_or(BadFrame::Damaged)?;
        if CHECKSUM.checksum(payload) != u16::from_le_bytes(*checksum) {
            return Err(BadFrame::Damaged);
        }
        match *payload {
            [VERSION, flags, s0, s1, s2, s3, c0, c1, c2] => Ok(Self {
                stamp_ms: u32::from_le_bytes([s0, s1, s2, s3]),
                counts: (flags & SAMPLE_FLAG != 0).then_some(i32::from_le_bytes([0, c0, c1, c2]) >> 8),
                stop: flags & STOP_FLAG != 0,
            }),
            [version, ..] if version != VERSION => Err(BadFrame::OtherVersion(version)),
            _ => Err(BadFrame::Damaged),
        }
    }
}

/// Adds the checksum and the framing. The leading zero ends whatever a damaged frame left unfinished.
pub fn seal(payload: [u8; PAYLOAD_BYTES]) -> [u8; WIRE_BYTES] {
    let mut checked = [0; PAYLOAD_BYTES + CHECKSUM_BYTES];
    checked[..PAYLOAD_BYTES].copy_from_slice(&payload);
    checked[PAYLOAD_BYTES..].copy_from_slice(&CHECKSUM.checksum(&payload).to_le_bytes());
    let mut wire = [0; WIRE_BYTES];
    cobs::encode(&checked, &mut wire[1..]);
    wire
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadFrame {
    Damaged,
    /// Whole, but from firmware of this other version.
    OtherVersion(u8),
}

/// Splits a stream into frames at its zeros.
#[derive(Clone, Debug)]
pub struct Decoder {
    stuffed: [u8; MAX_STUFFED_BYTES],
    /// Counts on past the end of `stuffed`.
    length: usize,
}

impl Default for Decoder {
    fn default() -> Self {
        Self { stuffed: [0; MAX_STUFFED_BYTES], length: 0 }
    }
}

impl Decoder {
    /// Takes the next byte, and returns the frame that it ends, if any.
    pub fn push(&mut self, byte: u8) -> Option<Result<Frame, BadFrame>> {
        if byte != 0 {
            if let Some(slot) = self.stuffed.get_mut(self.length) {
                *slot = byte;
            }
            self.length = self.length.saturating_add(1);
            return None;
        }
        let length = core::mem::take(&mut self.length);
        (length > 0).then(|| self.stuffed.get_mut(..length).ok_or(BadFrame::Damaged).and_then(Frame::decode))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn frames(bytes: &[u8]) -> Vec<Result<Frame, BadFrame>> {
        let mut decoder = Decoder::default();
        bytes.iter().filter_map(|&byte| decoder.push(byte)).collect()
    }

    fn any_frame() -> impl Strategy<Value = Frame> {
        let [least, most] = END_OF_SCALE_COUNTS;
        let counts = proptest::option::of(prop_oneof![least..=most, Just(least), Just(most), -1..=1]);
        (prop_oneof![any::<u32>(), 0..300u32], counts, any::<bool>()).prop_map(|(stamp_ms, counts, stop)| Frame {
            stamp_ms,
            counts,
            stop,
        })
    }

    #[test]
    fn the_manual_s_example_is_right_to_the_byte() {
        let frame = Frame { stamp_ms: 1250, counts: Some(-2), stop: false };
        assert_eq!(
            frame.encode(),
            [0x00, 0x05, 0x01, 0x02, 0xE2, 0x04, 0x01, 0x06, 0xFE, 0xFF, 0xFF, 0x0A, 0xE7, 0x00]
        );
    }

    #[test]
    fn another_version_is_named() {
        assert_eq!(frames(&seal([2, 0, 0, 0, 0, 0, 0, 0, 0])), [Err(BadFrame::OtherVersion(2))]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_frame_is_found_after_any_bytes(
            noise: Vec<u8>,
            short_codes in proptest::collection::vec(0..6u8, 0..100),
            unbroken in proptest::collection::vec(1..=255u8, 0..300),
            frame in any_frame(),
        ) {
            let found = frames(&[noise, short_codes, unbroken, frame.encode().to_vec()].concat());
            prop_assert_eq!(found.last(), Some(&Ok(frame)));
        }

        #[test]
        fn damage_never_makes_another_frame_or_costs_the_next(
            frame in any_frame(),
            next in any_frame(),
            place in 0..WIRE_BYTES,
        ) {
            let wire = frame.encode();
            let (before, after) = (&wire[..place], &wire[place + 1..]);
            let flipped = (0..8).map(|bit| [before, &[wire[place] ^ 1 << bit], after].concat());
            for damaged in flipped.chain([[before, after].concat(), before.to_vec(), after.to_vec()]) {
                let mut found = frames(&[&damaged, &next.encode()[..]].concat());
                prop_assert_eq!(found.pop(), Some(Ok(next)));
                prop_assert!(found.iter().all(|other| [Ok(frame), Err(BadFrame::Damaged)].contains(other)));
            }
        }
    }
}
