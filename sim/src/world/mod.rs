//! The true world, one control period at a time. The player meets it only as bytes and frames.

mod assembly;
mod lerobot;
mod people;
#[cfg(test)]
mod tests;
mod trouble;

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use arm::{Tool, ToolEnd};
use nalgebra::Vector3;
use perception::Camera;
use physics::{Sloppiness, TowerWorld, Variation, draw_set};
use rig::{BASEBOARD_Z_M, Link, Rig, RigError, TICK};
use tower::{Cuboid, PlacedBlock, Pose, Seat, Tower};

use crate::emulators::ForceBoard;
use crate::errors::{Dice, Source};
use crate::faults::{Faults, NoisyLine};
use crate::person::Person;
use crate::plant::{Machine, ToolBodies, describe_as_perfect};
use crate::render::{Disc, Look, Material, Part, Renderer, Scene};
use crate::scoring::Scorer;
use crate::{Errors, Fault, FaultKind, Score, lens};
use assembly::Assembly;
pub use assembly::Mistake;
pub use lerobot::EXAMPLE_LEROBOT;

/// A frame shows the world as it was 80 ms before.
const CAMERA_DELAY_TICKS: usize = 8;
/// The riser under the arm.
const RISER_HALF_WIDTH_M: f64 = 0.06;

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub seed: u64,
    pub errors: Errors,
    /// The robot alone, if empty.
    pub players: Vec<Seat>,
    /// A tower to go on from, in place of a new one. Its blocks are drawn from the seed.
    pub start: Option<Tower>,
    pub faults: Vec<Fault>,
}

impl Setup {
    fn seats(&self) -> Vec<Seat> {
        if self.players.is_empty() { vec![Seat::Robot] } else { self.players.clone() }
    }
}

pub struct World {
    /// As the player is told it.
    rig: Rig,
    assembly: Assembly,
    camera: Camera,
    look: Look,
    now: Duration,
    tower: TowerWorld,
    machine: Machine,
    bodies: ToolBodies,
    force_board: ForceBoard,
    person: Person,
    table_turned_at: Duration,
    scorer: Scorer,
    faults: Faults,
    /// Toward the devices and from them, for each port.
    lines: HashMap<Link, [NoisyLine; 2]>,
    obstacle_x_m: Option<f64>,
    /// Toward the tower.
    tool_speed_m_s: f64,
    /// Oldest first, and never empty.
    scenes: VecDeque<Scene>,
}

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

    fn build(assembly: Assembly, mut rig: Rig, camera: Camera, setup: Setup) -> Result<Self, RigError> {
        let Setup { seed, errors, .. } = setup;
        let machine = Machine::new(&assembly.built, seed, errors)?;
        if errors == Errors::None {
            describe_as_perfect(&mut rig);
        }

        let (mut tower, homes) = build_tower(&rig, &setup);
        let (platter_from_table, arm) = (machine.turntable.pose().inverse(), machine.arm.pose());
        let bodies = ToolBodies::new(&mut tower, &platter_from_table, &arm, machine.gap_m(), assembly.probe);
        let players = setup.seats();
        let mut world = Self {
            camera,
            look: Look { seed, noise: errors.scale(), baseboard_z_m: BASEBOARD_Z_M, block_size: tower.size() },
            now: Duration::ZERO,
            force_board: ForceBoard::new(
                assembly.built.force.as_ref().expect("the machine requires every part"),
                errors,
                seed,
            ),
            person: Person::new(seed),
            table_turned_at: Duration::ZERO,
            scorer: Scorer::new(tower.size(), players, homes),
            faults: Faults::new(setup.faults, seed),
            lines: HashMap::new(),
            obstacle_x_m: None,
            tool_speed_m_s: 0.0,
            scenes: VecDeque::new(),
            rig,
            assembly,
            tower,
            machine,
            bodies,
        };
        world.scenes.push_back(world.scene_now());
        Ok(world)
    }

    /// The rig file that the player is given.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    /// Lets one [`TICK`] pass.
    pub fn step(&mut self) {
        for link in self.rig.ports().iter().map(|port| port.link).filter(|&link| link != Link::Force) {
            if let Some([outward, _]) = self.lines.get_mut(&link) {
                self.machine.write(link, self.now, &outward.arrived(self.now));
            }
        }
        self.now += TICK;
        self.step_faults();
        let tool_before = self.machine.arm.pose().table_from_tool;
        self.tower.set_platter_motion(self.machine.step(self.now));
        self.time_tool(&tool_before);
        self.shake_camera();
        let gap_m = self.gap_m();
        self.bodies.follow(&mut self.tower, &self.machine.turntable.pose().inverse(), &self.machine.arm.pose(), gap_m);
        self.step_person();
        self.tower.step();

        self.force_board.sense(self.now, self.probe_force_n());
        let touched = !self.person.is_done() || self.bodies.touches_something(&self.tower);
        self.scorer.watch(self.now, &self.tower.poses(), touched);
        self.scenes.push_back(self.scene_now());
        if self.scenes.len() > CAMERA_DELAY_TICKS + 1 {
            self.scenes.pop_front();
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
        let bytes = if link == Link::Force { self.force_board.read(now) } else { self.machine.read(link, now) };
        self.send(link, 1, bytes).arrived(now)
    }

    /// Where an end of the tool really is.
    pub fn tip(&self, end: ToolEnd) -> Pose {
        let tool_from_tip =
            if end == ToolEnd::Probe { self.assembly.probe.tool_from_tip } else { Tool::DRAWN.tool_from_tip(end) };
        self.machine.arm.pose().table_from_tool * tool_from_tip
    }

    /// The true force on the probe.
    pub fn probe_force_n(&self) -> f64 {
        self.bodies.probe_force_n(&self.tower) + self.obstacle_force_n() + self.chore_force_n()
    }

    pub fn is_tool_touching(&self) -> bool {
        self.bodies.touches_something(&self.tower)
    }

    /// The block that fell first, and the slot that it fell from.
    pub fn first_fallen(&self) -> Option<tower::Slot> {
        self.scorer.first_fallen
    }

    /// Where the camera really is, for scoring what was seen through it.
    pub fn true_camera(&self) -> Pose {
        self.camera.table_from_camera
    }

    /// A new renderer for the true camera.
    pub fn renderer(&self) -> Renderer {
        Renderer::new(self.camera, self.look)
    }

    /// What a frame that is delivered now shows.
    pub fn scene(&self) -> Scene {
        self.scenes[0].clone()
    }

    pub fn score(&self) -> Score {
        self.scorer.score()
    }

    /// Runs on until the last move has stood its time, or the tower has fallen.
    pub fn settle(&mut self) {
        while self.scorer.is_counting() {
            self.step();
        }
    }

    /// The true blocks, in the table frame.
    pub fn blocks(&self) -> Vec<Cuboid> {
        let table_from_platter = self.machine.turntable.pose();
        (0..self.tower.blocks().len()).map(|block| self.tower.cuboid(block).moved(&table_from_platter)).collect()
    }

    fn send(&mut self, link: Link, direction: usize, bytes: Vec<u8>) -> &mut NoisyLine {
        let bytes = if self.unplugged() == Some(link) { Vec::new() } else { bytes };
        let noise = self.has_fault(FaultKind::BadPackets).then_some(&mut self.faults.random);
        let line = &mut self.lines.entry(link).or_default()[direction];
        line.send(self.now, bytes, noise);
        line
    }

    fn scene_now(&self) -> Scene {
        let (arm, table_from_platter, platter) =
            (self.machine.arm.pose(), self.machine.turntable.pose(), self.tower.platter());
        let tool = arm.table_from_tool;
        let stand = |top_m: Vector3<f64>, half_m: f64| {
            Cuboid::between(
                [top_m.x - half_m, top_m.y - half_m, BASEBOARD_Z_M],
                [top_m.x + half_m, top_m.y + half_m, top_m.z],
            )
        };
        let pedestal = stand(Vector3::z() * -platter.thickness_m, platter.pedestal_radius_m);
        let riser = stand(self.assembly.built.arm.base_position_m.into(), RISER_HALF_WIDTH_M);

        let mut parts = Vec::new();
        let mut add = |material, cuboids: &mut dyn Iterator<Item = Cuboid>| {
            parts.extend(cuboids.map(|cuboid| Part { cuboid, material }))
        };
        add(
            Material::Plastic,
            &mut [pedestal, riser].into_iter().chain(Tool::DRAWN.body().map(|part| part.moved(&tool))),
        );
        add(Material::Metal, &mut arm.links.into_iter());
        add(Material::Paper, &mut Tool::DRAWN.cards().into_iter().map(|card| card.moved(&tool)));
        add(Material::Plastic, &mut self.bodies.sprung_parts(&self.tower).map(|part| part.moved(&table_from_platter)));
        parts.extend(self.person.parts().into_iter().chain(self.stray_hand()));
        let scene = Scene {
            blocks: self.blocks(),
            platter: Disc { pose: table_from_platter, radius_m: platter.radius_m, thickness_m: platter.thickness_m },
            parts,
            markers: Vec::new(),
        };
        self.as_printed_and_seen(scene, &tool)
    }
}

/// The tower, and each block's slot and pose in it.
fn build_tower(rig: &Rig, setup: &Setup) -> (TowerWorld, Vec<PlacedBlock>) {
    let set = rig.blocks();
    let (world, slots): (_, Vec<_>) = if let Some(start) = &setup.start {
        let set = tower::BlockSet { count: start.blocks.len(), ..set };
        let blocks = draw_set(set, Variation::draw(set.size, setup.seed), setup.seed);
        let world = TowerWorld::stacked(blocks, &Tower { size: set.size, blocks: start.blocks.clone() });
        (world, start.blocks.iter().map(|block| block.slot).collect())
    } else {
        let sloppiness = if setup.errors == Errors::None { Sloppiness::NONE } else { Sloppiness::TYPICAL };
        (TowerWorld::build(set, setup.seed, sloppiness), (0..set.count).map(TowerWorld::first_slot).collect())
    };
    let homes = slots.into_iter().zip(world.poses()).map(|(slot, pose)| PlacedBlock { slot, pose }).collect();
    (world, homes)
}
