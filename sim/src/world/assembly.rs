//! A rig fresh from the workshop: what its owner knows of it, what they got wrong, and the chores that they do.

use std::str::FromStr;
use std::time::Duration;

use arm::{Tool, ToolEnd};
use calibration::Calibration;
use controller::routine::Chore;
use nalgebra::{Translation3, UnitQuaternion, Vector3};
use physics::{STEP_S, TowerWorld};
use rig::{MeasuredSection, Rig, RigError, markers};
use tower::{Cuboid, GRAVITY_M_S2, Pose};

use super::{Setup, World, build_tower, lerobot};
use crate::emulators::{ForceTrouble, ServoTrouble};
use crate::errors::{Dice, Source};
use crate::plant::{ToolBodies, TrueProbe};
use crate::render::{Material, Part, PlacedMarker, Scene};
use crate::scoring::Scorer;
use crate::{Errors, lens};

/// How far a ruler and an eye put the camera and the arm's base from where they were meant to stand.
const RULER_M: f64 = 0.010;
const BY_EYE_DEG: f64 = 5.0;
/// Against the data sheet or the drawing, as shares.
const CELL_SCALE_SD: f64 = 0.1;
const SPRING_SD: f64 = 0.08;
const PRINT_SD: f64 = 0.002;
const PROBE_REACH_SD_M: f64 = 0.000_5;
/// How far from the platter's middle the board is laid.
const BOARD_SD_M: f64 = 0.002;
const PAPER_M: f64 = 0.000_1;
const SHRUNK_PRINT: f64 = 0.96;
const STRAY_ID: u8 = 21;
/// A loose camera nods this fast while anything moves, down to its stop.
const NOD_DEG_S: f64 = 0.05;
const MOST_NOD_DEG: f64 = 3.0;
const SHAKING_M_S: f64 = 0.005;
/// How well the jaws' pads are set with a ruler.
const PADS_SD_M: f64 = 0.000_3;
const ROLLED_TOOL_DEG: [f64; 3] = [180.0, 60.0, -60.0];
const FINGER_N: f64 = 0.4;
const FINGER_STAYS: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    /// The seed chooses which joint.
    ReversedJoint,
    /// The turntable's servo has another id than the rig file's.
    WrongId,
    /// The board alone was printed at 96%.
    SmallBoard,
    /// The board and the tool's cards both were.
    SmallPrint,
    LooseCamera,
    BackwardsCell,
    /// Asked to set the tool level, the owner leaves it rolled. The seed chooses how.
    RolledTool,
}

impl FromStr for Mistake {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const NAMES: [(Mistake, &str); 7] = [
            (Mistake::ReversedJoint, "reversed-joint"),
            (Mistake::WrongId, "wrong-id"),
            (Mistake::SmallBoard, "small-board"),
            (Mistake::SmallPrint, "small-print"),
            (Mistake::LooseCamera, "loose-camera"),
            (Mistake::BackwardsCell, "backwards-cell"),
            (Mistake::RolledTool, "rolled-tool"),
        ];
        let named = NAMES.iter().find(|(_, name)| *name == text).map(|&(mistake, _)| mistake);
        named.ok_or_else(|| format!("choose one of {}", NAMES.map(|(_, name)| name).join(", ")))
    }
}

/// The truth about a rig that its file does not hold, and what its owner is doing to it.
pub(super) struct Assembly {
    /// The rig as it was built, before the errors that each part draws for itself.
    pub built: Rig,
    setup: Setup,
    pub probe: TrueProbe,
    card_scale: f64,
    board_scale: f64,
    platter_from_board: Pose,
    board_is_laid: bool,
    /// `None` for a camera that is tight.
    nod_rad: Option<f64>,
    /// How far from level the owner means to set the tool.
    tool_roll_rad: f64,
    hands: Dice,
    weight_kg: f64,
    pressed_until: Duration,
}

impl Assembly {
    /// A rig that is just as it was drawn.
    pub fn as_drawn(rig: &Rig, setup: &Setup) -> Self {
        let mut dice = Dice::new(setup.seed, Errors::Typical, Source::Board);
        let aside_m = Vector3::new(dice.normal(BOARD_SD_M), dice.normal(BOARD_SD_M), PAPER_M);
        Self {
            built: Rig { measured: None, ..rig.clone() },
            setup: setup.clone(),
            probe: TrueProbe::default(),
            card_scale: 1.0,
            board_scale: 1.0,
            platter_from_board: tower::geometry::upright(aside_m, dice.between(0.0, std::f64::consts::TAU)),
            board_is_laid: false,
            nod_rad: None,
            tool_roll_rad: 0.0,
            hands: Dice::new(setup.seed, setup.errors, Source::Hands),
            weight_kg: 0.0,
            pressed_until: Duration::ZERO,
        }
    }

    fn make(&mut self, mistake: Mistake) {
        let (rig, seed) = (&mut self.built, self.setup.seed);
        match mistake {
            Mistake::ReversedJoint => {
                let joint = seed as usize % rig.arm.joints.len();
                rig.arm.joints[joint].servo.reversed ^= true;
            }
            Mistake::WrongId => rig.turntable.iter_mut().for_each(|table| table.servo.id = STRAY_ID),
            Mistake::SmallBoard => self.board_scale = SHRUNK_PRINT,
            Mistake::SmallPrint => (self.board_scale, self.card_scale) = (SHRUNK_PRINT, SHRUNK_PRINT),
            Mistake::LooseCamera => self.nod_rad = Some(0.0),
            Mistake::BackwardsCell => rig.force.iter_mut().for_each(|force| force.newtons_per_unit *= -1.0),
            Mistake::RolledTool => {
                self.tool_roll_rad = ROLLED_TOOL_DEG[seed as usize % ROLLED_TOOL_DEG.len()].to_radians()
            }
        }
    }
}

impl World {
    /// A rig that has not been calibrated. Its file holds only what a ruler and the parts' boxes tell.
    pub fn as_assembled(planned: &Rig, setup: Setup, mistakes: &[Mistake]) -> Result<Self, RigError> {
        let mut dice = Dice::new(setup.seed, setup.errors, Source::Assembly);
        let mut assembly = Assembly::as_drawn(planned, &setup);
        let mut told = assembly.built.clone();
        if planned.measured.is_none() {
            lerobot::place_zeros(&mut assembly.built, &setup);
        }
        if let Some(force) = &mut assembly.built.force {
            force.newtons_per_unit *= 1.0 + dice.normal(CELL_SCALE_SD);
        }
        assembly.probe.spring_n_per_m *= 1.0 + dice.normal(SPRING_SD);
        assembly.probe.tool_from_tip *= Translation3::new(dice.normal(PROBE_REACH_SD_M), 0.0, 0.0);
        assembly.card_scale += dice.normal(PRINT_SD);
        assembly.board_scale = assembly.card_scale;
        mistakes.iter().for_each(|&mistake| assembly.make(mistake));

        let (mut camera, _) =
            lens::draw(planned.camera.model(), &mut Dice::new(setup.seed, setup.errors, Source::Camera));
        told.camera.intrinsics = lens::by_the_box(&mut camera.intrinsics, &mut dice);
        // A harsh rig has the same owner, with the same ruler.
        let care = dice.scale.min(1.0);
        let (ruler_m, by_eye_rad) = (care * RULER_M, care * BY_EYE_DEG.to_radians());
        let pose = camera.table_from_camera;
        told.camera.position_m = (pose.translation.vector + dice.direction() * ruler_m).into();
        told.camera.orientation = (UnitQuaternion::new(dice.direction() * by_eye_rad) * pose.rotation).coords.into();
        told.arm.base_position_m = (Vector3::from(told.arm.base_position_m) + dice.direction() * ruler_m).into();
        told.arm.base_yaw_rad = tower::geometry::wrap(told.arm.base_yaw_rad + by_eye_rad.copysign(dice.direction().z));
        told.arm.joints.iter_mut().for_each(|joint| joint.droop_rad_per_nm = 0.0);
        Self::build(assembly, told, camera, setup)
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

    /// The rig's owner does what a routine has asked for, at once.
    pub fn do_chore(&mut self, chore: Chore) {
        match chore {
            Chore::PressStop => self.force_board.set_trouble(Some(ForceTrouble::StopPressed)),
            Chore::ReleaseStop => self.force_board.set_trouble(None),
            Chore::SwitchOff | Chore::SwitchOn => {
                let trouble = (chore == Chore::SwitchOff).then_some(ServoTrouble::Silent);
                (0..self.rig.servos().count()).for_each(|servo| self.machine.set_trouble(servo, trouble));
            }
            Chore::PressProbe => self.assembly.pressed_until = self.now + FINGER_STAYS,
            Chore::StandClear => {}
            Chore::SetTool => {
                let Assembly { hands, tool_roll_rad, .. } = &mut self.assembly;
                let care = hands.scale.min(1.0);
                let roll_rad = care * hands.between(-BY_EYE_DEG, BY_EYE_DEG).to_radians();
                let gap_m = Tool::DRAWN.jaws.gap_m(0.0) + hands.normal(PADS_SD_M) / hands.scale.max(1.0);
                self.machine.set_tool(*tool_roll_rad, roll_rad, gap_m);
            }
            Chore::HangWeight { kg } => self.assembly.weight_kg = if kg.is_finite() { kg } else { 0.0 },
            Chore::TakeWeightOff => self.assembly.weight_kg = 0.0,
            Chore::LayBoard => self.set_on_platter((TowerWorld::from_poses(self.tower.size(), []), Vec::new())),
            Chore::BuildTower => self.set_on_platter(build_tower(&self.assembly.built, &self.assembly.setup)),
        }
    }

    /// With no blocks, the board lies there.
    fn set_on_platter(&mut self, (mut tower, homes): (TowerWorld, Vec<tower::PlacedBlock>)) {
        let (platter_from_table, arm) = (self.machine.turntable.pose().inverse(), self.machine.arm.pose());
        self.bodies = ToolBodies::new(&mut tower, &platter_from_table, &arm, self.gap_m(), self.assembly.probe);
        self.assembly.board_is_laid = homes.is_empty();
        self.scorer = Scorer::new(tower.size(), self.assembly.setup.seats(), homes);
        self.tower = tower;
    }

    /// What a finger or a weight adds to the force on the probe.
    pub(super) fn chore_force_n(&self) -> f64 {
        let finger_n = if self.now < self.assembly.pressed_until { FINGER_N } else { 0.0 };
        if self.assembly.weight_kg == 0.0 {
            return finger_n;
        }
        finger_n + self.assembly.weight_kg * GRAVITY_M_S2 * (self.tip(ToolEnd::Probe) * Vector3::x()).z
    }

    pub(super) fn shake_camera(&mut self) {
        let is_shaken = self.machine.turntable.is_turning() || self.tool_speed_m_s.abs() > SHAKING_M_S;
        if let Some(nod_rad) = self.assembly.nod_rad.as_mut().filter(|_| is_shaken) {
            *nod_rad = (*nod_rad + NOD_DEG_S.to_radians() * STEP_S).min(MOST_NOD_DEG.to_radians());
        }
    }

    /// Adds all that was printed, and shows the scene as a camera that has nodded sees it.
    pub(super) fn as_printed_and_seen(&self, mut scene: Scene, table_from_tool: &Pose) -> Scene {
        let Assembly { card_scale, board_scale, platter_from_board, .. } = self.assembly;
        let on = |carrier: Pose| {
            move |marker: perception::live::Marker| PlacedMarker {
                id: marker.id,
                side_m: marker.side_m,
                table_from_marker: carrier * marker.tool_from_marker,
            }
        };
        scene.markers.extend(markers::on_tool(card_scale).map(on(*table_from_tool)));
        if self.assembly.board_is_laid {
            let (pose, half_m) = (scene.platter.pose * platter_from_board, markers::BOARD_HALF_SIDE_M * board_scale);
            let paper = Cuboid::between([-half_m, -half_m, -PAPER_M], [half_m, half_m, 0.0]).moved(&pose);
            scene.parts.push(Part { cuboid: paper, material: Material::Paper });
            scene.markers.extend(markers::on_board(board_scale).map(on(pose)));
        }
        if let Some(nod_rad) = self.assembly.nod_rad {
            // The renderer's camera stands still, so the rig turns the other way about it.
            let camera = self.camera.table_from_camera;
            let turn = camera * Pose::rotation(Vector3::x() * nod_rad) * camera.inverse();
            let cuboids = scene.blocks.iter_mut().chain(scene.parts.iter_mut().map(|part| &mut part.cuboid));
            let markers = scene.markers.iter_mut().map(|marker| &mut marker.table_from_marker);
            let poses = cuboids.map(|cuboid| &mut cuboid.pose).chain(markers).chain([&mut scene.platter.pose]);
            poses.for_each(|pose| *pose = turn * *pose);
        }
        scene
    }
}
