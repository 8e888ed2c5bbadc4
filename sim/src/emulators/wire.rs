//! A serial line from a device to the host: its time and its damage.

use std::collections::VecDeque;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// With its start and stop bits.
const BITS_PER_BYTE: u32 = 10;
/// What a serial driver keeps for a program that does not read; later bytes are lost.
const UNREAD_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkQuality {
    pub baud: u32,
    /// The share of packets, in either direction, that are lost or damaged.
    pub loss: f64,
}

impl LinkQuality {
    /// One packet in a thousand is lost or damaged, unless there are no errors at all.
    pub fn of(baud: u32, errors: crate::Errors) -> Self {
        Self { baud, loss: 0.001 * errors.scale(crate::errors::Part::Signals).min(1.0) }
    }

    pub(crate) fn byte_time(&self) -> Duration {
        Duration::from_secs(BITS_PER_BYTE.into()) / self.baud.max(1)
    }
}

#[derive(Clone, Copy, Debug)]
struct Sent {
    byte: u8,
    arrives: Duration,
    opens_packet: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Wire {
    pub quality: LinkQuality,
    sent: VecDeque<Sent>,
    random: ChaCha8Rng,
}

impl Wire {
    pub fn new(quality: LinkQuality, seed: u64) -> Self {
        Self { quality, sent: VecDeque::new(), random: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// Whether the next packet comes to harm.
    pub fn mishap(&mut self) -> bool {
        self.random.random::<f64>() < self.quality.loss
    }

    /// Loses the packet, its end or a byte of it, or flips a bit.
    pub fn damage(&mut self, packet: &mut Vec<u8>) {
        if packet.is_empty() {
            return;
        }
        let place = self.random.random_range(0..packet.len());
        match self.random.random_range(0..4) {
            0 => packet.clear(),
            1 => packet.truncate(place),
            2 => drop(packet.remove(place)),
            _ => packet[place] ^= 1 << self.random.random_range(0..8),
        }
    }

    /// Sends from `start` or as soon after as the line is free, and returns when the last byte arrives.
    pub fn send(&mut self, start: Duration, packet: &[u8]) -> Duration {
        let byte_time = self.quality.byte_time();
        let mut arrives = self.sent.back().map_or(start, |last| last.arrives.max(start));
        for (index, &byte) in packet.iter().enumerate() {
            arrives += byte_time;
            if self.sent.len() < UNREAD_BYTES {
                self.sent.push_back(Sent { byte, arrives, opens_packet: index == 0 });
            }
        }
        arrives
    }

    /// Drops what has not arrived by `time`, and tells whether that broke into a packet.
    pub fn interrupt(&mut self, time: Duration) -> bool {
        let mut mid_packet = false;
        while let Some(dropped) = self.sent.pop_back_if(|sent| sent.arrives > time) {
            mid_packet = !dropped.opens_packet;
        }
        mid_packet
    }

    pub fn arrived(&mut self, now: Duration) -> Vec<u8> {
        let count = self.sent.partition_point(|sent| sent.arrives <= now);
        self.sent.drain(..count).map(|sent| sent.byte).collect()
    }
}
