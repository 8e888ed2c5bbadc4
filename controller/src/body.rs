//! What happens every tick, whatever the robot is thinking: read the sensors, advance the motion,
//! pass it through the guard, and watch for hands.

use std::collections::VecDeque;
use std::time::Duration;

use arm::{Arm, Joints, MAX_AXES};
use nalgebra::Vector1;
use perception::Frame;
use perception::live::{Answer, CameraTrouble, Job, SceneState, View};
use tower::{Cuboid, Tower};

use crate::Rig;
use crate::arm_model::ArmModel;
use crate::drivers::{BusState, LoadCell};
use crate::event::{Command, Input, Link, Output, Report, State, TICK};
use crate::guard::{Guard, Senses};
use crate::mailbox::Mailbox;
use crate::motion::Track;
use crate::servos::{Posture, Servos};
use crate::sight::{Feed, watch_region};

/// Motion pauses while a sensor's reading is older than this, and goes on when one comes.
const PAUSE_WHEN_OLDER: Duration = Duration::from_millis(100);
const CAMERA_SILENT_AFTER: Duration = Duration::from_secs(5);
/// An arm or a person passing close to the lens looks like trouble for a moment.
const CAMERA_TROUBLE_AFTER: Duration = Duration::from_secs(3);
/// A hand that has just left often comes back.
const HAND_GONE_AFTER: Duration = Duration::from_secs(1);
/// The servos are holding the arm out all this while, and warming.
const LONGEST_WAIT_FOR_HAND: Duration = Duration::from_secs(120);
const WATCH_PERIOD: Duration = Duration::from_millis(66);
const STATE_PERIOD: Duration = Duration::from_millis(100);
/// From a command to the joint being there.
const SERVO_LAG: Duration = Duration::from_millis(50);
const ARM_BRAKING_S: f64 = 0.1;
/// Blocks start to slide at about four times this deceleration.
const TABLE_BRAKING_S: f64 = 0.3;

/// Why the robot cannot go on with what it was doing.
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    Fault(String),
    Stopped,
    Collapse,
}

pub struct Body {
    rig: Rig,
    pub now: Duration,
    pub mail: Mailbox,
    pub servos: Servos,
    pub load_cell: LoadCell,
    pub model: ArmModel,
    pub arm: Track<MAX_AXES>,
    pub jaws: Track<1>,
    pub table: Track<1>,
    /// The block in the jaws, in the tool frame.
    pub held: Option<Cuboid>,
    /// The tower as believed, in the platter frame.
    pub tower: Tower,
    pub scene: SceneState,
    /// Present while the servos have torque.
    guard: Option<Guard>,
    halt: Option<Halt>,
    force_zero_n: f64,
    /// Recent commands, newest first, reaching back to what the camera now shows.
    history: VecDeque<Posture>,
    lookout: Feed,
    /// When the hand now in view was first and last seen.
    hand: Option<(Duration, Duration)>,
    camera_fine_at: Duration,
    moved_at: Duration,
    state_due_at: Duration,
}

impl Body {
    pub fn new(rig: &Rig, arm: Arm) -> Self {
        Self {
            rig: rig.clone(),
            now: Duration::ZERO,
            mail: Mailbox::default(),
            servos: Servos::new(rig),
            load_cell: LoadCell::for_rig(&rig.force),
            model: ArmModel::new(arm, rig.per_joint(|joint| joint.droop_rad_per_nm)),
            arm: Track::new(ARM_BRAKING_S),
            jaws: Track::new(ARM_BRAKING_S),
            table: Track::new(TABLE_BRAKING_S),
            held: None,
            tower: Tower { size: rig.blocks().size, blocks: Vec::new() },
            scene: SceneState::default(),
            guard: None,
            halt: None,
            force_zero_n: 0.0,
            history: VecDeque::new(),
            lookout: Feed::new(watch_region(&rig.camera.model()), WATCH_PERIOD),
            hand: None,
            camera_fine_at: Duration::ZERO,
            moved_at: Duration::ZERO,
            state_due_at: Duration::ZERO,
        }
    }

    pub fn receive(&mut self, now: Duration, inputs: Vec<Input>) {
        self.now = now;
        for input in inputs {
            match input {
                Input::Bytes { link: Link::Force, bytes } => self.load_cell.receive(now, &bytes),
                Input::Bytes { link, bytes } => self.servos.receive(link, now, &bytes),
                Input::LinkLost { link, cause } => {
                    let port = self.rig.ports().iter().find(|port| port.link == link).map_or("", |port| port.path);
                    self.fault(format!("the port {port} failed: {cause}. Check its cable, then start again."));
                }
                Input::Frame { ticket, frame } => self.mail.deliver_frame(ticket, frame),
                Input::Vision { ticket, answer } => drop(self.mail.answers.insert(ticket, answer)),
                Input::Plan { ticket, decision } => drop(self.mail.decisions.insert(ticket, decision)),
                Input::Command(Command::Stop | Command::Hold) => self.latch(Halt::Stopped),
                Input::Command(_) => {}
            }
        }
        if let BusState::Failed(cause) = self.servos.state() {
            self.fault(cause);
        }
        if let Some(cause) = self.load_cell.problem(now) {
            self.fault(cause);
        }
        if self.mail.camera_silence(now) > CAMERA_SILENT_AFTER {
            self.fault(format!("the camera {} has stopped sending frames. Check its cable.", self.rig.camera.source));
        }
    }

    pub fn actuate(&mut self) {
        if self.guard.is_some() {
            self.watch();
            self.drive();
            self.report_state();
        }
        let packets = self.servos.poll(self.now).into_iter();
        self.mail.outputs.extend(packets.map(|(link, bytes)| Output::Bytes { link, bytes }));
    }

    /// Begins to command the servos, from where they stand.
    pub fn take_control(&mut self) {
        let start = self.servos.measured();
        self.arm.at = start.arm_rad;
        self.jaws.at = Vector1::new(start.jaws_rad);
        self.table.at = Vector1::new(start.table_rad);
        self.force_zero_n = self.load_cell.latest().map_or(0.0, |reading| reading.force_n);
        self.guard = Some(Guard::new(&self.rig, self.model.nominal.clone(), start));
    }

    /// Takes the torque off. The arm must be on its rest.
    pub fn give_up_control(&mut self) {
        self.guard = None;
        self.servos.release();
    }

    pub fn halt(&self) -> Option<&Halt> {
        self.halt.as_ref()
    }

    pub fn fault(&mut self, cause: String) {
        self.latch(Halt::Fault(cause));
    }

    pub fn is_braking(&self) -> bool {
        self.guard.as_ref().is_some_and(Guard::is_braking)
    }

    pub fn is_idle(&self) -> bool {
        self.arm.is_idle() && self.jaws.is_idle() && self.table.is_idle()
    }

    /// How long no servo has been given a new goal.
    pub fn still_for(&self) -> Duration {
        self.now.saturating_sub(self.moved_at)
    }

    pub fn sees_hand(&self) -> bool {
        self.hand.is_some()
    }

    /// A frame that has just arrived, with the robot as it was when the frame was taken.
    pub fn view(&self, frame: Frame) -> View {
        self.viewer()(frame)
    }

    /// [`Self::view`] for use while the mailbox is borrowed.
    pub fn viewer(&self) -> impl FnOnce(Frame) -> View + use<> {
        let then = self.history.back().copied().unwrap_or_default();
        let occluders = self.boxes(&then.arm_rad);
        move |frame| View { frame, table_angle_rad: then.table_rad, occluders }
    }

    /// Boxes around the arm, the tool and any block that it holds.
    pub fn boxes(&self, commanded_rad: &Joints) -> Vec<Cuboid> {
        let mut boxes = self.model.boxes(commanded_rad);
        boxes.extend(self.held.map(|block| block.moved(&self.model.table_from_tool(commanded_rad))));
        boxes
    }

    fn latch(&mut self, halt: Halt) {
        if let Some(guard) = &mut self.guard {
            guard.halt();
        }
        self.halt.get_or_insert(halt);
    }

    fn senses(&self) -> Senses {
        let force = self.load_cell.latest();
        Senses {
            measured: self.servos.measured(),
            measured_age: self.now.saturating_sub(self.servos.measured_at()),
            force_n: force.map_or(0.0, |reading| reading.force_n - self.force_zero_n),
            force_age: self.now.saturating_sub(force.map_or(Duration::ZERO, |reading| reading.at)),
            hand_seen_for: self.hand.map(|(first, _)| self.now.saturating_sub(first)),
        }
    }

    fn drive(&mut self) {
        let senses = self.senses();
        let paused = self.hand.is_some() || senses.measured_age.max(senses.force_age) > PAUSE_WHEN_OLDER;
        self.arm.advance(paused);
        self.jaws.advance(paused);
        self.table.advance(paused);
        let wanted = Posture { arm_rad: self.arm.at, jaws_rad: self.jaws.at.x, table_rad: self.table.at.x };
        let Some(guard) = &mut self.guard else { return };
        self.servos.command(&guard.pass(wanted, &senses));
        if let Some(refusal) = guard.fault() {
            self.halt.get_or_insert_with(|| Halt::Fault(refusal.to_string()));
        }
        let shown_after = Duration::from_secs_f64(self.rig.camera.latency_s) + SERVO_LAG;
        let commanded = self.servos.commanded();
        if self.history.front() != Some(&commanded) {
            self.moved_at = self.now;
        }
        self.history.push_front(commanded);
        self.history.truncate(shown_after.div_duration_f64(TICK) as usize);
    }

    fn watch(&mut self) {
        if self.tower.blocks.is_empty() {
            self.camera_fine_at = self.now;
            return;
        }
        let (view, tower) = (self.viewer(), &self.tower);
        let job_for = |frame| Job::Watch { view: view(frame), tower: tower.clone() };
        let Some(Answer::Scene(scene)) = self.lookout.poll(self.now, &mut self.mail, job_for) else { return };
        self.scene = scene;
        self.note_hand(scene.intruder);
        match scene.trouble {
            None => self.camera_fine_at = self.now,
            Some(_) if self.now.saturating_sub(self.camera_fine_at) < CAMERA_TROUBLE_AFTER => {}
            Some(trouble) => self.fault(String::from(match trouble {
                CameraTrouble::Bumped => "the camera has been moved. Put it back, or correct its pose in the rig file.",
                CameraTrouble::Covered => "the camera is covered, or the light is off. Clear its view.",
                CameraTrouble::Frozen => "the camera repeats one frame. Unplug it and plug it in again.",
            })),
        }
    }

    fn note_hand(&mut self, in_view: bool) {
        let now = self.now;
        self.hand = match self.hand {
            None if in_view => {
                self.mail.report(Report::Doing("keeping still while a hand is near".into()));
                Some((now, now))
            }
            Some((first, _)) if in_view => Some((first, now)),
            hand => hand.filter(|&(_, last)| now.saturating_sub(last) < HAND_GONE_AFTER),
        };
        if !self.is_idle() && self.hand.is_some_and(|(first, _)| now.saturating_sub(first) > LONGEST_WAIT_FOR_HAND) {
            self.fault(
                "something has stayed near the tower for two minutes. Clear it out of the camera's view.".into(),
            );
        }
    }

    fn report_state(&mut self) {
        if self.now < self.state_due_at {
            return;
        }
        self.state_due_at = self.now + STATE_PERIOD;
        let (Senses { measured, force_n, .. }, readings) = (self.senses(), self.servos.readings());
        let state = State {
            joints_rad: measured.arm_rad.as_slice()[..self.rig.arm.joints.len()].to_vec(),
            table_angle_rad: measured.table_rad,
            force_n,
            temperatures_c: readings.iter().map(|reading| reading.temperature_c).collect(),
            voltages_v: readings.iter().map(|reading| reading.voltage_v).collect(),
            arm: self.model.boxes(&self.arm.at),
        };
        self.mail.report(Report::State(state));
    }
}
