//! The Arduino Nano and its hobby servo.

use std::time::Duration;

use firmware_proto::ar4::gripper::{Command, RESET_DEG, Reply, VERSION};
use rig::Servo;

use super::line::Line;
use crate::emulators::{Board, LinkQuality, Motors, Pull, ServoTrouble, Shaft};

/// The bootloader's wait after a reset, in which it takes every byte for its own.
const BOOT_TIME: Duration = Duration::from_millis(1600);

/// It starts as if its port had just been opened, which resets it.
#[derive(Clone, Debug)]
pub struct GripperBoard {
    line: Line,
    goal_deg: u8,
    /// `None` once the sketch runs.
    boots_at: Option<Duration>,
    trouble: Option<ServoTrouble>,
    now: Duration,
}

impl GripperBoard {
    pub fn new(quality: LinkQuality, seed: u64) -> Self {
        let line = Line::new(quality, seed);
        Self { line, goal_deg: RESET_DEG, boots_at: Some(BOOT_TIME), trouble: None, now: Duration::ZERO }
    }
}

impl Board for GripperBoard {
    fn write(&mut self, now: Duration, bytes: &[u8]) {
        if self.boots_at.is_some() || self.trouble == Some(ServoTrouble::Silent) {
            return;
        }
        for (time, line) in self.line.hear(now, bytes) {
            let reply = match Command::parse(&line) {
                Some(Command::Version) => Reply::Version(VERSION),
                Some(Command::Goal) => Reply::Goal(self.goal_deg),
                Some(Command::MoveTo(angle_deg)) => {
                    self.goal_deg = angle_deg;
                    Reply::Done
                }
                None => continue,
            };
            self.line.say(time, reply);
        }
    }

    fn read(&mut self, now: Duration) -> Vec<u8> {
        self.line.wire.arrived(now)
    }

    fn step(&mut self, now: Duration) {
        self.now = now;
        if self.boots_at.take_if(|boots_at| now >= *boots_at).is_some() {
            self.goal_deg = RESET_DEG;
        }
    }

    fn set_trouble(&mut self, _id: u8, trouble: Option<ServoTrouble>) {
        self.trouble = trouble;
        if trouble == Some(ServoTrouble::Rebooted) {
            self.boots_at = Some(self.now + BOOT_TIME);
        }
    }
}

impl Motors for GripperBoard {
    /// A servo that has given up tells nobody.
    fn pull(&self, _servo: &Servo) -> Option<Pull> {
        let given_up = matches!(self.trouble, Some(ServoTrouble::Overheating | ServoTrouble::Overloaded));
        (self.boots_at.is_none() && !given_up).then(|| Pull::rigid(self.goal_deg.into()))
    }

    fn sense(&mut self, _id: u8, _shaft: Shaft) {}
}
