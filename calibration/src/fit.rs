//! Fits the camera, the arm and the turntable to all shots at once, by Gauss–Newton.
//!
//! Each shot's own backlash is eliminated as the shot is taken in, so the work comes in pieces of well under a
//! millisecond, and the caller can spread them over control ticks.

use arm::Arm;
use nalgebra::{DMatrix, DVector};
use rig::Rig;
use tower::Pose;

use super::unknowns::{Estimate, Scope, Unknowns, WANDERS};
use super::{Calibration, Shot, Subject};

/// How far a corner is trusted in each pass. It starts loose, since the rig file may be 100 pixels out.
const CORNER_SD_PX: [f64; 9] = [40.0, 10.0, 3.0, 1.0, 0.4, 0.15, 0.1, 0.1, 0.1];
/// A marker that is off by more than this many of those counts for less.
const OUTLIER_SDS: f64 = 4.0;
const NUMBERS_A_MARKER: usize = 8;
/// In standard deviations.
const SLOPE_STEP: f64 = 1e-5;
/// For one shot by itself: how far the tool may be from where the arm puts it, in metres and in radians.
const LOCATE_SDS: [f64; 2] = [0.01, 0.02];
const LOCATE_STEPS: usize = 4;

struct Entry {
    shot: Shot,
    wander: DVector<f64>,
    /// The wander's next step, and how that changes with the step of the unknowns.
    step: Option<(DVector<f64>, DMatrix<f64>)>,
}

/// One pass over the shots.
struct Pass {
    number: usize,
    done: usize,
    /// The present estimate with each unknown nudged.
    nudged: Vec<Estimate>,
    normal: DMatrix<f64>,
    pull: DVector<f64>,
}

pub struct Fit {
    unknowns: Unknowns,
    values: DVector<f64>,
    estimate: Estimate,
    entries: Vec<Entry>,
    pass: Option<Pass>,
}

impl Fit {
    /// `bare` is the arm as the URDF has it.
    pub fn new(rig: &Rig, bare: Arm, scope: Scope) -> Self {
        let unknowns = Unknowns::new(rig, bare, scope);
        let values = DVector::zeros(unknowns.count());
        Self { estimate: unknowns.estimate(&values), unknowns, values, entries: Vec::new(), pass: None }
    }

    pub fn add(&mut self, shot: Shot) {
        let is_board = |entry: &Entry| matches!(entry.shot.subject, Subject::Board { .. });
        if let (Subject::Board { table_rad }, false) = (shot.subject, self.entries.iter().any(is_board)) {
            self.unknowns.board_yaw_rad = shot.board_yaw_rad(&self.estimate.calibration.camera) - table_rad;
            self.estimate = self.unknowns.estimate(&self.values);
        }
        self.entries.push(Entry { shot, wander: DVector::zeros(WANDERS), step: None });
    }

    /// Does the next piece of the work. True once the fit is finished; the next call begins another.
    pub fn advance(&mut self) -> bool {
        let mut pass = self.pass.take().unwrap_or_else(|| self.begin_pass(0));
        if let Some(entry) = self.entries.get_mut(pass.done) {
            entry.step = pass.take_in(&self.estimate, entry);
            pass.done += 1;
            self.pass = Some(pass);
        } else if let Some(step) = pass.normal.cholesky().map(|normal| normal.solve(&pass.pull)) {
            for entry in &mut self.entries {
                if let Some((own, coupling)) = entry.step.take() {
                    entry.wander += own - coupling * &step;
                }
            }
            self.values += step;
            self.estimate = self.unknowns.estimate(&self.values);
            self.pass = (pass.number + 1 < CORNER_SD_PX.len()).then(|| self.begin_pass(pass.number + 1));
        }
        self.pass.is_none()
    }

    pub fn result(&self) -> Calibration {
        let errors = self.entries.iter().map(|entry| errors_px(&self.estimate, &entry.shot, &entry.wander));
        let (sum, count) =
            errors.fold((0.0, 0), |(sum, count), errors| (sum + errors.norm_squared(), count + errors.len()));
        let residual_px = (sum / count.max(1) as f64).sqrt();
        Calibration { residual_px, ..self.estimate.calibration.clone() }
    }

    /// Where the tool is in one shot, by the camera alone.
    pub fn locate(&self, shot: &Shot) -> Pose {
        let (expected, found) =
            (self.estimate.pose(&shot.subject, &DVector::zeros(WANDERS)), &self.estimate.calibration);
        let pose = |twist: &DVector<f64>| {
            expected * Pose::new(twist.fixed_rows::<3>(0) * LOCATE_SDS[0], twist.fixed_rows::<3>(3) * LOCATE_SDS[1])
        };
        let (sd_px, printed) = (CORNER_SD_PX[CORNER_SD_PX.len() - 1], self.estimate.printed_at(&expected));
        let errors = |twist: &DVector<f64>| shot.errors_px(&found.camera, &pose(twist), &printed) / sd_px;
        let mut twist = DVector::zeros(6);
        for _ in 0..LOCATE_STEPS {
            let here = errors(&twist);
            let slopes = slopes(&here, (0..6).map(|axis| errors(&nudge(&twist, axis))));
            let Some(normal) = (slopes.tr_mul(&slopes) + DMatrix::identity(6, 6)).cholesky() else { break };
            twist += normal.solve(&(slopes.tr_mul(&here) - &twist));
        }
        pose(&twist)
    }

    fn begin_pass(&self, number: usize) -> Pass {
        let count = self.values.len();
        let nudged = (0..count).map(|unknown| self.unknowns.estimate(&nudge(&self.values, unknown))).collect();
        Pass { number, done: 0, nudged, normal: DMatrix::identity(count, count), pull: -&self.values }
    }
}

impl Pass {
    fn take_in(
        &mut self,
        estimate: &Estimate,
        Entry { shot, wander, .. }: &Entry,
    ) -> Option<(DVector<f64>, DMatrix<f64>)> {
        let (sd_px, errors) = (CORNER_SD_PX[self.number], errors_px(estimate, shot, wander));
        let weights = DVector::from_fn(errors.len(), |row, _| {
            let own = errors.rows(row - row % NUMBERS_A_MARKER, NUMBERS_A_MARKER);
            1.0 / sd_px.hypot(own.norm() / (NUMBERS_A_MARKER as f64).sqrt() / OUTLIER_SDS)
        });
        let weighed =
            |estimate: &Estimate, wander: &DVector<f64>| errors_px(estimate, shot, wander).component_mul(&weights);
        let here = errors.component_mul(&weights);
        let by_rig = slopes(&here, self.nudged.iter().map(|estimate| weighed(estimate, wander)));
        let by_wander = slopes(&here, (0..WANDERS).map(|part| weighed(estimate, &nudge(wander, part))));

        let own_normal = (by_wander.tr_mul(&by_wander) + DMatrix::identity(WANDERS, WANDERS)).cholesky()?;
        let shared = by_wander.tr_mul(&by_rig);
        let (own, coupling) = (own_normal.solve(&(by_wander.tr_mul(&here) - wander)), own_normal.solve(&shared));
        self.normal += by_rig.tr_mul(&by_rig) - shared.tr_mul(&coupling);
        self.pull += by_rig.tr_mul(&here) - shared.tr_mul(&own);
        Some((own, coupling))
    }
}

fn errors_px(estimate: &Estimate, shot: &Shot, wander: &DVector<f64>) -> DVector<f64> {
    let pose = estimate.pose(&shot.subject, wander);
    shot.errors_px(&estimate.calibration.camera, &pose, &estimate.printed_at(&pose))
}

fn nudge(values: &DVector<f64>, which: usize) -> DVector<f64> {
    let mut nudged = values.clone();
    nudged[which] += SLOPE_STEP;
    nudged
}

/// How much each nudge takes off the errors.
fn slopes(errors: &DVector<f64>, nudged: impl Iterator<Item = DVector<f64>>) -> DMatrix<f64> {
    DMatrix::from_columns(&nudged.map(|there| (errors - there) / SLOPE_STEP).collect::<Vec<_>>())
}
