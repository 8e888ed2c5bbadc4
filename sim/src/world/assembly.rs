//! A rig fresh from the workshop: what its owner knows of it, and what they got wrong.

use std::str::FromStr;
use std::time::Duration;

use nalgebra::{UnitQuaternion, Vector3};
use perception::Camera;
use rig::{MeasuredSection, Rig};
use tower::Pose;

use super::lerobot;
use super::setup::Setup;
use crate::errors::{Dice, Source};
use crate::plant::TrueTool;
use crate::{Errors, lens};

/// How far a ruler and an eye put the camera and the arm's base from where they were meant to stand.
const RULER_M: f64 = 0.010;
pub(super) const BY_EYE_DEG: f64 = 5.0;
/// Against the data sheet, as a share.
const CELL_SCALE_SD: f64 = 0.1;
/// How far from the platter's middle the board is laid.
const BOARD_SD_M: f64 = 0.002;
pub(super) const PAPER_M: f64 = 0.000_1;
const SHRUNK_PRINT: f64 = 0.96;
const STRAY_ID: u8 = 21;
const ROLLED_TOOL_DEG: [f64; 3] = [180.0, 60.0, -60.0];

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
    pub setup: Setup,
    pub tool: TrueTool,
    pub board_scale: f64,
    pub platter_from_board: Pose,
    pub board_is_laid: bool,
    /// `None` for a camera that is tight.
    pub nod_rad: Option<f64>,
    /// How far from level the owner means to set the tool.
    pub tool_roll_rad: f64,
    pub hands: Dice,
    pub weight_kg: f64,
    pub pressed_until: Duration,
}

impl Assembly {
    /// A rig that is just as it was drawn.
    pub fn as_drawn(rig: &Rig, setup: &Setup) -> Self {
        let mut dice = Dice::new(setup.seed, Errors::Typical, Source::Board);
        let aside_m = Vector3::new(dice.normal(BOARD_SD_M), dice.normal(BOARD_SD_M), PAPER_M);
        Self {
            built: Rig { measured: None, ..rig.clone() },
            setup: setup.clone(),
            tool: TrueTool::as_measured(rig.tool(), &MeasuredSection::as_drawn(&rig.tool())),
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

    pub fn as_measured(rig: &Rig, setup: &Setup) -> Self {
        let tool = TrueTool::as_measured(rig.tool(), &rig.as_built());
        Self { built: rig.clone(), board_scale: tool.print_scale, tool, ..Self::as_drawn(rig, setup) }
    }

    /// With the rig file that its owner writes, and the true camera.
    pub fn by_hand(planned: &Rig, setup: &Setup, mistakes: &[Mistake]) -> (Self, Rig, Camera) {
        let mut dice = Dice::new(setup.seed, setup.errors, Source::Assembly);
        let mut assembly = Self::as_drawn(planned, setup);
        let mut told = assembly.built.clone();
        if planned.measured.is_none() {
            lerobot::place_zeros(&mut assembly.built, setup);
        }
        if let Some(force) = &mut assembly.built.force {
            force.newtons_per_unit *= 1.0 + dice.normal(CELL_SCALE_SD);
        }
        let shrunk = if mistakes.contains(&Mistake::SmallPrint) { SHRUNK_PRINT } else { 1.0 };
        assembly.tool =
            TrueTool::by_hand(planned.tool(), shrunk, &mut Dice::new(setup.seed, setup.errors, Source::Tool));
        assembly.board_scale = assembly.tool.print_scale;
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
        if planned.tool().finger.is_some() {
            // Its owner measures nothing, and sets things down as the manual shows them. The desk gives the base its height.
            told.arm.base_position_m[2] = planned.arm.base_position_m[2];
            camera.table_from_camera = told.camera.model().table_from_camera;
            let built = &mut assembly.built.arm;
            std::mem::swap(&mut built.base_position_m, &mut told.arm.base_position_m);
            std::mem::swap(&mut built.base_yaw_rad, &mut told.arm.base_yaw_rad);
            (told.camera.position_m, told.camera.orientation) = (planned.camera.position_m, planned.camera.orientation);
        }
        told.arm.joints.iter_mut().for_each(|joint| joint.droop_rad_per_nm = 0.0);
        (assembly, told, camera)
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
            // The cards were printed so, and the board with them.
            Mistake::SmallPrint => {}
            Mistake::LooseCamera => self.nod_rad = Some(0.0),
            Mistake::BackwardsCell => rig.force.iter_mut().for_each(|force| force.newtons_per_unit *= -1.0),
            Mistake::RolledTool => {
                self.tool_roll_rad = ROLLED_TOOL_DEG[seed as usize % ROLLED_TOOL_DEG.len()].to_radians()
            }
        }
    }
}
