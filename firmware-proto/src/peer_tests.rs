//! Our packets against those of two independent crates, which talk to us over a pty.

use std::io::{Read, Write};
use std::time::Duration;

use dynamixel2::instructions::SyncWriteData;
use rustypot::DynamixelProtocolHandler;
use serialport::{SerialPort, TTYPort};

use crate::{dynamixel, feetech};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(20);
const IDS: [u8; 2] = [1, 2];
const ADDRESS: u8 = 42;
/// Holds a header, which Dynamixel stuffs and Feetech does not.
const AWKWARD: [u8; 4] = [0xFF, 0xFF, 0xFD, 0x00];
const PLAIN: [u8; 4] = [0x96, 0x00, 0x01, 0xFF];

/// What we expect to hear, and what we answer.
type Exchange = (Vec<u8>, Vec<u8>);

/// Plays the servos' part while `host` runs, and requires each request to equal ours.
fn converse(script: Vec<Exchange>, host: impl FnOnce(&mut TTYPort)) {
    let (mut device, mut port) = TTYPort::pair().unwrap();
    device.set_timeout(PATIENCE).unwrap();
    port.set_timeout(PATIENCE).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for (ours, answer) in script {
                let mut theirs = vec![0; ours.len()];
                device.read_exact(&mut theirs).unwrap();
                assert_eq!(theirs, ours);
                device.write_all(&answer).unwrap();
            }
        });
        host(&mut port);
    });
}

fn entries(data: [u8; 4]) -> Vec<u8> {
    IDS.into_iter().flat_map(|id| [id].into_iter().chain(data)).collect()
}

/// A ping, a read, a write, a sync read and a sync write.
fn dynamixel_script(data: [u8; 4]) -> Vec<Exchange> {
    use dynamixel::{BROADCAST_ID, Instruction, Status};
    let (address, entries) = (ADDRESS.into(), entries(data));
    let exchange = |id, instruction: Instruction, answering: &[u8], data: &[u8]| {
        let (mut request, mut answer) = (Vec::new(), Vec::new());
        instruction.encode(id, &mut request).unwrap();
        answering.iter().for_each(|&id| Status { id, alert: false, error: None, data }.encode(&mut answer).unwrap());
        (request, answer)
    };
    vec![
        exchange(1, Instruction::Ping, &[1], &[0xFC, 0x03, 45]),
        exchange(1, Instruction::Read { address, length: 4 }, &[1], &data),
        exchange(1, Instruction::Write { address, data: &data }, &[1], &[]),
        exchange(BROADCAST_ID, Instruction::SyncRead { address, length: 4, ids: &IDS }, &IDS, &data),
        exchange(BROADCAST_ID, Instruction::SyncWrite { address, length: 4, entries: &entries }, &[], &[]),
    ]
}

fn feetech_script(data: [u8; 4]) -> Vec<Exchange> {
    use feetech::{BROADCAST_ID, Instruction, Status};
    let (address, entries) = (ADDRESS, entries(data));
    let exchange = |id, instruction: Instruction, answering: &[u8], data: &[u8]| {
        let (mut request, mut answer) = (Vec::new(), Vec::new());
        instruction.encode(id, &mut request).unwrap();
        answering.iter().for_each(|&id| Status { id, errors: 0, data }.encode(&mut answer).unwrap());
        (request, answer)
    };
    vec![
        exchange(1, Instruction::Ping, &[1], &[]),
        exchange(1, Instruction::Read { address, length: 4 }, &[1], &data),
        exchange(1, Instruction::Write { address, data: &data }, &[1], &[]),
        exchange(BROADCAST_ID, Instruction::SyncRead { address, length: 4, ids: &IDS }, &IDS, &data),
        exchange(BROADCAST_ID, Instruction::SyncWrite { address, length: 4, entries: &entries }, &[], &[]),
    ]
}

#[test]
fn rustypot_sends_our_packets_and_reads_our_answers_on_both_buses() {
    for data in [PLAIN, AWKWARD] {
        let buses = [
            (DynamixelProtocolHandler::v2(), dynamixel_script(data)),
            (DynamixelProtocolHandler::v1(), feetech_script(data)),
        ];
        for (bus, script) in buses {
            converse(script, |port| {
                assert!(bus.ping(port, 1).unwrap());
                assert_eq!(bus.read(port, 1, ADDRESS, 4).unwrap(), data);
                bus.write(port, 1, ADDRESS, &data).unwrap();
                assert_eq!(bus.sync_read(port, &IDS, ADDRESS, 4).unwrap(), [data, data]);
                bus.sync_write(port, &IDS, ADDRESS, &[data.to_vec(), data.to_vec()]).unwrap();
            });
        }
    }
}

#[test]
fn dynamixel2_sends_our_packets_and_reads_our_answers() {
    for data in [PLAIN, AWKWARD] {
        converse(dynamixel_script(data), |port| {
            // Its patience grows with the wire time, so a slow line keeps a busy computer from failing this.
            let mut bus = dynamixel2::Bus::open(port.name().unwrap(), 50).unwrap();
            let address = ADDRESS.into();
            assert_eq!(bus.ping(1).unwrap().data.model, 1020);
            assert_eq!(bus.read(1, address, 4).unwrap().data, data);
            bus.write(1, address, &data).unwrap();
            let answers = bus.sync_read(&IDS, address, 4).unwrap();
            assert!(answers.iter().map(|answer| (answer.motor_id, &answer.data[..])).eq(IDS.map(|id| (id, &data[..]))));
            bus.sync_write(address, 4, IDS.map(|motor_id| SyncWriteData { motor_id, data })).unwrap();
        });
    }
}
