//! One servo's firmware and motor. The stall figures are the maker's, and the heat is assumed.

use std::time::Duration;

use firmware_proto::feetech::BROADCAST_ID;
use firmware_proto::feetech::registers::{self as reg, COUNTS_PER_TURN, Register, Table, status};
use rig::COUNT_RAD;

use crate::emulators::{Gain, Pull, ServoTrouble, Shaft};

const STALL_NM: f64 = 1.9;
const STALL_A: f64 = 2.5;
const TOP_SPEED_COUNTS_S: f64 = 3400.0;
/// The duty for each radian of error and unit of gain, and its most, as Duclusaud and others identified them.
const DUTY_PER_RAD: f64 = 0.166;
const FULL_DUTY: f64 = 0.97;
/// How far a freely moving shaft trails its setpoint, at most.
const LAG_S: f64 = 0.07;
/// The lag is that of the highest acceleration. A lower one adds to it.
const TOP_ACCELERATION: i32 = 254;
const ACCELERATION_UNIT_COUNTS_S2: f64 = 100.0;
/// What is left of the duty in overload protection.
const PROTECTED_DUTY: f64 = 0.2;
const OVERLOAD_TIME_S: f64 = 2.0;
/// Unloaded, in a room at 25 °C.
const IDLE_C: f64 = 30.0;
/// The steady rise at stall, such that a third of the stall torque passes the limit of 70 °C.
const STALL_RISE_C: f64 = 400.0;
const THERMAL_TIME_S: f64 = 600.0;
/// Several times what a stalled servo manages, so that a test is short.
const OVERHEATING_C_PER_S: f64 = 2.0;
const RETURN_DELAY_UNIT: Duration = Duration::from_micros(2);

const FACTORY: [(Register, i32); 14] = [
    (reg::FIRMWARE_MAJOR, 3),
    (reg::FIRMWARE_MINOR, 10),
    (reg::MODEL, reg::STS3215 as i32),
    (reg::RETURN_DELAY, 250),
    (reg::MAX_POSITION, COUNTS_PER_TURN - 1),
    (reg::TEMPERATURE_LIMIT, 70),
    (reg::MAX_VOLTAGE, 80),
    (reg::MIN_VOLTAGE, 40),
    (reg::MAX_TORQUE, 1000),
    (reg::PHASE, 0x0C | reg::PHASE_MULTI_TURN),
    (reg::P_GAIN, 32),
    (reg::OVERLOAD_TORQUE, 80),
    (reg::LOCK, 1),
    (reg::MAX_ACCELERATION, 50),
];

#[derive(Clone, Debug)]
pub(super) struct Servo {
    pub fitted_id: u8,
    /// Counted as the host read it when the servo was fitted.
    pub shaft: Shaft,
    fitted_offset: i32,
    table: Table,
    /// What it has after a power cycle.
    saved: Table,
    /// On its way to the goal, counted as the host reads it.
    setpoint_counts: f64,
    trouble: Option<ServoTrouble>,
    temperature_c: f64,
    strained_s: f64,
    /// Until the torque is switched off.
    overloaded: bool,
}

impl Servo {
    pub fn new(id: u8, position_counts: f64) -> Self {
        let mut saved = Table::default();
        FACTORY.into_iter().chain([(reg::ID, id.into())]).for_each(|(register, value)| saved.set(register, value));
        let mut servo = Self {
            fitted_id: id,
            shaft: Shaft { position_counts, ..Shaft::default() },
            fitted_offset: 0,
            table: saved.clone(),
            saved,
            setpoint_counts: position_counts,
            trouble: None,
            temperature_c: IDLE_C,
            strained_s: 0.0,
            overloaded: false,
        };
        servo.reboot();
        servo
    }

    pub fn store(&mut self, register: Register, value: i32) {
        self.table.set(register, value);
        self.saved.set(register, value);
        self.fitted_offset = self.saved.get(reg::HOMING_OFFSET);
    }

    pub fn held(&self, register: Register) -> [i32; 2] {
        [self.table.get(register), self.saved.get(register)]
    }

    pub fn id(&self) -> u8 {
        self.table.get(reg::ID) as u8
    }

    pub fn listens_to(&self, id: u8) -> bool {
        (id == self.id() || id == BROADCAST_ID)
            && self.trouble != Some(ServoTrouble::Silent)
            && self.table.get(reg::BAUD) == 0
    }

    pub fn return_delay(&self) -> Duration {
        RETURN_DELAY_UNIT * self.table.get(reg::RETURN_DELAY) as u32
    }

    pub fn errors(&self) -> u8 {
        self.table.get(reg::STATUS) as u8
    }

    pub fn set_trouble(&mut self, trouble: Option<ServoTrouble>) {
        match trouble {
            Some(ServoTrouble::Rebooted) => self.reboot(),
            Some(ServoTrouble::Overloaded) => self.overloaded = true,
            None if self.trouble == Some(ServoTrouble::Overheating) => self.temperature_c = IDLE_C,
            _ => {}
        }
        self.trouble = trouble;
    }

    /// Its goal is then 0, wherever it is.
    fn reboot(&mut self) {
        (self.table, self.overloaded) = (self.saved.clone(), false);
        self.table.set(reg::TORQUE_LIMIT, self.table.get(reg::MAX_TORQUE));
    }

    pub fn read(&mut self, address: u8, length: u8) -> Vec<u8> {
        self.table.set(reg::POSITION, self.position_counts().round() as i32);
        self.table.bytes(address, length.into()).unwrap_or_default().to_vec()
    }

    /// Nothing is refused: what may not be written is skipped.
    pub fn write(&mut self, address: u8, data: &[u8]) {
        let had_torque = self.has_torque();
        for (address, &byte) in (address..=u8::MAX).zip(data) {
            let is_factory = address == reg::MAX_ACCELERATION.address();
            let in_eeprom = is_factory || (reg::ID.address()..reg::TORQUE.address()).contains(&address);
            let lasts = in_eeprom && self.table.get(reg::LOCK) == 0;
            // Whether a real servo reads back the limit is not known. One that does is the harder to drive.
            let most = if address == reg::ACCELERATION.address() { self.table.get(reg::MAX_ACCELERATION) } else { 255 };
            let tables = [(&mut self.table, true), (&mut self.saved, lasts)];
            for (table, _) in tables.into_iter().filter(|(_, written)| *written) {
                if let Some([place]) = table.bytes_mut(address, 1)
                    && (is_factory || reg::ID.through(reg::LOCK).contains(&address))
                {
                    *place = byte.min(most as u8);
                }
            }
            if address == reg::TORQUE.address() && i32::from(byte) == reg::REZERO {
                let offset = self.table.get(reg::HOMING_OFFSET) + self.position_counts() as i32 - COUNTS_PER_TURN / 2;
                self.table.set(reg::HOMING_OFFSET, offset);
                self.table.set(reg::TORQUE, had_torque.into());
            } else if address == reg::TORQUE.address() && byte == 0 {
                self.overloaded = false;
            } else if address == reg::GOAL_POSITION.address() {
                self.table.set(reg::TORQUE, 1);
            }
        }
        if !had_torque {
            self.setpoint_counts = self.position_counts();
        }
    }

    pub fn step(&mut self, elapsed_s: f64, voltage_v: f64) {
        let get = |register| self.table.get(register);
        let goal_counts = f64::from(get(reg::GOAL_POSITION).min(get(reg::MAX_POSITION)).max(get(reg::MIN_POSITION)));
        let speed_counts_s = Some(f64::from(get(reg::GOAL_SPEED).abs())).filter(|&speed| speed > 0.0);
        let mut speed_counts_s = speed_counts_s.unwrap_or(TOP_SPEED_COUNTS_S);
        let acceleration = Some(get(reg::ACCELERATION)).filter(|&set| set > 0).unwrap_or(get(reg::MAX_ACCELERATION));
        if acceleration < TOP_ACCELERATION {
            // It goes no faster than lets it stop at its goal.
            let (braking_counts_s2, left_counts) =
                (f64::from(acceleration) * ACCELERATION_UNIT_COUNTS_S2, (goal_counts - self.setpoint_counts).abs());
            speed_counts_s = speed_counts_s.min((2.0 * braking_counts_s2 * left_counts).sqrt());
        }
        let most_counts = speed_counts_s * elapsed_s;
        self.setpoint_counts += (goal_counts - self.setpoint_counts).clamp(-most_counts, most_counts);

        let (duty, effort) = (self.duty(), self.effort());
        let strained = effort > f64::from(get(reg::OVERLOAD_TORQUE)) / 100.0;
        self.strained_s = if strained { self.strained_s + elapsed_s } else { 0.0 };
        self.overloaded |= self.strained_s >= OVERLOAD_TIME_S;
        let steady_c = IDLE_C + STALL_RISE_C * effort * effort;
        self.temperature_c += (steady_c - self.temperature_c) * (elapsed_s / THERMAL_TIME_S).min(1.0);
        if self.trouble == Some(ServoTrouble::Overheating) && self.has_torque() {
            self.temperature_c += OVERHEATING_C_PER_S * elapsed_s;
        }

        let voltage = (voltage_v / reg::VOLTS_PER_UNIT).round() as i32;
        let too_hot = self.temperature_c > f64::from(get(reg::TEMPERATURE_LIMIT));
        let errors = [
            (status::VOLTAGE, !(get(reg::MIN_VOLTAGE)..=get(reg::MAX_VOLTAGE)).contains(&voltage)),
            (status::HEAT, too_hot),
            (status::OVERLOAD, self.overloaded),
        ];
        for (register, value) in [
            (reg::STATUS, errors.into_iter().filter(|(_, set)| *set).map(|(bit, _)| bit).sum()),
            (reg::TORQUE, (self.has_torque() && !too_hot).into()),
            (reg::VELOCITY, self.shaft.velocity_counts_s.round() as i32),
            (reg::MOVING, (self.shaft.velocity_counts_s.abs() >= 1.0).into()),
            (reg::LOAD, (-1000.0 * duty) as i32),
            (reg::VOLTAGE, voltage),
            (reg::TEMPERATURE, self.temperature_c as i32),
        ] {
            self.table.set(register, value);
        }
    }

    /// It never takes the short way across its seam. Modes other than position are accepted, but drive nothing.
    pub fn pull(&self, supply_v: f64) -> Option<Pull> {
        (self.has_torque() && self.table.get(reg::MODE) == 0).then(|| Pull {
            setpoint_counts: self.shaft.position_counts + self.error_counts(),
            gain: Some(Gain {
                volts_per_rad: supply_v * self.duty_per_count() / COUNT_RAD,
                most_v: supply_v * self.most_duty().min(FULL_DUTY),
            }),
        })
    }

    pub fn current_a(&self) -> f64 {
        STALL_A * self.effort()
    }

    fn error_counts(&self) -> f64 {
        self.setpoint_counts - self.position_counts()
    }

    fn duty_per_count(&self) -> f64 {
        f64::from(self.table.get(reg::P_GAIN).max(1)) * DUTY_PER_RAD * COUNT_RAD
    }

    fn most_duty(&self) -> f64 {
        let limit = (f64::from(self.table.get(reg::TORQUE_LIMIT)) / 1000.0).min(1.0);
        if self.has_torque() { limit.min(if self.overloaded { PROTECTED_DUTY } else { 1.0 }) } else { 0.0 }
    }

    fn duty(&self) -> f64 {
        (self.error_counts() * self.duty_per_count()).clamp(-self.most_duty(), self.most_duty())
    }

    /// The share of the stall current: the error that mere lag does not explain, and at least the load.
    fn effort(&self) -> f64 {
        let driven = (self.error_counts().abs() - self.shaft.velocity_counts_s.abs() * LAG_S) * self.duty_per_count();
        driven.max(self.shaft.torque_nm.abs() / STALL_NM).min(self.most_duty())
    }

    fn has_torque(&self) -> bool {
        self.table.get(reg::TORQUE) != 0
    }

    /// As the host reads it, before rounding.
    fn position_counts(&self) -> f64 {
        let counts = self.shaft.position_counts - f64::from(self.table.get(reg::HOMING_OFFSET) - self.fitted_offset);
        let wraps = self.table.get(reg::PHASE) & reg::PHASE_MULTI_TURN == 0;
        if wraps { (counts + 0.5).rem_euclid(COUNTS_PER_TURN.into()) - 0.5 } else { counts }
    }
}
