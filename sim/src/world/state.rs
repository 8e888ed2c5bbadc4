//! What the world holds, and the truth that may be read from it.

use std::collections::HashMap;
use std::time::Duration;

use arm::ToolEnd;
use calibration::Calibration;
use perception::Camera;
use rig::{Link, MeasuredSection, Rig};
use tower::{Cuboid, Pose};

use super::assembly::Assembly;
use super::shutter::Shutter;
use crate::emulators::{ForceBoard, ServoPorts};
use crate::faults::{Faults, NoisyLine};
use crate::person::Person;
use crate::plant::{Carrier, HandBodies, Machine, ToolBodies, TowerPhysics};
use crate::render::{Exposure, Look, Renderer, Scene};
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
    /// In place of the own engine.
    pub(super) mujoco: Option<crate::plant::Mujoco>,
    pub(super) bodies: ToolBodies,
    pub(super) hand_bodies: HandBodies,
    pub(super) ports: ServoPorts,
    pub(super) force_board: Option<ForceBoard>,
    /// In a game whose platform people hold.
    pub(super) carrier: Option<Carrier>,
    pub(super) person: Person,
    pub(super) table_turned_at: Duration,
    pub(super) tool_moved_at: Duration,
    /// How long the robot has waited for people to lift its blocks.
    pub(super) lifting_time: Duration,
    pub(super) scorer: Scorer,
    pub(super) faults: Faults,
    /// Toward the devices and from them, for each port.
    pub(super) lines: HashMap<Link, [NoisyLine; 2]>,
    pub(super) obstacle_x_m: Option<f64>,
    /// Toward the tower.
    pub(super) tool_speed_m_s: f64,
    pub(super) shutter: Shutter,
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
        self.machine.arm.pose().table_from_tool * self.assembly.tool.tool_from_tip(end)
    }

    pub fn table_from_tool(&self) -> Pose {
        self.machine.arm.pose().table_from_tool
    }

    /// What the arm's encoders have told the host by now.
    pub fn encoders_rad(&self) -> Vec<f64> {
        self.machine.arm.joints.iter().map(|joint| joint.servo.angle_rad(joint.counts_a_step_ago().round())).collect()
    }

    pub fn is_tool_touching(&self) -> bool {
        self.mujoco.as_ref().map_or_else(|| self.bodies.touches_something(&self.tower), |it| it.is_tool_touching)
    }

    /// Why the world has stopped moving, if it has.
    pub fn failure(&self) -> Option<&str> {
        self.mujoco.as_ref()?.failure.as_deref()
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
    pub fn exposure(&self) -> Exposure {
        self.shutter.exposure(self.now, self.camera.table_from_camera)
    }

    /// The world in the middle of that frame's time.
    pub fn scene(&self) -> Scene {
        self.shutter.scene().clone()
    }

    pub fn score(&self) -> Score {
        self.scorer.score()
    }

    /// The true blocks, in the table frame.
    pub fn blocks(&self) -> Vec<Cuboid> {
        let table_from_platter = self.carried() * self.machine.turntable.pose();
        (0..self.tower.count()).map(|block| self.tower.cuboid(block).moved(&table_from_platter)).collect()
    }

    /// How people have moved the platform, and all that goes on at it.
    pub(super) fn carried(&self) -> Pose {
        self.carrier.as_ref().map_or_else(Pose::identity, Carrier::pose)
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
        let Assembly { ref built, ref tool, .. } = self.assembly;
        let measured = MeasuredSection {
            print_scale: tool.print_scale,
            probe_reach_m: tool.tool_from_tip(ToolEnd::Probe).translation.vector.norm(),
            probe_spring_n_per_m: tool.probe_spring_n_per_m,
            ..MeasuredSection::default()
        };
        Calibration { camera: self.camera, measured, ..Calibration::of(built) }
    }
}
