//! The true world, one control period at a time. The player meets it only as bytes and frames.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Duration;

use arm::tool;
use controller::event::{Link, Seat, TICK};
use controller::rig::{BASEBOARD_Z_M, Servo};
use controller::{Rig, RigError};
use nalgebra::Vector3;
use perception::Camera;
use physics::{Sloppiness, TowerWorld, Variation, draw_set};
use tower::{Cuboid, PlacedBlock, Pose, Tower};

use crate::devices::{DynamixelBus, LinkQuality, OpenScale, ServoSetup};
use crate::errors::{Dice, Source};
use crate::mechanics::{Joint, ToolBodies, TrueArm, Turntable};
use crate::person::Person;
use crate::referee::Referee;
use crate::render::{Disc, Look, Material, Part, PlacedMarker, Renderer, Scene};
use crate::{Errors, Score, lens};

/// A frame shows the world as it was 80 ms before.
const CAMERA_DELAY_TICKS: usize = 8;
const PACKET_LOSS: f64 = 0.001;
/// A person waits for the table to have been still this long, which is longer than the robot's pauses while it surveys.
const PERSON_WAITS: Duration = Duration::from_secs(5);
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
}

pub struct World {
    rig: Rig,
    camera: Camera,
    look: Look,
    now: Duration,
    tower: TowerWorld,
    arm: TrueArm,
    jaws: Joint,
    turntable: Turntable,
    bodies: ToolBodies,
    bus: DynamixelBus,
    scale: OpenScale,
    person: Person,
    table_turned_at: Duration,
    referee: Referee,
    /// Oldest first, and never empty.
    scenes: VecDeque<Scene>,
}

impl World {
    pub fn new(rig: &Rig, setup: Setup) -> Result<Self, RigError> {
        let Setup { seed, errors, .. } = setup;
        let mut dice = Dice::new(seed, errors, Source::Arm);
        let arm = TrueArm::new(rig, &mut dice)?;
        let jaws = Joint::new(rig.jaws.servo, 0.0, &mut dice);
        let turntable = Turntable::new(rig.turntable.servo, &mut Dice::new(seed, errors, Source::Turntable));
        let (camera, calibrated) = lens::draw(rig.camera.model(), &mut Dice::new(seed, errors, Source::Camera));
        let mut rig = rig.clone();
        rig.camera.intrinsics = calibrated;
        if errors == Errors::None {
            describe_as_perfect(&mut rig);
        }

        let (mut tower, homes) = build_tower(&rig, &setup);
        let bodies = ToolBodies::new(&mut tower, &turntable.pose().inverse(), &arm.pose(), tool::jaws_gap_m(0.0));
        let link = |baud| LinkQuality { baud, loss: PACKET_LOSS * errors.scale().min(1.0) };
        let joints = arm.joints.iter().chain([&jaws, &turntable.joint]);
        let servos = joints.flat_map(|joint| servo_setups(joint, joint.servo == rig.jaws.servo)).collect();
        let players = if setup.players.is_empty() { vec![Seat::Robot] } else { setup.players };
        let mut world = Self {
            camera,
            look: Look { seed, noise: errors.scale(), baseboard_z_m: BASEBOARD_Z_M, block_size: tower.size() },
            now: Duration::ZERO,
            bus: DynamixelBus::new(servos, link(rig.arm.baud), seed),
            scale: OpenScale::new(errors.scale(), link(rig.force.baud), seed),
            person: Person::new(seed),
            table_turned_at: Duration::ZERO,
            referee: Referee::new(tower.size(), players, homes),
            scenes: VecDeque::new(),
            rig,
            tower,
            arm,
            jaws,
            turntable,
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
        self.now += TICK;
        self.bus.step(self.now);
        self.arm.step(&mut self.bus);
        self.jaws.step(&mut self.bus, 0.0, true);
        self.tower.set_platter_motion(self.turntable.step(&mut self.bus));
        let gap_m = tool::jaws_gap_m(self.jaws.link_rad());
        self.bodies.follow(&mut self.tower, &self.turntable.pose().inverse(), &self.arm.pose(), gap_m);
        self.step_person();
        self.tower.step();

        self.scale.sense(self.now, self.bodies.probe_force_n(&self.tower));
        let touched = !self.person.is_done() || self.bodies.touches_something(&self.tower);
        self.referee.watch(self.now, &self.tower.poses(), touched);
        self.scenes.push_back(self.scene_now());
        if self.scenes.len() > CAMERA_DELAY_TICKS + 1 {
            self.scenes.pop_front();
        }
    }

    /// Bytes from the host. The load cell's board ignores them.
    pub fn write(&mut self, link: Link, bytes: &[u8]) {
        if link == Link::Arm {
            self.bus.write(self.now, bytes);
        }
    }

    /// The bytes that have reached the host.
    pub fn read(&mut self, link: Link) -> Vec<u8> {
        match link {
            Link::Arm => self.bus.read(self.now),
            Link::Force => self.scale.read(self.now),
        }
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
        self.referee.score()
    }

    /// Runs on until the last move has stood its time, or the tower has fallen.
    pub fn settle(&mut self) {
        while self.referee.is_counting() {
            self.step();
        }
    }

    /// The true blocks, in the table frame.
    pub fn blocks(&self) -> Vec<Cuboid> {
        let table_from_platter = self.turntable.pose();
        (0..self.tower.blocks().len()).map(|block| self.tower.cuboid(block).moved(&table_from_platter)).collect()
    }

    fn step_person(&mut self) {
        if self.turntable.is_turning() {
            self.table_turned_at = self.now;
        }
        let may_begin = self.referee.next_up() == Some(Seat::Human) && self.now > self.table_turned_at + PERSON_WAITS;
        if may_begin && self.person.is_done() {
            self.person.begin_turn(&self.tower, &self.referee.slots());
        }
        self.person.step(&mut self.tower, &self.turntable.pose());
    }

    fn scene_now(&self) -> Scene {
        let (arm, table_from_platter, platter) = (self.arm.pose(), self.turntable.pose(), self.tower.platter());
        let tool = arm.table_from_tool;
        let stand = |top_m: Vector3<f64>, half_m: f64| {
            Cuboid::between(
                [top_m.x - half_m, top_m.y - half_m, BASEBOARD_Z_M],
                [top_m.x + half_m, top_m.y + half_m, top_m.z],
            )
        };
        let pedestal = stand(Vector3::z() * -platter.thickness_m, platter.pedestal_radius_m);
        let riser = stand(self.rig.arm.base_position_m.into(), RISER_HALF_WIDTH_M);

        let mut parts = Vec::new();
        let mut add = |material, cuboids: &mut dyn Iterator<Item = Cuboid>| {
            parts.extend(cuboids.map(|cuboid| Part { cuboid, material }))
        };
        add(Material::Plastic, &mut [pedestal, riser].into_iter().chain(tool::body().map(|part| part.moved(&tool))));
        add(Material::Metal, &mut arm.links.into_iter());
        add(Material::Paper, &mut tool::cards().into_iter().map(|card| card.moved(&tool)));
        add(Material::Plastic, &mut self.bodies.sprung_parts(&self.tower).map(|part| part.moved(&table_from_platter)));
        parts.extend(self.person.parts());
        let place = |(id, marker): (u32, Pose)| PlacedMarker {
            id,
            side_m: tool::MARKER_SIDE_M,
            table_from_marker: tool * marker,
        };
        Scene {
            blocks: self.blocks(),
            platter: Disc { pose: table_from_platter, radius_m: platter.radius_m, thickness_m: platter.thickness_m },
            parts,
            markers: tool::markers().map(place).collect(),
        }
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

/// The rig file of an arm without droop or dead bands must not promise any.
fn describe_as_perfect(rig: &mut Rig) {
    for joint in &mut rig.arm.joints {
        joint.droop_rad_per_nm = 0.0;
    }
    let joints = rig.arm.joints.iter_mut().map(|joint| &mut joint.servo);
    for servo in joints.chain([&mut rig.jaws.servo, &mut rig.turntable.servo]) {
        servo.dead_band_counts = 0;
    }
}

/// A joint's servo and its twin, set up as the maker's software leaves them.
fn servo_setups(joint: &Joint, pwm_mode: bool) -> impl Iterator<Item = ServoSetup> + use<> {
    let (Servo { id, model, clockwise, .. }, position_counts) = (joint.servo, joint.counts());
    let setup = move |id, secondary_id: Option<u8>| ServoSetup {
        id,
        model,
        secondary_id,
        reversed: clockwise != secondary_id.is_some(),
        position_counts,
        pwm_mode,
    };
    std::iter::once(setup(id, None)).chain(joint.servo.twin_id.map(|twin| setup(twin, Some(id))))
}
