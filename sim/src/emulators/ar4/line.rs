//! The serial line of either board.

use std::fmt::Display;
use std::time::Duration;

use firmware_proto::ar4::Lines;

use crate::emulators::wire::{LinkQuality, Wire};

/// A full-duplex line of text. With no checksum, a damaged command is obeyed as it arrives.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub wire: Wire,
    lines: Lines,
    host_sends_until: Duration,
}

impl Line {
    pub fn new(quality: LinkQuality, seed: u64) -> Self {
        Self { wire: Wire::new(quality, seed), lines: Lines::default(), host_sends_until: Duration::ZERO }
    }

    /// The commands that the host's bytes complete, each with when it arrives.
    pub fn hear(&mut self, now: Duration, bytes: &[u8]) -> Vec<(Duration, String)> {
        let mut commands = Vec::new();
        self.host_sends_until = self.host_sends_until.max(now);
        for mut piece in bytes.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec) {
            self.host_sends_until += self.wire.quality.byte_time() * piece.len() as u32;
            if self.wire.mishap() {
                self.wire.damage(&mut piece);
            }
            for byte in piece {
                commands.extend(self.lines.push(byte).map(|line| (self.host_sends_until, line.to_owned())));
            }
        }
        commands
    }

    pub fn say(&mut self, time: Duration, reply: impl Display) {
        let mut bytes = reply.to_string().into_bytes();
        if self.wire.mishap() {
            self.wire.damage(&mut bytes);
        }
        self.wire.send(time, &bytes);
    }
}
