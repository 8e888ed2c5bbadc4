//! A half-duplex bus of Dynamixel X servos.

mod motor;
mod profile;
mod servo;
mod setup;

use std::time::Duration;

use firmware_proto::dynamixel::{BROADCAST_ID, Decoder, ErrorCode, Instruction, Packet, Status};
use rig::COUNT_RAD;

use super::wire::{LinkQuality, Wire};
use super::{Board, Gain, Motors, Pull, ServoTrouble, Shaft};
use servo::Servo;
pub use setup::{Drive, ServoSetup};

const SUPPLY_V: f64 = 12.1;
/// Of the supply and the chain of cables. Assumed.
const SUPPLY_OHMS: f64 = 0.15;
/// A Dynamixel's PWM is its gain over 128 times the error in counts, and this PWM gives its stall torque.
const FULL_PWM: f64 = 885.0;

#[derive(Clone, Debug)]
pub struct DynamixelBus {
    servos: Vec<Servo>,
    decoder: Decoder,
    wire: Wire,
    host_sends_until: Duration,
    stepped_until: Duration,
}

impl DynamixelBus {
    pub fn new(setups: Vec<ServoSetup>, quality: LinkQuality, seed: u64) -> Self {
        Self {
            servos: setups.into_iter().map(|setup| Servo::new(setup, quality.baud, SUPPLY_V)).collect(),
            decoder: Decoder::default(),
            wire: Wire::new(quality, seed),
            host_sends_until: Duration::ZERO,
            stepped_until: Duration::ZERO,
        }
    }

    /// As `jenga setup` leaves its servos: in position mode, and with no return delay.
    pub fn prepared(mut self) -> Self {
        self.servos.iter_mut().for_each(Servo::prepare);
        self
    }

    /// With firmware in which a limp servo's goal follows its shaft, whatever is written.
    pub fn with_following_goals(mut self) -> Self {
        self.servos.iter_mut().for_each(|servo| servo.goal_follows = true);
        self
    }

    /// What each servo keeps when its power is off.
    pub fn eeproms(&self) -> Vec<Vec<u8>> {
        self.servos.iter().map(|servo| servo.eeprom().to_vec()).collect()
    }

    /// Takes the host's bytes, split anywhere. Answers that are still to come are lost, and talking over one
    /// also spoils the host's packet.
    pub fn write(&mut self, now: Duration, bytes: &[u8]) {
        let mut decoder = std::mem::take(&mut self.decoder);
        let byte_time = self.wire.quality.byte_time();
        let mut time = now.max(self.host_sends_until);
        for &byte in bytes {
            let collided = self.wire.interrupt(time);
            time += byte_time;
            match decoder.push(if collided { !byte } else { byte }) {
                Some(Ok(packet)) if !self.wire.mishap() => self.deliver(time, &packet),
                Some(Err(damaged)) => drop(self.answer(time, damaged.id, |_| Err(ErrorCode::Crc))),
                _ => {}
            }
        }
        self.host_sends_until = time;
        self.decoder = decoder;
    }

    /// The host changes its port's baud rate. Only servos that are set to it hear.
    pub fn set_baud(&mut self, baud: u32) {
        self.wire.quality.baud = baud;
    }

    /// The bytes that have reached the host by `now`.
    pub fn read(&mut self, now: Duration) -> Vec<u8> {
        self.wire.arrived(now)
    }

    /// Runs the profiles, watchdogs and heat up to `now`.
    pub fn step(&mut self, now: Duration) {
        let elapsed_s = now.saturating_sub(self.stepped_until).as_secs_f64();
        self.stepped_until = self.stepped_until.max(now);
        let voltage_v = SUPPLY_V - SUPPLY_OHMS * self.servos.iter().map(|servo| servo.current_a().abs()).sum::<f64>();
        self.servos.iter_mut().for_each(|servo| servo.step(now, elapsed_s, voltage_v));
    }

    /// `None` with the torque off. A twin that holds alone is half as stiff. Here and in `sense`, `id` is the one in the setup.
    pub fn drive(&self, id: u8) -> Option<Drive> {
        let on_joint =
            || self.servos.iter().filter(|servo| servo.setup.id == id || servo.setup.secondary_id == Some(id));
        let drive = on_joint().find_map(Servo::drive)?;
        let holding_share = on_joint().filter_map(Servo::drive).count() as f64 / on_joint().count() as f64;
        Some(Drive { p_gain: drive.p_gain * holding_share, ..drive })
    }

    /// Tells a servo where its joint is. Its twin turns with it, as far out of line as it was set up.
    pub fn sense(&mut self, id: u8, shaft: Shaft) {
        let Some(leader) = self.servos.iter().map(|servo| servo.setup).find(|setup| setup.id == id) else { return };
        let on_joint = |servo: &Servo| servo.setup.id == id || servo.setup.secondary_id == Some(id);
        let torque_nm = shaft.torque_nm / self.servos.iter().filter(|servo| on_joint(servo)).count() as f64;
        for servo in self.servos.iter_mut().filter(|servo| on_joint(servo)) {
            let position_counts = shaft.position_counts + (servo.setup.position_counts - leader.position_counts);
            servo.sense(Shaft { position_counts, torque_nm, ..shaft });
        }
    }

    /// Pulls a servo's cable, or puts it back. Either way it has lost its power, and with it its torque.
    pub fn set_plugged_in(&mut self, id: u8, plugged_in: bool) {
        for servo in self.servos.iter_mut().filter(|servo| servo.setup.id == id) {
            servo.plugged_in = plugged_in;
            servo.reboot();
        }
    }

    /// Starts a trouble of one servo, or with `None` removes its cause.
    pub fn set_trouble(&mut self, id: u8, trouble: Option<ServoTrouble>) {
        self.servos.iter_mut().filter(|servo| servo.setup.id == id).for_each(|servo| servo.set_trouble(trouble));
    }

    fn listening(&mut self) -> impl Iterator<Item = &mut Servo> {
        let baud = self.wire.quality.baud;
        self.servos.iter_mut().filter(move |servo| servo.listens_at(baud))
    }

    fn deliver(&mut self, time: Duration, packet: &Packet) {
        self.listening().for_each(|servo| servo.last_packet = time);
        let id = packet.id;
        match Instruction::parse(packet) {
            Ok(Instruction::SyncWrite { address, length, entries }) if id == BROADCAST_ID => {
                for entry in entries.chunks_exact(usize::from(length) + 1) {
                    self.write_unanswered(address, &entry[1..], entry[0], |servo| servo.id() == entry[0]);
                }
            }
            // Each servo waits for the answer before its own, so one that is missing silences the rest.
            Ok(Instruction::SyncRead { address, length, ids }) if id == BROADCAST_ID => {
                ids.iter().try_fold(time, |time, &id| self.answer(time, id, |servo| servo.read(address, length)));
            }
            Ok(Instruction::Ping) if id == BROADCAST_ID => {
                let mut ids: Vec<_> = self.listening().map(|servo| servo.id()).collect();
                ids.sort_unstable();
                ids.dedup();
                for id in ids {
                    self.answer(time, id, |servo| Ok(servo.identity()));
                }
            }
            Ok(Instruction::Reboot) if id == BROADCAST_ID => self.listening().for_each(Servo::reboot),
            Ok(Instruction::Write { address, data }) => {
                self.write_unanswered(address, data, id, |_| id == BROADCAST_ID);
                self.answer(time, id, |servo| servo.write(address, data).map(|()| Vec::new()));
            }
            other => drop(self.answer(time, id, |servo| match other? {
                Instruction::Ping => Ok(servo.identity()),
                Instruction::Read { address, length } => servo.read(address, length),
                Instruction::Reboot => {
                    servo.reboot();
                    Ok(Vec::new())
                }
                _ => Err(ErrorCode::Instruction),
            })),
        }
    }

    /// Writes to the chosen servos and to the shadows of `id`. A refusal goes unreported.
    fn write_unanswered(&mut self, address: u16, data: &[u8], id: u8, chosen: impl Fn(&Servo) -> bool) {
        for servo in self.listening().filter(|servo| chosen(servo) || servo.shadows(id, address)) {
            let _ = servo.write(address, data);
        }
    }

    /// Has every servo with this id act and answer. Returns when the answer ended, if it was sound.
    fn answer(
        &mut self,
        time: Duration,
        id: u8,
        act: impl Fn(&mut Servo) -> Result<Vec<u8>, ErrorCode>,
    ) -> Option<Duration> {
        let (mut packet, mut start, mut voices) = (Vec::new(), time, 0);
        for servo in self.listening().filter(|servo| servo.id() == id) {
            let done = act(servo);
            let data = done.as_deref().unwrap_or_default();
            packet.clear();
            Status { id, alert: servo.alert(), error: done.as_ref().err().copied(), data }.encode(&mut packet).ok()?;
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

impl Board for DynamixelBus {
    fn write(&mut self, now: Duration, bytes: &[u8]) {
        self.write(now, bytes);
    }

    fn read(&mut self, now: Duration) -> Vec<u8> {
        self.read(now)
    }

    fn step(&mut self, now: Duration) {
        self.step(now);
    }

    fn set_trouble(&mut self, id: u8, trouble: Option<ServoTrouble>) {
        self.set_trouble(id, trouble);
    }
}

impl Motors for DynamixelBus {
    fn pull(&self, servo: &rig::Servo) -> Option<Pull> {
        let drive = self.drive(servo.id)?;
        let volts_per_rad = SUPPLY_V * drive.p_gain.max(1.0) / 128.0 / FULL_PWM / COUNT_RAD;
        let gain = Gain { volts_per_rad, most_v: SUPPLY_V * drive.torque_share };
        Some(Pull { setpoint_counts: drive.setpoint_counts, gain: Some(gain) })
    }

    fn sense(&mut self, id: u8, shaft: Shaft) {
        self.sense(id, shaft);
    }
}
