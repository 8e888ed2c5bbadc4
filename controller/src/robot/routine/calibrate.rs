//! `jenga calibrate`: the turntable by a board, the camera and the arm by the tool's markers, and then the probe.

mod zero;

use arm::{Tool, ToolEnd};
use calibration::{ArmEstimator, Calibration, Fit, Scope, Shot, Subject, mean_shift_px};
use nalgebra::Vector3;
use tower::geometry::wrap;

use super::doctor::check_camera_is_tight;
use super::tour::{Care, Leg, Tour};
use super::{Robot, Step, refuse};
use crate::body::Halt;
use crate::routine::{Chore, Finding};

const BOARD_VIEWS: usize = 8;
const BOARD_SWEEP_RAD: f64 = 2.75;
/// Around the platter, for a camera that is 5° off.
const BOARD_VIEW_M: f64 = 0.17;
/// Each is under a millisecond of work.
const FIT_PIECES_A_TICK: usize = 3;
/// Sound fits are several times better.
const WORST_RESIDUAL_PX: f64 = 0.5;
/// The most that a calibrated arm may miss by, unseen: this, and its allowance for play at this distance.
const WORST_ERROR_M: f64 = 0.002;
const PLAY_LEVER_M: f64 = 0.25;

const FIRST: Leg = Leg { end: ToolEnd::Probe, poses: 8, wide: true, care: Care::BY_RULER };
const WITH_PROBE: Leg = Leg { end: ToolEnd::Probe, poses: 16, wide: true, care: Care::FITTED };
const WITH_JAWS: Leg = Leg { end: ToolEnd::Jaws, poses: 18, ..WITH_PROBE };
const PROOF: Leg = Leg { end: ToolEnd::Jaws, poses: 4, wide: false, care: Care::FITTED };
const FOR_CAMERA: Leg = Leg { end: ToolEnd::Probe, poses: 8, wide: true, care: Care::BESIDE_TOWER };

impl Robot {
    pub(super) async fn calibrate(&mut self, weight_kg: f64) -> Step {
        self.until(|body| body.is_ready().then_some(())).await?;
        self.start_on_rest(true).await?;
        self.have_done(Chore::LayBoard).await?;
        self.hold_beside_rest().await?;
        self.progress("1/6  Checking each joint's direction");
        let checked = self.check_joints().await;
        if self.was_refused(&checked) {
            self.lay_back_on_rest().await?;
        }
        checked?;

        // From beside the rest there may be no clear way to any pose.
        self.glide_through([self.rig.park_rad()]);
        self.settle().await?;
        let mut tour = Tour::default();
        let measured = self.measure_rig(&mut tour, weight_kg).await;
        let care = if measured.is_ok() { Care::FITTED } else { Care::BY_RULER };
        self.conclude(measured, &mut tour, care).await?;
        self.found(Finding::Needs(Chore::BuildTower));
        Ok(())
    }

    pub(super) async fn calibrate_camera(&mut self) -> Step {
        self.wake().await?;
        let mut tour = Tour::default();
        let measured = self.measure_camera(&mut tour).await;
        self.conclude(measured, &mut tour, Care::BESIDE_TOWER).await
    }

    async fn check_joints(&self) -> Step {
        self.check_roll(&self.shoot_tool_by_rest().await?)?;
        for joint in 0..self.rig.arm.joints.len() {
            self.check_direction(joint).await?;
        }
        Ok(())
    }

    /// Reports a good result, and parks after a poor one too.
    async fn conclude(&mut self, measured: Step<Calibration>, tour: &mut Tour, care: Care) -> Step {
        if let Ok(calibration) = &measured {
            self.found(Finding::Calibrated(Box::new(calibration.clone())));
        }
        if measured.is_ok() || self.was_refused(&measured) {
            self.end_tour(tour, care).await?;
        }
        measured.map(drop)
    }

    async fn measure_rig(&mut self, tour: &mut Tour, weight_kg: f64) -> Step<Calibration> {
        let mut fit = self.new_fit(Scope::Everything)?;
        let level_force_n = self.mean_force_n(super::touch::AVERAGE_FOR).await?;
        self.set_jaws(Tool::DRAWN.jaws.open_m);
        self.progress("2/6  Finding the turntable's axis");
        let board = self.sweep_board(&mut fit).await?;
        for (line, legs) in [
            ("3/6  Showing the tool to the camera, slowly", &[FIRST][..]),
            ("4/6  Measuring the arm and the lens", &[WITH_PROBE, WITH_JAWS]),
        ] {
            self.progress(line);
            for &leg in legs {
                self.walk(tour, leg).await?.into_iter().for_each(|shot| fit.add(shot));
                check_camera_is_tight(mean_shift_px(&board, &self.shoot_board().await?).map(|shift| shift.norm()))?;
            }
            let calibration = self.solve_fit(&mut fit).await?;
            self.adopt(&calibration)?;
        }

        let mut calibration = fit.result();
        let mut proofs = self.walk(tour, PROOF).await?;
        self.progress("5/6  Measuring the load cell and the probe");
        self.measure_probe(tour, &fit, &mut calibration, weight_kg, level_force_n).await?;
        self.progress("6/6  Trying the result in new poses");
        proofs.extend(self.walk(tour, Leg { end: ToolEnd::Probe, ..PROOF }).await?);
        calibration.measured.error_m = self.judge(&fit, &proofs)?;
        let calibration = calibration.with_true_roll(&self.rig);
        calibration
            .applied_to(&self.rig)
            .check()
            .or_else(|error| refuse(format!("the result cannot be right: {error}")))?;
        Ok(calibration)
    }

    async fn measure_camera(&mut self, tour: &mut Tour) -> Step<Calibration> {
        let mut fit = self.new_fit(Scope::CameraPose)?;
        self.progress("Showing the tool to the camera");
        let shots = self.walk(tour, FOR_CAMERA).await?;
        shots.iter().cloned().for_each(|shot| fit.add(shot));
        let Calibration { camera, residual_px, .. } = self.solve_fit(&mut fit).await?;
        self.judge(&fit, &shots)?;
        Ok(Calibration { camera, residual_px, ..Calibration::of(&self.rig) })
    }

    fn new_fit(&self, scope: Scope) -> Step<Fit> {
        Ok(Fit::new(&self.rig, self.rig.kinematics().map_err(|error| Halt::Fault(error.to_string()))?, scope))
    }

    /// Shows the board all round. Returns the last shot, after which the table stays still.
    async fn sweep_board(&self, fit: &mut Fit) -> Step<Shot> {
        let direction = if self.body().table.at.x > 0.0 { -1.0 } else { 1.0 };
        let (mut shots, mut turned_with_servo) = (Vec::<(f64, Shot)>::new(), 0.0);
        for view in 0..BOARD_VIEWS {
            let angle_rad = direction * BOARD_SWEEP_RAD * (2.0 * view as f64 / (BOARD_VIEWS - 1) as f64 - 1.0);
            self.turn_table(angle_rad);
            shots.extend(Some((angle_rad, self.shoot_board().await?)).filter(|(_, shot)| shot.markers.len() >= 2));
        }
        tracing::debug!(markers = ?Vec::from_iter(shots.iter().map(|(_, shot)| shot.markers.len())), "swept the board");
        for pair in shots.windows(2) {
            let seen_rad = wrap(pair[1].1.board_yaw_rad(&self.camera) - pair[0].1.board_yaw_rad(&self.camera));
            turned_with_servo += seen_rad.sin() * (pair[1].0 - pair[0].0).sin();
        }
        if 2 * shots.len() <= BOARD_VIEWS {
            return refuse(
                "the camera cannot make out the board. Lay it flat and face up on the platter, and check the light, the focus, \
                 and that the whole platter is in the picture.",
            );
        }
        if turned_with_servo < 0.0 {
            let reversed = !self.rig.servo(rig::Role::Turntable).is_some_and(|servo| servo.reversed);
            return refuse(format!("the turntable turns the wrong way. Set `reversed = {reversed}` in its `servo`."));
        }
        shots.into_iter().for_each(|(_, shot)| fit.add(shot));
        self.shoot_board().await
    }

    async fn shoot_board(&self) -> Step<Shot> {
        self.settle_in_view().await?;
        let frame = self.frame(self.around(Vector3::zeros(), BOARD_VIEW_M)).await?;
        let table_rad = self.body().servos.measured().table_rad;
        self.markers_in(frame, Subject::Board { table_rad }).await
    }

    async fn solve_fit(&self, fit: &mut Fit) -> Step<Calibration> {
        self.until(|_| (0..FIT_PIECES_A_TICK).any(|_| fit.advance()).then_some(())).await?;
        let calibration = fit.result();
        tracing::debug!(?calibration, "fitted");
        if !(..WORST_RESIDUAL_PX).contains(&calibration.residual_px) {
            return refuse(format!(
                "the pictures do not fit any one rig: {:.1} pixels are left over. Check that the board and the cards lie flat and \
                 the right way up, that the camera, the tool and the arm's base are tight, and that autofocus is off.",
                calibration.residual_px
            ));
        }
        Ok(calibration)
    }

    /// Goes on with what has been found so far.
    fn adopt(&mut self, calibration: &Calibration) -> Step {
        let rig = calibration.applied_to(&self.rig);
        let arm = rig.check().and_then(|()| rig.kinematics());
        let arm = arm.or_else(|error| refuse(format!("the result cannot be right: {error}")))?;
        self.camera = rig.camera.model();
        self.body().model = ArmEstimator::for_rig(&rig, arm);
        self.body().take_control();
        self.rig = rig;
        Ok(())
    }

    /// How far the tool was from where the arm's model put it: the root of the mean square.
    fn judge(&self, fit: &Fit, shots: &[Shot]) -> Step<f64> {
        let miss_m = |shot: &Shot| {
            let Subject::Tool { commanded_rad, .. } = shot.subject else { return 0.0 };
            self.body().model.table_from_tool(&commanded_rad).inv_mul(&fit.locate(shot)).translation.vector.norm()
        };
        let error_m = (shots.iter().map(|shot| miss_m(shot).powi(2)).sum::<f64>() / shots.len() as f64).sqrt();
        let worst_m = WORST_ERROR_M + PLAY_LEVER_M * self.rig.per_joint(|joint| joint.take_up_rad).max();
        if !(..worst_m).contains(&error_m) {
            return refuse(format!(
                "the arm still misses by {:.1} mm, where {:.1} mm would do. Tighten its base, its servos' horns and the tool, check \
                 that no cable pulls on it, and run the whole of `jenga calibrate`.",
                error_m * 1e3,
                worst_m * 1e3
            ));
        }
        Ok(error_m)
    }
}
