//! The Teensy, with either fork of the ROS firmware or the stock sketch. It parses as loosely as the real one.

use std::ops::Range;
use std::time::Duration;

use controller::rig::Servo;
use firmware_proto::ar4::{Degrees, Fork, JOINTS, Model, Reply, SPEED_DEG_S, VERSION};

use super::Line;
use super::stepper::Stepper;
use crate::devices::{Board, LinkQuality, Pull, ServoTrouble, Shaft};

const COUNTS_PER_DEG: f64 = 1000.0;
const HOMING_SPEED_DEG_S: f64 = 12.0;
/// The joints that move in each leg of homing, and whether to their switches or else back to the URDF's zero.
const HOMING_LEGS: [(Range<usize>, bool); 4] = [(0..3, true), (0..3, false), (3..6, true), (3..6, false)];
const HOMING_LEG_TIME: Duration = Duration::from_secs(40);
/// A goal above this is refused. One below its negative is not.
const MAX_GOAL_DEG: f64 = 380.0;
/// Farther than any joint goes.
const ENDLESS_DEG: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sketch {
    Ros { fork: Fork, version: &'static str },
    Stock,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ar4Setup {
    pub sketch: Sketch,
    pub model: Model,
    /// By which [`Board`] knows the joints.
    pub ids: [u8; JOINTS],
    /// The URDF's.
    pub angles_deg: Degrees,
    pub homed: bool,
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
    greeted: bool,
    button_down: bool,
    stopped: bool,
    /// The leg under way, and when it began.
    homing: Option<(usize, Duration)>,
    /// Commands that have not arrived or have not been read, with when they arrive.
    waiting: Vec<(Duration, String)>,
    stepped_until: Duration,
}

impl Ar4Board {
    pub fn new(setup: Ar4Setup, quality: LinkQuality, seed: u64) -> Self {
        let origin_deg = if setup.homed { setup.model.origin_deg() } else { setup.angles_deg };
        let steps_per_deg = setup.model.steps_per_deg();
        Self {
            setup,
            line: Line::new(quality, seed),
            steppers: std::array::from_fn(|at| Stepper::new(setup.angles_deg[at], origin_deg[at], steps_per_deg[at])),
            troubles: [None; JOINTS],
            greeted: false,
            button_down: false,
            stopped: false,
            homing: None,
            waiting: Vec::new(),
            stepped_until: Duration::ZERO,
        }
    }

    /// Presses or releases the arm's own stop button. A press stops the pulses until the host clears it.
    pub fn set_stop_button(&mut self, down: bool) {
        (self.button_down, self.stopped) = (down, self.stopped || down);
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
        match function {
            "ST" => {
                let (asked, model) = rest.strip_prefix('A').and_then(|rest| rest.split_once('B')).unwrap_or_default();
                let model_matches = Model::ALL.iter().any(|known| known.name() == model);
                if model_matches {
                    self.greeted = true;
                    self.steppers.iter_mut().for_each(Stepper::stop_dead);
                }
                let model = if self.greeted { self.setup.model.name() } else { "" };
                self.line
                    .say(time, Reply::Handshake { version_matches: asked == version, version, model_matches, model });
            }
            _ if !self.greeted => {}
            "JP" => self.line.say(time, Reply::Positions(reported_deg)),
            "JC" => self.begin_leg(0, time),
            "MT" | "MV" | "RE" => {
                match function {
                    "MT" => self.move_to(time, fork, rest),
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

    fn move_to(&mut self, time: Duration, fork: Fork, text: &str) {
        let goals_deg = self.numbers(time, text);
        if goals_deg.iter().any(|&goal| goal > MAX_GOAL_DEG) {
            return self.line.say(time, Reply::Error("panic, joint value out of range"));
        }
        let limits_deg = self.setup.model.limits_deg();
        for (joint, (stepper, goal_deg)) in self.steppers.iter_mut().zip(goals_deg).enumerate() {
            // The first joint's encoder counts backward.
            let direction = if joint == 0 { -1.0 } else { 1.0 };
            stepper.aim(if fork == Fork::Annin { direction * (goal_deg - limits_deg[joint][0]) } else { goal_deg });
        }
    }

    fn run_for_ever(&mut self, time: Duration, text: &str) {
        for (speed_deg_s, stepper) in self.numbers(time, text).into_iter().zip(&mut self.steppers) {
            (stepper.target_deg, stepper.top_speed_deg_s) =
                (ENDLESS_DEG.copysign(speed_deg_s), speed_deg_s.abs().min(SPEED_DEG_S));
        }
    }

    fn begin_leg(&mut self, leg: usize, time: Duration) {
        self.homing = HOMING_LEGS.get(leg).map(|_| (leg, time));
        let Some((joints, to_switches)) = HOMING_LEGS.get(leg).cloned() else {
            return self.line.say(time, Reply::Homed([0.0; JOINTS]));
        };
        for (stepper, switch_deg) in
            self.steppers[joints.clone()].iter_mut().zip(&self.setup.model.origin_deg()[joints])
        {
            if to_switches {
                (stepper.target_deg, stepper.top_speed_deg_s) = (*switch_deg, HOMING_SPEED_DEG_S);
            } else {
                (stepper.origin_deg, stepper.target_deg, stepper.top_speed_deg_s) = (*switch_deg, 0.0, SPEED_DEG_S);
            }
        }
    }

    fn go_on_homing(&mut self, now: Duration) {
        let Some((leg, began)) = self.homing else { return };
        if now > began + HOMING_LEG_TIME {
            self.homing = None;
            self.steppers.iter_mut().for_each(Stepper::stop_dead);
            self.line.say(now, Reply::Error("Failed to move to limit switches."));
        } else if self.steppers.iter().all(Stepper::is_still) && !self.troubles.contains(&Some(ServoTrouble::Jammed)) {
            self.begin_leg(leg + 1, now);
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
        self.go_on_homing(now);
    }

    fn pull(&self, servo: &Servo) -> Option<Pull> {
        Some(Pull::rigid(self.steppers[self.joint(servo.id)?].setpoint_deg() * COUNTS_PER_DEG))
    }

    fn sense(&mut self, id: u8, shaft: Shaft) {
        if let Some(joint) = self.joint(id) {
            self.steppers[joint].shaft_deg = shaft.position_counts / COUNTS_PER_DEG;
        }
    }

    /// The joints share one board, so all fall silent or restart together. A restart forgets the homing.
    fn set_trouble(&mut self, id: u8, trouble: Option<ServoTrouble>) {
        let Some(joint) = self.joint(id) else { return };
        self.troubles[joint] = trouble;
        if trouble == Some(ServoTrouble::Rebooted) {
            (self.greeted, self.homing) = (false, None);
            for stepper in &mut self.steppers {
                stepper.stop_dead();
                stepper.origin_deg = stepper.shaft_deg;
            }
        }
    }
}
