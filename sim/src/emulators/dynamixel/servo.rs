//! One servo's firmware: its control table, and what reading and writing it do.

use std::ops::RangeInclusive;
use std::time::Duration;

use firmware_proto::dynamixel::registers::{self as reg, Register, Table, drive_mode, hardware_error, operating_mode};
use firmware_proto::dynamixel::{ErrorCode, MAX_ID};

use super::motor::{Motor, Rating};
use super::profile::{COUNTS_S_PER_UNIT, Profile};
use super::setup::{Drive, ServoSetup};
use crate::emulators::{ServoTrouble, Shaft};

const FIRMWARE: i32 = 45;
const FACTORY_RETURN_DELAY: i32 = 250;
const RETURN_DELAY_UNIT: Duration = Duration::from_micros(2);
const NO_SHADOW: u8 = 255;
const MAX_PWM: i32 = 885;
const MAX_CURRENT: i32 = 1193;
const LAST_COUNT: i32 = reg::COUNTS_PER_TURN - 1;
/// The PWM is the position error times the gain over this.
const P_GAIN_SCALE: f64 = 128.0;
/// In units of the velocity register.
const MOVING_THRESHOLD: i32 = 10;
/// Several times what a stalled servo manages, so that a test is short.
const OVERHEATING_C_PER_S: f64 = 2.0;
const OPERATING_MODES: [i32; 6] = [0, 1, operating_mode::POSITION, 4, 5, operating_mode::PWM];

/// Every register that can be written, with the values that it takes.
const WRITABLE: [(Register, RangeInclusive<i32>); 25] = [
    (reg::ID, 0..=MAX_ID as i32),
    (reg::BAUD, 0..=7),
    (reg::RETURN_DELAY, 0..=254),
    (reg::DRIVE_MODE, 0..=13),
    (reg::OPERATING_MODE, 0..=16),
    (reg::SHADOW_ID, 0..=255),
    (reg::HOMING_OFFSET, -1_044_479..=1_044_479),
    (reg::TEMPERATURE_LIMIT, 0..=100),
    (reg::PWM_LIMIT, 0..=MAX_PWM),
    (reg::CURRENT_LIMIT, 0..=MAX_CURRENT),
    (reg::VELOCITY_LIMIT, 0..=1023),
    (reg::MAX_POSITION, 0..=LAST_COUNT),
    (reg::MIN_POSITION, 0..=LAST_COUNT),
    (reg::SHUTDOWN, 0..=63),
    (reg::TORQUE, 0..=1),
    (reg::LED, 0..=1),
    (reg::D_GAIN, 0..=reg::MAX_GAIN),
    (reg::I_GAIN, 0..=reg::MAX_GAIN),
    (reg::P_GAIN, 0..=reg::MAX_GAIN),
    (reg::WATCHDOG, 0..=127),
    (reg::GOAL_PWM, -MAX_PWM..=MAX_PWM),
    (reg::GOAL_CURRENT, -MAX_CURRENT..=MAX_CURRENT),
    (reg::PROFILE_ACCELERATION, 0..=32767),
    (reg::PROFILE_VELOCITY, 0..=32767),
    (reg::GOAL_POSITION, i32::MIN..=i32::MAX),
];

#[derive(Clone, Debug)]
pub(super) struct Servo {
    pub setup: ServoSetup,
    pub plugged_in: bool,
    /// Its goal follows its shaft while it is limp. The manual does not say whether it does.
    pub goal_follows: bool,
    /// The whole turns that were last taken off its position.
    folded_counts: f64,
    trouble: Option<ServoTrouble>,
    /// Any sound packet on the bus feeds the watchdog.
    pub last_packet: Duration,
    table: Table,
    rating: Rating,
    motor: Motor,
    /// In the counts that the host reads.
    profile: Profile,
    shaft: Shaft,
}

impl Servo {
    /// With a factory's return delay, and the time-based profiles that the arm maker's software leaves.
    pub fn new(setup: ServoSetup, baud: u32, voltage_v: f64) -> Self {
        let rating = Rating::of(setup.model);
        let mut table = Table::default();
        for (register, value) in [
            (reg::MODEL, setup.model.into()),
            (reg::FIRMWARE, FIRMWARE),
            (reg::ID, setup.id.into()),
            // No servo runs at a rate outside the list, so one that is asked to stays at the factory's.
            (reg::BAUD, reg::BAUD_RATES.iter().position(|&rate| rate == baud).unwrap_or(1) as i32),
            (reg::RETURN_DELAY, FACTORY_RETURN_DELAY),
            (reg::DRIVE_MODE, drive_mode::TIME_BASED | if setup.reversed { drive_mode::REVERSED } else { 0 }),
            (reg::OPERATING_MODE, if setup.pwm_mode { operating_mode::PWM } else { operating_mode::POSITION }),
            (reg::SHADOW_ID, setup.secondary_id.unwrap_or(NO_SHADOW).into()),
            (reg::TEMPERATURE_LIMIT, rating.temperature_limit_c),
            (reg::PWM_LIMIT, MAX_PWM),
            (reg::CURRENT_LIMIT, if rating.senses_current { MAX_CURRENT } else { 0 }),
            (reg::VELOCITY_LIMIT, rating.velocity_limit),
            (reg::MAX_POSITION, LAST_COUNT),
            (reg::SHUTDOWN, hardware_error::HEAT | hardware_error::ELECTRICAL | hardware_error::OVERLOAD),
        ] {
            table.set(register, value);
        }
        let mut servo = Self {
            setup,
            plugged_in: true,
            goal_follows: false,
            folded_counts: 0.0,
            trouble: None,
            last_packet: Duration::ZERO,
            table,
            rating,
            motor: Motor::new(),
            profile: Profile::at_rest(setup.position_counts),
            shaft: Shaft { position_counts: setup.position_counts, ..Shaft::default() },
        };
        servo.reboot();
        servo.step(Duration::ZERO, 0.0, voltage_v);
        servo
    }

    pub fn prepare(&mut self) {
        self.table.set(reg::RETURN_DELAY, 0);
        self.table.set(reg::OPERATING_MODE, operating_mode::POSITION);
        self.reset_controller();
    }

    pub fn id(&self) -> u8 {
        self.table.get(reg::ID) as u8
    }

    pub fn eeprom(&self) -> &[u8] {
        self.table.bytes(0, reg::TORQUE.address().into()).unwrap_or_default()
    }

    pub fn listens_at(&self, baud: u32) -> bool {
        self.plugged_in
            && self.trouble != Some(ServoTrouble::Silent)
            && reg::BAUD_RATES.get(self.table.get(reg::BAUD) as usize) == Some(&baud)
    }

    pub fn shadows(&self, id: u8, address: u16) -> bool {
        id <= MAX_ID && self.table.get(reg::SHADOW_ID) == i32::from(id) && address >= reg::TORQUE.address()
    }

    pub fn return_delay(&self) -> Duration {
        RETURN_DELAY_UNIT * self.table.get(reg::RETURN_DELAY) as u32
    }

    pub fn alert(&self) -> bool {
        self.table.get(reg::HARDWARE_ERROR) != 0
    }

    /// The answer to a ping.
    pub fn identity(&self) -> Vec<u8> {
        reg::MODEL.encode(self.table.get(reg::MODEL)).chain(reg::FIRMWARE.encode(FIRMWARE)).collect()
    }

    pub fn set_trouble(&mut self, trouble: Option<ServoTrouble>) {
        match trouble {
            Some(ServoTrouble::Rebooted) => self.reboot(),
            Some(ServoTrouble::Overloaded) => self.table.set(reg::HARDWARE_ERROR, hardware_error::OVERLOAD),
            None if self.trouble == Some(ServoTrouble::Overheating) => self.motor = Motor::new(),
            _ => {}
        }
        self.trouble = trouble;
    }

    pub fn reboot(&mut self) {
        for (register, _) in WRITABLE.iter().filter(|(register, _)| !register.in_eeprom()) {
            self.table.set(*register, 0);
        }
        self.table.set(reg::HARDWARE_ERROR, 0);
        self.reset_controller();
    }

    pub fn read(&self, address: u16, length: u16) -> Result<Vec<u8>, ErrorCode> {
        self.table.bytes(address, length.into()).map(<[u8]>::to_vec).ok_or(ErrorCode::Access)
    }

    /// Takes all of the data or none.
    pub fn write(&mut self, address: u16, data: &[u8]) -> Result<(), ErrorCode> {
        let mut draft = self.table.clone();
        draft.bytes_mut(address, data.len()).ok_or(ErrorCode::Access)?.copy_from_slice(data);
        let end = address + data.len() as u16;
        let written = WRITABLE.iter().filter(|(register, _)| (address..end).contains(&register.address()));
        let mut next = address;
        for (register, range) in written.clone() {
            if register.address() != next {
                return Err(ErrorCode::Access);
            }
            next += register.size();
            if next > end {
                return Err(ErrorCode::Length);
            }
            self.allow(*register, range, draft.get(*register))?;
        }
        if next < end {
            return Err(ErrorCode::Access);
        }
        let had_torque = self.has_torque();
        self.table = draft;
        for &(register, _) in written {
            match register {
                reg::OPERATING_MODE => self.reset_controller(),
                reg::DRIVE_MODE | reg::HOMING_OFFSET => self.sense(self.shaft),
                reg::GOAL_POSITION if self.goal_follows && !self.has_torque() => self.sense(self.shaft),
                reg::GOAL_POSITION => self.profile.aim(&self.table),
                // It goes for whatever goal it has, however stale.
                reg::TORQUE if !had_torque && self.has_torque() => {
                    self.fold();
                    if self.goal_follows {
                        self.table.set(reg::GOAL_POSITION, self.table.get(reg::POSITION));
                    }
                    self.profile = Profile::at_rest(self.position_counts());
                    self.profile.aim(&self.table);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn allow(&self, register: Register, range: &RangeInclusive<i32>, value: i32) -> Result<(), ErrorCode> {
        let get = |register| self.table.get(register);
        let is_goal = (reg::GOAL_PWM.through(reg::GOAL_POSITION)).contains(&register.address());
        let shut_down = get(reg::HARDWARE_ERROR) & get(reg::SHUTDOWN) != 0;
        let needs_current_sensing = matches!(register, reg::CURRENT_LIMIT | reg::GOAL_CURRENT);
        if register.in_eeprom() && self.has_torque() || needs_current_sensing && !self.rating.senses_current {
            Err(ErrorCode::Access)
        } else if !range.contains(&value)
            || register == reg::OPERATING_MODE && !OPERATING_MODES.contains(&value)
            || is_goal && get(reg::WATCHDOG) == reg::WATCHDOG_TRIPPED
        {
            Err(ErrorCode::Range)
        } else if register == reg::GOAL_POSITION && !(get(reg::MIN_POSITION)..=get(reg::MAX_POSITION)).contains(&value)
        {
            Err(ErrorCode::Limit)
        } else if register == reg::TORQUE && value == 1 && shut_down {
            Err(ErrorCode::Failed)
        } else {
            Ok(())
        }
    }

    /// Its position runs on past one turn, until the torque comes on, the mode is set or it restarts.
    fn fold(&mut self) {
        let turn = f64::from(reg::COUNTS_PER_TURN);
        let counts = self.position_counts().round() - f64::from(self.table.get(reg::HOMING_OFFSET));
        self.folded_counts += turn * counts.div_euclid(turn);
        self.sense(self.shaft);
    }

    fn reset_controller(&mut self) {
        self.fold();
        self.table.set(reg::P_GAIN, self.rating.p_gain);
        for register in [reg::I_GAIN, reg::D_GAIN, reg::PROFILE_ACCELERATION, reg::PROFILE_VELOCITY] {
            self.table.set(register, 0);
        }
        // Outside PWM mode this register is a limit.
        self.table.set(reg::GOAL_PWM, if self.is_in_pwm_mode() { 0 } else { self.table.get(reg::PWM_LIMIT) });
        self.table.set(reg::GOAL_POSITION, self.table.get(reg::POSITION));
        self.profile = Profile::at_rest(self.position_counts());
    }

    pub fn sense(&mut self, shaft: Shaft) {
        self.shaft = shaft;
        let velocity = (self.direction() * shaft.velocity_counts_s / COUNTS_S_PER_UNIT).round() as i32;
        let effort =
            if self.rating.senses_current { self.current_a() / reg::AMPERES_PER_UNIT } else { self.load() * 1000.0 };
        self.table.set(reg::POSITION, self.position_counts().round() as i32);
        if self.goal_follows && !self.has_torque() {
            self.table.set(reg::GOAL_POSITION, self.table.get(reg::POSITION));
        }
        self.table.set(reg::VELOCITY, velocity);
        self.table.set(reg::MOVING, (velocity.saturating_abs() > MOVING_THRESHOLD).into());
        self.table.set(reg::CURRENT, (self.direction() * effort).round() as i32);
    }

    pub fn step(&mut self, now: Duration, elapsed_s: f64, voltage_v: f64) {
        let patience = u32::try_from(self.table.get(reg::WATCHDOG)).map_or(Duration::ZERO, |n| reg::WATCHDOG_UNIT * n);
        if self.has_torque() && !patience.is_zero() && now > self.last_packet + patience {
            self.table.set(reg::WATCHDOG, reg::WATCHDOG_TRIPPED);
            if self.is_in_pwm_mode() {
                self.table.set(reg::GOAL_PWM, 0);
            }
            self.profile = Profile::at_rest(self.profile.setpoint_counts);
        }
        self.profile.step(elapsed_s);
        self.motor.step(elapsed_s, self.load());
        if self.trouble == Some(ServoTrouble::Overheating) && self.has_torque() {
            self.motor.temperature_c += OVERHEATING_C_PER_S * elapsed_s;
        }
        self.table.set(reg::VOLTAGE, (voltage_v / reg::VOLTS_PER_UNIT).round() as i32);
        self.table.set(reg::TEMPERATURE, self.motor.temperature_c as i32);

        let mut errors = self.table.get(reg::HARDWARE_ERROR);
        if self.table.get(reg::TEMPERATURE) > self.table.get(reg::TEMPERATURE_LIMIT) {
            errors |= hardware_error::HEAT;
        }
        if self.motor.overloaded() {
            errors |= hardware_error::OVERLOAD;
        }
        self.table.set(reg::HARDWARE_ERROR, errors);
        if errors & self.table.get(reg::SHUTDOWN) != 0 {
            self.table.set(reg::TORQUE, 0);
        }
    }

    /// Modes other than position and PWM are accepted, but drive nothing.
    pub fn drive(&self) -> Option<Drive> {
        let p_gain = f64::from(self.table.get(reg::P_GAIN));
        let ahead_counts = match self.table.get(reg::OPERATING_MODE) {
            operating_mode::POSITION => self.profile.setpoint_counts - self.position_counts(),
            operating_mode::PWM => f64::from(self.table.get(reg::GOAL_PWM)) * P_GAIN_SCALE / p_gain.max(1.0),
            _ => return None,
        };
        let setpoint_counts = self.shaft.position_counts + self.direction() * ahead_counts;
        let torque_share = f64::from(self.table.get(reg::GOAL_PWM).abs()) / f64::from(MAX_PWM);
        self.has_torque().then_some(Drive { setpoint_counts, p_gain, torque_share })
    }

    fn is_in_pwm_mode(&self) -> bool {
        self.table.get(reg::OPERATING_MODE) == operating_mode::PWM
    }

    pub fn current_a(&self) -> f64 {
        self.load() * self.rating.stall_current_a
    }

    /// As a share of the stall torque.
    fn load(&self) -> f64 {
        if self.has_torque() { (self.shaft.torque_nm / self.rating.stall_torque_nm).clamp(-1.0, 1.0) } else { 0.0 }
    }

    fn has_torque(&self) -> bool {
        self.table.get(reg::TORQUE) != 0
    }

    /// -1 once the host has changed the direction in which the servo was set up to count.
    fn direction(&self) -> f64 {
        let reversed = self.table.get(reg::DRIVE_MODE) & drive_mode::REVERSED != 0;
        if reversed == self.setup.reversed { 1.0 } else { -1.0 }
    }

    /// As the host reads it, before rounding.
    fn position_counts(&self) -> f64 {
        let middle = f64::from(reg::COUNTS_PER_TURN / 2);
        let offset = f64::from(self.table.get(reg::HOMING_OFFSET));
        middle + self.direction() * (self.shaft.position_counts - middle) + offset - self.folded_counts
    }
}
