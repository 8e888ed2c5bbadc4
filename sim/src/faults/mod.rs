//! Faults that are made to happen, and which of them are under way. `world/trouble.rs` gives each its effect.

mod kind;
mod noisy_line;

use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub use kind::{Fault, FaultKind};
pub(crate) use noisy_line::NoisyLine;

/// Apart from the streams that draw the rig's errors.
const RANDOM_STREAM: u64 = 100;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ongoing {
    pub kind: FaultKind,
    pub since: Duration,
    /// Picks the servo or the port, by its remainder.
    pub lot: usize,
}

pub(crate) struct Faults {
    waiting: Vec<Fault>,
    pub ongoing: Vec<Ongoing>,
    /// When the first one began.
    pub began_at: Option<Duration>,
    pub random: ChaCha8Rng,
}

impl Faults {
    pub fn new(faults: Vec<Fault>, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(RANDOM_STREAM);
        Self { waiting: faults, ongoing: Vec::new(), began_at: None, random }
    }

    pub fn find(&self, kind: FaultKind) -> Option<Ongoing> {
        self.ongoing.iter().copied().find(|fault| fault.kind == kind)
    }

    pub fn due(&self, now: Duration) -> Vec<FaultKind> {
        self.waiting.iter().filter(|fault| fault.at_s <= now.as_secs_f64()).map(|fault| fault.kind).collect()
    }

    pub fn begin(&mut self, kind: FaultKind, now: Duration) -> Ongoing {
        if let Some(at) = self.waiting.iter().position(|fault| fault.kind == kind && fault.at_s <= now.as_secs_f64()) {
            self.waiting.remove(at);
        }
        let fault = Ongoing { kind, since: now, lot: self.random.random::<u16>().into() };
        self.began_at.get_or_insert(now);
        self.ongoing.push(fault);
        fault
    }
}
