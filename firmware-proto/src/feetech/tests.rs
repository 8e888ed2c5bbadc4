use proptest::collection::vec;
use proptest::prelude::*;

use super::registers::{self, Table};
use super::*;

fn hex(text: &str) -> Vec<u8> {
    text.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

/// The id and data of every packet.
fn packets(bytes: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let mut decoder = Decoder::default();
    let mut take = |&byte: &u8| {
        let packet = decoder.push(byte)?;
        let _ = Instruction::parse(&packet);
        Some((packet.id, packet.params.to_vec()))
    };
    bytes.iter().filter_map(&mut take).collect()
}

fn status(id: u8, data: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    Status { id, errors: 0, data }.encode(&mut bytes).unwrap();
    bytes
}

/// Mostly the bytes of which headers are made.
fn awkward_bytes(most: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(prop_oneof![3 => Just(0xFF), 2 => 0..8u8, 1 => any::<u8>()], 0..most)
}

#[test]
fn instructions_match_the_published_packets() {
    let entries: Vec<_> = (1..=4).flat_map(|id| [id, 0x00, 0x08, 0x00, 0x00, 0xE8, 0x03]).collect();
    let cases = [
        (1, Instruction::Ping, "FF FF 01 02 01 FB"),
        (1, Instruction::Read { address: 56, length: 2 }, "FF FF 01 04 02 38 02 BE"),
        (0xFE, Instruction::SyncRead { address: 56, length: 8, ids: &[1, 2] }, "FF FF FE 06 82 38 08 01 02 36"),
        (
            0xFE,
            Instruction::SyncWrite { address: 42, length: 6, entries: &entries },
            "FF FF FE 20 83 2A 06 01 00 08 00 00 E8 03 02 00 08 00 00 E8 03 03 00 08 00 00 E8 03 04 00 08 00 00 E8 03 58",
        ),
    ];
    for (id, instruction, published) in cases {
        let mut bytes = Vec::new();
        instruction.encode(id, &mut bytes).unwrap();
        assert_eq!(bytes, hex(published));

        let mut decoder = Decoder::default();
        let (&last, rest) = bytes.split_last().unwrap();
        assert!(rest.iter().all(|&byte| decoder.push(byte).is_none()));
        let packet = decoder.push(last).unwrap();
        assert_eq!((packet.id, Instruction::parse(&packet)), (id, Some(instruction)));
    }
}

#[test]
fn statuses_match_the_published_packets() {
    let cases: [(u8, &[u8], &str); 4] = [
        (1, &[], "FF FF 01 02 00 FC"),
        (1, &[0x18, 0x05], "FF FF 01 04 00 18 05 DD"),
        (1, &[0, 8, 0, 0, 0, 0, 0x79, 0x1E], "FF FF 01 0A 00 00 08 00 00 00 00 79 1E 55"),
        (2, &[0xFF, 7, 0, 0, 0, 0, 0x77, 0x23], "FF FF 02 0A 00 FF 07 00 00 00 00 77 23 53"),
    ];
    for (id, data, published) in cases {
        assert_eq!(status(id, data), hex(published));
        assert_eq!(packets(&hex(published)), [(id, data.to_vec())]);
    }
}

#[test]
fn the_longest_packet_passes_and_a_longer_one_is_refused_whole() {
    let data = [7; MAX_PARAMS + 1];
    assert_eq!(packets(&status(1, &data[1..])).len(), 1);
    let mut bytes = Vec::new();
    assert_eq!(Status { id: 1, errors: 0, data: &data }.encode(&mut bytes), Err(TooLong));
    assert!(bytes.is_empty());
}

#[test]
fn a_sign_is_one_bit() {
    let mut table = Table::default();
    for (register, value, bytes) in [
        (registers::HOMING_OFFSET, -1733, [0xC5, 0x0E]),
        (registers::LOAD, -3, [0x03, 0x04]),
        (registers::POSITION, -1, [0x01, 0x80]),
        (registers::POSITION, 4095, [0xFF, 0x0F]),
    ] {
        table.set(register, value);
        assert_eq!((table.get(register), table.bytes(register.address(), 2)), (value, Some(&bytes[..])));
    }
    assert_eq!(table.bytes(86, 2), None);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_packet_is_found_as_it_ends_after_any_bytes(noise in awkward_bytes(900), data in awkward_bytes(40)) {
        prop_assert_eq!(packets(&[noise, status(9, &data)].concat()).pop(), Some((9, data)));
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
        bytes.extend([status(20, &data), status(30, &data)].concat());
        let found = packets(&bytes);
        prop_assert!(found.contains(&(20, data.clone())) && found.ends_with(&[(30, data)]));
    }
}
