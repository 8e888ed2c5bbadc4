//! What happens every tick, whatever the robot is thinking: read the sensors, advance the motion,
//! pass it through the guard, and watch for hands.

use std::collections::VecDeque;
use std::time::Duration;

use arm::{Arm, Joints, MAX_AXES};
use calibration::ArmEstimator;
use drivers::{BusState, LoadCell};
use nalgebra::{Vector1, Vector3};
use perception::Frame;
use perception::live::{View, Watched};
use rig::{Link, Rig, Role, TICK};
use tower::Cuboid;

use crate::control::joint_positions::JointPositions;
use crate::control::mailbox::Mailbox;
use crate::control::servos::Servos;
use crate::control::trajectory::Trajectory;
use crate::event::{Command, Devices, Fault, Halt, Input, Output, Refusal, Report, State};
use crate::safety::braking::{Brakes, clearance_m};
use crate::safety::contact::ContactMonitor;
use crate::safety::guard::{Guard, Senses};
use crate::safety::heat::HeatMonitor;
use crate::safety::obstacles::Obstacles;
use crate::safety::scene_monitor::SceneMonitor;

/// Motion pauses while a sensor's reading is older than this, and goes on when one comes.
const PAUSE_WHEN_OLDER: Duration = Duration::from_millis(80);
const CAMERA_SILENT_AFTER: Duration = Duration::from_secs(5);
/// The servos are holding the arm out all this while, and warming.
const LONGEST_WAIT_FOR_HAND: Duration = Duration::from_secs(120);
/// A warm arm may finish its move, but not wait, and not take longer than this.
const WARM_WAIT: Duration = Duration::from_secs(5);
const WARM_WORK: Duration = Duration::from_secs(30);
/// How far things may seem from their places through a camera that was set up by eye: 5° at the tower, and 10 mm.
const MISPLACED_M: f64 = 0.06;
/// Frames may show the arm moving for this long after its last new goal.
const SHOWN_MOVING: Duration = Duration::from_millis(500);
const STATE_PERIOD: Duration = Duration::from_millis(100);
/// A dead stop throws a block round in the pads. This is half of gravity at the tool, and adds 7 mm at its top speed.
const LADEN_BRAKING_RAD_S2: f64 = 12.0;
const JAWS_BRAKING_S: f64 = 0.1;
/// Blocks start to slide at about four times this deceleration.
const TABLE_BRAKING_S: f64 = 0.3;
/// A joint that is this near where it was last sent is taken to be there.
const STILL_HOLDING_RAD: f64 = 0.01;
const SLOWEST_SHARE: f64 = 0.1;
/// An outstretched arm needs over a third of its shoulder's torque just to stay up.
const LEAST_TORQUE_SHARE: f64 = 0.6;
/// People's commands that wait to be heard. Past this, the oldest go.
const MAX_REQUESTS: usize = 16;

pub struct ControlLoop {
    rig: Rig,
    devices: Devices,
    pub now: Duration,
    pub mail: Mailbox,
    pub servos: Servos,
    pub load_cell: LoadCell,
    pub estimator: ArmEstimator,
    pub arm: Trajectory<MAX_AXES>,
    pub jaws: Trajectory<1>,
    pub table: Trajectory<1>,
    pub obstacles: Obstacles,
    pub monitor: SceneMonitor,
    pub heat: HeatMonitor,
    /// What people have asked for, oldest first, apart from stopping.
    pub requests: VecDeque<Command>,
    pub contact: ContactMonitor,
    /// As the camera last read it during a push.
    pub finger_force_n: f64,
    /// The torque has been asked for, and not yet taken off.
    pub is_powered: bool,
    /// The arm is on its way to its rest, which neither heat nor a failed load cell must stop.
    pub is_parking: bool,
    /// The camera has been calibrated, and is thought not to have moved since.
    pub trusts_camera: bool,
    brakes: Option<Brakes>,
    /// Present while the servos are being commanded.
    guard: Option<Guard>,
    halt: Option<Halt>,
    /// Recent commands, newest first, reaching back to what the camera now shows.
    history: VecDeque<JointPositions>,
    moved_at: Duration,
    /// When a joint was last still on its way.
    arriving_at: Duration,
    /// For how long a motion has been kept waiting.
    paused_for: Duration,
    state_due_at: Duration,
}

impl ControlLoop {
    pub fn new(rig: &Rig, arm: Arm, devices: Devices) -> Self {
        let devices = Devices { force: devices.force && rig.force.is_some(), ..devices };
        Self {
            rig: rig.clone(),
            devices,
            now: Duration::ZERO,
            mail: Mailbox::default(),
            servos: Servos::new(rig),
            load_cell: LoadCell::for_rig(rig),
            estimator: ArmEstimator::for_rig(rig, arm),
            arm: Trajectory::new(rig.arm.max_speed_rad_s / rig.arm.max_acceleration_rad_s2)
                .stopping_at(rig.arm.stopping_rad_s2()),
            jaws: Trajectory::new(JAWS_BRAKING_S),
            table: Trajectory::new(TABLE_BRAKING_S),
            obstacles: Obstacles::new(rig),
            monitor: SceneMonitor::new(rig, Duration::ZERO),
            heat: HeatMonitor::default(),
            requests: VecDeque::new(),
            contact: ContactMonitor::default(),
            finger_force_n: 0.0,
            is_powered: false,
            is_parking: false,
            trusts_camera: false,
            brakes: Brakes::of(rig),
            guard: None,
            halt: None,
            history: VecDeque::new(),
            moved_at: Duration::ZERO,
            arriving_at: Duration::ZERO,
            paused_for: Duration::ZERO,
            state_due_at: Duration::ZERO,
        }
    }

    pub fn receive(&mut self, now: Duration, inputs: Vec<Input>) {
        self.now = now;
        for input in inputs {
            match input {
                Input::Bytes { link: Link::Force, bytes } => self.load_cell.receive(now, &bytes),
                Input::Bytes { link, bytes } => self.servos.receive(link, now, &bytes),
                Input::LinkLost { link: Link::Force, .. } if !self.needs_force() => {}
                Input::LinkLost { link, cause } => {
                    let port = self.rig.ports().iter().find(|port| port.link == link).map_or("", |port| port.path);
                    self.fault(Fault::LinkLost { link, port: port.into(), cause });
                }
                Input::Frame { ticket, frame } => self.mail.deliver_frame(ticket, frame),
                Input::Vision { ticket, answer } => drop(self.mail.answers.insert(ticket, answer)),
                Input::Plan { ticket, decision } => drop(self.mail.decisions.insert(ticket, decision)),
                Input::Command(command) => self.obey(command),
            }
        }
        if let Some(reading) = self.load_cell.latest() {
            self.contact.feel(reading.force_n);
        }
        if let Some(cause) = self.device_problem() {
            self.fault(cause);
        }
    }

    pub fn actuate(&mut self) {
        self.watch();
        if self.is_powered {
            self.heat.watch(self.now, || self.servos.readings_by_role().collect());
        }
        if self.guard.is_some() {
            self.drive();
            self.report_state();
        }
        if self.devices.servos {
            self.servos.allow_motion(self.is_clear() && self.halt.is_none());
            let packets = self.servos.poll(self.now).into_iter();
            self.mail.outputs.extend(packets.map(|(link, bytes)| Output::Bytes { link, bytes }));
        }
    }

    /// Whether every device in use has been checked and heard.
    pub fn is_ready(&self) -> bool {
        (!self.devices.servos || self.servos.state() == BusState::Ready)
            && (!self.needs_force() || self.load_cell.latest().is_some())
    }

    /// Begins to command the servos, with the goals that keep them where they stand.
    pub fn take_control(&mut self) {
        let measured = self.servos.measured();
        let last = self.history.front().copied().unwrap_or(measured);
        let keep_or = |last_rad: f64, now_rad: f64| {
            if (last_rad - now_rad).abs() < STILL_HOLDING_RAD { last_rad } else { now_rad }
        };
        self.arm.restart_at(last.arm_rad.zip_map(&measured.arm_rad, keep_or));
        self.jaws.restart_at(Vector1::new(if self.obstacles.held.is_some() {
            last.jaws_rad
        } else {
            measured.jaws_rad
        }));
        self.table.restart_at(Vector1::new(measured.table_rad));
        self.zero_force();
        self.paused_for = Duration::ZERO;
        self.guard = Some(Guard::new(&self.rig, self.estimator.nominal.clone(), self.wanted(), &measured));
    }

    /// Takes the latest reading for the load cell's zero.
    pub fn zero_force(&mut self) {
        self.contact.zero(self.now, self.load_cell.latest().map_or(0.0, |reading| reading.force_n));
    }

    /// Takes the torque off. The arm must be on its rest, or in someone's hands.
    pub fn give_up_control(&mut self) {
        (self.guard, self.is_powered, self.is_parking) = (None, false, false);
        self.heat = HeatMonitor::default();
        self.servos.release();
    }

    /// Clears a fault, and has every device checked afresh. Servos that hold the arm up go on doing so.
    pub fn resume(&mut self) {
        (self.halt, self.guard, self.is_parking, self.moved_at) = (None, None, false, self.now);
        self.servos.recover();
        self.load_cell.recover(self.now);
        self.mail.forget_requests();
        self.finger_force_n = 0.0;
        self.monitor.restart(&self.rig, self.now);
        self.heat = HeatMonitor::default();
    }

    /// Sets the share of its usual speed at which everything moves, and of their torque that the servos next take hold with.
    pub fn slow_to(&mut self, share: f64) {
        let share = if share > SLOWEST_SHARE { share.min(1.0) } else { SLOWEST_SHARE };
        (self.arm.top_rate, self.table.top_rate) = (share, share);
        self.servos.torque_share = share.max(LEAST_TORQUE_SHARE).min(self.rig.torque_share());
    }

    pub fn halt(&self) -> Option<&Halt> {
        self.halt.as_ref()
    }

    pub fn fault(&mut self, fault: Fault) {
        self.hold();
        self.halt.get_or_insert(fault.into());
    }

    /// Names the servo that needs a rest, if one does.
    pub fn too_warm(&self) -> Option<String> {
        self.heat.too_warm.filter(|_| self.is_powered).map(|role| self.rig.servo_name(role).into())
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

    /// How long every joint of the arm has been where it was sent.
    pub fn arrived_for(&self) -> Duration {
        self.now.saturating_sub(self.arriving_at)
    }

    pub fn sees_hand(&self) -> bool {
        self.monitor.hand_seen_for(self.now).is_some()
    }

    /// Whether the camera vouches that no hand is near.
    pub fn is_clear(&self) -> bool {
        self.monitor.vouches(self.now)
    }

    /// Pairs a frame that has just arrived with the robot as it was when the frame was taken.
    pub fn viewer(&self) -> impl FnOnce(Frame) -> View + use<> {
        // An arm that is not being commanded may be moved by hand, or by its own homing.
        let is_limp = self.guard.is_none() && self.devices.servos && self.servos.state() == BusState::Ready;
        let then = if is_limp { Some(self.servos.measured()) } else { self.history.back().copied() };
        let occluders = then.map_or(Vec::new(), |then| self.boxes(&then.arm_rad));
        let table_angle_rad = then.map_or(0.0, |then| then.table_rad);
        move |frame| View { frame, table_angle_rad, occluders }
    }

    /// Boxes around the arm, the tool and any block that it holds.
    pub fn boxes(&self, commanded_rad: &Joints) -> Vec<Cuboid> {
        let mut boxes = self.estimator.boxes(commanded_rad);
        boxes.extend(self.obstacles.held.map(|block| block.moved(&self.estimator.table_from_tool(commanded_rad))));
        boxes
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Stop => {
                self.hold();
                let during_fault = match &self.halt {
                    Some(Halt::Fault(fault)) => **fault != Fault::Held,
                    halt => halt == &Some(Halt::Abandoned),
                };
                self.halt = Some(if during_fault { Halt::Abandoned } else { Halt::Stopped });
            }
            Command::Hold => {
                self.requests.retain(|request| *request != Command::Resume);
                self.fault(Fault::Held);
            }
            request => {
                self.requests.drain(..self.requests.len().saturating_sub(MAX_REQUESTS - 1));
                self.requests.push_back(request);
            }
        }
    }

    fn hold(&mut self) {
        if let Some(guard) = &mut self.guard {
            guard.halt();
        }
    }

    fn needs_force(&self) -> bool {
        self.devices.force && !self.is_parking
    }

    fn device_problem(&self) -> Option<Fault> {
        if self.halt.is_some() {
            return None;
        }
        if self.load_cell.stop_pressed() {
            return Some(Fault::StopButton);
        }
        if let (true, BusState::Failed(fault)) = (self.devices.servos, self.servos.state()) {
            return Some(Fault::Bus(fault));
        }
        if self.mail.camera_silence(self.now) > CAMERA_SILENT_AFTER {
            return Some(Fault::CameraSilent { camera: self.rig.camera.source.clone() });
        }
        let kept_waiting = self.monitor.hand_seen_for(self.now).max(Some(self.paused_for));
        if self.guard.is_some() && kept_waiting > Some(LONGEST_WAIT_FOR_HAND) {
            return Some(Fault::Lingering);
        }
        let is_overdue = self.still_for() > WARM_WAIT || self.now > self.heat.cool_at + WARM_WORK;
        if let Some(servo) = self.too_warm().filter(|_| is_overdue && !self.is_parking) {
            return Some(Fault::Hot { servo });
        }
        let drift =
            self.contact.drift_n(self.now).filter(|_| self.guard.is_some()).map(|drift_n| Fault::Drift { drift_n });
        self.load_cell.problem(self.now).map(Fault::LoadCell).or(drift).filter(|_| self.needs_force())
    }

    fn senses(&self) -> Senses {
        let force = self.load_cell.latest();
        let force_at = if self.needs_force() { force.map_or(Duration::ZERO, |reading| reading.at) } else { self.now };
        Senses {
            measured: self.servos.measured(),
            measured_age: self.now.saturating_sub(self.servos.measured_at()),
            force_n: self.contact.force_n(),
            knock_n: self.contact.knock_n(),
            force_age: self.now.saturating_sub(force_at),
            is_clear: self.is_clear(),
            clearance_m: self.brakes.map_or(f64::INFINITY, |_| self.clearance()(&self.arm.at)),
        }
    }

    /// How far the arm would be from anything that it could hit, at these joints.
    fn clearance(&self) -> impl Fn(&Joints) -> f64 {
        let on_platter = self.obstacles.on_platter();
        move |joints_rad| clearance_m(&self.boxes(joints_rad), &on_platter)
    }

    fn wanted(&self) -> JointPositions {
        JointPositions { arm_rad: self.arm.at, jaws_rad: self.jaws.at.x, table_rad: self.table.at.x }
    }

    fn drive(&mut self) {
        let senses = self.senses();
        let late = senses.measured_age.max(senses.force_age) > PAUSE_WHEN_OLDER;
        let paused = late || self.halt.is_some() || !senses.is_clear;
        self.paused_for = if paused && !self.is_idle() { self.paused_for + TICK } else { Duration::ZERO };
        if paused {
            self.jaws.stop_dead();
            // A turntable that may not hear would meet all of its braking as one leap, when it next does.
            let table_heard_at = self.servos.reading(Role::Turntable).map_or(Duration::ZERO, |reading| reading.at);
            if self.now.saturating_sub(table_heard_at) > PAUSE_WHEN_OLDER {
                self.table.stop_dead();
            }
        }
        if self.halt.is_some() {
            self.arm.stop_dead();
        }
        if let (Some(brakes), Some(path), false) = (self.brakes, self.arm.upcoming(), paused) {
            let rate = brakes.safe_rate(&self.estimator.nominal, path, self.clearance());
            self.arm.rate_limit = rate;
        }
        let is_laden = self.obstacles.held.is_some() && !late;
        self.arm.deceleration =
            Some(self.rig.arm.stopping_rad_s2().min(if is_laden { LADEN_BRAKING_RAD_S2 } else { f64::INFINITY }));
        self.arm.advance(paused);
        self.jaws.advance(paused);
        self.table.advance(paused);
        let wanted = self.wanted();
        let Some(guard) = &mut self.guard else { return };
        let approved = guard.pass(wanted, &senses);
        if matches!(guard.fault(), Some(Refusal::Following(_))) {
            self.servos.relax();
        }
        let loads_nm = self.estimator.nominal.link_poses(&approved.posture().arm_rad).gravity_torques_nm();
        self.servos.command(&approved, &loads_nm, !paused && guard.fault().is_none());
        if !self.servos.have_arrived() {
            self.arriving_at = self.now;
        }
        if let Some(refusal) = guard.fault() {
            self.halt.get_or_insert_with(|| Fault::Refused(refusal.clone()).into());
        }
        let shown_after = Duration::from_secs_f64(self.rig.camera.latency_s + self.rig.arm.lag_s);
        let commanded = self.servos.commanded();
        if self.history.front() != Some(&commanded) {
            self.moved_at = self.now;
        }
        self.history.push_front(commanded);
        self.history.truncate((shown_after.div_duration_f64(TICK) as usize).max(1));
    }

    fn watch(&mut self) {
        if !self.devices.camera {
            return;
        }
        let is_misplaced = self.devices.servos && (!self.trusts_camera || self.monitor.expects_bump);
        // What stands still is part of the room, so it need not hide more of it than it must.
        let is_in_doubt = is_misplaced && self.guard.is_some() && self.still_for() < SHOWN_MOVING;
        let is_found = !self.obstacles.tower.blocks.is_empty() && !self.monitor.expects_bump;
        let space = (!is_found).then(|| self.obstacles.swept_by_tower());
        let (view, tower) = (self.viewer(), &self.obstacles.tower);
        let turning_board_m = self.rig.turntable.as_ref().map(|_| self.rig.board().half_m[0]);
        let describe = |frame| {
            let mut view = view(frame);
            if is_in_doubt {
                view.occluders.extend(
                    turning_board_m.map(|half_m| Cuboid::between([-half_m, -half_m, 0.0], [half_m, half_m, 0.0])),
                );
                view.occluders.iter_mut().for_each(|part| part.half_extents_m += Vector3::repeat(MISPLACED_M));
            }
            (view, space.map_or_else(|| Watched::Tower(tower.clone()), Watched::Space))
        };
        if let Some(trouble) = self.monitor.poll(self.now, &mut self.mail, describe) {
            self.fault(trouble);
        }
    }

    fn report_state(&mut self) {
        if self.now < self.state_due_at {
            return;
        }
        self.state_due_at = self.now + STATE_PERIOD;
        let (Senses { measured, force_n, .. }, readings) = (self.senses(), self.servos.readings());
        let commanded = if self.guard.is_some() { self.rig.arm.joints.len() } else { 0 };
        let state = State {
            joints_rad: measured.arm_rad.as_slice()[..self.rig.arm.joints.len()].to_vec(),
            goals_rad: self.arm.at.as_slice()[..commanded].to_vec(),
            table_angle_rad: measured.table_rad,
            force_n: force_n + self.finger_force_n,
            temperatures_c: readings.iter().map(|reading| reading.temperature_c).collect(),
            voltages_v: readings.iter().map(|reading| reading.voltage_v).collect(),
            arm: self.estimator.boxes(&self.arm.at),
        };
        self.mail.report(Report::State(state));
    }
}
