//! Small frames at 15 Hz of a robot at work, and then of each thing that it must notice.

use std::f64::consts::TAU;

use arm::ToolEnd;
use nalgebra::{Point3, Vector3};
use perception::Region;
use perception::live::{Answer, CameraTrouble, Job, SceneState, View, Watched};
use rand::Rng;
use serde::{Deserialize, Serialize};
use sim::render::{Material, Part};
use tower::geometry::{table_from_platter, upright};
use tower::{Cuboid, Pose, Tower};

use super::eye::Eye;
use super::studio::{BASEBOARD_Z_M, Studio, nudge, rod};

pub const SHRINK: u32 = 4;
/// The tip, while people have their turn.
const PARKED_M: [f64; 3] = [-0.17, 0.0, 0.2];
/// A reach takes a second, from this far out.
const REACH_FRAMES: usize = 15;
const REACH_M: f64 = 0.35;
/// People stand anywhere but behind the arm and the camera: these are their headings from the tower.
const PEOPLE_DEG: std::ops::Range<f64> = -110.0..130.0;
/// An event must be reported within this many frames.
const NOTICE_FRAMES: usize = 8;
/// The size of a child of five, against an adult.
const CHILD: f64 = 0.6;
const GLOVES: [Material; 3] = [Material::Sleeve, Material::Paper, Material::Plastic];
const UNWATCHED_FRAMES: usize = 40;
const BUMP_RAD: std::ops::Range<f64> = 0.004..0.04;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Events {
    pub spectator: bool,
    /// Frames in which only the robot and any spectator moved, and how many of them reported each event.
    pub clean_frames: usize,
    pub false_intruders: usize,
    pub false_fallen_blocks: usize,
    pub false_troubles: usize,
    pub hands: Vec<Hand>,
    /// A still tower was at rest, and a swaying one was not.
    pub rest_read: bool,
    pub fallen_block_seen: bool,
    pub covered_seen: bool,
    pub frozen_seen: bool,
    pub bumped_seen: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hand {
    pub heading_deg: f64,
    pub is_childs: bool,
    pub is_gloved: bool,
    /// It reached for the tool, and not for the tower.
    pub is_for_arm: bool,
    /// Reported by the frame in which it reached the tower.
    pub seen: bool,
    /// Reported in every frame while it stayed there.
    pub held: bool,
    /// No longer reported once it had gone.
    pub cleared: bool,
}

struct Vigil<'a> {
    studio: &'a mut Studio,
    eye: &'a mut Eye,
    believed: &'a Tower,
    events: Events,
}

/// A hand, forearm and sleeve behind fingertips at the origin, pointing along -x. An adult's has a `scale` of 1.
fn arm_parts(pose: &Pose, scale: f64, covering: Material) -> Vec<Part> {
    let piece = |from_m: f64, to_m: f64, y_m: f64, half_width_m: f64, half_height_m: f64, material| Part {
        cuboid: rod(
            Point3::new(from_m, y_m, 0.0) * scale,
            Point3::new(to_m, y_m, 0.0) * scale,
            half_width_m * scale,
            half_height_m * scale,
        )
        .moved(pose),
        material,
    };
    vec![
        piece(0.0, 0.08, -0.015, 0.008, 0.008, covering),
        piece(0.0, 0.08, 0.015, 0.008, 0.008, covering),
        piece(0.06, 0.16, 0.0, 0.04, 0.016, covering),
        piece(0.15, 0.28, 0.0, 0.028, 0.022, Material::Skin),
        piece(0.24, 0.7, 0.0, 0.04, 0.038, Material::Sleeve),
    ]
}

impl Vigil<'_> {
    fn view(&mut self) -> View {
        self.studio.view(Region { shrink: SHRINK, ..self.studio.whole() })
    }

    fn judge(&mut self, view: View) -> SceneState {
        match self.eye.ask(&Job::Watch { view, watched: Watched::Tower(self.believed.clone()), afresh: false }) {
            Answer::Scene(state) => state,
            _ => SceneState::default(),
        }
    }

    fn watch(&mut self) -> SceneState {
        let view = self.view();
        self.judge(view)
    }

    /// The state after a short wait.
    fn wait(&mut self) -> SceneState {
        (0..NOTICE_FRAMES).map(|_| self.watch()).fold(SceneState::default(), |_, latest| latest)
    }

    fn watch_clean(&mut self) {
        let state = self.watch();
        self.events.clean_frames += 1;
        self.events.false_intruders += usize::from(state.intruder);
        self.events.false_fallen_blocks += usize::from(state.fallen_block);
        self.events.false_troubles += usize::from(state.trouble.is_some());
    }

    fn travel(&mut self, tip: Pose, angle_rad: f64, frames: usize) {
        let (from, from_rad) = (self.studio.tip, self.studio.table_angle_rad);
        for frame in 1..=frames {
            let share = frame as f64 / frames as f64;
            self.studio.tip = from.lerp_slerp(&tip, share);
            self.studio.table_angle_rad = from_rad + share * (angle_rad - from_rad);
            self.watch_clean();
        }
    }

    /// Lines a block up, pushes it a third of the way out, withdraws and waits. The belief is not told of the push.
    fn work(&mut self) {
        let (before, slot, from_rad) = (self.studio.tower.clone(), self.studio.any_take(), self.studio.table_angle_rad);
        let end = self.studio.line_up(slot);
        let angle_rad = std::mem::replace(&mut self.studio.table_angle_rad, from_rad);
        self.studio.end = if self.studio.rng.random_bool(0.5) { ToolEnd::Probe } else { ToolEnd::Jaws };
        let back = Pose::translation(-0.1, end.y, end.z);
        self.travel(back, angle_rad, 16);
        self.travel(end.coords.into(), angle_rad, 6);
        for _ in 0..6 {
            self.studio.tip.translation.x += 0.004;
            let pushed = self.studio.tower.blocks.iter_mut().filter(|block| block.slot == slot);
            pushed.for_each(|block| block.pose *= Pose::translation(0.004, 0.0, 0.0));
            self.watch_clean();
        }
        self.travel(back, angle_rad, 6);
        self.travel(back, angle_rad, 8);
        // While the robot takes other frames, a spectator walks on unwatched.
        for _ in 0..self.studio.rng.random_range(0..UNWATCHED_FRAMES) {
            self.studio.view(Region { x_px: 0, y_px: 0, width_px: 1, height_px: 1, shrink: 1 });
        }
        self.studio.tower = before;
    }

    fn hand(&mut self) -> Hand {
        let (top_m, rng) = (self.studio.tower.top_m(), &mut self.studio.rng);
        let heading_deg = rng.random_range(PEOPLE_DEG);
        let (is_childs, is_gloved, is_for_arm) = (rng.random_bool(0.3), rng.random_bool(0.3), rng.random_bool(0.2));
        let covering = if is_gloved { GLOVES[rng.random_range(0..GLOVES.len())] } else { Material::Skin };
        let aim_m = if is_for_arm { PARKED_M.into() } else { Vector3::z() * rng.random_range(0.02..top_m) };
        let touch = Pose::from(aim_m)
            * table_from_platter(heading_deg.to_radians())
            * Pose::translation(0.045, 0.0, 0.0)
            * Pose::rotation(Vector3::y() * -rng.random_range(0.0..0.6))
            * Pose::rotation(Vector3::x() * rng.random_range(-0.8..0.8));
        let mut reach = |frame: usize| {
            let out_m = REACH_M * (1.0 - frame as f64 / REACH_FRAMES as f64);
            self.studio.extras =
                arm_parts(&(touch * Pose::translation(out_m, 0.0, 0.0)), if is_childs { CHILD } else { 1.0 }, covering);
            self.watch().intruder
        };
        let mut reported =
            |frames: &mut dyn Iterator<Item = usize>| frames.map(&mut reach).filter(|&seen| seen).count();
        let seen = reported(&mut (0..=REACH_FRAMES)) > 0;
        let held = reported(&mut std::iter::repeat_n(REACH_FRAMES, REACH_FRAMES)) == REACH_FRAMES;
        reported(&mut (0..REACH_FRAMES).rev().step_by(2));
        self.studio.extras.clear();
        tracing::debug!(heading_deg, is_childs, is_gloved, is_for_arm, seen, self.events.spectator, "a hand");
        Hand { heading_deg, is_childs, is_gloved, is_for_arm, seen, held, cleared: !self.wait().intruder }
    }

    fn rest(&mut self) -> bool {
        let (still, before) = (self.wait().at_rest, self.studio.tower.clone());
        // The top sways 2 mm across the line of sight.
        let sway = Pose::rotation(Vector3::new(1.0, 1.0, 0.0).normalize() * 0.002 / before.top_m());
        self.studio.tower.blocks.iter_mut().for_each(|block| {
            block.pose = {
                let platter = table_from_platter(self.studio.table_angle_rad);
                platter.inverse() * sway * platter * block.pose
            }
        });
        let swaying = !self.watch().at_rest;
        self.studio.tower = before;
        still && swaying
    }

    /// It lands where the camera can see it: on the baseboard beside or behind the pedestal.
    fn fallen_block(&mut self) -> bool {
        let (studio, size) = (&mut *self.studio, self.believed.size);
        let (eye, scene) = (Point3::from(studio.camera.table_from_camera.translation.vector), studio.scene());
        let in_the_way: Vec<_> = scene.parts.iter().map(|part| part.cuboid).chain(scene.blocks).collect();
        let pose = loop {
            let [x_m, y_m] = [(); 2].map(|()| studio.rng.random_range(-0.2..0.2));
            let centre = Vector3::new(x_m, y_m, BASEBOARD_Z_M + size.thickness_m / 2.0);
            let block = Cuboid {
                pose: upright(centre, studio.rng.random_range(0.0..TAU)),
                half_extents_m: size.half_extents_m(),
            };
            let shows = |corner: &Point3<f64>| {
                let pixel = studio.camera.project(corner).filter(|at| (0.0..720.0).contains(&at.x) && at.y < 1280.0);
                pixel.is_some() && !in_the_way.iter().any(|thing| thing.blocks_line(&eye, corner))
            };
            if block.corners().iter().all(shows) {
                break table_from_platter(-studio.table_angle_rad) * block.pose;
            }
        };
        let (before, slot) = (studio.tower.clone(), studio.any_take());
        studio.tower.blocks.iter_mut().filter(|block| block.slot == slot).for_each(|block| block.pose = pose);
        let seen = self.wait().fallen_block;
        self.studio.tower = before;
        seen && !self.wait().fallen_block
    }

    fn troubles(&mut self) {
        let lens = self.studio.camera.table_from_camera;
        let cuboid = Cuboid::between([-0.1, -0.1, 0.02], [0.1, 0.1, 0.03]).moved(&lens);
        self.studio.extras = vec![Part { cuboid, material: Material::Skin }];
        let covered = self.wait().trouble == Some(CameraTrouble::Covered);
        self.studio.extras.clear();
        self.events.covered_seen = covered && self.wait().trouble.is_none();

        let view = self.view();
        let frozen = (0..NOTICE_FRAMES).any(|_| self.judge(view.clone()).trouble == Some(CameraTrouble::Frozen));
        self.events.frozen_seen = frozen && self.watch().trouble.is_none();

        let turn_rad = self.studio.rng.random_range(BUMP_RAD);
        self.studio.renderer.move_camera(lens * nudge(&mut self.studio.rng, 0.001, turn_rad));
        self.events.bumped_seen = self.wait().trouble == Some(CameraTrouble::Bumped);
        self.studio.renderer.move_camera(lens);
    }
}

pub fn trial(studio: &mut Studio, eye: &mut Eye, believed: &Tower, pushes: usize, hands: usize) -> Events {
    let events = Events { spectator: studio.renderer.has_spectator(), ..Events::default() };
    let mut vigil = Vigil { studio, eye, believed, events };
    (0..pushes).for_each(|_| vigil.work());
    vigil.travel(PARKED_M.into(), vigil.studio.table_angle_rad, 10);
    vigil.events.rest_read = vigil.rest();
    vigil.wait();
    vigil.events.hands = (0..hands).map(|_| vigil.hand()).collect();
    vigil.events.fallen_block_seen = vigil.fallen_block();
    vigil.troubles();
    vigil.events
}
