use proptest::collection::vec;
use proptest::prelude::*;

use super::registers::{self, Table};
use super::*;

fn hex(text: &str) -> Vec<u8> {
    text.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

/// The id and data of every sound status.
fn statuses(bytes: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let mut decoder = Decoder::default();
    let mut found = Vec::new();
    for &byte in bytes {
        if let Some(Ok(packet)) = decoder.push(byte) {
            let _ = Instruction::parse(&packet);
            found.extend(Status::parse(&packet).map(|status| (status.id, status.data.to_vec())));
        }
    }
    found
}

fn status(id: u8, data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    Status { id, alert: false, error: None, data }.encode(&mut bytes).unwrap();
    bytes
}

/// Mostly the bytes of which headers are made.
fn awkward_bytes(most: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(prop_oneof![3 => Just(0xFF), 2 => Just(0xFD), 2 => Just(0), 1 => 0..16u8, 1 => any::<u8>()], 0..most)
}

/// All but the last are from the ROBOTIS e-Manual; the last follows from its rule for stuffing.
#[test]
fn instructions_match_the_published_packets() {
    let entries = hex("01 96 00 00 00 02 AA 00 00 00");
    let cases = [
        (1, Instruction::Ping, "01 03 00 01 19 4E"),
        (1, Instruction::Read { address: 132, length: 4 }, "01 07 00 02 84 00 04 00 1D 15"),
        (1, Instruction::Write { address: 116, data: &[0, 2, 0, 0] }, "01 09 00 03 74 00 00 02 00 00 CA 89"),
        (0xFE, Instruction::SyncRead { address: 132, length: 4, ids: &[1, 2] }, "FE 09 00 82 84 00 04 00 01 02 CE FA"),
        (
            0xFE,
            Instruction::SyncWrite { address: 116, length: 4, entries: &entries },
            "FE 11 00 83 74 00 04 00 01 96 00 00 00 02 AA 00 00 00 82 87",
        ),
        (1, Instruction::Write { address: 116, data: &[255, 255, 253, 0] }, "01 0A 00 03 74 00 FF FF FD FD 00 21 E7"),
    ];
    for (id, instruction, published) in cases {
        let published = hex(&format!("FF FF FD 00 {published}"));
        let mut bytes = Vec::new();
        instruction.encode(id, &mut bytes).unwrap();
        assert_eq!(bytes, published);

        let mut decoder = Decoder::default();
        let (&last, rest) = published.split_last().unwrap();
        assert!(rest.iter().all(|&byte| decoder.push(byte).is_none()));
        let packet = decoder.push(last).unwrap().unwrap();
        assert_eq!((packet.id, Instruction::parse(&packet)), (id, Ok(instruction)));
    }
}

#[test]
fn statuses_match_the_published_packets() {
    let cases: [(u8, &[u8], &str); 4] = [
        (1, &[0x06, 0x04, 0x26], "FF FF FD 00 01 07 00 55 00 06 04 26 65 5D"),
        (1, &[0xA6, 0, 0, 0], "FF FF FD 00 01 08 00 55 00 A6 00 00 00 8C C0"),
        (1, &[], "FF FF FD 00 01 04 00 55 00 A1 0C"),
        (2, &[0x1F, 8, 0, 0], "FF FF FD 00 02 08 00 55 00 1F 08 00 00 BA BE"),
    ];
    for (id, data, published) in cases {
        assert_eq!(status(id, data), hex(published));
        assert_eq!(statuses(&hex(published)), [(id, data.to_vec())]);
    }
}

#[test]
fn a_crc_that_completes_a_header_does_not_lose_its_packet() {
    let data = (0..=u16::MAX)
        .map(|number| [number.to_le_bytes(), [0xFF, 0xFF]].concat())
        .find(|data| status(1, data).ends_with(&[0xFF, 0xFF, 0xFD, 0x00]))
        .unwrap();
    assert_eq!(statuses(&[status(1, &data), status(2, &[])].concat()), [(1, data), (2, vec![])]);
}

#[test]
fn the_longest_packet_passes_and_a_longer_one_is_refused_whole() {
    let data = [7; MAX_PACKET_BYTES - 10];
    assert_eq!(statuses(&status(1, &data[1..])).len(), 1);
    let mut bytes = Vec::new();
    assert_eq!(Status { id: 1, alert: false, error: None, data: &data }.encode(&mut bytes), Err(TooLong));
    assert!(bytes.is_empty());
}

#[test]
fn registers_keep_their_sign_and_their_neighbours() {
    let mut table = Table::default();
    let values = [(registers::CURRENT, -3), (registers::P_GAIN, 40_000), (registers::WATCHDOG, -1)];
    values.iter().for_each(|&(register, value)| table.set(register, value));
    assert!(values.iter().all(|&(register, value)| table.get(register) == value));
    assert_eq!(table.bytes(125, 4), Some(&[0, 0xFD, 0xFF, 0][..]));
    assert_eq!(table.bytes(146, 2), None);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_packet_is_found_after_any_bytes(noise in vec(awkward_bytes(700), 0..4), data in awkward_bytes(60)) {
        let mut bytes = noise.join(&[0xFF, 0xFF, 0xFD, 0x00][..]);
        bytes.extend(status(9, &data));
        prop_assert_eq!(statuses(&bytes).pop(), Some((9, data)));
    }

    #[test]
    fn damage_costs_only_its_own_packet(data in awkward_bytes(40), place: prop::sample::Index, bit in 0..8u8, kind in 0..3) {
        let mut bytes = status(1, &data);
        let place = place.index(bytes.len());
        match kind {
            0 => bytes[place] ^= 1 << bit,
            1 => drop(bytes.remove(place)),
            _ => bytes.truncate(place),
        }
        bytes.extend([status(2, &data), status(3, &data)].concat());
        let found = statuses(&bytes);
        prop_assert!(found.ends_with(&[(2, data.clone()), (3, data.clone())]));
        // The next header's FF can stand in for a lost one.
        prop_assert!(found.len() == 2 || found[0] == (1, data));
    }

    #[test]
    fn any_sound_packet_parses_or_is_refused(instruction in prop_oneof![0..9u8, 0x82..0x84u8], params in awkward_bytes(12)) {
        let packet = Packet { id: 1, instruction, params: &params };
        if let Ok(parsed) = Instruction::parse(&packet) {
            let (mut again, mut framed) = (Vec::new(), Vec::new());
            parsed.encode(1, &mut again).unwrap();
            frame::encode(1, &[&[instruction], &params], &mut framed).unwrap();
            prop_assert_eq!(again, framed);
        }
    }
}
