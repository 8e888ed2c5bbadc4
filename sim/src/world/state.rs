//! What the world holds, and the truth that may be read from it.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use arm::ToolEnd;
use calibration::Calibration;
use perception::Camera;
use rig::{Link, MeasuredSection, Rig};
use tower::{Cuboid, Pose};

use super::assembly::Assembly;
use crate::emulators::{ForceBoard, ServoPorts};
use crate::faults::{Faults, NoisyLine};
use crate::person::Person;
use crate::plant::{Machine, ToolBodies, TowerPhysics};
use crate::render::{Look, Renderer, Scene};
use crate::scoring::{Score, Scorer};

pub struct World {
    /// As the player is told it.
    pub(super) rig: Rig,
    pub(super) assembly: Assembly,
    pub(super) camera: Camera,
    pub(super) look: Look,
    pub(super) now: Duration,
    pub(super) tower: TowerPhysics,
    pub(super) machine: Machine,
    pub(super) bodies: ToolBodies,
    pub(super) ports: ServoPorts,
    pub(super) force_board: ForceBoard,
    pub(super) person: Person,
    pub(super) table_turned_at: Duration,
    pub(super) scorer: Scorer,
    pub(super) faults: Faults,
    /// Toward the devices and from them, for each port.
    pub(super) lines: HashMap<Link, [NoisyLine; 2]>,
    pub(super) obstacle_x_m: Option<f64>,
    /// Toward the tower.
    pub(super) tool_speed_m_s: f64,
    /// Oldest first, and never empty.
    pub(super) scenes: VecDeque<Scene>,
}

impl World {
    /// The rig file that the player is given.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    pub fn now(&self) -> Duration {
        self.now
    }

    /// Where an end of the tool really is.
    pub fn tip(&self, end: ToolEnd) -> Pose {
        let tool_from_tip = if end == ToolEnd::Probe {
            self.assembly.probe.tool_from_tip
        } else {
            self.assembly.built.tool().tool_from_tip(end)
        };
        self.machine.arm.pose().table_from_tool * tool_from_tip
    }

    pub fn is_tool_touching(&self) -> bool {
        self.bodies.touches_something(&self.tower)
    }

    /// The block that fell first, and the slot that it fell from.
    pub fn first_fallen(&self) -> Option<tower::Slot> {
        self.scorer.first_fallen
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

    /// The true blocks, in the table frame.
    pub fn blocks(&self) -> Vec<Cuboid> {
        let table_from_platter = self.machine.turntable.pose();
        (0..self.tower.count()).map(|block| self.tower.cuboid(block).moved(&table_from_platter)).collect()
    }

    pub fn platter_pose(&self) -> Pose {
        self.machine.turntable.pose()
    }

    /// Replaces the rig file that the player is given, as a calibration does. The rig itself stays as it is.
    pub fn hand_over(&mut self, rig: Rig) {
        self.rig = rig;
    }

    /// The true camera, load cell, print and probe, for scoring a calibration. The arm's terms are not filled in.
    pub fn true_calibration(&self) -> Calibration {
        let Assembly { ref built, probe, card_scale, .. } = self.assembly;
        let measured = MeasuredSection {
            print_scale: card_scale,
            probe_reach_m: probe.tool_from_tip.translation.vector.norm(),
            probe_spring_n_per_m: probe.spring_n_per_m,
            ..MeasuredSection::default()
        };
        Calibration { camera: self.camera, measured, ..Calibration::of(built) }
    }
}
