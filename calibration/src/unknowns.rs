//! What the fit may change, and how far each thing is likely to be from the rig file.

use arm::{Arm, Joints};
use nalgebra::{DVector, UnitQuaternion, Vector3};
use perception::live::Marker;
use rig::markers::Board;
use rig::{MeasuredSection, Protocol, Rig};
use tower::Pose;
use tower::geometry::{table_from_platter, upright, wrap};

use super::{Calibration, Subject};

/// By a ruler, and by eye.
const PLACE_SD_M: f64 = 0.015;
const AIM_SD_RAD: f64 = 0.1;
/// A webcam against its box: the focal length and the pixels' aspect as shares, and then k1, k2, p1 and p2.
const FOCAL_SD: f64 = 0.08;
const ASPECT_SD: f64 = 0.001;
const CENTRE_SD_PX: f64 = 15.0;
const DISTORTION_SD: [f64; 4] = [0.1, 0.05, 0.000_5, 0.000_5];
const TILT_SD_RAD: f64 = 0.02;
const ZERO_SD_RAD: f64 = 0.025;
/// An SO-101's zeros come from printed stops, which put them up to 4° out, and its roll's from the eye.
const SWEPT_ZERO_SD_RAD: f64 = 0.06;
/// How far a link sags under the arm's largest torque.
const BEND_SD_RAD: f64 = 0.005;
const STRETCH_SD_M: f64 = 0.000_6;
/// A printer that was told to fit the page.
const PRINT_SD: f64 = 0.04;
const BOARD_SD_RAD: f64 = 0.3;
/// A sheet that was glued on its card by eye: to its right, to its top and out of it, and then about each of those.
const SHEET_SD_M: [f64; 3] = [0.001, 0.001, 0.000_3];
const SHEET_SD_RAD: [f64; 3] = [0.006, 0.006, 0.025];
/// Paper that curls lifts and tilts each marker.
const CURL_SD_M: f64 = 0.000_15;
const CURL_SD_RAD: f64 = 0.012;

/// A finger that was pushed on by hand, and the logarithm of its spring's stiffness.
const MOUNT_SD_M: f64 = 0.003;
const MOUNT_SD_RAD: f64 = 0.05;
const SPRING_SD: f64 = 0.3;
/// What differs from one shot to the next: each joint's backlash, then a shift and a turn of the subject.
pub const WANDERS: usize = 12;
const WANDER_SD_M: f64 = 0.000_15;
const WANDER_SD_RAD: f64 = 0.000_5;
/// Backlash is mostly taken up, and what is left is this share of the rig file's allowance for it.
const BACKLASH_SHARE: f64 = 0.15;
const LEAST_BACKLASH_SD_RAD: f64 = 0.000_4;
const TABLE_BACKLASH_SD_RAD: f64 = 0.01;
const WOBBLE_SD_RAD: f64 = 0.001;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Everything,
    CameraPose,
}

/// Turns numbers that each have a standard deviation of one into a whole rig.
pub struct Unknowns {
    scope: Scope,
    pub start: Calibration,
    pub board_yaw_rad: f64,
    bare: Arm,
    board: Board,
    zero_sd_rad: f64,
    bend_sd_rad_per_nm: f64,
    backlash_sd_rad: f64,
}

/// One estimate of the rig.
pub struct Estimate {
    pub calibration: Calibration,
    pub arm: Arm,
    printed: Vec<Marker>,
    /// None if it lies on the desk, where it is the table frame.
    platter_from_board: Option<Pose>,
    backlash_sd_rad: f64,
}

impl Unknowns {
    pub fn new(rig: &Rig, bare: Arm, scope: Scope) -> Self {
        let start = match scope {
            Scope::Everything => {
                let start = Calibration { measured: MeasuredSection::as_drawn(&bare.tool), ..Calibration::of(rig) };
                if rig.turntable.is_some() { start.squared_up() } else { start }
            }
            Scope::CameraPose => Calibration::of(rig),
        };
        let torque_nm = bare.link_poses(&rig.park_rad()).gravity_torques_nm().amax();
        Self {
            scope,
            start,
            board_yaw_rad: 0.0,
            bare,
            board: rig.board(),
            zero_sd_rad: if rig.arm.protocol == Protocol::Feetech { SWEPT_ZERO_SD_RAD } else { ZERO_SD_RAD },
            bend_sd_rad_per_nm: BEND_SD_RAD / torque_nm.max(0.1),
            backlash_sd_rad: (BACKLASH_SHARE * rig.per_joint(|joint| joint.take_up_rad).max())
                .max(LEAST_BACKLASH_SD_RAD),
        }
    }

    pub fn count(&self) -> usize {
        let mut count = 0;
        self.draw(|_| {
            count += 1;
            0.0
        });
        // The camera's pose is drawn first.
        if self.scope == Scope::CameraPose { 6 } else { count }
    }

    pub fn estimate(&self, values: &DVector<f64>) -> Estimate {
        let mut values = values.iter();
        self.draw(|sd| values.next().map_or(0.0, |value| value * sd))
    }

    /// `next` gives the next unknown for its standard deviation.
    fn draw(&self, mut next: impl FnMut(f64) -> f64) -> Estimate {
        let mut found = self.start.clone();
        let (pose, lens) = (&mut found.camera.table_from_camera, &mut found.camera.intrinsics);
        pose.translation.vector += Vector3::from_fn(|_, _| next(PLACE_SD_M));
        pose.append_rotation_wrt_center_mut(&UnitQuaternion::new(Vector3::from_fn(|_, _| next(AIM_SD_RAD))));

        let zoom = 1.0 + next(FOCAL_SD);
        lens.focal_px = [lens.focal_px[0] * zoom, lens.focal_px[1] * zoom * (1.0 + next(ASPECT_SD))];
        lens.centre_px.iter_mut().for_each(|centre_px| *centre_px += next(CENTRE_SD_PX));
        lens.distortion.iter_mut().zip(DISTORTION_SD).for_each(|(term, sd)| *term += next(sd));

        found.base_position_m[0] += next(PLACE_SD_M);
        found.base_position_m[2] += next(PLACE_SD_M);
        found.base_yaw_rad = wrap(found.base_yaw_rad + next(AIM_SD_RAD));
        let measured = &mut found.measured;
        for (terms, sd) in [
            (&mut measured.base_tilt_rad[..], TILT_SD_RAD),
            (&mut measured.zeros_rad, self.zero_sd_rad),
            (&mut measured.bends_rad_per_nm, self.bend_sd_rad_per_nm),
            (&mut measured.stretches_m, STRETCH_SD_M),
        ] {
            terms.iter_mut().for_each(|term| *term += next(sd));
        }
        measured.print_scale += next(PRINT_SD);
        for card in (0..2).filter(|_| self.scope == Scope::Everything) {
            let sheet = Pose::new(SHEET_SD_M.map(&mut next).into(), SHEET_SD_RAD.map(&mut next).into());
            let curl =
                || Pose::new(Vector3::z() * next(CURL_SD_M), Vector3::new(next(CURL_SD_RAD), next(CURL_SD_RAD), 0.0));
            rig::markers::displace(&self.bare.tool, measured, card, &sheet, curl);
        }
        if self.bare.tool.finger.is_some() {
            measured.mount_shift_m.iter_mut().for_each(|shift_m| *shift_m += next(MOUNT_SD_M));
            measured.mount_turn_rad.iter_mut().for_each(|turn_rad| *turn_rad += next(MOUNT_SD_RAD));
            measured.probe_spring_n_per_m *= next(SPRING_SD).exp();
        }
        let platter_from_board = (self.board == Board::ON_PLATTER).then(|| {
            let board_m = Vector3::new(next(PLACE_SD_M), next(PLACE_SD_M), 0.0);
            upright(board_m, self.board_yaw_rad + next(BOARD_SD_RAD))
        });
        if platter_from_board.is_none() {
            found.base_position_m[1] += next(PLACE_SD_M);
        }
        let table_from_base = upright(found.base_position_m.into(), found.base_yaw_rad);
        Estimate {
            arm: found.measured.corrected(Arm { table_from_base, ..self.bare.clone() }),
            printed: crate::shot::printed(&self.bare.tool, self.board, &found.measured),
            calibration: found,
            platter_from_board,
            backlash_sd_rad: self.backlash_sd_rad,
        }
    }
}

impl Estimate {
    /// The markers while the tool stands so. A finger's carriage sags by its own weight, which shows how stiff its spring is.
    pub fn printed_at(&self, table_from_tool: &Pose) -> Vec<Marker> {
        let spring_n_per_m = self.calibration.measured.probe_spring_n_per_m;
        let sag_m = self.arm.tool.finger.map_or(0.0, |finger| finger.sag_m(table_from_tool, spring_n_per_m));
        let mut printed = self.printed.clone();
        printed
            .iter_mut()
            .filter(|marker| marker.slides)
            .for_each(|marker| marker.tool_from_marker.translation.y += sag_m);
        printed
    }

    /// Where the subject of a shot stands in the table frame.
    pub fn pose(&self, subject: &Subject, wander: &DVector<f64>) -> Pose {
        match subject {
            Subject::Tool { measured_rad, .. } => {
                let bends = Joints::from(self.calibration.measured.bends_rad_per_nm);
                let sag_rad = bends.component_mul(&self.arm.link_poses(measured_rad).gravity_torques_nm());
                let backlash_rad = wander.fixed_rows::<6>(0) * self.backlash_sd_rad;
                let (shift_m, turn_rad) =
                    (wander.fixed_rows::<3>(6) * WANDER_SD_M, wander.fixed_rows::<3>(9) * WANDER_SD_RAD);
                self.arm.link_poses(&(measured_rad + sag_rad + backlash_rad)).table_from_tool
                    * Pose::new(shift_m, turn_rad)
            }
            Subject::Board { table_rad } => {
                let wobble = Pose::rotation(Vector3::new(wander[1], wander[2], 0.0) * WOBBLE_SD_RAD);
                let platter = wobble * table_from_platter(table_rad + wander[0] * TABLE_BACKLASH_SD_RAD);
                self.platter_from_board.map_or(Pose::identity(), |board| platter * board)
            }
        }
    }
}
