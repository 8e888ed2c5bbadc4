//! What the hosts of a Dynamixel and a Feetech bus share: whom to ask and when, and who has fallen silent.
//!
//! The bus is half duplex, so each tick's bytes end with at most one request that is answered.

use rig::Protocol;

use crate::BusState;
use crate::fault::{BusFault, Check, LimitRemedy, ServoFault, ServoName, Silence};

/// Rounds of writing and reading back, of which a sound bus needs at most five.
pub const MAX_ROUNDS: u32 = 40;
/// A limp joint that has moved further than this since its goal was taken gets a new one.
pub const MAX_ENGAGING_GAP_COUNTS: u32 = 8;
/// A second without an answer is no passing loss.
const SILENT_TICKS: u32 = 100;
/// A servo this late is asked last, since those behind a silent one in a sync read wait for it in vain.
const LATE_TICKS: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    Starting,
    Idle,
    Engaging,
    Driving,
    Releasing,
}

impl Phase {
    /// Whether registers are being written and read back.
    pub fn is_switching(self) -> bool {
        matches!(self, Self::Starting | Self::Engaging | Self::Releasing)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    name: ServoName,
    /// Its whole table has been read since the last change was sent.
    pub surveyed: bool,
    /// Ticks spent waiting for it. Time would also count the host's own stalls.
    pub silent_ticks: u32,
}

#[derive(Clone, Debug, Default)]
pub struct BusMaster {
    /// One for each physical servo, in its driver's order.
    pub nodes: Vec<Node>,
    pub phase: Phase,
    pub failure: Option<BusFault>,
    pub ticks: u64,
    /// Of writing and reading back, in this phase.
    pub rounds: u32,
    /// No request is sent before this tick, so as not to talk over a survey's answers.
    quiet_until_tick: u64,
    requests: usize,
    /// Bytes that made no packet since every servo was last heard in good time.
    stray_bytes: usize,
}

impl BusMaster {
    pub fn new(names: impl Iterator<Item = ServoName>) -> Self {
        Self { nodes: names.map(|name| Node { name, surveyed: false, silent_ticks: 0 }).collect(), ..Self::default() }
    }

    pub fn state(&self) -> BusState {
        match (&self.failure, self.phase) {
            (Some(failure), _) => BusState::Failed(failure.clone()),
            (None, Phase::Starting) => BusState::Starting,
            (None, Phase::Idle | Phase::Engaging) => BusState::Ready,
            (None, Phase::Driving | Phase::Releasing) => BusState::Holding,
        }
    }

    pub fn begin(&mut self, phase: Phase) {
        (self.phase, self.rounds) = (phase, 0);
        self.survey_again();
    }

    pub fn may_engage(&self) -> bool {
        self.failure.is_none() && self.phase == Phase::Idle
    }

    pub fn may_release(&self) -> bool {
        (self.phase != Phase::Starting || self.failure.is_some()) && self.phase != Phase::Releasing
    }

    pub fn is_surveying(&self) -> bool {
        self.failure.is_none() && self.phase.is_switching()
    }

    /// Whether a survey is complete, so that the next writes can be chosen.
    pub fn is_round_due(&self) -> bool {
        self.is_surveying() && self.nodes.iter().all(|node| node.surveyed)
    }

    pub fn survey_again(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.surveyed = false);
    }

    pub fn is_quiet(&self) -> bool {
        self.ticks < self.quiet_until_tick
    }

    pub fn keep_quiet(&mut self, ticks: u64) {
        self.quiet_until_tick = self.ticks + ticks;
    }

    /// Each byte counts as stray until the packet that it belongs to ends.
    pub fn count_byte(&mut self, ended_packet_bytes: Option<usize>) {
        self.stray_bytes = self.stray_bytes.saturating_add(1).saturating_sub(ended_packet_bytes.unwrap_or(0));
    }

    pub fn heard(&mut self, node: usize, is_survey: bool) {
        self.nodes[node].surveyed |= is_survey;
        self.nodes[node].silent_ticks = 0;
    }

    /// Counts a tick against each servo from which an answer is owed.
    pub fn count_wait(&mut self, is_surveying: bool) {
        for node in self.nodes.iter_mut().filter(|node| !(is_surveying && node.surveyed)) {
            node.silent_ticks = node.silent_ticks.saturating_add(1);
        }
    }

    /// More than `garbled_bytes` stray bytes are more than a few chance losses leave.
    pub fn check_answers(&mut self, protocol: Protocol, garbled_bytes: usize) -> Check {
        let silent_for = |ticks| self.nodes.iter().filter(move |node| node.silent_ticks >= ticks);
        if silent_for(SILENT_TICKS).next().is_some() {
            let servos: Vec<_> = silent_for(SILENT_TICKS / 2).map(|node| node.name.clone()).collect();
            let (is_whole_bus, is_garbled) = (servos.len() == self.nodes.len(), self.stray_bytes > garbled_bytes);
            return Err(BusFault::Silence(Silence { protocol, servos, is_whole_bus, is_garbled }));
        }
        if self.phase != Phase::Starting && silent_for(LATE_TICKS).next().is_none() {
            self.stray_bytes = 0;
        }
        Ok(())
    }

    /// The ids for the next sync read. The late ones come last, and take turns to lead.
    pub fn next_ids(&mut self) -> Vec<u8> {
        let is_surveying = self.is_surveying();
        let asked = self.nodes.iter().filter(|node| !(is_surveying && node.surveyed));
        let (mut late, prompt): (Vec<_>, Vec<_>) = asked.partition(|node| node.silent_ticks > LATE_TICKS);
        self.requests = self.requests.wrapping_add(1);
        let turn = self.requests.checked_rem(late.len()).unwrap_or(0);
        late.rotate_left(turn);
        prompt.iter().chain(&late).map(|node| node.name.id).collect()
    }
}

/// One register, and its value for the index of each servo that lacks it.
pub type Change<Register> = (Register, Vec<(usize, i32)>);
/// Registers, each with the value that a servo of a given index should have there, if any.
pub type Stage<'a, Register, Unit> = &'a [(Register, &'a dyn Fn(usize, &Unit) -> Option<i32>)];

/// The writes of the first stage that the servos' tables do not yet show. So a lost write is simply sent again, and no
/// stage begins until the one before it has been read back.
pub fn first_unmet<Register: Copy, Unit>(
    units: &[Unit],
    read: fn(&Unit, Register) -> i32,
    stages: &[Stage<Register, Unit>],
) -> Vec<Change<Register>> {
    let unmet = |stage: &Stage<Register, Unit>| -> Vec<Change<Register>> {
        let changes = stage.iter().map(|&(register, wanted)| {
            let lacking = |(index, unit): (usize, &Unit)| {
                wanted(index, unit).filter(|&value| value != read(unit, register)).map(|value| (index, value))
            };
            (register, units.iter().enumerate().filter_map(lacking).collect::<Vec<_>>())
        });
        changes.filter(|(_, values)| !values.is_empty()).collect()
    };
    stages.iter().map(unmet).find(|changes| !changes.is_empty()).unwrap_or_default()
}

/// Past its limits a Dynamixel drops a goal, and a Feetech servo takes the limit for it, both without a word.
pub fn within_limits(servo: &ServoName, [least, most]: [i32; 2], goal_counts: i32, remedy: LimitRemedy) -> Check {
    servo.require((least..=most).contains(&goal_counts), ServoFault::PastLimit { goal_counts, least, most, remedy })
}
