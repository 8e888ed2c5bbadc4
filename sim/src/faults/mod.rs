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
const SCHEDULE_STREAM: u64 = 104;
/// Longer than a simulated game lasts.
const SCHEDULED_FOR_S: f64 = 7200.0;

impl Fault {
    /// Faults of every kind that this rig can have, at moments that are independent of each other.
    pub fn at_random(an_hour: f64, rig: &rig::Rig, seed: u64) -> Vec<Self> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(SCHEDULE_STREAM);
        let kinds: Vec<_> = FaultKind::ALL.iter().map(|&(kind, _)| kind).filter(|kind| kind.can_befall(rig)).collect();
        let mut at_s = 0.0;
        let next = || {
            at_s += random.sample::<f64, _>(rand_distr::Exp1) * 3600.0 / an_hour;
            (at_s < SCHEDULED_FOR_S)
                .then(|| Self { kind: kinds[random.random_range(..kinds.len())], at_s: at_s.round() })
        };
        std::iter::from_fn(next).collect()
    }
}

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
