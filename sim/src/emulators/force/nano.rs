//! An Arduino Nano running `hardware/firmware`.

use std::time::Duration;

use firmware_proto::force_frame::{Frame, HEARTBEAT_MS, STOP_HOLD_MS};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::cell::{Cell, Flaws};
use crate::emulators::ForceTrouble;
use crate::emulators::wire::{LinkQuality, Wire};

const HEARTBEAT: Duration = Duration::from_millis(HEARTBEAT_MS as u64);
const STOP_HOLD: Duration = Duration::from_millis(STOP_HOLD_MS as u64);

#[derive(Clone, Debug)]
pub struct Nano {
    wire: Wire,
    cell: Cell,
    newtons_per_count: f64,
    sent_at: Duration,
    /// Frames say stop until then.
    stop_until: Duration,
}

impl Nano {
    pub fn new(newtons_per_count: f64, flaws: Flaws, quality: LinkQuality, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let wire = Wire::new(quality, random.random());
        let cell = Cell::new(flaws, random);
        Self { wire, cell, newtons_per_count, sent_at: Duration::ZERO, stop_until: Duration::ZERO }
    }

    pub fn sense(&mut self, now: Duration, force_n: f64) {
        self.send_until(now);
        self.cell.press(force_n);
    }

    pub fn read(&mut self, now: Duration) -> Vec<u8> {
        self.send_until(now);
        self.wire.arrived(now)
    }

    pub fn set_trouble(&mut self, trouble: Option<ForceTrouble>) {
        let now = self.cell.now();
        self.cell.trouble = trouble;
        if trouble == Some(ForceTrouble::StopPressed) {
            if std::mem::replace(&mut self.stop_until, Duration::MAX) <= now {
                self.send(now, None);
            }
        } else {
            self.stop_until = self.stop_until.min(now + STOP_HOLD);
        }
    }

    fn send_until(&mut self, now: Duration) {
        while self.cell.now() < now {
            let heartbeat_at = self.sent_at + HEARTBEAT;
            match self.cell.convert_until(now.min(heartbeat_at)) {
                Some(new) => self.send(new.at, Some((new.force_n / self.newtons_per_count).round() as i32)),
                None if heartbeat_at <= now => self.send(heartbeat_at, None),
                None => {}
            }
        }
    }

    fn send(&mut self, at: Duration, counts: Option<i32>) {
        let mut bytes = Frame { stamp_ms: at.as_millis() as u32, counts, stop: at < self.stop_until }.encode().to_vec();
        if self.wire.mishap() {
            self.wire.damage(&mut bytes);
        }
        self.wire.send(at, &bytes);
        self.sent_at = at;
    }
}
