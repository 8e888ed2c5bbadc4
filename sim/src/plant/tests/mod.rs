//! Each driver against its emulator and real joints, on virtual time.

mod ar4;
mod feetech;
mod machines;
mod pendulum;

use std::collections::VecDeque;
use std::time::Duration;

use drivers::{BusState, Driver, driver_for};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rig::{Rig, TICK};

use super::joint::{Joint, Load};
use crate::Errors;
use crate::emulators::Board;
use crate::errors::{Dice, Source};

/// One port of a rig, from end to end.
struct Bench<B> {
    host: Box<dyn Driver>,
    board: B,
    joints: Vec<Joint>,
    loads_nm: Vec<f64>,
    now: Duration,
    sent: Vec<u8>,
    /// Bytes wait in the host's adapter for up to this many ticks, and leave it split anywhere.
    latency_ticks: u32,
    adapter: VecDeque<(Duration, u8)>,
    random: ChaCha8Rng,
}

impl<B: Board> Bench<B> {
    /// `bus` counts through [`Rig::buses`]. The joints start parked.
    fn new(rig: &Rig, bus: usize, board: impl FnOnce(&[Joint]) -> B) -> Self {
        let bus = &rig.buses()[bus];
        let mut dice = Dice::new(1, Errors::Typical, Source::Arm);
        let joint = |(role, _, servo)| {
            let park_rad = if let rig::Role::Joint(joint) = role { rig.arm.joints[joint].park_rad } else { 0.0 };
            Joint::new(servo, bus.protocol, park_rad, &mut dice)
        };
        let joints: Vec<_> = rig.servos_on(bus).map(joint).collect();
        Self {
            host: driver_for(rig, bus),
            board: board(&joints),
            loads_nm: vec![0.0; joints.len()],
            joints,
            now: Duration::ZERO,
            sent: Vec::new(),
            latency_ticks: 0,
            adapter: VecDeque::new(),
            random: ChaCha8Rng::seed_from_u64(1),
        }
    }

    fn tick_without_host(&mut self) {
        self.now += TICK;
        self.board.step(self.now);
        for (joint, &load_nm) in self.joints.iter_mut().zip(&self.loads_nm) {
            joint.step(&mut self.board, 0.01, Load { torque_nm: load_nm, is_supported: false });
        }
    }

    fn tick(&mut self) {
        self.tick_without_host();
        for piece in self.board.read(self.now).chunks(23) {
            let due = self.now + TICK * self.random.random_range(0..=self.latency_ticks);
            self.adapter.extend(piece.iter().map(|&byte| (due, byte)));
        }
        let due = std::iter::from_fn(|| self.adapter.pop_front_if(|(due, _)| *due <= self.now));
        self.host.receive(self.now, &due.map(|(_, byte)| byte).collect::<Vec<_>>());
        let bytes = self.host.poll(self.now);
        self.board.write(self.now, &bytes);
        self.sent.extend(bytes);
    }

    fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Runs until the state is no longer `from`, for two minutes at most.
    fn leave(&mut self, from: &BusState) -> BusState {
        for _ in 0..12_000 {
            if self.host.state() != *from {
                break;
            }
            self.tick();
        }
        self.host.state()
    }

    fn try_to_hold(&mut self) -> BusState {
        self.leave(&BusState::Starting);
        self.host.engage();
        self.leave(&BusState::Ready)
    }

    fn holding(mut self) -> Self {
        assert_eq!(self.try_to_hold(), BusState::Holding);
        self
    }

    /// Takes hold if it has not, and runs until it fails with each of these words.
    #[track_caller]
    fn fails_with(&mut self, words: &[&str]) {
        self.try_to_hold();
        let state = self.leave(&BusState::Holding);
        let named =
            matches!(&state, BusState::Failed(message) if words.iter().all(|word| message.to_string().contains(word)));
        assert!(named, "{words:?}: {state:?}");
    }

    fn counts(&self) -> Vec<f64> {
        self.joints.iter().map(Joint::counts).collect()
    }

    /// The farthest that any joint is from these counts.
    fn off(&self, counts: &[f64]) -> f64 {
        self.counts().iter().zip(counts).map(|(now, then)| (now - then).abs()).fold(0.0, f64::max)
    }
}
