//! The true world, one control period at a time. The player meets it only as bytes and frames.

mod assembly;
mod chores;
#[cfg(test)]
mod framing_tests;
mod lerobot;
mod people;
mod picture;
mod setup;
mod shutter;
mod state;
#[cfg(test)]
mod tests;
mod trouble;

use std::collections::HashMap;
use std::time::Duration;

use perception::Camera;
use rig::{Link, Rig, RigError, TICK};

use crate::emulators::{ForceBoard, ServoPorts};
use crate::errors::{Dice, Part, Source};
use crate::faults::{Faults, NoisyLine};
use crate::person::Person;
use crate::plant::{Engine, HandBodies, Machine, Mujoco, ToolBodies};
use crate::render::Look;
use crate::scoring::Scorer;
use crate::{Errors, FaultKind, lens};
use assembly::Assembly;
pub use assembly::Mistake;
pub use lerobot::EXAMPLE_LEROBOT;
pub use setup::Setup;
use setup::build_tower;
use shutter::Shutter;
pub use state::World;

/// The arm feels a contact a step late, so a larger force than this would make it bounce.
const MOST_REACTION_N: f64 = 5.0;

impl World {
    /// A rig whose file is right to 2 mm and half a degree, as if by a careful person's hand.
    pub fn new(rig: &Rig, setup: Setup) -> Result<Self, RigError> {
        let (camera, calibrated) =
            lens::draw(rig.camera.model(), &mut Dice::new(setup.seed, setup.errors, Source::Camera));
        let assembly = Assembly::as_drawn(rig, &setup);
        let mut told = assembly.built.clone();
        told.camera.intrinsics = calibrated;
        Self::build(assembly, told, camera, setup)
    }

    /// A rig that has not been calibrated. Its file holds only what a ruler and the parts' boxes tell.
    pub fn as_assembled(planned: &Rig, setup: Setup, mistakes: &[Mistake]) -> Result<Self, RigError> {
        let (assembly, told, camera) = Assembly::by_hand(planned, &setup, mistakes);
        Self::build(assembly, told, camera, setup)
    }

    /// A calibrated rig as it was measured. What calibration does not measure is drawn from the seed.
    pub fn twin(rig: &Rig, setup: Setup) -> Result<Self, RigError> {
        Self::build(Assembly::as_measured(rig, &setup), rig.clone(), rig.camera.model(), setup)
    }

    /// The twin with its encoders at these readings, a bare platter, and wires that lose nothing.
    pub fn twin_at(rig: &Rig, joints_rad: &[f64], table_rad: f64) -> Result<Self, RigError> {
        let mut world = Self::twin(rig, Setup { errors: Errors::Only(Part::Joints), ..Setup::default() })?;
        world.machine.put(joints_rad, table_rad);
        world.ports = ServoPorts::new(rig, world.machine.servos(), 0, Errors::None);
        world.restack(None);
        Ok(world)
    }

    fn build(assembly: Assembly, rig: Rig, camera: Camera, setup: Setup) -> Result<Self, RigError> {
        let Setup { seed, errors, .. } = setup;
        let mut machine = Machine::new(&assembly.built, seed, errors)?;
        if setup.engine == Engine::Mujoco && rig.blocks.slant_m != 0.0 {
            return Err(RigError::key(
                "blocks.slant_m",
                "the MuJoCo world has only rectangular blocks. Use --world own.",
            ));
        }
        let mujoco = (setup.engine == Engine::Mujoco).then(|| Mujoco::start(&mut machine)).transpose();
        let mujoco = mujoco.map_err(|cause| RigError::key("--world", cause))?;
        let (mut tower, homes) = build_tower(&rig, &setup);
        let (platter_from_table, arm) = (machine.turntable.pose().inverse(), machine.arm.pose());
        let bodies = ToolBodies::new(&mut tower, &platter_from_table, arm, machine.gap_m(), &assembly.tool);
        let mut person = Person::new(seed, tower.size());
        if setup.opponent == crate::Opponent::Expert {
            person.become_expert(setup.seats().len());
        }
        let hand_bodies = HandBodies::new(&mut tower, &platter_from_table, &person.hard_parts());
        let [noise, light] = [Part::Camera, Part::Light].map(|part| errors.scale(part));
        let players = setup.seats();
        let (block_size, block_count, variant) = (tower.size(), tower.count(), rig.play.variant);
        let look = Look { seed, noise, light, baseboard_z_m: rig.floor_z_m(), block_size, variant, block_count };
        let mut world = Self {
            camera,
            look,
            carrier: None,
            now: Duration::ZERO,
            ports: ServoPorts::new(&assembly.built, machine.servos(), seed, errors),
            force_board: assembly.built.force.as_ref().map(|force| ForceBoard::new(force, errors, seed)),
            person,
            hand_bodies,
            table_turned_at: Duration::ZERO,
            tool_moved_at: Duration::ZERO,
            lifting_time: Duration::ZERO,
            scorer: Scorer::new(tower.size(), players, homes),
            faults: Faults::new(setup.faults, seed),
            lines: HashMap::new(),
            obstacle_x_m: None,
            tool_speed_m_s: 0.0,
            shutter: Shutter::new(seed, errors),
            rig,
            assembly,
            tower,
            machine,
            mujoco,
            bodies,
        };
        world.shutter.keep(world.scene_now());
        Ok(world)
    }

    /// Lets one [`TICK`] pass.
    pub fn step(&mut self) {
        for link in self.rig.ports().iter().map(|port| port.link).filter(|&link| link != Link::Force) {
            if let Some([outward, _]) = self.lines.get_mut(&link) {
                self.ports.write(link, self.now, &outward.arrived(self.now));
            }
        }
        self.now += TICK;
        self.step_faults();
        let tool_before = self.machine.arm.pose().table_from_tool;
        self.ports.step(self.now);
        self.step_bodies();
        self.time_tool(&tool_before);
        self.shake_camera();
        let force_n = self.probe_force_n();
        self.force_board.iter_mut().for_each(|board| board.sense(self.now, force_n));
        let touched = !self.person.is_done() || self.is_tool_touching();
        self.scorer.watch(self.now, &self.tower.poses(), touched);
        self.shutter.keep(self.scene_now());
    }

    fn step_bodies(&mut self) {
        if self.mujoco.is_none() {
            let (tip, force_n) =
                (self.tip(arm::ToolEnd::Probe), self.bodies.probe_force_n(&self.tower) + self.obstacle_force_n());
            let pushed_back_n = match self.assembly.tool.drawn.finger {
                Some(_) => self.platter_pose() * self.bodies.rod_force_n(&self.tower).cap_magnitude(MOST_REACTION_N),
                None => tip * nalgebra::Vector3::x() * -force_n,
            };
            self.machine.arm.step(self.ports.motors(rig::Role::Joint(0)), &pushed_back_n, &tip.translation.vector);
            let moment_nm = self.platter_pose() * self.bodies.probe_moment_nm(&self.tower);
            self.machine.turntable.lean(&moment_nm);
        }
        let mut motion = self.machine.step_servos(&mut self.ports);
        if let Some(carrier) = &mut self.carrier {
            motion.tilt = self.machine.turntable.pose().inverse_transform_vector(&carrier.step());
        }
        self.tower.set_platter_motion(motion);
        let (platter_from_table, gap_m) = (self.platter_pose().inverse(), self.gap_m());
        self.bodies.follow(&mut self.tower, &platter_from_table, self.machine.arm.pose(), gap_m);
        self.step_person();
        match &mut self.mujoco {
            Some(mujoco) => {
                mujoco.step(&mut self.machine, self.ports.motors(rig::Role::Joint(0)), &mut self.tower, &self.bodies)
            }
            None => self.tower.step(),
        }
    }

    /// Bytes from the host, which the next step delivers. The load cell's board ignores them.
    pub fn write(&mut self, link: Link, bytes: &[u8]) {
        if link != Link::Force {
            self.send(link, 0, bytes.to_vec());
        }
    }

    /// The bytes that have reached the host.
    pub fn read(&mut self, link: Link) -> Vec<u8> {
        let now = self.now;
        let bytes = match &mut self.force_board {
            Some(board) if link == Link::Force => board.read(now),
            _ => self.ports.read(link, now),
        };
        self.send(link, 1, bytes).arrived(now)
    }

    /// The true force on the probe.
    pub fn probe_force_n(&self) -> f64 {
        self.bodies.probe_force_n(&self.tower) + self.obstacle_force_n() + self.chore_force_n()
    }

    /// Runs on until the last move has stood its time, or the tower has fallen.
    pub fn settle(&mut self) {
        while self.scorer.is_counting() {
            self.step();
        }
    }

    fn send(&mut self, link: Link, direction: usize, bytes: Vec<u8>) -> &mut NoisyLine {
        let bytes = if self.unplugged() == Some(link) { Vec::new() } else { bytes };
        let noise = self.has_fault(FaultKind::BadPackets).then_some(&mut self.faults.random);
        let line = &mut self.lines.entry(link).or_default()[direction];
        line.send(self.now, bytes, noise);
        line
    }
}
