//! A bad cable: what passes through it is lost, damaged, late or split.

use std::collections::VecDeque;
use std::time::Duration;

use rand::Rng;
use rig::TICK;

/// Of the bursts of bytes that one control period carries. Each is fifty times the usual rate of loss or more.
const LOST_SHARE: f64 = 0.05;
const DAMAGED_SHARE: f64 = 0.05;
const LATE_SHARE: f64 = 0.05;
const SPLIT_SHARE: f64 = 0.3;
const LATEST_TICKS: u32 = 3;

/// One direction of one port. Bytes never overtake each other.
#[derive(Default)]
pub struct NoisyLine(VecDeque<(Duration, Vec<u8>)>);

impl NoisyLine {
    pub fn send(&mut self, now: Duration, mut bytes: Vec<u8>, noise: Option<&mut impl Rng>) {
        let Some(random) = noise.filter(|_| !bytes.is_empty()) else {
            return self.0.extend((!bytes.is_empty()).then_some((now, bytes)));
        };
        if random.random_bool(LOST_SHARE) {
            return;
        }
        let place = random.random_range(0..bytes.len());
        if random.random_bool(DAMAGED_SHARE) {
            bytes[place] ^= 1 << random.random_range(0..8);
        }
        let due = if random.random_bool(LATE_SHARE) { now + TICK * random.random_range(1..=LATEST_TICKS) } else { now };
        let rest = random.random_bool(SPLIT_SHARE).then(|| (due + TICK, bytes.split_off(place)));
        self.0.extend([(due, bytes)].into_iter().chain(rest));
    }

    pub fn arrived(&mut self, now: Duration) -> Vec<u8> {
        std::iter::from_fn(|| self.0.pop_front_if(|(due, _)| *due <= now)).flat_map(|(_, bytes)| bytes).collect()
    }
}
