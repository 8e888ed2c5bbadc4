//! A half-duplex bus of Feetech STS3215 servos, in their 7.4 V version.

mod servo;

use std::time::Duration;

use firmware_proto::feetech::registers::{self as reg, Register};
use firmware_proto::feetech::{BROADCAST_ID, Decoder, Instruction, Status};

use super::wire::{LinkQuality, Wire};
use super::{Board, Motors, Pull, ServoTrouble, Shaft};
use servo::Servo;

const SUPPLY_V: f64 = 7.4;
/// Of the supply and the chain of cables. Assumed.
const SUPPLY_OHMS: f64 = 0.15;

#[derive(Clone, Debug)]
pub struct FeetechBus {
    pub supply_v: f64,
    servos: Vec<Servo>,
    decoder: Decoder,
    wire: Wire,
    host_sends_until: Duration,
    stepped_until: Duration,
}

impl FeetechBus {
    /// Takes each servo's id and position. They have their torque off, and a goal left from some other time.
    pub fn new(servos: impl IntoIterator<Item = (u8, f64)>, quality: LinkQuality, seed: u64) -> Self {
        let mut bus = Self {
            supply_v: SUPPLY_V,
            servos: servos.into_iter().map(|(id, position_counts)| Servo::new(id, position_counts)).collect(),
            decoder: Decoder::default(),
            wire: Wire::new(quality, seed),
            host_sends_until: Duration::ZERO,
            stepped_until: Duration::ZERO,
        };
        bus.step(Duration::ZERO);
        bus
    }

    /// Sets a register as the servo's maker or owner left it. Here and in [`Board`], `id` is the one that it came with.
    pub fn store(&mut self, id: u8, register: Register, value: i32) {
        self.fitted(id).for_each(|servo| servo.store(register, value));
    }

    /// What a servo holds once LeRobot has calibrated and driven it, down to the EEPROM that it leaves unlocked.
    pub fn leave_as_lerobot(&mut self, id: u8, [least, most]: [i32; 2], grips: bool) {
        let limits = [(reg::MIN_POSITION, least), (reg::MAX_POSITION, most)];
        let tuning = [(reg::RETURN_DELAY, 0), (reg::P_GAIN, 16), (reg::MAX_ACCELERATION, 254), (reg::LOCK, 0)];
        let protection = [(reg::MAX_TORQUE, 500), (reg::OVERLOAD_TORQUE, 25)].into_iter().filter(|_| grips);
        limits
            .into_iter()
            .chain(tuning)
            .chain(protection)
            .for_each(|(register, value)| self.store(id, register, value));
    }

    /// What a register holds now, and what it will after a power cycle.
    pub fn held(&mut self, id: u8, register: Register) -> Option<[i32; 2]> {
        self.fitted(id).next().map(|servo| servo.held(register))
    }

    fn fitted(&mut self, id: u8) -> impl Iterator<Item = &mut Servo> {
        self.servos.iter_mut().filter(move |servo| servo.fitted_id == id)
    }

    fn listening(&mut self, id: u8) -> impl Iterator<Item = &mut Servo> {
        self.servos.iter_mut().filter(move |servo| servo.listens_to(id))
    }

    fn deliver(&mut self, time: Duration, id: u8, instruction: Instruction) {
        match (instruction, id) {
            (Instruction::SyncWrite { address, length, entries }, BROADCAST_ID) => {
                for entry in entries.chunks_exact(usize::from(length) + 1) {
                    self.listening(entry[0]).for_each(|servo| servo.write(address, &entry[1..]));
                }
            }
            // Each servo waits for the answer before its own, so one that is missing silences the rest.
            (Instruction::SyncRead { address, length, ids }, BROADCAST_ID) => {
                ids.iter().try_fold(time, |time, &id| self.answer(time, id, |servo| servo.read(address, length)));
            }
            (Instruction::Write { address, data }, BROADCAST_ID) => {
                self.listening(id).for_each(|servo| servo.write(address, data));
            }
            (Instruction::Write { address, data }, _) => drop(self.answer(time, id, |servo| {
                servo.write(address, data);
                Vec::new()
            })),
            (Instruction::Ping, _) => drop(self.answer(time, id, |_| Vec::new())),
            (Instruction::Read { address, length }, _) => {
                self.answer(time, id, |servo| servo.read(address, length));
            }
            (Instruction::SyncRead { .. } | Instruction::SyncWrite { .. }, _) => {}
        }
    }

    /// Has every servo with this id act and answer. Returns when the answer ended, if it was sound.
    fn answer(&mut self, time: Duration, id: u8, act: impl Fn(&mut Servo) -> Vec<u8>) -> Option<Duration> {
        let (mut packet, mut start, mut voices) = (Vec::new(), time, 0);
        for servo in self.listening(id) {
            let data = act(servo);
            packet.clear();
            Status { id: servo.id(), errors: servo.errors(), data: &data }.encode(&mut packet).ok()?;
            (start, voices) = (time + servo.return_delay(), voices + 1);
        }
        let sound = voices == 1 && !self.wire.mishap();
        if voices > 1 {
            packet.iter_mut().skip(1).step_by(3).for_each(|byte| *byte = !*byte);
        } else if !sound {
            self.wire.damage(&mut packet);
        }
        let end = self.wire.send(start, &packet);
        sound.then_some(end)
    }
}

impl Board for FeetechBus {
    /// Answers that are still to come are lost, and talking over one also spoils the host's packet.
    fn write(&mut self, now: Duration, bytes: &[u8]) {
        let mut decoder = std::mem::take(&mut self.decoder);
        let mut time = now.max(self.host_sends_until);
        for &byte in bytes {
            let collided = self.wire.interrupt(time);
            time += self.wire.quality.byte_time();
            if let Some(packet) = decoder.push(if collided { !byte } else { byte })
                && let Some(instruction) = Instruction::parse(&packet)
                && !self.wire.mishap()
            {
                self.deliver(time, packet.id, instruction);
            }
        }
        self.host_sends_until = time;
        self.decoder = decoder;
    }

    fn read(&mut self, now: Duration) -> Vec<u8> {
        self.wire.arrived(now)
    }

    fn step(&mut self, now: Duration) {
        let elapsed_s = now.saturating_sub(self.stepped_until).as_secs_f64();
        self.stepped_until = self.stepped_until.max(now);
        let voltage_v = self.supply_v - SUPPLY_OHMS * self.servos.iter().map(Servo::current_a).sum::<f64>();
        self.servos.iter_mut().for_each(|servo| servo.step(elapsed_s, voltage_v));
    }

    fn set_trouble(&mut self, id: u8, trouble: Option<ServoTrouble>) {
        self.fitted(id).for_each(|servo| servo.set_trouble(trouble));
    }
}

impl Motors for FeetechBus {
    fn pull(&self, servo: &rig::Servo) -> Option<Pull> {
        self.servos.iter().find(|fitted| fitted.fitted_id == servo.id)?.pull(self.supply_v)
    }

    fn sense(&mut self, id: u8, shaft: Shaft) {
        self.fitted(id).for_each(|servo| servo.shaft = shaft);
    }
}
