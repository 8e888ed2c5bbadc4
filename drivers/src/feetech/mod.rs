//! The host of a bus of Feetech STS servos.
//!
//! The bus is half duplex, so each tick's bytes end with at most one request that is answered. The servos have no
//! watchdog: without a host each goes on to its last goal, which is never more than a tick's travel ahead.

mod checks;
mod setup;
mod travel;
mod unit;

use std::time::Duration;

use firmware_proto::feetech::registers::{self as reg, Register};
use firmware_proto::feetech::{BROADCAST_ID, Decoder, Instruction, Status};
use rig::Servo;

use super::{BusState, Driver, ServoReading};
use checks::Check;
use unit::{MOTION, SURVEY, Unit};

/// A second without an answer is no passing loss.
const SILENT_TICKS: u32 = 100;
/// A servo this late is asked last, since those behind a silent one in a sync read wait for it in vain.
const LATE_TICKS: u32 = 3;
/// Eight servos take 10 ms over a survey, with the delay that they come with.
const SURVEY_TICKS: u64 = 2;
/// Rounds of writing and reading back, of which a sound bus needs five.
const MAX_ROUNDS: u32 = 40;
/// A complaint may rest on a damaged answer, so it stands only from this round on.
const SURE_ROUND: u32 = 3;
/// A limp joint that has moved further than this since its goal was taken gets a new one.
const MAX_ENGAGING_GAP_COUNTS: u32 = 8;
/// A holding servo that is further than this from its goal is not merely drooping.
const MAX_DROOP_COUNTS: u32 = 50;
/// The header, id, length, error bits and sum.
const PACKET_OVERHEAD_BYTES: usize = 6;
/// More stray bytes than a few chance losses leave.
const GARBLED_BYTES: usize = 300;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Configuring,
    Idle,
    Engaging,
    Driving,
    Releasing,
}

#[derive(Clone, Debug, Default)]
pub struct FeetechBus {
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
    /// None for all of it.
    torque_share: Option<f64>,
}

impl FeetechBus {
    /// Takes up to eight servos, each with its name and whether it works the jaws.
    pub fn new(servos: impl Iterator<Item = (String, Servo, bool)>) -> Self {
        let units: Vec<_> = servos.map(|(name, servo, grips)| Unit::new(name, servo, grips)).collect();
        let (readings, goals_counts) = (vec![ServoReading::default(); units.len()], vec![0; units.len()]);
        Self { units, readings, goals_counts, ..Self::default() }
    }

    fn begin(&mut self, phase: Phase) {
        (self.phase, self.rounds) = (phase, 0);
        self.units.iter_mut().for_each(|unit| (unit.surveyed, unit.jump_counts) = (false, None));
    }

    fn is_switching(&self) -> bool {
        self.failure.is_none() && matches!(self.phase, Phase::Configuring | Phase::Engaging | Phase::Releasing)
    }

    fn check_running(&mut self) -> Check {
        let silent_for = |ticks| self.units.iter().filter(move |unit| unit.silent_ticks >= ticks);
        if silent_for(SILENT_TICKS).next().is_some() {
            let silent: Vec<_> = silent_for(SILENT_TICKS / 2).collect();
            return Err(checks::silence(&silent, self.units.len(), self.stray_bytes > GARBLED_BYTES));
        }
        if self.phase != Phase::Configuring && silent_for(LATE_TICKS).next().is_none() {
            self.stray_bytes = 0;
        }
        match self.phase {
            Phase::Configuring | Phase::Releasing => Ok(()),
            Phase::Idle | Phase::Engaging => self.units.iter().try_for_each(checks::healthy),
            Phase::Driving => self.units.iter().try_for_each(obeys),
        }
    }

    fn check_limits(&self, goals_counts: &[i32], remedy: &str) -> Check {
        self.units.iter().zip(goals_counts).try_for_each(|(unit, &goal)| checks::within_limits(unit, goal, remedy))
    }

    /// Writes what a full survey shows to be missing, or else ends the phase.
    fn write_round(&mut self, out: &mut Vec<u8>) -> Check {
        self.rounds += 1;
        self.units.iter_mut().for_each(|unit| unit.surveyed = false);
        let (checked, changes, next) = match self.phase {
            Phase::Configuring => {
                let changes = setup::configure(&self.units);
                let settled = self.units.iter().filter(|_| changes.is_empty()).try_for_each(checks::healthy);
                (checks::fit_to_start(&self.units).and(settled), changes, Phase::Idle)
            }
            Phase::Engaging => {
                for (goal, unit) in self.goals_counts.iter_mut().zip(&self.units) {
                    if !unit.has_torque() && goal.abs_diff(unit.counts()) > MAX_ENGAGING_GAP_COUNTS {
                        *goal = unit.counts();
                    }
                }
                let checked = self.check_limits(&self.goals_counts, "Move the joint into that range by hand.");
                (
                    checked,
                    setup::engage(&self.units, &self.goals_counts, self.torque_share.unwrap_or(1.0), self.rounds),
                    Phase::Driving,
                )
            }
            _ => (Ok(()), setup::release(&self.units), Phase::Idle),
        };
        if checked.is_err() {
            return if self.rounds < SURE_ROUND { Ok(()) } else { checked };
        }
        match changes.iter().find(|(register, _)| *register != reg::MAX_ACCELERATION) {
            None => self.begin(next),
            Some((register, values)) if self.rounds > MAX_ROUNDS => {
                let (unit, value, address) = (&self.units[values[0].0], values[0].1, register.address());
                return Err(format!(
                    "{unit} does not keep the value {value} in register {address}. Let the arm rest untouched, and \
                     close any other program that uses it."
                ));
            }
            Some(_) => {}
        }
        for (register, values) in changes {
            sync_write(register, values.into_iter().map(|(index, value)| (&self.units[index], value)), out);
        }
        Ok(())
    }

    /// A servo that is protecting itself gets no goal, which could bring its torque back on. One that has restarted
    /// is caught before its joint has fallen far.
    fn drive(&self, out: &mut Vec<u8>) {
        let goals =
            || self.units.iter().zip(&self.goals_counts).map(|(unit, &goal)| (unit, unit.register_counts(goal)));
        let to_catch = |&(unit, goal): &(&Unit, i32)| {
            let near = goal.abs_diff(unit.position_counts) <= MAX_DROOP_COUNTS;
            near && !unit.has_torque() && checks::healthy(unit).is_ok()
        };
        sync_write(reg::GOAL_POSITION, goals().filter(|pair| obeys(pair.0).is_ok() || to_catch(pair)), out);
        let caught = goals().filter(|pair| to_catch(pair) && pair.0.table.get(reg::GOAL_POSITION) == pair.1);
        sync_write(reg::TORQUE, caught.map(|(unit, _)| (unit, 1)), out);
    }

    fn request(&mut self, out: &mut Vec<u8>) {
        let surveying = self.is_switching();
        let asked = self.units.iter().filter(|unit| !(surveying && unit.surveyed));
        let (mut late, prompt): (Vec<_>, Vec<_>) = asked.partition(|unit| unit.silent_ticks > LATE_TICKS);
        self.requests = self.requests.wrapping_add(1);
        let turn = self.requests.checked_rem(late.len()).unwrap_or(0);
        late.rotate_left(turn);
        let ids: Vec<_> = prompt.iter().chain(&late).map(|unit| unit.servo.id).collect();
        let (span, ticks) = if surveying { (SURVEY, SURVEY_TICKS) } else { (MOTION, 1) };
        self.quiet_until_tick = self.ticks + ticks;
        broadcast(Instruction::SyncRead { address: span.start, length: span.end - span.start, ids: &ids }, out);
    }
}

impl Driver for FeetechBus {
    fn state(&self) -> BusState {
        match (&self.failure, self.phase) {
            (Some(failure), _) => BusState::Failed(failure.clone()),
            (None, Phase::Configuring) => BusState::Starting,
            (None, Phase::Idle | Phase::Engaging) => BusState::Ready,
            (None, Phase::Driving | Phase::Releasing) => BusState::Holding,
        }
    }

    fn readings(&self) -> &[ServoReading] {
        &self.readings
    }

    fn limit_torque(&mut self, share: f64) {
        self.torque_share = Some(share);
    }

    /// A servo that already holds keeps its goal, or it would droop once more.
    fn engage(&mut self) {
        if self.failure.is_none() && self.phase == Phase::Idle {
            for (goal, unit) in self.goals_counts.iter_mut().zip(&self.units) {
                let own = unit.table.get(reg::GOAL_POSITION);
                let holds = unit.has_torque() && own.abs_diff(unit.position_counts) <= MAX_DROOP_COUNTS;
                *goal = if holds { unit.counts_of(own) } else { unit.counts() };
            }
            self.begin(Phase::Engaging);
        }
    }

    fn goals_counts(&self) -> Vec<i32> {
        self.goals_counts.to_vec()
    }

    /// Sound servos obey even after a failure, so that the turntable can brake.
    fn set_goals(&mut self, goals_counts: &[i32]) {
        if self.phase != Phase::Driving {
            return;
        }
        match self.check_limits(
            goals_counts,
            "Run `lerobot-calibrate` again, over its whole travel, and name that file as `arm.calibration`.",
        ) {
            Ok(()) => self.goals_counts.iter_mut().zip(goals_counts).for_each(|(old, new)| *old = *new),
            Err(failure) => drop(self.failure.get_or_insert(failure)),
        }
    }

    fn release(&mut self) {
        if (self.phase != Phase::Configuring || self.failure.is_some()) && self.phase != Phase::Releasing {
            self.begin(Phase::Releasing);
        }
    }

    fn recover(&mut self) {
        let fresh = Self::new(self.units.iter().map(|unit| (unit.name.clone(), unit.servo, unit.grips)));
        *self = Self { readings: std::mem::take(&mut self.readings), ..fresh };
    }

    fn receive(&mut self, now: Duration, bytes: &[u8]) {
        for &byte in bytes {
            self.stray_bytes = self.stray_bytes.saturating_add(1);
            let Some(status) = self.decoder.push(byte).map(Status::from) else { continue };
            self.stray_bytes = self.stray_bytes.saturating_sub(status.data.len() + PACKET_OVERHEAD_BYTES);
            let mut pairs = self.units.iter_mut().zip(&mut self.readings);
            let Some((unit, reading)) = pairs.find(|(unit, _)| unit.servo.id == status.id) else { continue };
            if unit.absorb(&status) {
                *reading = ServoReading {
                    position_counts: unit.counts(),
                    at: now,
                    temperature_c: unit.table.get(reg::TEMPERATURE).into(),
                    temperature_limit_c: unit.table.get(reg::TEMPERATURE_LIMIT).into(),
                    voltage_v: unit.volts(reg::VOLTAGE),
                    limits_counts: unit.limits_counts(),
                    reversed: false,
                };
            }
        }
    }

    fn poll(&mut self, _now: Duration) -> Vec<u8> {
        let mut out = Vec::new();
        self.ticks += 1;
        if self.failure.is_none() {
            self.failure = self.check_running().err();
        }
        let switching = self.is_switching();
        for unit in self.units.iter_mut().filter(|unit| !(switching && unit.surveyed)) {
            unit.silent_ticks = unit.silent_ticks.saturating_add(1);
        }
        if self.ticks < self.quiet_until_tick {
            return out;
        }
        if switching && self.units.iter().all(|unit| unit.surveyed) {
            self.failure = self.write_round(&mut out).err();
        }
        match self.phase {
            Phase::Driving => self.drive(&mut out),
            // Some servos may never confirm it, so it is sent for good.
            Phase::Releasing if self.failure.is_some() => {
                sync_write(reg::TORQUE, self.units.iter().map(|unit| (unit, 0)), &mut out);
            }
            _ => {}
        }
        self.request(&mut out);
        out
    }
}

fn obeys(unit: &Unit) -> Check {
    checks::healthy(unit).and_then(|()| checks::still_obeying(unit))
}

fn sync_write<'a>(register: Register, values: impl Iterator<Item = (&'a Unit, i32)>, out: &mut Vec<u8>) {
    let entries: Vec<_> =
        values.flat_map(|(unit, value)| [unit.servo.id].into_iter().chain(register.encode(value))).collect();
    if !entries.is_empty() {
        broadcast(
            Instruction::SyncWrite { address: register.address(), length: register.size(), entries: &entries },
            out,
        );
    }
}

fn broadcast(instruction: Instruction, out: &mut Vec<u8>) {
    instruction.encode(BROADCAST_ID, out).expect("a rig's eight servos keep every packet short");
}
