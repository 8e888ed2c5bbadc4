//! The arm as it really is: misplaced, with wrong zeros and lengths, and sagging.

use std::cell::OnceCell;

use arm::{Arm, Joints};
use nalgebra::{Point3, Translation3, Vector3};
use rig::{Rig, RigError};
use tower::{Cuboid, Pose};

use super::gearmotor::MeasuredServo;
use super::grade::Grade;
use super::joint::{Joint, Load, step_together};
use crate::emulators::Motors;
use crate::errors::Dice;

/// This share of the sag is links bending in step with their torque. The rest grows with the
/// cube of the reach and leans sideways, which no model of the player's can express.
const BENDING_SHARE: f64 = 0.7;
const SIDEWAYS_SAG_SD: f64 = 0.4;
/// How differently the arm is laid on its rest each time.
const RESTING_SD_RAD: f64 = 0.02;
/// The rest catches an arm that is this near its pose there.
const CAUGHT_WITHIN_RAD: f64 = 0.15;
/// A smaller torque tells calibration nothing of a servo.
const LOADED_NM: f64 = 0.1;
/// A finger that was pushed on by hand, along and about the tool's axes. They are guesses.
const MOUNT_SD_M: [f64; 3] = [0.002, 0.001_5, 0.001];
const MOUNT_SD_DEG: f64 = 2.0;
/// As drawn, in the tool frame.
const JAWS_SERVO_KG: f64 = 0.057;
const JAWS_SERVO_M: [f64; 3] = [0.014, 0.007, 0.0495];

/// In the table frame.
#[derive(Clone, Debug)]
pub struct ArmPose {
    pub links: Vec<Cuboid>,
    pub table_from_tool: Pose,
}

pub struct TrueArm {
    pub(super) arm: Arm,
    pub joints: Vec<Joint>,
    pub(super) zero_errors_rad: Joints,
    rest_rad: Joints,
    full_reach_m: f64,
    /// The part of the sag that is not bending, at full reach.
    pub(super) far_sag_m: Vector3<f64>,
    /// Worked out when first needed after a change.
    pose: OnceCell<ArmPose>,
}

impl TrueArm {
    pub fn new(rig: &Rig, dice: &mut Dice) -> Result<Self, RigError> {
        let (drawn, grade) = (rig.kinematics()?, Grade::of(rig.arm.protocol));
        let mut arm = match &rig.measured {
            Some(measured) => measured.corrected(drawn),
            None => as_a_person_builds(drawn, grade, dice),
        };
        if rig.jaws.is_some() {
            carry_jaws_servo(&mut arm);
        }
        let mut joints = Vec::new();
        let mut zero_errors_rad = Joints::zeros();
        for ((joint, zero_error_rad), rest_rad) in rig.arm.joints.iter().zip(&mut zero_errors_rad).zip(&rig.rest_rad())
        {
            *zero_error_rad = dice.normal(if rig.measured.is_some() { 0.0 } else { grade.zero_sd_deg.to_radians() });
            joints.push(Joint::new(joint.servo, rig.arm.protocol, rest_rad + dice.normal(RESTING_SD_RAD), dice));
        }
        let (sag_m, (full_reach_m, drop_m_per_bend)) = (dice.about(grade.sag_at_full_reach_m), at_full_reach(&arm));
        let loads_nm = arm.link_poses(&rig.rest_rad()).gravity_torques_nm();
        for (index, joint) in joints.iter_mut().enumerate() {
            let measured_rad_per_nm = rig.measured.map(|measured| measured.bends_rad_per_nm[index].max(0.0));
            joint.hang(measured_rad_per_nm.unwrap_or(BENDING_SHARE * sag_m / drop_m_per_bend), loads_nm[index]);
            if let Some(measured) = rig.measured.filter(|measured| measured.friction_rad[index] > 0.0) {
                let under_load = [rig.arm.joints[index].droop_rad_per_nm, measured.friction_rad_per_nm[index]];
                let under_load = Some(under_load).filter(|_| loads_nm[index].abs() > LOADED_NM);
                joint.resemble(MeasuredServo { friction_rad: measured.friction_rad[index], under_load });
            }
        }
        // What was measured has taken in as much of the rest as it could.
        let sag_m = if rig.measured.is_some() { 0.0 } else { sag_m };
        Ok(Self {
            arm,
            joints,
            zero_errors_rad,
            rest_rad: rig.rest_rad(),
            full_reach_m,
            far_sag_m: Vector3::new(0.0, dice.normal(SIDEWAYS_SAG_SD), -1.0) * (1.0 - BENDING_SHARE) * sag_m,
            pose: OnceCell::new(),
        })
    }

    /// Lets one step pass, with a force on a point that the tool carries.
    pub fn step(&mut self, motors: &mut dyn Motors, force_n: &Vector3<f64>, at_m: &Vector3<f64>) {
        self.pose.take();
        let (loads, mass_kg_m2) =
            (self.loads(force_n, at_m), self.arm.link_poses(&self.angles_rad()).mass_matrix_kg_m2());
        step_together(&mut self.joints, motors, &mass_kg_m2, loads);
    }

    pub(super) fn loads(&self, force_n: &Vector3<f64>, at_m: &Vector3<f64>) -> [Load; arm::MAX_AXES] {
        let angles_rad = self.angles_rad();
        let poses = self.arm.link_poses(&angles_rad);
        let torques_nm = poses.gravity_torques_nm() + poses.jacobian(at_m).fixed_rows::<3>(0).tr_mul(force_n);
        // The rest bears the wrist, however the tool is rolled.
        let off_rest_rad = angles_rad - self.zero_errors_rad - self.rest_rad;
        let on_rest = off_rest_rad.rows(0, self.joints.len() - 1).amax() < CAUGHT_WITHIN_RAD;
        std::array::from_fn(|joint| {
            let is_past = |axis: &arm::Axis| !(axis.limits_rad[0]..axis.limits_rad[1]).contains(&angles_rad[joint]);
            Load {
                torque_nm: torques_nm[joint],
                is_supported: on_rest || self.arm.axes.get(joint).is_some_and(is_past),
            }
        })
    }

    /// Lays the tool on the rest with this roll, and this error besides.
    pub fn set_roll(&mut self, motors: &dyn Motors, roll_rad: f64, error_rad: f64) {
        self.pose.take();
        let last = self.joints.len() - 1;
        self.rest_rad[last] += roll_rad;
        self.joints[last].turn_by_hand(motors, self.rest_rad[last] + error_rad - self.zero_errors_rad[last]);
    }

    pub fn forget_pose(&mut self) {
        self.pose.take();
    }

    pub fn pose(&self) -> &ArmPose {
        self.pose.get_or_init(|| self.sagging())
    }

    fn sagging(&self) -> ArmPose {
        let poses = self.arm.link_poses(&self.angles_rad());
        let far_sag = Translation3::from(
            self.far_sag_m * (reach_m(&self.arm, &poses.table_from_tool) / self.full_reach_m).powi(3),
        );
        ArmPose { links: poses.link_boxes().collect(), table_from_tool: far_sag * poses.table_from_tool }
    }

    fn angles_rad(&self) -> Joints {
        Joints::from_fn(|joint, _| self.joints.get(joint).map_or(0.0, Joint::link_rad)) + self.zero_errors_rad
    }
}

fn as_a_person_builds(mut arm: Arm, grade: Grade, dice: &mut Dice) -> Arm {
    arm.table_from_base = dice.misplace(&arm.table_from_base);
    for span in arm.axes.iter_mut().map(|axis| &mut axis.parent_from_link).chain([&mut arm.last_link_from_tool]) {
        let along = span.translation.vector.try_normalize(0.0).unwrap_or_default();
        span.translation.vector += along * dice.normal(grade.length_sd_m);
    }
    if arm.tool.finger.is_some() {
        arm.last_link_from_tool *= Pose::new(dice.normals(MOUNT_SD_M), dice.normals([MOUNT_SD_DEG.to_radians(); 3]));
    }
    arm
}

/// The player takes the jaws' servo to be where the arm's maker put it, on the last joint's axis.
fn carry_jaws_servo(arm: &mut Arm) {
    if let Some(last) = arm.axes.last_mut() {
        last.mass_kg = last.mass_kg.max(JAWS_SERVO_KG);
        let servo_m = arm.last_link_from_tool * Point3::from(JAWS_SERVO_M);
        last.centre_of_mass_m = last.centre_of_mass_m.lerp(&servo_m, JAWS_SERVO_KG / last.mass_kg);
    }
}

fn reach_m(arm: &Arm, tool: &Pose) -> f64 {
    (tool.translation.vector - arm.table_from_base.translation.vector).xy().norm()
}

/// The farthest that the shoulder and elbow can put the tool, and how far it then drops for a bend of 1 rad/N·m.
fn at_full_reach(arm: &Arm) -> (f64, f64) {
    let angles = || (-31..=31).map(|step| f64::from(step) / 10.0);
    let postures =
        angles().flat_map(|shoulder| angles().map(move |elbow| Joints::new(0.0, shoulder, elbow, 0.0, 0.0, 0.0)));
    let measure = |joints: Joints| {
        let poses = arm.link_poses(&joints);
        let drop = poses.jacobian(&poses.table_from_tool.translation.vector) * poses.gravity_torques_nm();
        (reach_m(arm, &poses.table_from_tool), -drop.z)
    };
    postures
        .map(measure)
        .fold((f64::EPSILON, 1.0), |best, next| if next.0 > best.0 && next.1 > 0.0 { next } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Errors;
    use crate::errors::Source;

    #[test]
    fn the_typical_arm_is_as_far_off_as_its_maker_says() {
        let rig = Rig::preset("wx250s").unwrap();
        let miss_m = |errors, seed| {
            let arm = TrueArm::new(&rig, &mut Dice::new(seed, errors, Source::Arm)).unwrap();
            let by_encoders =
                rig.kinematics().unwrap().link_poses(&(arm.angles_rad() - arm.zero_errors_rad)).table_from_tool;
            by_encoders.inv_mul(&arm.pose().table_from_tool).translation.vector.norm()
        };
        assert!(miss_m(Errors::None, 1) < 1e-9);
        // Folded on its rest, where it is least wrong.
        let mean_m = (1..=30).map(|seed| miss_m(Errors::Typical, seed)).sum::<f64>() / 30.0;
        assert!((0.004..0.008).contains(&mean_m), "{mean_m}");
    }
}
