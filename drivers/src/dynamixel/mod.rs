//! The host of a Dynamixel 2.0 bus.
//!
//! The bus is half duplex, so each tick's bytes end with at most one request that is answered.

mod checks;
mod setup;
mod unit;

use std::time::Duration;

use firmware_proto::dynamixel::registers::{self as reg, Register};
use firmware_proto::dynamixel::{BROADCAST_ID, Decoder, Instruction, Status};

use super::{BusState, ServoReading, ServoSpec};
use checks::Check;
use setup::Change;
use unit::{Query, Unit};

/// A second without an answer is no passing loss.
const SILENT_TICKS: u32 = 100;
/// A servo this late is asked last, since those behind a silent one in a sync read wait for it in vain.
const LATE_TICKS: u32 = 3;
/// Only this query shows a servo that has restarted, and its joint is falling meanwhile.
const WATCHDOG_QUERY_TICKS: u64 = 3;
/// A servo takes about this long to restart.
const REBOOT_TICKS: u64 = 40;
/// A servo that holds keeps its goal if that is no farther off than droop explains, since a new one would let it sag again.
const MAX_DROOP_COUNTS: u32 = 60;
/// A surveyed servo takes 1.6 ms at 1 Mbaud, and waits 0.5 ms first as it comes from the factory.
const SURVEYED_PER_TICK: usize = 4;
/// Rounds of writing and reading back, of which a sound bus needs three.
const MAX_ROUNDS: u32 = 40;
/// One servo is restarted in each, and an error that is still there after these has not been cleared.
const MAX_REBOOTS: u32 = 4;
/// A limp joint that has moved further than this since its goal was taken gets a new one.
const MAX_ENGAGING_GAP_COUNTS: u32 = 8;
/// The header, id, length, instruction and CRC.
const PACKET_OVERHEAD_BYTES: usize = 10;
/// More stray bytes than a few chance losses leave.
const GARBLED_BYTES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Checking,
    Idle,
    Engaging,
    Driving,
    Releasing,
}

#[derive(Clone, Debug)]
pub struct ServoBus {
    specs: Vec<ServoSpec>,
    /// The joints' servos in the specs' order, then the twins.
    units: Vec<Unit>,
    readings: Vec<ServoReading>,
    goals_counts: Vec<i32>,
    decoder: Decoder,
    phase: Phase,
    failure: Option<String>,
    ticks: u64,
    /// No request is sent before this tick, so as not to talk over a survey's answers.
    quiet_until_tick: u64,
    requests: usize,
    rounds: u32,
    /// Bytes that made no packet since every servo was last heard in good time.
    stray_bytes: usize,
    /// A person has confirmed a fault, so a servo that has shut down may be restarted.
    may_reboot: bool,
    torque_share: f64,
}

impl ServoBus {
    pub fn new(specs: Vec<ServoSpec>) -> Self {
        let unit = |joint: usize, id, is_twin| Unit::new(specs[joint].name.clone(), id, joint, is_twin);
        let leaders = specs.iter().enumerate().map(|(joint, spec)| unit(joint, spec.id, false));
        let twins = specs.iter().enumerate().filter_map(|(joint, spec)| Some(unit(joint, spec.twin_id?, true)));
        let units: Vec<_> = leaders.chain(twins).collect();
        let failure = checks::described(&specs, &units).err();
        Self {
            readings: vec![ServoReading::default(); specs.len()],
            goals_counts: vec![0; specs.len()],
            units: if failure.is_none() { units } else { Vec::new() },
            specs,
            decoder: Decoder::default(),
            phase: Phase::Checking,
            failure,
            ticks: 0,
            quiet_until_tick: 0,
            requests: 0,
            rounds: 0,
            stray_bytes: 0,
            may_reboot: false,
            torque_share: 1.0,
        }
    }

    pub fn state(&self) -> BusState {
        match (&self.failure, self.phase) {
            (Some(failure), _) => BusState::Failed(failure.clone()),
            (None, Phase::Checking) => BusState::Starting,
            (None, Phase::Idle | Phase::Engaging) => BusState::Ready,
            (None, Phase::Driving | Phase::Releasing) => BusState::Holding,
        }
    }

    /// In the specs' order. They are renewed every tick, or every few while the torque is being switched.
    pub fn readings(&self) -> &[ServoReading] {
        &self.readings
    }

    pub fn limit_torque(&mut self, share: f64) {
        self.torque_share = share;
    }

    /// Starts to hold every joint where it is. Does nothing unless the state is `Ready`; it then becomes `Holding`.
    pub fn engage(&mut self) {
        if self.failure.is_none() && self.phase == Phase::Idle {
            let goal_counts = |(joint, reading): (usize, &ServoReading)| {
                let holding = self.units.iter().filter(|unit| unit.joint == joint && unit.has_torque());
                let mut goals_counts = holding.map(|unit| unit.table.get(reg::GOAL_POSITION));
                let near = |goal: &i32| goal.abs_diff(reading.position_counts) <= MAX_DROOP_COUNTS;
                goals_counts.find(near).unwrap_or(reading.position_counts)
            };
            self.goals_counts = self.readings.iter().enumerate().map(goal_counts).collect();
            self.begin(Phase::Engaging);
        }
    }

    /// Takes a goal for each spec, while the state is `Holding`. A goal that a servo would refuse fails the bus.
    pub fn set_goals(&mut self, goals_counts: &[i32]) {
        if self.phase != Phase::Driving {
            return;
        }
        let checked = if goals_counts.len() == self.specs.len() {
            self.check_limits(goals_counts, "Narrow the joint's range in the rig file.")
        } else {
            Err(format!("{} goals came for {} joints. Check the rig file.", goals_counts.len(), self.specs.len()))
        };
        match checked {
            Ok(()) => self.goals_counts.copy_from_slice(goals_counts),
            Err(failure) => drop(self.failure.get_or_insert(failure)),
        }
    }

    /// Switches the torque off, even after a failure: **the arm falls** unless it is parked.
    /// A bus that has not failed is `Ready` once every servo has confirmed it.
    pub fn release(&mut self) {
        let checked_or_failed = self.phase != Phase::Checking || self.failure.is_some();
        if checked_or_failed && self.phase != Phase::Releasing {
            self.begin(Phase::Releasing);
        }
    }

    /// Forgets a failure and checks every servo afresh. Those that hold the arm up go on doing so.
    pub fn recover(&mut self) {
        *self = Self { may_reboot: true, ..Self::new(self.specs.clone()) };
    }

    /// Takes bytes from the port, split anywhere.
    pub fn receive(&mut self, now: Duration, bytes: &[u8]) {
        for &byte in bytes {
            self.stray_bytes = self.stray_bytes.saturating_add(1);
            let Some(Ok(packet)) = self.decoder.push(byte) else { continue };
            self.stray_bytes = self.stray_bytes.saturating_sub(packet.params.len() + PACKET_OVERHEAD_BYTES);
            let Some(status) = Status::parse(&packet) else { continue };
            let Some(unit) = self.units.iter_mut().find(|unit| unit.id == status.id) else { continue };
            if unit.absorb(&status).is_some_and(|query| query != Query::HardwareError) {
                let (joint, is_twin) = (unit.joint, unit.is_twin);
                self.renew_reading(joint, (!is_twin).then_some(now));
            }
        }
    }

    /// The bytes to write. Call it once a tick: waits are counted in calls, so that a stall of the host is
    /// never blamed on a servo.
    pub fn poll(&mut self, _now: Duration) -> Vec<u8> {
        let mut out = Vec::new();
        self.ticks += 1;
        if self.failure.is_none() {
            self.failure = self.check_running().err();
        }
        let switching = matches!(self.phase, Phase::Checking | Phase::Engaging | Phase::Releasing);
        for unit in self.units.iter_mut().filter(|unit| !(switching && unit.surveyed)) {
            unit.silent_ticks = unit.silent_ticks.saturating_add(1);
        }
        if self.units.is_empty() || self.ticks < self.quiet_until_tick {
            return out;
        }
        if switching && self.failure.is_none() && self.units.iter().all(|unit| unit.surveyed) {
            self.failure = self.write_round(&mut out).err();
        }
        if self.ticks < self.quiet_until_tick {
            return out;
        }
        if self.phase == Phase::Driving {
            self.catch_restarted(&mut out);
        }
        let leaders = self.specs.iter().map(|spec| spec.id);
        match self.phase {
            Phase::Driving => sync_write(reg::GOAL_POSITION, leaders.zip(self.goals_counts.iter().copied()), &mut out),
            // Some servos may never confirm it, so it is sent for good.
            Phase::Releasing if self.failure.is_some() => sync_write(reg::TORQUE, leaders.map(|id| (id, 0)), &mut out),
            _ => {}
        }
        self.request(self.next_query(), &mut out);
        out
    }

    /// A servo that has restarted is limp, and its joint falls. Its torque goes back on, with the goal that the others hold to.
    fn catch_restarted(&mut self, out: &mut Vec<u8>) {
        for unit in self.units.iter_mut().filter(|unit| unit.table.get(reg::WATCHDOG) == 0) {
            let (spec, goal_counts) = (&self.specs[unit.joint], self.goals_counts[unit.joint]);
            if goal_counts.abs_diff(unit.position_counts()) <= MAX_DROOP_COUNTS && !unit.has_shut_down() {
                let writes = [
                    (reg::GOAL_POSITION, Some(goal_counts)),
                    (reg::P_GAIN, spec.p_gain.map(i32::from)),
                    (reg::TORQUE, Some(1)),
                ];
                for (register, value) in writes {
                    sync_write(register, value.map(|value| (unit.id, value)).into_iter(), out);
                }
            }
        }
    }

    fn begin(&mut self, phase: Phase) {
        self.phase = phase;
        self.rounds = 0;
        self.units.iter_mut().for_each(|unit| unit.surveyed = false);
    }

    fn renew_reading(&mut self, joint: usize, position_at: Option<Duration>) {
        let (leader, reading) = (&self.units[joint], &mut self.readings[joint]);
        let on_joint = self.units.iter().filter(|unit| unit.joint == joint);
        *reading = ServoReading {
            position_counts: leader.position_counts(),
            at: position_at.unwrap_or(reading.at),
            temperature_c: on_joint.map(|unit| unit.table.get(reg::TEMPERATURE)).fold(0, i32::max).into(),
            temperature_limit_c: leader.table.get(reg::TEMPERATURE_LIMIT).into(),
            voltage_v: leader.voltage_v(),
            limits_counts: leader.limits_counts(),
            reversed: leader.is_reversed(),
        };
    }

    fn check_running(&mut self) -> Check {
        let silent_for = |ticks| self.units.iter().filter(move |unit| unit.silent_ticks >= ticks);
        if silent_for(SILENT_TICKS).next().is_some() {
            let silent: Vec<_> = silent_for(SILENT_TICKS / 2).collect();
            return Err(checks::silence(&silent, self.units.len(), self.stray_bytes > GARBLED_BYTES));
        }
        if self.phase != Phase::Checking {
            if silent_for(LATE_TICKS).next().is_none() {
                self.stray_bytes = 0;
            }
            self.units.iter().try_for_each(checks::healthy)?;
        }
        if self.phase == Phase::Driving {
            self.units.iter().try_for_each(checks::still_obeying)?;
        }
        Ok(())
    }

    fn check_limits(&self, goals_counts: &[i32], remedy: &str) -> Check {
        self.units.iter().try_for_each(|unit| checks::within_limits(unit, goals_counts[unit.joint], remedy))
    }

    /// Writes what a full survey shows to be missing, or else ends the phase.
    fn write_round(&mut self, out: &mut Vec<u8>) -> Check {
        let (changes, next) = match self.phase {
            Phase::Checking
                if self.may_reboot && self.rounds < MAX_REBOOTS && self.units.iter().any(Unit::has_shut_down) =>
            {
                for unit in self.units.iter_mut().filter(|unit| unit.has_shut_down()).take(1) {
                    Instruction::Reboot.encode(unit.id, out).expect("a reboot has no parameters");
                    unit.surveyed = false;
                }
                self.rounds += 1;
                self.quiet_until_tick = self.ticks + REBOOT_TICKS;
                return Ok(());
            }
            Phase::Checking => {
                checks::fit_to_start(&self.specs, &self.units)?;
                (Vec::new(), Phase::Idle)
            }
            Phase::Engaging => {
                for (goal, leader) in self.goals_counts.iter_mut().zip(&self.units) {
                    let is_limp = !self.units.iter().any(|unit| unit.joint == leader.joint && unit.has_torque());
                    if is_limp && goal.abs_diff(leader.position_counts()) > MAX_ENGAGING_GAP_COUNTS {
                        *goal = leader.position_counts();
                    }
                }
                self.check_limits(&self.goals_counts, "Move the joint into that range by hand.")?;
                (setup::engage(&self.specs, &self.units, &self.goals_counts, self.torque_share), Phase::Driving)
            }
            _ => (setup::release(&self.units), Phase::Idle),
        };
        let Some(first) = changes.first() else {
            self.begin(next);
            return Ok(());
        };
        self.rounds += 1;
        if self.rounds > MAX_ROUNDS {
            return Err(format!(
                "{} does not keep the value {} in register {}. Let the arm rest untouched, and close any other \
                 program that uses it.",
                self.units[first.unit],
                first.value,
                first.register.address()
            ));
        }
        for alike in changes.chunk_by(|a, b| a.register == b.register) {
            let mut entries: Vec<_> = alike.iter().map(|change| (self.id_for(change), change.value)).collect();
            entries.sort_unstable();
            entries.dedup();
            sync_write(alike[0].register, entries.into_iter(), out);
        }
        self.units.iter_mut().for_each(|unit| unit.surveyed = false);
        Ok(())
    }

    /// Twins are written through the id that they share, so that they act in the same instant.
    fn id_for(&self, change: &Change) -> u8 {
        self.specs[self.units[change.unit].joint].id
    }

    fn next_query(&self) -> Query {
        match self.phase {
            _ if self.failure.is_some() => Query::Motion,
            Phase::Checking | Phase::Engaging | Phase::Releasing => Query::Survey,
            _ if self.units.iter().any(|unit| unit.alert) && self.ticks.is_multiple_of(2) => Query::HardwareError,
            Phase::Driving if self.ticks % WATCHDOG_QUERY_TICKS == 1 => Query::Watchdog,
            Phase::Idle | Phase::Driving => Query::Motion,
        }
    }

    fn request(&mut self, query: Query, out: &mut Vec<u8>) {
        let asked = self.units.iter().filter(|unit| query != Query::Survey || !unit.surveyed);
        let (mut late, prompt): (Vec<_>, Vec<_>) = asked.partition(|unit| unit.silent_ticks > LATE_TICKS);
        self.requests = self.requests.wrapping_add(1);
        let turn = self.requests.checked_rem(late.len()).unwrap_or(0);
        late.rotate_left(turn);
        let ids: Vec<_> = prompt.iter().chain(&late).map(|unit| unit.id).collect();
        if query == Query::Survey {
            self.quiet_until_tick = self.ticks + (ids.len() + 1).div_ceil(SURVEYED_PER_TICK) as u64;
        }
        let span = query.span();
        broadcast(Instruction::SyncRead { address: span.start, length: span.end - span.start, ids: &ids }, out);
    }
}

fn sync_write(register: Register, values: impl Iterator<Item = (u8, i32)>, out: &mut Vec<u8>) {
    let entries: Vec<_> = values.flat_map(|(id, value)| [id].into_iter().chain(register.encode(value))).collect();
    if entries.is_empty() {
        return;
    }
    broadcast(Instruction::SyncWrite { address: register.address(), length: register.size(), entries: &entries }, out);
}

fn broadcast(instruction: Instruction, out: &mut Vec<u8>) {
    instruction.encode(BROADCAST_ID, out).expect("the limit on servos keeps every packet short");
}
