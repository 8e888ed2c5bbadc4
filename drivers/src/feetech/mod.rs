//! The host of a bus of Feetech STS servos.
//!
//! The servos have no watchdog: without a host each goes on to its last goal, which is never more than a tick's travel
//! ahead.

mod checks;
mod setup;
mod travel;
mod unit;

use std::time::Duration;

use firmware_proto::feetech::registers::{self as reg, Register};
use firmware_proto::feetech::{BROADCAST_ID, Decoder, Instruction, Status};
use rig::{Protocol, Servo};

use crate::bus_master::{BusMaster, MAX_ENGAGING_GAP_COUNTS, MAX_ROUNDS, Phase, within_limits};
use crate::fault::{Check, LimitRemedy, ServoFault};
use crate::{BusState, Driver, ServoReading};
use checks::obeys;
use setup::MAX_DROOP_COUNTS;
use unit::{MOTION, SURVEY, Unit};

/// Eight servos take 10 ms over a survey, with the delay that they come with.
const SURVEY_TICKS: u64 = 2;
/// A complaint may rest on a damaged answer, so it stands only from this round on.
const SURE_ROUND: u32 = 3;
/// The header, id, length, error bits and sum.
const PACKET_OVERHEAD_BYTES: usize = 6;
/// More stray bytes than a few chance losses leave.
const GARBLED_BYTES: usize = 300;

#[derive(Clone, Debug, Default)]
pub struct FeetechDriver {
    units: Vec<Unit>,
    readings: Vec<ServoReading>,
    goals_counts: Vec<i32>,
    decoder: Decoder,
    master: BusMaster,
    /// None for all of it.
    torque_share: Option<f64>,
}

impl FeetechDriver {
    /// Takes up to eight servos, each with its name and whether it works the jaws.
    pub fn new(servos: impl Iterator<Item = (String, Servo, bool)>) -> Self {
        let units: Vec<_> = servos.map(|(name, servo, grips)| Unit::new(name, servo, grips)).collect();
        let (readings, goals_counts) = (vec![ServoReading::default(); units.len()], vec![0; units.len()]);
        let master = BusMaster::new(units.iter().map(|unit| unit.name.clone()));
        Self { units, readings, goals_counts, master, ..Self::default() }
    }

    fn begin(&mut self, phase: Phase) {
        self.master.begin(phase);
        self.units.iter_mut().for_each(|unit| unit.jump_counts = None);
    }

    fn check_running(&mut self) -> Check {
        self.master.check_answers(Protocol::Feetech, GARBLED_BYTES)?;
        match self.master.phase {
            Phase::Starting | Phase::Releasing => Ok(()),
            Phase::Idle | Phase::Engaging => self.units.iter().try_for_each(checks::healthy),
            Phase::Driving => self.units.iter().try_for_each(obeys),
        }
    }

    fn check_limits(&self, goals_counts: &[i32], remedy: LimitRemedy) -> Check {
        let mut goals = self.units.iter().zip(goals_counts);
        goals.try_for_each(|(unit, &goal)| within_limits(&unit.name, unit.limits_counts(), goal, remedy))
    }

    /// Writes what a full survey shows to be missing, or else ends the phase.
    fn write_round(&mut self, out: &mut Vec<u8>) -> Check {
        self.master.rounds += 1;
        self.master.survey_again();
        let (checked, changes, next) = match self.master.phase {
            Phase::Starting => {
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
                let checked = self.check_limits(&self.goals_counts, LimitRemedy::MoveByHand);
                let torque_share = self.torque_share.unwrap_or(1.0);
                (
                    checked,
                    setup::engage(&self.units, &self.goals_counts, torque_share, self.master.rounds),
                    Phase::Driving,
                )
            }
            _ => (Ok(()), setup::release(&self.units), Phase::Idle),
        };
        if checked.is_err() {
            return if self.master.rounds < SURE_ROUND { Ok(()) } else { checked };
        }
        match changes.iter().find(|(register, _)| *register != reg::MAX_ACCELERATION) {
            None => self.begin(next),
            Some((register, values)) if self.master.rounds > MAX_ROUNDS => {
                let ((unit, value), address) = (values[0], register.address().into());
                return Err(self.units[unit].name.fault(ServoFault::WriteIgnored { address, value }));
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
        let caught = goals().filter(|pair| to_catch(pair) && pair.0.get(reg::GOAL_POSITION) == pair.1);
        sync_write(reg::TORQUE, caught.map(|(unit, _)| (unit, 1)), out);
    }

    fn request(&mut self, out: &mut Vec<u8>) {
        let ids = self.master.next_ids();
        let (span, ticks) = if self.master.is_surveying() { (SURVEY, SURVEY_TICKS) } else { (MOTION, 1) };
        self.master.keep_quiet(ticks);
        broadcast(Instruction::SyncRead { address: span.start, length: span.end - span.start, ids: &ids }, out);
    }
}

impl Driver for FeetechDriver {
    fn state(&self) -> BusState {
        self.master.state()
    }

    fn readings(&self) -> &[ServoReading] {
        &self.readings
    }

    fn limit_torque(&mut self, share: f64) {
        self.torque_share = Some(share);
    }

    /// A servo that already holds keeps its goal, or it would droop once more.
    fn engage(&mut self) {
        if self.master.may_engage() {
            for (goal, unit) in self.goals_counts.iter_mut().zip(&self.units) {
                let own = unit.get(reg::GOAL_POSITION);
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
        if self.master.phase != Phase::Driving {
            return;
        }
        match self.check_limits(goals_counts, LimitRemedy::Recalibrate) {
            Ok(()) => self.goals_counts.iter_mut().zip(goals_counts).for_each(|(old, new)| *old = *new),
            Err(failure) => drop(self.master.failure.get_or_insert(failure)),
        }
    }

    fn release(&mut self) {
        if self.master.may_release() {
            self.begin(Phase::Releasing);
        }
    }

    fn recover(&mut self) {
        let fresh = Self::new(self.units.iter().map(|unit| (unit.name.joint.clone(), unit.servo, unit.grips)));
        *self = Self { readings: std::mem::take(&mut self.readings), ..fresh };
    }

    fn receive(&mut self, now: Duration, bytes: &[u8]) {
        for &byte in bytes {
            let status = self.decoder.push(byte).map(Status::from);
            self.master.count_byte(status.as_ref().map(|status| status.data.len() + PACKET_OVERHEAD_BYTES));
            let Some(status) = status else { continue };
            let Some(index) = self.units.iter().position(|unit| unit.servo.id == status.id) else { continue };
            let unit = &mut self.units[index];
            if let Some(span) = unit.absorb(&status, self.master.nodes[index].silent_ticks) {
                self.master.heard(index, span == SURVEY);
                self.readings[index] = ServoReading {
                    position_counts: unit.counts(),
                    at: now,
                    temperature_c: unit.get(reg::TEMPERATURE).into(),
                    temperature_limit_c: unit.get(reg::TEMPERATURE_LIMIT).into(),
                    voltage_v: unit.volts(reg::VOLTAGE),
                    limits_counts: unit.limits_counts(),
                    reversed: false,
                };
            }
        }
    }

    fn poll(&mut self, _now: Duration) -> Vec<u8> {
        let mut out = Vec::new();
        self.master.ticks += 1;
        if self.master.failure.is_none() {
            self.master.failure = self.check_running().err();
        }
        self.master.count_wait(self.master.is_surveying());
        if self.master.is_quiet() {
            return out;
        }
        if self.master.is_round_due() {
            self.master.failure = self.write_round(&mut out).err();
        }
        match self.master.phase {
            Phase::Driving => self.drive(&mut out),
            // Some servos may never confirm it, so it is sent for good.
            Phase::Releasing if self.master.failure.is_some() => {
                sync_write(reg::TORQUE, self.units.iter().map(|unit| (unit, 0)), &mut out);
            }
            _ => {}
        }
        self.request(&mut out);
        out
    }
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
