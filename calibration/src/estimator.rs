//! Where the tool really goes for given encoder readings, learned from the camera by a Kalman filter.
//!
//! The state holds each joint's zero error and bend, the base's pose error, and a "wander" of the
//! tool that stands for backlash and all else unmodelled. Wander fades as the arm moves away, so a
//! sighting fixes the present pose at once, and teaches the lasting terms only what repeats.

use arm::{Arm, Joints};
use nalgebra::{Matrix3, Matrix6, SMatrix, SVector, Translation3, UnitQuaternion, Vector3, Vector6};
use perception::live::ToolSighting;
use rig::Rig;
use tower::{Cuboid, Pose};

const ZERO: usize = 0;
const BEND: usize = 6;
const BASE: usize = 12;
const WANDER: usize = 18;
const BACKLASH: usize = 24;
const STATES: usize = 25;

/// How well a servo horn can be set by eye.
const ZERO_SD_RAD: f64 = 0.012;
/// Beyond what the encoders see.
const BEND_SD_RAD_PER_NM: f64 = 0.003;
const BASE_SD_M: f64 = 0.004;
const BASE_SD_RAD: f64 = 0.008;
/// What calibration leaves of the doubt about zeros and bends. That about the base stays: a survey moves the table frame.
const CALIBRATED_SD_SHARE: f64 = 0.15;
/// Backlash of a quarter degree, at the tool.
const WANDER_SD_M: f64 = 0.0009;
const WANDER_SD_RAD: f64 = 0.003;
/// The travel over which wander is forgotten, and the travel that even a nudge counts for.
const WANDER_FADES_M: f64 = 0.2;
const LEAST_TRAVEL_M: f64 = 0.02;
/// The waist's backlash and its standard deviation, as shares of the rig file's allowance for it.
const BACKLASH_SHARES: [f64; 2] = [0.5, 0.3];
/// A sighting of four markers.
const SIGHTING_SD_M: f64 = 0.000_15;
const SIGHTING_SD_RAD: f64 = 0.002;

pub struct ArmEstimator {
    pub nominal: Arm,
    /// Whether the waist last turned toward smaller angles, against the way in which it was calibrated.
    pub is_waist_reversed: bool,
    state: SVector<f64, STATES>,
    covariance: SMatrix<f64, STATES, STATES>,
    last_seen_m: Vector3<f64>,
}

impl ArmEstimator {
    /// `drawn` is the arm as the URDF has it. A calibrated rig's model starts from what was measured, and is surer of it.
    pub fn for_rig(rig: &Rig, drawn: Arm) -> Self {
        let take_up_rad = rig.per_joint(|joint| joint.take_up_rad).x;
        let Some(measured) = rig.measured else { return Self::new(drawn, take_up_rad) };
        let mut model = Self::new(measured.corrected(drawn), take_up_rad);
        model.state.fixed_rows_mut::<6>(BEND).copy_from(&Joints::from(measured.bends_rad_per_nm));
        model.covariance.fixed_view_mut::<BASE, BASE>(ZERO, ZERO).scale_mut(CALIBRATED_SD_SHARE.powi(2));
        model
    }

    fn new(nominal: Arm, take_up_rad: f64) -> Self {
        let mut sd = SVector::<f64, STATES>::repeat(ZERO_SD_RAD);
        sd.fixed_rows_mut::<6>(BEND).fill(BEND_SD_RAD_PER_NM);
        sd.fixed_rows_mut::<6>(BASE).copy_from(&twist_of(BASE_SD_M, BASE_SD_RAD));
        sd.fixed_rows_mut::<6>(WANDER).copy_from(&twist_of(WANDER_SD_M, WANDER_SD_RAD));
        sd[BACKLASH] = BACKLASH_SHARES[1] * take_up_rad;
        Self {
            nominal,
            is_waist_reversed: false,
            state: SVector::ith(BACKLASH, BACKLASH_SHARES[0] * take_up_rad),
            covariance: SMatrix::from_diagonal(&sd.map(|sd| sd * sd)),
            last_seen_m: Vector3::zeros(),
        }
    }

    pub fn table_from_tool(&self, joints_rad: &Joints) -> Pose {
        let pose = self.base_correction() * self.nominal.link_poses(&self.true_joints(joints_rad)).table_from_tool;
        nudged(&pose, &self.part(WANDER))
    }

    /// Boxes around the links and the tool, in the table frame.
    pub fn boxes(&self, joints_rad: &Joints) -> Vec<Cuboid> {
        let (base, tool) = (self.base_correction(), self.table_from_tool(joints_rad));
        let poses = self.nominal.link_poses(&self.true_joints(joints_rad));
        poses
            .link_boxes()
            .map(|link| link.moved(&base))
            .chain(self.nominal.tool.envelope().map(|part| part.moved(&tool)))
            .collect()
    }

    /// A point on the first joint's axis.
    pub fn waist_m(&self) -> Vector3<f64> {
        let first_link = self.nominal.table_from_base * self.nominal.axes[0].parent_from_link;
        (self.base_correction() * first_link).translation.vector
    }

    /// Takes in a sighting of the tool at rest.
    pub fn learn(&mut self, joints_rad: &Joints, sighting: &ToolSighting) {
        let seen = sighting.table_from_tool;
        self.fade_wander((seen.translation.vector - self.last_seen_m).norm());
        self.last_seen_m = seen.translation.vector;

        let expected = self.table_from_tool(joints_rad);
        let shift = seen.translation.vector - expected.translation.vector;
        let turn = (seen.rotation / expected.rotation).scaled_axis();
        let surprise = Vector6::new(shift.x, shift.y, shift.z, turn.x, turn.y, turn.z);
        let slopes = self.slopes(joints_rad, &expected.translation.vector);
        let noise_sd = twist_of(SIGHTING_SD_M, SIGHTING_SD_RAD) * (4.0 / sighting.markers.max(1) as f64).powi(2);
        let spread =
            slopes * self.covariance * slopes.transpose() + Matrix6::from_diagonal(&noise_sd.map(|sd| sd * sd));
        if let Some(spread) = spread.cholesky() {
            let gain = spread.solve(&(slopes * self.covariance)).transpose();
            self.state += gain * surprise;
            self.covariance -= gain * slopes * self.covariance;
            self.covariance = (self.covariance + self.covariance.transpose()) / 2.0;
        }
    }

    fn fade_wander(&mut self, travel_m: f64) {
        let kept = (-travel_m.max(LEAST_TRAVEL_M) / WANDER_FADES_M).exp();
        self.state.fixed_rows_mut::<6>(WANDER).scale_mut(kept);
        self.covariance.fixed_rows_mut::<6>(WANDER).scale_mut(kept);
        self.covariance.fixed_columns_mut::<6>(WANDER).scale_mut(kept);
        for (axis, sd) in twist_of(WANDER_SD_M, WANDER_SD_RAD).iter().enumerate() {
            self.covariance[(WANDER + axis, WANDER + axis)] += (1.0 - kept * kept) * sd * sd;
        }
    }

    /// How the tool's position and rotation change with each state.
    fn slopes(&self, joints_rad: &Joints, tool_m: &Vector3<f64>) -> SMatrix<f64, 6, STATES> {
        let jacobian = self.nominal.link_poses(&self.true_joints(joints_rad)).jacobian(tool_m);
        let torques_nm = self.nominal.link_poses(joints_rad).gravity_torques_nm();
        let lever: Matrix3<f64> = (self.nominal.table_from_base.translation.vector - tool_m).cross_matrix();
        let mut slopes = SMatrix::<f64, 6, STATES>::zeros();
        slopes.fixed_columns_mut::<6>(ZERO).copy_from(&jacobian);
        slopes.fixed_columns_mut::<6>(BEND).copy_from(&(jacobian * Matrix6::from_diagonal(&torques_nm)));
        slopes.fixed_columns_mut::<6>(BASE).fill_with_identity();
        slopes.fixed_view_mut::<3, 3>(0, BASE + 3).copy_from(&lever);
        slopes.fixed_columns_mut::<6>(WANDER).fill_with_identity();
        slopes.set_column(BACKLASH, &(jacobian.column(0) * f64::from(self.is_waist_reversed)));
        slopes
    }

    fn true_joints(&self, joints_rad: &Joints) -> Joints {
        let torques_nm = self.nominal.link_poses(joints_rad).gravity_torques_nm();
        let backlash_rad = Joints::x() * self.state[BACKLASH] * f64::from(self.is_waist_reversed);
        joints_rad + backlash_rad + self.part(ZERO) + self.part(BEND).component_mul(&torques_nm)
    }

    fn base_correction(&self) -> Pose {
        nudged(&self.nominal.table_from_base, &self.part(BASE)) * self.nominal.table_from_base.inverse()
    }

    fn part(&self, first: usize) -> Vector6<f64> {
        self.state.fixed_rows::<6>(first).into_owned()
    }
}

fn twist_of(shift_m: f64, turn_rad: f64) -> Vector6<f64> {
    Vector6::new(shift_m, shift_m, shift_m, turn_rad, turn_rad, turn_rad)
}

/// Shifts a pose and turns it about its own origin, along the table frame's axes.
fn nudged(pose: &Pose, twist: &Vector6<f64>) -> Pose {
    let turn = UnitQuaternion::new(twist.fixed_rows::<3>(3).into_owned());
    Pose::from_parts(Translation3::from(pose.translation.vector + twist.xyz()), turn * pose.rotation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_sightings_predict_a_bent_arm_elsewhere() {
        let rig = Rig::preset("wx250s").unwrap();
        let nominal = rig.kinematics().unwrap();
        let bent = Arm {
            table_from_base: Pose::translation(0.002, -0.003, 0.001) * nominal.table_from_base,
            ..nominal.clone()
        };
        let truth = |joints: &Joints| {
            let sag = 0.004 * nominal.link_poses(joints).gravity_torques_nm();
            bent.link_poses(&(joints + sag + Joints::new(0.02, 0.008, 0.012, 0.009, 0.01, 0.007))).table_from_tool
        };
        let pose = |step: f64| {
            Joints::new(0.06 * step.sin(), -0.4 + 0.3 * (2.0 * step).cos(), step.cos(), 0.0, 0.8 - step.cos(), 1.57)
        };
        let mut model = ArmEstimator::new(nominal.clone(), 0.0);
        let miss_m = |model: &ArmEstimator| {
            model.table_from_tool(&pose(20.5)).inv_mul(&truth(&pose(20.5))).translation.vector.norm()
        };
        assert!(miss_m(&model) > 0.005);
        for joints in (0..10).map(|step| pose(f64::from(step))) {
            model.learn(
                &joints,
                &ToolSighting { table_from_tool: truth(&joints), markers: 4, residual_px: 0.1, slide_m: 0.0 },
            );
        }
        assert!(miss_m(&model) < 0.0005, "{}", miss_m(&model));
    }
}
