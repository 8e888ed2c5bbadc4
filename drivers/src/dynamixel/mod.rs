//! The host of a Dynamixel 2.0 bus.

mod checks;
mod setup;
mod unit;

use std::time::Duration;

use firmware_proto::dynamixel::registers::{self as reg, Register};
use firmware_proto::dynamixel::{BROADCAST_ID, Decoder, Instruction, Status};
use rig::Protocol;

use crate::bus_master::{BusMaster, MAX_ENGAGING_GAP_COUNTS, MAX_ROUNDS, Phase, within_limits};
use crate::fault::{BusFault, Check, LimitRemedy, ServoFault, ServoName};
use crate::{BusState, Driver, ServoReading, ServoSpec};
use unit::{Query, Unit};

/// Only this query shows a servo that has restarted, and its joint is falling meanwhile.
const WATCHDOG_QUERY_TICKS: u64 = 3;
/// A servo takes about this long to restart.
const REBOOT_TICKS: u64 = 40;
/// A servo that holds keeps its goal if that is no farther off than droop explains, since a new one would let it sag again.
const MAX_DROOP_COUNTS: u32 = 60;
/// A surveyed servo takes 1.6 ms at 1 Mbaud, and waits 0.5 ms first as it comes from the factory.
const SURVEYED_PER_TICK: usize = 4;
/// One servo is restarted in each, and an error that is still there after these has not been cleared.
const MAX_REBOOTS: u32 = 4;
/// The header, id, length, instruction and CRC.
const PACKET_OVERHEAD_BYTES: usize = 10;
/// More stray bytes than a few chance losses leave.
const GARBLED_BYTES: usize = 500;

#[derive(Clone, Debug)]
pub struct DynamixelDriver {
    specs: Vec<ServoSpec>,
    /// The joints' servos in the specs' order, then the twins.
    units: Vec<Unit>,
    readings: Vec<ServoReading>,
    goals_counts: Vec<i32>,
    decoder: Decoder,
    master: BusMaster,
    /// A person has confirmed a fault, so a servo that has shut down may be restarted.
    may_reboot: bool,
    torque_share: f64,
}

impl DynamixelDriver {
    pub fn new(specs: Vec<ServoSpec>) -> Self {
        let unit =
            |joint: usize, id, is_twin| Unit::new(ServoName { id, joint: specs[joint].name.clone(), is_twin }, joint);
        let leaders = specs.iter().enumerate().map(|(joint, spec)| unit(joint, spec.id, false));
        let twins = specs.iter().enumerate().filter_map(|(joint, spec)| Some(unit(joint, spec.twin_id?, true)));
        let units: Vec<_> = leaders.chain(twins).collect();
        let failure = checks::described(&specs, &units).err();
        let units = if failure.is_none() { units } else { Vec::new() };
        let mut master = BusMaster::new(units.iter().map(|unit| unit.name.clone()));
        master.failure = failure;
        Self {
            readings: vec![ServoReading::default(); specs.len()],
            goals_counts: vec![0; specs.len()],
            units,
            specs,
            decoder: Decoder::default(),
            master,
            may_reboot: false,
            torque_share: 1.0,
        }
    }

    /// A servo that has restarted is limp, and its joint falls. Its torque goes back on, with the goal that the others hold to.
    fn catch_restarted(&mut self, out: &mut Vec<u8>) {
        for unit in self.units.iter_mut().filter(|unit| unit.get(reg::WATCHDOG) == 0) {
            let (spec, goal_counts) = (&self.specs[unit.joint], self.goals_counts[unit.joint]);
            if goal_counts.abs_diff(unit.position_counts()) <= MAX_DROOP_COUNTS && !unit.has_shut_down() {
                let writes = [
                    (reg::GOAL_POSITION, Some(goal_counts)),
                    (reg::P_GAIN, spec.p_gain.map(i32::from)),
                    (reg::TORQUE, Some(1)),
                ];
                for (register, value) in writes {
                    sync_write(register, value.map(|value| (unit.name.id, value)).into_iter(), out);
                }
            }
        }
    }

    fn renew_reading(&mut self, joint: usize, position_at: Option<Duration>) {
        let (leader, reading) = (&self.units[joint], &mut self.readings[joint]);
        let on_joint = self.units.iter().filter(|unit| unit.joint == joint);
        *reading = ServoReading {
            position_counts: leader.position_counts(),
            at: position_at.unwrap_or(reading.at),
            temperature_c: on_joint.map(|unit| unit.get(reg::TEMPERATURE)).fold(0, i32::max).into(),
            temperature_limit_c: leader.get(reg::TEMPERATURE_LIMIT).into(),
            voltage_v: leader.voltage_v(),
            limits_counts: leader.limits_counts(),
            reversed: leader.is_reversed(),
        };
    }

    fn check_running(&mut self) -> Check {
        self.master.check_answers(Protocol::Dynamixel, GARBLED_BYTES)?;
        if self.master.phase != Phase::Starting {
            self.units.iter().try_for_each(checks::healthy)?;
        }
        if self.master.phase == Phase::Driving {
            self.units.iter().try_for_each(checks::still_obeying)?;
        }
        Ok(())
    }

    fn check_limits(&self, goals_counts: &[i32], remedy: LimitRemedy) -> Check {
        let check = |unit: &Unit| within_limits(&unit.name, unit.limits_counts(), goals_counts[unit.joint], remedy);
        self.units.iter().try_for_each(check)
    }

    /// Writes what a full survey shows to be missing, or else ends the phase.
    fn write_round(&mut self, out: &mut Vec<u8>) -> Check {
        let (changes, next) = match (self.master.phase, self.units.iter().position(Unit::has_shut_down)) {
            (Phase::Starting, Some(shut_down)) if self.may_reboot && self.master.rounds < MAX_REBOOTS => {
                Instruction::Reboot.encode(self.units[shut_down].name.id, out).expect("a reboot has no parameters");
                self.master.nodes[shut_down].surveyed = false;
                self.master.rounds += 1;
                self.master.keep_quiet(REBOOT_TICKS);
                return Ok(());
            }
            (Phase::Starting, _) => {
                checks::fit_to_start(&self.specs, &self.units)?;
                (Vec::new(), Phase::Idle)
            }
            (Phase::Engaging, _) => {
                for (goal, leader) in self.goals_counts.iter_mut().zip(&self.units) {
                    let is_limp = !self.units.iter().any(|unit| unit.joint == leader.joint && unit.has_torque());
                    if is_limp && goal.abs_diff(leader.position_counts()) > MAX_ENGAGING_GAP_COUNTS {
                        *goal = leader.position_counts();
                    }
                }
                self.check_limits(&self.goals_counts, LimitRemedy::MoveByHand)?;
                (setup::engage(&self.specs, &self.units, &self.goals_counts, self.torque_share), Phase::Driving)
            }
            _ => (setup::release(&self.units), Phase::Idle),
        };
        let Some((register, values)) = changes.first() else {
            self.master.begin(next);
            return Ok(());
        };
        self.master.rounds += 1;
        let (unit, value) = values[0];
        let ignored = ServoFault::WriteIgnored { address: register.address(), value };
        self.units[unit].name.require(self.master.rounds <= MAX_ROUNDS, ignored)?;
        for (register, values) in changes {
            // Twins are written through the id that they share, so that they act in the same instant.
            let entry = |(unit, value): (usize, i32)| (self.specs[self.units[unit].joint].id, value);
            let mut entries: Vec<_> = values.into_iter().map(entry).collect();
            entries.sort_unstable();
            entries.dedup();
            sync_write(register, entries.into_iter(), out);
        }
        self.master.survey_again();
        Ok(())
    }

    fn request(&mut self, out: &mut Vec<u8>) {
        let ticks = self.master.ticks;
        let query = match self.master.phase {
            _ if self.master.failure.is_some() => Query::Motion,
            Phase::Starting | Phase::Engaging | Phase::Releasing => Query::Survey,
            _ if self.units.iter().any(|unit| unit.alert) && ticks.is_multiple_of(2) => Query::HardwareError,
            Phase::Driving if ticks % WATCHDOG_QUERY_TICKS == 1 => Query::Watchdog,
            Phase::Idle | Phase::Driving => Query::Motion,
        };
        let (ids, span) = (self.master.next_ids(), query.span());
        if query == Query::Survey {
            self.master.keep_quiet((ids.len() + 1).div_ceil(SURVEYED_PER_TICK) as u64);
        }
        broadcast(Instruction::SyncRead { address: span.start, length: span.end - span.start, ids: &ids }, out);
    }
}

impl Driver for DynamixelDriver {
    fn state(&self) -> BusState {
        self.master.state()
    }

    /// They are renewed every tick, or every few while the torque is being switched.
    fn readings(&self) -> &[ServoReading] {
        &self.readings
    }

    fn limit_torque(&mut self, share: f64) {
        self.torque_share = share;
    }

    fn engage(&mut self) {
        if self.master.may_engage() {
            let goal_counts = |(joint, reading): (usize, &ServoReading)| {
                let holding = self.units.iter().filter(|unit| unit.joint == joint && unit.has_torque());
                let mut goals_counts = holding.map(|unit| unit.get(reg::GOAL_POSITION));
                let near = |goal: &i32| goal.abs_diff(reading.position_counts) <= MAX_DROOP_COUNTS;
                goals_counts.find(near).unwrap_or(reading.position_counts)
            };
            self.goals_counts = self.readings.iter().enumerate().map(goal_counts).collect();
            self.master.begin(Phase::Engaging);
        }
    }

    fn goals_counts(&self) -> Vec<i32> {
        self.readings.iter().map(|reading| reading.position_counts).collect()
    }

    fn set_goals(&mut self, goals_counts: &[i32]) {
        if self.master.phase != Phase::Driving {
            return;
        }
        let checked = if goals_counts.len() == self.specs.len() {
            self.check_limits(goals_counts, LimitRemedy::NarrowRange)
        } else {
            Err(BusFault::GoalCount { goals: goals_counts.len(), joints: self.specs.len() })
        };
        match checked {
            Ok(()) => self.goals_counts.copy_from_slice(goals_counts),
            Err(failure) => drop(self.master.failure.get_or_insert(failure)),
        }
    }

    fn release(&mut self) {
        if self.master.may_release() {
            self.master.begin(Phase::Releasing);
        }
    }

    fn recover(&mut self) {
        *self = Self { may_reboot: true, ..Self::new(self.specs.clone()) };
    }

    fn receive(&mut self, now: Duration, bytes: &[u8]) {
        for &byte in bytes {
            let packet = self.decoder.push(byte).and_then(Result::ok);
            self.master.count_byte(packet.map(|packet| packet.params.len() + PACKET_OVERHEAD_BYTES));
            let Some(status) = packet.as_ref().and_then(Status::parse) else { continue };
            let Some(index) = self.units.iter().position(|unit| unit.name.id == status.id) else { continue };
            let Some(query) = self.units[index].absorb(&status) else { continue };
            self.master.heard(index, query == Query::Survey);
            if query != Query::HardwareError {
                let (joint, is_twin) = (self.units[index].joint, self.units[index].name.is_twin);
                self.renew_reading(joint, (!is_twin).then_some(now));
            }
        }
    }

    fn poll(&mut self, _now: Duration) -> Vec<u8> {
        let mut out = Vec::new();
        self.master.ticks += 1;
        if self.master.failure.is_none() {
            self.master.failure = self.check_running().err();
        }
        self.master.count_wait(self.master.phase.is_switching());
        if self.units.is_empty() || self.master.is_quiet() {
            return out;
        }
        if self.master.is_round_due() {
            self.master.failure = self.write_round(&mut out).err();
        }
        if self.master.is_quiet() {
            return out;
        }
        if self.master.phase == Phase::Driving {
            self.catch_restarted(&mut out);
        }
        let (leaders, has_failed) = (self.specs.iter().map(|spec| spec.id), self.master.failure.is_some());
        match self.master.phase {
            Phase::Driving => sync_write(reg::GOAL_POSITION, leaders.zip(self.goals_counts.iter().copied()), &mut out),
            // Some servos may never confirm it, so it is sent for good.
            Phase::Releasing if has_failed => sync_write(reg::TORQUE, leaders.map(|id| (id, 0)), &mut out),
            _ => {}
        }
        self.request(&mut out);
        out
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
