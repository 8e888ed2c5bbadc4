//! The Teensy, with either fork of the ROS firmware or the stock sketch. It parses as loosely as the real one.

use std::time::Duration;

use firmware_proto::ar4::{Degrees, Fork, JOINTS, Model, Reply, VERSION};
use rig::Servo;

use super::homing::Homing;
use super::line::Line;
use super::stepper::Stepper;
use crate::emulators::{Board, LinkQuality, Motors, Pull, ServoTrouble, Shaft};

const COUNTS_PER_DEG: f64 = 1000.0;
/// What Annin's sketch ships as its joints' offsets. They show in what an unhomed arm reports.
const ANNIN_UNHOMED_DEG: Degrees = [6.2, 3.8, 0.0, 0.0, 0.0, 0.0];
/// A goal above this is refused. One below its negative is not.
const MAX_GOAL_DEG: f64 = 380.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sketch {
    Ros { fork: Fork, version: &'static str },
    Stock,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ar4Setup {
    pub sketch: Sketch,
    /// What the arm is, which its firmware does not know.
    pub model: Model,
    /// By which [`Board`] knows the joints.
    pub ids: [u8; JOINTS],
    /// The URDF's.
    pub angles_deg: Degrees,
    pub homed: bool,
}

impl Ar4Setup {
    fn steppers(&self, microsteps: f64) -> [Stepper; JOINTS] {
        std::array::from_fn(|joint| {
            let angle_deg = self.angles_deg[joint];
            let origin_deg = match self.sketch {
                _ if self.homed => self.model.origin_deg()[joint],
                Sketch::Ros { fork: Fork::Annin, .. } => angle_deg - ANNIN_UNHOMED_DEG[joint],
                _ => angle_deg,
            };
            Stepper::new(angle_deg, origin_deg, microsteps * self.model.steps_per_deg()[joint])
        })
    }
}

impl Sketch {
    pub fn current(fork: Fork) -> Self {
        Self::Ros { fork, version: VERSION }
    }
}

#[derive(Clone, Debug)]
pub struct Ar4Board {
    setup: Ar4Setup,
    line: Line,
    steppers: [Stepper; JOINTS],
    troubles: [Option<ServoTrouble>; JOINTS],
    /// The model that the last handshake named.
    told: Option<Model>,
    doubles_mk3_steps: bool,
    hangs: bool,
    button_down: bool,
    stopped: bool,
    homing: Option<Homing>,
    /// Commands that have not arrived or have not been read, with when they arrive.
    waiting: Vec<(Duration, String)>,
    stepped_until: Duration,
}

impl Ar4Board {
    pub fn new(setup: Ar4Setup, quality: LinkQuality, seed: u64) -> Self {
        Self {
            setup,
            line: Line::new(quality, seed),
            steppers: setup.steppers(1.0),
            troubles: [None; JOINTS],
            told: None,
            doubles_mk3_steps: false,
            hangs: false,
            button_down: false,
            stopped: false,
            homing: None,
            waiting: Vec::new(),
            stepped_until: Duration::ZERO,
        }
    }

    /// With one of ycheng517's later sketches, which give an MK3 twice the steps, whether or not the switches of the
    /// arm's stepper drivers have been set for that.
    pub fn with_doubled_steps(self, switches_set: bool) -> Self {
        Self { doubles_mk3_steps: true, steppers: self.setup.steppers(if switches_set { 2.0 } else { 1.0 }), ..self }
    }

    /// The firmware latches a stop on the button's falling edge, and there has been none.
    pub fn started_with_button_down(self) -> Self {
        Self { button_down: true, ..self }
    }

    /// It never comes back from homing, as owners have seen.
    pub fn hanging_in_homing(self) -> Self {
        Self { hangs: true, ..self }
    }

    /// Presses or releases the arm's own stop button. A press stops the pulses until the host clears it.
    pub fn set_stop_button(&mut self, down: bool) {
        (self.button_down, self.stopped) = (down, self.stopped || down && !self.button_down);
    }

    fn joint(&self, id: u8) -> Option<usize> {
        self.setup.ids.iter().position(|&own| own == id)
    }

    fn obey(&mut self, time: Duration, command: &str) {
        let reported_deg = self.steppers.map(|stepper| stepper.reported_deg());
        let Some((function, rest)) = command.split_at_checked(2) else { return };
        let Sketch::Ros { fork, version } = self.setup.sketch else {
            if function == "RP" {
                self.line.say(time, Reply::Stock(reported_deg));
            }
            return;
        };
        if function == "ST" {
            let (asked, name) = rest.strip_prefix('A').and_then(|rest| rest.split_once('B')).unwrap_or_default();
            let known = if fork == Fork::Annin { &Model::ALL[..] } else { &Model::ALL[..3] };
            let named = known.iter().find(|model| model.name() == name);
            named.into_iter().for_each(|&model| self.take_model(model));
            let (model_matches, model) = (named.is_some(), self.told.map_or("", Model::name));
            return self
                .line
                .say(time, Reply::Handshake { version_matches: asked == version, version, model_matches, model });
        }
        let Some(told) = self.told else { return };
        match function {
            "JP" => self.line.say(time, Reply::Positions(reported_deg)),
            "JC" => {
                self.homing = Homing::new(fork, self.setup.model, told, rest);
                if self.homing.is_none() {
                    self.line.say(time, Reply::Error("Invalid calibration sequence."));
                }
            }
            "MT" | "MV" | "RE" => {
                match function {
                    "MT" => self.move_to(time, fork, told, rest),
                    "MV" => self.run_for_ever(time, rest),
                    _ if self.button_down => {}
                    _ => {
                        self.stopped = false;
                        self.steppers.iter_mut().for_each(Stepper::stop_dead);
                    }
                }
                self.line.say(time, Reply::Stop(self.stopped));
            }
            _ => {}
        }
    }

    /// From a missing letter on, every number is zero.
    fn numbers(&mut self, time: Duration, text: &str) -> Degrees {
        let mut numbers = [0.0; JOINTS];
        for (letter, number) in ('A'..='F').zip(&mut numbers) {
            let Some((_, rest)) = text.split_once(letter) else {
                self.line.say(time, Reply::Error(&format!("panic, missing joint {letter}")));
                break;
            };
            let end = rest.find(|next: char| !matches!(next, '0'..='9' | '.' | '-')).unwrap_or(rest.len());
            *number = (1..=end).rev().find_map(|end| rest[..end].parse().ok()).unwrap_or(0.0);
        }
        numbers
    }

    fn move_to(&mut self, time: Duration, fork: Fork, told: Model, text: &str) {
        let goals_deg = self.numbers(time, text);
        if goals_deg.iter().any(|&goal| goal > MAX_GOAL_DEG) {
            return self.line.say(time, Reply::Error("panic, joint value out of range"));
        }
        let limits_deg = told.limits_deg();
        for (joint, (stepper, goal_deg)) in self.steppers.iter_mut().zip(goals_deg).enumerate() {
            // The first joint's encoder counts backward.
            let direction = if joint == 0 { -1.0 } else { 1.0 };
            stepper.aim(if fork == Fork::Annin { direction * (goal_deg - limits_deg[joint][0]) } else { goal_deg });
        }
    }

    fn run_for_ever(&mut self, time: Duration, text: &str) {
        let speeds_deg_s = self.numbers(time, text);
        self.steppers.iter_mut().zip(speeds_deg_s).for_each(|(stepper, speed_deg_s)| stepper.run_on(speed_deg_s));
    }

    /// It takes the host's word for the model. An MK1's motors turn the other way, but for joint 4's.
    fn take_model(&mut self, model: Model) {
        self.told = Some(model);
        let is_inverted = (model == Model::Mk1) != (self.setup.model == Model::Mk1);
        let microsteps = if self.doubles_mk3_steps && model == Model::Mk3 { 2.0 } else { 1.0 };
        for (joint, (stepper, steps_per_deg)) in self.steppers.iter_mut().zip(model.steps_per_deg()).enumerate() {
            stepper.stop_dead();
            stepper.assume_steps(microsteps * steps_per_deg, is_inverted && joint != 3);
        }
    }
}

impl Board for Ar4Board {
    fn write(&mut self, now: Duration, bytes: &[u8]) {
        /// What USB holds for a board that does not read.
        const MAX_WAITING: usize = 64;
        if !self.troubles.contains(&Some(ServoTrouble::Silent)) {
            self.waiting.extend(self.line.hear(now, bytes));
            self.waiting.truncate(MAX_WAITING);
        }
    }

    fn read(&mut self, now: Duration) -> Vec<u8> {
        self.line.wire.arrived(now)
    }

    fn step(&mut self, now: Duration) {
        let before = std::mem::replace(&mut self.stepped_until, now);
        while self.homing.is_none() && self.waiting.first().is_some_and(|(arrives, _)| *arrives <= now) {
            let (arrives, command) = self.waiting.remove(0);
            self.obey(arrives.max(before), &command);
        }
        for (stepper, trouble) in self.steppers.iter_mut().zip(self.troubles) {
            // A stepper's driver that has tripped takes no pulses, and says nothing. The gears hold the joint.
            if !self.stopped && !matches!(trouble, Some(ServoTrouble::Overheating | ServoTrouble::Overloaded)) {
                stepper.run(now.saturating_sub(before).as_secs_f64());
            }
        }
        let elapsed_s = now.saturating_sub(before).as_secs_f64();
        let ended = self.homing.as_mut().and_then(|homing| homing.step(&mut self.steppers, elapsed_s));
        if let Some(reply) = ended.filter(|_| !self.hangs) {
            self.homing = None;
            self.line.say(now, reply);
        }
    }

    /// The joints share one board, so all fall silent or restart together. A restart forgets the homing.
    fn set_trouble(&mut self, id: u8, trouble: Option<ServoTrouble>) {
        let Some(joint) = self.joint(id) else { return };
        self.troubles[joint] = trouble;
        if trouble == Some(ServoTrouble::Rebooted) {
            (self.told, self.homing) = (None, None);
            for stepper in &mut self.steppers {
                stepper.stop_dead();
                stepper.origin_deg = stepper.shaft_deg;
            }
        }
    }
}

impl Motors for Ar4Board {
    fn pull(&self, servo: &Servo) -> Option<Pull> {
        Some(Pull::rigid(self.steppers[self.joint(servo.id)?].setpoint_deg() * COUNTS_PER_DEG))
    }

    fn sense(&mut self, id: u8, shaft: Shaft) {
        if let Some(joint) = self.joint(id) {
            self.steppers[joint].shaft_deg = shaft.position_counts / COUNTS_PER_DEG;
        }
    }
}
